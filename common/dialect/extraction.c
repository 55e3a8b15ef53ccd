/* extraction.c: each step takes and gives nulls as they are, and the null mode is applied around them all. */
#include "common/dialect/extraction.h"

#include "common/dialect/search.h"
#include "common/dialect/time_spec.h"
#include "common/expr/functions/bucket.h"
#include "common/expr/functions/time.h"
#include "common/expr/lookup.h"

#define CALL(...) expr_call_as_is(builder, __VA_ARGS__)
#define STEP(name)                                                                                           \
    static Status name(Builder *builder, const Field *spec G_GNUC_UNUSED, const Expr **value,                \
                       Error *error G_GNUC_UNUSED)

static const Expr *json_literal(Builder *builder, json_t *json) {
    return expr_constant(builder, value_string((Text){json_string_value(json), json_string_length(json)}));
}

typedef struct {
    const char *name;
    Status (*apply)(Builder *builder, const Field *spec, const Expr **value,
                    Error *error); /* NULL if lacking */
    bool takes_numbers;            /* it gets a number or a time as it is, and not as text */
} Step;

static const Expr *unless_empty(Builder *builder, const Expr *text) {
    return CALL("null_if", text, expr_string(builder, ""));
}

STEP(regex) {
    const Expr *pattern;
    const char *replacement = NULL;
    bool replaces = false;
    int64_t index = 1;
    TRY(string_from_json(builder, spec, "expr", &pattern, error));
    TRY(field_optional_long(spec, "index", 0, INT32_MAX, &index, error));
    TRY(field_optional_bool(spec, "replaceMissingValue", &replaces, error));
    TRY(field_optional_string(spec, "replaceMissingValueWith", &replacement, error));
    const Expr *text = expr_or_default(builder, *value);
    *value = CALL("case", CALL("regexp_like", text, pattern),
                  CALL("regexp_extract", text, pattern, expr_long(builder, index)), expr_long(builder, 1),
                  replaces ? expr_string(builder, replacement) : text);
    return STATUS_OK;
}

STEP(partial) {
    const Expr *pattern;
    TRY(string_from_json(builder, spec, "expr", &pattern, error));
    *value = CALL("case", CALL("regexp_like", *value, pattern), *value);
    return STATUS_OK;
}

STEP(search_query) {
    Field query = field_child(spec, "query");
    const Expr *matches;
    TRY(search_spec_from_json(builder, &query, *value, &matches, error));
    *value = CALL("case", matches, *value);
    return STATUS_OK;
}

STEP(substring) {
    Field start = field_child(spec, "index");
    int64_t index, length = -1;
    TRY(field_as_long(&start, 0, INT32_MAX, &index, error));
    TRY(field_optional_long(spec, "length", 1, INT32_MAX, &length, error));
    *value = CALL("substring", *value, expr_long(builder, index), expr_long(builder, length));
    return STATUS_OK;
}

STEP(length) {
    *value = CALL("to_string", CALL("coalesce", CALL("strlen", *value), expr_long(builder, 0)));
    return STATUS_OK;
}

STEP(time_format) {
    const char *pattern = NULL, *locale = NULL;
    bool as_millis = false;
    TimeZone *zone;
    Granularity granularity = GRANULARITY_NONE;
    Field rounding = field_child(spec, "granularity");
    TRY(field_optional_string(spec, "format", &pattern, error));
    TRY(field_optional_string(spec, "locale", &locale, error));
    TRY(field_optional_bool(spec, "asMillis", &as_millis, error));
    TRY(zone_from_json(spec, &zone, error));
    if (field_present(&rounding))
        TRY(granularity_from_json(&rounding, &granularity, error));
    Builder plain = *builder;
    plain.default_for_null = false;
    const Expr *instant = (*value)->type == TYPE_STRING && !as_millis
                              ? expr_time_parse(&plain, *value, NULL, NULL, true)
                              : *value;
    instant = expr_bucket_start(&plain, instant, &granularity);
    *value = as_millis && !pattern ? expr_cast(&plain, instant, TYPE_STRING)
                                   : expr_time_format(&plain, instant, pattern, locale, zone);
    builder->error = plain.error;
    return STATUS_OK;
}

