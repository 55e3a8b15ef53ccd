/* test_catalog.c: the catalog's scripts and its followers, on a real Redis. */
#include "common/catalog/follower.h"
#include "tests/unit/support/catalogs.h"
#include "tests/unit/support/unit.h"

static Status publish(TestCatalog *test, Attempt attempt, Interval chunk, size_t count, bool replaces,
                      Error *error) {
    Shard *shards = arena_array(&test->arena, Shard, count);
    for (uint32_t i = 0; i < count; i++)
        shards[i] = made_up_shard(attempt, i, chunk);
    return task_publish(test->catalog, attempt, &(Publication){shards, count, replaces}, error);
}

static Attempt load(TestCatalog *test, Interval chunk, size_t count, bool replaces) {
    Attempt attempt = start_task(test, "t");
    Error error;
    assert_ok(publish(test, attempt, chunk, count, replaces, &error));
    finish_commit(test, attempt);
    return attempt;
}

static TaskRecord record_of(TestCatalog *test, Attempt attempt) {
    TaskRecord record;
    Error error;
    assert_ok(task_get(test->catalog, attempt.task_id, &test->arena, &record, &error));
    return record;
}

static Sightings visible(TestCatalog *test, Follower *follower) {
    Error error;
    assert_ok(follower_catch_up(follower, &error));
    return timeline_select(follower->timeline, "t", ALL_TIME, LATEST, &test->arena);
}

TEST(an_id_is_taken_once_and_stays_text) {
    g_autoptr(TestCatalog) test = test_catalog_new();
    Submission submission = {
        "a b%s\r\n*1", "index", "é t", {(const uint8_t *)"se\0cret", 7}, bytes_of_text(text_of("{}"))};
    uint64_t ticket;
    Error error;
    assert_ok(task_submit(test->catalog, &submission, &ticket, &error));
    assert_fails(task_submit(test->catalog, &submission, &ticket, &error), STATUS_CONFLICT, "already exists");
    TaskRecords records;
    assert_ok(task_list_open(test->catalog, 0, &test->arena, &records, &error));
    assert_int_equal(records.count, 1);
    assert_string_equal(records.items->id, submission.id);
    assert_string_equal(records.items->datasource, submission.datasource);
    Bytes document;
    assert_ok(task_read(test->catalog, submission.id, DOCUMENT_SPEC, &test->arena, &document, &error));
    assert_true(text_equal(text_of_bytes(document), text_of_bytes(submission.spec)));

    assert_ok(task_shut_down(test->catalog, submission.id, "enough", &error));
    assert_fails(task_read(test->catalog, submission.id, DOCUMENT_SPEC, &test->arena, &document, &error),
                 STATUS_NOT_FOUND, "no spec");
    assert_ok(task_read(test->catalog, submission.id, DOCUMENT_PAYLOAD, &test->arena, &document, &error));
    assert_ok(task_list_ended(test->catalog, 0, 10, &test->arena, &records, &error));
    assert_string_equal(records.items->failure, "enough");
    assert_fails(task_submit(test->catalog, &submission, &ticket, &error), STATUS_CONFLICT, "already exists");
    assert_fails(task_shut_down(test->catalog, "other", "", &error), STATUS_NOT_FOUND, "other");
}

TEST(only_the_current_attempt_publishes_and_only_once) {
    g_autoptr(TestCatalog) test = test_catalog_new();
    Attempt first = start_task(test, "t"), second = {first.task_id, first.ticket, 2};
    Lease successor = take_lease(test, OVERLORD);
    Error error;
    assert_fails(task_start_attempt(test->catalog, test->overlord, second, "", &error), STATUS_CONFLICT,
                 "taken over");
    for (int repeat = 0; repeat < 2; repeat++)
        assert_ok(task_start_attempt(test->catalog, successor, second, "", &error));
    assert_fails(publish(test, first, days(0, 1), 1, false, &error), STATUS_CONFLICT, "later attempt");
    assert_fails(task_fail(test->catalog, first, "late", (Bytes){0}, &error), STATUS_CONFLICT,
                 "later attempt");
    for (int repeat = 0; repeat < 2; repeat++)
        assert_ok(publish(test, second, days(0, 1), 1, false, &error));
    assert_fails(task_fail(test->catalog, second, "exited", (Bytes){0}, &error), STATUS_CONFLICT,
                 "published");
    for (int repeat = 0; repeat < 2; repeat++)
        finish_commit(test, second);
    assert_ok(publish(test, second, days(0, 1), 1, false, &error));

    g_autoptr(Follower) follower = follower_new(test->catalog);
    assert_int_equal(visible(test, follower).count, 1);
    assert_int_equal(record_of(test, second).state, TASK_SUCCESS);
    DeadAttempt *dead;
    size_t count;
    assert_ok(leader_list_dead_attempts(test->leader, &test->arena, &dead, &count, &error));
    assert_int_equal(count, 1);
    assert_int_equal(dead->attempt, 1);
}

