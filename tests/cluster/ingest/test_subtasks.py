"""A load that standby overlords help with gives what one machine gives, whatever becomes of them."""

import gzip
import os
import random
import signal
import threading

import pytest

from harness import Nodes, wait_until
from harness.loads import (
    CSV,
    D1_MS,
    Gate,
    WebServer,
    json_lines,
    local,
    log_of,
    report_of,
    segment_rows,
    spec_for,
    task_path,
    totals_of,
    workers_of,
)
from harness.process import find_files
from harness.statements import extern, start

SEGMENTS = "/druid/coordinator/v1/metadata/datasources/{}/segments?full"
MILLIS = ("ts", "millis")
HOUR_MS = 3600_000


class Overlords:
    """A leader and standbys, with so little memory that a file of a megabyte has several splits."""

    def __init__(self, nodes, folder, standbys):
        self.nodes, self.folder = nodes, folder
        self.settings = {"allow_hosts": "127.0.0.1", "allow_local": folder, "subtask_size": "64K"}
        self.settings |= {"memory": "64M", "threads": 2}
        nodes.start("coordinator")
        nodes.start("historical")
        self.leader = nodes.start("overlord", **self.settings)
        wait_until(lambda: self.leader.request("GET", "/druid/indexer/v1/isLeader").status == 200)
        self.standbys = [nodes.start("overlord", **self.settings | extra) for extra in standbys]
        self.broker = nodes.start("broker")

    def await_log(self, task, text):
        wait_until(lambda: text in self.leader.request("GET", task_path(task, "log")).text, repr(text))

    def await_success(self, task):
        status = self.broker.wait_for_task(task)
        assert status["status"] == "SUCCESS", status
        return report_of(self.broker, task)

    def stored_files(self, suffix):
        return find_files(self.nodes.dir, f"deep/segments/**/*.{suffix}")


