/* The memory and the entry points of a loaded model. */
#include "codegen/build/image.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Clearing a huge page costs about as much as faulting in a quarter of it in small ones. */
enum { HUGE_PAGE = 1 << 21, LEAST_FOR_HUGE_PAGES = HUGE_PAGE / 4 };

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

void image_destroy(Image *image)
{
    if (!image)
        return;
    if (image->library)
        dlclose(image->library);
    pages_unmap(image->code);
    pages_unmap(image->weights);
    free(image);
}

static void release_image(void *image)
{
    image_destroy(image);
}

void **image_create(Context *cx)
{
    void **image = context_defer(cx, release_image);
    *image = calloc(1, sizeof(Image));
    if (!*image)
        fail(cx, "out of memory");
    return image;
}

const char *entry_name(Context *cx, const char *model, Entry entry)
{
    static const char *const suffixes[ENTRY_COUNT] = {"create",    "run",     "error",
                                                      "signature", "destroy", "kernels"};
    return arena_format(cx, "%s_%s", model, suffixes[entry]);
}

void image_load(Context *cx, Image *image, const char *path, const char *model)
{
    /* A path with no slash would be looked for among the system's libraries. */
    image->library = dlopen(strchr(path, '/') ? path : arena_format(cx, "./%s", path), RTLD_NOW | RTLD_LOCAL);
    if (!image->library)
        fail(cx, "%s", dlerror());
    for (Entry entry = 0; entry < ENTRY_COUNT; entry++) {
        const char *name = entry_name(cx, model, entry);
        image->entries[entry] = dlsym(image->library, name);
        if (!image->entries[entry] && entry != ENTRY_KERNELS)
            fail(cx, "%s holds no model named %s: it lacks %s", path, model, name);
    }
}
