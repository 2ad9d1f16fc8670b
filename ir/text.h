/* Sizes and types as Relay text spells them, for the printer and for messages.
 *
 * A size is an integer, a name, `a + b`, `a - b`, `a * b`, floordiv(a, b), floormod(a, b), min(a, b), max(a,
 * b), broadcast(a, b), or a scalar of type int64. A scalar is a size, a typed constant such as float32(0.5f),
 * an operation of runtime/operations.h such as less(a, b), select(c, a, b), a cast such as float32(n), or a
 * reinterpretation such as as_int32(x). */
#ifndef IR_TEXT_H
#define IR_TEXT_H

#include "ir/type.h"

/* names maps a size's Atom to its spelling. Without it, a size shows the model's name for it, or `?`. */
const char *index_text(Context *cx, const Index *index, const Map *names);
const char *scalar_text(Context *cx, const Scalar *scalar, const Map *names);
const char *shape_text(Context *cx, Shape shape, const Map *names);
const char *type_text(Context *cx, const Type *type, const Map *names);

/* The shortest decimal that reads back exactly in that type, or inf, -inf or nan, whatever the locale. */
const char *float_text(Context *cx, double number, DType dtype);

#endif
