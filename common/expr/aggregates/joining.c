/* joining.c: STRING_AGG, which joins values with a separator, up to a size. */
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

static ALWAYS_INLINE Status join(const States *states, size_t row, Literals literals, Text text,
                                 Error *error) {
    Joined *state = STATE(Joined, states, row);
    Text separator = state->seen ? literals.separator : (Text){0};
    if (state->text.size + separator.size + text.size > (size_t)literals.limit_bytes) {
        error_format(error, STATUS_LIMIT, "the STRING_AGG \"%.200s\" is longer than its limit of %d bytes",
                     states->call->label, (int)literals.limit_bytes);
        return error_hint(error, "Give a higher limit as its third argument.");
    }
    payload_write(&state->text, state->text.size, separator, states->arena);
    payload_write(&state->text, state->text.size, text, states->arena);
    state->seen = 1;
    return STATUS_OK;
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

const AggregateFunction joining_aggregates[] = {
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
