#include "overlord/suggest/profile.h"

#include "overlord/format/text/text.h"
#include "overlord/ingest/exact.h"

enum { FITS_ANY = FITS_LONG | FITS_DOUBLE, NUMBER_LIMIT_BYTES = 64, EXAMPLE_BYTES = 60 };

static const char *const null_words[] = {"NA", "N/A", "n/a", "#N/A", "NULL", "null", "\\N", "None", "nan"};

/* '\0' stands for a mark that the notation lacks. */
static const struct {
    char point, group;
    const char *rewrite; /* into the plain notation, around the field */
} notations[] = {
    [NOTATION_PLAIN] = {'.', '\0', "@"},
    [NOTATION_GROUPED] = {'.', ',', "replace(@, ',', '')"},
    [NOTATION_COMMA] = {',', '\0', "replace(@, ',', '.')"},
    [NOTATION_COMMA_GROUPED] = {',', '.', "replace(replace(@, '.', ''), ',', '.')"},
};

/* Groups must have three digits. */
static Fit notation_fit(Notation notation, Text text) {
    char plain[NUMBER_LIMIT_BYTES], point = notations[notation].point, group = notations[notation].group;
    if (text.size > sizeof plain)
        return 0;
    const char *found = memchr(text.data, point, text.size);
    size_t whole_size = found ? (size_t)(found - text.data) : text.size, size = 0;
    bool is_grouped = group && memchr(text.data, group, text.size);
    for (size_t at = 0; at < text.size; at++) {
        char byte = text.data[at];
        bool at_gap = is_grouped && at < whole_size && (whole_size - at) % 4 == 0 && byte != '-';
        if (at_gap ? byte != group || size == 0 : at != whole_size && (byte == '.' || byte == ','))
            return 0;
        if (!at_gap)
            plain[size++] = at == whole_size ? '.' : byte;
    }
    return text_fit((Text){plain, size});
}

static const char *keep_example(const Cell *cell, Arena *arena) {
    char room[NUMBER_TEXT_BYTES];
    Text text = cell->kind < CELL_LIST ? cell_spelling(cell, room)
                                       : text_of(cell->kind == CELL_LIST ? "[...]" : "{...}");
    g_autofree char *valid =
        g_utf8_make_valid(text.size ? text.data : "", (gssize)MIN(text.size, EXAMPLE_BYTES));
    return arena_string(arena, text_of(valid));
}

/* Two different words would become the same null. */
static bool take_null_word(Profile *profile, Text text) {
    for (size_t i = 0; !profile->null_word && i < G_N_ELEMENTS(null_words); i++)
        profile->null_word = text_equal(text, text_of(null_words[i])) ? null_words[i] : NULL;
    return profile->null_word && text_equal(text, text_of(profile->null_word));
}

static bool may_be_numbers(const Profile *profile) {
    unsigned shared = FITS_ANY;
    for (Notation notation = 0; notation < NOTATION_COUNT; notation++)
        shared &= profile->misfits[notation];
    return shared != FITS_ANY;
}

static void add_number(Profile *profile, const Cell *cell, Arena *arena) {
    bool is_text = cell->kind == CELL_STRING;
    Fit fit = is_text && !profile->is_untyped && profile->meaning < MEANING_FLOAT ? 0 : cell_fit(cell);
    if (!fit && profile->is_untyped && is_text && take_null_word(profile, cell_text(cell)))
        return;
    profile->number_count += fit != 0;
    profile->has_comma |= !fit && is_text && cell->size && memchr(cell->chars, ',', cell->size);
    profile->misfits[NOTATION_PLAIN] |= ~fit & FITS_ANY;
    if (profile->misfits[NOTATION_PLAIN] == FITS_ANY && !profile->obstacle)
        profile->obstacle = keep_example(cell, arena);
    for (Notation notation = NOTATION_GROUPED; notation < NOTATION_COUNT; notation++) {
        if (profile->misfits[notation] == FITS_ANY)
            continue;
        bool is_same = (fit & FITS_LONG) || (fit && notation == NOTATION_GROUPED);
        Fit own = is_same                          ? fit
                  : is_text && profile->is_untyped ? notation_fit(notation, text_trim(cell_text(cell)))
                                                   : 0;
        profile->misfits[notation] |= ~own & FITS_ANY;
    }
}

void profile_describe(Profile *profile, const RecordColumn *column, Arena *arena) {
    profile->meaning = column->meaning;
    profile->is_untyped |= column->meaning == MEANING_FOLDER;
    profile->unreadable = column->obstacle;
    if (column->refined && !profile->refined)
        profile->refined = arena_string(arena, text_of(column->refined));
}

static bool is_missing(const Profile *profile, const Cell *cell) {
    return cell->kind == CELL_NULL ||
           (profile->is_untyped && cell->kind == CELL_STRING && text_trim(cell_text(cell)).size == 0);
}