/* Without "joda" a pattern is SimpleDateFormat's, of which most letters mean the same. */
static Status read_pattern(const Field *spec, const char *key, const char **out, Error *error) {
    bool joda = false, quoted = false;
    TRY(field_optional_bool(spec, "joda", &joda, error));
    TRY(field_required_string(spec, key, out, error));
    for (const char *at = *out; *at && !joda; at++) {
        quoted ^= *at == '\'';
        if (quoted || !g_ascii_isalpha(*at) ||
            (strchr("GyMdDEaHhKkmsSzZ", *at) && !g_str_has_prefix(at, "ZZ")))
            continue;
        Field field = field_child(spec, key);
        field_format_error(&field, error, STATUS_UNSUPPORTED,
                           "the letter %c of SimpleDateFormat is not supported", *at);
        error_hint(error, "Set \"joda\" to true, and use a Joda pattern.");
        return STATUS_UNSUPPORTED;
    }
    return STATUS_OK;
}

STEP(time_reformat) {
    const char *from, *to;
    TRY(read_pattern(spec, "timeFormat", &from, error));
    TRY(read_pattern(spec, "resultFormat", &to, error));
    Builder plain = *builder;
    plain.default_for_null = false;
    const Expr *written =
        expr_time_format(&plain, expr_time_parse(&plain, *value, from, NULL, false), to, NULL, NULL);
    builder->error = plain.error;
    *value = CALL("coalesce", written, unless_empty(builder, *value));
    return STATUS_OK;
}

static Status read_map(Builder *builder, const Field *spec, const Expr **value, Error *error) {
    Field lookup = field_child(spec, "lookup"), map = field_child(&lookup, "map");
    const char *type, *key;
    *value = CALL("coalesce", *value, expr_string(builder, "")); /* the key of a null */
    /* An extraction function names a registered one with "lookup", and a dimension spec with "name". */
    const char *name =
        json_string_value(field_present(&lookup) ? lookup.json : field_child(spec, "name").json);
    if (name) {
        *value = expr_empty_as_null(builder, expr_lookup(builder, *value, name));
        return STATUS_OK;
    }
    TRY(field_as_object(&lookup, error));
    TRY(field_required_string(&lookup, "type", &type, error));
    if (!g_str_equal(type, "map"))
        return field_error(&lookup, error, STATUS_UNSUPPORTED, "a lookup of type \"%.100s\" is not supported",
                           type);
    TRY(field_as_object(&map, error));
    ExprList args = {0};
    expr_list_add(builder, &args, *value);
    json_t *mapped;
    json_object_foreach(map.json, key, mapped) {
        Field entry = {mapped, &map, key};
        if (!json_is_string(mapped) && !json_is_null(mapped))
            return field_mismatch(&entry, "a string", error);
        expr_list_add(builder, &args, expr_string(builder, key));
        expr_list_add(builder, &args,
                      json_is_null(mapped) ? expr_string(builder, NULL) : json_literal(builder, mapped));
    }
    *value = expr_empty_as_null(builder, expr_apply_as_is(builder, "map_lookup", args.items, args.count));
    return STATUS_OK;
}

STEP(lookup) {
    bool retains = false;
    const char *replacement = "";
    TRY(field_optional_bool(spec, "retainMissingValue", &retains, error));
    TRY(field_optional_string(spec, "replaceMissingValueWith", &replacement, error));
    if (retains && *replacement)
        return field_error(spec, error, STATUS_INVALID,
                           "retainMissingValue and replaceMissingValueWith cannot both be set");
    const Expr *input = *value;
    TRY(read_map(builder, spec, value, error));
    if (retains || *replacement)
        *value = CALL("coalesce", *value, retains ? input : expr_string(builder, replacement));
    return STATUS_OK;
}

STEP(string_format) {
    enum { NULL_STRING, EMPTY_STRING, RETURN_NULL };
    static const char *const handlings[] = {"nullString", "emptyString", "returnNull"};
    size_t handling = NULL_STRING;
    Field field = field_child(spec, "nullHandling");
    if (field_present(&field))
        TRY(field_choose(&field, "null handling", handlings, &handling, error));
    const Expr *pattern, *text = *value;
    TRY(string_from_json(builder, spec, "format", &pattern, error));
    *value = CALL("format", pattern,
                  handling == EMPTY_STRING ? CALL("coalesce", text, expr_string(builder, "")) : text);
    if (handling == RETURN_NULL)
        *value = CALL("case", CALL("not", CALL("is_null", text)), *value);
    return STATUS_OK;
}

