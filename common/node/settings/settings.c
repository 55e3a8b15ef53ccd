/* settings.c: gathers settings from flags, variables and the config file, and fills in the defaults. */
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/text/bom.h"
#include "common/base/text/suggest.h"
#include "common/node/address.h"
#include "common/node/settings/machine.h"
#include "common/node/settings/settings_table.h"

#define VARIABLE_PREFIX "HENGE_"
#define FILE_SUFFIX "-file"

/* From the weakest to the strongest. They are read the other way round. */
typedef enum { FROM_DEFAULT, FROM_CONFIG, FROM_VARIABLE, FROM_FLAG } Source;

struct GivenSettings {
    Arena arena;
    struct Given {
        Source source;
        const char *text;
    } * rows;
};

static const struct {
    const char *name;
    int port;
} roles[] = {[ROLE_COORDINATOR] = {"coordinator", 8081},
             [ROLE_OVERLORD] = {"overlord", 8090},
             [ROLE_HISTORICAL] = {"historical", 8083},
             [ROLE_BROKER] = {"broker", 8082},
             [ROLE_UP] = {"up", 8082}};

const char *role_name(Role role) { return roles[role].name; }
int role_default_port(Role role) { return roles[role].port; }

char *setting_variable(const char *name) {
    g_autofree char *upper = g_ascii_strup(name, -1);
    return g_strconcat(VARIABLE_PREFIX, g_strdelimit(upper, "-", '_'), NULL);
}

/* What a name stands for: a setting, or the file that holds a secret one. */
typedef struct {
    const Setting *setting;
    bool in_file;
} Key;

static Status find_key(const char *name, Key *key, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        bool in_file = setting->kind == SETTING_SECRET && g_str_has_prefix(name, setting->name) &&
                       g_str_equal(name + strlen(setting->name), FILE_SUFFIX);
        if (in_file || g_str_equal(name, setting->name) || g_strcmp0(name, setting->druid_key) == 0) {
            *key = (Key){setting, in_file};
            return STATUS_OK;
        }
        suggestion_offer(&suggestion, setting->name);
    }
    error_format(error, STATUS_INVALID, "there is no setting \"%s\"", name);
    suggestion_hint(&suggestion, error);
    return STATUS_INVALID;
}

static struct Given *given_of(const Settings *settings, const Setting *setting) {
    return &settings->given->rows[setting - setting_table];
}

/* Reads a text file as an editor may have saved it. */
static Status read_text(Arena *arena, const char *path, char **out, Error *error) {
    g_auto(Buffer) content = {0};
    if (file_read(path, &content, error) != STATUS_OK)
        return error->status = STATUS_INVALID;
    if (!g_utf8_validate_len((char *)content.data, content.size, NULL))
        return error_set(error, STATUS_INVALID, "%s is not UTF-8 text", path);
    char *text = arena_string(arena, text_of_bytes(buffer_bytes(&content)));
    *out = text + bom_size(buffer_bytes(&content));
    return STATUS_OK;
}

static void add_private_path(Settings *settings, const char *path) {
    g_autofree char *folder = g_get_current_dir();
    if (path)
        settings->private_paths = arena_printf(&settings->given->arena, "%s\n%s/%s", settings->private_paths,
                                               g_path_is_absolute(path) ? "" : folder, path);
}

static Status give(Settings *settings, Key key, Source source, const char *text, Error *error) {
    Arena *arena = &settings->given->arena;
    struct Given *given = given_of(settings, key.setting);
    if (key.in_file)
        add_private_path(settings, text);
    if (given->source > source)
        return STATUS_OK;
    if (given->source == FROM_CONFIG && key.setting->kind != SETTING_PATHS)
        return error_set(error, STATUS_INVALID, "it is set twice");
    if (key.in_file) {
        char *content;
        TRY(read_text(arena, text, &content, error));
        text = g_strstrip(content);
    }
    *given = (struct Given){source, arena_string(arena, text_of(text))};
    return setting_parse(key.setting, text, arena, settings, error);
}

