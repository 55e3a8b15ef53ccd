#include "overlord/rows/column_builder.h"

#include "common/base/text/number.h"
#include "common/segment/writer.h"
#include "common/vector/nested/convert.h"
#include "overlord/rows/kernels.h"

ColumnBuilder column_builder_new(Budget *budget) {
    return (ColumnBuilder){
        .numbers = vector_builder_new(TYPE_LONG, budget),
        .strings = {.texts.budget = budget, .slots.budget = budget, .chars.budget = budget},
        .ids.budget = budget,
        .offsets.budget = budget,
        .id_map.budget = budget,
        .scratch.budget = budget};
}

void column_builder_clear(ColumnBuilder *builder) {
    vector_builder_clear(&builder->numbers);
    string_set_clear(&builder->strings);
    buffer_clear(&builder->ids);
    buffer_clear(&builder->offsets);
    buffer_clear(&builder->id_map);
    arena_clear(&builder->scratch);
    *builder = column_builder_new(builder->ids.budget);
}

void column_builder_reserve(ColumnBuilder *builder, size_t count) {
    if (type_is_text(builder->type))
        buffer_reserve(&builder->ids, count * sizeof(uint32_t));
    else
        buffer_reserve(&builder->numbers.values, count * sizeof(int64_t));
}

static size_t id_count(const ColumnBuilder *builder) { return builder->ids.size / sizeof(uint32_t); }

/* Whether the values of one type are those of the other, byte for byte. */
static bool is_kept_as(ValueType from, ValueType to) {
    return from == to || (type_is_nested(from) && to == TYPE_JSON);
}

/* Of a flat vector, to a wider type. */
static Vector widened(Vector vector, size_t count, ValueType type, Arena *arena) {
    if (vector.type == type || (type_is_real(vector.type) && type_is_real(type)))
        return vector;
    if (type_is_nested(type) || type_is_nested(vector.type))
        return nested_cast(&vector, count, type, arena);
    Vector out = vector_new(arena, type, count);
    out.nulls = vector.nulls;
    for (size_t row = 0; row < count; row++) {
        if (type != TYPE_STRING) {
            out.doubles[row] = (double)vector.longs[row];
            continue;
        }
        char text[NUMBER_TEXT_BYTES];
        size_t size = vector.type == TYPE_LONG ? long_format(vector.longs[row], text)
                                               : double_format(vector.doubles[row], text);
        out.texts[row] = arena_text(arena, (Text){text, size});
    }
    return out;
}

static void append_flat(ColumnBuilder *builder, Vector vector, size_t count) {
    vector = widened(vector, count, builder->type, &builder->scratch);
    if (type_is_text(builder->type))
        string_set_intern(&builder->strings, &vector, count, false,
                          buffer_extend(&builder->ids, count * sizeof(uint32_t)));
    else
        vector_builder_append(&builder->numbers, &vector, count);
}

/* In an id map. One less marks an id that is about to be looked up. */
enum { UNMET = -1 };

static Status meet_ids(ColumnBuilder *builder, const uint32_t *ids, size_t count, Error *error) {
    uint32_t *map = (uint32_t *)builder->id_map.data;
    uint32_t *unmet = arena_array(&builder->scratch, uint32_t, 2 * count), *interned = unmet + count;
    size_t unmet_count = 0;
    for (size_t row = 0; row < count; row++) {
        uint32_t id = ids[row], known = map[id], is_new = known == (uint32_t)UNMET;
        unmet[unmet_count] = id;
        unmet_count += is_new;
        map[id] = known - is_new;
    }
    builder->met_all = unmet_count == 0;
    if (unmet_count == 0)
        return STATUS_OK;
    Vector strings;
    TRY(builder->source->lookup(builder->source, unmet, unmet_count, &builder->scratch, &strings, error));
    /* Each id is met once, so a draft need not look for repeats in its first dictionary, if that is small. */
    bool kept_repeats = builder->strings.keeps_repeats;
    builder->strings.keeps_repeats |= !builder->strings.is_final && builder->source_count == 1 &&
                                      builder->source->size < INTERN_CACHED_COUNT / 2;
    string_set_intern(&builder->strings, &strings, unmet_count, !builder->copies_strings, interned);
    builder->strings.keeps_repeats = kept_repeats;
    for (size_t i = 0; i < unmet_count; i++)
        map[unmet[i]] = interned[i];
    return STATUS_OK;
}

