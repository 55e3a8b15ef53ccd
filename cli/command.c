/* command.c: reads a command's arguments. */
#include "cli/command.h"

#include <errno.h>
#include <inttypes.h>

#include "cli/manual/manual.h"
#include "cli/output/table.h"
#include "common/base/text/bom.h"
#include "common/base/text/number.h"
#include "common/base/text/suggest.h"

struct GivenOption {
    const char *name, *value;
};

const Option *command_options(const Command *command, Arena *arena) {
    static const Option format = {"format", "FORMAT",
                                  "How to print rows. The default is table on a terminal, and otherwise tsv.",
                                  table_format_names};
    static const Option url = {"url", "URL",
                               "The cluster's broker. The default is HENGE_URL, or else " DEFAULT_URL
                               ". Credentials come from the URL, or from HENGE_USER and HENGE_PASSWORD."};
    Option *options = NULL;
    size_t count = 0;
    for (const Option *option = command->options; option && option->name; option++)
        arena_append(arena, options, count, *option);
    if (command->prints_table)
        arena_append(arena, options, count, format);
    if (command->calls_cluster)
        arena_append(arena, options, count, url);
    arena_append(arena, options, count, (Option){0});
    return options;
}

const char *option_value(const Invocation *call, const char *name) {
    for (size_t i = 0; i < call->given_count; i++)
        if (g_str_equal(call->given[i].name, name))
            return call->given[i].value;
    return NULL;
}

const char **option_values(Invocation *call, const char *name) {
    const char **values = arena_zeroed(&call->arena, const char *, call->given_count + 1), **next = values;
    for (size_t i = 0; i < call->given_count; i++)
        if (g_str_equal(call->given[i].name, name))
            *next++ = call->given[i].value;
    return values;
}

Status option_number(const Invocation *call, const char *name, int64_t min, int64_t max, int64_t *out,
                     Error *error) {
    const char *text = option_value(call, name);
    if (!text || (long_parse(text_of(text), out) && *out >= min && *out <= max))
        return STATUS_OK;
    return error_set(error, STATUS_INVALID, "--%s takes a number from %" PRId64 " to %" PRId64 ", not \"%s\"",
                     name, min, max, text);
}

Status operand_read(const char *path, Buffer *out, Error *error) {
    FILE *file = g_str_equal(path, "-") ? stdin : fopen(path, "re");
    for (size_t size = BUFSIZ; file && size == BUFSIZ;) {
        size = fread(buffer_reserve(out, BUFSIZ), 1, BUFSIZ, file);
        out->size += size;
    }
    Status status = file && !ferror(file)
                        ? STATUS_OK
                        : error_set(error, STATUS_INVALID, "cannot read %s: %s", path, g_strerror(errno));
    if (file && file != stdin)
        fclose(file);
    size_t mark_size = bom_size(buffer_bytes(out));
    if (mark_size)
        memmove(out->data, out->data + mark_size, out->size -= mark_size);
    return status;
}

static Status point_to_help(const Invocation *call, Error *error) {
    return error_hint(error, "See `henge %s --help`.", call->command->name);
}

static Status give(Invocation *call, const Option *option, const char *value, Error *error) {
    if (!option->value != !value)
        return error_set(error, STATUS_INVALID, "--%s %s value", option->name,
                         value ? "takes no" : "needs a");
    if (option->value && !option->repeats && option_given(call, option->name))
        return error_set(error, STATUS_INVALID, "--%s is given twice", option->name);
    if (value && option->choices && !g_strv_contains(option->choices, value)) {
        g_autofree char *choices = g_strjoinv(", ", (char **)option->choices);
        return error_set(error, STATUS_INVALID, "--%s takes one of %s, not \"%s\"", option->name, choices,
                         value);
    }
    arena_append(&call->arena, call->given, call->given_count,
                 (struct GivenOption){option->name, value ? value : ""});
    return STATUS_OK;
}

/* A statement may start with a comment, so "-- text" is no option. */
static bool is_option(const char *word) {
    return word[0] == '-' && g_ascii_isalpha(word[1 + (word[1] == '-')]) && !strchr(word, '\n');
}

/* Takes argv[*at] and perhaps its value. A setting is left for settings_load, among the operands. */
static Status read_option(Invocation *call, const Option *options, char **argv, int *at, Error *error) {
    const char *word = argv[*at], *equals = strchr(word, '=');
    const char *flag = arena_string(&call->arena, (Text){word, strcspn(word, "=")});
    Suggestion suggestion = {.typed = flag};
    for (const Option *option = options; option->name; option++) {
        const char *candidate = arena_printf(&call->arena, "--%s", option->name), *next = argv[*at + 1];
        suggestion_offer(&suggestion, candidate);
        if (!g_str_equal(flag, candidate))
            continue;
        bool takes_next = !equals && option->value && next && !is_option(next);
        *at += takes_next;
        return give(call, option, takes_next ? next : equals ? equals + 1 : NULL, error);
    }
    if (call->command->takes_settings) {
        arena_append(&call->arena, call->operands, call->operand_count, word);
        return STATUS_OK;
    }
    error_format(error, STATUS_INVALID, "`henge %s` has no option %s", call->command->name, flag);
    point_to_help(call, error);
    return suggestion_hint(&suggestion, error);
}

static Status read_arguments(Invocation *call, int argc, char **argv, Error *error) {
    const Command *command = call->command;
    const Option *options = command_options(command, &call->arena);
    if (command->takes_settings) /* settings_load skips the program's name */
        arena_append(&call->arena, call->operands, call->operand_count, command->name);
    bool options_ended = false;
    for (int at = 0; at < argc; at++) {
        if (!options_ended && g_str_equal(argv[at], "--"))
            options_ended = true;
        else if (!options_ended && is_option(argv[at]))
            TRY(read_option(call, options, argv, &at, error));
        else
            arena_append(&call->arena, call->operands, call->operand_count, (const char *)argv[at]);
    }
    size_t count = call->operand_count;
    if (command->takes_settings) {
        call->operand_count = 0;
        return settings_load(ROLE_UP, (int)count, (char **)call->operands, &call->settings, error);
    }
    if (count < command->least_operands)
        error_format(error, STATUS_INVALID, "`henge %s` needs %s as its argument", command->name,
                     command->operands);
    else if (count > command->most_operands)
        error_format(error, STATUS_INVALID, "`henge %s` takes %s, so \"%.100s\" is too much", command->name,
                     command->operands ? command->operands : "only options",
                     call->operands[command->most_operands]);
    else
        return STATUS_OK;
    return point_to_help(call, error);
}

static void invocation_clear(Invocation *call) {
    g_clear_pointer(&call->client, client_destroy);
    settings_clear(&call->settings);
    arena_clear(&call->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

Status command_invoke(const Command *command, int argc, char **argv, Error *error) {
    for (int at = 0; at < argc && !g_str_equal(argv[at], "--"); at++) {
        if (g_str_equal(argv[at], "--help") || g_str_equal(argv[at], "-h")) {
            help_print_command(command);
            return STATUS_OK;
        }
    }
    g_auto(Invocation) call = {command};
    TRY(read_arguments(&call, argc, argv, error));
    if (command->calls_cluster)
        TRY(client_open(option_value(&call, "url"), &call.client, error));
    return command->run(&call, error);
}
