/* test_times.c: dates, zones, periods and buckets, against known values, GLib and the C library. */
#include <time.h>

#include "common/base/time/calendar.h"
#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

/* Ordinary rules, half-hour changes, changes at midnight, a skipped day and a fixed offset. */
static const char *const zone_names[] = {
    "America/Los_Angeles", "Asia/Seoul", "Australia/Lord_Howe", "America/Sao_Paulo", "Pacific/Apia",
    "Asia/Kathmandu",      "-03:30"};

static TimeZone *zone(const char *name) {
    TimeZone *found = NULL;
    Error error;
    assert_ok(zone_find(text_of(name), &found, &error));
    return found;
}

static int64_t at(const char *text) {
    int64_t instant = 0;
    assert_true(timestamp_parse(text_of(text), NULL, &instant));
    return instant;
}

static Period period(const char *text) {
    Period parsed;
    assert_true(period_parse(text_of(text), &parsed));
    return parsed;
}

TEST(dates_and_weeks_agree_with_the_c_library) {
    for (int64_t day = -800000; day<800000; day += day> 0 && day < 20000 ? 1 : 97) {
        struct tm wanted;
        gmtime_r(&(time_t){day * 86400}, &wanted);
        LocalTime time = local_time_of(day * DAY_MS);
        assert_int_equal(time.date.year, wanted.tm_year + 1900);
        assert_int_equal(time.date.month, wanted.tm_mon + 1);
        assert_int_equal(time.date.day, wanted.tm_mday);
        assert_int_equal(day_of_date(time.date), day);
        assert_int_equal(local_time_field(&time, CALENDAR_DAY_OF_YEAR), wanted.tm_yday + 1);
        char week[8];
        assert_true(strftime(week, sizeof week, "%V%u", &wanted));
        assert_int_equal(local_time_field(&time, CALENDAR_WEEK) * 10 + day_of_week(day),
                         g_ascii_strtoll(week, NULL, 10));
    }
}

TEST(iso_times_are_read_in_every_form_and_written_in_one) {
    static const char *const same[] = {"2024-03",
                                       "2024-03-01",
                                       "2024-3-1T0",
                                       "2024-03-01 00:00",
                                       "2024-03-01T00:00:00,0009Z",
                                       "2024-03-01T09:00:00+09",
                                       "2024-02-29T20:30-0330",
                                       "2024-03-01 05:45:00 +05:45"};
    static const char *const bad[] = {"",
                                      "24-03-01",
                                      "20240301",
                                      "2023-02-29",
                                      "2024-00-01",
                                      "2024-03-01T24:00",
                                      "2024-03-01T00:60",
                                      "2024-03-01T00:00:00.",
                                      "2024-03-01T00:00+9",
                                      "2024-03-01x"};
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++)
        assert_int_equal(at(same[i]), 1709251200000);
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(timestamp_parse(text_of(bad[i]), NULL, &(int64_t){0}));
    assert_string_equal(timestamp_format(-1, NULL).text, "1969-12-31T23:59:59.999Z");
    assert_string_equal(timestamp_format(0, zone("-03:30")).text, "1969-12-31T20:30:00.000-03:30");
    assert_string_equal(timestamp_format(TIME_MIN, NULL).text, "-146136543-09-08T08:23:32.096Z");
    assert_string_equal(timestamp_format(TIME_MAX, NULL).text, "146140482-04-24T15:36:27.903Z");
    assert_int_equal(at("-146136543-09-08T08:23:32.096Z"), TIME_MIN);
}

TEST(only_names_and_offsets_are_zones) {
    static const char *const bad[] = {"", "Asia", "Asia/Nowhere", "XYZ3", "+99:00", "Asia/../UTC"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        TimeZone *found;
        Error error;
        assert_fails(zone_find(text_of(bad[i]), &found, &error), STATUS_INVALID, "unknown time zone");
    }
    assert_null(zone("UTC"));
    assert_true(zone_changes_on_the_hour(zone("America/Los_Angeles")));
    assert_false(zone_changes_on_the_hour(zone("Australia/Lord_Howe")));
}

