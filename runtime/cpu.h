/* What the CPU and the operating system can run. */
#ifndef RUNTIME_CPU_H
#define RUNTIME_CPU_H

#include <stdbool.h>

/* target is portable, x86-64, x86-64-v3, x86-64-v4 or aarch64. Under a hypervisor this takes some tens of
 * microseconds. */
bool cpu_supports(const char *target);

#endif
