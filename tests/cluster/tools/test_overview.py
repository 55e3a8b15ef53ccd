"""The console's files, and the routes behind it."""

import os

import pytest

from harness.api import inline_spec
from harness.process import wait_until
from harness.scenes import day, days, rows_spec, totals

OVERVIEW = "/henge/v1"


@pytest.mark.parametrize("role", ["broker", "coordinator"])
def test_files_come_with_a_policy_and_only_when_changed(cluster, role):
    node = cluster.node(role)
    page = node.request("GET", "/")
    assert page.headers["Content-Type"].startswith("text/html") and "<title>Henge" in page.text
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    again = node.request("GET", "/", headers={"If-None-Match": page.headers["ETag"]})
    assert (again.status, again.body) == (304, b"")
    assert node.request("GET", "/console/main.js", headers={"If-None-Match": page.headers["ETag"]}).body
    assert node.request("GET", "/console/absent.js").status == 404


def test_a_coordinator_passes_tasks_and_queries_on(cluster, datasource):
    coordinator = cluster.node("coordinator")
    coordinator.load(rows_spec(datasource, [(1, 2)]))
    assert coordinator.sql(f"SELECT n FROM {datasource}") == [{"n": 2}]
    assert totals(coordinator, datasource) == (1, 2)


def test_bars_and_pages_each_cover_every_chunk_once(cluster, datasource):
    cluster.load(rows_spec(datasource, [(number, 1) for number in range(1, 251)]))
    path = f"{OVERVIEW}/datasources/{datasource}"
    whole = cluster.get(path)
    assert (whole["totals"]["rows"], whole["totals"]["copies"], whole["count"]) == (250, 250, 250)
    assert [bar["chunks"] for bar in whole["bars"]] == [3] * 83 + [1]
    assert [bar.get("onlyChunk") for bar in whole["bars"]] == [None] * 83 + [whole["page"][0]["interval"]]
    pages = [cluster.get(f"{path}?offset={offset}&limit=100")["page"] for offset in (0, 100, 200, 300)]
    assert [chunk["interval"][:10] for page in pages for chunk in page] == [day(n) for n in range(250, 0, -1)]
    assert [bar["interval"][:10] for bar in cluster.get(f"{path}?interval={days(4, 5)}")["bars"]] == [
        day(4),
        day(5),
    ]
    assert cluster.get(f"{path}?interval=1990/1991")["bars"] == []


def test_a_chunk_of_all_time_stands_where_its_rows_are_and_may_be_hidden_in_part(cluster, datasource):
    cluster.load(rows_spec(datasource, [(1, 1), (3, 2)], granularity="ALL"))
    cluster.load(rows_spec(datasource, [(2, 4)]))
    path = f"{OVERVIEW}/datasources/{datasource}"
    whole = cluster.get(path)
    assert [bar["interval"][:10] for bar in whole["bars"]] == [day(1), day(2)]
    [shard] = cluster.get(f"{path}/chunks/{whole['bars'][0]['onlyChunk'].replace('/', '_')}")["page"]
    assert (shard["rows"], shard["hiddenInPart"], whole["totals"]["hiddenInPart"]) == (2, True, 1)


def test_a_file_tells_how_its_columns_are_stored(cluster, datasource):
    spec = inline_spec(datasource, [{"ts": day(1), "k": k, "n": 1} for k in ("a", "b", None)])
    spec["spec"]["dataSchema"]["dimensionsSpec"]["dimensions"][1]["encoding"] = "plain"
    cluster.load(spec)
    [shard] = cluster.get(f"{OVERVIEW}/datasources/{datasource}/chunks/{day(1)}_{day(2)}")["page"]
    _, k, n = columns = cluster.get(f"{OVERVIEW}/files/{shard['file']}")["columns"]
    assert (k["cardinality"], k["nulls"], n["encoding"], n["cardinality"]) == (3, 1, "plain", None)
    assert 0 < sum(column["bytes"] + column["indexBytes"] for column in columns) < shard["bytes"]


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("datasources/absent", 404, "no datasource"),
        ("datasources/absent?limit=1001", 400, "limit"),
        ("datasources/absent?offset=-1", 400, "offset"),
        ("datasources/absent?interval=soon", 400, "soon"),
        ("files/1-2", 400, "TICKET-ATTEMPT-NUMBER"),
        ("files/1-2-3-4", 400, "TICKET-ATTEMPT-NUMBER"),
        ("files/0-0-0", 404, "no historical"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(cluster, path, status, cause):
    reply = cluster.request("GET", f"{OVERVIEW}/{path}")
    assert reply.status == status and cause in reply.json()["errorMessage"]


@pytest.mark.slow
def test_a_coordinator_refuses_an_answer_that_is_too_long_to_hold(cluster, datasource):
    cluster.load(rows_spec(datasource, [(1, n) for n in range(20_000)]))
    query = {"query": f"SELECT n, REPEAT('x', 7000) FROM {datasource}"}
    reply = cluster.node("coordinator").request("POST", "/druid/v2/sql", query)
    assert reply.status == 400 and "longer than 128 MiB. Ask a broker" in reply.json()["errorMessage"]


@pytest.mark.slow
def test_a_move_shows_both_ends_and_lost_segments_are_counted(stage):
    scene = stage(replicas=1)
    scene.load(rows_spec("t", [(number, 1) for number in range(1, 5)]))
    for path in scene.stored_files():
        path.unlink()
        os.mkfifo(path)  # opening it waits, so that the move neither ends nor fails
    [old], [new] = list(scene.historicals), scene.add_historicals(1)
    move, *_ = wait_until(lambda: scene.get(f"{OVERVIEW}/servers")["transfers"], "a move")
    assert move["datasource"] == "t"
    assert {f"http://{c['server']}": c["movingAway"] for c in move["copies"]} == {
        old.url: True,
        new.url: False,
    }
    old.kill()
    wait_until(lambda: scene.get(f"{OVERVIEW}/datasources")[0]["unserved"] == 4, "the loss to show")
    new.kill()
