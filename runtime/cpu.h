/* What the CPU and the operating system can run. */
#ifndef RUNTIME_CPU_H
#define RUNTIME_CPU_H

#include <stdbool.h>

/* target is a name from codegen/target.c. Under a hypervisor this takes some tens of
 * microseconds. */
bool cpu_supports(const char *target);

#endif
