/* Puts the runtime and the weights in front of generated C. */
#include "codegen/build/source.h"

#include "codegen/build/embedded.h"
#include "codegen/build/weights.h"
#include "ir/support/writer.h"

#include <string.h>

enum { WORDS_PER_LINE = 6, WORD_DIGITS = 16, LINES_PER_WRITE = 1024 };

/* A model uses only part of the runtime, and leaves fields zero on purpose. gcc takes its own pragma for an
 * attribute that a second declaration lacks. */
static const char *const idle_warnings[] = {"unused-function", "unused-parameter",
                                            "missing-field-initializers", "overlength-strings", "attributes"};

const char *weights_at_address(Context *cx, const void *address)
{
    return arena_format(cx, "#define MODEL_WEIGHTS ((const char *)0x%" PRIxPTR "UL)", (uintptr_t)address);
}

const char *weights_in_file(Context *cx, const char *name)
{
    return arena_format(cx,
                        "__asm__(\".pushsection .rodata.weights, \\\"a\\\"\\n.balign 64\\n\"\n"
                        "        \"ingot__weights: .incbin \\\"%s\\\"\\n.popsection\");\n"
                        "extern const char ingot__weights[] __attribute__((visibility(\"hidden\")));\n"
                        "#define MODEL_WEIGHTS ingot__weights",
                        name);
}

/* A file may be built by anyone, with any flags, so it states what it depends on. */
static void write_runtime(Writer *w, const Target *target, bool holds_runtime)
{
    writer_line(w, "#if !(%s)", target->condition);
    writer_line(w, "#error \"This model is for the target %s. Build it with a compiler for that CPU%s%s.\"",
                target->name, target->flags[0] ? ", and " : "", target->flags);
    writer_line(w, "#endif");
    if (target->simd == SIMD_PLAIN)
        writer_line(w, "#define SIMD_FORCE_PLAIN");
    if (target->simd == SIMD_AVX2)
        writer_line(w, "#define SIMD_FORCE_AVX2");
    const EmbeddedFile *runtime = embedded_file(holds_runtime ? "definitions.h" : "declarations.h");
    if (holds_runtime) {
        writer_line(w, "#ifndef _GNU_SOURCE\n#define _GNU_SOURCE\n#endif");
        writer_line(w, "#define RUNTIME_PRIVATE static __attribute__((unused))");
    }
    writer_bytes(w, runtime->bytes, runtime->size);
}

const char *source_text(Context *cx, const Generated *generated, const char *weights)
{
    Writer w = {.cx = cx};
    write_runtime(&w, generated->target, true);
    writer_line(&w, "%s\n#line 1 \"%s.c\"", weights, generated->name);
    writer_bytes(&w, generated->source, strlen(generated->source));
    return writer_text(&w);
}

static Writer *shortest(Writer *units, int count)
{
    Writer *least = units;
    for (int i = 1; i < count; i++)
        if (units[i].length < least->length)
            least = &units[i];
    return least;
}

/* Each kernel goes to the unit that has least so far, and the entry point to the first. */
const char **source_units(Context *cx, const Generated *generated, const char *weights, int count)
{
    static const char linkage[] = "__attribute__((noinline, visibility(\"hidden\")))";
    Writer *units = NEW_ARRAY(cx, Writer, count);
    for (int i = 0; i < count; i++) {
        units[i].cx = cx;
        write_runtime(&units[i], generated->target, false);
    }
    for (int i = 0; i < generated->kernel_texts.count; i++) {
        KernelText kernel = generated->kernel_texts.at[i];
        writer_line(shortest(units, count), "%s %s%s", linkage, kernel.head, kernel.body);
    }
    for (int i = 0; i < generated->kernel_texts.count; i++)
        writer_line(units, "%s %s;", linkage, generated->kernel_texts.at[i].head);
    writer_line(units, "%s\n%s", weights, generated->source + generated->entry_offset);

    const char **texts = NEW_ARRAY(cx, const char *, count);
    for (int i = 0; i < count; i++)
        texts[i] = writer_text(&units[i]);
    return texts;
}

/* Compilers spend time and memory on each number, so the numbers are as wide as can be. */
static void write_words(Context *cx, Output *output, const uint64_t *words, size_t count)
{
    const size_t batch = (size_t)LINES_PER_WRITE * WORDS_PER_LINE;
    char *text = arena_allocate(cx, batch, sizeof "0x,\n" + WORD_DIGITS);
    char *end = text;
    for (size_t i = 1; i <= count; i++) {
        end = stpcpy(end, "0x");
        for (int digit = WORD_DIGITS - 1; digit >= 0; digit--)
            *end++ = "0123456789abcdef"[words[i - 1] >> 4 * digit & 15];
        end = stpcpy(end, i % WORDS_PER_LINE && i < count ? "," : ",\n");
        if (i % batch == 0 || i == count) {
            output_write(output, text, (size_t)(end - text));
            end = text;
        }
    }
}

void source_write_standalone(Context *cx, const Generated *generated, Output *output)
{
    Writer w = {.cx = cx};
    writer_line(&w, "/* The model %s, compiled by Ingot. It needs only the C library and libm.",
                generated->name);
    writer_line(&w, " * Build it with -O2. Define INGOT_NO_THREADS to leave out the thread pool. */");
    writer_line(&w, "#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__");
    writer_line(&w, "#error \"The weights are little-endian.\"\n#endif");
    writer_line(&w, "#ifdef __clang__\n#pragma STDC FP_CONTRACT OFF");
    writer_line(&w, "#pragma clang diagnostic ignored \"-Wpass-failed\"\n#else");
    writer_line(&w, "#pragma GCC optimize(\"fp-contract=off\", \"no-strict-aliasing\")\n#endif");
    for (int i = 0; i < COUNT_OF(idle_warnings); i++)
        writer_line(&w, "#pragma GCC diagnostic ignored \"-W%s\"", idle_warnings[i]);
    write_runtime(&w, generated->target, true);
    writer_line(&w, "#define MODEL_WEIGHTS ((const char *)ingot__weights)");
    writer_line(&w, "RUNTIME_PRIVATE _Alignas(64) const uint64_t ingot__weights[] = {");
    output_write(output, w.text, w.length);

    size_t count = generated->weights_size / sizeof(uint64_t) + 1;
    uint64_t *words = memory_map(cx, count * sizeof(uint64_t));
    weights_fill(cx, generated, (char *)words);
    write_words(cx, output, words, count);
    output_write(output, "};\n\n", strlen("};\n\n"));
    output_write(output, generated->source, strlen(generated->source));
}
