/* Anonymous mappings. */
#include "ir/support/pages.h"

#include <stdint.h>
#include <sys/mman.h>

/* Clearing a huge page costs about as much as faulting in a quarter of it in small ones. */
enum { LEAST_FOR_HUGE_PAGES = HUGE_PAGE / 4 };

static char *map_zeros(size_t size)
{
    char *at = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return at == MAP_FAILED ? NULL : at;
}

Pages pages_map(size_t size)
{
    if (size < LEAST_FOR_HUGE_PAGES)
        return (Pages){map_zeros(size + 1), size + 1};
    size += -size % HUGE_PAGE;
    char *wider = map_zeros(size + HUGE_PAGE);
    if (!wider)
        return (Pages){0};
    size_t lead = -(uintptr_t)wider % HUGE_PAGE;
    if (lead)
        munmap(wider, lead);
    munmap(wider + lead + size, HUGE_PAGE - lead);
    madvise(wider + lead, size, MADV_HUGEPAGE);
    return (Pages){wider + lead, size};
}

void pages_unmap(Pages pages)
{
    if (pages.at)
        munmap(pages.at, pages.size);
}
