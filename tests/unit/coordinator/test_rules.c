/* test_rules.c: rules against a model that asks of each day whether a rule holds it. */
#include "common/base/json.h"
#include "coordinator/placement/rules.h"
#include "tests/unit/support/catalogs.h"
#include "tests/unit/support/segments.h"
#include "tests/unit/support/unit.h"

enum { DAYS = 24, MOST_RULES = 5 };

static const char *const types[] = {"loadForever",  "loadByInterval", "loadByPeriod",      "dropForever",
                                    "dropByPeriod", "dropByInterval", "dropBeforeByPeriod"};

typedef struct {
    const char *type;
    int64_t first, count; /* an interval; `count` is also the period */
    bool future;
} Made;

static bool holds_day(Made rule, int64_t day, int64_t today) {
    if (g_str_has_suffix(rule.type, "Interval"))
        return day >= rule.first && day < rule.first + rule.count;
    if (g_str_has_suffix(rule.type, "BeforeByPeriod"))
        return day < today - rule.count;
    return g_str_has_suffix(rule.type, "Forever") ||
           (day >= today - rule.count && (rule.future || day < today));
}

static bool applies(Made rule, int64_t first, int64_t count, int64_t today) {
    int64_t held = 0;
    for (int64_t day = first; day < first + count; day++)
        held += holds_day(rule, day, today);
    return g_str_has_prefix(rule.type, "drop") ? held == count : held > 0;
}

static json_t *rule_json(Made rule) {
    json_t *json = json_pack("{s:s}", "type", rule.type);
    if (g_str_has_suffix(rule.type, "Interval"))
        json_object_set_new(json, "interval",
                            json_string(interval_format(days(rule.first, rule.count)).text));
    if (g_str_has_suffix(rule.type, "Period"))
        json_object_set_new(json, "period", json_sprintf("P%dD", (int)rule.count));
    if (g_str_has_suffix(rule.type, "Period") && !strstr(rule.type, "Before"))
        json_object_set_new(json, "includeFuture", json_boolean(rule.future));
    return json;
}

TEST(the_first_rule_that_applies_decides) {
    for (uint64_t round = 0; round < 2000; round++) {
        uint64_t seed = round;
        Made made[MOST_RULES + 1];
        size_t count = random_below(&seed, MOST_RULES);
        for (size_t i = 0; i < count; i++)
            made[i] = (Made){types[random_below(&seed, G_N_ELEMENTS(types))], random_below(&seed, DAYS),
                             1 + random_below(&seed, DAYS / 2), random_below(&seed, 2)};
        made[count++] = (Made){"loadForever"};
        g_autoptr(json_t) list = json_array();
        g_autoptr(json_t) normal = json_array();
        for (size_t i = 0; i < count; i++)
            json_array_append_new(list, rule_json(made[i]));
        g_auto(Arena) arena = {0};
        Rules rules = {0};
        Error error;
        assert_ok(rules_parse(&(Field){list}, 0, 2, &arena, &(Rules){0}, normal, &error));
        int64_t today = random_below(&seed, DAYS);
        assert_ok(rules_parse(&(Field){normal}, today * DAY_MS, 2, &arena, &rules, NULL, &error));
        for (int64_t first = 0; first < DAYS; first++) {
            int64_t length = 1 + random_below(&seed, 4);
            size_t wanted = 0;
            while (!applies(made[wanted], first, length, today))
                wanted++;
            assert_ptr_equal(rule_for(rules, days(first, length)), &rules.items[wanted]);
        }
    }
}

static void check_spread(Rule rule, size_t hot_servers, size_t holder, size_t in_default, size_t in_cold,
                         size_t in_hot) {
    Tiers tiers = {(Tier[]){{DEFAULT_TIER, 3}, {"cold", 1}, {"hot", hot_servers}}, 3};
    size_t wanted[3], expected[] = {in_default, in_cold, in_hot};
    rule_spread(&rule, tiers, holder, wanted);
    assert_memory_equal(wanted, expected, sizeof wanted);
}

TEST(another_tier_stands_in_only_if_none_of_the_rules_has_a_server) {
    Rule hot = {.replicas = (Replicas[]){{"hot", 2}, {"cold", 2}}, .tier_count = 1}, both = hot;
    both.tier_count = 2;
    check_spread(hot, 5, 0, 0, 0, 2);
    check_spread(hot, 1, NO_TIER, 0, 0, 1);
    check_spread(both, 0, 0, 0, 1, 0);
    check_spread(hot, 0, NO_TIER, 2, 0, 0);
    check_spread(hot, 0, 1, 0, 1, 0);
    check_spread((Rule){.drops = true}, 5, NO_TIER, 1, 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_rule_that_applies_decides),
        cmocka_unit_test(another_tier_stands_in_only_if_none_of_the_rules_has_a_server),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
