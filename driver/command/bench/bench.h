/* `ingot bench`. */
#ifndef DRIVER_COMMAND_BENCH_BENCH_H
#define DRIVER_COMMAND_BENCH_BENCH_H

#include "driver/command/arguments.h"

ingot_status bench_module(const Arguments *arguments, const ingot_module *module, const ingot_tensors *given,
                          ingot_error *error);

#endif