void profile_add_times(Profile *profile, const Cell *cells, size_t row_count, Arena *arena, bool *has_time) {
    static const TimeSpelling instant = {"millis", .ticks_per_ms = 1};
    if (profile->meaning == MEANING_INSTANT)
        profile->times.only = &instant;
    for (size_t row = 0; row < row_count; row++) {
        if (is_missing(profile, &cells[row]))
            continue;
        if (profile->value_count++ == 0)
            profile->example = keep_example(&cells[row], arena);
        has_time[row] |= time_guesses_add(&profile->times, &cells[row], arena);
    }
}

void profile_add_types(Profile *profile, const Cell *cells, size_t row_count, const bool *has_time,
                       Arena *arena) {
    for (size_t row = 0; row < row_count; row++) {
        if (is_missing(profile, &cells[row]))
            continue;
        if (has_time && !has_time[row]) {
            profile->has_stray_value = true;
            continue;
        }
        profile->has_nested |= cells[row].kind >= CELL_LIST;
        if (may_be_numbers(profile))
            add_number(profile, &cells[row], arena);
    }
}

static bool fits(const Profile *profile, Notation notation) { return profile->misfits[notation] != FITS_ANY; }

void typing_learn(Typing *typing, const Profile *profile) {
    bool by_point = fits(profile, NOTATION_GROUPED), by_comma = fits(profile, NOTATION_COMMA_GROUPED);
    /* Where commas separate fields, "1,2" is as likely to be a list. */
    typing->shows_decimal_comma |=
        by_comma && !by_point && profile->has_comma && g_strcmp0(typing->delimiter, ",") != 0;
    typing->shows_decimal_point |= by_point && !by_comma;
    typing->shows_grouping_comma |= by_point && !by_comma && profile->has_comma;
}

char *expression_quote(const char *text, char quote) {
    GString *quoted = g_string_new(NULL);
    g_string_append_c(quoted, quote);
    for (const char *at = text; *at; at++) {
        if (*at == quote || *at == '\\' || g_ascii_iscntrl(*at))
            g_string_append_printf(quoted, "\\u%04x", *at);
        else
            g_string_append_c(quoted, *at);
    }
    return g_string_free(g_string_append_c(quoted, quote), false);
}

/* For a column that reads as numbers with a decimal comma. CHOICE_OPEN if only the user can tell. */
static Choice uses_decimal_comma(const Profile *profile, const Typing *typing) {
    bool by_point = fits(profile, NOTATION_GROUPED);
    if (typing->wishes->decimal_comma != CHOICE_OPEN)
        return typing->wishes->decimal_comma;
    if (typing->shows_decimal_comma && !(by_point && typing->shows_decimal_point))
        return CHOICE_YES;
    if (profile->has_comma)
        return by_point && typing->shows_grouping_comma && !typing->shows_decimal_comma ? CHOICE_NO
                                                                                        : CHOICE_OPEN;
    /* Semicolons are the habit of those who write a thousand as 1.000. */
    bool may_be_thousands = by_point && g_strcmp0(typing->delimiter, ";") == 0 &&
                            typing->shows_decimal_point == typing->shows_decimal_comma;
    return may_be_thousands ? CHOICE_OPEN : CHOICE_NO;
}

/* NOTATION_COUNT for text. Dropping the marks between groups would misread a later value that has them
 * elsewhere, so that takes having seen all rows, or the user's word. */
static Notation choose_notation(const Profile *profile, const Typing *typing, bool is_wished) {
    bool is_whole = !(profile->misfits[NOTATION_PLAIN] & FITS_LONG);
    Choice comma =
        is_whole || !fits(profile, NOTATION_COMMA_GROUPED) ? CHOICE_NO : uses_decimal_comma(profile, typing);
    if (comma == CHOICE_OPEN) {
        remarks_ask(
            typing->remarks, "decimalComma", json_pack("[bb]", false, true),
            "the column \"%.100s\" has \"%s\", whose value depends on whether a comma is the decimal mark",
            profile->name, profile->obstacle ? profile->obstacle : profile->example);
        return NOTATION_COUNT;
    }
    Notation bare = comma == CHOICE_YES ? NOTATION_COMMA : NOTATION_PLAIN;
    bool may_group = typing->saw_all || is_wished || typing->wishes->decimal_comma != CHOICE_OPEN;
    return fits(profile, bare) ? bare : fits(profile, bare + 1) && may_group ? bare + 1 : NOTATION_COUNT;
}

