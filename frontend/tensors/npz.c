/* NumPy's .npz format: a zip archive of .npy files. */
#include "frontend/tensors/bytes.h"
#include "frontend/tensors/formats.h"
#include "ir/support/map.h"

#include <string.h>
#include <zip.h>

static const char suffix[] = ".npy";
/* 1 January 1980 in the archive's notation, so that equal tensors give equal files. */
enum { SUFFIX_LENGTH = sizeof suffix - 1, EARLIEST_DATE = 1 << 5 | 1 };

static void release_source(void *source)
{
    zip_source_free(source);
}

static void release_archive(void *archive)
{
    zip_discard(archive);
}

static void release_entry(void *entry)
{
    zip_fclose(entry);
}

static void release_error(void *error)
{
    zip_error_fini(error);
}

static _Noreturn void fail_in_zip(Context *cx, zip_error_t *error)
{
    fail(cx, "bad or truncated .npz archive: %s", zip_error_strerror(error));
}

typedef struct Archive {
    zip_source_t *source;
    void **zip;
} Archive;

static Archive open_archive(Context *cx, Bytes bytes, int flags)
{
    zip_error_t *error = NEW(cx, zip_error_t);
    *context_defer(cx, release_error) = error;
    void **source = context_defer(cx, release_source);
    void **zip = context_defer(cx, release_archive);
    *source = zip_source_buffer_create(bytes.at, bytes.size, 0, error);
    *zip = *source ? zip_open_from_source(*source, flags, error) : NULL;
    if (!*zip)
        fail_in_zip(cx, error);
    zip_source_keep(*source);
    return (Archive){*source, zip};
}

static NamedTensor read_entry(Context *cx, zip_t *zip, zip_uint64_t position)
{
    zip_stat_t status;
    void **entry = context_defer(cx, release_entry);
    if (zip_stat_index(zip, position, 0, &status) != 0 || !(*entry = zip_fopen_index(zip, position, 0)))
        fail_in_zip(cx, zip_get_error(zip));
    size_t length = strlen(status.name);
    if (length >= SUFFIX_LENGTH && strcmp(status.name + length - SUFFIX_LENGTH, suffix) == 0)
        length -= SUFFIX_LENGTH;
    const char *name = cx->origin.node = arena_text(cx, status.name, length);

    /* The checksum is compared on reading past the end. */
    char *bytes = arena_allocate(cx, status.size, 1);
    char beyond;
    zip_int64_t size = zip_fread(*entry, bytes, status.size);
    if (size < 0 || zip_fread(*entry, &beyond, 1) < 0)
        fail_in_zip(cx, zip_file_get_error(*entry));
    context_release(entry);
    return (NamedTensor){name, npy_read(cx, (Bytes){bytes, (size_t)size})};
}

bool is_npz(Bytes bytes)
{
    return bytes_start_with(bytes, "PK\3\4", 4) || bytes_start_with(bytes, "PK\5\6", 4);
}

NamedTensors npz_read(Context *cx, Bytes bytes)
{
    Origin origin = cx->origin;
    Archive archive = open_archive(cx, bytes, ZIP_RDONLY);
    NamedTensors tensors = {0};
    for (zip_int64_t i = 0; i < zip_get_num_entries(*archive.zip, 0); i++) {
        list_push(cx, &tensors, read_entry(cx, *archive.zip, (zip_uint64_t)i));
        cx->origin = origin;
    }
    context_release(archive.zip);
    return tensors;
}

/* repeats maps each name that is taken to how often it has been asked for again. */
static const char *distinct_name(Context *cx, Map *repeats, const char *name)
{
    int *count = map_get_text(repeats, name);
    const char *distinct = name;
    while (map_get_text(repeats, distinct))
        distinct = arena_format(cx, "%s_%d", name, ++*count);
    map_put_text(cx, repeats, distinct, NEW(cx, int));
    return distinct;
}

static void add_entry(Context *cx, zip_t *zip, const char *name, const Tensor *tensor)
{
    const char *file_name = arena_format(cx, "%s%s", name, suffix);
    Bytes bytes = npy_write(cx, tensor);
    zip_source_t *source = zip_source_buffer(zip, bytes.at, bytes.size, 0);
    zip_int64_t position = source ? zip_file_add(zip, file_name, source, ZIP_FL_ENC_GUESS) : -1;
    if (position < 0)
        zip_source_free(source);
    if (position < 0 || zip_set_file_compression(zip, (zip_uint64_t)position, ZIP_CM_STORE, 0) != 0 ||
        zip_file_set_dostime(zip, (zip_uint64_t)position, 0, EARLIEST_DATE, 0) != 0)
        fail_in_zip(cx, zip_get_error(zip));
}

static Bytes source_contents(Context *cx, zip_source_t *source)
{
    zip_stat_t status;
    if (zip_source_stat(source, &status) != 0 || zip_source_open(source) != 0)
        fail_in_zip(cx, zip_source_error(source));
    char *bytes = arena_allocate(cx, status.size, 1);
    if (zip_source_read(source, bytes, status.size) != (zip_int64_t)status.size)
        fail_in_zip(cx, zip_source_error(source));
    return (Bytes){bytes, status.size};
}

Bytes npz_write(Context *cx, NamedTensors tensors)
{
    /* libzip deletes an archive with no entries, so that one is spelled out. */
    static const char empty[22] = "PK\5\6";
    if (tensors.count == 0)
        return (Bytes){empty, sizeof empty};

    Archive archive = open_archive(cx, (Bytes){0}, ZIP_TRUNCATE);
    Map repeats = {0};
    for (int i = 0; i < tensors.count; i++)
        add_entry(cx, *archive.zip, distinct_name(cx, &repeats, tensors.at[i].name), tensors.at[i].tensor);
    if (zip_close(*archive.zip) != 0)
        fail_in_zip(cx, zip_get_error(*archive.zip));
    *archive.zip = NULL;
    return source_contents(cx, archive.source);
}
