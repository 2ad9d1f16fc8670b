/* Interpolation filters, for resizing and sampling. Coordinates and subscripts are floats here. */
#ifndef IR_OPS_FILTER_H
#define IR_OPS_FILTER_H

#include "ir/ops/define.h"

/* Each is numbered by its radius: it reads twice that many elements, or one for FILTER_NEAREST. */
typedef enum FilterKind { FILTER_NEAREST, FILTER_LINEAR, FILTER_CUBIC } FilterKind;

typedef struct Filter {
    FilterKind kind;
    double cubic_alpha;
} Filter;

enum { FILTER_TAP_LIMIT = 2 * FILTER_CUBIC };

/* The attribute `method`, in any of its spellings. */
FilterKind attr_filter_kind(Context *cx, const Call *call);
/* The type that elements of this type are interpolated in. */
DType filter_dtype(DType dtype);
/* The weight of an element at a signed distance from the coordinate. */
const Scalar *filter_weight(Context *cx, Filter filter, const Scalar *distance);
/* The subscript of a tap, where the first lies radius - 1 before the coordinate. */
const Scalar *filter_tap(Context *cx, const Scalar *coordinate, const Index *radius, const Index *tap);
/* Whether a coordinate lies in [0, size - 1]. */
const Scalar *coordinate_is_inside(Context *cx, const Scalar *coordinate, const Index *size);
/* The int64 subscript in [0, size) that is nearest to a whole coordinate. */
const Scalar *coordinate_subscript(Context *cx, const Scalar *coordinate, const Index *size);

#endif
