#include "common/sql/load/external.h"

#include "common/base/text/suggest.h"
#include "common/dialect/field.h"
#include "common/sql/request.h"

json_t *argument_json(const SqlNode *value) {
    if (value->kind == NODE_CAST) /* a parameter */
        return argument_json(value->args.items[0]);
    if (value->kind == NODE_LITERAL)
        return json_of_literal(value);
    if (!sql_node_is_call(value, "ARRAY"))
        return NULL;
    g_autoptr(json_t) list = json_array();
    for (size_t i = 0; i < value->args.count; i++)
        if (json_array_append_new(list, argument_json(value->args.items[i])) != 0)
            return NULL;
    return g_steal_pointer(&list);
}

/* Where a function's argument goes: to a key of the source or the format, or of an object in the source. */
typedef struct {
    const char *name, *key;
    enum { TO_SOURCE, TO_SOURCE_AS_LIST, TO_PROPERTIES, TO_FORMAT, TO_FUNCTION } place;
} Parameter;

#define FORMAT_PARAMETERS                                                                                    \
    {"format", "type", TO_FORMAT}, {"delimiter", "delimiter", TO_FORMAT},                                    \
        {"listDelimiter", "listDelimiter", TO_FORMAT}, {"skipHeaderRows", "skipHeaderRows", TO_FORMAT}, {    \
        0                                                                                                    \
    }

static const struct {
    const char *name, *source_type;
    const Parameter *parameters;
} functions[] = {
    {"EXTERN", NULL,
     (const Parameter[]){{"inputSource", .place = TO_FUNCTION},
                         {"inputFormat", .place = TO_FUNCTION},
                         {"signature", .place = TO_FUNCTION},
                         {0}}},
    {"INLINE", "inline", (const Parameter[]){{"data", .place = TO_FUNCTION}, FORMAT_PARAMETERS}},
    {"LOCALFILES", "local",
     (const Parameter[]){{"baseDir", "baseDir"},
                         {"filter", "filter"},
                         {"files", "files", TO_SOURCE_AS_LIST},
                         FORMAT_PARAMETERS}},
    {"HTTP", "http",
     (const Parameter[]){{"uris", "uris", TO_SOURCE_AS_LIST},
                         {"userName", "httpAuthenticationUsername"},
                         {"password", "httpAuthenticationPassword"},
                         {"headers", "requestHeaders"},
                         FORMAT_PARAMETERS}},
    {"S3", "s3",
     (const Parameter[]){{"uris", "uris", TO_SOURCE_AS_LIST},
                         {"prefixes", "prefixes", TO_SOURCE_AS_LIST},
                         {"bucket", .place = TO_FUNCTION},
                         {"paths", .place = TO_FUNCTION},
                         {"objectGlob", "objectGlob"},
                         {"accessKeyId", "accessKeyId", TO_PROPERTIES},
                         {"secretAccessKey", "secretAccessKey", TO_PROPERTIES},
                         {"sessionToken", "sessionToken", TO_PROPERTIES},
                         {"assumeRoleArn", "assumeRoleArn", TO_PROPERTIES},
                         FORMAT_PARAMETERS}},
};

static json_t *as_list(json_t *value) {
    return json_is_array(value) ? json_incref(value) : json_pack("[O]", value);
}

/* Puts those that need more than a key into `rest`. */
static Status place_argument(const TableFunction *function, size_t index, const Parameter *parameters,
                             External *out, json_t *rest, Error *error) {
    const Argument *argument = &function->arguments[index];
    const Parameter *parameter = parameters;
    Suggestion suggestion = {.typed = argument->name};
    if (!argument->name && (out->source || index >= 3))
        return error_set(error, STATUS_INVALID, "argument %zu of %s needs a name, as in format => 'csv'",
                         index + 1, function->name);
    for (; argument->name && parameter->name && g_ascii_strcasecmp(parameter->name, argument->name) != 0;
         parameter++)
        suggestion_offer(&suggestion, parameter->name);
    parameter += argument->name ? 0 : index;
    if (!parameter->name) {
        error_format(error, STATUS_INVALID, "%s has no argument \"%.100s\"", function->name, argument->name);
        return suggestion_hint(&suggestion, error);
    }
    g_autoptr(json_t) value = argument_json(argument->value);
    if (!value)
        return error_set(error, STATUS_INVALID, "the argument %s of %s must be a literal or a parameter",
                         parameter->name, function->name);
    if (parameter->place == TO_PROPERTIES && !json_object_get(out->source, "properties"))
        json_object_set_new(out->source, "properties", json_object());
    json_t *holders[] = {out->source, out->source, json_object_get(out->source, "properties"), out->format,
                         rest};
    const char *key = parameter->key ? parameter->key : parameter->name;
    if (json_object_get(holders[parameter->place], key))
        return error_set(error, STATUS_INVALID, "the argument %s of %s is given twice", parameter->name,
                         function->name);
    json_object_set_new(holders[parameter->place], key,
                        parameter->place == TO_SOURCE_AS_LIST ? as_list(value) : json_incref(value));
    return STATUS_OK;
}

static Status parse_json_argument(json_t *rest, const char *name, Arena *arena, json_t **out, Error *error) {
    const char *text = json_string_value(json_object_get(rest, name));
    if (!text)
        return error_set(error, STATUS_INVALID, "EXTERN needs its %s as a string of JSON", name);
    json_error_t problem;
    *out = json_kept(arena, json_loads(text, JSON_REJECT_DUPLICATES, &problem));
    if (*out)
        return STATUS_OK;
    /* Without the text near the mistake, which may be a secret. */
    const char *near = strstr(problem.text, " near ");
    return error_set(error, STATUS_INVALID, "the %s of EXTERN is not valid JSON: %.*s at its character %d",
                     name, near ? (int)(near - problem.text) : (int)sizeof problem.text, problem.text,
                     problem.position);
}

