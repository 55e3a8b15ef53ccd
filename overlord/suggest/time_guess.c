#include "overlord/suggest/time_guess.h"

#include "common/base/time/interval.h"
#include "overlord/format/text/text.h"
#include "overlord/ingest/exact.h"

/* A number is taken for a time from 1973 to 2103, where no two units overlap. */
#define LEAST_NUMBER_MS 1e11
#define MOST_NUMBER_MS 4.2e12

/* The years 1000 and 10000, and for weak patterns 1900 and 2100. */
#define WRITTEN_TIMES ((Interval){INT64_C(-30610224000000), INT64_C(253402300800000)})
#define LIKELY_TIMES ((Interval){INT64_C(-2208988800000), INT64_C(4102444800000)})

/* So many values may come before the first that a spelling reads. */
enum { PATIENCE = 16 };

static const TimeSpelling plain_spellings[] = {
    {"iso"},
    {"posix", {0}, 1e-3, true},
    {"millis", {0}, 1, true},
    {"micro", {0}, 1e3, true},
    {"nano", {0}, 1e6, true},
    {"auto"}, /* last, so that it is chosen only where neither of its halves will do */
};
static const TimeSpelling *const millis_spelling = &plain_spellings[2];

bool time_spelling_is_mixed(const TimeSpelling *spelling) { return g_str_equal(spelling->format, "auto"); }

static const char *const dates[] = {
    "yyyy-MM-dd",       "yyyy/MM/dd", "yyyy.MM.dd",  "dd/MM/yyyy",  "MM/dd/yyyy",   "dd-MM-yyyy",
    "MM-dd-yyyy",       "dd.MM.yyyy", "dd MMM yyyy", "dd-MMM-yyyy", "MMM dd, yyyy", "MMM dd yyyy",
    "EEE, dd MMM yyyy", "dd/MM/yy",   "MM/dd/yy",    "yy/MM/dd",    "dd-MM-yy",     "MM-dd-yy",
    "yy-MM-dd",         "dd.MM.yy",   "dd-MMM-yy",
};
static const char *const clocks[] = {
    "",
    " HH:mm",
    " HH:mm:ss",
    " HH:mm:ss.SSSSSSSSS",
    " hh:mm a",
    " hh:mm:ss a",
    ", HH:mm:ss",
    ", hh:mm:ss a",
    " HH:mm:ss Z",
    " HH:mm:ss 'UTC'",
    " HH:mm:ss.SSSSSSSSS 'UTC'",
    " HH:mm:ss 'GMT'",
};
/* Some programs leave out seconds that are zero, or the whole clock at midnight. Each list ends with "". */
static const char *const varying_clocks[][4] = {
    {" HH:mm:ss", " HH:mm", " HH:mm:ss.SSSSSSSSS", ""},
    {" hh:mm:ss a", " hh:mm a", ""},
};
static const char *const whole_patterns[] = {"dd/MMM/yyyy:HH:mm:ss Z", "EEE MMM dd HH:mm:ss Z yyyy",
                                             "EEE MMM dd HH:mm:ss yyyy", "yyyyMMdd'T'HHmmss",
                                             "yyyyMMdd'T'HHmmssZ"};
static const char *const weak_patterns[] = {"yyyyMMdd",       "yyyyMMddHH", "yyyyMMddHHmm",
                                            "yyyyMMddHHmmss", "yyyy-MM",    "yyyy"};

static struct {
    Arena arena;
    TimeSpelling *items;
    size_t count;
} known;

static void add_pattern(const char *format, bool is_weak) {
    TimeSpelling spelling = {format, .is_weak = is_weak};
    Error error;
    if (time_patterns_compile(format, &known.arena, &spelling.patterns, &error) != STATUS_OK)
        g_error("%s", error.message);
    arena_append(&known.arena, known.items, known.count, spelling);
}

static void add_varying_pattern(const char *date, const char *const *clock) {
    const char *format = "";
    for (; **clock; clock++)
        format = arena_printf(&known.arena, "%s%s%s" TIME_PATTERN_SEPARATOR, format, date, *clock);
    add_pattern(arena_printf(&known.arena, "%s%s", format, date), !strstr(date, "yyyy"));
}

static void *list_spellings(void *context G_GNUC_UNUSED) {
    for (size_t i = 0; i < G_N_ELEMENTS(plain_spellings); i++)
        arena_append(&known.arena, known.items, known.count, plain_spellings[i]);
    for (size_t d = 0; d < G_N_ELEMENTS(dates); d++)
        for (size_t c = 0; c < G_N_ELEMENTS(clocks); c++)
            add_pattern(arena_printf(&known.arena, "%s%s", dates[d], clocks[c]),
                        !c && !strstr(dates[d], "yyyy"));
    for (size_t d = 0; d < G_N_ELEMENTS(dates); d++)
        for (size_t c = 0; c < G_N_ELEMENTS(varying_clocks); c++)
            add_varying_pattern(dates[d], varying_clocks[c]);
    for (size_t i = 0; i < G_N_ELEMENTS(whole_patterns); i++)
        add_pattern(whole_patterns[i], false);
    for (size_t i = 0; i < G_N_ELEMENTS(weak_patterns); i++)
        add_pattern(weak_patterns[i], true);
    return NULL;
}

static void know_spellings(void) {
    static GOnce once = G_ONCE_INIT;
    g_once(&once, list_spellings, NULL);
}

