/* membership.c: the functions that find a value among literals, through a hash set or by its place. */
#include "common/base/hash.h"
#include "common/base/text/number.h"
#include "common/expr/expr.h"
#include "common/expr/map.h"

typedef struct {
    const Value **slots;
    int shift;
    size_t mask;
    bool has_null; /* then whatever is not found is unknown, as in SQL */
} ValueSet;

static ALWAYS_INLINE uint64_t hash_of(const Value *value, ValueType type) {
    return type_is_text(type) ? hash_text(value->as_text) : hash_word(0, (uint64_t)value->as_long);
}

static ALWAYS_INLINE const Value **slot_of(const ValueSet *set, const Value *value, ValueType type) {
    for (size_t at = hash_of(value, type) >> set->shift;; at = (at + 1) & set->mask) {
        const Value *held = set->slots[at];
        if (!held || (type_is_text(type) ? text_equal(held->as_text, value->as_text)
                                         : held->as_long == value->as_long))
            return &set->slots[at];
    }
}

static Value key_of_double(double value) { return value_long(double_to_key(value + 0.0)); }

/* Holds every `step`th literal. The others are kept too, each after the one before it. */
static const ValueSet *set_of_literals(const Expr *call, size_t step, Arena *arena) {
    int bits = (int)g_bit_storage(call->arg_count) + 2;
    ValueSet *set = arena_new(arena, ValueSet);
    *set =
        (ValueSet){arena_zeroed(arena, const Value *, (size_t)1 << bits), 64 - bits, ((size_t)1 << bits) - 1};
    Value *values = arena_array(arena, Value, call->arg_count);
    for (size_t i = 1; i < call->arg_count; i++) {
        const Value *literal = &call->args[i]->value;
        values[i] = type_is_real(literal->type) ? key_of_double(literal->as_double) : *literal;
        if ((i - 1) % step)
            continue;
        if (literal->is_null)
            set->has_null = true;
        else
            *slot_of(set, &values[i], values[i].type) = &values[i];
    }
    return set;
}

static Status prepare_set(const Expr *call, Arena *arena, const void **out, Error *error G_GNUC_UNUSED) {
    *out = set_of_literals(call, 1, arena);
    return STATUS_OK;
}

static Status prepare_map(const Expr *call, Arena *arena, const void **out, Error *error) {
    if (call->arg_count % 2 == 0)
        return error_set(error, STATUS_INVALID, "the last key of map_lookup has no value");
    *out = set_of_literals(call, 2, arena);
    return STATUS_OK;
}

/* The literals are pairs of a key and its value. Null if the key is absent. */
KERNEL(map_lookup) {
    uint8_t *nulls = call_nulls(call, out);
    for (size_t i = 0; i < call->count; i++) {
        const Value *key = *slot_of(call->prepared, &(Value){.as_text = call->args[0].texts[i]}, TYPE_STRING);
        out->texts[i] = key ? key[1].as_text : (Text){0};
        nulls[i] |= !key || key[1].is_null;
    }
    return STATUS_OK;
}

KERNEL(is_in) {
    const ValueSet *set = call->prepared;
    const Vector *x = &call->args[0];
    for (size_t i = 0; type_is_text(x->type) && i < call->count; i++)
        out->longs[i] = *slot_of(set, &(Value){.as_text = x->texts[i]}, TYPE_STRING) != NULL;
    for (size_t i = 0; !type_is_text(x->type) && i < call->count; i++) {
        Value key = x->type == TYPE_LONG ? value_long(x->longs[i]) : key_of_double(x->doubles[i]);
        out->longs[i] = *slot_of(set, &key, TYPE_LONG) != NULL;
    }
    for (size_t i = 0; set->has_null && i < call->count; i++)
        call_nulls(call, out)[i] |= !out->longs[i];
    return STATUS_OK;
}

/* The literals, and then a null. */
static Status prepare_literals(const Expr *call, Arena *arena, const void **out, Error *error G_GNUC_UNUSED) {
    Vector entries = vector_new_nullable(arena, TYPE_STRING, call->arg_count);
    for (size_t i = 1; i <= call->arg_count; i++)
        vector_set(&entries, i - 1, i < call->arg_count ? call->args[i]->value : value_null(TYPE_STRING));
    *out = dictionary_of_vector(arena, entries, call->arg_count);
    return STATUS_OK;
}

KERNEL(literal_at) {
    const Dictionary *literals = call->prepared;
    const Vector places = call->args[0];
    uint32_t *restrict ids = arena_array(call->arena, uint32_t, call->count), null_id = literals->size - 1;
    for (size_t i = 0, count = call->count; i < count; i++)
        ids[i] = row_is_null(&places, i) ? null_id : (uint32_t)MIN((uint64_t)places.longs[i], null_id);
    *out = (Vector){.type = TYPE_STRING, .shape = SHAPE_CODED, .ids = ids, .dictionary = literals};
    return STATUS_OK;
}

#define IN(kind)                                                                                             \
    {                                                                                                        \
        {"in", {kind, kind | ARG_LITERAL}, .optional = 1, .repeated = 1},                                    \
            .run = is_in, .prepare = prepare_set, .predicate = true                                          \
    }

const ScalarFunction membership_functions[] = {
    IN(ARG_NESTED),
    IN(ARG_LONG),
    IN(ARG_STRING),
    IN(ARG_DOUBLE),
    {{"map_lookup",
      {ARG_STRING, ARG_STRING | ARG_LITERAL, ARG_STRING | ARG_LITERAL},
      .optional = 2,
      .repeated = 2,
      .result = TYPE_STRING},
     .run = map_lookup,
     .prepare = prepare_map},
    {{"literal_at", {ARG_LONG, ARG_STRING | ARG_LITERAL}, .repeated = 1, .result = TYPE_STRING},
     .run = literal_at,
     .prepare = prepare_literals},
    {{0}},
};
