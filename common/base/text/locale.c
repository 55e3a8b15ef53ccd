#include "common/base/text/locale.h"

#include <dlfcn.h>
#include <unicode/ucasemap.h>
#include <unicode/udat.h>
#include <unicode/uloc.h>
#include <unicode/ures.h>

// clang-format off
#define ICU_FUNCTIONS(X) \
    X(uloc_forLanguageTag) X(uloc_setKeywordValue) X(ures_open) X(ures_close) \
    X(udat_open) X(udat_close) X(udat_getSymbols) \
    X(ucasemap_open) X(ucasemap_close) X(ucasemap_utf8ToUpper) X(ucasemap_utf8ToLower)
// clang-format on

/* ICU's headers add its version to each name. */
#define DECLARE(name) __typeof__(name) *(name);
#define FIND(name) found &= (icu.name = (__typeof__(icu.name))dlsym(library, G_STRINGIFY(name))) != NULL;
#define LIBRARY "libicui18n.so." U_ICU_VERSION_SHORT

static struct { ICU_FUNCTIONS(DECLARE) } icu;

static void *load(void *unused G_GNUC_UNUSED) {
    void *library = dlopen(LIBRARY, RTLD_LAZY);
    bool found = library != NULL;
    if (library) {
        ICU_FUNCTIONS(FIND)
    }
    return found ? library : NULL;
}

static Status unknown(const char *locale, Error *error) {
    error_format(error, STATUS_INVALID, "unknown locale \"%.50s\"", locale);
    error_hint(error, "Use a language tag such as fr or pt-BR.");
    return STATUS_INVALID;
}

static Status identify(const char *locale, char id[ULOC_FULLNAME_CAPACITY], Error *error) {
    static GOnce once = G_ONCE_INIT;
    if (!g_once(&once, load, NULL))
        return error_set(error, STATUS_IO, "locales need the library " LIBRARY ", which cannot be loaded");
    g_autofree char *tag = g_strdelimit(g_strdup(locale), "_", '-');
    UErrorCode code = U_ZERO_ERROR;
    int32_t parsed_size = 0;
    icu.uloc_forLanguageTag(tag, id, ULOC_FULLNAME_CAPACITY - 1, &parsed_size, &code);
    icu.ures_close(
        icu.ures_open(NULL, id, &code)); /* for a language that it lacks, ICU takes the process's */
    return U_SUCCESS(code) && code != U_USING_DEFAULT_WARNING && !tag[parsed_size] ? STATUS_OK
                                                                                   : unknown(locale, error);
}

static const char *symbol(const UDateFormat *format, UDateFormatSymbolType type, int index, Arena *arena) {
    UChar units[64];
    UErrorCode code = U_ZERO_ERROR;
    int32_t size = icu.udat_getSymbols(format, type, index, units, G_N_ELEMENTS(units), &code);
    g_autofree char *name = U_SUCCESS(code) ? g_utf16_to_utf8(units, size, NULL, NULL, NULL) : NULL;
    return arena_string(arena, text_of(name ? name : "?"));
}

Status locale_calendar_names(const char *locale, Arena *arena, const CalendarNames **out, Error *error) {
    char id[ULOC_FULLNAME_CAPACITY] = "";
    TRY(identify(locale, id, error));
    UErrorCode code = U_ZERO_ERROR;
    icu.uloc_setKeywordValue("calendar", "gregorian", id, ULOC_FULLNAME_CAPACITY - 1, &code);
    UDateFormat *format = icu.udat_open(UDAT_PATTERN, UDAT_PATTERN, id, u"UTC", -1, u"M", -1, &code);
    if (U_FAILURE(code))
        return unknown(locale, error);
    CalendarNames *names = arena_new(arena, CalendarNames);
    for (int is_long = 0; is_long < 2; is_long++) {
        for (int i = 0; i < 12; i++)
            names->months[is_long][i] = symbol(format, is_long ? UDAT_MONTHS : UDAT_SHORT_MONTHS, i, arena);
        for (int i = 0; i < 7; i++)
            names->days[is_long][i] = symbol(format, is_long ? UDAT_WEEKDAYS : UDAT_SHORT_WEEKDAYS,
                                             UCAL_SUNDAY + (i + 1) % 7, arena);
        for (int i = 0; i < 2; i++) {
            names->eras[is_long][i] = symbol(format, UDAT_ERAS, i, arena);
            names->half_days[is_long][i] = symbol(format, UDAT_AM_PMS, i, arena);
        }
    }
    icu.udat_close(format);
    *out = names;
    return STATUS_OK;
}

Status locale_letter_case(const char *locale, Arena *arena, const LetterCase **out, Error *error) {
    char id[ULOC_FULLNAME_CAPACITY] = "";
    TRY(identify(locale, id, error));
    UErrorCode code = U_ZERO_ERROR;
    UCaseMap *map = icu.ucasemap_open(id, 0, &code);
    if (U_FAILURE(code))
        return unknown(locale, error);
    arena_defer(arena, (GDestroyNotify)icu.ucasemap_close, map);
    *out = (const LetterCase *)map;
    return STATUS_OK;
}

size_t letter_case_change(const LetterCase *rules, Text text, bool upper, char *out) {
    UErrorCode code = U_ZERO_ERROR;
    int32_t size = (upper ? icu.ucasemap_utf8ToUpper : icu.ucasemap_utf8ToLower)(
        (const UCaseMap *)rules, out, (int32_t)(LETTER_CASE_GROWTH * text.size), text.data,
        (int32_t)text.size, &code);
    return U_SUCCESS(code) ? (size_t)size : 0;
}
