/* Layout strings. A capital letter names an axis, and a number before a small letter names a block that is
 * split from that axis: NCHW8c holds channel 8 * C + c. */
#ifndef IR_OPS_LAYOUT_H
#define IR_OPS_LAYOUT_H

#include "ir/ops/define.h"

/* The same tensor in another layout of the same axes. A last block that is not full is filled with zeros. */
const Stage *stage_change_layout(Context *cx, const Call *call, const Stage *source, const char *from,
                                 const char *to);

/* Where the axes that these capitals name lie in a stage of that layout. None of them may be split. */
AxisList layout_find_axes(Context *cx, const Call *call, const Stage *stage, const char *layout,
                          const char *letters);

/* "W", "HW" or "DHW". */
const char *layout_spatial_letters(int count);

/* The spatial axes of the first input, by the attribute `layout`. The row's variant is their number. */
AxisList call_spatial_axes(Context *cx, const Call *call);

#endif
