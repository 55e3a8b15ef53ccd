#include "overlord/format/parquet/nested.h"

#include "overlord/format/json_shim.h"
#include "overlord/format/parquet/damage.h"
#include "overlord/format/parquet/logical.h"

/* The entries of one leaf that have been read. */
typedef struct {
    Arena arena;
    Entries entries;
    const Cell *cells;
    size_t at, count;
} Piece;

struct Assembler {
    LeafReader *readers;
    Piece *pieces;
    size_t leaf_count, piece_size;
    Room *room;
    Buffer items; /* the cells of the lists that are being read, the innermost last */
    Arena *arena; /* these two are those of the current call */
    bool *is_utf8;
};

typedef struct {
    uint32_t repetition, definition;
    bool ended; /* the strip has no more entries */
} Levels;

static void clear_assembler(void *context) {
    Assembler *assembler = context;
    for (size_t i = 0; i < assembler->leaf_count; i++)
        arena_clear(&assembler->pieces[i].arena);
    buffer_clear(&assembler->items);
}

Assembler *assembler_new(LeafReader *readers, size_t leaf_count, size_t piece_size, Arena *arena) {
    Room *room = readers->pages.room;
    Assembler *assembler = arena_new(arena, Assembler);
    *assembler = (Assembler){readers,    arena_zeroed(arena, Piece, leaf_count),
                             leaf_count, piece_size,
                             room,       {.budget = &room->budget}};
    for (size_t i = 0; i < leaf_count; i++)
        assembler->pieces[i].arena.budget = &room->budget;
    arena_defer(arena, clear_assembler, assembler);
    return assembler;
}

static Status read_piece(LeafReader *reader, size_t most, Piece *piece, Error *error) {
    piece->at = 0;
    TRY(leaf_reader_available(reader, &piece->count, error));
    piece->count = MIN(piece->count, most);
    if (piece->count == 0)
        return STATUS_OK;
    arena_reset(&piece->arena);
    TRY(leaf_reader_read(reader, piece->count, &piece->arena, &piece->entries, error));
    RecordColumn column = {.vector = piece->entries.values, .meaning = logical_meaning(reader->pages.leaf)};
    if (column.vector.type == TYPE_BYTES) /* texts that keep_value has yet to check */
        column.vector.type = TYPE_STRING;
    return record_column_cells(&column, piece->count, &piece->arena, &piece->cells, error);
}

static ALWAYS_INLINE Status peek(Assembler *assembler, size_t leaf, Levels *out, Error *error) {
    Piece *piece = &assembler->pieces[leaf];
    LeafReader *reader = &assembler->readers[leaf];
    if (G_UNLIKELY(piece->at == piece->count))
        TRY(read_piece(reader, assembler->piece_size, piece, error));
    const Entries *entries = &piece->entries;
    if (G_UNLIKELY(piece->count == 0))
        *out = (Levels){.ended = true};
    else
        *out = (Levels){entries->repetitions ? entries->repetitions[piece->at] : 0,
                        entries->definitions ? entries->definitions[piece->at]
                                             : reader->pages.leaf->max_definition};
    return STATUS_OK;
}

static Status refuse_levels(Error *error) {
    return error_damaged(error, "the levels of the column's values do not add up to its rows");
}

/* Takes the one entry that each leaf has for a node that is null or empty, or is a single value. */
static Status take_entries(Assembler *assembler, const SchemaNode *node, Levels expected, Error *error) {
    for (size_t leaf = node->first_leaf; leaf < node->first_leaf + node->leaf_count; leaf++) {
        Levels next;
        TRY(peek(assembler, leaf, &next, error));
        if (next.ended || next.repetition != expected.repetition || next.definition != expected.definition)
            return refuse_levels(error);
        assembler->pieces[leaf].at++;
    }
    return STATUS_OK;
}

