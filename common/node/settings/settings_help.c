/* settings_help.c: describes the table of settings, for --help and for the manual. */
#include <stdio.h>

#include "common/node/settings/settings_table.h"

enum { HELP_WIDTH = 100 };

const char *setting_placeholder(const Setting *setting) {
    static const char *const placeholders[] = {
        [SETTING_TEXT] = "TEXT",  [SETTING_SECRET] = "SECRET", [SETTING_PATH] = "PATH",
        [SETTING_PATHS] = "PATH", [SETTING_SWITCH] = NULL,     [SETTING_NUMBER] = "N",
        [SETTING_SIZE] = "SIZE",  [SETTING_DURATION] = "TIME", [SETTING_CHOICE] = "CHOICE"};
    return placeholders[setting->kind];
}

static char *flag_usage(const Setting *setting, const char *choice_separator) {
    g_autofree char *choices =
        setting->choices ? g_strjoinv(choice_separator, (char **)setting->choices) : NULL;
    const char *value = choices ? choices : setting_placeholder(setting);
    return g_strconcat("--", setting->name, value ? " " : NULL, value, NULL);
}

static char *description(const Setting *setting) {
    GString *text = g_string_new(setting->help);
    if (setting->kind == SETTING_PATHS)
        g_string_append(text, " May be repeated.");
    if (setting->kind == SETTING_SECRET)
        g_string_append_printf(text, " `--%s-file` reads it from a file.", setting->name);
    if (setting->druid_key)
        g_string_append_printf(text, " In the config file also `%s`.", setting->druid_key);
    return g_string_free(text, false);
}

static const char *default_of(const Setting *setting) {
    return setting->fallback ? setting->fallback : setting->derived ? setting->derived : "none";
}

char *setting_help(const Setting *setting) {
    g_autofree char *help = description(setting);
    return g_strdup_printf("%s Default: %s.", help, default_of(setting));
}

void help_print_wrapped(const char *text, int indent) {
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    size_t column = HELP_WIDTH;
    for (char **word = words; *word; word++) {
        if (column + strlen(*word) >= HELP_WIDTH)
            column = printf("\n%*s%s", indent, "", *word) - 1;
        else
            column += printf(" %s", *word);
    }
    putchar('\n');
}

void settings_print_options(Role role) {
    help_print_wrapped(SETTINGS_INTRODUCTION, 0);
    putchar('\n');
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        if (!setting_applies(setting, role))
            continue;
        g_autofree char *usage = flag_usage(setting, "|");
        g_autofree char *text = setting_help(setting);
        printf("  %s", usage);
        help_print_wrapped(text, HELP_INDENT);
    }
}

void settings_print_help(Role role) {
    printf("Usage: henge-%s [OPTION]...\n", role_name(role));
    settings_print_options(role);
}

void settings_print_version(void) { puts("henge " HENGE_VERSION); }

static char *readers_of(const Setting *setting) {
    if ((setting->roles & ROLE_NODES) == ROLE_NODES)
        return g_strdup("all");
    GString *names = g_string_new(NULL);
    for (unsigned role = 1; role <= ROLE_UP; role <<= 1)
        if (setting->roles & role)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   role == ROLE_UP ? "`henge up`" : role_name(role));
    return g_string_free(names, false);
}

void settings_print_reference(void) {
    puts("| Flag | Read by | Default | Meaning |\n|---|---|---|---|");
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        g_autofree char *usage = flag_usage(setting, "\\|");
        g_autofree char *readers = readers_of(setting);
        g_autofree char *help = description(setting);
        const char *quote = setting->fallback ? "`" : "";
        printf("| `%s` | %s | %s%s%s | %s |\n", usage, readers, quote, default_of(setting), quote, help);
    }
}
