/* Seeded random programs, for properties that hold of all graphs. */
#ifndef TESTS_FUSE_RANDOM_PROGRAM_H
#define TESTS_FUSE_RANDOM_PROGRAM_H

#include "ir/support/context.h"

/* Relay text. The seed also decides whether the rows are fixed, one named size, or a size for each input. */
const char *random_program(Context *cx, uint64_t seed);

#endif
