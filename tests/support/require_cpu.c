/* Skips a test executable on a CPU that lacks the instruction set that it was built for. */
#include "runtime/cpu.h"

#include <unistd.h>

enum { EXIT_SKIPPED = 77 };

__attribute__((constructor(101))) static void require_cpu(void)
{
    if (!cpu_supports(REQUIRED_TARGET))
        _exit(EXIT_SKIPPED);
}
