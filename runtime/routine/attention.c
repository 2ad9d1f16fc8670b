/* Attention, for a few queries of one head at a time. The keys go past in chunks, and the softmax is kept up
 * to date with a running peak and total for each query, so only one chunk of scores ever exists.
 *
 * Scores lie with a row for each key and the queries across the lanes. The softmax then needs no shuffles,
 * and keys and values are read where they lie. A query or two would leave most lanes empty, so they go
 * singly, with the keys across the lanes. */
#include "runtime/routine/attention.h"
#include "runtime/math/exponential.h"
#include "runtime/routine/block.h"

#include <float.h>

/* Some queries of one head. */
typedef struct QueryGroup {
    const Attention *call;
    AttentionScratch *scratch;
    const float *query, *key, *value, *mask;
    float *result;
    int64_t queries;
    int64_t width; /* the floats in a row of scores */
    /* For each query: the highest score so far, the sum of the weights, and what the result must next be
     * multiplied by. */
    _Alignas(vector) float peaks[ATTENTION_QUERY_LIMIT], totals[ATTENTION_QUERY_LIMIT],
        factors[ATTENTION_QUERY_LIMIT];
} QueryGroup;

static const Segment attention_segment = {0, 0};

static void attention_score_tiles(const QueryGroup *group, int64_t first, int64_t keys)
{
    const Attention *call = group->call;
    float *panel = group->scratch->queries, *scores = group->scratch->scores;
    MatrixBlock block = {.right = panel,
                         .result = scores,
                         .rows = keys,
                         .columns = group->width,
                         .left_row_step = call->key_steps.row,
                         .left_depth_step = call->key_steps.column,
                         .right_step = group->width,
                         .result_step = group->width,
                         .residual_step = group->width,
                         .segments = &attention_segment,
                         .segment_count = 1};
    int64_t k = 0;
    do {
        block.depth = size_min(ATTENTION_DEPTH_CHUNK, call->depth - k);
        block.left = group->key + first * call->key_steps.row + k * call->key_steps.column;
        block.finish.residual = k ? scores : NULL;
        if (first == 0 || call->depth > ATTENTION_DEPTH_CHUNK)
            panel_fill(panel, group->query + k * call->query_steps.column, block.depth,
                       call->query_steps.column, group->queries, call->query_steps.row);
        block_multiply_tiles(&block);
        k += ATTENTION_DEPTH_CHUNK;
    } while (k < call->depth);
}

/* Zero in the lanes where the mask replaces the score, so that adding the mask does so. */
VECTOR_INLINE vector attention_unless_replaced(vector score, vector mask, float cutoff)
{
    return vector_select(vector_less_equal(mask, vector_broadcast(cutoff)), vector_zero(), score);
}

/* The same for the scores of one vector of queries. It is a pass of its own, since few masks need it. */
static void attention_clear_replaced(float *scores, int64_t keys, int64_t width, float cutoff,
                                     const float *mask, int64_t mask_step, int mask_lane_step)
{
    for (; keys > 0; keys--, scores += width, mask += mask_step) {
        vector entries = mask_lane_step ? vector_load(mask) : vector_broadcast(*mask);
        vector_store(scores, attention_unless_replaced(vector_load(scores), entries, cutoff));
    }
}

/* Scales and masks the scores of one vector of queries, and gives their peaks. The mask's lanes are
 * mask_lane_step apart, which is 0 or 1. */
VECTOR_INLINE vector attention_mask_scores(float *scores, int64_t keys, int64_t width, float scale,
                                           const float *mask, int64_t mask_step, int mask_lane_step)
{
    vector peak = vector_broadcast(-FLT_MAX), other = peak;
#pragma GCC unroll 2
    for (; keys > 0; keys--, scores += width, mask += mask_step) {
        vector addend = vector_load_strided(mask, mask_lane_step, VECTOR_LANES);
        vector score = vector_fma(vector_load(scores), vector_broadcast(scale), addend),
               higher = vector_max(other, score);
        vector_store(scores, score);
        other = peak;
        peak = higher;
    }
    return vector_max(peak, other);
}

