"""The rules of consistency in docs/architecture.md, on real processes."""

import contextlib
import http.client
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import free_port, task_spec, wait_until
from harness.api import TASKS
from harness.scenes import (
    COORDINATOR,
    Asking,
    cached_files,
    day,
    days,
    made_writable,
    refusal,
    rows_spec,
    totals,
)


def three_shards(n):
    return rows_spec("t", [(1, n)] * 3, max_rows=1)


def test_version_1_answers_until_all_of_version_2_is_served(stage):
    scene = stage(historicals=2, replicas=1)
    first = scene.load(three_shards(1))
    old_files = {file for historical in scene.historicals for file in cached_files(historical)}
    with Asking(lambda: totals(scene, "t")) as asking:
        second, put_back = scene.publish_with_a_shard_withheld(three_shards(2))
        wait_until(lambda: scene.get(f"{COORDINATOR}/loadstatus?simple") == {"t": 1}, "the other two shards")
        asking.wait_for_more(20)
        assert asking.distinct() == {(3, 3)}
        assert scene.task_status(second)["status"] == "RUNNING"
        put_back()
        assert scene.wait_for_task(second)["status"] == "SUCCESS"
        assert totals(scene, "t") == (3, 6)
        wait_until(lambda: not any(file.exists() for file in old_files), "version 1 to leave")
    assert asking.distinct() == {(3, 3), (3, 6)}
    assert asking.answers[0] == sorted(asking.answers[0])
    assert len(old_files) == len(scene.stored_files(first)) == 3
    assert len(list(scene.deep.glob("manifests/*"))) == 2


def test_a_first_load_with_a_missing_shard_gives_no_answer_for_its_interval(stage):
    scene = stage(segment_wait="200ms")
    scene.load(rows_spec("t", [(2, 10)]))
    task, put_back = scene.publish_with_a_shard_withheld(three_shards(1))
    for interval in (days(1), days(1, 2)):
        assert f"t_{day(1)}T00:00:00.000Z_" in refusal(scene, "t", interval)
    assert totals(scene, "t", days(2)) == (1, 10)
    assert totals(scene, "t", skipLoadingBlocks=True) == (1, 10)

    patient = scene.nodes.start("broker", segment_wait="60s")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(totals, patient, "t")
        refusal(scene, "t")
        assert not waiting.done()
        put_back()
        assert waiting.result() == (4, 13)
    assert scene.wait_for_task(task)["status"] == "SUCCESS"


def test_clients_see_no_mixture_gap_or_older_version_during_100_overwrites(stage):
    scene = stage(historicals=3)
    brokers = [scene.broker, scene.nodes.start("broker")]
    acknowledged = 0

    def overwrite(version):
        scene.load(rows_spec("t", [(number, version) for number in (1, 1, 2, 3)], max_rows=1))

    def version_at(broker):
        at_least = acknowledged
        groups = broker.query(
            {
                "queryType": "groupBy",
                "dataSource": "t",
                "intervals": [days(1, 3)],
                "granularity": "all",
                "dimensions": [{"type": "default", "dimension": "n", "outputType": "LONG"}],
                "aggregations": [{"type": "count", "name": "rows"}],
            }
        )
        assert [group["event"]["rows"] for group in groups] == [4], groups
        assert groups[0]["event"]["n"] >= at_least
        return groups[0]["event"]["n"]

    overwrite(0)
    with Asking(*(lambda broker=broker: version_at(broker) for broker in brokers)) as asking:
        for version in range(1, 101):
            overwrite(version)
            acknowledged = version
    for seen in asking.answers:
        assert seen == sorted(seen)
        assert seen[-1] == 100
    assert len(asking.distinct()) > 20


def test_acknowledged_data_survives_the_death_of_every_process(up):
    cluster = up(historicals=2)
    cluster.load(rows_spec("t", [(1, 1), (2, 2)]))
    cluster.load(rows_spec("t", [(2, 20)]))
    cluster.load(rows_spec("t", [(2, 300)], append=True))
    unfinished = cluster.submit(rows_spec("t", [(3, 4000)]))
    cluster.kill_all()
    cluster.start()
    assert totals(cluster, "t", days(1, 2)) == (3, 321)
    assert cluster.wait_for_task(unfinished)["status"] == "SUCCESS"
    assert totals(cluster, "t") == (4, 4321)


