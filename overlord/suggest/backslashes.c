#include "overlord/suggest/backslashes.h"

enum { EXAMPLE_BYTES = 60 };

/* A dump would have doubled the backslash after the drive. */
static bool starts_with_drive(Text text) {
    return text.size > 3 && g_ascii_isalpha(text.data[0]) && memcmp(text.data + 1, ":\\", 2) == 0 &&
           text.data[3] != '\\';
}

void backslash_clues_add(BackslashClues *clues, const Cell *cells, size_t count, Arena *arena) {
    for (const Cell *cell = cells; cell < cells + count; cell++) {
        Text text = cell->kind == CELL_STRING ? cell_text(cell) : (Text){0};
        Escaping escaping = escaping_of(text);
        Text shown = {text.data, MIN(text.size, EXAMPLE_BYTES)};
        if (escaping != ESCAPING_NONE && !clues->examples[escaping])
            clues->examples[escaping] = arena_string(arena, shown);
        if (escaping == ESCAPING_POSSIBLE && !clues->path && starts_with_drive(text))
            clues->path = arena_string(arena, shown);
    }
}

Backslashes backslashes_choose(const BackslashClues *clues, bool saw_all, Remarks *remarks) {
    bool has_nulls = clues->examples[ESCAPING_NULL];
    const char *possible = clues->examples[ESCAPING_POSSIBLE],
               *impossible = clues->examples[ESCAPING_IMPOSSIBLE];
    if (impossible && has_nulls)
        remarks_note(remarks,
                     "\\N is read as null. Other backslashes stay, because \"%s\" has one that is no escape.",
                     impossible);
    if (impossible)
        return has_nulls || !saw_all ? BACKSLASHES_NULLS : BACKSLASHES_LITERAL;
    if (possible && (!has_nulls || clues->path)) {
        Backslashes kept = has_nulls ? BACKSLASHES_NULLS : BACKSLASHES_LITERAL;
        remarks_ask(remarks, "backslashes",
                    json_pack("[ss]", backslashes_names[kept], backslashes_names[BACKSLASHES_ESCAPES]),
                    "the backslashes of \"%s\" may stand for themselves, or be escapes as in the output of "
                    "henge sql or a database's dump",
                    clues->path ? clues->path : possible);
        return kept;
    }
    if (!has_nulls)
        return saw_all ? BACKSLASHES_LITERAL : BACKSLASHES_UNKNOWN;
    remarks_note(
        remarks,
        "The input has \\N, as a database's dump does, so that is null and other backslashes are escapes.");
    return BACKSLASHES_ESCAPES;
}
