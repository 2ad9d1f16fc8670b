/* What `ingot run` prints when the outputs go to no file. */
#ifndef DRIVER_COMMAND_SUMMARY_H
#define DRIVER_COMMAND_SUMMARY_H

#include "include/ingot.h"

/* As in x: float32[2, 3]. */
void print_type(const char *name, const ingot_tensor *tensor);
void print_summary(const char *name, const ingot_tensor *tensor);

#endif
