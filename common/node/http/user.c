#include "common/node/http/user.h"

#include "common/dialect/field.h"
#include "common/expr/lookup.h"

enum { LONGEST_NAME_BYTES = 128, MOST_PATTERNS = 10000 };

const char *const right_keys[RIGHT_COUNT] = {"read", "write", "lookups"};

const User user_anyone = {"", .is_admin = true}, user_admin = {ADMIN_NAME, .is_admin = true};

static bool any_matches(struct Patterns patterns, const char *name) {
    for (size_t i = 0; i < patterns.count; i++)
        if (g_pattern_match_simple(patterns.items[i], name))
            return true;
    return false;
}

bool user_may(const User *user, Right right, const char *name) {
    return user->is_admin || any_matches(user->patterns[right], name) ||
           (right == RIGHT_READ && any_matches(user->patterns[RIGHT_WRITE], name));
}

Status user_require(const User *user, Right right, const char *name, Error *error) {
    static const char *const actions[RIGHT_COUNT] = {"read the datasource", "write the datasource",
                                                     "use the lookup"};
    if (user_may(user, right, name))
        return STATUS_OK;
    return error_set(error, STATUS_FORBIDDEN, "the user \"%s\" may not %s \"%.255s\"", user->name,
                     actions[right], name);
}

Status user_require_admin(const User *user, const char *action, Error *error) {
    return user->is_admin ? STATUS_OK : error_set(error, STATUS_FORBIDDEN, "only an admin may %s", action);
}

const char **user_filter(const User *user, Right right, const char **names) {
    const char **kept = names;
    for (const char **name = names; *name; name++)
        if (user_may(user, right, *name))
            *kept++ = *name;
    *kept = NULL;
    return names;
}

static Status find_permitted(void *user, const char *name, Arena *arena, const Lookup **out, Error *error) {
    TRY(user_require(user, RIGHT_LOOKUP, name, error));
    return builder_lookup(&(Builder){arena}, name, out, error);
}

Builder user_builder(const User *user, Arena *arena, bool default_for_null) {
    return (Builder){arena, default_for_null, .find_lookup = find_permitted, .snapshot = (void *)user};
}

bool user_name_is_valid(const char *name) {
    size_t size = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-@+");
    return size && size <= LONGEST_NAME_BYTES && !name[size];
}

static Status read_patterns(const Field *root, const char *key, Arena *arena, struct Patterns *out,
                            Error *error) {
    Field list;
    TRY(field_optional_array(root, key, &list, &out->count, error));
    if (out->count > MOST_PATTERNS)
        return field_error(&list, error, STATUS_LIMIT, "more patterns than the limit of %d", MOST_PATTERNS);
    out->items = arena_array(arena, const char *, out->count);
    for (size_t i = 0; i < out->count; i++) {
        Field item = field_item(&list, i);
        const char *pattern;
        TRY(field_as_string(&item, &pattern, error));
        if (!*pattern)
            return field_mismatch(&item, "a name or a pattern", error);
        out->items[i] = arena_string(arena, text_of(pattern));
    }
    return STATUS_OK;
}

Status user_from_json(const char *name, json_t *document, Arena *arena, User *out, Error *error) {
    Field root = {document};
    const char *hash = "";
    *out = (User){arena_string(arena, text_of(name))};
    TRY(field_optional_bool(&root, "admin", &out->is_admin, error));
    TRY(field_optional_string(&root, "hash", &hash, error));
    out->hash = arena_string(arena, text_of(hash));
    for (Right right = 0; right < RIGHT_COUNT; right++)
        TRY(read_patterns(&root, right_keys[right], arena, &out->patterns[right], error));
    return STATUS_OK;
}

Status user_read_json(Catalog *catalog, const char *name, json_t **out, uint64_t *version, Error *error) {
    g_auto(Arena) arena = {0};
    Document document;
    TRY(document_read(catalog, KIND_USER, name, &arena, &document, error));
    if (version)
        *version = document.version;
    *out = NULL;
    return document.value.size ? document_parse(document.value, "stored user", out, error) : STATUS_OK;
}
