#include "common/node/auth/user_routes.h"

#include "common/base/log.h"
#include "common/catalog/document.h"
#include "common/dialect/field.h"
#include "common/node/auth/login.h"
#include "common/node/auth/password.h"
#include "common/node/http/http_server.h"

#define USERS "/henge/v1/users"

enum { BODY_LIMIT_BYTES = 1 << 20 };

static Status require_authentication(const Catalog *catalog, Error *error) {
    if (catalog)
        return STATUS_OK;
    error_format(error, STATUS_INVALID, "authentication is off, so there are no users");
    return error_hint(error, "Start every node with HENGE_ADMIN_PASSWORD.");
}

/* All but the hash. */
static json_t *describe(const User *user) {
    json_t *json = json_pack("{s:s, s:b}", "name", user->name, "admin", user->is_admin);
    for (Right right = 0; right < RIGHT_COUNT; right++) {
        json_t *list = json_array();
        for (size_t i = 0; i < user->patterns[right].count; i++)
            json_array_append_new(list, json_string(user->patterns[right].items[i]));
        json_object_set_new(json, right_keys[right], list);
    }
    return json;
}

static Status get_self(void *catalog G_GNUC_UNUSED, HttpRequest *request, Error *error G_GNUC_UNUSED) {
    return http_reply_json(request, 200, describe(http_user(request)));
}

static Status list_users(void *catalog, HttpRequest *request, Error *error) {
    TRY(require_authentication(catalog, error));
    const char **names;
    TRY(document_names(catalog, KIND_USER, request->arena, &names, error));
    g_autoptr(json_t) list = json_pack("[o]", describe(&user_admin));
    for (; *names; names++) {
        g_autoptr(json_t) document = NULL;
        TRY(user_read_json(catalog, *names, &document, NULL, error));
        if (!document) /* removed meanwhile */
            continue;
        User user;
        TRY(user_from_json(*names, document, request->arena, &user, error));
        json_array_append_new(list, describe(&user));
    }
    return http_reply_json(request, 200, g_steal_pointer(&list));
}

typedef struct {
    const char *type; /* of its commit */
    bool creates, takes_password;
    /* Changes `user` by the rights in the request's body. NULL if it has none. */
    Status (*change)(User *user, const User *given, Arena *arena, Error *error);
} UserEdit;

static size_t find_pattern(struct Patterns patterns, const char *pattern) {
    size_t i = 0;
    while (i < patterns.count && !g_str_equal(patterns.items[i], pattern))
        i++;
    return i;
}

static Status grant(User *user, const User *given, Arena *arena, Error *error G_GNUC_UNUSED) {
    user->is_admin |= given->is_admin;
    for (Right right = 0; right < RIGHT_COUNT; right++) {
        struct Patterns held = user->patterns[right], more = given->patterns[right], all = {0};
        for (size_t i = 0; i < held.count + more.count; i++) {
            const char *pattern = i < held.count ? held.items[i] : more.items[i - held.count];
            if (i < held.count || find_pattern(all, pattern) == all.count)
                arena_append(arena, all.items, all.count, pattern);
        }
        user->patterns[right] = all;
    }
    return STATUS_OK;
}

/* Taking away what was not granted is refused, since the user may still have it through a wider pattern. */
static Status revoke_rights(User *user, const User *given, Arena *arena G_GNUC_UNUSED, Error *error) {
    if (given->is_admin && !user->is_admin)
        return error_set(error, STATUS_INVALID, "the user \"%s\" is no admin", user->name);
    user->is_admin &= !given->is_admin;
    for (Right right = 0; right < RIGHT_COUNT; right++) {
        struct Patterns *held = &user->patterns[right], fewer = given->patterns[right];
        for (size_t i = 0; i < fewer.count; i++) {
            size_t at = find_pattern(*held, fewer.items[i]);
            if (at == held->count)
                return error_set(error, STATUS_INVALID, "the user \"%s\" has no pattern \"%.255s\" under %s",
                                 user->name, fewer.items[i], right_keys[right]);
            memmove(held->items + at, held->items + at + 1, (--held->count - at) * sizeof *held->items);
        }
    }
    return STATUS_OK;
}

static Status check_keys(const UserEdit *edit, json_t *body, Error *error) {
    TRY(field_as_object(&(Field){body}, error));
    for (void *at = json_object_iter(body); at; at = json_object_iter_next(body, at)) {
        const char *key = json_object_iter_key(at);
        bool is_right = g_str_equal(key, "admin");
        for (Right right = 0; right < RIGHT_COUNT; right++)
            is_right |= g_str_equal(key, right_keys[right]);
        if (is_right ? !edit->change : !edit->takes_password || !g_str_equal(key, "password"))
            return error_set(error, STATUS_INVALID, "unrecognized key \"%.100s\"", key);
    }
    return STATUS_OK;
}

