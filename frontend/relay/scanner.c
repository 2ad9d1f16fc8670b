/* Relay's tokens. Nothing here depends on the locale, or on the text ending in a terminator. */
#include "frontend/relay/scanner.h"

#include "ir/graph.h"
#include "ir/support/writer.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_QUOTE = 40, ASCII_END = 0x7F };

#define fail_here(s, ...) fail_at((s)->cx, scanner_origin(s), INGOT_ERROR_MODEL, __VA_ARGS__)

/* Text that is copied from a web page has these. */
static bool is_no_break_space(const Source *source, size_t offset)
{
    return offset + 1 < source->size && memcmp(source->text + offset, "\xC2\xA0", 2) == 0;
}

int scanner_peek(const Scanner *s, size_t ahead)
{
    size_t offset = s->at + ahead;
    int byte = offset < s->source->size ? (unsigned char)s->source->text[offset] : 0;
    if (byte > ASCII_END &&
        (is_no_break_space(s->source, offset) || (offset && is_no_break_space(s->source, offset - 1))))
        return ' ';
    return byte;
}

bool scanner_at_end(const Scanner *s)
{
    return s->at >= s->source->size;
}

Origin scanner_origin(const Scanner *s)
{
    return (Origin){.source = s->source, .offset = s->at};
}

Origin scanner_file_origin(const Scanner *s)
{
    Source *file = NEW(s->cx, Source);
    file->path = s->source->path;
    return (Origin){.source = file};
}

bool scanner_has(const Scanner *s, size_t ahead, const char *bytes)
{
    for (size_t i = 0; bytes[i]; i++)
        if (scanner_peek(s, ahead + i) != (unsigned char)bytes[i])
            return false;
    return true;
}

bool is_digit_byte(int byte)
{
    return byte >= '0' && byte <= '9';
}

bool is_word_byte(int byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || is_digit_byte(byte) ||
           byte == '_' || byte > ASCII_END;
}

static bool is_one_of(int byte, const char *set)
{
    return byte && strchr(set, byte);
}

/* Comments nest, except those that TVM prints: the name in a span is any text. */
static void skip_block_comment(Scanner *s)
{
    static const char type_opener[] = "/* ty=";
    bool has_type = scanner_has(s, 0, type_opener);
    bool nests = !has_type && !scanner_has(s, 0, "/* span=");
    if (has_type && !s->type_comment)
        s->type_comment = s->at + strlen(type_opener);

    size_t length = 2;
    for (size_t depth = 1; depth > 0;) {
        if (s->at + length >= s->source->size)
            fail_here(s, "this comment never ends");
        int byte = scanner_peek(s, length);
        bool closes = byte == '*' && scanner_peek(s, length + 1) == '/';
        bool opens = nests && byte == '/' && scanner_peek(s, length + 1) == '*';
        depth = depth + opens - closes;
        length += opens || closes ? 2 : 1;
    }
    s->at += length;
}

void scanner_seek(Scanner *s, size_t offset)
{
    s->at = s->token_end = offset;
    s->type_comment = 0;
    for (;;) {
        if (is_one_of(scanner_peek(s, 0), " \t\r\n\f\v")) {
            s->at++;
        } else if (scanner_has(s, 0, "/*")) {
            skip_block_comment(s);
        } else if (scanner_has(s, 0, "//")) {
            while (!scanner_at_end(s) && !is_one_of(scanner_peek(s, 0), "\r\n"))
                s->at++;
        } else {
            return;
        }
    }
}

static void release_locale(void *locale)
{
    freelocale(locale);
}

Scanner scanner_begin(Context *cx, const Source *source)
{
    void **locale = context_defer(cx, release_locale);
    *locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!*locale)
        fail_internal(cx, "the C locale is not available");
    Scanner s = {.cx = cx, .source = source, .c_locale = *locale};
    scanner_seek(&s, 0);
    return s;
}

bool scanner_sees(const Scanner *s, const char *token)
{
    return scanner_has(s, 0, token) && (!is_word_byte(token[0]) || scanner_word_length(s) == strlen(token));
}

bool scanner_accept(Scanner *s, const char *token)
{
    if (!scanner_sees(s, token))
        return false;
    scanner_seek(s, s->at + strlen(token));
    return true;
}

