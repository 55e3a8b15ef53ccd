/* main.c: `henge`, which runs the command that its first argument names. */
#include <locale.h>

#include "cli/commands.h"
#include "cli/manual/manual.h"
#include "cli/output/terminal.h"
#include "common/node/settings/settings_table.h"

/* Lets `henge --url URL sql` stand for `henge sql --url URL`. */
static void move_command_first(int argc, char **argv) {
    int at = g_str_equal(argv[0], "--url") ? 2 : g_str_has_prefix(argv[0], "--url=");
    if (at >= argc)
        return;
    char *name = argv[at];
    memmove(argv + 1, argv, at * sizeof *argv);
    argv[0] = name;
}

static Status run(int argc, char **argv, Error *error) {
    move_command_first(argc, argv);
    bool wants_help = g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[0]);
    if (wants_help && argc == 1) {
        help_print_overview(stdout);
        return STATUS_OK;
    }
    if (g_str_equal(argv[0], "--version")) {
        settings_print_version();
        return STATUS_OK;
    }
    const Command *command;
    TRY(command_find(argv[wants_help], &command, error));
    if (!wants_help)
        return command_invoke(command, argc - 1, argv + 1, error);
    help_print_command(command);
    return STATUS_OK;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        help_print_overview(stderr);
        return exit_code_of(STATUS_INVALID);
    }
    setlocale(LC_CTYPE, "");
    Error error;
    Status status = run(argc - 1, argv + 1, &error);
    if (status == STATUS_OK)
        status = output_flush(&error);
    if (status != STATUS_OK)
        print_failure(&error);
    return exit_code_of(status);
}
