#include "cli/sql/vocabulary.h"

#include "cli/client/query.h"

struct Word {
    enum { WORD_KEYWORD, WORD_TABLE, WORD_COLUMN } kind;
    const char *name;
    const char *spelling; /* with quotes or a schema where it needs them */
    const char *table;    /* of a column */
};

static const char keywords[] =
    "ALL ALTER ANALYZE AND AS ASC BETWEEN BIGINT BY CASE CAST CLUSTERED CREATE CROSS CUBE DESC DISTINCT "
    "DOUBLE DROP "
    "ELSE END EXCEPT EXISTS EXPLAIN FILTER FROM FULL GROUP GROUPING HAVING IN INNER INSERT INTERSECT "
    "INTERVAL INTO IS "
    "JOIN LEFT LIKE LIMIT NOT NULL OFFSET ON OR ORDER OVER OVERWRITE PARTITION PARTITIONED PLAN REPLACE "
    "RIGHT ROLLUP "
    "SELECT SET SHOW TABLE TABLES THEN TIMESTAMP UNION UNNEST VALUES VARCHAR WHEN WHERE WITH";

static void add(Vocabulary *vocabulary, struct Word word) {
    arena_append(&vocabulary->arena, vocabulary->words, vocabulary->count, word);
}

/* A cluster that does not answer leaves the keywords. The rows live in the arena. */
static const json_t *fetch(Vocabulary *vocabulary, const char *sql) {
    json_t *rows;
    Error ignored;
    if (query_rows(vocabulary->client, sql, NULL, &rows, &ignored) != STATUS_OK || !json_is_array(rows))
        return NULL;
    return json_kept(&vocabulary->arena, rows);
}

static void learn(Vocabulary *vocabulary) {
    Arena *arena = &vocabulary->arena;
    char *rest = arena_string(arena, text_of(keywords));
    for (const char *word; (word = strtok_r(rest, " ", &rest));)
        add(vocabulary, (struct Word){WORD_KEYWORD, word, word});
    const json_t *rows = fetch(vocabulary, "SELECT ROUTINE_NAME AS name FROM INFORMATION_SCHEMA.ROUTINES");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *name = member_text(json_array_get(rows, i), "name");
        add(vocabulary, (struct Word){WORD_KEYWORD, name, name});
    }
    rows = fetch(vocabulary,
                 "SELECT TABLE_SCHEMA AS s, TABLE_NAME AS t, COLUMN_NAME AS c, ORDINAL_POSITION AS n "
                 "FROM INFORMATION_SCHEMA.COLUMNS");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *schema = member_text(row, "s"), *table = member_text(row, "t"),
                   *column = member_text(row, "c");
        const char *spelling = sql_name(arena, table);
        if (!g_str_equal(schema, "druid"))
            table = spelling = arena_printf(arena, "%s.%s", schema, table);
        if (member_long(row, "n") == 1)
            add(vocabulary, (struct Word){WORD_TABLE, table, spelling});
        add(vocabulary, (struct Word){WORD_COLUMN, column, sql_name(arena, column), table});
    }
}

void vocabulary_clear(Vocabulary *vocabulary) {
    arena_clear(&vocabulary->arena);
    *vocabulary = (Vocabulary){vocabulary->client};
}

/* Where the name that is being typed starts: at its quote if that is open. */
static size_t word_start(Text before, bool takes_dots) {
    size_t open_quote = NOT_IN_TEXT, start = before.size;
    for (size_t at = 0; at < before.size; at++)
        if (before.data[at] == '"')
            open_quote = open_quote == NOT_IN_TEXT ? at : NOT_IN_TEXT;
    for (; start > 0; start--) {
        char byte = before.data[start - 1];
        if (!g_ascii_isalnum(byte) && byte != '_' && !(byte & 0x80) && !(takes_dots && byte == '.'))
            break;
    }
    return open_quote != NOT_IN_TEXT ? open_quote : start;
}

static int compare_words(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *vocabulary_complete(Vocabulary *vocabulary, const char *statement, Text before,
                               size_t *typed_size) {
    if (vocabulary->count == 0)
        learn(vocabulary);
    g_autofree char *lead = g_strndup(before.data, word_start(before, true));
    bool wants_table = g_regex_match_simple("(\\b(FROM|JOIN|INTO|TABLE)|^\\\\d)\\s+$", lead,
                                            G_REGEX_CASELESS | G_REGEX_RAW, 0);
    Text typed = text_from(before, word_start(before, wants_table));
    *typed_size = typed.size;
    bool is_quoted = typed.size && typed.data[0] == '"';
    typed = text_from(typed, is_quoted);

    bool names_table = false;
    for (const struct Word *word = vocabulary->words; word < vocabulary->words + vocabulary->count; word++)
        names_table |= word->kind == WORD_TABLE && strstr(statement, word->name);
    GPtrArray *matches = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    /* Names come before keywords, which would crowd them out. */
    for (int pass = 0; pass < 2 && matches->len == 0; pass++) {
        for (const struct Word *word = vocabulary->words; word < vocabulary->words + vocabulary->count;
             word++) {
            bool is_wanted = pass          ? word->kind == WORD_KEYWORD && !wants_table && !is_quoted
                             : wants_table ? word->kind == WORD_TABLE
                                           : word->kind == WORD_COLUMN && *lead &&
                                                 (names_table ? strstr(statement, word->table) != NULL
                                                              : !strchr(word->table, '.'));
            bool fits = !typed.size ||
                        (pass ? g_ascii_strncasecmp : strncmp)(word->name, typed.data, typed.size) == 0;
            if (is_wanted && fits && g_hash_table_add(seen, (void *)word->spelling))
                g_ptr_array_add(matches, (void *)word->spelling);
        }
    }
    g_ptr_array_sort(matches, compare_words);
    return matches;
}
