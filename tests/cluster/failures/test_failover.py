"""The loss of a historical, of a coordinator, of an overlord, or of a file."""

import os
import shutil

import pytest

from harness import wait_until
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

EIGHT_DAYS = rows_spec("t", [(number, 1) for number in range(1, 9)])


@pytest.mark.parametrize("fault", ["kill", pytest.param("pause", marks=pytest.mark.slow)])
def test_with_two_replicas_losing_a_historical_fails_no_query(stage, fault):
    scene = stage(historicals=2, replicas=2)
    scene.load(EIGHT_DAYS)
    scene.wait_for_holdings(8, 8)
    with Asking(*[lambda: totals(scene, "t")] * 3) as asking:
        getattr(scene.historicals[0], fault)()
        scene.wait_for_holdings(8)
    assert asking.distinct() == {(8, 8)}


def test_a_segment_that_nobody_serves_is_an_error_and_never_left_out(stage):
    scene = stage(historicals=2, replicas=1, segment_wait="200ms")
    scene.load(rows_spec("t", [(1, 1)]))
    lost = next(historical for historical in scene.historicals if not cached_files(historical))
    second = scene.load(rows_spec("t", [(2, 2)]))
    assert cached_files(lost)
    (stored,) = scene.stored_files(second)
    aside = stored.rename(scene.nodes.dir / "aside")
    lost.kill()
    for broker in (scene, scene.nodes.start("broker")):
        assert f"t_{day(2)}T00:00:00.000Z_{day(3)}T00:00:00.000Z" in refusal(broker, "t")
        assert totals(broker, "t", days(1)) == (1, 1)
    aside.rename(stored)
    assert totals(scene.nodes.start("broker", segment_wait="30s"), "t") == (2, 3)


def test_a_hidden_version_never_stands_in_for_a_lost_one(stage):
    scene = stage(segment_wait="200ms")
    scene.load(rows_spec("t", [(1, 1)]))
    (stored,) = scene.stored_files(scene.load(rows_spec("t", [(1, 2)])))
    historical = scene.historicals[0]
    historical.kill()
    stored.unlink()
    cached_files(historical)[-1].unlink()
    historical.start()
    refusal(scene, "t")
    scene.load(rows_spec("t", [(1, 3)]))
    assert totals(scene, "t") == (1, 3)


@pytest.mark.parametrize("fault", ["kill", "pause"])
def test_a_standby_coordinator_finishes_what_the_leader_left(stage, fault):
    scene = stage(historicals=2, replicas=1)
    scene.load(EIGHT_DAYS)
    task, put_back = scene.publish_with_a_shard_withheld(rows_spec("t", [(1, 10), (2, 10)]))
    standby = scene.nodes.start("coordinator")
    assert standby.request("GET", f"{COORDINATOR}/isLeader").status == 404
    with Asking(lambda: totals(scene, "t")) as asking:
        getattr(scene.coordinator, fault)()
        put_back()
        assert scene.wait_for_task(task)["status"] == "SUCCESS"
        assert scene.request("GET", f"{COORDINATOR}/leader").text == standby.url
        scene.load(rows_spec("t", [(9, 100)]))
        if fault == "pause":
            scene.coordinator.resume()
            wait_until(lambda: scene.coordinator.request("GET", f"{COORDINATOR}/isLeader").status == 404)
        wait_until(scene.is_quiet, "the replaced segments to leave")
    assert asking.distinct() <= {(8, 8), (8, 26), (9, 126)}
    assert totals(scene, "t") == (9, 126)


def overwrite_the_middle(path):
    with path.open("r+b") as file:
        file.seek(8)
        file.write(bytes(path.stat().st_size - 8))


DAMAGES = {
    "overwritten": overwrite_the_middle,
    "truncated": lambda path: os.truncate(path, 0),
    "another segment": lambda path: shutil.copyfile(
        next(p for p in path.parent.iterdir() if p != path), path
    ),
}


