/* test_expression_cases.c: runs the files in cases/, or those named on the command line. A case is a line:
 *
 *     substring(`'abc'`, 1, `5`) => 'bc'
 *     `long` + 1 => null ## 1
 *
 * Each value in backquotes is a column: a literal, a list, float(1.5), or `long` or `double` for a null of
 * that type. A case runs with each instruction set, with its columns in each shape, and in both null modes.
 * The answer in the legacy mode follows ##; without one it is the same, but '' or 0 for a null.
 *
 * "engine: " starts a formula of the engine's own functions, and "extract: " and "search: " a JSON spec for
 * the column after it. The answer "error: TEXT" is a failure whose message or hint contains TEXT. */
#include "common/base/text/number.h"
#include "common/dialect/expression.h"
#include "common/dialect/expression/syntax.h"
#include "common/dialect/extraction.h"
#include "common/dialect/search.h"
#include "common/expr/evaluate.h"
#include "common/vector/list.h"
#include "common/vector/nested/document.h"
#include "tests/unit/support/formula.h"
#include "tests/unit/support/unit.h"

enum { ROWS = 75, MOST_COLUMNS = 8 }; /* enough rows for the body and the tail of a vectorised loop */

typedef enum { LITERAL, FLAT, BOUNDED, CONSTANT, CODED, TWO_VALUES, SHAPE_COUNT } Shape;
static const char *const shape_names[] = {"literal", "flat", "bounded", "constant", "coded", "two-valued"};

typedef struct {
    Value *values;
    size_t count;
    bool is_list;
} Column;

typedef struct {
    Arena *arena;
    const char *source; /* with c0, c1, ... for the columns */
    Column columns[MOST_COLUMNS];
    size_t column_count;
    Shape shape;
    Builder builder;
} Case;

static Value value_of(const Syntax *syntax) {
    if (syntax->kind == SYNTAX_NAME)
        return value_null(g_str_equal(syntax->name, "long") ? TYPE_LONG : TYPE_DOUBLE);
    if (syntax->kind == SYNTAX_LITERAL)
        return syntax->value;
    double inner = syntax->parts[0]->value.as_double;
    return g_str_equal(syntax->name, "-") ? value_double(-inner)
                                          : (Value){TYPE_FLOAT, .as_double = (float)inner};
}

static Column column_parse(const char *source, Arena *arena) {
    const Syntax *syntax;
    Error error;
    assert_ok(syntax_parse(text_of(source), arena, &syntax, &error));
    Column column = {.is_list = source[0] == '['};
    for (size_t i = 0; i < (column.is_list ? syntax->part_count : 1); i++)
        arena_append(arena, column.values, column.count,
                     value_of(column.is_list ? syntax->parts[i] : syntax));
    return column;
}

static Case case_parse(const char *text, Arena *arena) {
    Case parsed = {arena, ""};
    g_auto(GStrv) pieces = g_strsplit(text, "`", -1);
    for (size_t i = 0; pieces[i]; i++) {
        const char *piece = i % 2 ? arena_printf(arena, "c%zu", parsed.column_count) : pieces[i];
        parsed.source = arena_printf(arena, "%s%s", parsed.source, piece);
        assert_true(parsed.column_count < MOST_COLUMNS);
        if (i % 2)
            parsed.columns[parsed.column_count++] = column_parse(pieces[i], arena);
    }
    return parsed;
}

static ValueType type_of(const Column *column) {
    return column->is_list ? TYPE_STRING : column->values[0].type;
}

/* Only the first column gets two values. */
static bool is_list(const Case *run, size_t index) {
    return run->columns[index].is_list || (run->shape == TWO_VALUES && index == 0);
}

static const Expr *find_column(void *context, const char *name) {
    Case *run = context;
    Builder *builder = &run->builder;
    size_t index = (size_t)(name[0] == 'c' ? name[1] - '0' : -1);
    if (index >= run->column_count)
        return builder_reject(builder, STATUS_INVALID, "no column \"%s\"", name);
    const Column *column = &run->columns[index];
    return expr_or_default(builder, run->shape == LITERAL && !column->is_list
                                        ? expr_constant(builder, column->values[0])
                                        : expr_column(builder, index, type_of(column), is_list(run, index)));
}

