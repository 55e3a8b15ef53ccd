#include "overlord/suggest/time_choice.h"

/* How strongly a column's name says that it is the time of its row. */
typedef enum { RANK_NONE, RANK_SOME_TIME, RANK_THE_DATE, RANK_THE_TIME, RANK_DRUID } Rank;

static Rank rank_of(const char *name) {
    if (g_str_equal(name, TIME_COLUMN))
        return RANK_DRUID;
    static const char *const forms[] = {
        [RANK_SOME_TIME] = "(?i:time|date|epoch|stamp|datum|(^|[_ "
                           ".-])(t|ts|dt|at|day|hour|when|created|updated)$)|[a-z](At|Ts)$",
        [RANK_THE_DATE] = "(?i)^(event[_ ]?)?(date|day|dt|datum)$",
        [RANK_THE_TIME] = "(?i)^[@_]?(event[_ ]?)?(time[_ ]?stamp|time|ts|date[_ ]?time)$",
    };
    Rank rank = RANK_THE_TIME;
    while (rank > RANK_NONE && !g_regex_match_simple(forms[rank], name, 0, 0))
        rank--;
    return rank;
}

const Profile *survey_profile(const Survey *survey, const char *name) {
    for (size_t i = 0; i < survey->profile_count; i++)
        if (g_str_equal(survey->profiles[i]->name, name))
            return survey->profiles[i];
    return NULL;
}

static const TimeGuess *best_guess(const Profile *column) {
    const TimeGuess *best = NULL;
    for (size_t i = 0; i < column->times.count; i++)
        best = !best || column->times.items[i].hit_count > best->hit_count ? &column->times.items[i] : best;
    return best;
}

enum { DOUBTFUL = 1, FOLDER, LIKELY };

/* 0 for a column that is no time. A few bad values leave a time a time: the task will name them. */
static int strength_of(const Profile *column) {
    const TimeGuess *guess = best_guess(column);
    if (!guess)
        return 0;
    bool is_folder = column->meaning == MEANING_FOLDER; /* which is coarser than a time in the rows */
    Rank rank = rank_of(column->name);
    if (rank >= RANK_THE_DATE)
        return is_folder ? FOLDER : LIKELY + (int)rank;
    if (guess->hit_count * 2 <= column->value_count || g_str_equal(guess->spelling->format, "yyyy"))
        return 0;
    return guess->spelling->is_weak && rank == RANK_NONE ? DOUBTFUL : is_folder ? FOLDER : LIKELY;
}

static void ask_for_any(const Survey *survey, const Wishes *wishes, Remarks *remarks) {
    enum { SHOWN_COLUMNS = 6 };
    g_autoptr(GString) columns = g_string_new(NULL);
    for (size_t i = 0; i < MIN(survey->profile_count, SHOWN_COLUMNS); i++)
        g_string_append_printf(columns, "%s%.60s (%s)", i ? ", " : "", survey->profiles[i]->name,
                               survey->profiles[i]->example ? survey->profiles[i]->example : "empty");
    remarks_ask(remarks, "timeColumn", NULL, "no column holds times in %s%s; the input has %s%s",
                wishes->time_format ? "the format " : "a known format",
                wishes->time_format ? wishes->time_format : "", columns->str,
                survey->profile_count > SHOWN_COLUMNS ? " and more" : "");
}

static const Profile *choose_column(const Survey *survey, const Wishes *wishes, Remarks *remarks) {
    int best_strength = 0;
    int64_t most_values = 0;
    for (size_t i = 0; i < survey->profile_count; i++)
        best_strength = MAX(best_strength, strength_of(survey->profiles[i]));
    const Profile *first = NULL;
    g_autoptr(json_t) rivals = json_array();
    /* One that some rows lack cannot be it, if another has more values. */
    for (size_t i = 0; best_strength && i < survey->profile_count; i++) {
        const Profile *column = survey->profiles[i];
        if (strength_of(column) < best_strength || column->value_count < most_values)
            continue;
        if (column->value_count > most_values) {
            json_array_clear(rivals);
            first = column;
        }
        most_values = column->value_count;
        json_array_append_new(rivals, json_string(column->name));
    }
    if (!first)
        ask_for_any(survey, wishes, remarks);
    else if (json_array_size(rivals) > 1)
        remarks_ask(remarks, "timeColumn", json_incref(rivals), "%zu columns could be the time of the rows",
                    json_array_size(rivals));
    else if (best_strength == DOUBTFUL)
        remarks_ask(remarks, "timeColumn", json_incref(rivals),
                    "only the column \"%.100s\" could be the time, but \"%s\" may well be something else",
                    first->name, first->example);
    return first;
}

/* Another spelling that reads as many values is a rival if it makes other times of them. So is a unit that
 * reads any, since a number in the wrong one is still a time. */
static void check_rivals(const Profile *column, const TimeGuess *best, Remarks *remarks) {
    g_autoptr(json_t) formats = json_pack("[s]", best->spelling->format);
    const TimeGuess *rival = NULL;
    for (const TimeGuess *at = column->times.items; at < column->times.items + column->times.count; at++) {
        bool repeats = false;
        for (const TimeGuess *earlier = column->times.items; earlier < at; earlier++)
            repeats |= earlier->digest == at->digest;
        bool is_unit = at->spelling->ticks_per_ms && best->spelling->ticks_per_ms;
        if (at == best ||
            (!is_unit && (at->digest == best->digest || repeats || at->hit_count < best->hit_count)))
            continue;
        rival = rival ? rival : at;
        json_array_append_new(formats, json_string(at->spelling->format));
    }
    if (rival && rival->spelling->ticks_per_ms && best->spelling->ticks_per_ms)
        remarks_ask(remarks, "timeFormat", json_incref(formats),
                    "the column \"%.100s\" has times in two units, and one of them would be misread",
                    column->name);
    else if (rival)
        remarks_ask(remarks, "timeFormat", json_incref(formats),
                    "the times of \"%.100s\", such as \"%s\", can be read as %s or as %s", column->name,
                    column->example, best->spelling->format, rival->spelling->format);
}

TimeChoice time_choose(const Survey *survey, const Wishes *wishes, Remarks *remarks, json_t *candidates) {
    for (size_t i = 0; i < survey->profile_count; i++)
        if (strength_of(survey->profiles[i]))
            json_array_append_new(candidates, json_string(survey->profiles[i]->name));
    if (wishes->no_time)
        return (TimeChoice){0};
    const Profile *column = wishes->time_column ? survey_profile(survey, wishes->time_column)
                                                : choose_column(survey, wishes, remarks);
    if (!column)
        return (TimeChoice){0};
    TimeChoice choice = {column, best_guess(column), wishes->time_format};
    if (choice.format)
        return choice;
    if (choice.guess)
        check_rivals(column, choice.guess, remarks);
    else
        remarks_ask(remarks, "timeFormat", NULL,
                    "the column \"%.100s\" has no time in a known format, but \"%s\"", column->name,
                    column->example ? column->example : "");
    /* `auto` is `millis` that refuses a number which looks like seconds. */
    choice.format = choice.guess && !g_str_equal(choice.guess->spelling->format, "millis")
                        ? choice.guess->spelling->format
                        : "auto";
    return choice;
}
