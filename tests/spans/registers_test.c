/* Spans in the form that the system compiler sees. */
#include "runtime/span/span.h"

#define SUITE registers
typedef int Slot, Lanes;

#include "tests/spans/span_checks.h"
