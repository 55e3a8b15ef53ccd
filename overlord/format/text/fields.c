#include "overlord/format/text/fields.h"

#include "common/base/text/number.h"
#include "overlord/format/text/text.h"

static ALWAYS_INLINE bool at_delimiter(const Dialect *dialect, const char *at, const char *end) {
    Text delimiter = dialect->delimiter;
    return *at == delimiter.data[0] &&
           (delimiter.size == 1 ||
            ((size_t)(end - at) >= delimiter.size && memcmp(at, delimiter.data, delimiter.size) == 0));
}

/* The first `a` or `b` from `at` on, or `end`. */
static ALWAYS_INLINE const char *find_either(const char *at, const char *end, char a, char b) {
    typedef char Chars __attribute__((vector_size(16)));
    for (; at < end; at += sizeof(Chars)) {
        Chars chars;
        memcpy(&chars, at, sizeof chars);
        Chars hits = (chars == a) | (chars == b);
        uint64_t low = load_u64(&hits), high = load_u64((const char *)&hits + 8);
        if (low | high) {
            at += low ? __builtin_ctzll(low) / 8 : 8 + __builtin_ctzll(high) / 8;
            break;
        }
    }
    return MIN(at, end);
}

/* The delimiter or newline that ends a field, or `end`. */
static ALWAYS_INLINE const char *find_field_end(const Dialect *dialect, const char *at, const char *end) {
    for (;; at++) {
        at = find_either(at, end, dialect->delimiter.data[0], '\n');
        if (at == end || *at == '\n' || at_delimiter(dialect, at, end))
            return at;
    }
}

static Text undouble_quotes(Text text, Arena *arena) {
    char *out = arena_alloc_aligned(arena, text.size, 1);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i += text.data[i] == '"' ? 2 : 1)
        out[size++] = text.data[i];
    return (Text){out, size};
}

/* Leaves the cursor after the closing quote. */
static Cell read_quoted(FieldCursor *cursor, Arena *arena) {
    const char *start = cursor->at + 1, *at = start;
    bool doubled = false;
    for (;; at++) {
        at = find_either(at, cursor->end, '"', '\n');
        if (at == cursor->end) {
            cursor->at = at;
            cursor->problem = "a quoted field is not closed";
            return (Cell){0};
        }
        if (*at == '\n')
            cursor->line++;
        else if (at + 1 < cursor->end && at[1] == '"')
            doubled = true, at++;
        else
            break;
    }
    cursor->at = at + 1;
    Text text = {start, (size_t)(at - start)};
    return cell_of_text(doubled ? undouble_quotes(text, arena) : text);
}

size_t fields_read(const Dialect *grammar, FieldCursor *cursor, Cell *fields, size_t room, Arena *arena) {
    const Dialect dialect = *grammar;
    const char *at = cursor->at, *end = cursor->end;
    for (size_t count = 0;; count++) {
        Cell field = {0};
        while (G_UNLIKELY(dialect.skips_spaces) && at < end && *at == ' ')
            at++;
        bool quoted = dialect.quotes && at < end && *at == '"';
        if (quoted) {
            cursor->at = at;
            field = read_quoted(cursor, arena);
            at = cursor->at;
        }
        const char *stop = find_field_end(&dialect, at, end);
        bool last = stop == end || *stop == '\n';
        Text text = {at, (size_t)(stop - at) - (last && stop > at && stop[-1] == '\r')};
        if (quoted && text_trim(text).size)
            cursor->problem = "text follows the closing quote of a field";
        else if (!quoted && text.size)
            field = cell_of_text(text);
        if (count < room)
            fields[count] = field;
        if (last) {
            cursor->at = stop + (stop < end);
            cursor->line++;
            return count + 1;
        }
        at = stop + dialect.delimiter.size;
    }
}

/* Looks only at quotes, so that finding a split costs little beside reading it. */
size_t fields_cut(const void *grammar, Text text) {
    const Dialect *dialect = grammar;
    const char *end = text.data + text.size, *unquoted = text.data, *at = text.data;
    size_t whole = 0, delimiter_size = dialect->delimiter.size;
    for (;;) {
        const char *quote = dialect->quotes ? memchr(at, '"', (size_t)(end - at)) : NULL;
        const char *field = quote;
        while (dialect->skips_spaces && quote && field > unquoted && field[-1] == ' ')
            field--;
        bool opens = quote && (field == text.data || field[-1] == '\n' ||
                               ((size_t)(field - unquoted) >= delimiter_size &&
                                at_delimiter(dialect, field - delimiter_size, end)));
        if (quote && !opens) {
            at = quote + 1;
            continue;
        }
        size_t lines = cut_at_last_line(NULL, (Text){unquoted, (size_t)((quote ? quote : end) - unquoted)});
        whole = lines ? (size_t)(unquoted - text.data) + lines : whole;
        while (quote && (quote = memchr(quote + 1, '"', (size_t)(end - quote - 1))) && quote + 1 < end &&
               quote[1] == '"')
            quote++;
        if (!quote)
            return whole;
        at = unquoted = quote + 1;
    }
}

static Cell refine_part(Text text, bool numbers) {
    Cell cell = {CELL_LONG};
    if (numbers && long_parse(text, &cell.as_long))
        return cell;
    cell.kind = CELL_DOUBLE;
    return numbers && double_parse(text, &cell.as_double) ? cell : cell_of_text(text);
}

void field_refine(Cell *field, Text delimiter, bool numbers, Arena *arena) {
    if (field->kind != CELL_STRING)
        return;
    Text rest = cell_text(field);
    Cell *parts = NULL;
    uint32_t count = 0;
    for (const char *found; (found = memmem(rest.data, rest.size, delimiter.data, delimiter.size));) {
        size_t size = (size_t)(found - rest.data);
        arena_append(arena, parts, count, refine_part((Text){rest.data, size}, numbers));
        rest = (Text){found + delimiter.size, rest.size - size - delimiter.size};
    }
    *field = refine_part(rest, numbers);
    if (count == 0)
        return;
    arena_append(arena, parts, count, *field);
    *field = (Cell){CELL_LIST, count, .items = parts};
}