static Status apply(const UserEdit *edit, HttpRequest *request, User *user, Error *error) {
    /* The parser's own message quotes the text, which may be a password. */
    Bytes text = http_body(request);
    g_autoptr(json_t) body = json_loadb((const char *)text.data, text.size, JSON_REJECT_DUPLICATES, NULL);
    if (!body)
        return error_set(error, STATUS_INVALID, "the body must be a JSON object");
    TRY(check_keys(edit, body, error));
    User given;
    TRY(user_from_json(user->name, body, request->arena, &given, error));
    if (edit->change)
        TRY(edit->change(user, &given, request->arena, error));
    if (!edit->takes_password)
        return STATUS_OK;
    const char *password = json_string_value(json_object_get(body, "password"));
    PasswordHash *hash = arena_new(request->arena, PasswordHash);
    user->hash = hash->text;
    return password_hash(password ? password : "", hash, error);
}

static Status read_user(Catalog *catalog, HttpRequest *request, bool creates, User *user, uint64_t *version,
                        Error *error) {
    TRY(require_authentication(catalog, error));
    const char *name = http_parameter(request, "name");
    if (g_str_equal(name, ADMIN_NAME))
        return error_set(error, STATUS_INVALID, "the user \"admin\" comes from the setting admin-password");
    if (!user_name_is_valid(name))
        return error_set(error, STATUS_INVALID, "a user's name is up to 128 letters, digits and . _ - @ +");
    g_autoptr(json_t) document = NULL;
    TRY(user_read_json(catalog, name, &document, version, error));
    if (document && creates)
        return error_set(error, STATUS_CONFLICT, "the user \"%s\" exists already", name);
    if (!document && !creates)
        return error_set(error, STATUS_NOT_FOUND, "there is no user \"%s\"", name);
    *user = (User){name};
    return document ? user_from_json(name, document, request->arena, user, error) : STATUS_OK;
}

static Status commit_user(Catalog *catalog, HttpRequest *request, const UserEdit *edit, Document document,
                          Error *error) {
    TRY(catalog_amend(catalog, &(Amendment){edit->type, NULL, NULL, &document, 1, .checks_versions = true},
                      NULL, error));
    log_info("changed a user", log_text("change", edit->type), log_text("user", document.name),
             log_text("by", http_user(request)->name));
    if (!edit->creates)
        g_usleep(LOGIN_FRESH_MS * 1000);
    return STATUS_OK;
}

static Status edit_user(Catalog *catalog, HttpRequest *request, const UserEdit *edit, Error *error) {
    User user;
    uint64_t version;
    TRY(read_user(catalog, request, edit->creates, &user, &version, error));
    TRY(apply(edit, request, &user, error));
    g_autoptr(json_t) stored = describe(&user);
    json_object_set_new(stored, "hash", json_string(user.hash));
    TRY(user_from_json(user.name, stored, request->arena, &user, error)); /* it must stay within the limits */
    g_autofree char *text = json_dumps(stored, JSON_COMPACT);
    TRY(commit_user(catalog, request, edit,
                    (Document){KIND_USER, user.name, bytes_of_text(text_of(text)), .version = version},
                    error));
    return http_reply_json(request, 200, describe(&user));
}

static Status put_user(void *catalog, HttpRequest *request, Error *error) {
    return edit_user(catalog, request, &(UserEdit){"create_user", true, true, grant}, error);
}

static Status post_grant(void *catalog, HttpRequest *request, Error *error) {
    return edit_user(catalog, request, &(UserEdit){"grant", .change = grant}, error);
}

static Status post_revoke(void *catalog, HttpRequest *request, Error *error) {
    return edit_user(catalog, request, &(UserEdit){"revoke", .change = revoke_rights}, error);
}

static Status post_password(void *catalog, HttpRequest *request, Error *error) {
    if (!g_str_equal(http_user(request)->name, http_parameter(request, "name")))
        TRY(user_require_admin(http_user(request), "set another user's password", error));
    return edit_user(catalog, request, &(UserEdit){"set_password", .takes_password = true}, error);
}

static Status delete_user(void *catalog, HttpRequest *request, Error *error) {
    User user;
    uint64_t version;
    TRY(read_user(catalog, request, false, &user, &version, error));
    TRY(commit_user(catalog, request, &(UserEdit){"delete_user"},
                    (Document){KIND_USER, user.name, .deleted = true, .version = version}, error));
    return http_reply_json(request, 200, describe(&user));
}

void user_routes_add(HttpServer *server, Catalog *catalog) {
    static const HttpRoute routes[] = {
        {"GET", "/henge/v1/me", PERMIT_USER, get_self},
        {"GET", USERS, PERMIT_ADMIN, list_users},
        {"PUT", USERS "/{name}", PERMIT_ADMIN, put_user, BODY_LIMIT_BYTES},
        {"DELETE", USERS "/{name}", PERMIT_ADMIN, delete_user},
        {"POST", USERS "/{name}/grant", PERMIT_ADMIN, post_grant, BODY_LIMIT_BYTES},
        {"POST", USERS "/{name}/revoke", PERMIT_ADMIN, post_revoke, BODY_LIMIT_BYTES},
        {"POST", USERS "/{name}/password", PERMIT_USER, post_password, BODY_LIMIT_BYTES},
    };
    http_server_add_routes(server, routes, G_N_ELEMENTS(routes), catalog);
}
