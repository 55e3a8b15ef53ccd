#include "overlord/segments/partition.h"

#include "common/catalog/model/shard_spec.h"
#include "common/exec/parallel.h"
#include "overlord/segments/row_hash.h"
#include "overlord/segments/table.h"

/* Ranges come from at least so many rows for each, which puts their sizes within a few percent. */
enum { SAMPLES_PER_RANGE = 2000, SAMPLES_AT_MOST = 200000 };

typedef struct {
    Load *load;
    const Partitioning *spec;
    size_t *columns; /* of the partition dimensions; the roster's count for one that no row has */
    size_t width;    /* how many there are */
    size_t count;    /* of partitions */
    Value *bounds;   /* for ranges: the first tuple of each but the first */
    Pieces *parts;
    Shuffle *shuffle;
    /* A row with several values is placed by one of them, and a number in an auto column may be stored as a
     * string. Then the shardSpec names no dimensions, so that nothing is pruned by it. */
    atomic_bool is_inexact;
} Partitioner;

size_t partition_count(const Partitioning *partitioning, uint64_t row_count) {
    return partitioning->shard_count ? (size_t)partitioning->shard_count
                                     : (row_count - 1) / (uint64_t)partitioning->segment_rows + 1;
}

/* An auto column may have numbers in one piece and strings in another. */
static int compare_values(Value a, Value b) {
    if (a.is_null || b.is_null)
        return b.is_null - a.is_null;
    if (a.type == b.type)
        return value_compare(a, b);
    if (type_is_text(a.type) || type_is_text(b.type))
        return type_is_text(a.type) - type_is_text(b.type);
    return value_compare(value_double(a.type == TYPE_LONG ? (double)a.as_long : a.as_double),
                         value_double(b.type == TYPE_LONG ? (double)b.as_long : b.as_double));
}

static int compare_tuples(const void *a, const void *b, void *width) {
    int order = 0;
    for (size_t i = 0; order == 0 && i < *(const size_t *)width; i++)
        order = compare_values(((const Value *)a)[i], ((const Value *)b)[i]);
    return order;
}

/* The values of the partition dimensions, row after row. A row with several has its first. */
static Status read_tuples(Partitioner *partitioner, const Batch *batch, Arena *arena, Value **out,
                          Error *error) {
    const Roster *roster = &partitioner->load->roster;
    size_t count = batch->row_count, width = partitioner->width;
    Value *tuples = *out = arena_array(arena, Value, count * width);
    for (size_t d = 0; d < width; d++) {
        const Vector *vector = &batch->columns[partitioner->columns[d]];
        const uint32_t *offsets = vector->shape == SHAPE_LIST ? vector->offsets : NULL;
        bool is_auto = partitioner->columns[d] < roster->count &&
                       roster->columns[partitioner->columns[d]].spec.typed_by_data;
        Vector flat = offsets ? *vector->elements : *vector;
        TRY(vector_flatten(&flat, offsets ? offsets[count] : count, arena, error));
        for (size_t row = 0; row < count; row++) {
            size_t size = offsets ? offsets[row + 1] - offsets[row] : 1;
            tuples[row * width + d] =
                size ? vector_value(&flat, offsets ? offsets[row] : row) : value_null(flat.type);
            if (size > 1 && partitioner->spec->kind != PARTITION_HASHED && !partitioner->spec->takes_lists)
                return error_set(error, STATUS_INVALID,
                                 "the partition dimension \"%.100s\" has several values in one row",
                                 partitioner->spec->dimensions.items[d]);
            if (type_is_nested(flat.type) && partitioner->spec->kind != PARTITION_HASHED)
                return error_set(error, STATUS_INVALID,
                                 "the partition dimension \"%.100s\" has arrays or JSON",
                                 partitioner->spec->dimensions.items[d]);
            if (size > 1 || type_is_nested(flat.type) || (is_auto && flat.type != TYPE_STRING))
                partitioner->is_inexact = true;
        }
    }
    return STATUS_OK;
}

static Status read_piece(const Partitioner *partitioner, const Piece *piece, Arena *arena, Batch *out,
                         Error *error) {
    arena_reset(arena);
    TRY(piece_read(piece, partitioner->load->roster.count + 1, arena, out, error));
    out->column_count--; /* the one more is null, and stands for a dimension that was never discovered */
    return STATUS_OK;
}

