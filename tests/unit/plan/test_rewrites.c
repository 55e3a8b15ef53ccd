/* What the optimiser and the splitter make of a plan. That the answers stay right is tested with the engine.
 */
#include "common/expr/functions/bucket.h"
#include "common/plan/rewrite.h"
#include "common/plan/wire.h"
#include "tests/unit/support/unit.h"

enum { TIME, CITY, TAGS, AMOUNT, COLUMN_COUNT };

static const Granularity days = {.period.days = 1};

static const Plan *table(Builder *builder) {
    static SchemaColumn columns[] = {
        {TIME_COLUMN, TYPE_LONG}, {"city", TYPE_STRING}, {"tags", TYPE_STRING, true}, {"amount", TYPE_LONG}};
    static const Interval eternity = {TIME_MIN, TIME_MAX};
    return plan_table(builder, "t", (Schema){columns, COLUMN_COUNT}, (Intervals){&eternity, 1});
}

static const Plan *sum_by(Builder *builder, const Plan *input, const Expr *key) {
    const Expr *amount = plan_column(builder, input, AMOUNT);
    AggregateCall sum = aggregate_call(builder, "sum", &amount, 1, "total");
    return plan_aggregate(builder, input, NULL, (ExprList){arena_copy(builder->arena, &key, sizeof key), 1},
                          &sum, 1);
}

static Status on_servers(void *count, const ScanPlan *scan G_GNUC_UNUSED, ScanPlace *out,
                         Error *error G_GNUC_UNUSED) {
    *out = (ScanPlace){NULL, *(size_t *)count};
    return STATUS_OK;
}

/* The first letters of the kinds down the first inputs: "as" is an aggregate over a scan. */
static const char *outline(Builder *builder, const Plan *plan) {
    return arena_printf(builder->arena, "%c%s", "svfpaolugx"[plan->kind],
                        plan -> input_count ? outline(builder, plan->inputs[0]) : "");
}

TEST(test_a_test_of_a_time_bucket_becomes_the_scans_interval) {
    g_auto(Arena) arena = {0};
    Builder builder = {&arena};
    const Plan *plan = table(&builder);
    plan = sum_by(&builder, plan, expr_bucket_start(&builder, plan_column(&builder, plan, TIME), &days));
    plan = plan_filter(
        &builder, plan,
        expr_call(&builder, "equal", plan_column(&builder, plan, 0), expr_long(&builder, 3 * DAY_MS)));
    plan = plan_optimize(&builder, plan);
    assert_string_equal(outline(&builder, plan), "as");
    const ScanPlan *scan = &plan->inputs[0]->scan;
    assert_null(scan->filter);
    assert_int_equal(scan->intervals.count, 1);
    assert_true(interval_equal(scan->intervals.items[0], (Interval){3 * DAY_MS, 4 * DAY_MS}));
    assert_int_equal(scan->read_count, 2);
    assert_int_equal(scan->reads[1].kind, READ_BUCKET);
}

TEST(test_a_test_of_a_multi_value_key_stays_above_the_grouping) {
    g_auto(Arena) arena = {0};
    Builder builder = {&arena};
    for (size_t key = CITY; key <= TAGS; key++) {
        const Plan *plan = sum_by(&builder, table(&builder), plan_column(&builder, table(&builder), key));
        plan = plan_filter(
            &builder, plan,
            expr_call(&builder, "equal", plan_column(&builder, plan, 0), expr_string(&builder, "a")));
        assert_string_equal(outline(&builder, plan_optimize(&builder, plan)), key == TAGS ? "fas" : "as");
    }
}

static const Plan *top_cities(Builder *builder, size_t server_count) {
    const Plan *plan = table(builder);
    plan =
        plan_filter(builder, plan,
                    expr_call(builder, "like", plan_column(builder, plan, TAGS), expr_string(builder, "a%")));
    plan = sum_by(builder, plan, plan_column(builder, plan, CITY));
    plan = plan_sort(builder, plan, (SortPlan){&(SortKey){plan_column(builder, plan, 1), true}, 1, 0, 10});
    return plan_distribute(builder, plan_optimize(builder, plan), on_servers, &server_count);
}

TEST(test_only_a_sole_historical_finishes_groups) {
    g_auto(Arena) arena = {0};
    Builder builder = {&arena};
    assert_string_equal(outline(&builder, top_cities(&builder, 0)), "oav");
    assert_string_equal(outline(&builder, top_cities(&builder, 1)), "goas");
    assert_string_equal(outline(&builder, top_cities(&builder, 2)), "oagas");
}

static Status unpack(Bytes bytes, Buffer *packed_again, Error *error) {
    g_auto(Arena) arena = {0};
    g_auto(Unpacker) unpacker = {0};
    Record record = unpacker_open(&unpacker, bytes);
    const Plan *plan;
    TRY(fragment_unpack(&(Builder){&arena}, &record, &plan, error));
    pack_array(packed_again, 1);
    if (plan->depth > 1)
        fragment_pack(packed_again, plan);
    return STATUS_OK;
}

TEST(test_a_fragment_survives_the_wire_and_a_cut_one_is_refused) {
    g_auto(Arena) arena = {0};
    g_auto(Buffer) packed = {0};
    g_auto(Buffer) again = {0};
    Error error;
    pack_array(&packed, 1);
    fragment_pack(&packed, top_cities(&(Builder){&arena}, 1)->inputs[0]);
    assert_ok(unpack(buffer_bytes(&packed), &again, &error));
    assert_int_equal(again.size, packed.size);
    assert_memory_equal(again.data, packed.data, packed.size);
    for (size_t size = 0; size < packed.size; size++)
        assert_fails(unpack((Bytes){packed.data, size}, &again, &error), STATUS_CORRUPT, "damaged plan");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_test_of_a_time_bucket_becomes_the_scans_interval),
        cmocka_unit_test(test_a_test_of_a_multi_value_key_stays_above_the_grouping),
        cmocka_unit_test(test_only_a_sole_historical_finishes_groups),
        cmocka_unit_test(test_a_fragment_survives_the_wire_and_a_cut_one_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
