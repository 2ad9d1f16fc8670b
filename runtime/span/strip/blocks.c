/* Presents strips of any layout to a kernel as whole blocks. */
#include "runtime/span/strip/blocks.h"

typedef struct StripRoom {
    _Alignas(STRIP_ALIGNMENT) uint64_t elements[STRIP_CAPACITY];
} StripRoom;

/* A uniform operand becomes one block, and one whose rows do not run together is copied. */
static void strip_present(const StripExtent *extent, const Strip *strip, int size, StripRoom *room,
                          StripOperands *operands, int k)
{
    static const StripExtent one_block = {.rows = 1, .lanes = STRIP_BLOCK};
    StripPlace place = strip_place(strip), copy = {room, extent->lanes, 1};
    int flat = strip_is_flat(place, extent), uniform = flat && !place.lane_step;
    if (uniform || !flat)
        strip_move(uniform ? &one_block : extent, &copy, &place, size);
    operands->addresses[k] = uniform || !flat ? room : place.address;
    operands->steps[k] = uniform ? 0 : STRIP_BLOCK;
}

/* The last count elements, padded with zeros to a block. */
static void strip_tail(StripKernel *kernel, StripSizes sizes, char *result, StripOperands operands,
                       int64_t blocks, size_t count)
{
    uint64_t padded[STRIP_OPERAND_LIMIT][STRIP_BLOCK], computed[STRIP_BLOCK];
    for (int k = 0; k < STRIP_OPERAND_LIMIT && sizes.operands[k]; k++) {
        size_t size = sizes.operands[k];
        memset(padded[k], 0, STRIP_BLOCK * size);
        memcpy(padded[k], (const char *)operands.addresses[k] + (size_t)(blocks * operands.steps[k]) * size,
               count * size);
        operands.addresses[k] = padded[k];
    }
    kernel(computed, &operands, 1);
    memcpy(result + blocks * STRIP_BLOCK * sizes.result, computed, count * sizes.result);
}

const Strip *strip_blocks(StripSlot *slot, STRIP_PARAMETERS_3, StripKernel *kernel, StripSizes sizes)
{
    const StripExtent *extent = slot->extent;
    const Strip *strips[] = {a, b, c};
    StripRoom rooms[STRIP_OPERAND_LIMIT];
    StripOperands operands = {.addresses = {rooms, rooms, rooms}};
    for (int k = 0; k < STRIP_OPERAND_LIMIT && sizes.operands[k]; k++)
        strip_present(extent, strips[k], sizes.operands[k], &rooms[k], &operands, k);

    StripPlace result = strip_destination(slot, sizes.result);
    if (!strip_is_flat(result, extent))
        result = strip_storage(slot, sizes.result);
    int64_t count = extent->rows * extent->lanes, blocks = count / STRIP_BLOCK;
    kernel(result.address, &operands, blocks);
    if (count % STRIP_BLOCK)
        strip_tail(kernel, sizes, result.address, operands, blocks, (size_t)(count % STRIP_BLOCK));
    return strip_settle(slot, result);
}
