/* Maps weights that lie in a file of their own. Each context has a mapping, and they all share the pages. */
#include "runtime/model.h"

#ifdef __linux__

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The file lies beside the shared object or the executable that holds its description. */
static bool locate_weights_file(const ModelWeightsFile *file, char path[PATH_MAX])
{
    Dl_info symbol;
    struct link_map *holder = NULL;
    if (dladdr1(file, &symbol, (void **)&holder, RTLD_DL_LINKMAP) && holder->l_name[0]) {
        if (!memccpy(path, holder->l_name, '\0', PATH_MAX))
            return false;
    } else {
        ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
        if (length < 0)
            return false;
        path[length] = '\0';
    }
    char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    return memccpy(name, file->name, '\0', (size_t)(path + PATH_MAX - name)) != NULL;
}

const char *model_map_weights(const ModelWeightsFile *file)
{
    char path[PATH_MAX];
    int descriptor = locate_weights_file(file, path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return NULL;
    struct stat status;
    size_t size = sizeof file->header + file->header.size;
    bool has_size = fstat(descriptor, &status) == 0 && (size_t)status.st_size == size;
    char *bytes = has_size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    close(descriptor);
    if (bytes == MAP_FAILED)
        return NULL;
    if (memcmp(bytes, &file->header, sizeof file->header) == 0)
        return bytes + sizeof file->header;
    munmap(bytes, size);
    return NULL;
}

void model_unmap_weights(const ModelWeightsFile *file, const char *weights)
{
    munmap((void *)(weights - sizeof file->header), sizeof file->header + file->header.size);
}

#else

const char *model_map_weights(const ModelWeightsFile *file)
{
    (void)file;
    return NULL;
}

void model_unmap_weights(const ModelWeightsFile *file, const char *weights)
{
    (void)file, (void)weights;
}

#endif
