/* functions.c: prints docs/functions.md from the tables of SQL's functions and of the expression language's.
 */
#include "cli/manual/manual.h"
#include "common/dialect/expression/library.h"
#include "common/sql/bind/function.h"

typedef struct {
    const char *title, *preface;
    const DruidFunction *natives; /* or NULL. A line also has the SQL functions that share its summary */
    const SqlFunction *sql[3];    /* of these, the rows that have summaries of their own */
} Section;

static const char introduction[] =
    "SQL and [the expression language](querying.md#the-expression-language) share one library. Names may be "
    "in any case. A null\n"
    "argument gives null unless the description says otherwise, and an argument of another type is cast.\n"
    "[Compatibility](compatibility.md#functions) lists the differences from Druid. `henge functions` prints "
    "this page.";

static const Section sections[] = {
    {"Conditions and types",
     "The operators are with the syntax of [SQL](querying.md#sql-syntax) and of "
     "[expressions](querying.md#the-expression-language).",
     druid_logic_functions,
     {sql_operators, sql_comparisons}},
    {"Numbers",
     "Angles are in radians. The functions that only expressions have are those of `java.lang.Math`.",
     druid_number_functions,
     {sql_number_functions}},
    {"Strings",
     "Lengths and places count UTF-16 code units. Places start at 1 in SQL, and at 0 in expressions. A "
     "regular expression is a\nliteral in Java's syntax.",
     druid_string_functions,
     {sql_string_functions}},
    {"Times",
     "In an expression, a time is a long of milliseconds since 1970 UTC. Units are literals. Periods "
     "(`'PT1H'`), origins,\n[patterns](querying.md#time-patterns) and zones may come from columns, and are "
     "fastest as literals; null picks the default. The default\nzone is UTC, or for a literal in SQL the "
     "query's `sqlTimeZone`.",
     druid_time_functions,
     {sql_time_functions}},
    {"Arrays and multi-value strings",
     "Other functions apply to each value of a [multi-value string](querying.md#multi-value-strings); these "
     "take its values together. In SQL, the\n`MV_` functions give multi-value strings and the `ARRAY_` "
     "functions [arrays](querying.md#arrays-and-json). In an expression on multi-value strings\nor literals, "
     "a result of strings is a multi-value string, and one of numbers an array.\n\n"
     "A null array gives null. What is added to `a` takes its type, except that longs joined to an array of "
     "doubles become doubles. A\nsearch compares in the type of `a`. Among numbers, a string is found only "
     "if it is one of them: `'2.0'` finds 2, and `'2.5'` and\n`'x'` find neither that nor a null.",
     druid_array_functions,
     {sql_array_functions}},
    {"Lambdas", "A lambda, such as `(x) -> x + 1`, has a variable for each argument after it.",
     druid_lambda_functions},
    {"JSON",
     "A path leads to one value: `$.a.b`, `$['a.b']`, `$.items[0]`, or from the end `$.items[-1]`. It need "
     "not be a literal.",
     druid_json_functions,
     {sql_json_functions}},
    {"Sketches",
     "[Querying](querying.md#sketches) describes their kinds, sizes and errors.",
     druid_sketch_functions,
     {sql_sketch_functions}},
    {"Aggregates",
     "Each but `GROUPING` takes `DISTINCT` and `FILTER (WHERE ...)`, as do those of arrays and sketches "
     "above.\n[Querying](querying.md#native-queries) lists the native aggregators.",
     NULL,
     {sql_aggregates, sql_grouping_functions}},
    {"Window functions",
     "These need [`OVER`](querying.md#window-functions), which every aggregate takes too.",
     NULL,
     {sql_window_functions}},
};

typedef struct {
    Arena *arena;
    const char *incomplete; /* the name of a function whose row lacks something */
} Page;

/* The function of the expression language whose summary `function` shares, or NULL. */
static const DruidFunction *twin_of(const SqlFunction *function) {
    const char *name = function->twin ? function->twin : function->target;
    return name && !function->summary && !function->aggregate ? druid_function_find(name) : NULL;
}

