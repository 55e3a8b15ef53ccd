#include "common/sql/request.h"

#include "common/dialect/time_spec.h"

/* Grafana repeats a failed query unless the error has one of the names that it knows. */
static Status as_parse_failure(HttpRequest *request, Status status) {
    if (request && status == STATUS_INVALID)
        http_fail_as(request, 0, "SQL parse failed");
    return status;
}

static bool has_content_type(const HttpRequest *request, const char *type) {
    const char *header = http_header(request, "Content-Type");
    return header && g_ascii_strncasecmp(header, type, strlen(type)) == 0;
}

/* curl calls every body a form. One with a space in it has not been encoded, and its + is a plus. */
static Status read_bare_sql(Text body, bool is_form, json_t **out, Error *error) {
    if (!g_utf8_validate_len(body.data, body.size, NULL))
        return error_set(error, STATUS_INVALID, "the query is not UTF-8 text");
    g_autofree char *text = g_strchomp(g_strndup(body.data, body.size));
    g_autofree char *decoded = NULL;
    if (is_form && !strpbrk(text, " \t\r\n")) {
        decoded = g_uri_unescape_string(g_strdelimit(text, "+", ' '), NULL);
        if (!decoded || !g_utf8_validate(decoded, -1, NULL))
            return error_set(error, STATUS_INVALID, "the query is not URL-encoded UTF-8 text");
    }
    *out = json_pack("{s:s}", "query", decoded ? decoded : text);
    return STATUS_OK;
}

static Status read_document(HttpRequest *request, json_t **out, Error *error) {
    Text body = text_of_bytes(http_body(request));
    size_t start = 0;
    while (start < body.size && g_ascii_isspace(body.data[start]))
        start++;
    bool is_form = has_content_type(request, "application/x-www-form-urlencoded");
    if (start < body.size && body.data[start] != '{' && (is_form || has_content_type(request, "text/plain")))
        return read_bare_sql(body, is_form, out, error);
    return document_parse(bytes_of_text(body), "query", out, error);
}

json_t *json_of_literal(const SqlNode *literal) {
    Value value = literal->value;
    return value.is_null                  ? json_null()
           : literal->type == SQL_BOOLEAN ? json_boolean(value.as_long)
           : value.type == TYPE_LONG      ? json_integer(value.as_long)
           : value.type == TYPE_DOUBLE    ? json_real(value.as_double)
                                          : json_of_text(value.as_text);
}

Status request_read(HttpRequest *request, json_t **out, Error *error) {
    g_autoptr(json_t) document = NULL;
    TRY(read_document(request, &document, error));
    Field root = {document};
    const char *text;
    TRY(field_required_string(&root, "query", &text, error));
    g_auto(Arena) arena = {0};
    SelectItem *settings;
    size_t count;
    TRY(as_parse_failure(request, settings_parse(text_of(text), &arena, &settings, &count, error)));
    if (count > 0 && !field_has(&root, "context"))
        json_object_set_new(document, "context", json_object());
    for (size_t i = 0; i < count; i++)
        json_object_set_new(json_object_get(document, "context"), settings[i].alias,
                            json_of_literal(settings[i].value));
    if (json_is_true(json_object_get(document, "header")))
        http_add_header(request, "X-Druid-SQL-Header-Included", "yes");
    *out = g_steal_pointer(&document);
    return STATUS_OK;
}

static const SqlNode *literal_of(Arena *arena, SqlType type, Value value) {
    return sql_node_new(arena, (SqlNode){NODE_LITERAL, type, .value = value});
}

/* Of the type that its JSON has. */
static Status read_literal(const Field *field, Arena *arena, const SqlNode **out, Error *error) {
    json_t *json = field->json;
    if (!field_present(field))
        *out = literal_of(arena, SQL_NULL, value_null(TYPE_STRING));
    else if (json_is_boolean(json))
        *out = literal_of(arena, SQL_BOOLEAN, value_long(json_is_true(json)));
    else if (json_is_integer(json))
        *out = literal_of(arena, SQL_BIGINT, value_long(json_integer_value(json)));
    else if (json_is_real(json))
        *out = literal_of(arena, SQL_DOUBLE, value_double(json_real_value(json)));
    else if (json_is_string(json))
        *out = literal_of(arena, SQL_VARCHAR,
                          value_string((Text){json_string_value(json), json_string_length(json)}));
    else
        return field_mismatch(field, "a string, a number or a boolean", error);
    return STATUS_OK;
}

