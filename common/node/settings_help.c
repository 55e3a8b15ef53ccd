/* settings_help.c: describes the table of settings, for --help and for the manual. */
#include <stdio.h>

#include "common/node/settings_table.h"

enum { HELP_INDENT = 6, HELP_WIDTH = 100 };

static char *flag_usage(const Setting *setting, const char *choice_separator) {
    static const char *const placeholders[] = {
        [SETTING_TEXT] = " TEXT",  [SETTING_SECRET] = " SECRET", [SETTING_PATH] = " PATH",
        [SETTING_PATHS] = " PATH", [SETTING_SWITCH] = "",        [SETTING_NUMBER] = " N",
        [SETTING_SIZE] = " SIZE",  [SETTING_DURATION] = " TIME"};
    if (setting->kind != SETTING_CHOICE)
        return g_strconcat("--", setting->name, placeholders[setting->kind], NULL);
    g_autofree char *choices = g_strjoinv(choice_separator, (char **)setting->choices);
    return g_strconcat("--", setting->name, " ", choices, NULL);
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

static void print_wrapped(const char *text) {
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    size_t column = HELP_WIDTH;
    for (char **word = words; *word; word++) {
        if (column + strlen(*word) >= HELP_WIDTH)
            column = printf("\n%*s", HELP_INDENT - 1, "") - 1;
        column += printf(" %s", *word);
    }
    putchar('\n');
}

void settings_print_help(Role role) {
    printf("Usage: henge%s%s [OPTION]...\n\n"
           "An option such as --log-level can also be the variable HENGE_LOG_LEVEL, or the key log-level in\n"
           "the config file. S3's keys and endpoint come from the AWS_* variables.\n\n",
           role == ROLE_UP ? " " : "-", role_name(role));
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        if (!setting_applies(setting, role))
            continue;
        g_autofree char *usage = flag_usage(setting, "|");
        g_autofree char *help = description(setting);
        g_autofree char *text = g_strdup_printf("%s Default: %s.", help, default_of(setting));
        printf("  %s", usage);
        print_wrapped(text);
    }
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
