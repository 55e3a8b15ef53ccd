#include "broker/sql/change/spell.h"

#include <inttypes.h>

static void append_name(GString *text, const char *name) {
    g_autoptr(GString) quoted = g_string_new(name);
    g_string_replace(quoted, "\"", "\"\"", 0);
    g_string_append_printf(text, "\"%s\"", quoted->str);
}

static void append_names(GString *text, const char *before, Names names, const char *after) {
    for (size_t i = 0; i < names.count; i++) {
        g_string_append(text, i ? ", " : before);
        append_name(text, names.items[i]);
    }
    g_string_append(text, names.count ? after : "");
}

static void append_option(GString *text, const char *keyword, const char *choice) {
    g_autofree char *word = g_ascii_strup(choice, -1);
    g_string_append_printf(text, " %s %s", keyword, word);
}

static void append_column(GString *text, const DeclaredColumn *column) {
    append_name(text, column->name);
    g_string_append_printf(text, " %s", column->type->name);
    if (column->max_chars)
        g_string_append_printf(text, "(%" PRId64 ")", column->max_chars);
    g_string_append(text, column->not_null ? " NOT NULL" : "");
    if (column->options.encoding)
        append_option(text, "ENCODING", encoding_name(column->options.encoding));
    if (column->options.compression)
        append_option(text, "COMPRESSION", compression_name(column->options.compression));
}

static Declaration declaration_of_schema(Schema schema, Arena *arena) {
    Declaration declared = {0};
    for (const SchemaColumn *column = schema.columns; column < schema.columns + schema.count; column++) {
        DeclaredType *type =
            arena_copy(arena, &(DeclaredType){declared_type_name(sql_type_of_column(column))}, sizeof *type);
        if (column_is_listed(column->name))
            arena_append(arena, declared.columns, declared.column_count,
                         (DeclaredColumn){column->name, type});
    }
    return declared;
}

const char *spell_table(const char *name, const Datasource *table, Arena *arena) {
    Declaration declared = table->declared ? *table->declared : declaration_of_schema(table->stored, arena);
    g_autoptr(GString) text = g_string_new("CREATE TABLE ");
    append_name(text, name);
    for (size_t c = 0; c < declared.column_count; c++) {
        g_string_append(text, c ? ",\n  " : " (\n  ");
        append_column(text, &declared.columns[c]);
    }
    append_names(text, ",\n  PRIMARY KEY (", declared.key, ")");
    g_string_append(text, "\n)");
    append_names(text, "\nPARTITION BY HASH (", declared.hashed,
                 arena_printf(arena, ") PARTITIONS %" PRId64, declared.bucket_count));
    if (declared.period && declaration_find(&declared, TIME_COLUMN))
        g_string_append_printf(text, "\nPARTITIONED BY '%s'", declared.period);
    append_names(text, "\nCLUSTERED BY ", declared.clustered, "");
    return arena_string(arena, text_of(text->str));
}
