#include "overlord/format/documents.h"

#include "common/vector/nested/convert.h"

static Contents scalar_contents(const Cell *cell) {
    static const Contents by_kind[] = {
        [CELL_BOOL] = HAS_BOOL,     [CELL_LONG] = HAS_LONG,    [CELL_DOUBLE] = HAS_DOUBLE,
        [CELL_STRING] = HAS_STRING, [CELL_LIST] = HAS_NESTING, [CELL_OBJECT] = HAS_NESTING};
    return by_kind[cell->kind] |
           (cell->kind == CELL_LONG && !long_fits_double(cell->as_long) ? HAS_WIDE_LONG : 0);
}

ValueType cell_type(const Cell *cell) {
    Contents contents = cell->kind == CELL_LIST ? HAS_FLAT_ARRAY : scalar_contents(cell);
    for (size_t i = 0; cell->kind == CELL_LIST && i < cell->size; i++)
        contents |= scalar_contents(&cell->items[i]);
    return contents_type(contents);
}

/* Whether a small object surely repeats no name, which is quicker to tell here than from its bytes. */
static bool has_plain_names(const Cell *object) {
    enum { MOST_MEMBERS = 16 };
    if (object->size > MOST_MEMBERS)
        return false;
    const Cell *end = object->items + 2 * (size_t)object->size;
    for (const Cell *name = object->items; name < end; name += 2)
        for (const Cell *earlier = object->items; earlier < name; earlier += 2)
            if (name->kind != CELL_STRING || text_equal(cell_text(name), cell_text(earlier)))
                return false;
    return true;
}

static void put_cell(Buffer *out, const Cell *cell) {
    size_t start = out->size;
    switch (cell->kind) {
    case CELL_NULL: buffer_append_byte(out, TAG_NULL); break;
    case CELL_BOOL: buffer_append_byte(out, cell->as_long ? TAG_TRUE : TAG_FALSE); break;
    case CELL_LONG: document_put_long(out, cell->as_long); break;
    case CELL_DOUBLE: document_put_double(out, cell->as_double); break;
    case CELL_STRING: document_put_string(out, cell_text(cell)); break;
    case CELL_LIST:
        buffer_append_byte(out, TAG_ARRAY);
        for (size_t i = 0; i < cell->size; i++)
            put_cell(out, &cell->items[i]);
        buffer_append_byte(out, TAG_END);
        break;
    case CELL_OBJECT:
        buffer_append_byte(out, TAG_OBJECT);
        for (size_t i = 0; i < 2 * (size_t)cell->size; i++)
            put_cell(out, &cell->items[i]);
        if (has_plain_names(cell))
            buffer_append_byte(out, TAG_END);
        else
            document_end_object(out, start);
    }
}

Vector documents_of_cells(const Cell *cells, size_t count, Arena *arena) {
    Vector out = vector_new(arena, TYPE_JSON, count);
    g_auto(Buffer) bytes = {arena->budget};
    for (size_t row = 0; row < count; row++) {
        size_t start = bytes.size;
        if (cells[row].kind != CELL_NULL)
            put_cell(&bytes, &cells[row]);
        out.texts[row].size = bytes.size - start;
    }
    documents_settle(&out, count, &bytes, arena);
    return out;
}

Cell cell_as_json(const Cell *cell, Arena *arena) {
    g_auto(Buffer) document = {arena->budget}, json = {arena->budget};
    put_cell(&document, cell);
    document_print(&json, text_of_bytes(buffer_bytes(&document)));
    return cell_of_text(arena_text(arena, text_of_bytes(buffer_bytes(&json))));
}

static Cell cell_at_depth(Text document, size_t depth, Arena *arena) {
    DocumentKind kind = document_kind(document);
    switch (depth > 2 * JSON_DEPTH_LIMIT ? DOCUMENT_NULL : kind) {
    case DOCUMENT_NULL: return (Cell){0};
    case DOCUMENT_BOOL: return (Cell){CELL_BOOL, .as_long = document_long(document)};
    case DOCUMENT_LONG: return (Cell){CELL_LONG, .as_long = document_long(document)};
    case DOCUMENT_DOUBLE: return (Cell){CELL_DOUBLE, .as_double = document_double(document)};
    case DOCUMENT_STRING: return cell_of_text(document_string(document, arena));
    default: break;
    }
    Cell *cells = NULL;
    size_t count = 0;
    for (Text items = document_items(document), item; document_next(&items, &item);)
        arena_append(arena, cells, count, cell_at_depth(item, depth + 1, arena));
    return kind == DOCUMENT_ARRAY ? (Cell){CELL_LIST, (uint32_t)count, .items = cells}
                                  : (Cell){CELL_OBJECT, (uint32_t)(count / 2), .items = cells};
}

Cell cell_of_document(Text document, Arena *arena) { return cell_at_depth(document, 0, arena); }