def test_an_overlord_stops_cleanly_while_its_tasks_start(stage):
    scene = stage(task_slots=8)
    overlord, tasks = scene.overlord, []
    for _ in range(4):
        tasks += [overlord.submit(rows_spec("t", [(len(tasks) + n + 1, 1)])) for n in range(4)]
        assert overlord.stop() == 0
        overlord.start()
    assert {overlord.wait_for_task(task)["status"] for task in tasks} == {"SUCCESS"}
    assert totals(scene, "t") == (16, 16)


def test_a_cached_file_that_is_damaged_in_use_is_fetched_again(stage):
    scene = stage()
    scene.load(rows_spec("t", [(1, 1), (1, 2), (2, 40)]))
    historical = scene.historicals[0]
    for count, damage in enumerate(DAMAGES.values(), 1):
        damage(made_writable(cached_files(historical)[0]))
        assert totals(scene, "t") == (3, 43)
        assert historical.metrics()["henge_historical_damaged_files_total"] == count
    cached_files(historical)[0].read_bytes()
    cached_files(historical)[1].unlink()
    assert totals(scene, "t") == (3, 43)
    assert historical.metrics()["henge_historical_damaged_files_total"] == len(DAMAGES)


def test_a_restarted_historical_reuses_its_cache_and_fetches_only_what_is_damaged(stage):
    scene = stage()
    scene.load(EIGHT_DAYS)
    historical = scene.historicals[0]
    (before,) = scene.get(f"{COORDINATOR}/servers?simple")
    historical.kill()
    overwrite_the_middle(made_writable(cached_files(historical)[3]))
    historical.start()
    assert totals(scene, "t") == (8, 8)
    assert historical.metrics()["henge_historical_fetch_seconds_count"] == 1
    assert scene.get(f"{COORDINATOR}/servers?simple")[0]["identity"] == before["identity"]


def test_historicals_that_share_a_folder_each_lock_a_cache_of_their_own(stage, tmp_path):
    scene = stage(historicals=0)
    scene.add_historicals(2, dir=tmp_path / "volume")
    scene.load(EIGHT_DAYS)
    scene.wait_for_holdings(8, 8)
    assert len(cached_files(scene.historicals[0])) == 16
    assert len({server["identity"] for server in scene.get(f"{COORDINATOR}/servers?simple")}) == 2


def test_the_cache_of_another_cluster_is_not_served(stage, tmp_path):
    for n in (1, 2):
        scene = stage(historicals=0)
        (historical,) = scene.add_historicals(1, dir=tmp_path / "volume")
        scene.load(rows_spec("t", [(1, n)]))
        assert totals(scene, "t") == (1, n)
        historical.kill()


def test_a_damaged_file_in_deep_storage_is_never_served(stage):
    scene = stage(segment_wait="200ms")
    (stored,) = scene.stored_files(scene.load(rows_spec("t", [(1, 1)])))
    overwrite_the_middle(stored)
    overwrite_the_middle(cached_files(scene.historicals[0])[0])
    refusal(scene, "t")
    wait_until(lambda: "in deep storage" in scene.request("GET", f"{COORDINATOR}/loadqueue?full").text)


def test_only_nodes_with_the_cluster_key_take_part(stage):
    scene = stage(cluster_key="the key of this test cluster", segment_wait="200ms")
    scene.load(EIGHT_DAYS)
    assert totals(scene, "t") == (8, 8)
    for key in ("the key of some other cluster", ""):
        stranger = scene.nodes.start("broker", ready=False, env={"HENGE_CLUSTER_KEY": key})
        assert "no historical serves" in refusal(stranger, "t")


@pytest.mark.parametrize("role", ["coordinator", "historical", "broker"])
def test_listening_beyond_loopback_needs_a_cluster_key(nodes, role):
    node = nodes.add(role, listen="0.0.0.0", advertise="127.0.0.1", allow_unauthenticated="true")
    node.spawn()
    assert node.wait() != os.EX_OK
    assert "cluster-key" in node.log()
