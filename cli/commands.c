#include "cli/commands.h"

#include "cli/manual/manual.h"
#include "common/base/text/suggest.h"
#include "common/node/settings/settings_table.h"

static Status print_settings(Invocation *call G_GNUC_UNUSED, Error *error G_GNUC_UNUSED) {
    settings_print_reference();
    return STATUS_OK;
}

static const Command settings_command = {"settings", "Print the reference of all settings, in Markdown",
                                         print_settings};

static Status print_functions(Invocation *call, Error *error) {
    return functions_print_reference(&call->arena, error);
}

static const Command functions_command = {"functions", "Print the reference of all functions, in Markdown",
                                          print_functions};

const Command *const commands[] = {
    &up_command,       &load_command,     &sql_command,
    &submit_command,   &status_command,   &tasks_command,
    &segments_command, &history_command,  &undo_command,
    &verify_command,   &recover_command,  &users_command,

    &inspect_command,  &settings_command, &functions_command,
    &manual_command,   &complete_command, NULL,
};

Status command_find(const char *name, const Command **out, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (const Command *const *command = commands; *command; command++) {
        if (g_str_equal(name, (*command)->name)) {
            *out = *command;
            return STATUS_OK;
        }
        suggestion_offer(&suggestion, (*command)->name);
    }
    error_format(error, STATUS_INVALID, "there is no command \"%s\"", name);
    error_hint(error, "`henge --help` lists them.");
    suggestion_hint(&suggestion, error);
    return STATUS_INVALID;
}

const ExitCode exit_codes[] = {
    {0, "Success."},
    {1, "A task or a query failed, or a result was cut off."},
    {2, "The arguments, the statement or the spec are wrong.", {STATUS_INVALID, STATUS_UNSUPPORTED}},
    {3,
     "The cluster cannot be reached or cannot answer now. A later try may succeed.",
     {STATUS_UNAVAILABLE, STATUS_BUSY}},
    {4, "Something is in the way, such as rows that a load would overwrite.", {STATUS_CONFLICT}},
    {5, "The password is missing or wrong, or the user lacks the right.", {STATUS_FORBIDDEN}},
    {130, "Interrupted.", {STATUS_CANCELLED}},
    {0},
};

int exit_code_of(Status status) {
    for (const ExitCode *row = exit_codes; row->meaning; row++)
        for (size_t i = 0; i < G_N_ELEMENTS(row->statuses); i++)
            if (row->statuses[i] == status)
                return row->code;
    return EXIT_FAILURE;
}
