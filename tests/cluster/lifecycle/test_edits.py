"""Marking segments, killing them, and undoing commits, through the API."""

from urllib.parse import quote

import pytest

from harness import task_spec, wait_until
from harness.api import TASKS
from harness.edits import mark, refused_undo, undo
from harness.loads import task_path
from harness.scenes import ALWAYS, COORDINATOR, Asking, cached_files, days, refusal, rows_spec, totals

INDEXER = "/druid/indexer/v1"
THREE_DAYS = [(1, 1), (2, 10), (3, 100)]


def history(api, datasource):
    return api.get(f"{COORDINATOR}/datasources/{datasource}/history")


def ticket_of(api, spec):
    return api.task_status(api.load(spec))["ticket"]


def compaction(datasource):
    return {"type": "compact", "dataSource": datasource, "interval": ALWAYS}


def kill(api, datasource, interval=ALWAYS, **keys):
    task = api.load({"type": "kill", "dataSource": datasource, "interval": interval} | keys)
    return api.get(task_path(task, "reports"))["killUnusedSegments"]["payload"]["numSegmentsKilled"]


@pytest.mark.parametrize("prefix", [COORDINATOR, INDEXER])
def test_marks_hide_and_bring_back_whole_segments(cluster, datasource, prefix):
    cluster.load(rows_spec(datasource, THREE_DAYS))
    path = f"{prefix}/datasources/{datasource}"
    ids = cluster.get(f"{COORDINATOR}/datasources/{datasource}/segments")
    assert mark(cluster, datasource, "markUnused", prefix, interval="2024-03-01T12/2024-03-03T12") == 1
    assert totals(cluster, datasource) == (2, 101)
    assert mark(cluster, datasource, "markUnused", prefix, interval=ALWAYS, versions=["2001-01-01"]) == 0
    assert cluster.request("DELETE", f"{path}/segments/{quote(ids[0])}").json()["segmentStateChanged"]
    unused = cluster.get(f"{COORDINATOR}/metadata/datasources/{datasource}/unusedSegments")
    assert [each["dataSegment"]["identifier"] for each in unused] == ids[:2]
    assert mark(cluster, datasource, "markUsed", prefix, segmentIds=ids[1:]) == 1
    assert totals(cluster, datasource) == (2, 110)

    assert cluster.request("DELETE", path).json()["numChangedSegments"] == 2
    assert datasource not in cluster.get(f"{COORDINATOR}/metadata/datasources")
    assert datasource in cluster.get(f"{COORDINATOR}/metadata/datasources?includeUnused")
    cluster.load(rows_spec(datasource, [(3, 1000)]))
    assert cluster.post(path)["numChangedSegments"] == 2
    assert totals(cluster, datasource) == (3, 1011)
    assert cluster.get(f"{COORDINATOR}/datasources/{datasource}/segments")[:2] == ids[:2]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "message"),
    [
        ("POST", "/markUnused", {}, 400, "either an interval"),
        ("POST", "/markUnused", {"interval": ALWAYS, "segmentIds": ["a"]}, 400, "either an interval"),
        ("POST", "/markUnused", {"intervals": [ALWAYS]}, 400, 'Did you mean "interval"'),
        ("POST", "/markUnused", {"interval": "soon"}, 400, "interval"),
        ("POST", "/markUsed", {"segmentIds": ["a"]}, 404, "no unused segment"),
        ("DELETE", "?interval=2024/2025", None, 400, "kill=true"),
        ("POST", "/undo", {"comit": 1}, 400, 'Did you mean "commit"'),
        ("POST", "/undo", {"commit": 10**9}, 404, "no commit"),
        ("GET", "/history?count=0", None, 400, "count"),
    ],
)
def test_a_wrong_request_changes_nothing(cluster, method, path, body, status, message):
    if "wrong_requests" not in cluster.get(f"{COORDINATOR}/datasources"):
        cluster.load(rows_spec("wrong_requests", THREE_DAYS))
    reply = cluster.request(method, f"{COORDINATOR}/datasources/wrong_requests{path}", body)
    assert (reply.status, message in reply.json()["errorMessage"]) == (status, True), reply.text
    assert totals(cluster, "wrong_requests") == (3, 111)


