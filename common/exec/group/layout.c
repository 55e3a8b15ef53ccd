#include "common/exec/group/layout.h"

#include "common/base/text/number.h"

const Layout *layout_new(Arena *arena, const ValueType *key_types, size_t key_count,
                         const AggregateCall *calls, size_t call_count) {
    Layout *layout = arena_new(arena, Layout);
    *layout = (Layout){key_count,
                       arena_copy(arena, key_types, key_count * sizeof *key_types),
                       arena_array(arena, size_t, key_count),
                       .calls = calls,
                       .call_count = call_count,
                       .state_offsets = arena_array(arena, size_t, call_count)};
    size_t next = (FIRST_NULL_BIT + key_count + 63) / 64;
    for (size_t k = 0; k < key_count; k++)
        if (!type_is_text(key_types[k]))
            layout->key_offsets[k] = next++;
    layout->plain_words = next;
    for (size_t k = 0; k < key_count; k++) {
        if (type_is_text(key_types[k])) {
            layout->key_offsets[k] = next;
            arena_append(arena, layout->record.references, layout->record.reference_count, next);
            layout->record.text_count++;
            next += 2;
        }
    }
    layout->key_words = next;
    for (size_t i = 0; i < call_count; i++) {
        layout->state_offsets[i] = next - layout->key_words;
        if (calls[i].function->has_payload) {
            arena_append(arena, layout->record.references, layout->record.reference_count, next);
            arena_append(arena, layout->states.references, layout->states.reference_count,
                         layout->state_offsets[i]);
        }
        next += words_for(calls[i].function->state_bytes);
    }
    /* An aggregate visits one place in each record. At a stride of whole pairs of cache lines, those would
     * crowd into a few of the cache's sets. */
    next += next % 16 == 0 ? 2 : 0;
    layout->record.word_count = next;
    layout->states.word_count = next - layout->key_words;
    return layout;
}

const uint64_t **records_list(Records records, Arena *arena) {
    const uint64_t **list = arena_array(arena, const uint64_t *, records.count);
    for (size_t i = 0; i < records.count; i++)
        list[i] = record_at(records, i);
    return list;
}

Vector key_of_records(const Layout *layout, size_t key, const uint64_t *const *records, size_t count,
                      Arena *arena) {
    Vector out = vector_new(arena, layout->key_types[key], count);
    size_t offset = layout->key_offsets[key], null_bit = FIRST_NULL_BIT + key;
    uint8_t *nulls = arena_alloc(arena, count), any_null = 0;
    bool is_text = type_is_text(out.type);
    for (size_t i = 0; i < count; i++)
        any_null |= nulls[i] =
            is_text ? records[i][offset + 1] == 0 : records[i][null_bit / 64] >> (null_bit % 64) & 1;
    out.nulls = any_null ? nulls : NULL;
    if (is_text)
        for (size_t i = 0; i < count; i++)
            out.texts[i] = key_text(records[i] + offset);
    else if (type_is_real(out.type))
        for (size_t i = 0; i < count; i++)
            out.doubles[i] = double_from_key((int64_t)records[i][offset]);
    else
        for (size_t i = 0; i < count; i++)
            out.longs[i] = (int64_t)records[i][offset];
    return out;
}

Status states_merge(const Layout *layout, States states, const uint64_t *const *others, size_t offset,
                    Error *error) {
    uint64_t *first = states.words;
    for (size_t i = 0; i < layout->call_count; i++) {
        states.words = first + layout->state_offsets[i];
        states.call = &layout->calls[i];
        TRY(states.call->function->merge(&states, others, offset + layout->state_offsets[i], error));
    }
    return STATUS_OK;
}

void pack_words(const Shape *shape, const uint64_t *words, uint64_t *out) {
    move_referenced(shape, out, mempcpy(out, words, shape->word_count * sizeof *words));
    for (size_t i = 0; i < shape->reference_count; i++)
        if (i >= shape->text_count || !key_text_is_short(out + shape->references[i]))
            out[shape->references[i]] = 0; /* no address of ours goes to a disk or a peer */
}

size_t unpack_words(const Shape *shape, uint64_t *words) {
    size_t count = shape->word_count;
    for (size_t i = 0; i < shape->reference_count; i++) {
        Payload reference = {(char *)(words + count), (uint32_t)referenced_text(shape, words, i).size};
        if (reference.size || i >= shape->text_count)
            memcpy(words + shape->references[i], &reference, sizeof reference);
        count += words_for(reference.size);
    }
    return count;
}