TEST(indexed_offsets_are_those_of_the_rules) {
    uint64_t seed = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(zone_names); i++) {
        g_autoptr(GTimeZone) rules = g_time_zone_new_identifier(zone_names[i]);
        for (int round = 0; round < 5000; round++) {
            int64_t second = (int64_t)random_below(&seed, 10000000000) - 5000000000;
            int rule = g_time_zone_find_interval(rules, G_TIME_TYPE_UNIVERSAL, second);
            assert_int_equal(zone_offset_ms(zone(zone_names[i]), second * 1000),
                             g_time_zone_get_offset(rules, rule) * 1000);
        }
    }
}

TEST(skipped_times_move_on_and_repeated_times_take_the_first) {
    TimeZone *pacific = zone("America/Los_Angeles");
    assert_int_equal(zone_offset_ms(pacific, at("2024-03-10T10:00Z") - 1), -8 * HOUR_MS);
    assert_int_equal(zone_offset_ms(pacific, at("2024-03-10T10:00Z")), -7 * HOUR_MS);
    assert_int_equal(zone_offset_ms(pacific, at("2090-07-01")), -7 * HOUR_MS);
    assert_int_equal(zone_instant(pacific, at("2024-03-10T02:30")), at("2024-03-10T03:30-07:00"));
    assert_int_equal(zone_instant(pacific, at("2024-11-03T01:30")), at("2024-11-03T01:30-07:00"));
    assert_int_equal(zone_instant(pacific, at("2024-11-03T02:00")), at("2024-11-03T02:00-08:00"));
}

TEST(periods_are_read_and_added_by_the_calendar) {
    Period all = period("P1Y2M3W4DT5H6M7.5S");
    assert_true(all.months == 14 && all.days == 25 && all.millis == 18367500);
    static const char *const bad[] = {"", "P", "PT", "P1", "P1H", "PT1D", "P1D1M", "P1.5D", "P1DT", "1D"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(period_parse(text_of(bad[i]), &all));
    assert_int_equal(period_add(period("P1M"), 1, at("2023-01-31T10"), NULL), at("2023-02-28T10"));
    assert_int_equal(period_add(period("P-1M1D"), 2, at("2024-01-01"), NULL), at("2023-11-03"));
    assert_int_equal(period_add(period("P1Y"), INT64_MAX, 0, NULL), TIME_MAX);
    assert_int_equal(period_add(period("PT1S"), INT64_MIN, 0, NULL), TIME_MIN);
}

TEST(a_day_without_a_midnight_starts_when_its_clocks_do) {
    Granularity days = granularity_of_period(period("P1D"), zone("America/Sao_Paulo"));
    Interval day = granularity_bucket(&days, at("2017-10-15T12:00Z"));
    assert_int_equal(day.start, at("2017-10-15T01:00-02:00"));
    assert_int_equal(day.end, at("2017-10-16T00:00-02:00"));
}

TEST(buckets_tile_time_up_to_its_ends) {
    static const char *const periods[] = {"PT7M", "PT1H", "P1D", "P1W", "P1M", "P1Y", "P1M1DT1H"};
    uint64_t seed = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(zone_names) * G_N_ELEMENTS(periods); i++) {
        Granularity granularity = granularity_of_period(period(periods[i % G_N_ELEMENTS(periods)]),
                                                        zone(zone_names[i / G_N_ELEMENTS(periods)]));
        assert_true(interval_contains(granularity_bucket(&granularity, INT64_MIN), TIME_MIN));
        assert_true(interval_contains(granularity_bucket(&granularity, INT64_MAX), TIME_MAX - 1));
        for (int64_t instant = at("2011-01-01"); instant < at("2012-02-01");
             instant += (int64_t)random_below(&seed, HOUR_MS)) {
            Interval bucket = granularity_bucket(&granularity, instant);
            assert_true(interval_contains(bucket, instant));
            assert_true(interval_equal(granularity_bucket(&granularity, bucket.end - 1), bucket));
            assert_int_equal(granularity_bucket(&granularity, bucket.end).start, bucket.end);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates_and_weeks_agree_with_the_c_library),
        cmocka_unit_test(iso_times_are_read_in_every_form_and_written_in_one),
        cmocka_unit_test(only_names_and_offsets_are_zones),
        cmocka_unit_test(indexed_offsets_are_those_of_the_rules),
        cmocka_unit_test(skipped_times_move_on_and_repeated_times_take_the_first),
        cmocka_unit_test(periods_are_read_and_added_by_the_calendar),
        cmocka_unit_test(a_day_without_a_midnight_starts_when_its_clocks_do),
        cmocka_unit_test(buckets_tile_time_up_to_its_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
