/* manual.h: describes the tables of commands, settings and functions, for --help, manual pages, shell
 * completion and docs/. */
#pragma once

#include <stdio.h>

#include "cli/command.h"

void help_print_overview(FILE *out);
void help_print_command(const Command *command);

/* Such as "[OPTION]... FILE...". */
const char *command_synopsis(const Command *command, Arena *arena);

/* What follows the option's name, such as "a|b|c"; NULL for a switch. */
const char *option_argument(const Option *option, Arena *arena);
const char *option_help(const Option *option, Arena *arena);

/* The settings that `role` takes, as options. */
const Option *settings_as_options(Role role, Arena *arena);

/* Prints docs/functions.md. Fails at a function whose row lacks a summary or the name of an argument. */
MUST_USE Status functions_print_reference(Arena *arena, Error *error);