static Status choose_bounds(Partitioner *partitioner, Pieces pieces, uint64_t row_count, Arena *arena,
                            Error *error) {
    size_t width = partitioner->width, wanted = partitioner->count;
    size_t sample_count = MIN(row_count, MAX(wanted, MIN(wanted * SAMPLES_PER_RANGE, SAMPLES_AT_MOST))),
           taken = 0;
    Value *samples = arena_array(arena, Value, sample_count * width);
    g_auto(Arena) scratch = {.budget = arena->budget};
    g_autoptr(GRand) random = g_rand_new_with_seed(1); /* a fixed stride could keep step with the data */
    uint64_t left = row_count;
    for (size_t i = 0; i < pieces.count; i++) {
        Batch batch;
        Value *tuples;
        TRY(read_piece(partitioner, &pieces.items[i], &scratch, &batch, error));
        TRY(read_tuples(partitioner, &batch, &scratch, &tuples, error));
        for (size_t row = 0; row < batch.row_count; row++, left--) {
            if (g_rand_double(random) * (double)left >= (double)(sample_count - taken))
                continue;
            Value *sample = memcpy(&samples[taken++ * width], &tuples[row * width], width * sizeof *tuples);
            for (size_t d = 0; d < width; d++)
                if (type_is_text(sample[d].type))
                    sample[d].as_text = arena_text(arena, sample[d].as_text);
        }
    }
    qsort_r(samples, taken, width * sizeof *samples, compare_tuples, &width);
    partitioner->bounds = arena_array(arena, Value, wanted * width);
    partitioner->count = 1;
    const Value *previous = samples;
    for (size_t i = 1; i < wanted; i++) {
        const Value *bound = &samples[i * taken / wanted * width];
        if (compare_tuples(previous, bound, &width) < 0)
            memcpy(&partitioner->bounds[(partitioner->count++ - 1) * width], bound, width * sizeof *bound);
        previous = bound;
    }
    return STATUS_OK;
}

static int64_t find_range(Partitioner *partitioner, const Value *tuple) {
    size_t low = 0, high = partitioner->count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_tuples(tuple, &partitioner->bounds[middle * partitioner->width], &partitioner->width) < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return (int64_t)low;
}

static Status assign_rows(Partitioner *partitioner, const Batch *batch, Arena *arena, int64_t *keys,
                          Error *error) {
    const Roster *roster = &partitioner->load->roster;
    size_t width = partitioner->width;
    if (width == 0)
        return rows_hash(batch, roster->sort_keys, roster->sort_key_count, partitioner->count, arena, keys,
                         error);
    Value *tuples;
    TRY(read_tuples(partitioner, batch, arena, &tuples, error));
    g_auto(Buffer) scratch = {0};
    for (size_t row = 0; row < batch->row_count; row++)
        keys[row] = partitioner->bounds
                        ? find_range(partitioner, &tuples[row * width])
                        : shard_bucket(&tuples[row * width], width, (uint32_t)partitioner->count, &scratch);
    return STATUS_OK;
}

static Status scatter_part(void *context, size_t part, size_t worker G_GNUC_UNUSED, Error *error) {
    Partitioner *partitioner = context;
    g_autoptr(ShuffleWriter) writer = shuffle_writer_new(partitioner->shuffle, part, 0);
    g_auto(Arena) arena = {.budget = &partitioner->load->budget};
    for (size_t i = 0; i < partitioner->parts[part].count; i++) {
        Batch batch;
        TRY(read_piece(partitioner, &partitioner->parts[part].items[i], &arena, &batch, error));
        int64_t *keys = arena_array(&arena, int64_t, batch.row_count);
        TRY(assign_rows(partitioner, &batch, &arena, keys, error));
        TRY(shuffle_writer_add(writer, &batch, keys, error));
        shuffle_writer_forget_dictionaries(writer);
    }
    return shuffle_writer_flush(writer, error);
}

static json_t *value_to_json(Value value) {
    if (value.is_null)
        return json_null();
    if (type_is_text(value.type))
        return json_of_text(value.as_text);
    json_t *number = value.type == TYPE_LONG ? json_integer(value.as_long) : json_real(value.as_double);
    return number ? number : json_null(); /* JSON has no infinity */
}

static json_t *bound_to_json(const Partitioner *partitioner, size_t range) {
    if (range == 0 || range == partitioner->count)
        return json_null();
    const Value *bound = &partitioner->bounds[(range - 1) * partitioner->width];
    if (partitioner->spec->kind == PARTITION_SINGLE_DIM)
        return value_to_json(*bound);
    json_t *tuple = json_array();
    for (size_t d = 0; d < partitioner->width; d++)
        json_array_append_new(tuple, value_to_json(bound[d]));
    return tuple;
}

