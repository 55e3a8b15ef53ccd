#include "common/base/json.h"

static void release_json(void *json) { json_decref(json); }

json_t *json_kept(Arena *arena, json_t *json) {
    arena_defer(arena, release_json, json);
    return json;
}

const char *json_spell(Arena *arena, const json_t *json) {
    g_autofree char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    return arena_string(arena, text_of(text));
}

json_t *json_of_text(Text text) { return json_stringn(text.size ? text.data : "", text.size); }

json_t *json_of_names(Names names) {
    json_t *list = json_array();
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(list, json_string(names.items[i]));
    return list;
}

json_t *json_keys(json_t *object) {
    json_t *keys = json_array();
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        json_array_append_new(keys, json_string(json_object_iter_key(at)));
    return keys;
}

json_t *json_member(json_t *object, const char *key) {
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

void json_add(json_t *object, const char *key, json_int_t amount) {
    json_object_set_new(object, key, json_integer(json_integer_value(json_object_get(object, key)) + amount));
}