static Status read_flags(Role role, int argc, char **argv, Settings *settings, Error *error) {
    for (int i = 1; i < argc; i++) {
        if (g_str_equal(argv[i], "--help") || g_str_equal(argv[i], "-h")) {
            settings_print_help(role);
            exit(EXIT_SUCCESS);
        }
        if (g_str_equal(argv[i], "--version")) {
            settings_print_version();
            exit(EXIT_SUCCESS);
        }
        if (!g_str_has_prefix(argv[i], "--"))
            return error_set(error, STATUS_INVALID, "expected an option, but found \"%s\"", argv[i]);
        size_t name_length = strcspn(argv[i] + 2, "=");
        g_autofree char *name = g_strndup(argv[i] + 2, name_length);
        const char *value = argv[i][2 + name_length] ? argv[i] + 3 + name_length : NULL;
        Key key;
        TRY(find_key(name, &key, error));
        if (!setting_applies(key.setting, role))
            return error_set(error, STATUS_INVALID, "--%s is not a setting of the %s", name, role_name(role));
        if (!value && key.setting->kind == SETTING_SWITCH)
            value = "true";
        if (!value && (i + 1 == argc || g_str_has_prefix(argv[i + 1], "--")))
            return error_set(error, STATUS_INVALID, "--%s needs a value", name);
        if (give(settings, key, FROM_FLAG, value ? value : argv[++i], error) != STATUS_OK)
            return error_prefix(error, "--%s", name);
    }
    return STATUS_OK;
}

/* Colons separate the paths of a list. Within a path they, and backslashes, follow a backslash. */
static Status give_list(Settings *settings, Key key, const char *list, Error *error) {
    g_autoptr(GString) path = g_string_new(NULL);
    for (const char *at = list;; at++) {
        if (*at && *at != ':') {
            g_string_append_c(path, *at == '\\' && at[1] ? *++at : *at);
            continue;
        }
        if (path->len)
            TRY(give(settings, key, FROM_VARIABLE, path->str, error));
        if (!*at)
            return STATUS_OK;
        g_string_truncate(path, 0);
    }
}

static char *join_list(char **paths) {
    GString *list = g_string_new(NULL);
    for (char **path = paths; *path; path++) {
        g_autoptr(GString) escaped = g_string_new(*path);
        g_string_replace(escaped, "\\", "\\\\", 0);
        g_string_replace(escaped, ":", "\\:", 0);
        g_string_append_printf(list, "%s%s", list->len ? ":" : "", escaped->str);
    }
    return g_string_free(list, false);
}

static Status read_variables(Settings *settings, Error *error) {
    g_auto(GStrv) variables = g_listenv();
    for (char **variable = variables; *variable; variable++) {
        const char *value = g_getenv(*variable);
        if (!g_str_has_prefix(*variable, VARIABLE_PREFIX) || !value || !*value)
            continue;
        g_autofree char *name = g_ascii_strdown(*variable + strlen(VARIABLE_PREFIX), -1);
        Key key;
        /* Other programs share the prefix, so only what looks like a slip is worth a word. */
        if (find_key(g_strdelimit(name, "_", '-'), &key, error) != STATUS_OK) {
            if (error->hint[0])
                log_warning("a variable names no setting", log_text("variable", *variable),
                            log_text("hint", error->hint));
            continue;
        }
        Status status = key.setting->kind == SETTING_PATHS ? give_list(settings, key, value, error)
                                                           : give(settings, key, FROM_VARIABLE, value, error);
        if (status != STATUS_OK)
            return error_prefix(error, "%s", *variable);
    }
    return STATUS_OK;
}