/* The value of the entry that was just taken. */
static Status keep_value(Assembler *assembler, const Piece *piece, Cell *out, Error *error) {
    *out = piece->cells[piece->at - 1];
    if (piece->entries.nanos)
        out->size = piece->entries.nanos[piece->at - 1];
    if (out->kind != CELL_STRING)
        return STATUS_OK;
    if (piece->entries.values.type == TYPE_BYTES && !utf8_is_valid(out->chars, out->size)) {
        *assembler->is_utf8 = false;
        out->size = 0;
    }
    out->chars = arena_text(assembler->arena, cell_text(out)).data;
    return room_make(assembler->room, 0, error);
}

static Status read_node(Assembler *assembler, const SchemaNode *node, Levels parent, Cell *out, Error *error);

static Status read_struct(Assembler *assembler, const SchemaNode *node, uint32_t repetition, Cell *out,
                          Error *error) {
    Cell *members = arena_array(assembler->arena, Cell, 2 * node->child_count);
    for (size_t i = 0; i < node->child_count; i++) {
        members[2 * i] = cell_of_text(node->children[i].name);
        TRY(read_node(assembler, &node->children[i], (Levels){repetition, node->definition},
                      &members[2 * i + 1], error));
    }
    *out = (Cell){CELL_OBJECT, (uint32_t)node->child_count, .items = members};
    return STATUS_OK;
}

/* Of a list or map that has some. */
static Status read_items(Assembler *assembler, const SchemaNode *node, uint32_t repetition, Cell *out,
                         Error *error) {
    Buffer *items = &assembler->items;
    size_t start = items->size;
    for (Levels levels = {repetition, node->definition + 1}, next;; levels.repetition = node->repetition) {
        for (size_t i = 0; i < node->child_count; i++) {
            Cell item;
            TRY(read_node(assembler, &node->children[i], levels, &item, error));
            char room[NUMBER_TEXT_BYTES];
            if (node->kind == NODE_MAP && i == 0 && item.kind != CELL_STRING)
                item = cell_of_text(arena_text(assembler->arena, cell_spelling(&item, room)));
            buffer_append(items, &item, sizeof item);
        }
        TRY(room_make(assembler->room, 2 * items->size, error)); /* for its growth, or the copy below */
        TRY(peek(assembler, node->first_leaf, &next, error));
        if (next.repetition != node->repetition)
            break;
    }
    size_t size_bytes = items->size - start;
    out->size = (uint32_t)(size_bytes / sizeof(Cell) / MAX(node->child_count, 1));
    out->items = arena_copy(assembler->arena, items->data + start, size_bytes);
    items->size = start;
    return STATUS_OK;
}

/* `parent` has the repetition that the node's first entries must have, and their least definition. */
static Status read_node(Assembler *assembler, const SchemaNode *node, Levels parent, Cell *out,
                        Error *error) {
    Levels next;
    TRY(peek(assembler, node->first_leaf, &next, error));
    if (next.ended || next.repetition != parent.repetition || next.definition < parent.definition)
        return refuse_levels(error);
    *out = (Cell){0};
    if (next.definition < node->definition)
        return take_entries(assembler, node, next, error);
    if (node->kind == NODE_STRUCT)
        return read_struct(assembler, node, next.repetition, out, error);
    if (node->kind == NODE_VALUE) {
        Piece *piece = &assembler->pieces[node->first_leaf];
        piece->at++;
        return keep_value(assembler, piece, out, error);
    }
    out->kind = node->kind == NODE_MAP ? CELL_OBJECT : CELL_LIST;
    if (next.definition > node->definition)
        return read_items(assembler, node, next.repetition, out, error);
    out->items = arena_array(assembler->arena, Cell, 0);
    return take_entries(assembler, node, next, error);
}

Status assembler_read(Assembler *assembler, const SchemaNode *field, Arena *arena, Cell *out, bool *is_utf8,
                      Error *error) {
    assembler->arena = arena;
    assembler->is_utf8 = is_utf8;
    return read_node(assembler, field, (Levels){0}, out, error);
}

Status assembler_finish(Assembler *assembler, size_t leaf, bool *has_more, Error *error) {
    Levels next;
    TRY(peek(assembler, leaf, &next, error));
    *has_more = !next.ended;
    return next.repetition ? refuse_levels(error) : STATUS_OK;
}