/* Turns count vectors of scores into weights, and gives their sum. */
static vector attention_weigh(float *scores, int64_t count, int64_t step, vector peak)
{
    vector total = vector_zero();
    for (; count > 0; count--, scores += step) {
        vector weight = vector_exp_decaying(vector_load(scores) - peak, 0);
        vector_store(scores, weight);
        total += weight;
    }
    return total;
}

/* Moves one vector of queries on to a new peak, with the total of the chunk's weights. */
VECTOR_INLINE void attention_advance(QueryGroup *group, int64_t query, vector peak, vector total)
{
    vector factor = vector_exp_decaying(vector_load(group->peaks + query) - peak, 0);
    vector_store(group->factors + query, factor);
    vector_store(group->totals + query, vector_fma(vector_load(group->totals + query), factor, total));
    vector_store(group->peaks + query, peak);
}

static void attention_weigh_together(QueryGroup *group, int64_t first, int64_t keys)
{
    static const float no_mask = 0;
    const Attention *call = group->call;
    const int64_t width = group->width, key_step = group->mask ? call->mask_steps.column : 0;
    const float *mask = group->mask ? group->mask + first * key_step : &no_mask;
    const int mask_varies = group->mask && call->mask_steps.row;
    attention_score_tiles(group, first, keys);
    if (mask_varies)
        panel_fill(group->scratch->spare, mask, keys, key_step, group->queries, call->mask_steps.row);
    for (int64_t query = 0; query < width; query += VECTOR_LANES) {
        float *scores = group->scratch->scores + query;
        if (call->cutoff < 0)
            attention_clear_replaced(scores, keys, width, call->cutoff,
                                     mask_varies ? group->scratch->spare + query : mask,
                                     mask_varies ? width : key_step, mask_varies);
        vector peak = mask_varies
                          ? attention_mask_scores(scores, keys, width, call->scale,
                                                  group->scratch->spare + query, width, 1)
                          : attention_mask_scores(scores, keys, width, call->scale, mask, key_step, 0);
        peak = vector_max(peak, vector_load(group->peaks + query));
        attention_advance(group, query, peak, attention_weigh(scores, keys, width, peak));
    }
}

static void attention_weigh_singly(QueryGroup *group, int64_t first, int64_t keys)
{
    const Attention *call = group->call;
    float *scores = group->scratch->scores;
    const MatrixBlock block = {.left = group->key + first * call->key_steps.row,
                               .right = group->query,
                               .result = scores,
                               .rows = keys,
                               .columns = 1,
                               .depth = call->depth,
                               .left_row_step = call->key_steps.row,
                               .result_step = 1,
                               .segments = &attention_segment,
                               .segment_count = 1};
    block_multiply_dots(&block);

    const int64_t mask_step = call->mask_steps.column;
    vector peak = vector_load(group->peaks);
    for (int64_t j = 0; j < keys; j += VECTOR_LANES) {
        const int count = (int)size_min(VECTOR_LANES, keys - j);
        vector score = vector_load_up_to(scores + j, count) * call->scale;
        if (group->mask) {
            vector entries = vector_load_strided(group->mask + (first + j) * mask_step, mask_step, count);
            score = (call->cutoff < 0 ? attention_unless_replaced(score, entries, call->cutoff) : score) +
                    entries;
        }
        score = vector_select(vector_mask_first(count), score, vector_broadcast(-INFINITY));
        vector_store(scores + j, score);
        peak = vector_max(peak, score);
    }
    peak = vector_broadcast(vector_reduce_max(peak));
    const vector total = attention_weigh(scores, size_parts(keys, VECTOR_LANES), VECTOR_LANES, peak);
    attention_advance(group, 0, peak, vector_broadcast(vector_reduce_add(total)));
}

static void attention_rescale(const QueryGroup *group)
{
    const int64_t columns = group->call->columns;
    for (int64_t i = 0; i < group->queries; i++) {
        float *row = group->result + i * group->call->result_steps.row;
        const float factor = group->factors[i];
        for (int64_t j = 0; j < columns; j += VECTOR_LANES)
            vector_store_up_to(row + j, vector_load_up_to(row + j, columns - j) * factor, columns - j);
    }
}

