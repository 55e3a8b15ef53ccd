/* dimensions.c: reads a dimensionsSpec. */
#include "overlord/spec/columns.h"
#include "overlord/spec/spatial.h"

static Status parse_dimension_type(const Field *field, ColumnSpec *column, Error *error) {
    static const struct {
        const char *name;
        ValueType type;
    } types[] = {{"string", TYPE_STRING},
                 {"long", TYPE_LONG},
                 {"float", TYPE_FLOAT},
                 {"double", TYPE_DOUBLE},
                 {"spatial", TYPE_STRING},
                 {"auto", TYPE_STRING},
                 {"json", TYPE_JSON},
                 {"COMPLEX<json>", TYPE_JSON},
                 {"ARRAY<STRING>", TYPE_STRING_ARRAY},
                 {"ARRAY<LONG>", TYPE_LONG_ARRAY},
                 {"ARRAY<FLOAT>", TYPE_DOUBLE_ARRAY},
                 {"ARRAY<DOUBLE>", TYPE_DOUBLE_ARRAY},
                 {"ARRAY<COMPLEX<json>>", TYPE_JSON_ARRAY}};
    Field type = field_child(field, field_has(field, "castToType") ? "castToType" : "type");
    if (!field_present(&type))
        return STATUS_OK;
    size_t index;
    TRY(field_choose(&type, "column type", types, &index, error));
    column->type = types[index].type;
    column->typed_by_data = strcmp(types[index].name, "auto") == 0;
    if (field_has(field, "castToType"))
        column->lists = LISTS_REFUSED;
    return STATUS_OK;
}

static Status parse_dimension(SpecParser *parser, const Field *field, ColumnSpec *column, Error *error) {
    static const Key keys[] = {
        {"type"},
        {"name"},
        {"castToType"},
        {"createBitmapIndex"},
        {"multiValueHandling"},
        {"encoding"},
        {"compression"},
        {"maxStringLength"},
        {"dims"},
        {"exact"},
        {"refuseNumbers"},
        {"formatVersion", KEY_NO_EFFECT},
        {"columnFormatSpec", KEY_NO_EFFECT},
        {0},
    };
    static const char *const handlings[] = {
        [LISTS_SORTED] = "SORTED_ARRAY", [LISTS_SORTED_SET] = "SORTED_SET", [LISTS_AS_THEY_ARE] = "ARRAY"};
    *column =
        (ColumnSpec){.name = json_string_value(field->json), .kind = COLUMN_DIMENSION, .type = TYPE_STRING};
    if (column->name)
        return STATUS_OK;
    if (!json_is_object(field->json))
        return field_mismatch(field, "a name or an object", error);
    TRY(keys_check(parser, field, keys, error));
    TRY(field_required_string(field, "name", &column->name, error));
    Field handling = field_child(field, "multiValueHandling");
    size_t index = LISTS_SORTED;
    if (field_present(&handling))
        TRY(field_choose(&handling, "multiValueHandling", handlings, &index, error));
    column->lists = (ListHandling)index;
    TRY(parse_dimension_type(field, column, error));
    if (field_has(field, "dims") ||
        g_strcmp0(json_string_value(field_child(field, "type").json), "spatial") == 0)
        TRY(spatial_parse(parser, field, column, error));
    TRY(field_optional_long(field, "maxStringLength", 1, INT32_MAX, &column->max_chars, error));
    TRY(field_optional_bool(field, "exact", &column->exact, error));
    TRY(field_optional_bool(field, "refuseNumbers", &column->refuses_numbers, error));
    bool bitmaps = true;
    TRY(field_optional_bool(field, "createBitmapIndex", &bitmaps, error));
    if (field_has(field, "createBitmapIndex"))
        column->options.bitmaps = bitmaps ? BITMAPS_YES : BITMAPS_NO;
    return column_options_parse(field, &column->options, error);
}

const Key dimensions_keys[] = {
    {"dimensions"},
    {"dimensionExclusions"},
    {"useSchemaDiscovery"},
    {"includeAllDimensions"},
    {"forceSegmentSortByTime"},
    {"spatialDimensions"},
    {0},
};

/* The time may be listed among the dimensions, to give its place in the order of rows. */
static Status place_time(SpecParser *parser, const Field *item, const ColumnSpec *column, bool time_first,
                         DataSchema *schema, Error *error) {
    if (column->type != TYPE_LONG && json_is_object(item->json))
        return field_error(item, error, STATUS_INVALID, "the type of %s must be long", TIME_COLUMN);
    if (time_first && item->index > 0) {
        field_format_error(item, error, STATUS_INVALID, "%s is not the first dimension", TIME_COLUMN);
        return error_hint(error, "Set forceSegmentSortByTime to false to sort by other columns first.");
    }
    for (size_t c = 1; c < schema->column_count; c++)
        names_add(parser->arena, &schema->sort_order, schema->columns[c].name);
    schema->columns[0].options = column->options;
    return column_options_check(column->options, TYPE_LONG, error) == STATUS_OK ? STATUS_OK
                                                                                : field_locate(item, error);
}

static Status add_spatial_columns(SpecParser *parser, const Field *field, DataSchema *schema, Error *error) {
    static const Key keys[] = {{"dimName"}, {"dims"}, {0}};
    Field list;
    size_t count;
    TRY(field_optional_array(field, "spatialDimensions", &list, &count, error));
    for (size_t i = 0; i < count; i++) {
        Field item = field_item(&list, i);
        ColumnSpec column = {.kind = COLUMN_DIMENSION, .type = TYPE_STRING};
        TRY(keys_check(parser, &item, keys, error));
        TRY(field_required_string(&item, "dimName", &column.name, error));
        column.field = column.name;
        TRY(spatial_parse(parser, &item, &column, error));
        TRY(column_add(parser, &item, column, schema, error));
    }
    return STATUS_OK;
}

Status dimensions_parse(SpecParser *parser, const Field *field, DataSchema *schema, Error *error) {
    TRY(keys_check(parser, field, dimensions_keys, error));
    bool time_first = true, includes_all = false, discovers_types = false;
    TRY(field_optional_bool(field, "forceSegmentSortByTime", &time_first, error));
    TRY(field_optional_bool(field, "includeAllDimensions", &includes_all, error));
    TRY(field_optional_bool(field, "useSchemaDiscovery", &discovers_types, error));
    Names exclusions;
    TRY(spec_names(parser, field, "dimensionExclusions", &exclusions, error));
    for (size_t i = 0; i < exclusions.count; i++)
        arena_append(parser->arena, schema->exclusions.items, schema->exclusions.count, exclusions.items[i]);

    Field list;
    size_t count;
    TRY(field_optional_array(field, "dimensions", &list, &count, error));
    for (size_t i = 0; i < count; i++) {
        Field item = field_item(&list, i);
        ColumnSpec column;
        TRY(parse_dimension(parser, &item, &column, error));
        column.field = column.name;
        if (strcmp(column.name, TIME_COLUMN) == 0)
            TRY(place_time(parser, &item, &column, time_first, schema, error));
        else if (names_contain(exclusions, column.name))
            return field_error(&item, error, STATUS_INVALID, "\"%.100s\" is in dimensionExclusions too",
                               column.name);
        else
            TRY(column_add(parser, &item, column, schema, error));
    }
    schema->discovery = discovers_types              ? DISCOVER_TYPES
                        : includes_all || count == 0 ? DISCOVER_STRINGS
                                                     : DISCOVER_NOTHING;
    return add_spatial_columns(parser, field, schema, error);
}
