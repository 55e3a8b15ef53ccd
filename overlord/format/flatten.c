#include "overlord/format/flatten.h"

#include "overlord/format/path.h"

struct Flatten {
    bool keeps_others; /* useFieldDiscovery */
    Names names;
    Path *paths; /* one for each name */
};

static Status parse_path(SpecParser *parser, const Field *field, const char **name, Path *path,
                         Error *error) {
    static const Key keys[] = {{"type"}, {"name"}, {"expr"}, {"nodes"}, {0}};
    static const char *const kinds[] = {"root", "path", "jq", "tree"};
    enum { ROOT, PATH, JQ, TREE };
    size_t kind = ROOT;
    *name = json_string_value(field->json);
    if (!*name) {
        TRY(field_as_object(field, error));
        TRY(keys_check(parser, field, keys, error));
        TRY(field_required_string(field, "name", name, error));
        Field type = field_child(field, "type");
        TRY(field_choose(&type, "kind of field", kinds, &kind, error));
    }
    if (kind == PATH || kind == JQ) {
        const char *text;
        TRY(field_required_string(field, "expr", &text, error));
        return path_parse(text, parser->arena, path, error) == STATUS_OK ? STATUS_OK
                                                                         : field_locate(field, error);
    }
    Names nodes = {name, 1};
    if (kind == TREE)
        TRY(spec_names(parser, field, "nodes", &nodes, error));
    for (size_t i = 0; i < nodes.count; i++)
        path_add_member(path, nodes.items[i], parser->arena);
    return path->root ? STATUS_OK : field_error(field, error, STATUS_INVALID, "missing nodes");
}

Status flatten_parse(SpecParser *parser, const Field *field, const Flatten **out, Error *error) {
    static const Key keys[] = {{"useFieldDiscovery"}, {"fields"}, {0}};
    TRY(keys_check(parser, field, keys, error));
    Flatten *flatten = arena_new(parser->arena, Flatten);
    flatten->keeps_others = true;
    TRY(field_optional_bool(field, "useFieldDiscovery", &flatten->keeps_others, error));
    Field list;
    size_t count;
    TRY(field_optional_array(field, "fields", &list, &count, error));
    if (count > INPUT_MAX_COLUMNS)
        return field_error(&list, error, STATUS_LIMIT, "more fields than the limit of %d", INPUT_MAX_COLUMNS);
    flatten->paths = arena_zeroed(parser->arena, Path, count);
    for (size_t i = 0; i < count; i++) {
        Field item = field_item(&list, i);
        const char *name;
        TRY(parse_path(parser, &item, &name, &flatten->paths[i], error));
        if (names_contain(flatten->names, name))
            return field_error(&item, error, STATUS_INVALID, "the name \"%.100s\" is used twice", name);
        names_add(parser->arena, &flatten->names, name);
    }
    *out = flatten;
    return STATUS_OK;
}

bool flatten_picks_from(const Flatten *flatten, const char *field) {
    for (size_t i = 0; flatten && i < flatten->names.count; i++)
        if (g_str_equal(flatten->paths[i].root, field))
            return !names_contain(flatten->names, field);
    return false;
}

ReadRequest flatten_request(const Flatten *flatten, ReadRequest request, Arena *arena) {
    Names roots = {0}, numeric = {0}; /* those of which some use is not as text */
    for (size_t i = 0; i < flatten->names.count; i++) {
        const Path *path = &flatten->paths[i];
        names_add(arena, &roots, path->root);
        if (path->function || !request_wants_text(&request, flatten->names.items[i]))
            names_add(arena, &numeric, path->root);
    }
    for (size_t i = 0; flatten->keeps_others && i < request.fields.count; i++) {
        const char *name = request.fields.items[i];
        if (names_contain(flatten->names, name))
            continue;
        names_add(arena, &roots, name);
        if (!request_wants_text(&request, name))
            names_add(arena, &numeric, name);
    }
    request.text_fields = (Names){0};
    for (size_t i = 0; i < roots.count; i++)
        if (!names_contain(numeric, roots.items[i]))
            names_add(arena, &request.text_fields, roots.items[i]);
    request.fields = roots;
    request.discovers &= flatten->keeps_others;
    return request;
}

static Status flatten_column(const Path *path, const Records *records, Arena *arena, RecordColumn *out,
                             Error *error) {
    Cell *cells = arena_zeroed(arena, Cell, records->row_count);
    *out = (RecordColumn){.cells = cells};
    for (size_t c = 0; c < records->column_count; c++) {
        if (strcmp(records->columns[c].name, path->root) != 0)
            continue;
        if (path->step_count == 0 && !path->function) {
            *out = records->columns[c];
            break;
        }
        const Cell *roots;
        TRY(record_column_cells(&records->columns[c], records->row_count, arena, &roots, error));
        for (size_t row = 0; row < records->row_count; row++)
            cells[row] = path_evaluate(path, &roots[row], arena);
    }
    return STATUS_OK;
}

Status flatten_apply(const Flatten *flatten, Records *records, Arena *arena, Error *error) {
    RecordColumn *columns = arena_array(arena, RecordColumn, flatten->names.count + records->column_count);
    size_t count = 0;
    for (; count < flatten->names.count; count++) {
        TRY(flatten_column(&flatten->paths[count], records, arena, &columns[count], error));
        columns[count].name = flatten->names.items[count];
    }
    for (size_t c = 0; flatten->keeps_others && c < records->column_count; c++)
        if (!names_contain(flatten->names, records->columns[c].name))
            columns[count++] = records->columns[c];
    records->columns = columns;
    records->column_count = count;
    return STATUS_OK;
}
