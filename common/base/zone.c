/* zone.c: the time zones of timestamp.h, from the system's tzdata. */
#include "common/base/number.h"
#include "common/base/timestamp.h"

struct TimeZone {
    char *name;
    GTimeZone *rules;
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
        g_hash_table_insert(zones, zone->name, zone);
    }
    *out = zone;
    return STATUS_OK;
}

const char *zone_name(TimeZone *zone) { return zone ? zone->name : "UTC"; }

int64_t zone_offset_ms(TimeZone *zone, int64_t instant) {
    if (!zone)
        return 0;
    int span =
        g_time_zone_find_interval(zone->rules, G_TIME_TYPE_UNIVERSAL, floor_divide(instant, SECOND_MS));
    return g_time_zone_get_offset(zone->rules, span) * SECOND_MS;
}

int64_t zone_instant(TimeZone *zone, int64_t local) {
    if (!zone)
        return local;
    int64_t before = zone_offset_ms(zone, local - DAY_MS), after = zone_offset_ms(zone, local + DAY_MS);
    if (before == after || zone_offset_ms(zone, local - before) == before)
        return local - before;
    return local - (zone_offset_ms(zone, local - after) == after ? after : before);
}
