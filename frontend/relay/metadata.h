/* The #[metadata] section of Relay text: TVM's objects in JSON, which meta[key][n] refers to. Failures point
 * at cx->origin. */
#ifndef FRONTEND_RELAY_METADATA_H
#define FRONTEND_RELAY_METADATA_H

#include "frontend/relay/syntax.h"
#include "ir/attr.h"

typedef struct Metadata Metadata;

/* The section starts at the offset. With an offset of 0 there is none, and it holds nothing. */
Metadata *metadata_read(Context *cx, const Source *source, size_t offset);
bool metadata_holds(const Metadata *metadata, MetaReference reference);

/* These fail for an entry that it does not hold. */
const Tensor *metadata_constant(Metadata *metadata, MetaReference reference);
/* A number, a string or a list. Any other object is None. */
Attr metadata_value(Metadata *metadata, MetaReference reference);
/* The fields of an object such as relay.attrs.ScanopAttrs. */
Attrs metadata_attributes(Metadata *metadata, MetaReference reference);

/* A name for a symbolic size, which no other entry has. */
const char *metadata_size_name(Metadata *metadata, MetaReference reference);

#endif
