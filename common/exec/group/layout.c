#include "common/exec/group/layout.h"

#include "common/base/hash.h"
#include "common/base/number.h"

enum { FIRST_NULL_BIT = 32, WORD_BYTES = sizeof(uint64_t) };

static size_t words_for(size_t size_bytes) { return (size_bytes + WORD_BYTES - 1) / WORD_BYTES; }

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
            layout->text_count++;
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

static void put_key(const Layout *layout, size_t key, const Vector *vector, size_t count,
                    uint64_t *restrict words, uint64_t *restrict hashes) {
    size_t stride = layout->key_words, null_bit = FIRST_NULL_BIT + key;
    uint64_t *at = words + layout->key_offsets[key];
    const uint8_t *nulls = vector->nulls;
    if (type_is_text(vector->type)) {
        for (size_t i = 0; i < count; i++, at += stride) {
            Text text = nulls && nulls[i] ? (Text){0} : vector->texts[i];
            memcpy(at, &text, sizeof text);
            hashes[i] = hash_word(hashes[i], hash_text(text));
        }
    } else {
        bool real = type_is_real(vector->type);
        for (size_t i = 0; i < count; i++, at += stride) {
            *at = nulls && nulls[i]
                      ? 0
                      : (uint64_t)(real ? double_to_key(vector->doubles[i] + 0.0) : vector->longs[i]);
            hashes[i] = hash_word(hashes[i], *at);
        }
    }
    for (size_t i = 0; nulls && i < count; i++)
        words[i * stride + null_bit / 64] |= (uint64_t)nulls[i] << (null_bit % 64);
}

const uint64_t **records_of_keys(const Layout *layout, const Vector *keys, size_t count, Arena *arena) {
    uint64_t *words = arena_zeroed(arena, uint64_t, count * layout->key_words),
             *hashes = arena_zeroed(arena, uint64_t, count);
    for (size_t k = 0; k < layout->key_count; k++)
        put_key(layout, k, &keys[k], count, words, hashes);
    const uint64_t **records = arena_array(arena, const uint64_t *, count);
    for (size_t i = 0, stride = layout->key_words; i < count; i++, words += stride) {
        words[0] |= hashes[i] >> 32;
        records[i] = words;
    }
    return records;
}

Vector key_of_records(const Layout *layout, size_t key, const uint64_t *const *records, size_t count,
                      Arena *arena) {
    Vector out = vector_new(arena, layout->key_types[key], count);
    size_t offset = layout->key_offsets[key], null_bit = FIRST_NULL_BIT + key;
    uint8_t *nulls = arena_alloc(arena, count), any_null = 0;
    for (size_t i = 0; i < count; i++)
        any_null |= nulls[i] = records[i][null_bit / 64] >> (null_bit % 64) & 1;
    out.nulls = any_null ? nulls : NULL;
    if (type_is_text(out.type))
        for (size_t i = 0; i < count; i++)
            memcpy(&out.texts[i], records[i] + offset, sizeof(Text));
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

static Payload reference_at(const uint64_t *words, size_t offset) {
    Payload reference;
    memcpy(&reference, words + offset, sizeof reference);
    return reference;
}

size_t packed_word_count(const Shape *shape, const uint64_t *words) {
    size_t count = shape->word_count;
    for (size_t i = 0; i < shape->reference_count; i++)
        count += words_for(reference_at(words, shape->references[i]).size);
    return count;
}

void pack_words(const Shape *shape, const uint64_t *words, uint64_t *out) {
    uint64_t *tail = mempcpy(out, words, shape->word_count * WORD_BYTES);
    for (size_t i = 0; i < shape->reference_count; i++) {
        Payload reference = reference_at(words, shape->references[i]);
        out[shape->references[i]] = 0; /* no address of ours goes to a disk or a peer */
        if (reference.size) {
            tail[words_for(reference.size) - 1] = 0;
            memcpy(tail, reference.data, reference.size);
            tail += words_for(reference.size);
        }
    }
}

size_t unpack_words(const Shape *shape, uint64_t *words) {
    size_t count = shape->word_count;
    for (size_t i = 0; i < shape->reference_count; i++) {
        Payload reference = {(char *)(words + count), reference_at(words, shape->references[i]).size};
        memcpy(words + shape->references[i], &reference, sizeof reference);
        count += words_for(reference.size);
    }
    return count;
}