@pytest.fixture(scope="module")
def overlords(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("subtasks")
    nodes = Nodes(build, folder / "nodes")
    yield Overlords(nodes, folder, [{}, {}])
    assert not nodes.close()


def combined(*sources):
    return {"type": "combining", "delegates": list(sources)}


def gated(gate, n=0):
    return {"type": "http", "uris": [f"{gate.url}/{n}"]}


def random_rows(count, seed):
    """Late rows have fields that early ones lack, so that machines discover them in different orders."""
    draw = random.Random(seed)
    for number in range(count):
        row = {"ts": D1_MS + draw.randrange(12 * 24) * HOUR_MS, "city": f"c{draw.randrange(20)}"}
        row |= {"n": draw.randrange(100), "x": draw.random()}
        yield row | (
            {f"extra{seed % 3}": "e", "tags": ["a", "b"][: number % 3]} if number > count / 2 else {}
        )


@pytest.fixture(scope="module")
def sources(overlords):
    """Small files, compressed ones, and one that is large enough to be striped, with a few bad rows."""
    folder = overlords.folder / "rows"
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    for seed in range(6):
        text = (json_lines(random_rows(400, seed)) + "not JSON\n").encode()
        name, content = (f"{seed}.json.gz", gzip.compress(text)) if seed % 2 else (f"{seed}.json", text)
        (folder / name).write_bytes(content)
    (folder / "large.json").write_text("{}\n".join(json_lines(random_rows(4000, seed)) for seed in range(5)))
    return {"type": "local", "baseDir": str(folder), "filter": "*"}


def outcome_of(overlords, datasource, report):
    """All that a user can see of a load. With a limit, a scan gives rows in the order of their segments."""
    scan = {"queryType": "scan", "dataSource": datasource, "intervals": ["0000/9999"], "limit": 100_000}
    rows = [row for batch in overlords.broker.query(scan) for row in batch["events"]]
    assert len(rows) == report["rows"]["stored"]
    segments = sorted(
        (each["interval"], each["shardSpec"]["partitionNum"], each["shardSpec"], each["dimensions"])
        for each in overlords.broker.get(SEGMENTS.format(datasource))
    )
    account = {key: report[key] for key in ("rows", "input", "unparseableEvents", "rowStats")}
    return (segments, segment_rows(report), rows), account


def load_both_ways(overlords, datasource, source, change, **options):
    """Returns the outcomes of `index` and of `index_parallel`, whose worker is held up until it has help."""
    outcomes = []
    for kind in ("index", "index_parallel"):
        with Gate() as gate:
            spec = spec_for(f"{datasource}_{kind}", combined(gated(gate), source), {}, **options)
            change(spec["spec"])
            spec["type"] = spec["spec"]["ioConfig"]["type"] = spec["spec"]["tuningConfig"]["type"] = kind
            task = overlords.broker.submit(spec)
            if kind == "index_parallel":
                overlords.await_log(task, "a subtask succeeded")
            gate.opened.set()
            report = overlords.await_success(task)
        outcomes.append(outcome_of(overlords, f"{datasource}_{kind}", report))
    assert "build segments" in log_of(overlords.broker, task)
    assert not any(counts["failed"] for counts in report["subtasks"].values())
    assert not overlords.stored_files("parcel")
    return outcomes


def test_a_sql_load_is_shared_too(overlords, sources):
    with Gate() as gate:
        files = extern(combined(gated(gate), sources), "ts TIMESTAMP, n BIGINT, tags VARCHAR")
        select = f"SELECT ts AS __time, n, tags FROM {files} WHERE n > 10"
        task = start(overlords.broker, f"INSERT INTO by_sql {select}", context={"maxParseExceptions": 6})
        overlords.await_log(task, "a subtask succeeded")
        gate.opened.set()
        counts = overlords.await_success(task)["rows"]
    batches = [random_rows(400, seed) for seed in range(6)] + [random_rows(4000, seed) for seed in range(5)]
    kept = [row["n"] for batch in batches for row in batch if row["n"] > 10]
    assert totals_of(overlords.broker, "by_sql") == (len(kept), sum(kept))
    assert (counts["read"], counts["rejected"]) == (6 * 401 + 5 * 4000 + 4 + 1, 6)


def test_a_shared_sql_load_names_the_file_of_each_reject(overlords, datasource):
    paths = [overlords.folder / f"{datasource}_{seed}.json" for seed in range(8)]
    for seed, path in enumerate(paths):
        path.write_text(json_lines(random_rows(1000 + seed, seed)) + "not JSON\n")
    with Gate() as gate:
        files = extern(combined(gated(gate), *map(local, paths)), "ts TIMESTAMP, n BIGINT")
        insert = f"INSERT INTO {datasource} SELECT ts AS __time, n FROM {files}"
        task = start(overlords.broker, insert, context={"maxParseExceptions": len(paths)})
        overlords.await_log(task, "a subtask succeeded")
        gate.opened.set()
        rejects = overlords.await_success(task)["unparseableEvents"]["buildSegments"]
    expected = [(str(path), 1001 + seed) for seed, path in enumerate(paths)]
    assert [(each["file"], each["line"]) for each in rejects] == expected


ROLLUP = {
    "dimensionsSpec": {"dimensions": ["city"]},
    "metricsSpec": [
        {"type": "count", "name": "rows"},
        {"type": "doubleSum", "name": "x", "fieldName": "x"},
        {"type": "longFirst", "name": "n", "fieldName": "n"},
    ],
    "granularitySpec": {
        "segmentGranularity": "day",
        "queryGranularity": "day",
        "intervals": ["2024-03-02/P9D"],
    },
}
FILTERED = {"transformSpec": {"filter": {"type": "expression", "expression": "n > 10"}}}
TYPED = {"dimensionsSpec": {"useSchemaDiscovery": True, "dimensionExclusions": ["tags"]}}


@pytest.mark.parametrize(
    ("schema", "partitions"),
    [
        (FILTERED, {"type": "dynamic", "maxRowsPerSegment": 700}),
        (ROLLUP, {"type": "hashed", "targetRowsPerSegment": 8}),
        (TYPED, {"type": "range", "partitionDimensions": ["city", "n"], "targetRowsPerSegment": 700}),
    ],
    ids=["dynamic", "rollup", "range"],
)
def test_several_machines_make_what_one_makes(overlords, sources, datasource, schema, partitions):
    def change(spec):
        spec["dataSchema"] |= schema
        spec["tuningConfig"] |= {"partitionsSpec": partitions, "maxParseExceptions": 10}

    alone, together = load_both_ways(overlords, datasource, sources, change, timestamp=("ts", "auto"))
    assert together[1] == alone[1]
    assert together[0] == alone[0]
    assert (alone[1]["rows"]["read"], alone[1]["rows"]["rejected"]) == (22411, 10)


def load_striped(overlords, datasource, path, input_format, first):
    """The worker waits for the file `first` until an assistant has read a stripe of `path`."""
    opened = threading.Event()
    with WebServer(lambda _: (opened.wait() and 200, {}, first)) as server:
        source = combined(gated(server), local(path))
        spec = spec_for(datasource, source, {"s": "string", "n": "long"}, input_format, timestamp=MILLIS)
        task = overlords.broker.submit(spec)
        try:
            overlords.await_log(task, "a subtask succeeded")
        finally:
            opened.set()
        return overlords.await_success(task)


def test_a_csv_with_quoted_line_breaks_is_striped(overlords, datasource):
    path, count = overlords.folder / "quoted.csv", 40_000
    path.write_text("ts,s,n\n" + "".join(f'{D1_MS + n},"one\n{D1_MS},two,{n}",{n}\n' for n in range(count)))
    report = load_striped(overlords, datasource, path, CSV, b"ts,s,n\n")
    assert report["input"]["bytesRead"] == path.stat().st_size + 7
    assert totals_of(overlords.broker, datasource) == (count, sum(range(count)))


def test_a_parquet_file_is_striped(overlords, datasource, pa, to_parquet):
    path, count = overlords.folder / "one.parquet", 100_000
    table = pa.table({"ts": range(D1_MS, D1_MS + count), "s": ["s"] * count, "n": range(count)})
    path.write_bytes(to_parquet(table, data_page_size=4096, use_dictionary=False))
    load_striped(overlords, datasource, path, {"type": "parquet"}, to_parquet(table[:1]))
    assert totals_of(overlords.broker, datasource) == (count + 1, sum(range(count)))


def test_a_bad_row_in_a_subtask_fails_the_task_by_its_line(overlords, sources, datasource):
    folder = sources["baseDir"]
    with Gate() as gate:
        source = combined(gated(gate), local(f"{folder}/large.json"))
        task = overlords.broker.submit(spec_for(datasource, source, {"n": "long"}, timestamp=("ts", "auto")))
        overlords.await_log(task, "a subtask failed")
        gate.opened.set()
        status = overlords.broker.wait_for_task(task)
    assert status["status"] == "FAILED"
    assert "large.json, line " in status["errorMsg"]
    assert datasource not in overlords.broker.get("/druid/v2/datasources")


def test_a_file_that_changes_under_its_stripes_fails_the_task(overlords, datasource):
    path = overlords.folder / "changing.json"
    path.write_text(json_lines(random_rows(10_000, 0)))
    with Gate() as gate:
        source = combined(gated(gate), local(path))
        task = overlords.broker.submit(spec_for(datasource, source, {"n": "long"}, timestamp=("ts", "auto")))
        overlords.await_log(task, "a subtask succeeded")
        path.write_text(json_lines(random_rows(10_000, 1)))
        gate.opened.set()
        assert "was changed while it was being read" in overlords.broker.wait_for_task(task)["errorMsg"]


def test_more_tasks_than_slots_all_finish(overlords, sources, datasource):
    options = {"timestamp": ("ts", "auto"), "append": True, "tuning": {"maxParseExceptions": -1}}
    tasks = [
        overlords.broker.submit(spec_for(datasource, sources, {"n": "long"}, **options)) for _ in range(5)
    ]
    assert [overlords.await_success(task)["rows"]["stored"] for task in tasks] == [22400] * 5
    assert totals_of(overlords.broker, datasource)[0] == 5 * 22400
    wait_until(lambda: not any(workers_of(standby.pid) for standby in overlords.standbys))


def test_a_standby_that_sees_other_files_only_builds(nodes, tmp_path):
    """A link to /proc/self/cwd leads each overlord to a folder of its own, as if on another machine."""
    (tmp_path / "here").symlink_to("/proc/self/cwd")
    overlords = Overlords(nodes, tmp_path, [])
    standby = nodes.add("overlord", **overlords.settings)
    standby.log_path = tmp_path / "elsewhere/standby.log"
    standby.start()
    for node, count in ((overlords.leader, 9000), (standby, 10)):
        (node.log_path.parent / "rows.json").write_text(json_lines(random_rows(count, 0)))
    with Gate() as gate:
        source = combined(gated(gate), local(tmp_path / "here/rows.json"))
        task = overlords.broker.submit(spec_for("t", source, {"n": "long"}, timestamp=("ts", "auto")))
        overlords.await_log(task, "does not see the same input")
        gate.opened.set()
        overlords.await_success(task)
    log = log_of(overlords.broker, task)
    assert 'work="build segments"' in log
    assert 'work="read input"' not in log
    assert totals_of(overlords.broker, "t")[0] == 9001


@pytest.mark.parametrize(
    "victim",
    ["assistant", *(pytest.param(each, marks=pytest.mark.slow) for each in ("standby", "leader", "pause"))],
)
def test_a_load_outlives_a_fault_during_a_subtask(nodes, tmp_path, victim):
    overlords = Overlords(nodes, tmp_path, [{}])
    with Gate() as gate:
        source = combined(*(gated(gate, n) for n in range(1, 9)))
        task = overlords.broker.submit(spec_for("t", source, {"n": "long"}))
        wait_until(lambda: "/8" in gate.asked)
        [assistant] = workers_of(overlords.standbys[0].pid)
        if victim in ("assistant", "pause"):
            os.kill(assistant, signal.SIGKILL if victim == "assistant" else signal.SIGSTOP)
        else:
            (overlords.leader if victim == "leader" else overlords.standbys[0]).kill()
        if victim == "pause":
            overlords.await_log(task, "fallen silent")
            os.kill(assistant, signal.SIGCONT)
        gate.opened.set()
        report = overlords.await_success(task)
    assert totals_of(overlords.broker, "t") == (8, 36)
    assert report["rows"]["read"] == 8
    assert sum(counts["failed"] for counts in report["subtasks"].values()) == (victim != "leader")
    wait_until(lambda: len(overlords.stored_files("*")) == 1, "only the segment to be left")


def test_what_a_lost_subtask_stores_is_collected(nodes, tmp_path):
    """The task is held up, so it is the coordinator that deletes, as it does again after the task."""
    overlords = Overlords(nodes, tmp_path, [{}])
    with Gate() as gate:
        task = overlords.broker.submit(spec_for("t", combined(*(gated(gate, n) for n in range(1, 9))), {}))
        wait_until(lambda: "/8" in gate.asked)
        folder = nodes.dir / "deep/segments/1/1"
        folder.mkdir(parents=True)
        for name in ("99999.segment", "100000.parcel", "199999.segment", "200000.segment"):
            (folder / name).touch()
        overlords.standbys[0].kill()
        others = {"99999.segment", "200000.segment"}
        wait_until(lambda: {path.name for path in folder.iterdir()} == others, "the subtask's files to go")
        gate.opened.set()
        overlords.await_success(task)


def test_all_rows_of_a_load_see_one_version_of_a_lookup(nodes, tmp_path):
    overlords = Overlords(nodes, tmp_path, [{}])

    def register(version):
        factory = {"type": "map", "map": {"key": version}}
        lookup = {"version": version, "lookupExtractorFactory": factory}
        path = "/druid/coordinator/v1/lookups/config/__default/names"
        assert overlords.broker.request("POST", path, lookup).status == 202

    register("v1")
    transforms = [{"type": "expression", "name": "seen", "expression": "lookup('key', 'names')"}]
    with Gate() as gate:
        source = combined(*(gated(gate, n) for n in range(1, 9)))
        schema = {"transformSpec": {"transforms": transforms}}
        task = overlords.broker.submit(spec_for("t", source, {"seen": "string"}, schema=schema))
        wait_until(lambda: "/8" in gate.asked)
        register("v2")
        [assistant] = workers_of(overlords.standbys[0].pid)
        os.kill(assistant, signal.SIGKILL)
        wait_until(lambda: log_of(overlords.broker, task).count("an overlord helps") == 2)
        gate.opened.set()
        overlords.await_success(task)
    assert overlords.broker.sql("SELECT seen, COUNT(*) AS n FROM t GROUP BY 1") == [{"seen": "v1", "n": 8}]


def test_rows_travel_through_s3(by_hand, s3, tmp_path):
    nodes = by_hand(deep_storage=s3.new_location(), env=s3.variables)
    overlords = Overlords(nodes, tmp_path, [{}])
    path = tmp_path / "rows.json"
    path.write_text(json_lines(random_rows(9000, 0)))
    with Gate() as gate:
        source = combined(gated(gate), local(path))
        task = overlords.broker.submit(spec_for("t", source, {"n": "long"}, timestamp=("ts", "auto")))
        overlords.await_log(task, "a subtask succeeded")
        gate.opened.set()
        overlords.await_success(task)
    assert totals_of(overlords.broker, "t") == (9001, sum(row["n"] for row in random_rows(9000, 0)))
