/* main.c: `henge`, which runs the command that its first argument names. */
#include <stdio.h>

#include "cli/commands.h"
#include "common/base/suggest.h"
#include "common/node/settings_table.h"

static Status command_settings(int argc, char **argv G_GNUC_UNUSED, Error *error) {
    if (argc > 1)
        return error_set(error, STATUS_INVALID, "`henge settings` takes no arguments");
    settings_print_reference();
    return STATUS_OK;
}

static const struct {
    const char *name;
    Status (*run)(int argc, char **argv, Error *error);
    const char *summary;
} commands[] = {
    {"up", command_up, "Run a whole cluster on this machine"},
    {"inspect", command_inspect, "Check a segment and show how its columns are stored"},
    {"settings", command_settings, "Print the table of all settings, in Markdown"},
};

static void print_help(FILE *out) {
    fputs("Usage: henge COMMAND [ARGUMENT]...\n\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].summary);
    fputs("\n`henge COMMAND --help` describes a command, and `henge --version` prints the version.\n", out);
}

static Status run(int argc, char **argv, Error *error) {
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[0])) {
        print_help(stdout);
        return STATUS_OK;
    }
    if (g_str_equal(argv[0], "--version")) {
        settings_print_version();
        return STATUS_OK;
    }
    Suggestion suggestion = {.typed = argv[0]};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(argv[0], commands[i].name))
            return commands[i].run(argc, argv, error);
        suggestion_offer(&suggestion, commands[i].name);
    }
    error_format(error, STATUS_INVALID, "there is no command \"%s\"", argv[0]);
    error_hint(error, "`henge --help` lists them.");
    return suggestion_hint(&suggestion, error);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return 2;
    }
    Error error;
    Status status = run(argc - 1, argv + 1, &error);
    if (status == STATUS_OK)
        return EXIT_SUCCESS;
    g_autofree char *message = error_describe(&error);
    fprintf(stderr, "henge: %s\n", message);
    return status == STATUS_INVALID ? 2 : EXIT_FAILURE;
}
