/* users.c: `henge users` lists and changes users and their rights. */
#include <unistd.h>

#include "cli/commands.h"
#include "cli/output/table.h"
#include "common/base/text/suggest.h"

#define USERS_API "/henge/v1/users"

typedef struct {
    const char *name, *method;
    const char *suffix; /* of the user's path */
    bool takes_password, takes_rights;
} Action;

static const Action actions[] = {
    {"add", "PUT", "", true, true},
    {"grant", "POST", "/grant", false, true},
    {"revoke", "POST", "/revoke", false, true},
    {"password", "POST", "/password", true},
    {"remove", "DELETE", ""},
};

/* The option, and its key in the API. */
static const char *const lists[][2] = {{"read", "read"}, {"write", "write"}, {"lookup", "lookups"}};

static Status print_users(const Invocation *call, const json_t *users, Error *error) {
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < json_array_size(users); i++) {
        const json_t *user = json_array_get(users, i);
        json_t *row = json_pack("{s:s, s:b}", "name", member_text(user, "name"), "admin",
                                json_is_true(json_object_get(user, "admin")));
        for (size_t k = 0; k < G_N_ELEMENTS(lists); k++) {
            const json_t *patterns = json_object_get(user, lists[k][1]);
            g_autoptr(GString) text = g_string_new(NULL);
            for (size_t p = 0; p < json_array_size(patterns); p++)
                g_string_append_printf(text, "%s%s", p ? ", " : "",
                                       json_string_value(json_array_get(patterns, p)));
            json_object_set_new(row, lists[k][1], json_string(text->str));
        }
        json_array_append_new(rows, row);
    }
    return table_print(call, rows, error);
}

/* Never from an argument, which other users of the machine can see. */
static Status read_password(Invocation *call, const char **out, Error *error) {
    if (isatty(STDIN_FILENO)) {
        const char *typed = getpass("New password: ");
        *out = arena_string(&call->arena, text_of(typed ? typed : ""));
        if (g_strcmp0(*out, getpass("Once more: ")) != 0)
            return error_set(error, STATUS_INVALID, "the two passwords differ");
        return STATUS_OK;
    }
    g_auto(Buffer) input = {0};
    TRY(operand_read("-", &input, error));
    buffer_append_byte(&input, '\0');
    *out = arena_string(&call->arena, (Text){(char *)input.data, strcspn((char *)input.data, "\r\n")});
    return STATUS_OK;
}

static Status fill_body(Invocation *call, const Action *action, json_t *body, Error *error) {
    if (option_given(call, "admin"))
        json_object_set_new(body, "admin", json_true());
    for (size_t k = 0; k < G_N_ELEMENTS(lists); k++) {
        if (option_given(call, lists[k][0]))
            json_object_set_new(body, lists[k][1], json_array());
        for (const char **pattern = option_values(call, lists[k][0]); *pattern; pattern++)
            if (json_array_append_new(json_object_get(body, lists[k][1]), json_string(*pattern)) != 0)
                return error_set(error, STATUS_INVALID, "--%s is not UTF-8 text", lists[k][0]);
    }
    if (json_object_size(body) && !(action && action->takes_rights))
        return error_set(error, STATUS_INVALID, "rights go with add, grant and revoke");
    if (action && !action->takes_password && action->takes_rights && !json_object_size(body))
        return error_set(error, STATUS_INVALID, "%s needs --read, --write, --lookup or --admin",
                         action->name);
    if (!action || !action->takes_password)
        return STATUS_OK;
    const char *password;
    TRY(read_password(call, &password, error));
    if (json_object_set_new(body, "password", json_string(password)) != 0)
        return error_set(error, STATUS_INVALID, "the password is not UTF-8 text");
    return STATUS_OK;
}

static Status find_action(const Invocation *call, const Action **out, Error *error) {
    Suggestion suggestion = {.typed = call->operands[0]};
    for (*out = actions; *out < actions + G_N_ELEMENTS(actions); ++*out) {
        if (g_str_equal((*out)->name, suggestion.typed))
            return call->operand_count == 2 && *call->operands[1]
                       ? STATUS_OK
                       : error_set(error, STATUS_INVALID, "%s needs the name of a user", (*out)->name);
        suggestion_offer(&suggestion, (*out)->name);
    }
    error_format(error, STATUS_INVALID, "\"%s\" is none of add, grant, revoke, password and remove",
                 suggestion.typed);
    suggestion_hint(&suggestion, error);
    return STATUS_INVALID;
}

static Status run_users(Invocation *call, Error *error) {
    const Action *action = NULL;
    if (call->operand_count)
        TRY(find_action(call, &action, error));
    g_autoptr(json_t) body = json_object();
    g_autoptr(json_t) answer = NULL;
    TRY(fill_body(call, action, body, error));
    if (!action) {
        TRY(client_get(call->client, USERS_API, &answer, error));
        return print_users(call, answer, error);
    }
    const char *path = arena_printf(&call->arena, USERS_API "/%s%s",
                                    url_part(&call->arena, call->operands[1]), action->suffix);
    TRY(client_call(call->client, action->method, path, body, &answer, error));
    g_autoptr(json_t) changed = json_pack("[O]", answer);
    return action->takes_rights ? print_users(call, changed, error) : STATUS_OK;
}

static const Option options[] = {
    {"read", "PATTERN", "Datasources to query. `*` matches any text.", .repeats = true},
    {"write", "PATTERN", "Datasources to query, load, change and drop.", .repeats = true},
    {"lookup", "PATTERN", "Lookups to use.", .repeats = true},
    {"admin", NULL, "Everything, users and the cluster's settings included."},
    {0},
};

const Command users_command = {
    "users",
    "List users, or add, change or remove one",
    run_users,
    "[add|grant|revoke|password|remove NAME]",
    0,
    2,
    .description = "A new password is asked for on a terminal, and is otherwise the first line of standard "
                   "input. Users may set their own; all else is for admins. A change is in force on every "
                   "node when the command returns.",
    .examples = "henge users add grafana --read '*' --lookup '*'\nhenge users grant grafana --write scratch\n"
                "henge users password grafana",
    .options = options,
    .calls_cluster = true,
    .prints_table = true};