def test_success_means_that_every_broker_shows_the_rows(stage):
    scene = stage()
    brokers = [scene.broker, scene.nodes.start("broker")]
    for count in range(1, 21):
        scene.load(rows_spec("t", [(1, 1)], append=True))
        assert [totals(broker, "t") for broker in brokers] == [(count, count)] * 2


def test_the_order_of_submission_decides_whichever_finishes_first(stage):
    scene = stage()
    slow_append, put_back = scene.publish_with_a_shard_withheld(
        rows_spec("t", [(1, 1), (2, 2), (3, 3)], append=True)
    )
    scene.load(rows_spec("t", [(1, 10)]))
    put_back()
    assert scene.wait_for_task(slow_append)["status"] == "SUCCESS"
    assert totals(scene, "t") == (3, 15)

    slow_replace, put_back = scene.publish_with_a_shard_withheld(rows_spec("t", [(2, 200), (3, 300)]))
    scene.load(rows_spec("t", [(2, 4000)], append=True))
    assert totals(scene, "t") == (4, 4015)
    put_back()
    assert scene.wait_for_task(slow_replace)["status"] == "SUCCESS"
    assert totals(scene, "t") == (4, 4510)


def test_a_day_replaced_inside_a_month_hides_only_that_day(cluster, datasource):
    cluster.load(rows_spec(datasource, [(1, 1), (9, 2), (20, 4)], granularity="MONTH"))
    cluster.load(rows_spec(datasource, [(9, 100)]))
    assert totals(cluster, datasource) == (3, 105)
    assert totals(cluster, datasource, days(9)) == (1, 100)


@pytest.mark.parametrize("ending", ["timeout", "shutdown"])
def test_a_withdrawn_commit_changes_nothing_and_leaves_nothing(stage, ending):
    scene = stage()
    scene.load(three_shards(1))
    task, _ = scene.publish_with_a_shard_withheld(three_shards(2))
    if ending == "shutdown":
        scene.shut_down(task)
    else:
        scene.coordinator.stop()
        scene.nodes.start("coordinator", load_timeout="100ms")
    status = scene.wait_for_task(task)
    assert status["status"] == "FAILED"
    assert ending == "shutdown" or "load-timeout" in status["errorMsg"]
    assert totals(scene, "t") == (3, 3)
    wait_until(lambda: len(scene.stored_files()) == len(cached_files(scene.historicals[0])) == 3, "the sweep")


def test_a_load_that_cannot_fit_fails_and_says_so(stage):
    scene = stage(cache_size="16K")
    scene.load(rows_spec("t", [(1, 1)]))
    status = scene.run_task(rows_spec("t", [(number, 2) for number in range(1, 200)]))
    assert status["status"] == "FAILED"
    assert "cache-size" in status["errorMsg"]
    assert totals(scene, "t") == (1, 1)
    assert sum(file.stat().st_size for file in cached_files(scene.historicals[0])) <= 16 << 10


def test_replaced_files_and_records_go_after_the_retention_period(stage):
    scene = stage(segment_retention="0ms")
    scene.load(rows_spec("t", [(1, 1), (2, 2)]))
    for n in (10, 20, 30):
        scene.load(rows_spec("t", [(1, n)]))
    wait_until(lambda: len(scene.stored_files()) == 2, "collection")
    wait_until(lambda: scene.redis.command_output("ZCARD", "henge:changes") == "2", "pruning")
    assert totals(scene, "t") == totals(scene.nodes.start("broker"), "t") == (2, 32)


WIDE_ROWS = 30_000


def load_wide_rows(scene, folder):
    """More bytes than the buffers on the way to a client hold, if the broker may not use its disk."""
    with (folder / "wide.json").open("w") as file:
        file.writelines(json.dumps({"ts": day(1), "text": f"{i:01000}"}) + "\n" for i in range(WIDE_ROWS))
    source = {"type": "local", "files": [str(folder / "wide.json")]}
    return scene.load(task_spec("t", source, {"text": "string"}))


@contextlib.contextmanager
def unread_scan(scene):
    with contextlib.closing(scene.connect()) as connection:
        scan = {"queryType": "scan", "dataSource": "t", "intervals": [days(1)]}
        connection.request("POST", "/druid/v2", json.dumps(scan), {"Content-Type": "application/json"})
        yield connection.getresponse()


