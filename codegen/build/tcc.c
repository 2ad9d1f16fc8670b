/* Compiles and links with libtcc. While it runs, a lock is held, so failures are noted and raised afterwards.
 */
#include "codegen/build/tcc.h"

#include "codegen/build/elf.h"
#include "codegen/build/embedded.h"
#include "codegen/build/source.h"
#include "codegen/build/tcc_host.h"
#include "codegen/build/weights.h"
#include "ir/support/writer.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { MESSAGE_SIZE = 512 };

typedef struct Build {
    const char *source;
    const char *archive;
    char message[MESSAGE_SIZE]; /* the first complaint */

    Image *image;
    const char *entry_names[ENTRY_COUNT];

    const char *libc, *libm, *library_folder;
    const char *path;
} Build;

static void note_complaint(void *argument, const char *text)
{
    Build *build = argument;
    if (!build->message[0])
        snprintf(build->message, sizeof build->message, "%s", text);
}

static bool compile(TCCState *tcc, Build *build, int output_type)
{
    tcc_set_error_func(tcc, build, note_complaint);
    tcc_set_options(tcc, "-nostdinc -nostdlib -Werror");
    tcc_add_include_path(tcc, EMBEDDED_FOLDER);
    tcc_add_sysinclude_path(tcc, STANDARD_FOLDER);
    return tcc_set_output_type(tcc, output_type) == 0 && tcc_compile_string(tcc, build->source) == 0 &&
           tcc_add_file(tcc, build->archive) == 0;
}

static Build prepare(Context *cx, const Generated *generated, const char *weights)
{
    const EmbeddedFile *archive = embedded_archive(generated->target);
    if (!archive)
        fail_at(cx, (Origin){0}, INGOT_ERROR_USAGE,
                "libtcc cannot build for the target %s here; use -O, with --cc to name a cross-compiler",
                generated->target->name);
    Writer source = {.cx = cx};
    writer_line(&source, "#include <runtime/kernel.h>\n%s", embedded_prototypes_for(cx, generated->source));
    writer_line(&source, "%s\n#line 1 \"%s.c\"", weights, generated->name);
    writer_bytes(&source, generated->source, strlen(generated->source));
    return (Build){.source = writer_text(&source),
                   .archive = arena_format(cx, "%s/%s", EMBEDDED_FOLDER, archive->name)};
}

static void run(Context *cx, Build *build, bool (*use)(TCCState *tcc, void *build))
{
    if (tcc_host_run(use, build))
        return;
    if (!build->message[0])
        fail(cx, "out of memory in libtcc");
    fail_internal(cx, "libtcc refused the generated code: %s", build->message);
}

static void add_imports(TCCState *tcc, const char *const *names)
{
    for (; *names; names++) {
        void *address = dlsym(RTLD_DEFAULT, *names);
        if (address)
            tcc_add_symbol(tcc, *names, address);
    }
}

static bool link_in_memory(TCCState *tcc, void *argument)
{
    static const char *const freestanding_imports[] = {"memcpy", "memmove", "memset", NULL};
    Build *build = argument;
    if (!compile(tcc, build, TCC_OUTPUT_MEMORY))
        return false;
    add_imports(tcc, embedded_imports);
    add_imports(tcc, freestanding_imports);

    int size = tcc_relocate(tcc, NULL);
    if (size < 0)
        return false;
    Pages code = build->image->code = pages_map((size_t)size);
    if (!code.at || tcc_relocate(tcc, code.at) < 0)
        return false;
    for (Entry entry = 0; entry < ENTRY_COUNT; entry++)
        build->image->entries[entry] = tcc_get_symbol(tcc, build->entry_names[entry]);
    return !build->message[0];
}

void tcc_build_image(Context *cx, const Generated *generated, Image *image)
{
    Build build = prepare(cx, generated, weights_at_address(cx, image->weights.at));
    build.image = image;
    for (Entry entry = 0; entry < ENTRY_COUNT; entry++)
        build.entry_names[entry] = entry_name(cx, generated->name, entry);
    run(cx, &build, link_in_memory);
    if (mprotect(image->code.at, image->code.size, PROT_READ | PROT_EXEC) != 0)
        fail(cx, "cannot make the compiled code executable: %m");
}

/* Linking against the libraries themselves records them as needed, with the versions of their symbols. */
static bool link_to_file(TCCState *tcc, void *argument)
{
    Build *build = argument;
    if (!compile(tcc, build, TCC_OUTPUT_DLL))
        return false;
    /* Set this late, it keeps the functions' names for profilers and adds nothing else. */
    tcc_set_options(tcc, "-g");
    return tcc_add_library_path(tcc, build->library_folder) == 0 && tcc_add_file(tcc, build->libc) == 0 &&
           tcc_add_file(tcc, build->libm) == 0 && tcc_output_file(tcc, build->path) == 0 &&
           !build->message[0];
}

static void release_library(void *library)
{
    dlclose(library);
}

static const char *library_path(Context *cx, const char *soname)
{
    void **library = context_defer(cx, release_library);
    struct link_map *map;
    *library = dlopen(soname, RTLD_LAZY);
    if (!*library || dlinfo(*library, RTLD_DI_LINKMAP, &map) != 0)
        fail(cx, "%s", dlerror());
    return map->l_name;
}

static void write_code(Context *cx, const Generated *generated, const char *weights, size_t weights_size,
                       Output *output)
{
    Build build = prepare(cx, generated, weights);
    build.libc = library_path(cx, LIBC_SO);
    build.libm = library_path(cx, LIBM_SO);
    build.library_folder = dirname(arena_format(cx, "%s", build.libc));
    build.path = file_in_memory(cx);
    run(cx, &build, link_to_file);

    Bytes finished = elf_finish(cx, file_read(cx, build.path), generated->name, weights_size);
    output_write(output, finished.at, finished.size);
}

void tcc_build_code(Context *cx, const Generated *generated, const char *weights, Output *output)
{
    write_code(cx, generated, weights, 0, output);
}

void tcc_build_shared_object(Context *cx, const Generated *generated, Output *output)
{
    write_code(cx, generated,
               "extern const char " WEIGHTS_SYMBOL "[];\n#define MODEL_WEIGHTS " WEIGHTS_SYMBOL,
               generated->weights_size, output);
    weights_write(cx, generated, output, NULL);
}
