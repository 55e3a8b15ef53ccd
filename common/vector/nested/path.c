#include "common/vector/nested/path.h"

#include "common/base/text/json_text.h"

static bool take(Text *rest, const char *prefix) {
    size_t size = strlen(prefix);
    if (rest->size < size || memcmp(rest->data, prefix, size) != 0)
        return false;
    *rest = text_from(*rest, size);
    return true;
}

/* Takes what comes before `closing`, and that too. */
static bool take_until(Text *rest, const char *closing, Text *out) {
    size_t end = text_find(*rest, 0, text_of(closing));
    if (end == NOT_IN_TEXT)
        return false;
    *out = (Text){rest->data, end};
    *rest = text_from(*rest, end + strlen(closing));
    return true;
}

static bool take_name(Text *rest, const char *closing, Buffer *out) {
    Text name;
    if (!take_until(rest, closing, &name))
        return false;
    document_put_string(out, name);
    return true;
}

static bool take_index(Text *rest, Buffer *out) {
    Text digits;
    int64_t index;
    if (!take_until(rest, "]", &digits) || !long_parse(digits, &index))
        return false;
    document_put_long(out, index);
    return true;
}

static bool take_step(Text *rest, bool as_jq, Buffer *out) {
    if (take(rest, as_jq ? "[\"" : "['"))
        return take_name(rest, as_jq ? "\"]" : "']", out);
    if (take(rest, "["))
        return take_index(rest, out);
    if (as_jq && take(rest, ".\""))
        return take_name(rest, "\"", out);
    if (as_jq && take(rest, "?"))
        return true;
    if (!take(rest, "."))
        return false;
    size_t size = 0;
    while (size < rest->size && rest->data[size] != '.' && rest->data[size] != '[' &&
           !(as_jq && rest->data[size] == '?'))
        size++;
    Text name = {rest->data, size};
    *rest = text_from(*rest, size);
    if (size)
        document_put_string(out, name);
    /* Two dots and a star would ask for many values. */
    return size ? !text_equal(name, text_of("*")) : rest->size == 0 || rest->data[0] == '[';
}

Status path_from_text(Text text, bool as_jq, Buffer *out, Error *error) {
    Text rest = text;
    bool valid = as_jq ? text.size && text.data[0] == '.' : take(&rest, "$");
    while (valid && rest.size)
        valid = take_step(&rest, as_jq, out);
    if (valid)
        return STATUS_OK;
    error_format(error, STATUS_INVALID, "\"%.*s\" is not a path to one value", TEXT_SHOWN(text));
    return error_hint(error, "Write it like %s.", as_jq ? ".a.\"b c\"[0]" : "$.a['b c'][0]");
}

void path_print_step(Buffer *out, Text step, Arena *arena) {
    if (document_kind(step) != DOCUMENT_STRING) {
        buffer_append_byte(out, '[');
        json_write_long(out, document_long(step));
        buffer_append_byte(out, ']');
        return;
    }
    Text name = document_string(step, arena);
    bool is_plain = name.size > 0 && !text_equal(name, text_of("*"));
    for (size_t i = 0; i < name.size; i++)
        is_plain &= !strchr(".'\"[]", name.data[i]);
    buffer_append_string(out, is_plain ? "." : "['");
    buffer_append_text(out, name);
    buffer_append_string(out, is_plain ? "" : "']");
}

/* These return all from the start of the value on, so that only what comes before it is measured. */

static Text find_member(Text items, Text wanted) {
    for (Text name, value; document_next(&items, &name); document_next(&items, &value))
        if (text_equal(name, wanted))
            return items;
    return (Text){0};
}

static Text find_item(Text items, int64_t index) {
    Text item;
    index += index < 0 ? (int64_t)document_count(items) : 0;
    while (index > 0 && document_next(&items, &item))
        index--;
    return index == 0 ? items : (Text){0};
}

Text document_find(Text document, Text path) {
    if (path.size == 0)
        return document;
    for (Text step; document_next(&path, &step);) {
        bool is_name = document_kind(step) == DOCUMENT_STRING;
        if (document_kind(document) != (is_name ? DOCUMENT_OBJECT : DOCUMENT_ARRAY))
            return (Text){0};
        Text items = document_items(document);
        document = is_name ? find_member(items, step) : find_item(items, document_long(step));
    }
    Text value = {0};
    document_next(&document, &value);
    return value;
}
