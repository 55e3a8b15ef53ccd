"""A full disk fails the task or query with its cause, and no node. With room, all works again."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Cluster, task_spec, wait_until
from harness.api import TASKS
from harness.process import find_files
from harness.scenes import COORDINATOR, Scene, days, refusal, rows_spec, totals, totals_query

NO_SPACE = "No space left on device"
UPLOADS = "/druid/indexer/v1/uploads"
ROW_COUNT = 100_000
RESERVE_BYTES = 2 << 20  # a 32nd of the disk
ROOMS_BYTES = [0, RESERVE_BYTES + (256 << 10)]  # for no write, and for the first few


@pytest.fixture
def cramped(disks, by_hand, tmp_path):
    """cramped("broker-3", SETTING=value) gives a Scene with one row in "t", and that folder's Disk."""

    def make(folder, **settings):
        variables = {f"HENGE_{name.upper()}": str(value) for name, value in settings.items()}
        nodes = by_hand(env=variables | {"HENGE_ALLOW_LOCAL": str(tmp_path)}, prefix=disks.prefix)
        disk = disks.mount(nodes.dir / folder)
        if folder == "redis":
            nodes.redis.kill()
            nodes.redis.command[:0] = disks.prefix
            nodes.redis.start()
        scene = Scene(nodes)
        scene.load(rows_spec("t", [(1, 1)]))
        wait_until(
            lambda: find_files(disk.path if folder == "deep" else scene.deep, "task-logs/*/*"), "the log"
        )
        return scene, disk

    return make


@pytest.fixture
def large_spec(tmp_path):
    """It appends about 2 MB of segments to "t"."""
    numbers = random.Random(1)
    rows = ({"ts": "2024-03-02", "n": 1, "u": f"{numbers.getrandbits(128):x}"} for _ in range(ROW_COUNT))
    (tmp_path / "rows.json").write_text("".join(json.dumps(row) + "\n" for row in rows))
    source = {"type": "local", "files": [str(tmp_path / "rows.json")]}
    return task_spec("t", source, {"n": "long", "u": "string"}, append=True)


def assert_no_node_ended(scene):
    assert all(node.running for node in scene.nodes.all)


@pytest.mark.parametrize("room_bytes", ROOMS_BYTES)
@pytest.mark.parametrize("folder", ["overlord-2", "deep", "historical-4"])
def test_a_load_fails_and_leaves_nothing(cramped, large_spec, folder, room_bytes):
    scene, disk = cramped(folder, load_timeout="2s" if folder == "historical-4" else "1m")
    disk.fill(room_bytes)
    status = scene.run_task(large_spec)
    assert status["status"] == "FAILED" and NO_SPACE in status["errorMsg"], status
    assert scene.request("GET", f"{TASKS}/{status['id']}/log").status == 200
    assert totals(scene, "t") == (1, 1)
    wait_until(lambda: disk.free_bytes() >= room_bytes - (16 << 10), "its files to go")

    disk.free()
    scene.load(large_spec)
    assert totals(scene, "t") == (1 + ROW_COUNT, 1 + ROW_COUNT)
    assert_no_node_ended(scene)


WIDE = "SELECT REPEAT(u, 8) AS v FROM t WHERE u IS NOT NULL"
SPILLING = {
    "historical-4": f"SELECT COUNT(*) FROM ({WIDE} GROUP BY 1)",
    "broker-3": f"SELECT COUNT(*) FROM (SELECT DISTINCT v FROM ({WIDE} LIMIT {2 * ROW_COUNT}))",
}


@pytest.mark.parametrize("folder", SPILLING)
def test_a_query_that_spills_fails_and_others_do_not(cramped, large_spec, folder):
    scene, disk = cramped(folder, memory="32M")
    if folder == "broker-3":  # one historical that has every segment would do all the work
        scene.add_historicals(1)
    scene.load(large_spec)
    query = {"query": SPILLING[folder], "resultFormat": "array"}
    for room_bytes in reversed(ROOMS_BYTES):
        disk.fill(room_bytes)
        reply = scene.request("POST", "/druid/v2/sql", query)
        assert reply.status >= 500 and NO_SPACE in reply.json()["errorMessage"], reply.text
        assert totals(scene, "t") == (1 + ROW_COUNT, 1 + ROW_COUNT)
        wait_until(lambda room_bytes=room_bytes: disk.free_bytes() >= room_bytes, "the spill files to go")
    disk.free()
    assert scene.post("/druid/v2/sql", query) == [[ROW_COUNT]]
    assert_no_node_ended(scene)


