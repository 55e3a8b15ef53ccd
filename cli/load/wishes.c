#include "cli/load/wishes.h"

#include "cli/output/terminal.h"

static const char *const yes_or_no[] = {"yes", "no", NULL};

const Option load_options[] = {
    {"datasource", "NAME", "The datasource. By default it is named after the files."},
    {"append", NULL, "Add to the rows that the datasource has on the same days."},
    {"replace", NULL,
     "Replace its rows on the days on which the files have any. With --granularity, that is the unit, and "
     "not the day."},
    {"own-s3", NULL,
     "Read s3:// URLs with the keys, region and endpoint in this command's AWS_* variables, and not with the "
     "cluster's. --dry-run does not print the keys."},
    {"dry-run", NULL, "Print the task spec and load nothing. Only the ends of a large file are sent."},
    {"time", "COLUMN", "The column that holds the time."},
    {"time-format", "FORMAT",
     "iso, posix, millis, micro, nano, a pattern such as dd/MM/yyyy HH:mm, or several with || between."},
    {"time-zone", "ZONE",
     "The zone of times that name none, such as Asia/Seoul, and of the days or units that a load replaces. "
     "The default is UTC."},
    {"no-time", NULL, "The rows have no time. They all get the start of 1970."},
    {"type", "COLUMN=TYPE", "A column's type: string, long, double, float or auto.", .repeats = true},
    {"exclude", "COLUMN", "Leave a column out.", .repeats = true},
    {"input-format", "FORMAT", "The format of the files.",
     (const char *const[]){"csv", "tsv", "json", "parquet", NULL}},
    {"delimiter", "TEXT", "What separates the fields; \\t is a tab."},
    {"backslashes", "HOW",
     "Whether they stand for themselves, do so apart from \\N for null, or are escapes as in a dump.",
     (const char *const[]){"literal", "nulls", "escapes", NULL}},
    {"header", "yes|no", "Whether the first line names the columns.", yes_or_no},
    {"columns", "NAME,...", "The names of the columns, in order."},
    {"decimal-comma", "yes|no", "Whether 1,234 is a little more than one.", yes_or_no},
    {"granularity", "UNIT", "The span of a chunk. By default it follows from the rows and their times.",
     (const char *const[]){"hour", "day", "week", "month", "quarter", "year", "all", NULL}},
    {"max-rejected", "N", "Leave out up to N rows that cannot be read. By default the first fails the load."},
    {0},
};

static json_t *as_text(const char **values) {
    return json_string(g_str_equal(*values, "\\t") ? "\t" : *values);
}
static json_t *as_switch(const char **values) { return json_boolean(!g_str_equal(*values, "no")); }

static json_t *as_list(const char **values) {
    json_t *list = json_array();
    for (; *values; values++)
        json_array_append_new(list, json_string(*values));
    return list;
}

static json_t *as_split_list(const char **values) {
    g_auto(GStrv) names = g_strsplit(*values, ",", -1);
    for (char **name = names; *name; name++)
        g_strstrip(*name);
    return as_list((const char **)names);
}

static json_t *as_pairs(const char **values) {
    g_autoptr(json_t) pairs = json_object();
    for (; *values; values++) {
        const char *equals = strrchr(*values, '=');
        if (!equals)
            return NULL;
        json_object_setn_new(pairs, *values, (size_t)(equals - *values), json_string(equals + 1));
    }
    return g_steal_pointer(&pairs);
}

static const struct {
    const char *option, *key;
    json_t *(*convert)(const char **values);
} keys[] = {
    {"datasource", "dataSource", as_text},
    {"time", "timeColumn", as_text},
    {"time-format", "timeFormat", as_text},
    {"time-zone", "timeZone", as_text},
    {"no-time", "noTime", as_switch},
    {"type", "types", as_pairs},
    {"exclude", "exclude", as_list},
    {"input-format", "format", as_text},
    {"delimiter", "delimiter", as_text},
    {"backslashes", "backslashes", as_text},
    {"header", "header", as_switch},
    {"columns", "columns", as_split_list},
    {"decimal-comma", "decimalComma", as_switch},
    {"granularity", "segmentGranularity", as_text},
};

static const char *placeholder_of(const char *name) {
    const Option *option = load_options;
    while (!g_str_equal(option->name, name))
        option++;
    return option->value;
}

Status wishes_of_options(Invocation *call, json_t **out, Error *error) {
    g_autoptr(json_t) request = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char **values = option_values(call, keys[i].option);
        for (const char **value = values; *value; value++)
            if (!g_utf8_validate(*value, -1, NULL))
                return error_set(error, STATUS_INVALID, "the value of --%s is not UTF-8 text",
                                 keys[i].option);
        if (*values && json_object_set_new(request, keys[i].key, keys[i].convert(values)) != 0)
            return error_set(error, STATUS_INVALID, "--%s takes %s", keys[i].option,
                             placeholder_of(keys[i].option));
    }
    *out = g_steal_pointer(&request);
    return STATUS_OK;
}

static const char *spell_choice(json_t *choice, Arena *arena) {
    void *pair = json_object_iter(choice);
    if (pair)
        return arena_printf(arena, "%s=%s", json_object_iter_key(pair),
                            json_string_value(json_object_iter_value(pair)));
    return json_is_string(choice) ? json_string_value(choice) : json_is_true(choice) ? "yes" : "no";
}

static void hint_at_option(const json_t *question, const char *option, Error *error) {
    const json_t *choices = json_object_get(question, "choices");
    g_autoptr(GString) ways = g_string_new(NULL);
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < json_array_size(choices); i++) {
        json_t *choice = json_array_get(choices, i);
        g_string_append_printf(ways, "%s--%s %s", i ? " or " : "", option,
                               shell_word(&arena, spell_choice(choice, &arena)));
    }
    if (ways->len == 0)
        g_string_printf(ways, "--%s %s", option, placeholder_of(option));
    bool offers_no_time = g_str_equal(option, "time") && json_array_size(choices) <= 1;
    error_hint(error, "Settle it with %s%s.", ways->str, offers_no_time ? " or --no-time" : "");
}

Status refuse_questions(const json_t *questions, Error *error) {
    for (size_t q = 0; q < json_array_size(questions); q++) {
        const json_t *question = json_array_get(questions, q);
        if (q)
            print_failure(error);
        error_format(error, STATUS_INVALID, "%s", member_text(question, "message"));
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
            if (g_str_equal(keys[i].key, member_text(question, "key")))
                hint_at_option(question, keys[i].option, error);
    }
    return json_array_size(questions) ? STATUS_INVALID : STATUS_OK;
}