def test_a_running_query_keeps_its_segments(stage, tmp_path):
    scene = stage(segment_retention="0ms", allow_local=tmp_path, spill_limit=1)
    wide = load_wide_rows(scene, tmp_path)
    unpinned = scene.load(rows_spec("other", [(1, 1)]))
    scene.load(rows_spec("other", [(1, 2)]))
    with unread_scan(scene) as response:
        scene.load(rows_spec("t", [(1, 1)]))
        wait_until(lambda: not scene.stored_files(unpinned), "collection")
        wait_until(lambda: len(cached_files(scene.historicals[0])) == 3, "the unpinned segment to leave")
        assert scene.stored_files(wide)
        assert sum(len(batch["events"]) for batch in json.load(response)) == WIDE_ROWS
    wait_until(
        lambda: len(scene.stored_files()) == len(cached_files(scene.historicals[0])) == 2, "letting go"
    )


@pytest.mark.parametrize("fault", ["death", "damage"])
def test_a_failure_after_the_first_byte_aborts_the_response(stage, tmp_path, fault):
    scene = stage(allow_local=tmp_path, spill_limit=1)
    load_wide_rows(scene, tmp_path)
    with unread_scan(scene) as response:
        if fault == "death":
            scene.historicals[0].kill()
        else:
            with made_writable(cached_files(scene.historicals[0])[0]).open("r+b") as file:
                file.write(b"x")
        with pytest.raises((http.client.IncompleteRead, ConnectionError)):
            response.read()


def test_without_redis_only_allow_stale_answers(stage):
    scene = stage()
    scene.load(rows_spec("t", [(1, 1)]))
    assert totals(scene, "t") == (1, 1)
    scene.redis.kill()
    assert totals(scene, "t", allowStale=True) == (1, 1)
    assert "Redis" in refusal(scene, "t")
    scene.redis.start()
    scene.load(rows_spec("t", [(2, 2)]))
    assert totals(scene, "t") == (2, 3)


@pytest.mark.parametrize("loss", [pytest.param("everything", marks=pytest.mark.slow), "the last commit"])
def test_a_redis_that_has_lost_commits_halts_the_cluster(stage, loss):
    scene = stage(segment_retention="0ms")
    scene.load(rows_spec("t", [(1, 1)]))
    older = scene.copy_redis_files("older")
    scene.load(rows_spec("t", [(2, 2)]))
    latest, stored = scene.copy_redis_files("latest"), scene.stored_files()

    scene.restart_redis(older if loss == "the last commit" else None)
    newcomer = scene.nodes.start("broker", ready=False)
    with ThreadPoolExecutor() as pool:
        submitted = pool.submit(scene.request, "POST", TASKS, rows_spec("t", [(3, 4)]))
        for message in pool.map(refusal, [scene, newcomer], "tt"):
            assert "deep storage" in message
        assert submitted.result().status == 503
    assert scene.stored_files() == stored
    assert len(cached_files(scene.historicals[0])) == 2

    scene.restart_redis(latest)
    assert totals(scene, "t") == totals(newcomer, "t") == (2, 3)


@pytest.mark.parametrize(
    "setting", [{"appendfsync": "everysec"}, {"maxmemory_policy": "allkeys-lru"}, {"cluster_enabled": "yes"}]
)
def test_nodes_refuse_a_redis_that_could_lose_writes(by_hand, setting):
    node = by_hand(redis_config=setting | {"cluster_port": free_port()}).add("coordinator")
    node.spawn()
    assert node.wait() != os.EX_OK
    assert next(iter(setting.values())) in node.log()


def test_nodes_cannot_disagree_about_the_null_mode(stage):
    def first_value(broker):
        scan = {"queryType": "scan", "dataSource": "t", "intervals": [days(1)], "columns": ["n"]}
        return broker.query(scan)[0]["events"][0]["n"]

    scene = stage()
    scene.load(rows_spec("t", [(1, None), (2, 1)]))
    insistent = scene.nodes.start("broker", use_default_value_for_null="false")
    assert first_value(scene) is first_value(insistent) is None

    scene.coordinator.stop()
    legacy = scene.nodes.start("coordinator", use_default_value_for_null="true")
    assert first_value(scene) == 0
    assert "use-default-value-for-null=false, but the cluster has true" in refusal(insistent, "t")
    assert not insistent.is_ready()

    legacy.stop()
    scene.coordinator.start()
    assert first_value(scene) == 0
