/* All that generated C sees. libtcc parses this on every compile, so what it gets must stay small. */
#ifndef RUNTIME_KERNEL_H
#define RUNTIME_KERNEL_H

#include "runtime/integer/integer.h"
#include "runtime/model.h"
#include "runtime/routine/routine.h"
#include "runtime/sort.h"
#include "runtime/span/span.h"
#include "runtime/transpose.h"
#include "runtime/work.h"

#endif