Status time_spelling_of(const char *format, Arena *arena, const TimeSpelling **out, Error *error) {
    const char *name = g_ascii_strcasecmp(format, "ruby") == 0 ? "posix" : format;
    for (size_t i = 0; i < G_N_ELEMENTS(plain_spellings); i++) {
        *out = &plain_spellings[i];
        if (g_ascii_strcasecmp(name, (*out)->format) == 0)
            return STATUS_OK;
    }
    TimeSpelling *spelling = arena_copy(arena, &(TimeSpelling){format}, sizeof *spelling);
    *out = spelling;
    return time_patterns_compile(format, arena, &spelling->patterns, error);
}

static bool read_number(const TimeSpelling *spelling, Text text, bool is_given, int64_t *time) {
    int64_t whole;
    double real = 0;
    bool is_whole = long_parse(text, &whole);
    if (!is_whole && !double_parse(text, &real))
        return false;
    double ms = (is_whole ? (double)whole : real) / spelling->ticks_per_ms;
    if (!is_given && !(ms >= LEAST_NUMBER_MS && ms < MOST_NUMBER_MS))
        return false;
    *time = long_of_double(ms);
    return interval_contains(WRITTEN_TIMES, *time);
}

/* ISO 8601 would also take 2024 and 1234-5, and a pattern of digits would take fewer than it has. */
static bool has_likely_form(const TimeSpelling *spelling, Text text) {
    if (!spelling->patterns.count)
        return text.size >= 8 && text.data[4] == '-' && memchr(text.data + 5, '-', 3);
    return !spelling->is_weak || spelling->format[2] != 'y' || text.size == strlen(spelling->format);
}

static bool read_time(const TimeSpelling *spelling, Text text, bool is_given, int64_t *time) {
    if (spelling->ticks_per_ms)
        return read_number(spelling, text, is_given, time);
    if (!spelling->patterns.count && time_spelling_is_mixed(spelling) && long_parse(text, &(int64_t){0}))
        return read_number(millis_spelling, text, is_given, time);
    if (!is_given && !has_likely_form(spelling, text))
        return false;
    if (!(spelling->patterns.count ? time_patterns_parse(spelling->patterns, text, time)
                                   : timestamp_parse(text, NULL, time)))
        return false;
    return is_given || interval_contains(spelling->is_weak ? LIKELY_TIMES : WRITTEN_TIMES, *time);
}

bool text_is_time(Text text) {
    know_spellings();
    for (const TimeSpelling *spelling = known.items; spelling < known.items + known.count; spelling++)
        if (!spelling->is_weak && !time_spelling_is_mixed(spelling) &&
            read_time(spelling, text, false, &(int64_t){0}))
            return true;
    return false;
}

static bool try_value(TimeGuess *guess, Text text, bool is_given) {
    int64_t time;
    if (!read_time(guess->spelling, text, is_given, &time))
        return false;
    if (guess->hit_count++ == 0)
        guess->first = guess->earliest = guess->latest = time;
    guess->last = time;
    guess->earliest = MIN(guess->earliest, time);
    guess->latest = MAX(guess->latest, time);
    guess->digest = guess->digest * 0x9e3779b97f4a7c15 + (uint64_t)time;
    guess->is_finer_than_ms |= time_is_finer_than_ms(text, guess->spelling->ticks_per_ms);
    return true;
}

static bool is_running(const TimeGuesses *guesses, const TimeSpelling *spelling) {
    for (size_t i = 0; i < guesses->count; i++)
        if (guesses->items[i].spelling == spelling)
            return true;
    return false;
}

/* Tries the first `count` of the known spellings. */
static void start_guesses(TimeGuesses *guesses, Text text, size_t count, Arena *arena) {
    const TimeSpelling *first = guesses->only ? guesses->only : known.items;
    for (const TimeSpelling *at = first; at < first + (guesses->only ? 1 : count); at++) {
        TimeGuess guess = {at};
        if (!is_running(guesses, at) && try_value(&guess, text, guesses->only))
            arena_append(arena, guesses->items, guesses->count, guess);
    }
}

static bool has_a_chance(const TimeGuesses *guesses, const TimeGuess *guess) {
    return guesses->value_count <= PATIENCE + 2 * guess->hit_count;
}

static bool would_be_read(const TimeGuesses *guesses, Text text) {
    for (const TimeGuess *guess = guesses->items; guess < guesses->items + guesses->count; guess++)
        if (read_time(guess->spelling, text, true, &(int64_t){0}))
            return true;
    return false;
}

bool time_guesses_add(TimeGuesses *guesses, const Cell *cell, Arena *arena) {
    bool may_start = ++guesses->value_count <= PATIENCE;
    if ((!may_start && guesses->count == 0) || cell->kind >= CELL_LIST)
        return false;
    know_spellings();
    char room[NUMBER_TEXT_BYTES];
    Text text = text_trim(cell_spelling(cell, room));
    bool was_read = false, has_unit = false;
    for (TimeGuess *guess = guesses->items; guess < guesses->items + guesses->count; guess++) {
        was_read |= try_value(guess, text, guesses->only);
        has_unit |= guess->spelling->ticks_per_ms && has_a_chance(guesses, guess);
    }
    /* Among numbers that may be times, a single one in another unit matters. */
    size_t kept = 0;
    for (const TimeGuess *guess = guesses->items; guess < guesses->items + guesses->count; guess++)
        if (has_a_chance(guesses, guess) || (has_unit && guess->spelling->ticks_per_ms))
            guesses->items[kept++] = *guess;
    guesses->count = kept;
    if (may_start || (has_unit && !was_read))
        start_guesses(guesses, text, may_start ? known.count : G_N_ELEMENTS(plain_spellings), arena);
    return was_read || would_be_read(guesses, text);
}
