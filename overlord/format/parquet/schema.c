#include "overlord/format/parquet/schema.h"

#include "overlord/format/parquet/damage.h"
#include "overlord/format/parquet/instants.h"

enum { MAX_DEPTH = 64, MAX_WANTED_ELEMENTS = 8 * INPUT_MAX_COLUMNS };
enum { REQUIRED, OPTIONAL, REPEATED };

typedef struct {
    ThriftStruct thrift;
    Text name;
    int64_t repetition;
    size_t child_count;
    bool is_leaf;
    enum { PLAIN_GROUP, LIST_GROUP, MAP_GROUP, VARIANT_GROUP } group;
} Element;

typedef struct {
    Cursor elements;
    size_t element_count; /* that are left */
    size_t position;      /* of the next leaf */
} Place;

typedef struct {
    Place place;
    bool binary_as_string;
    Arena *arena;
    FileSchema *schema;
    const char *field;
    size_t wanted_element_count;
} Parser;

typedef struct {
    uint32_t definition, repetition, depth;
} Levels;

static Status read_element(Place *place, Element *out, Error *error) {
    enum { TYPE = 1, REPETITION = 3, NAME, CHILD_COUNT, CONVERTED, LOGICAL = 10 };
    enum { CONVERTED_MAP = 1, CONVERTED_KEY_VALUE, CONVERTED_LIST };
    enum { LOGICAL_MAP = 2, LOGICAL_LIST, LOGICAL_VARIANT = 16 };
    ThriftStruct thrift = thrift_struct(&place->elements), choice = thrift_child(&thrift, LOGICAL);
    *out = (Element){thrift, thrift_text(&thrift, NAME), thrift_int(&thrift, REPETITION, -1),
                     (size_t)thrift_int(&thrift, CHILD_COUNT, 0)};
    if (out->child_count >= place->element_count)
        return error_damaged(error, "its schema ends early");
    place->element_count--;
    out->is_leaf = out->child_count == 0 && thrift_has(&thrift, TYPE);
    place->position += out->is_leaf;
    int64_t converted = thrift_int(&thrift, CONVERTED, -1), logical = thrift_choice(&choice);
    if (logical == LOGICAL_LIST || converted == CONVERTED_LIST)
        out->group = LIST_GROUP;
    else if (logical == LOGICAL_MAP || converted == CONVERTED_MAP || converted == CONVERTED_KEY_VALUE)
        out->group = MAP_GROUP;
    else if (logical == LOGICAL_VARIANT)
        out->group = VARIANT_GROUP;
    return STATUS_OK;
}

/* Moves past a field and all that is in it. */
static Status pass_field(Place *place, Text *name, bool *has_variant, Error *error) {
    *has_variant = false;
    for (size_t pending = 1, passed = 0; pending > 0; pending--) {
        Element element;
        TRY(read_element(place, &element, error));
        if (passed++ == 0)
            *name = element.name;
        pending += element.child_count;
        *has_variant |= element.group == VARIANT_GROUP;
    }
    return STATUS_OK;
}

static Status parse_field(Parser *parser, Levels levels, SchemaNode *out, Error *error);

static Status take_element(Parser *parser, Levels *levels, Element *out, Error *error) {
    TRY(read_element(&parser->place, out, error));
    if (out->repetition < REQUIRED || out->repetition > REPEATED)
        return error_damaged(error, "a field is neither required, optional nor repeated");
    if (!g_utf8_validate_len(out->name.data, out->name.size, NULL))
        return error_damaged(error, "a field's name is not UTF-8");
    levels->definition += out->repetition != REQUIRED;
    levels->repetition += out->repetition == REPEATED;
    if (++levels->depth > MAX_DEPTH)
        return error_set(error, STATUS_LIMIT, "it is nested deeper than the limit of %d", MAX_DEPTH);
    if (++parser->wanted_element_count > MAX_WANTED_ELEMENTS ||
        parser->schema->leaf_count + out->is_leaf > INPUT_MAX_COLUMNS)
        return error_set(error, STATUS_LIMIT, "more columns are wanted than the limit of %d",
                         INPUT_MAX_COLUMNS);
    return STATUS_OK;
}