/* Only Turkish, Azerbaijani and Lithuanian have rules of their own. */
static Status change_case(Builder *builder, const Field *spec, const char *function, const Expr **value,
                          Error *error) {
    const char *locale = "";
    TRY(field_optional_string(spec, "locale", &locale, error));
    *value = g_regex_match_simple("^(tr|az|lt)([-_]|$)", locale, G_REGEX_CASELESS, 0)
                 ? CALL(arena_printf(builder->arena, "%s_in_locale", function), *value,
                        expr_string(builder, locale))
                 : CALL(function, *value);
    return STATUS_OK;
}

STEP(upper) { return change_case(builder, spec, "upper", value, error); }
STEP(lower) { return change_case(builder, spec, "lower", value, error); }

STEP(bucket) {
    double size = 1, offset = 0;
    Field size_field = field_child(spec, "size"), offset_field = field_child(spec, "offset");
    if (field_present(&size_field))
        TRY(field_as_double(&size_field, &size, error));
    if (field_present(&offset_field))
        TRY(field_as_double(&offset_field, &offset, error));
    if (!(size > 0))
        return field_mismatch(&size_field, "a positive number", error);
    const Expr *width = expr_double(builder, size), *origin = expr_double(builder, offset);
    const Expr *index = CALL("floor", CALL("divide", CALL("subtract", *value, origin), width));
    const Expr *start = CALL("add", CALL("multiply", index, width), origin), *whole = CALL("to_long", start);
    *value = CALL("case", CALL("equal", start, whole), CALL("to_string", whole), expr_long(builder, 1),
                  CALL("to_string", start));
    return STATUS_OK;
}

STEP(identity) {
    *value = expr_cast_as_is(builder, *value, TYPE_STRING);
    return STATUS_OK;
}

static Status apply_step(Builder *builder, const Field *spec, bool is_time, const Expr **value, Error *error);

static Status apply_cascade(Builder *builder, const Field *spec, bool is_time, const Expr **value,
                            Error *error) {
    Field steps = field_child(spec, "extractionFns");
    size_t count;
    TRY(field_as_array(&steps, &count, error));
    if (count == 0)
        return field_mismatch(&steps, "at least one extraction function", error);
    for (size_t i = 0; i < count; i++) {
        Field step = field_item(&steps, i);
        TRY(apply_step(builder, &step, is_time && i == 0, value, error));
    }
    return STATUS_OK;
}

static const Step steps[] = {
    {"cascade"},
    {"regex", regex},
    {"partial", partial},
    {"searchQuery", search_query},
    {"substring", substring},
    {"strlen", length},
    {"timeFormat", time_format, .takes_numbers = true},
    {"time", time_reformat},
    {"lookup", lookup},
    {"stringFormat", string_format},
    {"upper", upper},
    {"lower", lower},
    {"bucket", bucket, .takes_numbers = true},
    {"identity", identity, .takes_numbers = true},
    {"javascript"},
    {"registeredLookup", lookup},
};

static Status apply_step(Builder *builder, const Field *spec, bool is_time, const Expr **value,
                         Error *error) {
    TRY(field_as_object(spec, error));
    Field type = field_child(spec, "type");
    size_t row;
    TRY(field_choose(&type, "extraction function", steps, &row, error));
    const Step *step = &steps[row];
    if (g_str_equal(step->name, "cascade"))
        return apply_cascade(builder, spec, is_time, value, error);
    if (!step->apply)
        return field_error(spec, error, STATUS_UNSUPPORTED, "the extraction function \"%s\" is not supported",
                           step->name);
    if (!step->takes_numbers)
        *value = is_time ? expr_time_format(builder, *value, NULL, NULL, NULL)
                         : expr_cast_as_is(builder, *value, TYPE_STRING);
    if (!is_time)
        *value = expr_empty_as_null(builder, *value);
    TRY(step->apply(builder, spec, value, error));
    return spec_check(builder, spec, error);
}

Status extraction_from_json(Builder *builder, const Field *spec, const Expr *input, bool input_is_time,
                            const Expr **out, Error *error) {
    TRY(builder_check(builder, error));
    TRY(apply_step(builder, spec, input_is_time, &input, error));
    *out = expr_or_default(builder, input);
    return builder_check(builder, error);
}
