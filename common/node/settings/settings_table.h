/* settings_table.h: a row in the table of settings, and what can be done with one. */
#pragma once

#include "common/base/arena.h"
#include "common/node/settings/settings.h"

/* Each kind, and the type of its field in Settings. */
typedef enum {
    SETTING_TEXT,     /* const char * */
    SETTING_SECRET,   /* const char *; never shown. NAME-file names a file that holds it */
    SETTING_PATH,     /* const char *; made absolute */
    SETTING_PATHS,    /* char **; a repeated flag or key, or a variable with colons between them */
    SETTING_SWITCH,   /* bool */
    SETTING_NUMBER,   /* int64_t, from `min` to `max` */
    SETTING_SIZE,     /* int64_t bytes, written like 512M, at least `min` */
    SETTING_DURATION, /* int64_t milliseconds, written like 250ms, 30s, 5m, 2h or 7d, at least `min` */
    SETTING_CHOICE,   /* int, an index into `choices` */
} SettingKind;

typedef struct {
    const char *name;
    SettingKind kind;
    size_t offset;        /* of its field */
    Role roles;           /* who reads it */
    const char *fallback; /* the default, as a user would write it; if NULL, zero or as `derived` says */
    const char *help;     /* whole sentences */
    const char *derived;  /* in words, a default that code works out */
    int64_t min, max;
    const char *const *choices; /* ends with NULL */
    const char *druid_key;      /* a second key in the config file */
} Setting;

extern const Setting setting_table[];
extern const size_t setting_count;

/* HENGE_DEEP_STORAGE for "deep-storage". Free it with g_free. */
char *setting_variable(const char *name);

/* Checks `text` and stores its value in the row's field. A list is appended to. Strings go into `arena`. */
MUST_USE Status setting_parse(const Setting *setting, const char *text, Arena *arena, Settings *settings,
                              Error *error);

/* Whether `role` takes the setting's flag. */
static inline bool setting_applies(const Setting *setting, Role role) {
    return role == ROLE_UP || (setting->roles & role);
}

#define SETTINGS_INTRODUCTION                                                                                \
    "A setting such as --log-level can also be the variable HENGE_LOG_LEVEL, or the key log-level in the "   \
    "config file. S3's keys and endpoint come from the AWS_* variables."

/* Such as "SIZE"; NULL for a switch. */
const char *setting_placeholder(const Setting *setting);

/* Its meaning and its default. Free it with g_free. */
char *setting_help(const Setting *setting);

enum { HELP_INDENT = 6 };

/* Ends the current line, and prints `text` as a paragraph. */
void help_print_wrapped(const char *text, int indent);

/* The first is all of a node's --help, and the second its list of settings. */
void settings_print_help(Role role);
void settings_print_options(Role role);
void settings_print_version(void);

/* The whole table, in Markdown. */
void settings_print_reference(void);
