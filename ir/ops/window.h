/* The geometry of sliding windows, for convolutions and pools. */
#ifndef IR_OPS_WINDOW_H
#define IR_OPS_WINDOW_H

#include "ir/ops/define.h"
#include "ir/routine.h"

/* A window along one axis. */
typedef struct Slide {
    Window window;
    const Index *taps;
    const Index *after; /* the padding at the far end */
} Slide;

/* Reads strides, dilation and padding, for as many axes as there are sizes in taps. */
void attr_slides(Context *cx, Call *call, Shape taps, Slide *slides);

/* How far the window can move along an axis of that size, with its padding, and stay inside. */
const Index *slide_travel(Context *cx, const Slide *slide, const Index *size);
/* The number of windows that fit. With rounds_up, the last may hang over the end. */
const Index *slide_count(Context *cx, Call *call, const Slide *slide, const Index *size, bool rounds_up);

#endif