static Status read_config_line(Settings *settings, char *line, Error *error) {
    if (!*line || *line == '#')
        return STATUS_OK;
    char *value = strchr(line, '=');
    if (!value)
        return error_set(error, STATUS_INVALID, "expected `key = value`");
    *value++ = '\0';
    const char *name = g_strstrip(line);
    /* A comment may follow a space. Quotes keep such a # in the value. */
    g_autoptr(GRegex) form = g_regex_new("^\\s*(?|\"(.*?)\"|'(.*?)'|(.*?))(?:\\s+#.*|\\s*)$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *text = g_regex_match(form, value, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    Key key;
    TRY(find_key(name, &key, error));
    if (key.setting->offset == offsetof(Settings, config))
        return error_set(error, STATUS_INVALID, "a config file cannot name another");
    if (give(settings, key, FROM_CONFIG, text ? text : value, error) != STATUS_OK)
        return error_prefix(error, "%s", name);
    return STATUS_OK;
}

static Status read_config(Settings *settings, Error *error) {
    char *text;
    TRY(read_text(&settings->given->arena, settings->config, &text, error));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (size_t i = 0; lines[i]; i++)
        if (read_config_line(settings, g_strstrip(lines[i]), error) != STATUS_OK)
            return error_prefix(error, "%s, line %zu", settings->config, i + 1);
    return STATUS_OK;
}

static const char *keep(Settings *settings, char *string) {
    arena_defer(&settings->given->arena, g_free, string);
    return string;
}

static void derive_defaults(Role role, Settings *settings) {
    const char *data = keep(settings, g_canonicalize_filename("henge-data", NULL));
    if (!settings->dir)
        settings->dir =
            role == ROLE_UP ? data : keep(settings, g_build_filename(data, role_name(role), NULL));
    if (!settings->deep_storage)
        settings->deep_storage =
            keep(settings, g_build_filename(role == ROLE_UP ? settings->dir : data, "deep", NULL));
    if (!settings_given(settings, "port"))
        settings->port = role_default_port(role);
    if (!settings->advertise)
        settings->advertise = keep(settings, address_to_advertise(settings->listen));
    Allowance allowance = machine_allowance();
    if (!settings->memory_bytes)
        settings->memory_bytes = allowance.memory_bytes / 2;
    if (!settings->threads)
        settings->threads = allowance.core_count;
    if (!settings->query_slots)
        settings->query_slots = CLAMP(settings->memory_bytes / (4 << 20), 8, 256);
}

Status settings_load(Role role, int argc, char **argv, Settings *settings, Error *error) {
    *settings = (Settings){.given = g_new0(struct GivenSettings, 1)};
    Arena *arena = &settings->given->arena;
    settings->given->rows = arena_zeroed(arena, struct Given, setting_count);
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        if (setting->kind == SETTING_PATHS)
            *(char ***)((char *)settings + setting->offset) = arena_new(arena, char *);
        if (setting->fallback)
            TRY(setting_parse(setting, setting->fallback, arena, settings, error));
    }
    const char *inherited = g_getenv(PRIVATE_PATHS_VARIABLE);
    settings->private_paths = inherited ? inherited : "";
    TRY(read_flags(role, argc, argv, settings, error));
    TRY(read_variables(settings, error));
    if (settings->config)
        TRY(read_config(settings, error));
    add_private_path(settings, settings->config);
    add_private_path(settings, settings->tls_key);
    derive_defaults(role, settings);
    return STATUS_OK;
}

void settings_clear(Settings *settings) {
    if (settings->given)
        arena_clear(&settings->given->arena);
    g_free(settings->given);
    *settings = (Settings){0};
}

bool settings_given(const Settings *settings, const char *name) {
    Key key;
    Error error;
    if (find_key(name, &key, &error) != STATUS_OK)
        g_error("%s", error.message);
    return given_of(settings, key.setting)->source != FROM_DEFAULT;
}

char **settings_environment(const Settings *settings) {
    char **environment =
        g_environ_setenv(g_get_environ(), PRIVATE_PATHS_VARIABLE, settings->private_paths, true);
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        const struct Given *given = given_of(settings, setting);
        const void *field = (const char *)settings + setting->offset;
        g_autofree char *variable = setting_variable(setting->name);
        if (setting->kind == SETTING_SECRET) {
            g_autofree char *file_variable = g_strconcat(variable, "_FILE", NULL);
            environment = g_environ_unsetenv(environment, file_variable);
        }
        /* The config file's values are handed on as they were read, even if it has changed since. */
        if (given->source == FROM_DEFAULT || field == &settings->config) {
            environment = g_environ_unsetenv(environment, variable);
            continue;
        }
        g_autofree char *value = setting->kind == SETTING_PATHS  ? join_list(*(char **const *)field)
                                 : setting->kind == SETTING_PATH ? g_strdup(*(char *const *)field)
                                                                 : g_strdup(given->text);
        environment = g_environ_setenv(environment, variable, value, true);
    }
    return environment;
}
