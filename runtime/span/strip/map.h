/* The loops that apply a vector function to float32 strips. Everything here inlines into each operation. */
#ifndef RUNTIME_SPAN_STRIP_MAP_H
#define RUNTIME_SPAN_STRIP_MAP_H

#include "runtime/math/math.h"
#include "runtime/span/strip/layout.h"

enum { STRIP_UNROLL = 4 };

typedef vector StripFunction(const vector *operands);

typedef struct StripMap {
    StripFunction *function;
    int arity, unroll;
    int64_t rows, lanes;
    StripPlace result, operands[STRIP_OPERAND_LIMIT];
} StripMap;

#define EACH_OPERAND(map) \
    VECTOR_UNROLL         \
    for (int k = 0; k < (map)->arity; k++)

/* Bit k of advancing says whether operand k has a lane step of 1. The others are already in values. */
VECTOR_INLINE vector strip_apply(const StripMap *map, int advancing, vector *values, int64_t j, int64_t count)
{
    EACH_OPERAND (map) {
        if (advancing >> k & 1)
            values[k] = vector_load_up_to((const float *)map->operands[k].address + j, count);
    }
    return map->function(values);
}

VECTOR_INLINE void strip_map_rows(StripMap *map, int advancing)
{
    const int64_t block = (int64_t)map->unroll * VECTOR_LANES;
    for (int64_t i = 0; i < map->rows; i++) {
        float *result = map->result.address;
        vector values[STRIP_OPERAND_LIMIT];
        EACH_OPERAND (map) {
            if (!(advancing >> k & 1))
                values[k] = vector_broadcast(*(const float *)map->operands[k].address);
        }
        int64_t j = 0;
        for (; map->unroll > 1 && j + block <= map->lanes; j += block) {
            vector results[STRIP_UNROLL];
            VECTOR_UNROLL
            for (int64_t u = 0; u < map->unroll; u++)
                results[u] = strip_apply(map, advancing, values, j + u * VECTOR_LANES, VECTOR_LANES);
            VECTOR_UNROLL
            for (int64_t u = 0; u < map->unroll; u++)
                vector_store(result + j + u * VECTOR_LANES, results[u]);
        }
        for (; j < map->lanes; j += VECTOR_LANES)
            vector_store_up_to(result + j, strip_apply(map, advancing, values, j, map->lanes - j),
                               map->lanes - j);
        map->result.address = result + map->result.row_step;
        EACH_OPERAND (map) {
            map->operands[k].address = (float *)map->operands[k].address + map->operands[k].row_step;
        }
    }
}

/* There is a loop for each choice of operands that advance. If none does, the first is spread out. */
VECTOR_INLINE const Strip *strip_map(StripSlot *slot, const Strip *const *operands, StripMap map)
{
    const StripExtent *extent = slot->extent;
    const int all = (1 << map.arity) - 1;
    int advancing = 0;
    EACH_OPERAND (&map) {
        map.operands[k] = strip_place(operands[k]);
        advancing |= (int)map.operands[k].lane_step << k;
    }
    if (__builtin_expect(!advancing, 0)) {
        StripPlace narrow = map.operands[0], spread = strip_storage(slot, sizeof(float));
        strip_move(extent, &spread, &narrow, sizeof(float));
        map.operands[0] = spread;
        advancing = 1;
    }
    map.result = strip_destination(slot, sizeof(float));
    strip_settle(slot, map.result);

    int flat = strip_is_flat(map.result, extent);
    EACH_OPERAND (&map) {
        flat &= strip_is_flat(map.operands[k], extent);
    }
    map.rows = flat ? 1 : extent->rows;
    map.lanes = flat ? extent->rows * extent->lanes : extent->lanes;
    VECTOR_UNROLL
    for (int choice = 1; choice <= all; choice++)
        if (choice == advancing)
            strip_map_rows(&map, choice);
    return &slot->strip;
}

#define STRIP_VALUES_1 values[0]
#define STRIP_VALUES_2 values[0], values[1]
#define STRIP_VALUES_3 values[0], values[1], values[2]

/* Defines span_NAME_f32 from vector_NAME, taking this many registers in each turn of the loop. */
#define STRIP_MAP(name, operand_count, registers)                                                         \
    VECTOR_INLINE vector strip_##name(const vector *values)                                               \
    {                                                                                                     \
        return vector_##name(STRIP_VALUES_##operand_count);                                               \
    }                                                                                                     \
    const Strip *span_##name##_f32(StripSlot *slot, STRIP_PARAMETERS_##operand_count)                     \
    {                                                                                                     \
        const Strip *const operands[] = {STRIP_ARGUMENTS_##operand_count};                                \
        return strip_map(slot, operands, (StripMap){strip_##name, operand_count, .unroll = (registers)}); \
    }

#endif
