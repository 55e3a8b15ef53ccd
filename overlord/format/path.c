#include "overlord/format/path.h"

#include <math.h>

#include "common/base/text/number.h"

typedef struct PathStep {
    enum { STEP_MEMBER, STEP_INDEX, STEP_ALL, STEP_WHERE } kind;
    Text name;     /* of the member to take, or to test */
    int64_t index; /* from the end if negative */
    Cell wanted;   /* what the tested member must equal */
} PathStep;

enum { NO_FUNCTION, LENGTH, MINIMUM, MAXIMUM, SUM, AVERAGE, DEVIATION };
static const char *const functions[] = {NULL,     ".length()", ".min()",   ".max()",
                                        ".sum()", ".avg()",    ".stddev()"};

void path_add_member(Path *path, const char *name, Arena *arena) {
    if (path->root)
        arena_append(arena, path->steps, path->step_count, (PathStep){STEP_MEMBER, text_of(name)});
    else
        path->root = name;
}

static bool skip(const char **at, const char *token) {
    const char *start = *at + strspn(*at, " ");
    if (!g_str_has_prefix(start, token))
        return false;
    *at = start + strlen(token);
    return true;
}

static Text read_word(const char **at) {
    *at += strspn(*at, " ");
    Text word = {*at, strcspn(*at, ".[]()=!<>|,*?'\" ")};
    *at += word.size;
    return word;
}

static bool read_quoted(const char **at, Text *out) {
    const char *start = *at + strspn(*at, " ");
    const char *end = *start == '\'' || *start == '"' ? strchr(start + 1, *start) : NULL;
    if (!end || memchr(start, '\\', (size_t)(end - start)))
        return false;
    *out = (Text){start + 1, (size_t)(end - start - 1)};
    *at = end + 1;
    return true;
}

static bool read_test(const char **at, PathStep *step) {
    *step = (PathStep){STEP_WHERE, read_word(at), .wanted.kind = CELL_LONG};
    Text text;
    if (!skip(at, "=="))
        return false;
    if (read_quoted(at, &text))
        step->wanted = cell_of_text(text);
    else if (!long_parse(read_word(at), &step->wanted.as_long))
        return false;
    return skip(at, ")]");
}

static bool read_step(const char **at, PathStep *step) {
    *step = (PathStep){STEP_ALL};
    if (skip(at, "[*]") || skip(at, "[]") || skip(at, ".*"))
        return true;
    if (skip(at, "[?(@."))
        return read_test(at, step);
    if (skip(at, "[") || skip(at, ".[")) {
        step->kind = read_quoted(at, &step->name) ? STEP_MEMBER : STEP_INDEX;
        return (step->kind == STEP_MEMBER || long_parse(read_word(at), &step->index)) && skip(at, "]");
    }
    step->kind = STEP_MEMBER;
    if (!skip(at, "."))
        return false;
    if (!read_quoted(at, &step->name))
        step->name = read_word(at);
    return step->name.size > 0;
}

static bool read_path(const char *at, Arena *arena, Path *path) {
    skip(&at, "$");
    while (*at) {
        for (size_t function = LENGTH; function < G_N_ELEMENTS(functions); function++)
            if (skip(&at, functions[function])) {
                path->function = (int)function;
                return path->root && !*at;
            }
        PathStep step;
        if (!read_step(&at, &step) || (!path->root && step.kind != STEP_MEMBER))
            return false;
        path->many |= step.kind == STEP_ALL || step.kind == STEP_WHERE;
        if (step.kind == STEP_MEMBER)
            path_add_member(path, arena_string(arena, step.name), arena);
        else
            arena_append(arena, path->steps, path->step_count, step);
    }
    return path->root != NULL;
}

Status path_parse(const char *text, Arena *arena, Path *out, Error *error) {
    *out = (Path){0};
    if (read_path(text, arena, out))
        return STATUS_OK;
    error_format(error, STATUS_UNSUPPORTED, "Henge does not support the path \"%.200s\"", text);
    return error_hint(error, "A path has members, indexes, [*], [?(@.name == 'value')] and at its end "
                             "length(), min(), max(), sum(), avg() or stddev().");
}

static const Cell *member(const Cell *object, Text name) {
    for (size_t i = object->kind == CELL_OBJECT ? object->size : 0; i-- > 0;)
        if (text_equal(cell_text(&object->items[2 * i]), name))
            return &object->items[2 * i + 1];
    return NULL;
}

static bool passes(const PathStep *step, const Cell *item) {
    const Cell *tested = member(item, step->name);
    if (!tested || tested->kind != step->wanted.kind)
        return false;
    return tested->kind == CELL_STRING ? text_equal(cell_text(tested), cell_text(&step->wanted))
                                       : tested->as_long == step->wanted.as_long;
}

typedef struct {
    Arena *arena;
    Cell *items;
    uint32_t count;
} Matches;

static void match(const PathStep *step, size_t step_count, const Cell *cell, Matches *matches) {
    for (; cell && step_count > 0 && step->kind <= STEP_INDEX; step++, step_count--) {
        int64_t index = step->index < 0 ? step->index + cell->size : step->index;
        cell = step->kind == STEP_MEMBER                                     ? member(cell, step->name)
               : cell->kind == CELL_LIST && index >= 0 && index < cell->size ? &cell->items[index]
                                                                             : NULL;
    }
    if (cell && step_count == 0) {
        arena_append(matches->arena, matches->items, matches->count, *cell);
    } else if (cell && cell->kind >= CELL_LIST) {
        for (size_t i = 0; i < cell->size; i++) {
            const Cell *item = &cell->items[cell->kind == CELL_OBJECT ? 2 * i + 1 : i];
            if (step->kind == STEP_ALL || passes(step, item))
                match(step + 1, step_count - 1, item, matches);
        }
    }
}

static Cell summarise(int function, const Cell *list) {
    double sum = 0, squares = 0, low = INFINITY, high = -INFINITY, count = 0;
    for (size_t i = 0; list->kind == CELL_LIST && i < list->size; i++) {
        const Cell *item = &list->items[i];
        if (item->kind != CELL_LONG && item->kind != CELL_DOUBLE)
            continue;
        double value = item->kind == CELL_LONG ? (double)item->as_long : item->as_double;
        sum += value;
        squares += value * value;
        low = MIN(low, value);
        high = MAX(high, value);
        count++;
    }
    if (count == 0)
        return (Cell){0};
    double mean = sum / count;
    double results[] = {[MINIMUM] = low,
                        [MAXIMUM] = high,
                        [SUM] = sum,
                        [AVERAGE] = mean,
                        [DEVIATION] = sqrt(MAX(0, squares / count - mean * mean))};
    return (Cell){CELL_DOUBLE, .as_double = results[function]};
}

Cell path_evaluate(const Path *path, const Cell *root, Arena *arena) {
    Matches matches = {arena};
    match(path->steps, path->step_count, root, &matches);
    Cell found = path->many      ? (Cell){CELL_LIST, matches.count, .items = matches.items}
                 : matches.count ? matches.items[0]
                                 : (Cell){0};
    if (path->function == LENGTH)
        return found.kind >= CELL_LIST ? (Cell){CELL_LONG, .as_long = found.size} : (Cell){0};
    return path->function ? summarise(path->function, &found) : found;
}
