/* The limits and the scratch of the attention routine, which its planner also needs. */
#ifndef RUNTIME_ROUTINE_ATTENTION_H
#define RUNTIME_ROUTINE_ATTENTION_H

enum {
    ATTENTION_QUERY_LIMIT = 64, /* the widest panel of any instruction set */
    ATTENTION_SINGLE_LIMIT = 2,
    ATTENTION_DEPTH_CHUNK = 128,
    ATTENTION_KEY_GRAIN = 24, /* whole tiles at the heights that matter */
    /* For a chunk of keys, times the queries or the columns of a panel of values. */
    ATTENTION_CHUNK_FLOATS = 144 * ATTENTION_QUERY_LIMIT
};

typedef struct AttentionScratch {
    float queries[ATTENTION_DEPTH_CHUNK * ATTENTION_QUERY_LIMIT];
    float scores[ATTENTION_CHUNK_FLOATS];
    float spare[ATTENTION_CHUNK_FLOATS]; /* a panel of the mask, and then of the values */
} AttentionScratch;

#endif