/* Adds the chunk's weighted values to the result. */
static void attention_mix(const QueryGroup *group, int64_t first, int64_t keys)
{
    const Attention *call = group->call;
    const AttentionSteps steps = call->value_steps;
    const int64_t panel_columns =
        group->queries == 1 && steps.column == 1 ? TILE_WIDTH_LIMIT * VECTOR_LANES : call->value_columns;
    MatrixBlock block = {.left = group->scratch->scores,
                         .rows = group->queries,
                         .depth = keys,
                         .left_row_step = 1,
                         .left_depth_step = group->width,
                         .result_step = call->result_steps.row,
                         .residual_step = call->result_steps.row,
                         .segments = &attention_segment,
                         .segment_count = 1};
    for (int64_t column = 0; column < call->columns; column += block.columns) {
        block.columns = size_min(panel_columns, call->columns - column);
        block.right = group->value + first * steps.row + column * steps.column;
        block.right_step = steps.row;
        if (steps.column != 1 || block.columns % VECTOR_LANES) {
            block.columns = size_min(block.columns, call->value_columns);
            panel_fill(group->scratch->spare, block.right, keys, steps.row, block.columns, steps.column);
            block.right = group->scratch->spare;
            block.right_step = panel_step(block.columns);
        }
        block.result = group->result + column;
        block.finish.residual = first ? block.result : NULL;
        block_multiply_tiles(&block);
    }
}

/* Peaks start finite, so that a chunk which is wholly masked gives weights of zero. If all are, the result is
 * zero divided by zero, as in a plain softmax. */
static void attention_attend(QueryGroup *group, int singly)
{
    const Attention *call = group->call;
    group->width = singly ? 1 : panel_step(group->queries);
    for (int64_t query = 0; query < group->queries; query += VECTOR_LANES) {
        vector_store(group->peaks + query, vector_broadcast(-FLT_MAX));
        vector_store(group->totals + query, vector_zero());
    }
    if (!call->keys) {
        attention_mix(group, 0, 0);
        return;
    }
    const int64_t chunk = size_share(call->keys, call->key_chunk, ATTENTION_KEY_GRAIN);
    for (int64_t first = 0; first < call->keys; first += chunk) {
        const int64_t keys = size_min(chunk, call->keys - first);
        (singly ? attention_weigh_singly : attention_weigh_together)(group, first, keys);
        if (first)
            attention_rescale(group);
        attention_mix(group, first, keys);
    }
    for (int64_t query = 0; query < group->queries; query += VECTOR_LANES)
        vector_store(group->factors + query, 1 / vector_load(group->totals + query));
    attention_rescale(group);
}

static int64_t attention_offset(const AttentionSteps *steps, int64_t batch, int64_t head, int64_t row)
{
    return batch * steps->batch + head * steps->head + row * steps->row;
}

int64_t attention_tasks(const Attention *call)
{
    return call->columns ? call->batch * call->heads * size_parts(call->queries, call->task_queries) : 0;
}

Region attention_task(const Attention *call, int64_t task, char *scratch)
{
    const int64_t parts = size_parts(call->queries, call->task_queries), matrix = task / parts;
    const int64_t batch = matrix / call->heads, head = matrix % call->heads;
    const int64_t first = task % parts * call->task_queries,
                  count = size_min(call->task_queries, call->queries - first);
    const int singly =
        count <= ATTENTION_SINGLE_LIMIT && call->query_steps.column == 1 && call->key_steps.column == 1;

    QueryGroup group;
    group.call = call;
    group.scratch = (AttentionScratch *)(void *)scratch;
    group.key = call->key + attention_offset(&call->key_steps, batch, head, 0);
    group.value = call->value + attention_offset(&call->value_steps, batch, head, 0);
    group.queries = singly ? 1 : count;
    for (int64_t row = first; row < first + count; row += group.queries) {
        group.query = call->query + attention_offset(&call->query_steps, batch, head, row);
        group.mask = call->mask ? call->mask + attention_offset(&call->mask_steps, batch, head, row) : NULL;
        group.result = call->result + attention_offset(&call->result_steps, batch, head, row);
        attention_attend(&group, singly);
    }
    return (Region){matrix * call->queries + first, count, 0, call->columns};
}
