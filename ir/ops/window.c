/* The geometry of sliding windows. */
#include "ir/ops/window.h"

#include "ir/text.h"

void attr_slides(Context *cx, Call *call, Shape taps, Slide *slides)
{
    int count = taps.rank;
    IntList strides = attr_factors(cx, call, "strides", count);
    IntList dilations = attr_factors(cx, call, "dilation", count);
    IndexList padding = attr_offsets(cx, call, "padding");
    if (padding.count != 1 && padding.count != count && padding.count != 2 * count)
        call_fail(cx, call, "padding has %d entries, which does not suit %d spatial axes", padding.count,
                  count);
    for (int i = 0; i < count; i++) {
        call_require(cx, call, index_less(cx, index_int(cx, 0), taps.at[i]), "the window is empty");
        slides[i] = (Slide){.window = {strides.at[i], dilations.at[i], padding.at[i % padding.count]},
                            .taps = taps.at[i],
                            .after = padding.at[(count + i) % padding.count]};
    }
}

const Index *slide_travel(Context *cx, const Slide *slide, const Index *size)
{
    const Index *padded = index_add(cx, size, index_add(cx, slide->window.before, slide->after));
    const Index *reach = index_mul_int(cx, index_add_int(cx, slide->taps, -1), slide->window.dilation);
    return index_sub(cx, padded, index_add_int(cx, reach, 1));
}

const Index *slide_count(Context *cx, Call *call, const Slide *slide, const Index *size, bool rounds_up)
{
    const Index *stride = index_int(cx, slide->window.stride);
    const Index *moves = (rounds_up ? index_ceil_div : index_div)(cx, slide_travel(cx, slide, size), stride);
    const Index *count = index_add_int(cx, moves, 1);
    call_require(cx, call, index_at_most(cx, index_int(cx, 0), count),
                 "the window is larger than an axis of size %s with its padding", index_text(cx, size, NULL));
    return count;
}