static Status parse_leaf(Parser *parser, const Element *element, Levels levels, Error *error) {
    Leaf leaf = {parser->field, parser->place.position - 1, levels.definition, levels.repetition};
    TRY(leaf_parse_type(&element->thrift, parser->binary_as_string, &leaf, error));
    arena_append(parser->arena, parser->schema->leaves, parser->schema->leaf_count, leaf);
    return STATUS_OK;
}

/* A member without leaves has no data, not even on whether it is null, so it is left out. */
static Status parse_members(Parser *parser, const Element *group, Levels levels, SchemaNode *out,
                            Error *error) {
    out->kind = NODE_STRUCT;
    for (size_t i = 0; i < group->child_count; i++) {
        SchemaNode member;
        TRY(parse_field(parser, levels, &member, error));
        if (member.leaf_count)
            arena_append(parser->arena, out->children, out->child_count, member);
    }
    return STATUS_OK;
}

/* Whether the repeated group in a list only wraps the item, by the specification's rules for old files. */
static Status wraps_item(Parser *parser, Text list_name, const Element *repeated, bool *wraps, Error *error) {
    *wraps = false;
    if (repeated->child_count != 1 || text_equal(repeated->name, text_of("array")))
        return STATUS_OK;
    Element inner;
    Place ahead = parser->place;
    TRY(read_element(&ahead, &inner, error));
    Text name = repeated->name;
    bool is_tuple = text_equal(text_from(name, list_name.size), text_of("_tuple")) &&
                    text_equal(text_between(name, 0, list_name.size), list_name);
    *wraps = inner.repetition != REPEATED && !is_tuple;
    return STATUS_OK;
}

static Status parse_content(Parser *parser, const Element *element, Levels levels, SchemaNode *out,
                            Error *error);

static Status parse_list_or_map(Parser *parser, const Element *group, Levels levels, SchemaNode *out,
                                Error *error) {
    Element repeated = {0};
    if (group->child_count == 1)
        TRY(take_element(parser, &levels, &repeated, error));
    if (repeated.repetition != REPEATED)
        return error_damaged(error, "a list or map does not consist of one repeated field");
    if (group->group == MAP_GROUP || repeated.child_count > 1)
        repeated.group = PLAIN_GROUP; /* old writers mark a map's entries as a map too */
    bool wraps;
    TRY(wraps_item(parser, group->name, &repeated, &wraps, error));
    SchemaNode *item = arena_new(parser->arena, SchemaNode);
    TRY(wraps ? parse_field(parser, levels, item, error)
              : parse_content(parser, &repeated, levels, item, error));
    /* A map without values, or whose keys are not single values, is read as the list of its entries. */
    bool is_map =
        group->group == MAP_GROUP && !wraps && item->child_count == 2 && item->children[0].kind == NODE_VALUE;
    out->kind = is_map ? NODE_MAP : NODE_LIST;
    out->repetition = levels.repetition;
    out->children = is_map ? item->children : item;
    out->child_count = is_map ? 2 : 1;
    return STATUS_OK;
}

/* One value of `element`, whose own repetition `levels` counts already. */
static Status parse_content(Parser *parser, const Element *element, Levels levels, SchemaNode *out,
                            Error *error) {
    *out =
        (SchemaNode){NODE_VALUE, .definition = levels.definition, .first_leaf = parser->schema->leaf_count};
    if (element->is_leaf)
        TRY(parse_leaf(parser, element, levels, error));
    else if (element->group == LIST_GROUP || element->group == MAP_GROUP)
        TRY(parse_list_or_map(parser, element, levels, out, error));
    else
        TRY(parse_members(parser, element, levels, out, error));
    out->leaf_count = parser->schema->leaf_count - out->first_leaf;
    return STATUS_OK;
}

static Status parse_field(Parser *parser, Levels levels, SchemaNode *out, Error *error) {
    Element element;
    TRY(take_element(parser, &levels, &element, error));
    TRY(parse_content(parser, &element, levels, out, error));
    if (element.repetition == REPEATED) { /* with no group around it, it is a list that is never null */
        out->children = arena_copy(parser->arena, out, sizeof *out);
        out->child_count = 1;
        out->kind = NODE_LIST;
        out->definition = levels.definition - 1;
        out->repetition = levels.repetition;
    }
    out->name = arena_text(parser->arena, element.name);
    return STATUS_OK;
}