static void add_transform(const Profile *profile, Notation notation, Remarks *remarks, json_t *transforms) {
    g_autofree char *field = expression_quote(profile->name, '"');
    g_autoptr(GString) expression = g_string_new(notations[notation].rewrite);
    g_string_replace(expression, "@", field, 1);
    if (profile->null_word) {
        g_autofree char *word = expression_quote(profile->null_word, '\'');
        g_autofree char *value = g_strdup(expression->str);
        g_string_printf(expression, "if(%s == %s, null, %s)", field, word, value);
        remarks_note(remarks, "In \"%.100s\", %s is read as null.", profile->name, profile->null_word);
    }
    if (notation != NOTATION_PLAIN)
        remarks_note(remarks, "In \"%.100s\", '%c' is read as the decimal mark.", profile->name,
                     notations[notation].point);
    if (notation != NOTATION_PLAIN || profile->null_word)
        json_array_append_new(transforms, json_pack("{s:s, s:s, s:s}", "type", "expression", "name",
                                                    profile->name, "expression", expression->str));
}

static json_t *dimension(const Profile *profile, const char *type) {
    return json_pack("{s:s, s:s}", "name", profile->name, "type", type);
}

static json_t *fitting_dimension(const Profile *profile, const Typing *typing, json_t *transforms) {
    const char *wished = json_string_value(json_object_get(typing->wishes->types, profile->name));
    if (wished && (g_str_equal(wished, "string") || g_str_equal(wished, "auto")))
        return dimension(profile, wished);
    if (!wished && profile->meaning == MEANING_FLOAT)
        return dimension(profile, "float");
    if (!wished && (profile->has_nested || profile->value_count == 0))
        return dimension(profile, profile->is_untyped ? "string" : "auto");
    Notation notation = choose_notation(profile, typing, wished);
    if (!wished && (notation == NOTATION_COUNT || (notation == NOTATION_PLAIN && !profile->number_count))) {
        if (profile->obstacle &&
            (profile->number_count ||
             (profile->is_untyped && double_parse(text_of(profile->obstacle), &(double){0}))))
            remarks_note(typing->remarks, "\"%.100s\" is text, because a number would not hold \"%s\".",
                         profile->name, profile->obstacle);
        return dimension(profile, "string");
    }
    add_transform(profile, notation == NOTATION_COUNT ? NOTATION_PLAIN : notation, typing->remarks,
                  transforms);
    if (wished)
        return dimension(profile, wished);
    bool is_whole = !(profile->misfits[notation] & FITS_LONG);
    json_t *entry = dimension(profile, is_whole ? "long" : "double");
    /* In Parquet a type holds for all rows, but a wide decimal may still outgrow a double. */
    if ((!typing->saw_all || profile->has_stray_value) &&
        (!typing->is_parquet || profile->is_untyped || profile->meaning == MEANING_WIDE_DECIMAL))
        json_object_set_new(entry, "exact", json_true());
    return entry;
}

static bool has_only_nulls(const Profile *profile) {
    return !profile->has_nested && !profile->number_count && profile->misfits[NOTATION_PLAIN] == 0;
}

/* Queries see the widest type of any segment, so one file with text would make all earlier numbers text, and
 * one with a list would make them arrays. */
json_t *profile_dimension(const Profile *profile, const Typing *typing, json_t *transforms) {
    const SchemaColumn *stored = schema_find(typing->stored, profile->name);
    if (json_object_get(typing->wishes->types, profile->name))
        return fitting_dimension(profile, typing, transforms);
    if (!stored || stored->is_blank) {
        json_t *entry = fitting_dimension(profile, typing, transforms);
        /* Rows beyond the sample may be the first to tell the type. */
        if (!typing->saw_all && profile->is_untyped && has_only_nulls(profile))
            json_object_set_new(entry, "refuseNumbers", json_true());
        return entry;
    }
    const char *number = stored->type == TYPE_LONG     ? "long"
                         : stored->type == TYPE_FLOAT  ? "float"
                         : stored->type == TYPE_DOUBLE ? "double"
                                                       : NULL;
    if (number && has_only_nulls(profile)) {
        add_transform(profile, NOTATION_PLAIN, typing->remarks, transforms);
        json_t *entry = dimension(profile, number);
        json_object_set_new(entry, "exact", json_true());
        return entry;
    }
    json_t *entry = fitting_dimension(profile, typing, transforms);
    const char *type = json_string_value(json_object_get(entry, "type"));
    if (number && (g_str_equal(type, "string") || profile->has_nested))
        remarks_ask(
            typing->remarks, "types", json_pack("[{ss}{ss}]", profile->name, type, profile->name, number),
            "the datasource has numbers in \"%.100s\", and a value such as \"%s\" would make them all %s",
            profile->name, profile->obstacle ? profile->obstacle : profile->example,
            profile->has_nested ? "arrays or JSON" : "text");
    else if (stored->type == TYPE_STRING && profile->has_nested)
        remarks_note(typing->remarks,
                     "The datasource has text in \"%.100s\", which queries now see as arrays or JSON.",
                     profile->name);
    else if (stored->type == TYPE_STRING && !g_str_equal(type, "string") && !g_str_equal(type, "auto"))
        remarks_note(typing->remarks,
                     "The datasource has text in \"%.100s\", so queries see these numbers as text.",
                     profile->name);
    return entry;
}