def test_an_upload_is_refused(cramped):
    scene, disk = cramped("deep")
    body = (json.dumps({"ts": "2024-03-02", "n": 1, "pad": "x" * 1000}) + "\n").encode() * 20_000
    disk.fill(12 << 20)  # for its first part
    reply = scene.request("POST", f"{UPLOADS}?name=a.json", body)
    assert reply.status >= 500 and NO_SPACE in reply.text, reply.text
    assert not find_files(disk.path, "uploads/*/*")
    disk.free()
    source = scene.post(f"{UPLOADS}?name=a.json", body)["inputSource"]
    scene.load(task_spec("t", source, {"n": "long"}, append=True))
    assert totals(scene, "t") == (20_001, 20_001)


def waiting_reason(scene, task):
    return scene.task_status(task)["waitingReason"] or ""


def test_a_load_says_why_it_waits_for_a_cache_and_goes_on(cramped, large_spec):
    scene, disk = cramped("historical-4", segment_wait="100ms")
    disk.fill()
    task = scene.submit(large_spec)
    wait_until(lambda: NO_SPACE in waiting_reason(scene, task), "the cause")
    assert NO_SPACE in refusal(scene, "t")
    scene.historicals[0].kill()
    scene.historicals[0].start()
    wait_until(lambda: scene.request("POST", "/druid/v2", totals_query("t", days(1))).status == 200, "day 1")
    disk.free()
    assert scene.wait_for_task(task)["status"] == "SUCCESS"
    assert totals(scene, "t") == (1 + ROW_COUNT, 1 + ROW_COUNT)


def test_a_change_does_not_succeed_until_its_manifest_fits(cramped):
    scene, disk = cramped("deep")
    disk.fill()
    with ThreadPoolExecutor(1) as pool:
        change = pool.submit(scene.post, f"{COORDINATOR}/datasources/t/markUnused", {"interval": days(1)})
        (task,) = wait_until(lambda: scene.get("/druid/indexer/v1/runningTasks"), "the edit")
        wait_until(lambda: NO_SPACE in waiting_reason(scene, task["id"]), "the cause")
        assert not change.done()
        disk.free()
        assert change.result()["numChangedSegments"] == 1
    assert len(find_files(disk.path, "manifests/*")) == 2
    assert_no_node_ended(scene)


def test_redis_exits_and_loses_nothing(cramped):
    scene, disk = cramped("redis")
    disk.fill()
    reply = scene.request("POST", TASKS, rows_spec("t", [(2, 2)] * 1000, append=True))
    assert reply.status == 503 and "disk is full" in reply.text
    assert scene.redis.wait() == 1
    disk.free()
    scene.redis.start()
    assert totals(scene, "t") == (1, 1)
    scene.load(rows_spec("t", [(2, 2)], append=True))
    assert totals(scene, "t") == (2, 3)
    assert_no_node_ended(scene)


def test_loads_leave_room_for_a_redis_on_the_same_disk(disks, start):
    cluster = start(Cluster, load_timeout="1s")
    disk = disks.mount(cluster.dir)
    cluster.process.command[:0] = disks.prefix
    cluster.start()
    disk.fill(RESERVE_BYTES + (512 << 10))
    spec = rows_spec("t", [(number, 1) for number in range(1, 21)], append=True)
    load_count = 0
    while (status := cluster.run_task(spec))["status"] == "SUCCESS":
        load_count += 1
    assert NO_SPACE in status["errorMsg"]
    assert disk.free_bytes() > RESERVE_BYTES // 2
    assert totals(cluster, "t")[0] == 20 * load_count > 0
    disk.free()
    cluster.load(spec)
    assert totals(cluster, "t")[0] == 20 * (load_count + 1)
    assert "restarted" not in cluster.process.log()