def test_undo_steps_back_through_an_overwrite_an_append_and_a_drop(cluster, datasource):
    cluster.load(rows_spec(datasource, THREE_DAYS, granularity="MONTH"))
    cluster.load(rows_spec(datasource, [(2, 20)]))
    cluster.load(rows_spec(datasource, [(2, 5), (9, 7)], append=True))
    cluster.request("DELETE", f"{COORDINATOR}/datasources/{datasource}")
    assert [entry["action"] for entry in history(cluster, datasource)] == [
        "mark_unused",
        "append",
        "replace",
        "replace",
    ]
    assert undo(cluster, datasource, dryRun=True)["restoredSegments"] == 4
    assert totals(cluster, datasource) == (0, 0)
    for expected in [(5, 133), (3, 121), (3, 111), (0, 0)]:
        undo(cluster, datasource)
        assert totals(cluster, datasource) == expected
    assert "no commit to undo" in refused_undo(cluster, datasource, 404)

    latest, *_, first = history(cluster, datasource)
    assert (first["undoneBy"], first["undoable"], latest["undoes"]) == (
        latest["commit"],
        False,
        [first["commit"]],
    )
    assert "has been undone" in refused_undo(cluster, datasource, commit=first["commit"])
    undo(cluster, datasource, commit=latest["commit"])
    assert totals(cluster, datasource) == (3, 111)


def test_undo_keeps_later_loads_and_takes_back_the_compactions_that_read_its_target(cluster, datasource):
    cluster.load(rows_spec(datasource, THREE_DAYS))
    mistake = ticket_of(cluster, rows_spec(datasource, [(1, 2), (2, 2)]))
    cluster.load(rows_spec(datasource, [(1, 1000), (3, 2000)], append=True))
    compacted = ticket_of(cluster, compaction(datasource))
    cluster.load(rows_spec(datasource, [(2, 30)]))
    with Asking(lambda: totals(cluster, datasource)) as asking:
        assert undo(cluster, datasource, commit=mistake)["undone"] == [mistake, compacted]
    assert asking.distinct() == {(5, 3132), (5, 3131)}


def test_undo_is_refused_while_a_task_that_read_its_target_stands(cluster, datasource):
    cluster.load(rows_spec(datasource, [(1, 1)]))
    read = ticket_of(cluster, rows_spec(datasource, [(2, 10)]))
    unread = ticket_of(cluster, rows_spec(datasource, [(3, 100)]))
    source = {"type": "druid", "dataSource": datasource, "interval": days(1, 2)}
    copy = task_spec(f"{datasource}_copy", source, {"n": "long"}, timestamp=("__time", "millis"))
    del copy["spec"]["ioConfig"]["inputFormat"]
    reader = ticket_of(cluster, copy)
    assert f"commit {reader} " in refused_undo(cluster, datasource, commit=read)
    undo(cluster, datasource, commit=unread)
    undo(cluster, f"{datasource}_copy")
    undo(cluster, datasource, commit=read)
    assert totals(cluster, datasource) == (1, 1)


def test_undo_repeats_no_primary_key_and_mixes_no_declarations(cluster, datasource):
    def run(*statements):
        for statement in statements:
            cluster.sql(statement.replace("@", datasource))
        return history(cluster, datasource)[0]["commit"]

    created = run("CREATE TABLE @ (k BIGINT, PRIMARY KEY (k))")
    first = run("INSERT INTO @ VALUES (1)")
    assert "under the declaration" in refused_undo(cluster, datasource, commit=created)
    replaced = run("REPLACE INTO @ OVERWRITE ALL VALUES (2)")
    run("INSERT INTO @ VALUES (1)")
    assert "primary key" in refused_undo(cluster, datasource, commit=replaced)
    undo(cluster, datasource, commit=first)
    dropped = run("DROP TABLE @")
    run("CREATE TABLE @ (other STRING, PRIMARY KEY (other))")
    assert "the same table" in refused_undo(cluster, datasource, commit=dropped)
    undo(cluster, datasource)
    undo(cluster, datasource)
    assert cluster.sql(f"SELECT k FROM {datasource} ORDER BY k") == [{"k": 1}, {"k": 2}]


