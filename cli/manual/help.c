/* help.c: the text of --help, and the pieces that the manual pages share with it. */
#include "cli/commands.h"
#include "cli/manual/manual.h"
#include "common/node/settings/settings_table.h"

const char *command_synopsis(const Command *command, Arena *arena) {
    bool has_options = command_options(command, arena)->name || command->takes_settings;
    return g_strstrip(arena_printf(arena, "%s %s", has_options ? "[OPTION]..." : "",
                                   command->operands ? command->operands : ""));
}

const char *option_argument(const Option *option, Arena *arena) {
    g_autofree char *choices = option->choices ? g_strjoinv("|", (char **)option->choices) : NULL;
    return choices ? arena_string(arena, text_of(choices)) : option->value;
}

const char *option_help(const Option *option, Arena *arena) {
    return option->repeats ? arena_printf(arena, "%s May be repeated.", option->help) : option->help;
}

const Option *settings_as_options(Role role, Arena *arena) {
    Option *options = arena_zeroed(arena, Option, setting_count + 1), *next = options;
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        g_autofree char *help = setting_help(setting);
        if (setting_applies(setting, role))
            *next++ = (Option){setting->name, setting_placeholder(setting),
                               arena_string(arena, text_of(help)), setting->choices};
    }
    return options;
}

void help_print_overview(FILE *out) {
    fputs("Usage: henge COMMAND [ARGUMENT]...\n\n", out);
    for (const Command *const *command = commands; *command; command++)
        if (!(*command)->is_hidden)
            fprintf(out, "  %-11s %s\n", (*command)->name, (*command)->summary);
    fputs("\n`henge COMMAND --help` describes a command, and `henge --version` prints the version.\n"
          "--url or HENGE_URL names the cluster. By default it is " DEFAULT_URL ".\n\nExit codes:\n",
          out);
    for (const ExitCode *row = exit_codes; row->meaning; row++)
        fprintf(out, "  %-4d %s\n", row->code, row->meaning);
}

void help_print_command(const Command *command) {
    g_auto(Arena) arena = {0};
    const Option *options = command_options(command, &arena);
    printf("Usage: henge %s %s\n\n%s.\n", command->name, command_synopsis(command, &arena), command->summary);
    g_auto(GStrv) paragraphs = g_strsplit(command->description ? command->description : "", "\n\n", -1);
    for (char **paragraph = paragraphs; *paragraph; paragraph++)
        help_print_wrapped(*paragraph, 0);
    if (options->name)
        putchar('\n');
    for (const Option *option = options; option->name; option++) {
        printf("  --%s", option->name);
        if (option->value)
            printf(" %s", option_argument(option, &arena));
        help_print_wrapped(option_help(option, &arena), HELP_INDENT);
    }
    if (command->takes_settings)
        settings_print_options(ROLE_UP);
    g_auto(GStrv) examples = g_strsplit(command->examples ? command->examples : "", "\n", -1);
    for (char **example = examples; *example; example++)
        printf("%s  %s\n", example == examples ? "\nExamples:\n" : "", *example);
}