static Status case_build(Case *run, const Expr **out, Error *error) {
    Builder *builder = &run->builder;
    Scope scope = {find_column, run};
    bool is_search = g_str_has_prefix(run->source, "search: ");
    if (g_str_has_prefix(run->source, "engine: ")) {
        *out = formula_build(builder, strchr(run->source, ' '), &scope);
        return builder_check(builder, error);
    }
    if (!is_search && !g_str_has_prefix(run->source, "extract: "))
        return expression_parse(builder, text_of(run->source), &scope, out, error);
    g_autoptr(json_t) json = json_loads(strchr(run->source, ' '), JSON_DISABLE_EOF_CHECK, NULL);
    assert_non_null(json);
    Field root = {0}, spec = {json, &root, "spec"};
    const Expr *input = find_column(run, "c0");
    return is_search ? search_spec_from_json(builder, &spec, input, out, error)
                     : extraction_from_json(builder, &spec, input, g_str_has_suffix(run->source, "time c0"),
                                            out, error);
}

/* Null rows stand among the others, and must neither fail nor disturb them. The legacy mode has none. */
static bool is_filler(const Case *run, size_t row) {
    return row % 7 == 1 && run->shape != CONSTANT && !run->builder.default_for_null;
}

static Vector column_vector(const Case *run, size_t index) {
    const Column *column = &run->columns[index];
    Arena *arena = run->arena;
    if (run->shape == CONSTANT && !column->is_list)
        return vector_constant(arena, column->values[0]);
    size_t length = is_list(run, index) && !column->is_list ? 2 : column->count, total = 0;
    uint32_t *offsets = arena_zeroed(arena, uint32_t, ROWS + 1);
    Vector flat = vector_new(arena, type_of(column), ROWS * length);
    flat.nulls = arena_alloc(arena, ROWS * length);
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t i = 0; i < length; i++, total++) {
            Value value = is_filler(run, row) ? value_null(flat.type) : column->values[i % column->count];
            if (value.is_null && flat.type == TYPE_LONG && run->shape != BOUNDED)
                value.as_long = row % 2 ? INT64_MIN : -1;
            memcpy((char *)flat.values + total * type_width(flat.type), &value.as_text,
                   type_width(flat.type));
            flat.nulls[total] = value.is_null;
        }
        offsets[row + 1] = (uint32_t)total;
    }
    if (!memchr(flat.nulls, 1, total))
        flat.nulls = NULL;
    if (run->shape == BOUNDED && flat.type == TYPE_LONG)
        vector_bound(&flat, MIN(flat.longs[0], flat.longs[1]), MAX(flat.longs[0], flat.longs[1]));
    Vector values = run->shape >= CODED ? vector_as_coded(&flat, total, arena) : flat;
    return is_list(run, index) ? list_new(arena, offsets, values) : values;
}

static void print_document(Text document, GString *out) {
    g_auto(Buffer) json = {0};
    document_print(&json, document);
    g_string_append_len(out, (const char *)json.data, (gssize)json.size);
}

static void print_value(const Vector *flat, size_t index, GString *out) {
    Value value = vector_value(flat, index);
    char digits[NUMBER_TEXT_BYTES];
    if (flat->bounded && flat->type == TYPE_LONG && (value.as_long < flat->min || value.as_long > flat->max))
        g_string_append(out, "out of bounds: ");
    if (value.is_null)
        g_string_append(out, "null");
    else if (type_is_nested(value.type))
        print_document(value.as_text, out);
    else if (type_is_text(value.type))
        g_string_append_printf(out, "'%.*s'", (int)value.as_text.size,
                               value.as_text.size ? value.as_text.data : "");
    else
        g_string_append_len(out, digits,
                            (gssize)(value.type == TYPE_LONG ? long_format(value.as_long, digits)
                                                             : double_format(value.as_double, digits)));
}

static void print_row(const Vector *result, size_t row, GString *out) {
    if (result->shape != SHAPE_LIST) {
        print_value(result, row, out);
        return;
    }
    g_string_append(out, "[");
    for (uint32_t i = result->offsets[row]; i < result->offsets[row + 1]; i++) {
        g_string_append(out, i > result->offsets[row] ? ", " : "");
        print_value(result->elements, i, out);
    }
    g_string_append(out, "]");
}

static const char *wanted_answer(const Case *run, const Expr *expr, char **answers) {
    const char *answer = answers[run->builder.default_for_null && answers[1]];
    if (run->builder.default_for_null && !answers[1] && g_str_equal(answer, "null") &&
        !type_is_nested(expr->type))
        answer = expr->type == TYPE_STRING ? "''" : expr->type == TYPE_LONG ? "0" : "0.0";
    if (run->builder.default_for_null && !answers[1] && g_str_equal(answer, "[]") &&
        !type_is_nested(expr->type))
        answer = "['']";
    return run->shape == TWO_VALUES && expr->list_source
               ? arena_printf(run->arena, "[%s, %s]", answer, answer)
               : answer;
}

