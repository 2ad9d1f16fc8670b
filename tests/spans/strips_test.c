/* Spans in the form that libtcc sees. */
#define SPAN_FORCE_STRIPS
#include "runtime/span/span.h"

#define SUITE strips
typedef StripSlot *Slot;
typedef const StripExtent *Lanes;

#include "tests/spans/span_checks.h"