TEST(a_commit_is_either_withdrawn_or_live) {
    g_autoptr(TestCatalog) test = test_catalog_new();
    g_autoptr(Follower) follower = follower_new(test->catalog);
    Attempt withdrawn = start_task(test, "t"), live = start_task(test, "t");
    Error error;
    assert_ok(publish(test, withdrawn, days(0, 1), 1, false, &error));
    assert_ok(publish(test, live, days(1, 1), 1, false, &error));
    assert_int_equal(visible(test, follower).count, 0);
    assert_int_equal(follower->pending->len, 2);

    assert_ok(task_shut_down(test->catalog, withdrawn.task_id, "stop", &error));
    finish_commit(test, withdrawn);
    assert_ok(leader_turn_live(test->leader, live.ticket, &(Effects){0}, &error));
    assert_ok(task_shut_down(test->catalog, live.task_id, "stop", &error));
    assert_ok(leader_reject(test->leader, live.ticket, 1, "late", &error));
    Sightings seen = visible(test, follower);
    assert_int_equal(seen.count, 1);
    assert_int_equal(seen.items->commit->ticket, live.ticket);
    assert_int_equal(follower->pending->len, 0);
    assert_int_equal(record_of(test, withdrawn).state, TASK_FAILED);
    assert_int_equal(record_of(test, live).state, TASK_PUBLISHED);
}

TEST(a_follower_of_one_datasource_reads_no_other) {
    g_autoptr(TestCatalog) test = test_catalog_new();
    Attempt other = start_task(test, "u");
    Error error;
    assert_ok(publish(test, other, days(0, 1), 1, false, &error));
    finish_commit(test, other);
    Attempt pruned = load(test, days(0, 1), 1, false), withdrawn = start_task(test, "t");
    assert_ok(publish(test, withdrawn, days(1, 1), 1, false, &error));
    assert_ok(task_shut_down(test->catalog, withdrawn.task_id, "stop", &error));
    load(test, days(0, 1), 2, true);
    assert_ok(leader_prune(test->leader, &pruned.ticket, 1, &error));

    g_autoptr(Follower) follower = follower_new(test->catalog);
    follower->only_datasource = "t";
    assert_int_equal(visible(test, follower).count, 2);
    load(test, days(1, 1), 1, false);
    assert_int_equal(visible(test, follower).count, 3);
    assert_int_equal(timeline_select(follower->timeline, "u", ALL_TIME, LATEST, &test->arena).count, 0);
}

TEST(a_former_leader_can_change_nothing) {
    g_autoptr(TestCatalog) test = test_catalog_new();
    Attempt attempt = start_task(test, "t");
    Error error;
    assert_ok(publish(test, attempt, days(0, 1), 1, false, &error));
    Leader former = test->leader;
    assert_true(take_lease(test, COORDINATOR).token > former.lease.token);
    const char **paths;
    assert_fails(leader_turn_live(former, attempt.ticket, &(Effects){0}, &error), STATUS_CONFLICT,
                 "taken over");
    assert_fails(leader_reject(former, attempt.ticket, 1, "no", &error), STATUS_CONFLICT, "taken over");
    assert_fails(leader_settle(former, attempt.ticket, &error), STATUS_CONFLICT, "taken over");
    assert_fails(leader_collect(former, NULL, 0, &error), STATUS_CONFLICT, "taken over");
    assert_fails(leader_list_doomed(former, LATEST, &test->arena, &paths, &error), STATUS_CONFLICT,
                 "taken over");
    assert_fails(leader_prune(former, &attempt.ticket, 1, &error), STATUS_CONFLICT, "taken over");
    assert_fails(leader_judge(former, "", "halt", &error), STATUS_CONFLICT, "taken over");
}

TEST(appends_continue_the_partitions_of_the_current_version) {
    g_autoptr(TestCatalog) test = test_catalog_new();
    g_autoptr(Follower) follower = follower_new(test->catalog);
    load(test, days(0, 1), 2, false);
    Attempt replace = load(test, days(0, 1), 2, true);
    load(test, days(0, 1), 2, false);
    Sightings seen = visible(test, follower);
    assert_int_equal(seen.count, 4);
    for (size_t i = 0; i < seen.count; i++) {
        assert_int_equal(seen.items[i].shard->version_ms, record_of(test, replace).created_ms);
        assert_int_equal(seen.items[i].shard->partition, i);
        assert_ptr_equal(seen.items[i].shard->schema.columns, seen.items->shard->schema.columns);
    }
    Shard labelled = {.chunk = days(0, 1), .version_ms = 5, .partition = 3};
    assert_string_equal(shard_id(&test->arena, "t", &labelled),
                        "t_1970-01-01T00:00:00.000Z_1970-01-02T00:00:00.000Z_1970-01-01T00:00:00.005Z_3");
}

