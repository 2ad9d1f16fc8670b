/* Reports on a fused program, for people and for tools. */
#ifndef FUSE_REPORT_H
#define FUSE_REPORT_H

#include "fuse/fuse.h"

/* One JSON object: kernels, aliases, args, and the groups and refusals in detail. */
const char *fusion_json(Context *cx, const Program *program, Refusals refusals);
/* A Graphviz graph with a cluster for each group. Aliases are dashed. */
const char *fusion_dot(Context *cx, const Program *program);
/* Relay comments: the counts, then a line for each refusal. */
const char *fusion_reasons(Context *cx, const Program *program, Refusals refusals);

#endif