void scanner_fail_expected(const Scanner *s, const char *what)
{
    int byte = scanner_peek(s, 0);
    if (scanner_at_end(s))
        fail_here(s, "expected %s, but the text ends", what);
    if (byte < ' ' || byte >= ASCII_END)
        fail_here(s, "expected %s, but found the byte 0x%02X", what, (unsigned)byte);
    int length = 1;
    while (length < LONGEST_QUOTE && is_word_byte(scanner_peek(s, (size_t)length)) &&
           (is_word_byte(byte) || is_one_of(byte, "%@")))
        length++;
    fail_here(s, "expected %s, but found `%.*s`", what, length, s->source->text + s->at);
}

void scanner_expect(Scanner *s, const char *token)
{
    if (!scanner_accept(s, token))
        scanner_fail_expected(s, arena_format(s->cx, "`%s`", token));
}

bool scanner_next_item(Scanner *s, const char *closer, int items_so_far)
{
    if (items_so_far && !scanner_accept(s, ",") && !scanner_sees(s, closer))
        scanner_fail_expected(s, arena_format(s->cx, "`,` or `%s`", closer));
    return !scanner_accept(s, closer);
}

void scanner_enter(Scanner *s)
{
    if (++s->depth > NESTING_LIMIT)
        fail_here(s, "the text is nested more than %d deep", NESTING_LIMIT);
}

void scanner_leave(Scanner *s)
{
    s->depth--;
}

size_t scanner_word_length(const Scanner *s)
{
    if (is_digit_byte(scanner_peek(s, 0)))
        return 0;
    size_t length = 0;
    while (is_word_byte(scanner_peek(s, length)) ||
           (length && scanner_peek(s, length) == '.' && is_word_byte(scanner_peek(s, length + 1))))
        length++;
    return length;
}

const char *scanner_take(Scanner *s, size_t length)
{
    const char *text = arena_text(s->cx, s->source->text + s->at, length);
    scanner_seek(s, s->at + length);
    return text;
}

const char *scanner_word(Scanner *s, const char *what)
{
    size_t length = scanner_word_length(s);
    if (!length)
        scanner_fail_expected(s, what);
    return scanner_take(s, length);
}

static int hex_digit(int byte)
{
    static const char digits[] = "0123456789abcdef";
    int lower = byte >= 'A' && byte <= 'F' ? byte - 'A' + 'a' : byte;
    return is_one_of(lower, digits) ? (int)(strchr(digits, lower) - digits) : -1;
}

/* The scanner is at the backslash. */
static char read_escape(Scanner *s)
{
    static const char letters[] = "\"'\\nrt";
    static const char meanings[] = "\"'\\\n\r\t";
    int letter = scanner_peek(s, 1);
    if (is_one_of(letter, letters)) {
        s->at += 2;
        return meanings[strchr(letters, letter) - letters];
    }
    int high = hex_digit(scanner_peek(s, 2));
    int low = hex_digit(scanner_peek(s, 3));
    if (letter != 'x' || high < 0 || low < 0 || high + low == 0)
        fail_here(s, "unknown escape; a string may hold \\\", \\\\, \\n, \\r, \\t and \\x01 to \\xFF");
    s->at += 4;
    return (char)(high << 4 | low);
}

const char *scanner_string(Scanner *s)
{
    Scanner start = *s;
    int quote = scanner_peek(s, 0);
    Writer w = {.cx = s->cx};
    for (s->at++; scanner_peek(s, 0) != quote;) {
        if (!scanner_peek(s, 0) || scanner_peek(s, 0) == '\n')
            fail_here(&start, "this string never ends");
        char byte = s->source->text[s->at];
        if (byte == '\\')
            byte = read_escape(s);
        else
            s->at++;
        writer_bytes(&w, &byte, 1);
    }
    scanner_seek(s, s->at + 1);
    return writer_text(&w);
}

static size_t skip_digits(const Scanner *s, size_t ahead)
{
    while (is_digit_byte(scanner_peek(s, ahead)))
        ahead++;
    return ahead;
}