def test_kill_deletes_only_what_is_not_visible_and_ends_undo(stage):
    scene = stage()
    first = scene.load(rows_spec("t", THREE_DAYS))
    overwrite = ticket_of(scene, rows_spec("t", [(1, 2)]))
    assert mark(scene, "t", "markUnused", interval=days(2, 3)) == 2
    assert mark(scene, "t", "markUsed", interval=days(3)) == 1
    assert kill(scene, "t", maxUsedStatusLastUpdatedTime="2001-01-01") == 0
    assert kill(scene, "t", limit=1) == 1
    assert "killed" in refused_undo(scene, "t", commit=overwrite)
    reply = scene.request("DELETE", f"{COORDINATOR}/datasources/t/intervals/2024-01-01_2025-01-01")
    assert scene.wait_for_task(reply.json()["task"])["status"] == "SUCCESS"
    wait_until(lambda: len(scene.stored_files(first)) == 1, "the deletions")
    assert scene.post(f"{COORDINATOR}/datasources/t")["numChangedSegments"] == 0
    assert totals(scene, "t") == (2, 102)
    assert kill(scene.coordinator, "t") == 0
    reply = scene.request("POST", TASKS, {"type": "kill", "dataSource": "t"})
    assert (reply.status, "interval" in reply.text) == (400, True)


@pytest.mark.slow
def test_collection_spares_restored_and_unused_files(stage):
    scene = stage(segment_retention="1500ms")
    kept = scene.load(rows_spec("t", THREE_DAYS))
    mistake = scene.load(rows_spec("t", [(1, 2), (2, 2)]))
    undo(scene, "t")
    mark(scene, "t", "markUnused", interval=days(3))
    wait_until(lambda: len(history(scene, "t")) == 2, "the expiry of the loads")
    assert (len(scene.stored_files(kept)), scene.stored_files(mistake)) == (3, [])
    assert "segment-retention" in refused_undo(scene, "t")
    assert mark(scene, "t", "markUsed", interval=ALWAYS) == 1
    assert totals(scene, "t") == (3, 111)


def test_a_lost_segment_is_cleared_without_being_read(stage):
    scene = stage(segment_wait="200ms")
    task = scene.load(rows_spec("t", THREE_DAYS))
    historical = scene.historicals[0]
    historical.kill()
    for path in scene.stored_files(task)[:1] + cached_files(historical):
        path.unlink()
    historical.start()
    wait_until(lambda: scene.get(f"{COORDINATOR}/loadstatus?simple") == {"t": 1}, "the others to load")
    lost = next(n for n in (1, 2, 3) if days(n)[:10] + "T00:00:00.000Z_2" in refusal(scene, "t"))
    assert mark(scene, "t", "markUnused", interval=days(lost)) == 1
    assert totals(scene, "t") == (2, 111 - dict(THREE_DAYS)[lost])
    assert "missing from deep storage" in refused_undo(scene, "t")


def test_an_edit_waits_for_the_lower_tickets_of_its_datasource(stage):
    scene = stage()
    scene.load(rows_spec("t", [(1, 1)]))
    scene.overlord.pause()
    standby = scene.nodes.start("overlord", ready=False)
    append = standby.submit(rows_spec("t", [(1, 2)], append=True))
    waiting = standby.submit({"type": "kill", "dataSource": "t", "interval": ALWAYS})
    assert append in standby.task_status(waiting)["waitingReason"]
    scene.overlord.resume()
    assert mark(scene, "t", "markUnused", interval=ALWAYS) == 2
    assert totals(scene, "t") == (0, 0)