static Status read_signature(json_t *signature, Arena *arena, SqlColumn **columns, size_t *count,
                             Error *error) {
    Field list = {signature, .key = "signature"};
    TRY(field_as_array(&list, count, error));
    *columns = arena_zeroed(arena, SqlColumn, *count);
    for (size_t i = 0; i < *count; i++) {
        Field item = field_item(&list, i);
        const char *name;
        ValueType type;
        TRY(field_required_string(&item, "name", &(*columns)[i].name, error));
        TRY(field_required_string(&item, "type", &name, error));
        if (!type_parse(name, &type))
            return field_error(&item, error, STATUS_UNSUPPORTED, "the type \"%.100s\" is not supported",
                               name);
        (*columns)[i].type = sql_type_of_runtime(type);
    }
    return STATUS_OK;
}

static void complete_source(json_t *source, json_t *rest) {
    json_t *data = json_object_get(rest, "data"), *paths = json_object_get(rest, "paths");
    g_autoptr(json_t) items = data || paths ? as_list(data ? data : paths) : NULL;
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(json_t) objects = json_array();
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        g_autofree char *other = json_is_string(item) ? NULL : json_dumps(item, JSON_ENCODE_ANY);
        if (data)
            g_string_append_printf(lines, "%s\n", other ? other : json_string_value(item));
        else
            json_array_append_new(
                objects, json_pack("{s:O?, s:O}", "bucket", json_object_get(rest, "bucket"), "path", item));
    }
    if (items)
        json_object_set_new(source, data ? "data" : "objects",
                            data ? json_string(lines->str) : json_incref(objects));
}

/* As in Druid, the signature names the fields of delimited text by their places. */
static void complete_format(json_t *format, const SqlColumn *columns, size_t count) {
    const char *type = json_string_value(json_object_get(format, "type"));
    if (g_strcmp0(type, "csv") != 0 && g_strcmp0(type, "tsv") != 0)
        return;
    json_t *names = json_array();
    for (size_t c = 0; c < count; c++)
        json_array_append_new(names, json_string(columns[c].name));
    json_object_set_new(format, "columns", names);
}

static Status set_signature(const SqlColumn *columns, size_t count, Arena *arena, External *out,
                            Error *error) {
    if (count == 0 || count > PLAN_COLUMN_LIMIT) {
        error_format(error, STATUS_INVALID, "a table function needs from 1 to %d columns", PLAN_COLUMN_LIMIT);
        return error_hint(error, "List them after it, as in EXTEND (\"time\" VARCHAR, n BIGINT).");
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    out->signature = (Schema){arena_array(arena, SchemaColumn, count), count};
    out->types = arena_array(arena, const DeclaredType *, count);
    for (size_t c = 0; c < count; c++) {
        SqlType type = columns[c].type;
        if (!g_hash_table_add(seen, (void *)columns[c].name))
            return error_set(error, STATUS_INVALID, "the signature has the column \"%.100s\" twice",
                             columns[c].name);
        if (type == SQL_OTHER || type == SQL_DATE)
            return error_set(error, STATUS_UNSUPPORTED,
                             "the type of the column \"%.100s\" is not supported in a signature",
                             columns[c].name);
        out->signature.columns[c] = (SchemaColumn){columns[c].name, sql_types[type].runtime};
        out->types[c] =
            type < SQL_INTEGER || type == SQL_TIMESTAMP ? declared_type_find(sql_types[type].name) : NULL;
    }
    return STATUS_OK;
}

Status external_of(TableFunction *function, Arena *arena, External *out, Error *error) {
    size_t index = 0, count = function->column_count;
    while (index < G_N_ELEMENTS(functions) && !g_str_equal(functions[index].name, function->name))
        index++;
    if (index == G_N_ELEMENTS(functions)) {
        error_format(error, STATUS_INVALID, "there is no table function \"%.100s\"", function->name);
        return error_hint(error, "Use EXTERN, INLINE, LOCALFILES, HTTP or S3.");
    }
    const char *source_type = functions[index].source_type;
    *out = source_type ? (External){json_kept(arena, json_pack("{s:s}", "type", source_type)),
                                    json_kept(arena, json_object())}
                       : (External){0};
    SqlColumn **columns = &function->columns;
    function->signature = &out->signature;
    g_autoptr(json_t) rest = json_object();
    for (size_t i = 0; i < function->argument_count; i++)
        TRY(place_argument(function, i, functions[index].parameters, out, rest, error));
    if (source_type) {
        complete_source(out->source, rest);
        complete_format(out->format, *columns, count);
    } else {
        TRY(parse_json_argument(rest, "inputSource", arena, &out->source, error));
        TRY(parse_json_argument(rest, "inputFormat", arena, &out->format, error));
    }
    if (json_object_get(rest, "signature")) {
        json_t *signature;
        if (count)
            return error_set(error, STATUS_INVALID, "EXTERN has both a signature and a list of columns");
        TRY(parse_json_argument(rest, "signature", arena, &signature, error));
        TRY(read_signature(signature, arena, columns, &count, error));
    }
    return set_signature(*columns, count, arena, out, error);
}