static const char *describe_partition(const Partitioner *partitioner, size_t number, Arena *arena) {
    const Partitioning *spec = partitioner->spec;
    g_autoptr(json_t) names = json_array();

    for (size_t d = 0; d < partitioner->width && !partitioner->is_inexact; d++)
        json_array_append_new(names, json_string(spec->dimensions.items[d]));
    bool single = spec->kind == PARTITION_SINGLE_DIM;
    g_autoptr(json_t) json =
        spec->kind == PARTITION_HASHED
            ? json_pack("{s:s, s:I, s:I, s:O, s:s}", "type", "hashed", "bucketId", (json_int_t)number,
                        "numBuckets", (json_int_t)partitioner->count, "partitionDimensions", names,
                        "partitionFunction", "murmur3_32_abs")
            : json_pack("{s:s, s:O?, s:o, s:o}", "type", single ? "single" : "range",
                        single ? "dimension" : "dimensions", single ? json_array_get(names, 0) : names,
                        "start", bound_to_json(partitioner, number), "end",
                        bound_to_json(partitioner, number + 1));
    return json_spell(arena, json);
}

static void add_plans(Load *load, Pieces pieces, uint64_t max_rows, const char *shard_spec, Arena *arena,
                      SegmentPlan **plans, size_t *plan_count) {
    Pieces *parts;
    size_t count = pieces_cut(pieces, max_rows, table_max_bytes(load), arena, &parts);
    uint64_t row_count = 0;
    for (size_t i = 0; i < pieces.count; i++)
        row_count += pieces.items[i].row_count;
    if (count > (row_count - 1) / max_rows + 1)
        account_note(&load->account,
                     "Some segments were cut short to stay within the task's memory of %zu MiB; a "
                     "larger --memory or fewer --task-slots gives larger ones.",
                     load->resources.memory_bytes >> 20);
    for (size_t i = 0; i < count; i++)
        arena_append(arena, *plans, *plan_count, (SegmentPlan){parts[i], shard_spec});
}

Status partition_chunk(Load *load, Pieces pieces, uint64_t row_count, Arena *arena, SegmentPlan **out,
                       size_t *plan_count, Error *error) {
    const Partitioning *spec = &load->spec->tuning.partitioning;
    Partitioner partitioner = {load, spec, .width = spec->dimensions.count,
                               .count = partition_count(spec, row_count)};
    *out = NULL;
    *plan_count = 0;
    if (spec->kind == PARTITION_DYNAMIC) {
        add_plans(load, pieces, (uint64_t)spec->segment_rows, NULL, arena, out, plan_count);
        return STATUS_OK;
    }
    if (partitioner.count == 1) {
        add_plans(load, pieces, UINT32_MAX, describe_partition(&partitioner, 0, arena), arena, out,
                  plan_count);
        return STATUS_OK;
    }
    partitioner.columns = arena_array(arena, size_t, partitioner.width);
    for (size_t d = 0; d < partitioner.width; d++)
        partitioner.columns[d] = roster_find(&load->roster, spec->dimensions.items[d]);
    if (spec->kind != PARTITION_HASHED)
        TRY(choose_bounds(&partitioner, pieces, row_count, arena, error));

    partitioner.shuffle = shuffle_new(&load->space);
    arena_defer(arena, (GDestroyNotify)shuffle_destroy, partitioner.shuffle);
    size_t part_bytes = 4 * load->space.run_bytes;
    size_t part_count = pieces_cut(pieces, UINT32_MAX, part_bytes, arena, &partitioner.parts);
    TRY(parallel_for(threads_that_fit(load->resources.thread_count, load->work_bytes, 2 * part_bytes),
                     part_count, scatter_part, &partitioner, error));
    const ShuffleGroup *groups;
    size_t group_count = shuffle_groups(partitioner.shuffle, arena, &groups);
    for (size_t i = 0; i < group_count; i++) {
        TRY(shuffle_pieces(partitioner.shuffle, groups[i].key, arena, &pieces, error));
        add_plans(load, pieces, UINT32_MAX, describe_partition(&partitioner, (size_t)groups[i].key, arena),
                  arena, out, plan_count);
    }
    return STATUS_OK;
}
