/* command.h: what a command of `henge` is, and what it is called with.
 *
 * A command is a `const Command` in a file of its own, and a row of the table in commands.c. Its --help, its
 * manual page and its shell completion all come from that record. */
#pragma once

#include "cli/client/client.h"
#include "common/node/settings/settings.h"

/* A list ends with a row that has no name. */
typedef struct {
    const char *name;           /* without the dashes */
    const char *value;          /* its placeholder, such as "NAME"; NULL for a switch. */
    const char *help;           /* whole sentences */
    const char *const *choices; /* if set, the only values; ends with NULL */
    bool repeats;
} Option;

typedef struct Invocation Invocation;

enum { ANY_COUNT = 1 << 30 };

typedef struct {
    const char *name;
    const char *summary; /* a line for the list of commands, without a full stop */
    /* A failure is printed, and sets the exit code as exit_codes says. */
    Status (*run)(Invocation *call, Error *error);
    const char *operands; /* such as "FILE..."; NULL for none */
    size_t least_operands, most_operands;
    const char *description; /* paragraphs, with a blank line between them; NULL if the summary says it all */
    const char *examples;    /* a command on each line, or NULL */
    const Option *options;
    bool calls_cluster;  /* it takes --url, and gets a client */
    bool prints_table;   /* it takes --format, for table_print */
    bool takes_settings; /* it takes those of `henge up` too, and gets them loaded; it then has no operands */
    bool is_hidden;      /* it is for scripts, and in no list */
} Command;

struct Invocation {
    const Command *command;
    Arena arena; /* lasts until the command returns */
    const char **operands;
    size_t operand_count;
    Client *client;
    Settings settings;
    struct GivenOption *given; /* private */
    size_t given_count;
};

/* Its value, "" for a switch, or NULL if it was not given. */
const char *option_value(const Invocation *call, const char *name);
static inline bool option_given(const Invocation *call, const char *name) { return option_value(call, name); }

/* All values of one that repeats, in order. The list ends with NULL. */
const char **option_values(Invocation *call, const char *name);

/* Leaves *out as it is if the option was not given. */
MUST_USE Status option_number(const Invocation *call, const char *name, int64_t min, int64_t max,
                              int64_t *out, Error *error);

/* Appends the text of a file, or of standard input for "-", without a byte-order mark. */
MUST_USE Status operand_read(const char *path, Buffer *out, Error *error);

/* Its own options and those that it shares with others, but no settings. */
const Option *command_options(const Command *command, Arena *arena);

/* Reads the arguments that follow the command's name, and runs it or prints its help. */
MUST_USE Status command_invoke(const Command *command, int argc, char **argv, Error *error);
