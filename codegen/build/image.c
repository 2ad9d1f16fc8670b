/* The memory and the entry points of a loaded model. */
#include "codegen/build/image.h"

#include "ir/support/file.h"
#include "ir/support/writer.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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
    static const char *const suffixes[ENTRY_COUNT] = {"create",    "run",     "shapes", "error",
                                                      "signature", "destroy", "kernels"};
    return arena_format(cx, "%s_%s", model, suffixes[entry]);
}

/* dlopen answers a path that it knows with the library that it has, even if the file has since been replaced.
 * So the path is then spelled in a way that is this file's own: with its inode's bits as "./" and "/". */
static const char *unambiguous_path(Context *cx, const char *path)
{
    struct stat status;
    void *known = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    if (!known)
        return path;
    dlclose(known);
    if (stat(path, &status))
        fail_on_file(cx, path, "load");
    const char *file = basename(path);
    Writer w = {.cx = cx};
    writer_bytes(&w, path, (size_t)(file - path));
    for (ino_t bits = status.st_ino; bits; bits /= 2)
        writer_add(&w, "%s", bits % 2 ? "./" : "/");
    writer_add(&w, "%s", file);
    return writer_text(&w);
}

void image_load(Context *cx, Image *image, const char *path, const char *model)
{
    /* A path with no slash would be looked for among the system's libraries. */
    const char *located = strchr(path, '/') ? path : arena_format(cx, "./%s", path);
    image->library = dlopen(unambiguous_path(cx, located), RTLD_NOW | RTLD_LOCAL);
    if (!image->library)
        fail(cx, "%s", dlerror());
    for (Entry entry = 0; entry < ENTRY_COUNT; entry++) {
        const char *name = entry_name(cx, model, entry);
        image->entries[entry] = dlsym(image->library, name);
        if (!image->entries[entry] && entry != ENTRY_KERNELS)
            fail(cx, "%s holds no model named %s: it lacks %s", path, model, name);
    }
}
