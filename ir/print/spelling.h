/* How names, strings and constants are written in Relay text. */
#ifndef IR_PRINT_SPELLING_H
#define IR_PRINT_SPELLING_H

#include "ir/support/map.h"
#include "ir/support/writer.h"
#include "ir/tensor.h"

/* The result is UTF-8, and safe inside a comment. */
const char *spell_string(Context *cx, const char *text);
/* With its %, and quoted unless it is plain. */
const char *spell_variable(Context *cx, const char *name);
const char *spell_size_name(Context *cx, const char *name);

/* The tensors that have been spelled as meta[relay.Constant][n]. */
typedef struct Constants {
    LIST(const Tensor *) tensors;
    Map spellings;
} Constants;

/* A literal if one says it exactly, and otherwise a reference to the metadata. */
const char *spell_constant(Context *cx, Constants *constants, const Tensor *tensor);
/* The #[metadata] section, unless no constant has data. */
void write_metadata(Writer *w, const Constants *constants);

#endif
