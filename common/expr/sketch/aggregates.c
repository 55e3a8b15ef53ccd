/* aggregates.c: the aggregates of calls.h. Each takes an item or a sketch, and then a form. */
#include <math.h>

#include "common/base/text/number.h"
#include "common/expr/sketch/calls.h"

SketchForm sketch_form_at(const Expr *const *literals) {
    return (SketchForm){(SketchKind)CLAMP(literals[0]->value.as_long, SKETCH_NONE, SKETCH_KIND_COUNT - 1),
                        (int)CLAMP(literals[1]->value.as_long, 0, UINT8_MAX)};
}

static SketchForm form_of(const States *states) {
    return states->call->arg_count > 1 ? sketch_form_at(states->call->args + 1) : (SketchForm){0};
}

/* The kind follows from the item's type, whatever a plan says. */
static SketchForm distinct_form(const States *states) {
    SketchForm form = form_of(states);
    return (SketchForm){form.kind == SKETCH_THETA ? SKETCH_THETA : SKETCH_HLL, form.size_bits};
}

UPDATE(hash_update) {
    distinct_add_grouped(states, args[0].longs, distinct_form(states));
    return STATUS_OK;
}

UPDATE(hash_reduce) {
    Sketch *sketch = (Sketch *)states->words;
    *sketch = sketch->kind ? *sketch : sketch_new(distinct_form(states));
    distinct_add(sketch, args[0].longs, states->count, states->arena);
    return STATUS_OK;
}

UPDATE(value_update) {
    quantiles_add_grouped(states, args[0].doubles, (SketchForm){SKETCH_QUANTILES, form_of(states).size_bits});
    return STATUS_OK;
}

UPDATE(sketch_update) {
    SketchForm form = form_of(states);
    for (size_t i = 0; i < states->count; i++) {
        if (i + SKETCH_LOOKAHEAD < states->count)
            __builtin_prefetch(args[0].texts[i + SKETCH_LOOKAHEAD].data);
        Sketch *sketch = STATE(Sketch, states, i), other;
        TRY(sketch_parse(args[0].texts[i], &other, error));
        if (!sketch->kind && form.kind && other.kind)
            *sketch = sketch_new((SketchForm){form.kind, form.size_bits ? form.size_bits : other.size_bits});
        if (sketch_merge(sketch, &other, states->arena, error) != STATUS_OK)
            return error_prefix(error, "\"%.200s\"", states->call->label);
    }
    return STATUS_OK;
}

/* A state may come from a peer. */
static bool is_sound(const Sketch *state) {
    if (state->kind >= SKETCH_KIND_COUNT ||
        state->size_bits != sketch_new((SketchForm){state->kind, state->size_bits}).size_bits)
        return false;
    if (state->has_registers)
        return state->kind == SKETCH_HLL && state->body.size == 1u << state->size_bits;
    size_t count = sketch_item_count(state), hash_count = 0;
    if (state->body.size % sizeof(Item))
        return false;
    if (state->kind == SKETCH_QUANTILES)
        return state->value_count <= INT64_MAX &&
               count == quantiles_run_items(state) + quantiles_rest_items(state);
    for (size_t i = 0; i < count; i++)
        hash_count += sketch_items(state)[i] != 0;
    return hash_count <= state->hash_count && (state->hash_count >= count || (count & (count - 1)) == 0);
}

MERGE(merge_states) {
    for (size_t i = 0; i < states->count; i++) {
        const Sketch *ahead = sketch_ahead(states, i);
        if (ahead) {
            __builtin_prefetch(ahead->body.data);
            __builtin_prefetch(((const Sketch *)(others[i + SKETCH_LOOKAHEAD] + offset))->body.data);
        }
        const Sketch *other = (const Sketch *)(others[i] + offset);
        if (other->kind && !is_sound(other))
            return error_set(error, STATUS_CORRUPT, "a partial result holds a damaged sketch");
        TRY(sketch_merge(STATE(Sketch, states, i), other, states->arena, error));
    }
    return STATUS_OK;
}

/* Without rows there is an empty sketch, or null if not even its kind is known. */
FINISH(finish_sketch) {
    Sketch empty = sketch_new(form_of(states));
    g_auto(Arena) scratch = {.budget = states->arena->budget};
    for (size_t i = 0; i < states->count; i++) {
        const Sketch *sketch = STATE(Sketch, states, i);
        arena_reset(&scratch);
        out->texts[i] = arena_text(states->arena, sketch_serialize(sketch->kind ? sketch : &empty, &scratch));
        out->nulls[i] = out->texts[i].size == 0;
    }
    return STATUS_OK;
}

int64_t sketch_count(const Sketch *sketch) {
    return sketch->kind == SKETCH_QUANTILES ? (int64_t)sketch->value_count
                                            : long_of_double(round(distinct_estimate(sketch, 0)));
}

FINISH(finish_number) {
    g_auto(Arena) scratch = {.budget = states->arena->budget};
    for (size_t i = 0; i < states->count; i++) {
        Sketch sketch = *STATE(Sketch, states, i);
        if (out->type == TYPE_LONG && sketch.kind == SKETCH_HLL && !sketch.has_registers) {
            out->longs[i] = sketch.hash_count;
            continue;
        }
        arena_reset(&scratch);
        TRY(sketch_parse(sketch_serialize(&sketch, &scratch), &sketch, error));
        if (out->type == TYPE_LONG) {
            TRY(sketch_require(&sketch, sketch.kind == SKETCH_THETA ? SKETCH_THETA : SKETCH_HLL, error));
            out->longs[i] = sketch_count(&sketch);
        } else {
            TRY(sketch_require(&sketch, SKETCH_QUANTILES, error));
            out->doubles[i] = quantiles_find(&sketch, states->call->args[3]->value.as_double);
        }
    }
    return STATUS_OK;
}

#define FORM ARG_LONG | ARG_LITERAL, ARG_LONG | ARG_LITERAL
#define FRACTION (ARG_DOUBLE | ARG_LITERAL)
#define STATE_OF(input, finisher)                                                                            \
    sizeof(Sketch), .has_payload = true, .update = input##_update, .merge = merge_states, .finish = (finisher)

const AggregateFunction sketch_aggregates[] = {
    {{"sketch", {ARG_BYTES, FORM}, .optional = 2, .result = TYPE_BYTES}, STATE_OF(sketch, finish_sketch)},
    {{"sketch", {ARG_LONG, FORM}, .result = TYPE_BYTES},
     STATE_OF(hash, finish_sketch),
     .reduce = hash_reduce},
    {{"sketch", {ARG_DOUBLE, FORM}, .result = TYPE_BYTES}, STATE_OF(value, finish_sketch)},
    {{"sketch_count", {ARG_BYTES, FORM}}, STATE_OF(sketch, finish_number)},
    {{"sketch_count", {ARG_LONG, FORM}}, STATE_OF(hash, finish_number), .reduce = hash_reduce},
    {{"sketch_quantile", {ARG_BYTES, FORM, FRACTION}, .result = TYPE_DOUBLE},
     STATE_OF(sketch, finish_number)},
    {{"sketch_quantile", {ARG_DOUBLE, FORM, FRACTION}, .result = TYPE_DOUBLE},
     STATE_OF(value, finish_number)},
    {{0}},
};
