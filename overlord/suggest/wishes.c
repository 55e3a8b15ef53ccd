#include "overlord/suggest/wishes.h"

static const Key keys[] = {
    {"inputSource"},
    {"dataSource"},
    {"format"},
    {"delimiter"},
    {"header"},
    {"columns"},
    {"timeColumn"},
    {"timeFormat"},
    {"timeZone"},
    {"noTime"},
    {"types"},
    {"exclude"},
    {"decimalComma"},
    {"segmentGranularity"},
    {"wholeInput"},
    {"intervalsBy"},
    {"replaceBy"},
    {"backslashes"},
    {0},
};

static Status parse_choice(const Field *request, const char *key, Choice *out, Error *error) {
    bool yes = false;
    TRY(field_optional_bool(request, key, &yes, error));
    *out = !field_has(request, key) ? CHOICE_OPEN : yes ? CHOICE_YES : CHOICE_NO;
    return STATUS_OK;
}

static Status parse_types(const Field *request, json_t **out, Error *error) {
    static const char *const names[] = {"string", "long", "double", "float", "auto"};
    Field types = field_child(request, "types");
    if (!field_present(&types))
        return STATUS_OK;
    TRY(field_as_object(&types, error));
    *out = types.json;
    for (void *at = json_object_iter(*out); at; at = json_object_iter_next(*out, at)) {
        Field type = field_child(&types, json_object_iter_key(at));
        size_t index;
        TRY(field_choose(&type, "column type", names, &index, error));
        json_string_set(type.json, names[index]);
    }
    return STATUS_OK;
}

Status wishes_parse(json_t *request, Arena *arena, Wishes *out, Error *error) {
    static const char *const formats[] = {"csv", "tsv", "json", "parquet"};
    SpecParser parser = {arena, .root_keys = keys};
    Field root = {request}, source = field_child(&root, "inputSource"), format = field_child(&root, "format");
    *out = (Wishes){source.json};
    TRY(keys_check(&parser, &root, keys, error));
    TRY(field_as_object(&source, error));
    if (field_present(&format)) {
        size_t index;
        TRY(field_choose(&format, "format", formats, &index, error));
        out->format = formats[index];
    }
    const struct {
        const char *key, **value;
    } texts[] = {{"dataSource", &out->datasource},  {"delimiter", &out->delimiter},
                 {"timeColumn", &out->time_column}, {"timeFormat", &out->time_format},
                 {"timeZone", &out->time_zone},     {"segmentGranularity", &out->granularity},
                 {"replaceBy", &out->replace_by},   {"backslashes", &out->backslashes}};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        TRY(field_optional_string(&root, texts[i].key, texts[i].value, error));
    out->intervals_by = field_has(&root, "intervalsBy") ? json_object_get(request, "intervalsBy") : NULL;
    TRY(parse_choice(&root, "header", &out->header, error));
    TRY(parse_choice(&root, "decimalComma", &out->decimal_comma, error));
    TRY(field_optional_bool(&root, "noTime", &out->no_time, error));
    TRY(field_optional_bool(&root, "wholeInput", &out->whole_input, error));
    TRY(spec_names(&parser, &root, "columns", &out->columns, error));
    TRY(spec_names(&parser, &root, "exclude", &out->excluded, error));
    if (out->delimiter && !*out->delimiter)
        return error_set(error, STATUS_INVALID, "the delimiter is empty");
    if (out->no_time && (out->time_column || out->time_format || out->time_zone))
        return error_set(error, STATUS_INVALID, "a load without a time takes no time column, format or zone");
    return parse_types(&root, &out->types, error);
}

/* A value may have been cut within a character. */
G_GNUC_PRINTF(1, 0) static json_t *sentence(const char *format, va_list arguments) {
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    return json_string(valid);
}

void remarks_ask(Remarks *remarks, const char *key, json_t *choices, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(remarks->questions,
                          json_pack("{s:o, s:s, s:o}", "message", sentence(format, arguments), "key", key,
                                    "choices", choices ? choices : json_array()));
    va_end(arguments);
}

void remarks_note(Remarks *remarks, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(remarks->notes, sentence(format, arguments));
    va_end(arguments);
}
