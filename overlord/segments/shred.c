/* Each distinct document is walked once, so a path's column is indexed by the documents' ids, and the rows
 * reach it through ColumnData.order. */
#include "overlord/segments/shred.h"

#include <stdlib.h>

#include "common/base/hash.h"
#include "common/vector/list.h"
#include "common/vector/nested/convert.h"

/* Of the paths that are followed at all, so that keys which are really data cost nothing further. */
enum { NODE_LIMIT = 4096, MEMBER_LIMIT = 1024, ITEM_LIMIT = 32, DEPTH_LIMIT = 32 };

typedef struct Node {
    struct Node *parent;
    struct Node *successor; /* the one that was visited next the last time, as it is likely to be again */
    Text path, step;
    size_t child_count, number;
    Contents contents;
    Buffer ids, values; /* of the documents that have a scalar or an array of scalars here */
} Node;

typedef struct {
    Arena arena;
    GHashTable *by_step;
    Node **nodes, *latest;
    size_t node_count;
    bool has_all_paths;
    uint32_t id; /* of the document that is being walked */
} Shredder;

static void shredder_clear(Shredder *shredder) {
    for (size_t i = 0; i < shredder->node_count; i++) {
        buffer_clear(&shredder->nodes[i]->ids);
        buffer_clear(&shredder->nodes[i]->values);
    }
    g_hash_table_destroy(shredder->by_step);
    arena_clear(&shredder->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shredder, shredder_clear)

static guint hash_node(const void *key) {
    const Node *node = key;
    return (guint)hash_word(hash_text(node->step), (uintptr_t)node->parent);
}

static gboolean is_same_node(const void *left, const void *right) {
    const Node *a = left, *b = right;
    return a->parent == b->parent && text_equal(a->step, b->step);
}

static Node *add_node(Shredder *shredder, Node *parent, Text step) {
    Arena *arena = &shredder->arena;
    size_t start = parent ? parent->path.size : 0;
    char *path = arena_alloc(arena, start + step.size);
    if (parent) {
        memcpy(mempcpy(path, parent->path.data, start), step.data, step.size);
        parent->child_count++;
    }
    Node *node = arena_new(arena, Node);
    *node = (Node){parent,
                   .path = {path, start + step.size},
                   .step = {path + start, step.size},
                   .number = shredder->node_count,
                   .ids.budget = arena->budget,
                   .values.budget = arena->budget};
    arena_append(arena, shredder->nodes, shredder->node_count, node);
    g_hash_table_add(shredder->by_step, node);
    return node;
}

/* NULL past a limit. A path that is refused once always is, so a node has all of its path's values. */
static Node *child_of(Shredder *shredder, Node *parent, Text step) {
    enum { STEP_LIMIT_BYTES = 1024 };
    Node key = {parent, .step = step}, *node = shredder->latest->successor;
    if (!node || !is_same_node(node, &key))
        node = g_hash_table_lookup(shredder->by_step, &key);
    size_t limit = document_kind(step) == DOCUMENT_STRING ? MEMBER_LIMIT : ITEM_LIMIT;
    if (!node && shredder->node_count < NODE_LIMIT && parent->child_count < limit &&
        step.size <= STEP_LIMIT_BYTES)
        node = add_node(shredder, parent, step);
    if (node) {
        shredder->latest->successor = node;
        shredder->latest = node;
    }
    return node;
}

/* Returns the size of the value that `bytes` start with, so that no level is measured twice. */
static size_t walk(Shredder *shredder, Node *node, Text bytes, size_t depth) {
    bool is_object = document_kind(bytes) == DOCUMENT_OBJECT;
    Text value = {bytes.data, is_object ? bytes.size : document_size(bytes)};
    Contents contents = document_contents(value);
    node->contents |= contents;
    if (contents != HAS_NESTING) {
        if (contents) {
            buffer_append(&node->ids, &shredder->id, sizeof shredder->id);
            buffer_append_text(&node->values, value);
        }
        return value.size;
    }
    Text items = document_items(value);
    for (int64_t place = 0; document_tag(items) != TAG_END; place++) {
        char room[DOCUMENT_NUMBER_BYTES];
        Text step = {room, is_object ? 0 : document_write_long(place, room)};
        if (is_object && (!document_next(&items, &step) || document_tag(items) == TAG_END))
            break;
        Node *child = depth < DEPTH_LIMIT ? child_of(shredder, node, step) : NULL;
        shredder->has_all_paths &= child != NULL;
        items = text_from(items, child ? walk(shredder, child, items, depth + 1) : document_size(items));
    }
    return MIN(value.size - items.size + 1, value.size);
}

static void walk_all(Shredder *shredder, const Text *documents, size_t count) {
    enum { AHEAD = 8 }; /* sorted, they lie anywhere in memory */
    Node *root = shredder->latest = add_node(shredder, NULL, (Text){0});
    for (size_t i = 0; i < count; i++) {
        Text ahead = documents[MIN(i + AHEAD, count - 1)];
        for (size_t at = 0; at < MIN(ahead.size, 256); at += 64)
            __builtin_prefetch(ahead.data + at);
        shredder->id = (uint32_t)i + 1;
        if (documents[i].size)
            walk(shredder, root, documents[i], 0);
    }
}

/* Whether it lacks values because some rows have an array of scalars on the way to it. */
static bool is_partial(const Node *node) {
    for (; node->parent; node = node->parent)
        if (document_kind(node->step) == DOCUMENT_LONG && (node->parent->contents & HAS_FLAT_ARRAY))
            return true;
    return false;
}

static int commoner_first(const void *left, const void *right) {
    const Node *a = *(Node *const *)left, *b = *(Node *const *)right;
    return a->ids.size != b->ids.size ? (a->ids.size < b->ids.size) - (a->ids.size > b->ids.size)
                                      : (a->number > b->number) - (a->number < b->number);
}

typedef struct {
    SegmentWriter *writer;
    size_t position;
    const ColumnData *documents;
    const uint32_t *order;
    Budget *budget;
} Target;

/* Each array's elements in the type that holds them all, as its cast to any array type takes them. */
static Vector natural_elements(Vector values, Contents contents, size_t count, ValueType type, Arena *arena) {
    if (contents_are_uniform(contents))
        return nested_elements(&values, count, type, arena);
    g_auto(Buffer) bytes = {arena->budget};
    for (size_t row = 0; row < count; row++) {
        size_t start = bytes.size;
        ValueType natural = type_element(contents_type(document_contents(values.texts[row])));
        document_put_array(&bytes, values.texts[row], type_array_of(natural), arena);
        values.texts[row].size = bytes.size - start;
    }
    documents_settle(&values, count, &bytes, arena);
    return nested_elements(&values, count, type, arena);
}

static Vector lengths_of(const Vector *values, size_t count, Arena *arena) {
    Vector lengths = {TYPE_LONG, .longs = arena_array(arena, int64_t, count), .nulls = values->nulls};
    for (size_t row = 0; row < count; row++)
        lengths.longs[row] = (int64_t)document_count(document_elements(values->texts[row]));
    return lengths;
}

static Status build_column(const Target *target, const Node *node, PathRole role, ValueType type,
                           ColumnBuilder *column, Error *error) {
    const uint32_t *ids = (const uint32_t *)node->ids.data, *end = ids + node->ids.size / sizeof *ids;
    Text rest = text_of_bytes(buffer_bytes(&node->values));
    g_auto(Arena) arena = {target->budget};
    column->strings.is_final = true;
    column_builder_widen(column, type);
    for (size_t start = 0, total = target->documents->string_count + 1; start < total; start += BATCH_ROWS) {
        arena_reset(&arena);
        size_t count = MIN(BATCH_ROWS, total - start);
        Vector values = {TYPE_JSON, .texts = arena_zeroed(&arena, Text, count),
                         .nulls = memset(arena_alloc(&arena, count), 1, count)};
        for (; ids < end && *ids < start + count; ids++)
            values.nulls[*ids - start] = !document_next(&rest, &values.texts[*ids - start]);
        values = role == PATH_ELEMENTS  ? natural_elements(values, node->contents, count, type, &arena)
                 : role == PATH_LENGTHS ? lengths_of(&values, count, &arena)
                                        : nested_cast(&values, count, type, &arena);
        TRY(column_builder_append(column, &values, count, error));
    }
    column_builder_sort_strings(column);
    return STATUS_OK;
}

ColumnData column_builder_data(ColumnBuilder *builder) {
    Vector vector = column_builder_view(builder);
    bool lists = vector.shape == SHAPE_LIST;
    return (ColumnData){.type = vector.type,
                        .longs = lists ? vector.elements->values : vector.values,
                        .nulls = vector.nulls,
                        .strings = string_set_texts(&builder->strings),
                        .string_count = builder->strings.count,
                        .offsets = lists ? vector.offsets : NULL};
}

static Status add_column(const Target *target, const Node *node, PathRole role, ValueType type,
                         Error *error) {
    ColumnBuilder column = column_builder_new(target->budget);
    Status status = build_column(target, node, role, type, &column, error);
    if (status == STATUS_OK) {
        ColumnData data = column_builder_data(&column);
        data.name = target->documents->name;
        data.options = target->documents->options;
        data.options.encoding = ENCODING_AUTO;
        data.order = target->order;
        data.keeps_lists = true;
        status = segment_writer_add_path(target->writer, target->position, node->path, role, &data,
                                         target->budget, error);
    }
    column_builder_clear(&column);
    return status;
}

/* Long arrays, such as embeddings, and more elements than a page holds, are listed from the values instead.
 */
static Status add_elements(const Target *target, const Node *node, Error *error) {
    enum { LONGEST_MEAN_BYTES = 1024 };
    if (node->values.size > node->ids.size / sizeof(uint32_t) * LONGEST_MEAN_BYTES)
        return STATUS_OK;
    bool are_strings = !(node->contents & (HAS_BOOL | HAS_LONG | HAS_DOUBLE));
    Status status = add_column(target, node, PATH_ELEMENTS, are_strings ? TYPE_STRING : TYPE_JSON, error);
    return status == STATUS_LIMIT ? STATUS_OK : status;
}

static Status add_columns(const Target *target, const Node *node, Error *error) {
    Contents flat = node->contents & ~(Contents)HAS_NESTING;
    ValueType type = (flat & (HAS_BOOL | HAS_LONG | HAS_WIDE_LONG)) == flat ? TYPE_LONG
                     : flat == HAS_DOUBLE                                   ? TYPE_DOUBLE
                     : flat == HAS_STRING                                   ? TYPE_STRING
                                                                            : TYPE_JSON;
    bool is_exact = !(node->contents & HAS_NESTING) && (type == TYPE_JSON || !(flat & HAS_BOOL));
    if (node->parent)
        TRY(add_column(target, node, is_exact ? PATH_EXACT_VALUES : PATH_VALUES, type, error));
    if (flat & HAS_FLAT_ARRAY) {
        TRY(add_column(target, node, PATH_LENGTHS, TYPE_LONG, error));
        return add_elements(target, node, error);
    }
    if (node->parent && type == TYPE_JSON && contents_type(flat) == TYPE_DOUBLE)
        return add_column(target, node, PATH_DOUBLES, TYPE_DOUBLE, error);
    return STATUS_OK;
}

Status shred_column(SegmentWriter *writer, size_t position, const ColumnData *documents, size_t row_count,
                    Budget *budget, Error *error) {
    g_auto(Shredder) shredder = {{budget}, g_hash_table_new(hash_node, is_same_node), .has_all_paths = true};
    walk_all(&shredder, documents->strings, documents->string_count);

    uint32_t *order = arena_array(&shredder.arena, uint32_t, row_count);
    for (size_t row = 0; row < row_count; row++)
        order[row] = documents->ids[documents->order ? documents->order[row] : row];
    Target target = {writer, position, documents, order, budget};
    qsort(shredder.nodes, shredder.node_count, sizeof *shredder.nodes, commoner_first);
    size_t stored_count = 0;
    for (size_t i = 0; i < shredder.node_count && shredder.nodes[i]->ids.size; i++) {
        if (is_partial(shredder.nodes[i]))
            continue;
        if (stored_count++ < STORED_PATH_LIMIT)
            TRY(add_columns(&target, shredder.nodes[i], error));
        buffer_clear(&shredder.nodes[i]->values);
    }
    if (shredder.has_all_paths && stored_count <= STORED_PATH_LIMIT)
        segment_writer_has_all_paths(writer, position);
    return STATUS_OK;
}
