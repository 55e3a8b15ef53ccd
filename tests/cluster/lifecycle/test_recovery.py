"""`henge recover`, `henge verify`, checkpoints, and what else keeps the catalog and deep storage in order."""

import json
import shutil

import pytest

from harness import Cluster, wait_until
from harness.api import TASKS
from harness.process import find_files
from harness.scenes import ALWAYS, COORDINATOR, cached_files, days, rows_spec, totals

THREE_DAYS = [(1, 1), (2, 10), (3, 100)]


@pytest.fixture
def henge(build):
    def run(api, *arguments, code=0):
        result = build.run("henge", *arguments, "--url", api.url, input="")
        assert result.returncode == code, result.stdout + result.stderr
        return result

    return run


def wait_for_halt(coordinator):
    wait_until(lambda: "henge recover" in coordinator.request("GET", "/status/ready").text, "the halt")


def everything(api):
    """What a recovery must bring back."""
    names = [
        row["TABLE_NAME"]
        for row in api.sql("SELECT * FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = 'druid'")
    ]
    return {
        "rows": {name: sorted(map(json.dumps, api.sql(f"SELECT * FROM {name}"))) for name in names},
        "segments": api.get(f"{COORDINATOR}/metadata/segments"),
        "unused": api.get(f"{COORDINATOR}/metadata/datasources/marked/unusedSegments"),
        "history": api.get(f"{COORDINATOR}/datasources/undone/history"),
        "declaration": api.sql("SHOW CREATE TABLE declared"),
        "rules": api.get(f"{COORDINATOR}/rules"),
        "compaction": api.get(f"{COORDINATOR}/config/compaction"),
    }


def live_a_life(api):
    for name in ("undone", "marked", "dropped", "ruled"):
        api.load(rows_spec(name, THREE_DAYS, task_id=f"first-{name}"))
    api.load(rows_spec("undone", [(1, 5), (4, 5)]))
    api.load(rows_spec("undone", [(2, 7)], append=True))
    overwrite = api.get(f"{COORDINATOR}/datasources/undone/history")[1]["commit"]
    api.post(f"{COORDINATOR}/datasources/undone/undo", {"commit": overwrite})
    api.post(f"{COORDINATOR}/datasources/marked/markUnused", {"interval": days(1, 2)})
    api.load({"type": "kill", "dataSource": "marked", "interval": days(1)})
    api.request("POST", f"{COORDINATOR}/rules/ruled", [{"type": "dropByInterval", "interval": days(3)}])
    api.request("POST", f"{COORDINATOR}/config/compaction", {"dataSource": "other"})
    api.sql("CREATE TABLE declared (k BIGINT, v STRING, PRIMARY KEY (k))")
    api.sql("INSERT INTO declared VALUES (1, ''), (2, NULL)")
    api.sql("DROP TABLE declared")
    api.post(f"{COORDINATOR}/datasources/declared/undo")
    api.sql("DROP TABLE dropped")
    wait_until(lambda: totals(api, "ruled") == (2, 11), "the drop by rule")


def test_recover_brings_back_the_same_answers_after_redis_files_are_deleted(start, henge):
    cluster = start(Cluster, use_default_value_for_null="true").start()
    live_a_life(cluster)
    before = everything(cluster)
    assert sorted(before["rows"]) == ["declared", "marked", "ruled", "undone"]
    assert "nothing to recover" in henge(cluster, "recover", code=4).stderr
    cluster.stop()
    shutil.rmtree(cluster.dir / "redis")
    cluster.process.command.remove("--use-default-value-for-null=true")
    cluster.process.spawn()
    wait_for_halt(cluster.node("coordinator"))
    wait_until(lambda: cluster.get("/status/health"), "the broker")
    assert "4 datasources" in henge(cluster, "recover").stderr
    cluster.process.wait_for_line("ready at")
    assert everything(cluster) == before

    assert cluster.request("POST", TASKS, rows_spec("undone", [(1, 1)], task_id="first-undone")).status == 409
    cluster.load(rows_spec("undone", [(1, 1000)], append=True))
    assert totals(cluster, "undone") == (5, 1118)
    henge(cluster, "undo", "dropped", "--yes")
    assert totals(cluster, "dropped") == (3, 111)


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["flushed", "older"])
def test_nodes_that_keep_running_follow_a_recovery(stage, henge, loss):
    scene = stage(segment_retention="0ms", checkpoint_every=3)
    scene.load(rows_spec("t", [(1, 1), (2, 1)]))
    older = scene.copy_redis_files("older")

    seen = set()

    def overwrite():
        scene.load(rows_spec("t", [(1, 10)]))
        seen.update(scene.deep.glob("checkpoints/0*"))
        return len(seen) >= 3

    wait_until(overwrite, "three checkpoints")
    wait_until(lambda: not min(seen).exists(), "the first checkpoint to go")
    wait_until(lambda: min(scene.deep.glob("manifests/0*")).name > min(seen).name, "its manifests to go")
    scene.load(rows_spec("t", [(1, 100)]))
    orphan = scene.deep / "segments/5000000/1/0.segment"
    orphan.parent.mkdir(parents=True)
    orphan.write_text("of a task that was running")

    for round_number in (1, 2):
        if loss == "older":
            scene.restart_redis(older)
        else:
            scene.redis.command_output("FLUSHALL")
        if round_number == 1:
            latest = max(scene.deep.glob("checkpoints/0*"))
            latest.write_bytes(latest.read_bytes()[:-1])
        wait_for_halt(scene.coordinator)
        assert "1 file" in henge(scene, "recover").stderr
        task = scene.load(rows_spec("t", [(2, 1000)], append=True))
        assert totals(scene, "t") == (2 + round_number, 101 + 1000 * round_number)
        assert scene.task_status(task)["ticket"] > 5_000_000 + (round_number - 1) * 1_000_000
    assert orphan.exists()