/* inff and nanf, with or without a width. */
static bool has_special_float(const Scanner *s, size_t ahead)
{
    return (scanner_has(s, ahead, "inff") || scanner_has(s, ahead, "nanf")) &&
           !is_word_byte(scanner_peek(s, skip_digits(s, ahead + strlen("inff"))));
}

bool scanner_sees_number(const Scanner *s)
{
    size_t sign = scanner_peek(s, 0) == '-';
    return is_digit_byte(scanner_peek(s, sign)) || has_special_float(s, sign);
}

/* Without the suffix. */
static size_t number_length(const Scanner *s)
{
    size_t length = scanner_peek(s, 0) == '-';
    if (has_special_float(s, length))
        return length + strlen("inf");
    length = skip_digits(s, length);
    if (scanner_peek(s, length) == '.')
        length = skip_digits(s, length + 1);
    size_t exponent = length + 1 + is_one_of(scanner_peek(s, length + 1), "+-");
    bool has_exponent = is_one_of(scanner_peek(s, length), "eE") && is_digit_byte(scanner_peek(s, exponent));
    return has_exponent ? skip_digits(s, exponent) : length;
}

static DType dtype_of_suffix(const Scanner *s, const char *suffix)
{
    for (DType dtype = DTYPE_INT8; dtype < DTYPE_COUNT; dtype++)
        if (strcmp(suffix, dtypes[dtype].suffix) == 0)
            return dtype;
    fail_here(s, "a number cannot end in `%s`", suffix);
}

static Value read_integer(const Scanner *s, const char *digits, DType dtype)
{
    bool is_unsigned = dtype == DTYPE_UINT64 && digits[0] != '-';
    errno = 0;
    Value value = {.integer = is_unsigned ? (int64_t)strtoull(digits, NULL, 10) : strtoll(digits, NULL, 10)};
    bool fits = is_unsigned || (value.integer >= value_lowest(dtype).integer &&
                                value.integer <= value_highest(dtype).integer);
    if (errno || !fits)
        fail_here(s, "%s does not fit in %s", digits, dtypes[dtype].name);
    return value;
}

Number scanner_number(Scanner *s)
{
    size_t length = number_length(s);
    size_t end = length;
    while (is_word_byte(scanner_peek(s, end)))
        end++;
    const char *digits = arena_text(s->cx, s->source->text + s->at, length);
    const char *suffix = arena_text(s->cx, s->source->text + s->at + length, end - length);
    bool is_whole = strspn(digits, "-0123456789") == length;

    Number number = {.is_sized = suffix[0] && strcmp(suffix, "f") != 0, .lacks_f = !is_whole && !suffix[0]};
    number.dtype = is_whole && !suffix[0] ? DTYPE_INT64 : DTYPE_FLOAT32;
    if (number.is_sized)
        number.dtype = dtype_of_suffix(s, suffix);
    if (dtypes[number.dtype].is_float) {
        number.value.real = strtod_l(digits, NULL, s->c_locale);
        number.single = strtof_l(digits, NULL, s->c_locale);
    } else if (is_whole) {
        number.value = read_integer(s, digits, number.dtype);
        if (!number.is_sized && number.value.integer >= INT32_MIN && number.value.integer <= INT32_MAX)
            number.dtype = DTYPE_INT32;
    } else {
        fail_here(s, "%s is not an integer", digits);
    }
    scanner_seek(s, s->at + end);
    return number;
}

int scanner_count(Scanner *s)
{
    size_t length = skip_digits(s, 0);
    if (!length)
        scanner_fail_expected(s, "a number");
    Value count = read_integer(s, arena_text(s->cx, s->source->text + s->at, length), DTYPE_INT32);
    scanner_seek(s, s->at + length);
    return (int)count.integer;
}

void scanner_skip_brackets(Scanner *s)
{
    Scanner start = *s;
    if (!is_one_of(scanner_peek(s, 0), "([{"))
        scanner_fail_expected(s, "a bracket");
    size_t depth = 0;
    do {
        int byte = scanner_peek(s, 0);
        if (scanner_at_end(s))
            fail_here(&start, "this bracket is never closed");
        depth = depth + is_one_of(byte, "([{") - is_one_of(byte, ")]}");
        if (byte == '"')
            scanner_string(s);
        else
            scanner_seek(s, s->at + 1);
    } while (depth > 0);
}