TEST(a_follower_that_slept_through_a_pruned_drop_reads_everything_again) {
    g_autoptr(TestCatalog) test = test_catalog_new();
    g_autoptr(Follower) sleeper = follower_new(test->catalog), awake = follower_new(test->catalog);
    Attempt dropped = load(test, days(0, 1), 1, false), drop = start_task(test, "t");
    assert_int_equal(visible(test, sleeper).count, 1);
    Error error;
    assert_ok(
        task_publish(test->catalog, drop, &(Publication){.replaces = true, .replaced = ALL_TIME}, &error));
    finish_commit(test, drop);
    assert_int_equal(visible(test, awake).count, 0);
    assert_ok(
        leader_collect(test->leader, &(Collected){attempt_shard_key(dropped, 0), dropped.ticket}, 1, &error));
    assert_ok(follower_refresh(awake, false, &error));
    g_autoptr(GArray) spent = g_array_new(false, false, sizeof(uint64_t));
    timeline_age(awake->timeline, LATEST);
    timeline_take_spent(awake->timeline, spent);
    assert_int_equal(spent->len, 2);
    assert_ok(leader_prune(test->leader, (uint64_t *)spent->data, spent->len, &error));

    load(test, days(5, 1), 3, false);
    assert_int_equal(visible(test, sleeper).count, 3);
    assert_int_equal(visible(test, awake).count, 3);
    assert_int_equal(sleeper->loads, 2);
    assert_int_equal(awake->loads, 1);
}

TEST(a_follower_reads_more_commits_than_fit_a_page) {
    g_autoptr(TestCatalog) test = test_catalog_new();
    g_autoptr(Follower) early = follower_new(test->catalog), late = follower_new(test->catalog);
    assert_int_equal(visible(test, early).count, 0);
    for (int i = 0; i < 1100; i++)
        load(test, days(i % 700, 1), 1, true);
    assert_int_equal(visible(test, early).count, 700);
    assert_int_equal(visible(test, late).count, 700);
}

TEST(a_manifest_is_read_back_whole_or_refused) {
    g_autoptr(TestCatalog) test = test_catalog_new();
    Attempt attempt = start_task(test, "t");
    Error error;
    assert_ok(publish(test, attempt, days(0, 1), 2, true, &error));
    assert_ok(leader_turn_live(test->leader, attempt.ticket, &(Effects){0}, &error));
    Manifest manifest;
    assert_ok(leader_next_unsettled(test->leader, &test->arena, &manifest, &error));
    g_auto(Buffer) file = {0};
    manifest_encode(&manifest, &file);
    assert_ok(manifest_decode(buffer_bytes(&file), &manifest, &error));
    g_autoptr(SchemaPool) schemas = schema_pool_new();
    g_autoptr(Commit) commit = NULL;
    assert_ok(manifest_commit(&manifest, schemas, &commit, &error));
    assert_int_equal(commit->ticket, attempt.ticket);
    assert_int_equal(commit->shards[1].partition, 1);
    assert_true(interval_equal(commit->replaced.items[0], days(0, 1)));

    for (size_t i = 0; i < file.size; i++) {
        assert_fails(manifest_decode((Bytes){file.data, i}, &manifest, &error), STATUS_CORRUPT, "manifest");
        file.data[i] ^= 1;
        assert_fails(manifest_decode(buffer_bytes(&file), &manifest, &error), STATUS_CORRUPT, "manifest");
        file.data[i] ^= 1;
    }
    assert_fails(commit_decode((Bytes){(const uint8_t *)"\x91\x02", 2}, NULL, schemas, &commit, &error),
                 STATUS_CORRUPT, "newer");
}

TEST(an_address_that_asks_for_more_than_is_supported_is_refused) {
    const char *refused[] = {"localhost:6379", "rediss://host", "redis://host/3", "redis://",
                             "redis://:pass@host?x=1"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        Catalog *catalog;
        Error error;
        assert_fails(catalog_open(refused[i], &catalog, &error), STATUS_INVALID, "address of Redis");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_id_is_taken_once_and_stays_text),
        cmocka_unit_test(only_the_current_attempt_publishes_and_only_once),
        cmocka_unit_test(a_commit_is_either_withdrawn_or_live),
        cmocka_unit_test(a_follower_of_one_datasource_reads_no_other),
        cmocka_unit_test(a_former_leader_can_change_nothing),
        cmocka_unit_test(appends_continue_the_partitions_of_the_current_version),
        cmocka_unit_test(a_follower_that_slept_through_a_pruned_drop_reads_everything_again),
        cmocka_unit_test(a_follower_reads_more_commits_than_fit_a_page),
        cmocka_unit_test(a_manifest_is_read_back_whole_or_refused),
        cmocka_unit_test(an_address_that_asks_for_more_than_is_supported_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