static Status append_coded(ColumnBuilder *builder, const Vector *vector, size_t count, Error *error) {
    if (builder->source != vector->dictionary) {
        size_t size_bytes = vector->dictionary->size * sizeof(uint32_t);
        memset(buffer_reserve(&builder->id_map, size_bytes), UNMET, size_bytes);
        builder->source = vector->dictionary;
        builder->source_count++;
        builder->met_all = false;
    }
    const RowKernels *kernels = ISA_PICK(row_kernels);
    const uint32_t *map = (const uint32_t *)builder->id_map.data;
    uint32_t *ids = buffer_extend(&builder->ids, count * sizeof *ids);
    if (!builder->met_all || kernels->map_ids(map, vector->ids, count, ids) == (uint32_t)UNMET) {
        TRY(meet_ids(builder, vector->ids, count, error));
        kernels->map_ids(map, vector->ids, count, ids);
    }
    for (size_t row = 0; vector->nulls && row < count; row++)
        ids[row] = vector->nulls[row] ? 0 : ids[row];
    return STATUS_OK;
}

Status column_builder_meet_all(ColumnBuilder *builder, const Dictionary *dictionary, Error *error) {
    uint32_t *map = buffer_reserve(&builder->id_map, dictionary->size * sizeof *map), ids[BATCH_ROWS];
    for (uint32_t start = 0; start < dictionary->size; start += BATCH_ROWS) {
        uint32_t count = MIN(BATCH_ROWS, dictionary->size - start);
        for (uint32_t i = 0; i < count; i++)
            ids[i] = start + i;
        arena_reset(&builder->scratch);
        Vector strings;
        TRY(dictionary->lookup(dictionary, ids, count, &builder->scratch, &strings, error));
        string_set_intern(&builder->strings, &strings, count, !builder->copies_strings, map + start);
    }
    builder->source = dictionary;
    builder->met_all = true;
    return STATUS_OK;
}

/* Adds the values without counting them as rows. */
static Status append_values(ColumnBuilder *builder, Vector vector, size_t count, Error *error) {
    for (size_t start = 0; start < count; start += BATCH_ROWS) {
        arena_reset(&builder->scratch);
        Vector part = vector_skip(&vector, start);
        size_t size = MIN(BATCH_ROWS, count - start);
        if (part.shape == SHAPE_CODED && type_is_text(part.type) && is_kept_as(part.type, builder->type)) {
            TRY(append_coded(builder, &part, size, error));
        } else {
            TRY(vector_flatten(&part, size, &builder->scratch, error));
            append_flat(builder, part, size);
        }
    }
    return STATUS_OK;
}

static void append_null_values(ColumnBuilder *builder, size_t count) {
    if (type_is_text(builder->type)) {
        memset(buffer_extend(&builder->ids, count * sizeof(uint32_t)), 0, count * sizeof(uint32_t));
        return;
    }
    int64_t zeros[256] = {0};
    uint8_t nulls[G_N_ELEMENTS(zeros)];
    memset(nulls, 1, sizeof nulls);
    for (size_t start = 0; start < count; start += sizeof nulls)
        vector_builder_append(&builder->numbers, &(Vector){builder->type, .longs = zeros, .nulls = nulls},
                              MIN(sizeof nulls, count - start));
}

/* Builds the column anew in another type. Its own dictionary never fails. */
static void convert(ColumnBuilder *builder, ValueType type) {
    ColumnBuilder converted = column_builder_new(builder->ids.budget);
    converted.strings.is_final = builder->strings.is_final;
    column_builder_widen(&converted, type);
    Vector old = column_builder_view(builder);
    converted.count = builder->count;
    Error error;
    Status status = append_values(&converted, old, builder->count, &error);
    g_assert(status == STATUS_OK);
    column_builder_clear(builder);
    *builder = converted;
}

void column_builder_narrow(ColumnBuilder *builder) {
    if (builder->type != TYPE_JSON)
        return;
    Contents contents = 0;
    bool are_arrays = true;
    for (size_t i = 0; i < builder->strings.count && !(contents & HAS_NESTING); i++) {
        Text document = string_set_texts(&builder->strings)[i];
        contents |= document_contents(document);
        are_arrays &= document_kind(document) == DOCUMENT_ARRAY;
    }
    ValueType type = contents_type(contents);
    if (type == TYPE_JSON || (type_is_array(type) && are_arrays && contents_are_uniform(contents)))
        builder->type = type;
    else
        convert(builder, type);
}

void column_builder_widen(ColumnBuilder *builder, ValueType type) {
    if (builder->typed && is_kept_as(builder->type, type)) {
        builder->type = type;
        return;
    }
    if (builder->typed && type_is_nested(type)) {
        convert(builder, type);
        return;
    }
    builder->type = type;
    if (!builder->typed) {
        builder->typed = true;
        builder->numbers = vector_builder_new(type, builder->ids.budget);
        append_null_values(builder, builder->count);
        return;
    }
    g_auto(VectorBuilder) narrow = builder->numbers;
    builder->numbers = vector_builder_new(type, builder->ids.budget);
    append_flat(builder, vector_builder_view(&narrow), narrow.count);
}