static bool has_field(const FileSchema *schema, const char *name) {
    for (size_t i = 0; i < schema->field_count; i++)
        if (text_equal(schema->fields[i].name, text_of(name)))
            return true;
    return false;
}

/* A column of the file keeps its name. */
static void name_nanos(const FileSchema *schema, SchemaNode *field, Arena *arena) {
    for (size_t i = 0; i < field->leaf_count && !field->nanos_name; i++) {
        const Leaf *leaf = &schema->leaves[field->first_leaf + i];
        if (leaf->logical == LOGICAL_TIMESTAMP)
            field->nanos_name = arena_printf(arena, "%s" NANOS_SUFFIX, leaf->field);
    }
    while (field->nanos_name && has_field(schema, field->nanos_name))
        field->nanos_name = arena_printf(arena, "%s_", field->nanos_name);
}

static Status add_field(Parser *parser, Place place, const char *name, bool spelled, Error *error) {
    FileSchema *schema = parser->schema;
    if (has_field(schema, name))
        return error_set(error, STATUS_INVALID, "two columns are named \"%.100s\"", name);
    parser->place = place;
    parser->field = arena_string(parser->arena, text_of(name));
    SchemaNode field;
    if (parse_field(parser, (Levels){0}, &field, error) != STATUS_OK)
        return error_prefix(error, "column \"%.100s\"", name);
    for (size_t i = 0; i < field.leaf_count; i++)
        schema->leaves[field.first_leaf + i].spelled = spelled;
    if (field.leaf_count)
        arena_append(parser->arena, schema->fields, schema->field_count, field);
    return STATUS_OK;
}

static Status choose_field(Parser *parser, Place *place, const ReadRequest *request, Error *error) {
    Place start = *place;
    Text text;
    bool has_variant;
    TRY(pass_field(place, &text, &has_variant, error));
    g_autofree char *name = g_strndup(text.data, text.size);
    bool named = names_contain(request->fields, name);
    if (has_variant && named)
        return error_set(error, STATUS_UNSUPPORTED, "column \"%.100s\": " VARIANT_OBSTACLE, name);
    if (has_variant && request->discovers) {
        g_autofree char *valid = g_utf8_make_valid(name, -1);
        Names *variants = &parser->schema->variants;
        arena_append(parser->arena, variants->items, variants->count,
                     arena_string(parser->arena, text_of(valid)));
    }
    g_autofree char *nanos_name = g_strconcat(name, NANOS_SUFFIX, NULL);
    if (has_variant || !(named || request->discovers || names_contain(request->fields, nanos_name)))
        return STATUS_OK;
    return add_field(parser, start, name, request_wants_text(request, name), error);
}

Status file_schema_parse(Cursor elements, size_t element_count, const ReadRequest *request,
                         bool binary_as_string, Arena *arena, FileSchema *out, Error *error) {
    *out = (FileSchema){0};
    Parser parser = {.binary_as_string = binary_as_string, .arena = arena, .schema = out};
    Place place = {elements, element_count};
    Element root;
    TRY(read_element(&place, &root, error));
    place.position = 0;
    Place first = place;
    for (size_t i = 0; i < root.child_count; i++)
        TRY(choose_field(&parser, &place, request, error));
    if (place.element_count)
        return error_damaged(error, "its schema has fields that belong nowhere");
    out->file_leaf_count = place.position;

    out->only_counts = out->field_count == 0;
    for (parser.place = first; out->field_count == 0 && parser.place.element_count;) {
        Place ahead = parser.place;
        Element element;
        TRY(read_element(&ahead, &element, error));
        TRY(add_field(&parser, parser.place, arena_string(arena, element.name), false, error));
    }
    for (size_t i = 0; i < out->field_count; i++)
        name_nanos(out, &out->fields[i], arena);
    return STATUS_OK;
}
