/* The command lines of the system's compiler, and the files that they read. */
#include "codegen/build/cc.h"

#include "codegen/build/embedded.h"
#include "codegen/build/source.h"
#include "codegen/build/weights.h"
#include "codegen/build/workshop.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Nothing here lets the compiler change a result. Kernels share memory between tensors of different types. */
static const char compile_flags[] = "-O2 -std=gnu11 -fPIC -pipe -w -ffp-contract=off -fno-math-errno "
                                    "-fno-trapping-math -fno-strict-aliasing -fno-semantic-interposition "
                                    "-Werror=implicit-function-declaration";
static const char link_flags[] =
    "-shared -Wl,-z,noexecstack,-z,relro,-z,now,-z,defs,-Bsymbolic,--gc-sections,"
    "--exclude-libs,ALL,--as-needed -lm";

/* Each unit pays for parsing the runtime's headers again. */
enum { KERNEL_BYTES_PER_UNIT = 24 << 10, UNIT_LIMIT = 4 };

typedef struct Build {
    Context *cx;
    const Generated *generated;
    const char *cc;
    Workshop *workshop;
} Build;

static const char *tool(const char *given, const char *variable, const char *usual)
{
    const char *chosen = given ? given : getenv(variable);
    return chosen && chosen[strspn(chosen, " ")] ? chosen : usual;
}

static Build begin(Context *cx, const Generated *generated, const char *cc)
{
    return (Build){cx, generated, tool(cc, "CC", "cc"), workshop_create(cx)};
}

static const char *put_file(const Build *build, const char *name, const char *bytes, size_t size)
{
    const char *path = workshop_path(build->workshop, name);
    file_write(build->cx, path, (Bytes){bytes, size});
    return path;
}

/* The assembler looks in the current folder first, so the name is one that is unlikely to be there. */
static const char *put_weights(const Build *build)
{
    static const char name[] = "ingot.packed-weights";
    Output *output = output_begin(build->cx, workshop_path(build->workshop, name), false);
    weights_write(build->cx, build->generated, output, NULL);
    output_commit(output);
    return weights_in_file(build->cx, name);
}

static Command compiler_command(const Build *build, const char *result)
{
    Context *cx = build->cx;
    Command command = {0};
    if (strchr(build->cc, '/') && access(build->cc, X_OK) == 0) /* a path with spaces is one word */
        list_push(cx, &command, build->cc);
    else
        command_add_words(cx, &command, build->cc);
    command_add_words(cx, &command, compile_flags);
    command_add_words(cx, &command, build->generated->target->flags);
    list_push(cx, &command, "-o");
    list_push(cx, &command, result);
    return command;
}

/* Compiles the texts at once, and adds their objects to a later command. */
static void compile(const Build *build, const char **texts, int count, Command *later)
{
    Context *cx = build->cx;
    Command *commands = NEW_ARRAY(cx, Command, count);
    for (int i = 0; i < count; i++) {
        const char *object = workshop_path(build->workshop, arena_format(cx, "model%d.o", i));
        commands[i] = compiler_command(build, object);
        list_push(cx, &commands[i], arena_format(cx, "-I%s", workshop_folder(build->workshop)));
        list_push(cx, &commands[i], "-c");
        list_push(cx, &commands[i],
                  put_file(build, arena_format(cx, "model%d.c", i), texts[i], strlen(texts[i])));
        list_push(cx, later, object);
    }
    workshop_run(build->workshop, commands, count);
}

static void compile_with_runtime(const Build *build, const char *weights, Command *later)
{
    const char *text = source_text(build->cx, build->generated, weights);
    compile(build, &text, 1, later);
}

/* It depends on the model alone, so that the result does not depend on the machine. */
static int unit_count(const Generated *generated)
{
    size_t count = 1 + generated->entry_offset / KERNEL_BYTES_PER_UNIT;
    return count < UNIT_LIMIT ? (int)count : UNIT_LIMIT;
}

static const char *link_shared_object(const Build *build, const char *weights)
{
    Context *cx = build->cx;
    const char *path = workshop_path(build->workshop, "model.so");
    const EmbeddedFile *archive = embedded_archive(build->generated->target);
    Command link = compiler_command(build, path);
    if (archive) {
        int count = unit_count(build->generated);
        compile(build, source_units(cx, build->generated, weights, count), count, &link);
        list_push(cx, &link, put_file(build, "runtime.a", archive->bytes, archive->size));
    } else {
        compile_with_runtime(build, weights, &link);
    }
    command_add_words(cx, &link, link_flags);
    workshop_run(build->workshop, &link, 1);
    return path;
}

static void copy_out(Context *cx, const char *path, Output *output)
{
    Bytes bytes = file_read(cx, path);
    output_write(output, bytes.at, bytes.size);
}

void cc_build_image(Context *cx, const Generated *generated, const char *cc, Image *image)
{
    Build build = begin(cx, generated, cc);
    image_load(cx, image, link_shared_object(&build, weights_at_address(cx, image->weights.at)),
               generated->name);
}

void cc_build_shared_object(Context *cx, const Generated *generated, const char *cc, Output *output)
{
    Build build = begin(cx, generated, cc);
    copy_out(cx, link_shared_object(&build, put_weights(&build)), output);
}

void cc_build_code(Context *cx, const Generated *generated, const char *cc, const char *weights,
                   Output *output)
{
    Build build = begin(cx, generated, cc);
    copy_out(cx, link_shared_object(&build, weights), output);
}

void cc_build_archive(Context *cx, const Generated *generated, const char *cc, Output *output)
{
    Build build = begin(cx, generated, cc);
    const char *path = workshop_path(build.workshop, "model.a");
    Command archive = {0};
    command_add_words(cx, &archive, tool(NULL, "AR", "ar"));
    list_push(cx, &archive, "rcsD");
    list_push(cx, &archive, path);
    compile_with_runtime(&build, put_weights(&build), &archive);
    workshop_run(build.workshop, &archive, 1);
    copy_out(cx, path, output);
}
