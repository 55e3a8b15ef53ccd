/* pages.c: `henge manual`, with which the build writes the manual pages and the template of the services'
 * settings. */
#include "cli/commands.h"
#include "cli/manual/manual.h"
#include "common/base/file.h"
#include "common/node/settings/settings_table.h"

static const char *const node_summaries[] = {
    [ROLE_COORDINATOR] = "Place segments on historicals, and turn commits live",
    [ROLE_OVERLORD] = "Queue and run tasks",
    [ROLE_HISTORICAL] = "Cache segments and scan them",
    [ROLE_BROKER] = "Answer queries, and forward the other nodes' APIs",
};

typedef struct {
    const char *folder;
    Arena *arena;
    GString *page;
} Writer;

/* As roff: `code` is bold, and nothing in it is a request. */
static const char *roff(const Writer *writer, const char *text) {
    g_autoptr(GString) out = g_string_new("\\&");
    bool in_code = false;
    for (const char *at = text; *at; at++) {
        if (*at == '`')
            g_string_append(out, (in_code ^= true) ? "\\fB" : "\\fR");
        else if (*at == '\\' || *at == '-' || *at == '\'')
            g_string_append(out, *at == '\\' ? "\\e" : *at == '-' ? "\\-" : "\\(aq");
        else
            g_string_append_c(out, *at);
    }
    g_string_replace(out, "\n\n", "\n.PP\n", 0);
    return arena_string(writer->arena, text_of(out->str));
}

static void begin_page(const Writer *writer, const char *name, int section, const char *summary,
                       const char *program, const char *synopsis) {
    g_autofree char *title = g_ascii_strup(name, -1);
    g_string_printf(writer->page,
                    ".TH %s %d \"\" \"Henge " HENGE_VERSION
                    "\"\n.nh\n.ad l\n.SH NAME\n%s \\- %c%s\n.SH SYNOPSIS\n.B %s\n%s\n",
                    title, section, name, g_ascii_tolower(*summary), summary + 1, program,
                    roff(writer, synopsis));
}

static void add_section(const Writer *writer, const char *title, const char *text) {
    if (text)
        g_string_append_printf(writer->page, ".SH %s\n%s\n", title, roff(writer, text));
}

static void add_item(const Writer *writer, const char *term, const char *text) {
    g_string_append_printf(writer->page, ".TP\n%s\n%s\n", roff(writer, term), roff(writer, text));
}

static void add_options(const Writer *writer, const Option *options) {
    for (const Option *option = options; option->name; option++)
        add_item(writer,
                 arena_printf(writer->arena, "`--%s` %s", option->name,
                              option->value ? option_argument(option, writer->arena) : ""),
                 option_help(option, writer->arena));
}

static void add_settings(const Writer *writer, Role role) {
    add_section(writer, "SETTINGS", SETTINGS_INTRODUCTION);
    add_options(writer, settings_as_options(role, writer->arena));
}

static Status save(const Writer *writer, const char *path, Error *error) {
    return file_write(arena_printf(writer->arena, "%s/%s", writer->folder, path),
                      (Bytes){(uint8_t *)writer->page->str, writer->page->len}, FILE_CACHED, error);
}

static Status write_overview(const Writer *writer, Error *error) {
    Arena *arena = writer->arena;
    begin_page(writer, "henge", 1, "Run, load and query a column store that speaks Apache Druid's API",
               "henge", "COMMAND [ARGUMENT]...");
    g_string_append(writer->page, ".SH COMMANDS\n");
    for (const Command *const *command = commands; *command; command++)
        if (!(*command)->is_hidden)
            add_item(writer, arena_printf(arena, "`henge-%s`(1)", (*command)->name), (*command)->summary);
    g_string_append(writer->page, ".SH NODES\n");
    for (unsigned role = 1; role & ROLE_NODES; role <<= 1)
        add_item(writer, arena_printf(arena, "`henge-%s`(8)", role_name(role)), node_summaries[role]);
    add_section(writer, "THE CLUSTER", "The commands that call a cluster take:");
    add_options(writer, command_options(&(Command){.calls_cluster = true}, arena));
    g_string_append(writer->page, ".SH EXIT STATUS\n");
    for (const ExitCode *row = exit_codes; row->meaning; row++)
        add_item(writer, arena_printf(arena, "`%d`", row->code), row->meaning);
    return save(writer, "man/man1/henge.1", error);
}

static Status write_command(const Writer *writer, const Command *command, Error *error) {
    Arena *arena = writer->arena;
    const char *name = arena_printf(arena, "henge-%s", command->name);
    begin_page(writer, name, 1, command->summary, arena_printf(arena, "henge %s", command->name),
               command_synopsis(command, arena));
    add_section(writer, "DESCRIPTION", command->description);
    const Option *options = command_options(command, arena);
    if (options->name)
        g_string_append(writer->page, ".SH OPTIONS\n");
    add_options(writer, options);
    if (command->takes_settings)
        add_settings(writer, ROLE_UP);
    if (command->examples)
        g_string_append_printf(writer->page, ".SH EXAMPLES\n.nf\n%s\n.fi\n", roff(writer, command->examples));
    add_section(writer, "SEE ALSO", "`henge`(1)");
    return save(writer, arena_printf(arena, "man/man1/%s.1", name), error);
}

static Status write_node(const Writer *writer, Role role, Error *error) {
    const char *name = arena_printf(writer->arena, "henge-%s", role_name(role));
    begin_page(writer, name, 8, node_summaries[role], name, "[OPTION]...");
    add_settings(writer, role);
    add_section(writer, "SEE ALSO", "`henge`(1), `henge-up`(1)");
    return save(writer, arena_printf(writer->arena, "man/man8/%s.8", name), error);
}

static Status write_variables(const Writer *writer, Error *error) {
    g_string_assign(writer->page,
                    "# The settings of henge.service and henge@.service. S3's AWS_* variables go here too.\n"
                    "# The units set HENGE_DIR and HENGE_DEEP_STORAGE to folders in /var/lib/henge.\n");
    for (const Option *option = settings_as_options(ROLE_UP, writer->arena); option->name; option++) {
        g_autofree char *variable = setting_variable(option->name);
        g_string_append_printf(writer->page, "\n# %s\n#%s=\n", option->help, variable);
    }
    return save(writer, "henge.env", error);
}

static Status run_manual(Invocation *call, Error *error) {
    g_autoptr(GString) page = g_string_new(NULL);
    Writer writer = {call->operands[0], &call->arena, page};
    TRY(write_overview(&writer, error));
    for (const Command *const *command = commands; *command; command++)
        if (!(*command)->is_hidden)
            TRY(write_command(&writer, *command, error));
    for (unsigned role = 1; role & ROLE_NODES; role <<= 1)
        TRY(write_node(&writer, role, error));
    return write_variables(&writer, error);
}

const Command manual_command = {
    "manual", "Write the manual pages into a folder", run_manual, "FOLDER", 1, 1, .is_hidden = true};
