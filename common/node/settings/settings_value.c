/* settings_value.c: turns the text of a setting into its value. */
#include <inttypes.h>

#include "common/node/settings/settings_table.h"

typedef struct {
    const char *suffix;
    int64_t factor;
} Unit;

#define BINARY_UNIT(letter, shift)                                                                           \
    {letter, 1LL << (shift)}, {letter "B", 1LL << (shift)}, { letter "iB", 1LL << (shift) }

static const Unit size_units[] = {
    {"", 1}, {"B", 1}, BINARY_UNIT("K", 10), BINARY_UNIT("M", 20), BINARY_UNIT("G", 30), BINARY_UNIT("T", 40),
    {0}};
static const Unit duration_units[] = {{"ms", 1},      {"s", 1000},     {"m", 60000},
                                      {"h", 3600000}, {"d", 86400000}, {0}};

static bool parse_quantity(const char *text, const Unit *units, int64_t *out) {
    size_t digit_count = strspn(text, "0123456789.");
    char *end;
    double number = g_ascii_strtod(text, &end);
    if (!digit_count || end != text + digit_count)
        return false;
    end += strspn(end, " ");
    for (const Unit *unit = units; unit->suffix; unit++) {
        bool matches = g_ascii_strcasecmp(end, unit->suffix) == 0 || (number == 0 && !*end);
        if (matches && number * unit->factor < 0x1p62) {
            *out = number * unit->factor;
            return true;
        }
    }
    return false;
}

static Status parse_size(const Setting *setting, const char *text, int64_t *out, Error *error) {
    if (!parse_quantity(text, size_units, out))
        return error_set(error, STATUS_INVALID, "expected a size such as 512M or 4G, but found \"%s\"", text);
    if (*out < setting->min)
        return error_set(error, STATUS_INVALID, "expected at least %gM, but found \"%s\"",
                         setting->min / 0x1p20, text);
    return STATUS_OK;
}

static Status parse_duration(const Setting *setting, const char *text, int64_t *out, Error *error) {
    if (!parse_quantity(text, duration_units, out))
        return error_set(error, STATUS_INVALID,
                         "expected a duration such as 250ms, 30s, 5m, 2h or 7d, but found \"%s\"", text);
    if (*out < setting->min)
        return error_set(error, STATUS_INVALID, "expected at least %" PRId64 "ms, but found \"%s\"",
                         setting->min, text);
    return STATUS_OK;
}

static Status parse_number(const Setting *setting, const char *text, int64_t *out, Error *error) {
    int64_t max = setting->max ? setting->max : INT64_MAX;
    if (g_ascii_string_to_signed(text, 10, setting->min, max, out, NULL))
        return STATUS_OK;
    return error_set(error, STATUS_INVALID,
                     "expected a whole number from %" PRId64 " to %" PRId64 ", but found \"%s\"",
                     setting->min, max, text);
}

static int find_word(const char *const *words, const char *text) {
    for (int i = 0; words[i]; i++)
        if (g_ascii_strcasecmp(words[i], text) == 0)
            return i;
    return -1;
}

static Status parse_switch(const char *text, bool *out, Error *error) {
    int found = find_word((const char *[]){"false", "true", "0", "1", "no", "yes", "off", "on", NULL}, text);
    if (found < 0)
        return error_set(error, STATUS_INVALID, "expected true or false, but found \"%s\"", text);
    *out = found % 2;
    return STATUS_OK;
}

static Status parse_choice(const Setting *setting, const char *text, int *out, Error *error) {
    *out = find_word(setting->choices, text);
    if (*out >= 0)
        return STATUS_OK;
    g_autofree char *choices = g_strjoinv(", ", (char **)setting->choices);
    return error_set(error, STATUS_INVALID, "expected one of %s, but found \"%s\"", choices, text);
}

static char *absolute_path(Arena *arena, const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return arena_string(arena, text_of(absolute));
}

static void append_path(Arena *arena, const char *path, char ***list) {
    size_t count = g_strv_length(*list);
    char **longer = arena_zeroed(arena, char *, count + 2);
    memcpy(longer, *list, count * sizeof *longer);
    longer[count] = absolute_path(arena, path);
    *list = longer;
}

Status setting_parse(const Setting *setting, const char *text, Arena *arena, Settings *settings,
                     Error *error) {
    void *field = (char *)settings + setting->offset;
    if (!*text)
        return error_set(error, STATUS_INVALID, "the value is empty");
    switch (setting->kind) {
    case SETTING_TEXT:
    case SETTING_SECRET: *(char **)field = arena_string(arena, text_of(text)); break;
    case SETTING_PATH: *(char **)field = absolute_path(arena, text); break;
    case SETTING_PATHS: append_path(arena, text, field); break;
    case SETTING_SWITCH: return parse_switch(text, field, error);
    case SETTING_NUMBER: return parse_number(setting, text, field, error);
    case SETTING_SIZE: return parse_size(setting, text, field, error);
    case SETTING_DURATION: return parse_duration(setting, text, field, error);
    case SETTING_CHOICE: return parse_choice(setting, text, field, error);
    }
    return STATUS_OK;
}
