/* The tokens of Relay text. There is no token list, because where a name ends depends on the names in scope:
 * the parser asks for what it expects. A scanner always rests on a token, past spaces and comments. */
#ifndef FRONTEND_RELAY_SCANNER_H
#define FRONTEND_RELAY_SCANNER_H

#include "ir/tensor.h"

#include <locale.h>

typedef struct Scanner {
    Context *cx;
    const Source *source;
    locale_t c_locale;
    size_t at;
    size_t token_end;    /* of the token before */
    size_t type_comment; /* where the type starts in a ty= comment just before this token, or 0 */
    int depth;
} Scanner;

typedef struct Number {
    DType dtype;   /* by its suffix, or else int32, int64 or float32 */
    bool is_sized; /* whether the suffix gave a width */
    bool lacks_f;  /* a fraction or exponent with no suffix */
    Value value;   /* a float is read as a double, whatever its dtype */
    float single;  /* and also as this, to round only once */
} Number;

Scanner scanner_begin(Context *cx, const Source *source);
/* Moves to the first token at or after the offset. */
void scanner_seek(Scanner *s, size_t offset);
/* The byte that far ahead, or 0 past the end. A no-break space shows as two spaces. */
int scanner_peek(const Scanner *s, size_t ahead);
bool scanner_at_end(const Scanner *s);
Origin scanner_origin(const Scanner *s);
/* For what concerns no line in particular. */
Origin scanner_file_origin(const Scanner *s);

/* Whether the bytes that far ahead are these. */
bool scanner_has(const Scanner *s, size_t ahead, const char *bytes);
/* A token is punctuation or a whole word. */
bool scanner_sees(const Scanner *s, const char *token);
bool scanner_accept(Scanner *s, const char *token);
void scanner_expect(Scanner *s, const char *token);
_Noreturn void scanner_fail_expected(const Scanner *s, const char *what);
/* Steps through a list whose opening bracket has been read: false once the closing one has. */
bool scanner_next_item(Scanner *s, const char *closer, int items_so_far);

/* Bounds the parser's recursion by NESTING_LIMIT. */
void scanner_enter(Scanner *s);
void scanner_leave(Scanner *s);

bool is_digit_byte(int byte);
/* Letters, digits, the underscore, and all that is not ASCII. */
bool is_word_byte(int byte);
/* The length of the word here, which may hold dots as in nn.relu. 0 if there is none. */
size_t scanner_word_length(const Scanner *s);
const char *scanner_take(Scanner *s, size_t length);
const char *scanner_word(Scanner *s, const char *what);
const char *scanner_string(Scanner *s);
bool scanner_sees_number(const Scanner *s);
Number scanner_number(Scanner *s);
/* Digits alone, as after the dot of a projection. */
int scanner_count(Scanner *s);
/* Skips from an opening bracket of any kind to its match. */
void scanner_skip_brackets(Scanner *s);

#endif
