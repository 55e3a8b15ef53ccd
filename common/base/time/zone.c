/* zone.c: the time zones of timestamp.h, from the system's tzdata. */
#include "common/base/text/number.h"
#include "common/base/time/timestamp.h"

/* GTimeZone searches its changes one by one, so those of the years 1834 to 2106 are indexed by cells of
 * twelve days. */
enum { CELL_BITS = 30, CELL_COUNT = 8192 };
#define INDEXED_START (-((int64_t)CELL_COUNT << (CELL_BITS - 1)))
#define INDEXED_END (-INDEXED_START)

/* A time during which the clocks are not changed. It starts where the one before it ends. */
typedef struct {
    int64_t end;
    int64_t offset_ms;
    const char *abbreviation;
} Span;

struct TimeZone {
    char *name;
    GTimeZone *rules;
    Span *spans;
    uint16_t first_spans[CELL_COUNT];
    bool changes_on_the_hour;
};

static GMutex lock;
static GHashTable *zones; /* name -> TimeZone, guarded by lock */

/* GTimeZone would also open any path, and read "XYZ3" as a POSIX rule. */
static bool is_zone_name(const char *name) {
    if (g_regex_match_simple("\\A[+-]\\d\\d(:?\\d\\d)?\\z", name, 0, 0))
        return true;
    if (!g_regex_match_simple("\\A[A-Z][\\w+-]*(/[A-Z][\\w+-]*)*\\z", name, G_REGEX_RAW, 0))
        return false;
    g_autofree char *path = g_build_filename("/usr/share/zoneinfo", name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static int rule_at(GTimeZone *rules, int64_t instant) {
    return g_time_zone_find_interval(rules, G_TIME_TYPE_UNIVERSAL, floor_divide(instant, SECOND_MS));
}

static Span span_of_rule(GTimeZone *rules, int rule, int64_t end) {
    return (Span){end, g_time_zone_get_offset(rules, rule) * SECOND_MS,
                  g_time_zone_get_abbreviation(rules, rule)};
}

/* The first instant after `start` with another rule, or INDEXED_END. */
static int64_t rule_end(GTimeZone *rules, int rule, int64_t start) {
    int64_t end = INDEXED_END;
    while (end - start > 1) {
        int64_t middle = start + (end - start) / 2;
        *(rule_at(rules, middle) == rule ? &start : &end) = middle;
    }
    return end;
}

static void index_spans(struct TimeZone *zone) {
    GArray *spans = g_array_new(false, false, sizeof(Span));
    zone->changes_on_the_hour = true;
    size_t cell = 0;
    for (Span span = {INDEXED_START}; span.end < INDEXED_END;) {
        Span before = span;
        int rule = rule_at(zone->rules, before.end);
        span = span_of_rule(zone->rules, rule, rule_end(zone->rules, rule, before.end));
        if (before.end > 0 && span.offset_ms != before.offset_ms &&
            ((before.end + before.offset_ms) % HOUR_MS || (before.end + span.offset_ms) % HOUR_MS))
            zone->changes_on_the_hour = false;
        while (cell < CELL_COUNT && INDEXED_START + ((int64_t)cell << CELL_BITS) < span.end)
            zone->first_spans[cell++] = (uint16_t)spans->len;
        g_array_append_val(spans, span);
    }
    zone->spans = (Span *)g_array_free(spans, false);
}

static ALWAYS_INLINE Span span_at(TimeZone *zone, int64_t instant) {
    if (instant < INDEXED_START || instant >= INDEXED_END)
        return span_of_rule(zone->rules, rule_at(zone->rules, instant), instant);
    const Span *span = &zone->spans[zone->first_spans[(instant - INDEXED_START) >> CELL_BITS]];
    while (instant >= span->end)
        span++;
    return *span;
}

Status zone_find(Text name, TimeZone **out, Error *error) {
    g_autofree char *string = g_strndup(name.size ? name.data : "", name.size);
    if (g_str_equal(string, "UTC") || g_str_equal(string, "Etc/UTC") || g_str_equal(string, "Z")) {
        *out = NULL;
        return STATUS_OK;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!zones)
        zones = g_hash_table_new(g_str_hash, g_str_equal);
    struct TimeZone *zone = g_hash_table_lookup(zones, string);
    if (!zone) {
        GTimeZone *rules = is_zone_name(string) ? g_time_zone_new_identifier(string) : NULL;
        if (!rules) {
            error_format(error, STATUS_INVALID, "unknown time zone \"%.*s\"", TEXT_SHOWN(name));
            error_hint(error, "Use a name such as America/Los_Angeles, or an offset such as -08:00.");
            return STATUS_INVALID;
        }
        zone = g_new(struct TimeZone, 1);
        *zone = (struct TimeZone){g_steal_pointer(&string), rules};
        index_spans(zone);
        g_hash_table_insert(zones, zone->name, zone);
    }
    *out = zone;
    return STATUS_OK;
}

const char *zone_name(TimeZone *zone) { return zone ? zone->name : "UTC"; }

int64_t zone_offset_ms(TimeZone *zone, int64_t instant) {
    return zone ? span_at(zone, instant).offset_ms : 0;
}

const char *zone_abbreviation(TimeZone *zone, int64_t instant) {
    return zone ? span_at(zone, instant).abbreviation : "UTC";
}

bool zone_changes_on_the_hour(TimeZone *zone) { return !zone || zone->changes_on_the_hour; }

int64_t zone_instant(TimeZone *zone, int64_t local) {
    if (!zone)
        return local;
    int64_t before = zone_offset_ms(zone, local - DAY_MS), after = zone_offset_ms(zone, local + DAY_MS);
    if (before == after || zone_offset_ms(zone, local - before) == before)
        return local - before;
    return local - (zone_offset_ms(zone, local - after) == after ? after : before);
}
