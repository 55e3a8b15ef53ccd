#include "tests/unit/support/catalogs.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "common/base/file.h"
#include "common/catalog/cluster/member.h"
#include "common/catalog/redis.h"
#include "tests/unit/support/unit.h"

static void die_with_parent(gpointer unused G_GNUC_UNUSED) { prctl(PR_SET_PDEATHSIG, SIGKILL); }

Lease take_lease(TestCatalog *test, const char *role) {
    Error error;
    g_autoptr(redisReply) reply = NULL;
    assert_ok(redis_run(test->catalog, &reply, &error, "lead %s" U64 " http://nowhere 0", role, epoch_new()));
    return (Lease){reply_number(reply_at(reply, 0))};
}

TestCatalog *test_catalog_new(void) {
    signal(SIGPIPE, SIG_IGN);
    TestCatalog *test = g_new0(TestCatalog, 1);
    test->folder = g_dir_make_tmp("henge-redis-XXXXXX", NULL);
    char *socket = arena_printf(&test->arena, "%s/socket", test->folder);
    char *command[] = {"redis-server", "--port", "0", "--unixsocket", socket, "--save", "", NULL};
    assert_true(g_spawn_async(test->folder, command, NULL,
                              G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                              die_with_parent, NULL, &test->server, NULL));
    Error error;
    assert_ok(catalog_open(arena_printf(&test->arena, "unix://%s", socket), &test->catalog, &error));
    test->leader = (Leader){test->catalog, take_lease(test, COORDINATOR)};
    test->overlord = take_lease(test, OVERLORD);
    CatalogIdentity identity;
    assert_ok(leader_found_cluster(test->leader, "test", &error));
    assert_ok(catalog_identity(test->catalog, &test->arena, &identity, &error));
    assert_ok(leader_judge(test->leader, identity.run, NULL, &error));
    return test;
}

void test_catalog_destroy(TestCatalog *test) {
    kill(test->server, SIGKILL);
    waitpid(test->server, NULL, 0);
    Error error;
    assert_ok(folder_remove(test->folder, &error));
    catalog_destroy(test->catalog);
    arena_clear(&test->arena);
    g_free(test->folder);
    g_free(test);
}

Attempt start_task(TestCatalog *test, const char *datasource) {
    static unsigned count;
    Attempt attempt = {arena_printf(&test->arena, "task-%u", ++count), .number = 1};
    Error error;
    assert_ok(task_submit(test->catalog, &(Submission){attempt.task_id, "index", datasource}, &attempt.ticket,
                          &error));
    assert_ok(task_start_attempt(test->catalog, test->overlord, attempt, "http://nowhere", &error));
    return attempt;
}

Shard made_up_shard(Attempt attempt, uint32_t number, Interval chunk) {
    static SchemaColumn columns[] = {{TIME_COLUMN, TYPE_LONG}, {"n", TYPE_LONG}};
    return (Shard){attempt_shard_key(attempt, number), chunk, chunk, 10, 1000,
                   {columns, G_N_ELEMENTS(columns)}};
}

void finish_commit(TestCatalog *test, Attempt attempt) {
    Error error;
    assert_ok(leader_turn_live(test->leader, attempt.ticket, &(Effects){0}, &error));
    assert_ok(leader_settle(test->leader, attempt.ticket, &error));
}