static bool is_listed(const SqlFunction *function) { return !function->is_syntax || function->arguments; }

/* A call with the first `count` of `arguments`, or all of them for MANY_ARGS. Those that have dots or
 * brackets of their own are shown as they are. */
static const char *usage(Page *page, const char *name, const char *arguments, size_t fewest, size_t count,
                         bool repeated) {
    if (arguments && strpbrk(arguments, ".["))
        return arena_printf(page->arena, "%s(%s)", name, arguments);
    g_auto(GStrv) words = g_strsplit(arguments ? arguments : "", ", ", -1);
    size_t named = g_strv_length(words), shown = MIN(count, named);
    if (named < (count == MANY_ARGS ? MAX(fewest, 1) : count)) {
        page->incomplete = name;
        return name;
    }
    return call_usage(name, (const char *const *)words, shown, shown - fewest, repeated, page->arena);
}

static const char *sql_usage(Page *page, const SqlFunction *function) {
    if (function->is_syntax) {
        g_auto(GStrv) parts = g_strsplit(function->arguments, "|", -1); /* which would end a table's cell */
        g_autofree char *escaped = g_strjoinv("\\|", parts);
        return arena_printf(page->arena, "%s", escaped);
    }
    const DruidFunction *twin = twin_of(function);
    size_t arity = sql_function_arity(function);
    if (function->bare && arity == 0)
        return function->name;
    return usage(page, function->name, function->arguments || !twin ? function->arguments : twin->arguments,
                 arity - function->optional, arity, function->repeated);
}

static void print_native(Page *page, const DruidFunction *native) {
    if (!native->summary)
        page->incomplete = native->name;
    const char *twins = "";
    for (const SqlFunction *const *table = sql_function_tables; *table; table++)
        for (const SqlFunction *row = *table; row->name; row++)
            if (is_listed(row) && twin_of(row) == native)
                twins =
                    arena_printf(page->arena, "%s%s `%s`", twins, *twins ? "," : "", sql_usage(page, row));
    printf("|%s | `%s` | %s |\n", twins,
           usage(page, native->name, native->arguments, native->fewest_args, native->most_args,
                 native->most_args == MANY_ARGS),
           native->summary ? native->summary : "");
}

static void print_sql(Page *page, const Section *section, const SqlFunction *function) {
    const DruidFunction *twin = twin_of(function);
    if (function->summary)
        printf("| `%s` |%s %s%s |\n", sql_usage(page, function), section->natives ? " |" : "",
               section->natives && function->aggregate ? "*Aggregate.* " : "", function->summary);
    else if (!twin || !twin->summary)
        page->incomplete = function->name;
}

static void print_section(Page *page, const Section *section) {
    printf("\n## %s\n\n%s\n\n%s\n", section->title, section->preface,
           section->natives ? "| SQL | Expression | Result |\n|---|---|---|" : "| SQL | Result |\n|---|---|");
    for (const DruidFunction *row = section->natives; row && row->name; row++)
        if (g_ascii_isalpha(row->name[0]))
            print_native(page, row);
    for (const SqlFunction *const *table = section->sql; *table; table++)
        for (const SqlFunction *row = *table; row->name; row++)
            if (is_listed(row))
                print_sql(page, section, row);
}

Status functions_print_reference(Arena *arena, Error *error) {
    printf("# Functions\n\n%s\n\n", introduction);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        g_autofree char *anchor = g_strdelimit(g_ascii_strdown(sections[i].title, -1), " ", '-');
        printf("[%s](#%s)%s\n", sections[i].title, anchor, i + 1 < G_N_ELEMENTS(sections) ? " ·" : "");
    }
    Page page = {arena};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        print_section(&page, &sections[i]);
    if (page.incomplete)
        return error_set(error, STATUS_INVALID,
                         "the row of the function %s lacks a summary or the name of an argument",
                         page.incomplete);
    return STATUS_OK;
}