/* Two runs, because a dictionary's results are remembered only from the second on. */
static Status find_wrong_row(Case *run, char **answers, GString *wrong, Error *error) {
    const Expr *expr;
    TRY(case_build(run, &expr, error));
    Batch batch = {ROWS, run->column_count, arena_array(run->arena, Vector, run->column_count)};
    for (size_t i = 0; i < batch.column_count; i++)
        batch.columns[i] = column_vector(run, i);
    const char *wanted = wanted_answer(run, expr, answers);
    Evaluator *evaluator = evaluator_new(run->arena, expr);
    for (int round = 0; round < 2; round++) {
        Vector result;
        TRY(evaluator_run(evaluator, &batch, run->arena, &result, error));
        TRY(vector_flatten(&result, ROWS, run->arena, error));
        assert_int_equal(result.type, expr->type);
        for (size_t row = 0; row < ROWS; row++) {
            print_row(&result, row, g_string_truncate(wrong, 0));
            if (!is_filler(run, row) && !g_str_equal(wrong->str, wanted))
                return STATUS_OK;
        }
    }
    g_string_truncate(wrong, 0);
    return STATUS_OK;
}

/* A function that takes a row's values together has another answer for two of them. */
static bool can_take_two_values(Case run) {
    const Expr *expr;
    Error error;
    run.shape = FLAT;
    return run.column_count && type_of(&run.columns[0]) == TYPE_STRING && !run.columns[0].is_list &&
           !strstr(run.source, "array") && !strstr(run.source, "mv_") &&
           case_build(&run, &expr, &error) == STATUS_OK && !expr->handles_lists;
}

static bool passes(const char *text, char **answers, Shape shape, bool legacy) {
    g_auto(Arena) arena = {0};
    Case run = case_parse(text, &arena);
    run.shape = shape;
    run.builder = (Builder){&arena, legacy};
    if (shape == TWO_VALUES && !can_take_two_values(run))
        return true;
    g_autoptr(GString) wrong = g_string_new("");
    const char *wanted = answers[legacy && answers[1]];
    Error error;
    if (find_wrong_row(&run, answers, wrong, &error) != STATUS_OK) {
        g_autofree char *description = error_describe(&error);
        bool expected =
            g_str_has_prefix(wanted, "error: ") && strstr(description, wanted + strlen("error: "));
        g_string_assign(wrong, expected ? "" : description);
    }
    if (wrong->len)
        print_error("%s => %.300s, not %s (%s, %s%s)\n", text, wrong->str, wanted, shape_names[shape],
                    isa_name(isa_current), legacy ? ", legacy" : "");
    return wrong->len == 0;
}

static bool line_passes(const char *line) {
    g_auto(GStrv) sides = g_strsplit(line, " => ", 2);
    assert_non_null(sides[1]);
    g_auto(GStrv) answers = g_strsplit(sides[1], " ## ", 2);
    for (isa_current = 0; isa_current <= isa_best(); isa_current++)
        for (Shape shape = 0; shape < SHAPE_COUNT; shape++)
            if (!passes(sides[0], answers, shape, false) || !passes(sides[0], answers, shape, true))
                return false;
    return true;
}

static void test_file(void **path) {
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(*path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    size_t failed = 0;
    for (char **line = lines; *line; line++)
        failed += **line && **line != '#' && !line_passes(*line);
    assert_int_equal(failed, 0);
}

int main(int argc, char **argv) {
    g_auto(Arena) arena = {0};
    struct CMUnitTest *tests = NULL;
    size_t count = 0;
    for (int i = 1; i < argc; i++)
        arena_append(&arena, tests, count, (struct CMUnitTest){argv[i], test_file, .initial_state = argv[i]});
    g_autoptr(GDir) folder = g_dir_open(CASE_FOLDER, 0, NULL);
    for (const char *name; argc == 1 && (name = g_dir_read_name(folder));)
        arena_append(&arena, tests, count,
                     (struct CMUnitTest){arena_string(&arena, text_of(name)), test_file,
                                         .initial_state = arena_printf(&arena, "%s/%s", CASE_FOLDER, name)});
    return _cmocka_run_group_tests("cases", tests, count, NULL, NULL);
}