static Status read_array(const Field *field, Arena *arena, const SqlNode **out, Error *error) {
    SqlNode array = {NODE_CALL, .name = "ARRAY"};
    TRY(field_as_array(field, &array.args.count, error));
    array.args.items = arena_array(arena, const SqlNode *, array.args.count);
    for (size_t i = 0; i < array.args.count; i++) {
        Field item = field_item(field, i);
        TRY(read_literal(&item, arena, &array.args.items[i], error));
    }
    *out = sql_node_new(arena, array);
    return STATUS_OK;
}

/* A cast would turn a value that does not fit into a null, which matches no row. */
static Status check_fits(const Field *value, SqlType type, Error *error) {
    if (!field_present(value) || sql_is_string(type) || type == SQL_TIMESTAMP)
        return STATUS_OK;
    if (type == SQL_DATE)
        return json_is_string(value->json) ? STATUS_OK
                                           : field_mismatch(value, "a date such as \"2024-03-01\"", error);
    if (type == SQL_BOOLEAN)
        return field_as_bool(value, &(bool){false}, error);
    return sql_types[type].runtime == TYPE_LONG
               ? field_as_long(value, INT64_MIN, INT64_MAX, &(int64_t){0}, error)
               : field_as_double(value, &(double){0}, error);
}

/* It becomes a cast, so that no number is taken for an ordinal in GROUP BY or ORDER BY. */
static Status read_parameter(const Field *parameter, Arena *arena, const SqlNode **out, Error *error) {
    if (!field_present(parameter))
        return read_literal(parameter, arena, out, error);
    TRY(field_as_object(parameter, error));
    Field value = field_child(parameter, "value");
    const char *type;
    TRY(field_required_string(parameter, "type", &type, error));
    if (g_ascii_strcasecmp(type, "ARRAY") == 0)
        return read_array(&value, arena, out, error);
    SqlNode cast = {NODE_CAST, .args = {arena_new(arena, const SqlNode *), 1}};
    if (!sql_type_parse(type, &cast.type))
        return field_error(parameter, error, STATUS_INVALID, "unrecognized SQL type \"%.100s\"", type);
    TRY(check_fits(&value, cast.type, error));
    TRY(read_literal(&value, arena, cast.args.items, error));
    *out = sql_node_new(arena, cast);
    return STATUS_OK;
}

static Status read_session(const Field *root, int64_t now_ms, Session *session, Error *error) {
    Field context = field_child(root, "context");
    if (field_present(&context))
        TRY(field_as_object(&context, error));
    const char *text, *zone = NULL;
    TRY(field_required_string(root, "query", &text, error));
    *session = (Session){text_of(text), .now_ms = now_ms};
    TRY(field_optional_string(&context, "sqlTimeZone", &zone, error));
    if (zone)
        TRY(zone_find(text_of(zone), &session->zone, error));
    Field now = field_child(&context, "sqlCurrentTimestamp");
    return field_present(&now) ? instant_from_json(&now, session->zone, &session->now_ms, error) : STATUS_OK;
}

Status request_parse(const Field *root, int64_t now_ms, HttpRequest *http, Arena *arena, SqlRequest *out,
                     Error *error) {
    TRY(read_session(root, now_ms, &out->session, error));
    Field list;
    SqlNodes parameters;
    TRY(field_optional_array(root, "parameters", &list, &parameters.count, error));
    if (parameters.count > SQL_TOKEN_LIMIT / 2)
        return error_set(error, STATUS_LIMIT, "the request has more than the limit of %d parameters",
                         SQL_TOKEN_LIMIT / 2);
    parameters.items = arena_array(arena, const SqlNode *, parameters.count);
    for (size_t i = 0; i < parameters.count; i++) {
        Field parameter = field_item(&list, i);
        TRY(read_parameter(&parameter, arena, &parameters.items[i], error));
    }
    return as_parse_failure(http,
                            statement_parse(out->session.source, parameters, arena, &out->statement, error));
}
