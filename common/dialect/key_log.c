#include "common/dialect/key_log.h"

#include "common/base/text/suggest.h"

typedef struct Asked {
    const struct Asked *earlier;
    const char *key;
} Asked;

/* Keys that are taken for others, though they are spelt differently. */
static const struct {
    const char *typed, *meant;
} mix_ups[] = {
    {"where", "filter"},
    {"limit", "limitSpec"},
    {"limitSpec", "limit"},
    {"threshold", "limit"},
    {"lowerStrict", "lowerOpen"},
    {"lowerOpen", "lowerStrict"},
    {"upperStrict", "upperOpen"},
    {"upperOpen", "upperStrict"},
    {"isWhitelist", "isAllowList"},
    {"isAllowList", "isWhitelist"},
    {"extractionFunction", "extractionFn"},
    {"timeZone", "sqlTimeZone"},
};

/* Keys of Druid's that mean nothing here, and are spelt almost like one that does. */
static const char *const look_alikes[] = {"subQueryId", NULL};

/* Whoever writes one of these wants fewer rows, wherever it stands. */
static const char *const restrictions[] = {"filter", "having", "limitSpec", NULL};

void key_log_clear(KeyLog *log) {
    g_clear_pointer(&log->asked, g_hash_table_unref);
    arena_clear(&log->arena);
}

static bool includes(const Asked *asked, const char *key) {
    while (asked && strcmp(asked->key, key) != 0)
        asked = asked->earlier;
    return asked;
}

void key_log_add(KeyLog *log, const json_t *object, const char *key) {
    if (!log->asked)
        log->asked = g_hash_table_new(NULL, NULL);
    const Asked *earlier = g_hash_table_lookup(log->asked, object);
    if (includes(earlier, key))
        return;
    Asked added = {earlier, arena_string(&log->arena, text_of(key))};
    g_hash_table_insert(log->asked, (void *)object, arena_copy(&log->arena, &added, sizeof added));
}

/* The key that `object` lacks and `typed` stands for, or NULL. */
static const char *meant_key(json_t *object, const Asked *asked, const char *typed) {
    Suggestion suggestion = {.typed = typed};
    for (; asked; asked = asked->earlier) {
        if (field_has(&(Field){object}, asked->key))
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(mix_ups); i++)
            if (g_str_equal(mix_ups[i].typed, typed) && g_str_equal(mix_ups[i].meant, asked->key))
                return asked->key;
        suggestion_offer(&suggestion, asked->key);
    }
    /* A refusal needs better grounds than a hint does. */
    return suggestion.best && suggestion.distance <= (strlen(suggestion.best) < 6 ? 1 : 2) ? suggestion.best
                                                                                           : NULL;
}

static bool is_blank(const json_t *value) {
    return !json_is_number(value) && !json_is_boolean(value) &&
           json_string_length(value) + json_array_size(value) + json_object_size(value) == 0;
}

static Status check_unread(const Field *object, const Asked *asked, const char *key, Error *error) {
    const char *meant = g_strv_contains(look_alikes, key) ? NULL : meant_key(object->json, asked, key);
    if (meant) {
        field_format_error(object, error, STATUS_INVALID, "unknown key \"%.100s\"", key);
        return error_hint(error, "Did you mean \"%s\"?", meant);
    }
    return g_strv_contains(restrictions, key)
               ? field_error(object, error, STATUS_INVALID, "the key \"%s\" would have no effect", key)
               : STATUS_OK;
}

Status key_log_check(const Field *field, Error *error) {
    for (size_t i = 0; i < json_array_size(field->json); i++) {
        Field item = field_item(field, i);
        TRY(key_log_check(&item, error));
    }
    const Asked *asked = json_is_object(field->json) && field->log->asked
                             ? g_hash_table_lookup(field->log->asked, field->json)
                             : NULL;
    for (void *at = json_object_iter(field->json); asked && at; at = json_object_iter_next(field->json, at)) {
        Field child = {json_object_iter_value(at), field, json_object_iter_key(at), .log = field->log};
        if (includes(asked, child.key))
            TRY(key_log_check(&child, error));
        else if (!is_blank(child.json))
            TRY(check_unread(field, asked, child.key, error));
    }
    return STATUS_OK;
}
