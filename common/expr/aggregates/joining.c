/* joining.c: aggregates that join texts: STRING_AGG with a separator, and in_order by time. */
#include <stdlib.h>

#include "common/base/buffer.h"
#include "common/base/shortage.h"
#include "common/expr/aggregate.h"

enum { DEFAULT_LIMIT_BYTES = 1024, HIGHEST_LIMIT_BYTES = 1 << 30 };

typedef struct {
    Payload text;
    uint64_t seen;
} Joined;

typedef struct {
    Text separator;
    int64_t limit_bytes;
} Literals;

static Literals literals_of(const AggregateCall *call) {
    bool has_limit = call->arg_count > 2 && !expr_is_null(call->args[2]);
    return (Literals){call->arg_count > 1 ? call->args[1]->value.as_text : (Text){0},
                      has_limit ? CLAMP(call->args[2]->value.as_long, 0, HIGHEST_LIMIT_BYTES)
                                : DEFAULT_LIMIT_BYTES};
}

/* A long text doubles, which would take the node far past its memory before the batch ends. */
static ALWAYS_INLINE Status append(const States *states, Payload *payload, Text head, Text rest,
                                   Error *error) {
    enum { LONG_TEXT_BYTES = 1 << 20 };
    size_t size_bytes = payload->size + head.size + rest.size;
    if (size_bytes > payload->capacity && size_bytes > LONG_TEXT_BYTES)
        TRY(budget_require_room(states->arena->budget, MAX(size_bytes, 2 * (size_t)payload->capacity),
                                "an aggregate's value", error));
    payload_write(payload, payload->size, head, states->arena);
    payload_write(payload, payload->size, rest, states->arena);
    return STATUS_OK;
}

static ALWAYS_INLINE Status join(const States *states, size_t row, Literals literals, Text text,
                                 Error *error) {
    Joined *state = STATE(Joined, states, row);
    Text separator = state->seen ? literals.separator : (Text){0};
    if (state->text.size + separator.size + text.size > (size_t)literals.limit_bytes) {
        error_format(error, STATUS_LIMIT, "the STRING_AGG \"%.200s\" is longer than its limit of %d bytes",
                     states->call->label, (int)literals.limit_bytes);
        return error_hint(error, "Give a higher limit as its third argument.");
    }
    state->seen = 1;
    return append(states, &state->text, separator, text, error);
}

static Text text_in(const Joined *state) { return (Text){state->text.data, state->text.size}; }

UPDATE(join_update) {
    Literals literals = literals_of(states->call);
    for (size_t i = 0; i < states->count; i++)
        TRY(join(states, i, literals, args[0].texts[i], error));
    return STATUS_OK;
}

MERGE(join_merge) {
    Literals literals = literals_of(states->call);
    for (size_t i = 0; i < states->count; i++) {
        const Joined *other = (const Joined *)(others[i] + offset);
        if (other->seen)
            TRY(join(states, i, literals, text_in(other), error));
    }
    return STATUS_OK;
}

FINISH(join_finish) {
    for (size_t i = 0; i < states->count; i++) {
        out->texts[i] = text_in(STATE(Joined, states, i));
        out->nulls[i] = !STATE(Joined, states, i)->seen;
    }
    return STATUS_OK;
}

/* The state of in_order is these back to back, each followed by its text. */
typedef struct __attribute__((packed)) {
    int64_t time, position;
    uint32_t size;
} Entry;

static ALWAYS_INLINE Status add_entries(const States *states, size_t row, Text head, Text rest,
                                        Error *error) {
    Payload *entries = STATE(Payload, states, row);
    if (entries->size + head.size + rest.size > HIGHEST_LIMIT_BYTES)
        return error_set(error, STATUS_LIMIT,
                         "\"%.200s\" needs the rows of a group in order, and they exceed the limit of 1 GiB",
                         states->call->label);
    return append(states, entries, head, rest, error);
}

UPDATE(order_update) {
    for (size_t i = 0; i < states->count; i++) {
        Entry entry = {args[1].longs[i], args[2].longs[i], (uint32_t)args[0].texts[i].size};
        TRY(add_entries(states, i, (Text){(const char *)&entry, sizeof entry}, args[0].texts[i], error));
    }
    return STATUS_OK;
}

MERGE(order_merge) {
    for (size_t i = 0; i < states->count; i++) {
        const Payload *other = (const Payload *)(others[i] + offset);
        TRY(add_entries(states, i, (Text){other->data, other->size}, (Text){0}, error));
    }
    return STATUS_OK;
}

static Text text_after(const Entry *entry) { return (Text){(const char *)(entry + 1), entry->size}; }

static int by_time(const void *a, const void *b) {
    const Entry *left = *(const Entry *const *)a, *right = *(const Entry *const *)b;
    return left->time != right->time ? (left->time > right->time) - (left->time < right->time)
           : left->position != right->position
               ? (left->position > right->position) - (left->position < right->position)
               : text_compare(text_after(left), text_after(right));
}

FINISH(order_finish) {
    g_auto(Buffer) order = {.budget = states->arena->budget};
    buffer_reserve(&order, sizeof(void *));
    for (size_t i = 0; i < states->count; i++) {
        const Payload *entries = STATE(Payload, states, i);
        order.size = 0;
        for (size_t at = 0; at < entries->size;) {
            const Entry *entry = (const Entry *)(entries->data + at);
            if (entries->size - at < sizeof *entry || entry->size > entries->size - at - sizeof *entry)
                return error_set(error, STATUS_CORRUPT, "a partial result holds damaged rows");
            buffer_append(&order, &entry, sizeof(void *));
            at += sizeof *entry + entry->size;
        }
        const Entry **sorted = (const Entry **)order.data;
        size_t count = order.size / sizeof(void *), size = 0;
        qsort(sorted, count, sizeof(void *), by_time);
        char *joined = arena_alloc(states->arena, entries->size - count * sizeof(Entry));
        for (size_t k = 0; k < count; size += sorted[k++]->size)
            memcpy(joined + size, sorted[k] + 1, sorted[k]->size);
        out->texts[i] = (Text){joined, size};
        out->nulls[i] = count == 0;
    }
    return STATUS_OK;
}

const AggregateFunction joining_aggregates[] = {
    {{"in_order", {ARG_BYTES, ARG_LONG, ARG_LONG}, .result = TYPE_BYTES},
     sizeof(Payload),
     .has_payload = true,
     .update = order_update,
     .merge = order_merge,
     .finish = order_finish},
    {{"string_agg",
      {ARG_STRING, ARG_STRING | ARG_LITERAL, ARG_LONG | ARG_LITERAL},
      .optional = 2,
      .result = TYPE_STRING},
     sizeof(Joined),
     .has_payload = true,
     .update = join_update,
     .merge = join_merge,
     .finish = join_finish},
    {{0}},
};
