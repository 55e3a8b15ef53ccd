#include "overlord/parsing/keys.h"

#include "common/base/text/suggest.h"

static const Key *find_key(const Key *keys, const char *name) {
    while (keys->name && strcmp(keys->name, name) != 0)
        keys++;
    return keys->name ? keys : NULL;
}

/* The path at which `name` has an effect, or NULL. */
static char *find_home(const Key *keys, const char *name) {
    const Key *here = find_key(keys, name);
    if (here && here->use == KEY_USED)
        return g_strdup(name);
    for (const Key *key = keys; key->name; key++) {
        g_autofree char *below = key->children ? find_home(key->children, name) : NULL;
        if (below)
            return g_strconcat(key->name, ".", below, NULL);
    }
    return NULL;
}

static Status refuse_unknown(const SpecParser *parser, const Field *object, const Key *keys, const char *name,
                             Error *error) {
    field_format_error(object, error, STATUS_INVALID, "unknown key \"%.100s\"", name);
    g_autofree char *home = strcmp(name, "type") == 0 ? NULL : find_home(parser->root_keys, name);
    if (home)
        return error_hint(error, "It belongs at %s.", home);
    Suggestion suggestion = {.typed = name};
    for (const Key *key = keys; key->name; key++)
        suggestion_offer(&suggestion, key->name);
    return suggestion_hint(&suggestion, error);
}

static bool asks_for_nothing(const json_t *value) {
    return json_is_null(value) || json_is_false(value) ||
           (json_is_array(value) && json_array_size(value) == 0) ||
           (json_is_object(value) && json_object_size(value) == 0);
}

Status keys_check(SpecParser *parser, const Field *object, const Key *keys, Error *error) {
    if (!field_present(object))
        return STATUS_OK;
    TRY(field_as_object(object, error));
    for (void *at = json_object_iter(object->json); at; at = json_object_iter_next(object->json, at)) {
        Field child = field_child(object, json_object_iter_key(at));
        const Key *key = find_key(keys, child.key);
        if (!key)
            return refuse_unknown(parser, object, keys, child.key, error);
        if (key->use == KEY_REFUSED && !asks_for_nothing(child.json))
            return field_error(object, error, STATUS_UNSUPPORTED, "Henge does not support \"%s\"", key->name);
        if (key->use != KEY_USED)
            spec_ignore(parser, &child);
    }
    return STATUS_OK;
}

void spec_ignore(SpecParser *parser, const Field *field) {
    if (!field_present(field))
        return;
    g_autofree char *path = field_path(field);
    arena_append(parser->arena, parser->ignored.items, parser->ignored.count,
                 arena_string(parser->arena, text_of(path)));
}

Status spec_refuse_any_of(const Field *field, const char *what, const char *const *names, Error *error) {
    const char *name = json_string_value(field->json);
    if (name && g_strv_contains(names, name))
        return field_error(field, error, STATUS_UNSUPPORTED, "Henge does not support the %s \"%s\"", what,
                           name);
    return STATUS_OK;
}

Status spec_names(SpecParser *parser, const Field *object, const char *key, Names *out, Error *error) {
    Field list;
    size_t count;
    TRY(field_optional_array(object, key, &list, &count, error));
    *out = (Names){arena_array(parser->arena, const char *, count), count};
    for (size_t i = 0; i < out->count; i++) {
        Field item = field_item(&list, i);
        TRY(field_as_string(&item, &out->items[i], error));
    }
    return STATUS_OK;
}

Status spec_secret(const Field *object, const char *key, const char **out, Error *error) {
    Field secret = field_child(object, key);
    if (!field_present(&secret))
        return STATUS_OK;
    Field provider = field_child(&secret, "type");
    /* The overlord's variables hold the cluster's own secrets, and a spec chooses where a secret is sent. */
    TRY(spec_refuse_any_of(&provider, "password provider", (const char *[]){"environment", NULL}, error));
    *out = json_string_value(json_is_object(secret.json) ? json_object_get(secret.json, "password")
                                                         : secret.json);
    return *out ? STATUS_OK : field_error(&secret, error, STATUS_INVALID, "expected a string");
}