@pytest.mark.parametrize(("index", "total"), [(1, 101), (2, 11)])
def test_recover_names_a_missing_manifest_and_needs_force(stage, henge, index, total):
    scene = stage()
    for row in THREE_DAYS:
        scene.load(rows_spec("t", [row]))
    lost = sorted(scene.deep.glob("manifests/*"))[index]
    lost.unlink()
    scene.restart_redis(None)
    wait_for_halt(scene.coordinator)
    assert f"{lost.name} is missing" in henge(scene, "recover", code=4).stderr
    assert "Would recover" in henge(scene, "recover", "--force", "--dry-run").stderr
    assert not scene.coordinator.is_ready()
    henge(scene, "recover", "--force")
    assert totals(scene, "t") == (2, total)
    assert len(scene.stored_files()) == 3


def test_verify_restores_from_a_replica_and_names_what_is_lost(stage, henge):
    scene = stage(segment_wait="200ms")
    replaced = scene.stored_files(scene.load(rows_spec("t", [(1, 5)])))
    files = scene.stored_files(scene.load(rows_spec("t", THREE_DAYS)))
    wait_until(lambda: len(cached_files(scene.historicals[0])) == 3, "the replaced copy to go")
    assert "4 segments" in henge(scene, "verify").stderr
    contents = [path.read_bytes() for path in files]
    files[0].unlink()
    files[1].write_bytes(contents[1][:-1])
    files[2].write_bytes(contents[2][:40] + bytes([contents[2][40] ^ 1]) + contents[2][41:])
    max(scene.deep.glob("manifests/*")).unlink()

    def findings(*arguments, code):
        printed = json.loads(henge(scene, "verify", "--format=json", *arguments, code=code).stdout)
        return [(each["state"], each["outcome"]) for each in printed]

    assert findings("t", "--quick", "--dry-run", code=1) == [("visible", "restorable")] * 2
    assert findings(code=0) == [("visible", "restored")] * 3 + [("catalog", "restored")]
    assert [path.read_bytes() for path in files] == contents
    replaced[0].unlink()
    assert findings(code=1) == [("replaced", "lost")]
    scene.load({"type": "kill", "dataSource": "t", "interval": ALWAYS})
    assert "all is well" in henge(scene, "verify").stderr
    assert "no datasource" in henge(scene, "verify", "other", code=1).stderr

    scene.restart_redis(None)
    wait_for_halt(scene.coordinator)
    henge(scene, "recover")
    assert totals(scene, "t") == (3, 111)


def test_undo_on_the_command_line_shows_its_plan_and_asks(cluster, datasource, henge):
    cluster.load(rows_spec(datasource, THREE_DAYS))
    cluster.load(rows_spec(datasource, [(2, 20), (3, 30)]))
    latest, _ = json.loads(henge(cluster, "history", datasource, "--format=json").stdout)
    assert (latest["action"], latest["interval"], latest["rows_removed"]) == ("replace", days(2, 3), 2)
    refused = henge(cluster, "undo", datasource, code=4)
    assert "restores 2 segments with 2 rows" in refused.stdout and "--yes" in refused.stderr
    assert totals(cluster, datasource) == (3, 51)
    assert "number of a commit" in henge(cluster, "undo", datasource, "last", code=2).stderr
    henge(cluster, "undo", datasource, latest["commit"], "--yes")
    assert totals(cluster, datasource) == (3, 111)


@pytest.mark.slow
def test_old_tasks_and_their_logs_go(stage):
    scene = stage(task_retention="1s")
    task = scene.load(rows_spec("t", [(1, 1)], task_id="nightly"))
    wait_until(lambda: find_files(scene.deep, "task-logs/*/*"), "the log")
    wait_until(lambda: not find_files(scene.deep, "task-logs/*/*"), "the log to go")
    wait_until(lambda: scene.request("GET", f"{TASKS}/{task}/status").status == 404, "the record to go")
    assert scene.redis.command_output("KEYS", "*nightly") == ""
    assert totals(scene, "t") == (1, 1)


def test_a_full_redis_refuses_new_tasks_and_does_all_else(stage):
    scene = stage()
    scene.load(rows_spec("t", THREE_DAYS))
    scene.redis.command_output("CONFIG", "SET", "maxmemory", "6mb")
    large = rows_spec("t", [(1, 1)] * 50_000)
    assert "maxmemory" in scene.request("POST", TASKS, large).json()["errorMessage"]
    scene.redis.command_output("CONFIG", "SET", "maxmemory", "1")
    reply = scene.request("POST", TASKS, rows_spec("t", [(1, 1)]))
    assert (reply.status, "maxmemory" in reply.text) == (400, True)
    scene.coordinator.kill()
    scene.coordinator.start()
    scene.post(f"{COORDINATOR}/datasources/t/markUnused", {"interval": days(1)})
    assert totals(scene, "t") == (2, 110)