/* Adds the ends of `count` rows of one value each, the first of which is at `first`. */
static void add_single_offsets(ColumnBuilder *builder, size_t first, size_t count) {
    uint32_t *ends = buffer_extend(&builder->offsets, count * sizeof *ends);
    for (size_t row = 0; row < count; row++)
        ends[row] = (uint32_t)(first + row + 1);
}

static void count_single_rows(ColumnBuilder *builder, size_t count) {
    if (builder->offsets.size)
        add_single_offsets(builder, id_count(builder) - count, count);
    builder->count += count;
}

void column_builder_append_nulls(ColumnBuilder *builder, size_t count) {
    if (builder->typed)
        append_null_values(builder, count);
    count_single_rows(builder, count);
}

static bool fits_doubles(const Vector *flat, size_t count) {
    for (size_t row = 0; flat->type == TYPE_LONG && row < count; row++)
        if (!long_fits_double(flat->longs[row]) && !(flat->nulls && flat->nulls[row]))
            return false;
    return true;
}

/* The narrowest type that loses nothing of what the builder has, or of `vector`. */
static Status find_common_type(ColumnBuilder *builder, Vector vector, size_t count, ValueType *out,
                               Error *error) {
    *out = builder->typed ? type_unify(builder->type, vector.type) : vector.type;
    if (builder->typed && builder->type != vector.type && type_is_nested(*out))
        *out = TYPE_JSON;
    if (!builder->typed || builder->type == vector.type || !type_is_real(*out))
        return STATUS_OK;
    TRY(vector_flatten(&vector, count, &builder->scratch, error));
    Vector held = vector_builder_view(&builder->numbers);
    if (!fits_doubles(&vector, count) || !fits_doubles(&held, builder->count))
        *out = TYPE_STRING;
    return STATUS_OK;
}

Status column_builder_append(ColumnBuilder *builder, const Vector *vector, size_t count, Error *error) {
    if (vector_is_absent(vector)) {
        column_builder_append_nulls(builder, count);
        return STATUS_OK;
    }
    ValueType type;
    TRY(find_common_type(builder, *vector, count, &type, error));
    column_builder_widen(builder, type);
    if (vector->shape != SHAPE_LIST) {
        TRY(append_values(builder, *vector, count, error));
        count_single_rows(builder, count);
        return STATUS_OK;
    }
    if (builder->offsets.size == 0) {
        buffer_append(&builder->offsets, &(uint32_t){0}, sizeof(uint32_t));
        add_single_offsets(builder, 0, builder->count);
    }
    uint32_t first = vector->offsets[0], *ends = buffer_extend(&builder->offsets, count * sizeof *ends);
    for (size_t row = 0; row < count; row++)
        ends[row] = (uint32_t)id_count(builder) + vector->offsets[row + 1] - first;
    builder->count += count;
    return append_values(builder, vector_skip(vector->elements, first), vector->offsets[count] - first,
                         error);
}

static Status look_up(const Dictionary *dictionary, const uint32_t *ids, size_t count, Arena *arena,
                      Vector *out, Error *error G_GNUC_UNUSED) {
    const Text *texts = string_set_texts(&((const ColumnBuilder *)dictionary)->strings);
    *out = vector_new(arena, dictionary->type, count);
    out->nulls = arena_alloc(arena, count);
    for (size_t i = 0; i < count; i++) {
        out->nulls[i] = ids[i] == 0;
        out->texts[i] = ids[i] ? texts[ids[i] - 1] : (Text){0};
    }
    return STATUS_OK;
}

Vector column_builder_view(ColumnBuilder *builder) {
    if (!type_is_text(builder->type))
        return vector_builder_view(&builder->numbers);
    builder->dictionary = (Dictionary){builder->type, (uint32_t)builder->strings.count + 1, look_up};
    builder->elements =
        (Vector){builder->type, SHAPE_CODED, .values = builder->ids.data, .dictionary = &builder->dictionary};
    if (builder->offsets.size == 0)
        return builder->elements;
    return (Vector){builder->type, SHAPE_LIST, .values = builder->offsets.data,
                    .elements = &builder->elements};
}

void column_builder_sort_strings(ColumnBuilder *builder) {
    buffer_clear(&builder->strings.slots);
    buffer_clear(&builder->id_map);
    arena_clear(&builder->scratch);
    if (builder->strings.count > 1)
        builder->strings.count =
            strings_sort(string_set_texts(&builder->strings), builder->strings.count,
                         (uint32_t *)builder->ids.data, id_count(builder), builder->ids.budget);
}

size_t column_builder_bytes(const ColumnBuilder *builder) {
    return builder->numbers.values.size + builder->numbers.nulls.size + builder->ids.size +
           builder->offsets.size + builder->strings.texts.size + builder->strings.slots.size +
           builder->strings.char_count;
}
