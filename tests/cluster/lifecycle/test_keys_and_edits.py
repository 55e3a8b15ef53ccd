"""A declaration holds whatever is dropped, marked or undone around it."""

from harness.edits import mark, refused_undo, undo
from harness.loads import Gate, inline, spec_for
from harness.scenes import COORDINATOR
from harness.statements import SQL, refusal, rows, run, start

ETERNITY = "-146136543-09-08T08:23:32.096Z/146140482-04-24T15:36:27.903Z"


def refused_mark(api, datasource):
    reply = api.request("POST", f"{COORDINATOR}/datasources/{datasource}/markUsed", {"interval": ETERNITY})
    assert reply.status == 409, reply.text
    return reply.json()["errorMessage"]


def test_loads_from_before_a_drop_heed_the_declaration(up):
    cluster = up(allow_hosts="127.0.0.1")
    cluster.sql("CREATE TABLE t (n BIGINT PRIMARY KEY)")
    with Gate() as gate:
        tasks = [cluster.submit(gate.spec("t", 7))]
        tasks += [start(cluster, f"INSERT INTO t (n) VALUES ({n})") for n in (7, 8, 8)]
        cluster.sql("DROP TABLE t")
        undone = {"type": "undo", "dataSource": "t"}
        tasks.append(cluster.submit(undone))
        tasks.append(
            cluster.submit(spec_for("t", inline([{"ts": "2024", "n": 8}]), {"n": "long"}, append=True))
        )
        gate.opened.set()
        failures = [cluster.wait_for_task(task)["errorMsg"] for task in tasks]
    assert [failure and "primary key" in failure for failure in failures] == [
        None,
        True,
        None,
        True,
        None,
        True,
    ]
    assert rows(cluster, "SELECT * FROM t ORDER BY n") == [[7], [8]]


def test_marks_bring_back_no_key_that_was_loaded_again(cluster, datasource):
    cluster.sql(f"CREATE TABLE {datasource} (n BIGINT PRIMARY KEY)")
    run(cluster, f"INSERT INTO {datasource} VALUES (1), (3)")
    run(cluster, f"INSERT INTO {datasource} VALUES (2)")
    cluster.request("DELETE", f"{COORDINATOR}/datasources/{datasource}")
    run(cluster, f"INSERT INTO {datasource} VALUES (9)")
    assert cluster.post(f"{COORDINATOR}/datasources/{datasource}")["numChangedSegments"] == 2

    assert mark(cluster, datasource, "markUnused", interval=ETERNITY) == 3
    again = cluster.task_status(run(cluster, f"INSERT INTO {datasource} VALUES (2)"))["ticket"]
    assert "may repeat a primary key" in refused_mark(cluster, datasource)
    mark(cluster, datasource, "markUnused", interval=ETERNITY)
    assert "may repeat a primary key" in refused_mark(cluster, datasource)
    undo(cluster, datasource)
    undo(cluster, datasource, commit=again)
    removal = cluster.get(f"{COORDINATOR}/datasources/{datasource}/history")[0]["commit"]
    assert mark(cluster, datasource, "markUsed", interval=ETERNITY) == 3
    assert "primary key that would return" in refused_undo(cluster, datasource, commit=removal)
    assert rows(cluster, f"SELECT * FROM {datasource} ORDER BY n") == [[1], [2], [3], [9]]


def test_rows_from_before_a_declaration_do_not_return_under_it(cluster, datasource):
    create = f"CREATE TABLE {datasource} (n BIGINT PRIMARY KEY)"
    run(cluster, f"INSERT INTO {datasource} (n) VALUES ('a'), ('a')")
    clearing = run(
        cluster, f"REPLACE INTO {datasource} OVERWRITE ALL SELECT * FROM {datasource} WHERE n = 'b'"
    )
    cluster.sql(create)
    assert "has declared the table" in refused_undo(
        cluster, datasource, commit=cluster.task_status(clearing)["ticket"]
    )
    undo(cluster, datasource)
    undo(cluster, datasource)
    assert rows(cluster, f"SELECT n FROM {datasource}") == [["a"], ["a"]]

    cluster.request("DELETE", f"{COORDINATOR}/datasources/{datasource}")
    assert "unused segments" in refusal(cluster, create, SQL)
    cluster.sql(f"DROP TABLE {datasource}")
    cluster.sql(create)
    assert cluster.post(f"{COORDINATOR}/datasources/{datasource}")["numChangedSegments"] == 0
