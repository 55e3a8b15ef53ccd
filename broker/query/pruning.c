/* A column's conditions are turned into ranges of keys over an imagined dictionary: the constants that they
 * mention have the even keys from 2 on, and all the strings between two constants share the odd key there. */
#include "broker/query/pruning.h"

#include <jansson.h>

#include "common/catalog/model/shard_spec.h"
#include "common/plan/key_set.h"

enum { MOST_HASHED_TUPLES = 1000 };

/* The values of one string column that can pass the filter. */
typedef struct {
    const char *name;
    Arena *arena;
    Text *constants;
    size_t constant_count;
    KeySet keys;
} Allowed;

typedef struct {
    Allowed *columns;
    size_t count;
} Pruning;

static int64_t key_of(const Allowed *allowed, Text value) {
    size_t low = 0, high = allowed->constant_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (text_compare(allowed->constants[middle], value) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return 2 * (int64_t)low + 1 +
           (low < allowed->constant_count && text_equal(allowed->constants[low], value));
}

static uint32_t note_constant(const Column *context, Text value, bool *equal) {
    Allowed *allowed = (Allowed *)context;
    arena_append(allowed->arena, allowed->constants, allowed->constant_count, value);
    *equal = true;
    return 1;
}

static uint32_t find_constant(const Column *context, Text value, bool *equal) {
    *equal = true;
    return (uint32_t)key_of((const Allowed *)context, value);
}

static int compare_texts(const void *a, const void *b) {
    return text_compare(*(const Text *)a, *(const Text *)b);
}

/* Returns whether any of the conditions that must all hold restricts the column. */
static bool restrict_keys(Allowed *allowed, const KeySpace *space, const Expr *condition, size_t column) {
    KeySet both[2] = {allowed->keys};
    bool restricted = false;
    if (expr_is_call(condition, "and")) {
        for (size_t i = 0; i < condition->arg_count; i++)
            restricted |= restrict_keys(allowed, space, condition->args[i], column);
    } else if (condition->only_column == (int)column &&
               key_set_of(allowed->arena, space, condition, true, &both[1])) {
        allowed->keys = key_set_combine(allowed->arena, space, both, 2, false);
        restricted = true;
    }
    return restricted;
}

static bool find_allowed(Allowed *allowed, const Expr *filter, size_t column) {
    KeySpace space = {{1, 1}, note_constant, (const Column *)allowed};
    if (!restrict_keys(allowed, &space, filter, column))
        return false;
    if (allowed->constant_count)
        qsort(allowed->constants, allowed->constant_count, sizeof(Text), compare_texts);
    space = (KeySpace){{1, 2 * (int64_t)allowed->constant_count + 1}, find_constant, (const Column *)allowed};
    allowed->keys = (KeySet){arena_copy(allowed->arena, &space.all, sizeof space.all), 1, true};
    return restrict_keys(allowed, &space, filter, column);
}

/* NULL if the filter says nothing that holds for the shard's column. */
static const Allowed *allowed_in(const Pruning *pruning, const Shard *shard, const json_t *name) {
    const SchemaColumn *stored =
        json_is_string(name) ? schema_find(shard->schema, json_string_value(name)) : NULL;
    for (size_t i = 0; stored && stored->type == TYPE_STRING && !stored->multi_value && i < pruning->count;
         i++)
        if (strcmp(pruning->columns[i].name, stored->name) == 0)
            return &pruning->columns[i];
    return NULL;
}

/* Null is key 0. */
static bool allows_between(const Allowed *allowed, int64_t low, int64_t high) {
    for (size_t i = 0; i < allowed->keys.range_count; i++)
        if (MAX(low, allowed->keys.ranges[i].min) <= MIN(high, allowed->keys.ranges[i].max))
            return true;
    return low <= 0 && high >= 0 && allowed->keys.nulls;
}

static int64_t key_of_bound(const Allowed *allowed, const json_t *bound) {
    return json_is_string(bound)
               ? key_of(allowed, (Text){json_string_value(bound), json_string_length(bound)})
               : 0;
}

static json_t *item_of(json_t *list_or_one, size_t index) {
    return json_is_array(list_or_one)                 ? json_array_get(list_or_one, index)
           : index == 0 && !json_is_null(list_or_one) ? list_or_one
                                                      : NULL;
}

/* Of the dimensions from `d` on. `starts` and `ends` are NULL unless all before it equal that bound's. */
static bool range_may_match(const Pruning *pruning, const Shard *shard, json_t *names, size_t d,
                            json_t *starts, json_t *ends) {
    json_t *start = item_of(starts, d), *end = item_of(ends, d);
    if (!item_of(names, d))
        return d == 0 || !item_of(ends, 0); /* the end itself is not in the range */
    const Allowed *allowed = allowed_in(pruning, shard, item_of(names, d));
    int64_t low = allowed && start ? key_of_bound(allowed, start) : -1;
    int64_t high = allowed && end ? key_of_bound(allowed, end) : INT64_MAX;
    if (start && json_equal(start, end))
        return (!allowed || allows_between(allowed, low, high)) &&
               range_may_match(pruning, shard, names, d + 1, starts, ends);
    bool low_is_exact = low % 2 == 0, high_is_exact = high % 2 == 0;
    return !allowed || allows_between(allowed, low + low_is_exact, high - high_is_exact) ||
           (low_is_exact && allows_between(allowed, low, low) &&
            range_may_match(pruning, shard, names, d + 1, starts, NULL)) ||
           (high_is_exact && allows_between(allowed, high, high) &&
            range_may_match(pruning, shard, names, d + 1, NULL, ends));
}

/* False if they are not a few constants. */
static bool list_values(const Allowed *allowed, Arena *arena, Value **values, size_t *count) {
    for (size_t i = 0; i < allowed->keys.range_count; i++) {
        KeyRange range = allowed->keys.ranges[i];
        if (range.min != range.max || range.min % 2)
            return false;
        arena_append(arena, *values, *count, value_string(allowed->constants[range.min / 2 - 1]));
    }
    if (allowed->keys.nulls)
        arena_append(arena, *values, *count, value_null(TYPE_STRING));
    return true;
}

static bool bucket_may_match(const Pruning *pruning, const Shard *shard, json_t *spec) {
    json_t *names = json_object_get(spec, "partitionDimensions");
    json_int_t bucket = json_integer_value(json_object_get(spec, "bucketId"));
    json_int_t bucket_count = json_integer_value(json_object_get(spec, "numBuckets"));
    size_t width = json_array_size(names), tuple_count = 1;
    g_auto(Arena) arena = {0};
    Value **values = arena_zeroed(&arena, Value *, width), *tuple = arena_array(&arena, Value, width);
    size_t *counts = arena_zeroed(&arena, size_t, width);
    for (size_t d = 0; d < width; d++) {
        const Allowed *allowed = allowed_in(pruning, shard, json_array_get(names, d));
        if (!allowed || !list_values(allowed, &arena, &values[d], &counts[d]) ||
            (tuple_count *= counts[d]) > MOST_HASHED_TUPLES)
            return true;
    }
    g_auto(Buffer) scratch = {0};
    for (size_t t = 0; width && bucket_count > 0 && t < tuple_count; t++) {
        for (size_t d = 0, rest = t; d < width; rest /= counts[d++])
            tuple[d] = values[d][rest % counts[d]];
        if (shard_bucket(tuple, width, (uint32_t)bucket_count, &scratch) == bucket)
            return true;
    }
    return width == 0 || bucket_count <= 0;
}

static bool may_match(const void *pruning, const Shard *shard) {
    json_t *spec = shard->spec ? json_loads(shard->spec, JSON_ALLOW_NUL, NULL) : NULL;
    const char *type = json_string_value(json_object_get(spec, "type"));
    bool single = g_strcmp0(type, "single") == 0, result = true;
    if (g_strcmp0(type, "hashed") == 0)
        result = bucket_may_match(pruning, shard, spec);
    else if (single || g_strcmp0(type, "range") == 0)
        result = range_may_match(pruning, shard, json_object_get(spec, single ? "dimension" : "dimensions"),
                                 0, json_object_get(spec, "start"), json_object_get(spec, "end"));
    json_decref(spec);
    return result;
}

ShardFilter pruning_of_scan(const ScanPlan *scan, Arena *arena) {
    /* The sets of a very long list may not be worth their memory. */
    enum { MANY_PARTS = 10000, BYTES_PER_PART = 200 };
    if (scan->filter && scan->filter->size > MANY_PARTS &&
        budget_is_short(arena->budget, (size_t)scan->filter->size * BYTES_PER_PART))
        return (ShardFilter){0};
    Pruning *pruning = arena_new(arena, Pruning);
    for (size_t c = 0; scan->filter && c < scan->read_count; c++) {
        const Read *read = &scan->reads[c];
        Allowed allowed = {read->column.name, arena};
        if (read->kind == READ_STORED && read->column.type == TYPE_STRING && !read->column.multi_value &&
            find_allowed(&allowed, scan->filter, c))
            arena_append(arena, pruning->columns, pruning->count, allowed);
    }
    return (ShardFilter){pruning->count ? may_match : NULL, pruning};
}
