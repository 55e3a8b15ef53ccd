"""The compact task: fewer segments, the same answers."""

import pytest

from harness.inspecting import stored_columns
from harness.loads import (
    D1,
    D2,
    Gate,
    failure_of,
    inline,
    refusal_of,
    report_of,
    rows_of,
    spec_for,
    totals_of,
)
from harness.scenes import COORDINATOR
from harness.statements import segments

SUM = [{"type": "count", "name": "c"}, {"type": "longSum", "name": "total", "fieldName": "n"}]


def compact(datasource, interval="2024/2025", **keys):
    io = {"type": "compact", "inputSpec": {"type": "interval", "interval": interval}}
    return {"type": "compact", "dataSource": datasource, "ioConfig": io} | keys


def append(cluster, datasource, rows, dimensions, **options):
    cluster.load(spec_for(datasource, inline(rows), dimensions, append=True, **options))


def chunks(cluster, datasource):
    return [segment["interval"].replace("T00:00:00.000Z", "") for segment in segments(cluster, datasource)]


def everything(cluster, datasource):
    header, *rows = cluster.sql(f'SELECT * FROM "{datasource}"', resultFormat="array", header=True)
    return header, sorted(rows, key=repr)


def analyses(cluster, datasource):
    types = ["aggregators", "rollup", "queryGranularity"]
    return cluster.query(
        {
            "queryType": "segmentMetadata",
            "dataSource": datasource,
            "analysisTypes": types,
            "intervals": "2024/2025",
        }
    )


def test_each_chunk_keeps_its_own_columns_and_types(cluster, datasource):
    tags = {"dimensionsSpec": {"dimensions": [{"name": "tags", "multiValueHandling": "ARRAY"}]}}
    append(
        cluster,
        datasource,
        [{"ts": D1, "n": 1, "x": 7}] * 2 + [{"ts": D2, "n": 2, "x": 8}],
        {"n": "long", "x": "long"},
    )
    append(cluster, datasource, [{"ts": D1, "x": "seven", "f": 0.1}], {"x": "string", "f": "float"})
    append(cluster, datasource, [{"ts": D1, "f": "tenth"}], {"f": "string"})
    append(cluster, datasource, [{"ts": D1, "tags": ["b", "a", "b"]}], {}, schema=tags)
    append(cluster, datasource, [{"ts": D2, "n": 2, "x": None}], {"n": "long", "x": "long"})
    before = everything(cluster, datasource)
    report = report_of(cluster, cluster.load(compact(datasource)))
    assert everything(cluster, datasource) == before
    assert chunks(cluster, datasource) == ["2024-03-01/2024-03-02", "2024-03-02/2024-03-03"]
    assert (report["rows"]["stored"], sum(chunk["rows"] for chunk in report["replaced"])) == (7, 7)
    second_day = analyses(cluster, datasource)[1]["columns"]
    assert {name: column["type"] for name, column in second_day.items()} == dict.fromkeys(
        ["__time", "n", "x"], "LONG"
    )


def test_chunks_whose_columns_differ_only_in_name_keep_their_names(cluster, datasource):
    append(cluster, datasource, [{"ts": D1, "city": "Oslo"}], {"city": "string"})
    append(cluster, datasource, [{"ts": D2, "town": "Bergen"}], {"town": "string"})
    before = everything(cluster, datasource)
    cluster.load(compact(datasource))
    assert everything(cluster, datasource) == before


@pytest.mark.parametrize(
    "partitions",
    [
        {"type": "dynamic", "maxRowsPerSegment": 3001},
        {"type": "hashed", "numShards": 3, "partitionDimensions": ["k"]},
        {"type": "range", "targetRowsPerSegment": 3000, "partitionDimensions": ["k"]},
    ],
    ids=lambda spec: spec["type"],
)
def test_segments_that_are_used_in_place_mix_with_those_that_are_read(cluster, datasource, partitions):
    """The strings are prefix-coded, so they are decoded into memory that does not last."""
    k = {"name": "k", "type": "string", "encoding": "prefix"}
    schema = {"dimensionsSpec": {"dimensions": [k, {"name": "x", "type": "double"}]}}
    for start in (0, 3000):
        rows = [
            {"ts": D1, "k": f"http://host/{n}" if n % 7 else None, "x": n / 3 if n % 2500 else None}
            for n in range(start + 1, start + 5000)
        ]
        append(cluster, datasource, rows, {}, schema=schema)
    append(
        cluster, datasource, [{"ts": D1, "k": "", "x": 5, "n": 1}], {"k": "string", "x": "long", "n": "long"}
    )
    before = everything(cluster, datasource)
    task = cluster.load(compact(datasource, tuningConfig={"partitionsSpec": partitions}))
    assert everything(cluster, datasource) == before
    assert report_of(cluster, task)["rows"]["stored"] == 9999


def test_the_interval_is_widened_to_whole_chunks(cluster, datasource):
    days = [{"ts": f"2024-03-{day:02}T12:00:00Z", "n": day} for day in (1, 9, 20)]
    append(cluster, datasource, [*days, {"ts": "2024-04-01", "n": 100}], {"n": "long"}, granularity="MONTH")
    append(cluster, datasource, [{"ts": "2024-04-01", "n": 200}], {"n": "long"}, granularity="MONTH")
    cluster.load(spec_for(datasource, inline([{"ts": "2024-03-09", "n": 1000}]), {"n": "long"}))
    april = ["2024-04-01/2024-05-01"] * 2
    cluster.load(compact(datasource, "2024-03-09T01/2024-03-09T02"))
    assert chunks(cluster, datasource) == ["2024-03-01/2024-04-01", *april]
    cluster.load(compact(datasource, "2024-03-20T01/2024-03-20T02", segmentGranularity="DAY"))
    assert chunks(cluster, datasource) == ["2024-03-01/2024-04-01", "2024-03-20/2024-03-21", *april]
    assert totals_of(cluster, datasource) == (5, 1321)
    assert "no segments to compact" in failure_of(cluster, compact(datasource, "2020/2021"))


def test_appends_on_either_side_are_neither_lost_nor_doubled(up, datasource):
    cluster = up(allow_hosts="127.0.0.1")
    append(cluster, datasource, [{"ts": D1, "n": 1}], {"n": "long"})
    with Gate() as gate:
        earlier = cluster.submit(gate.spec(datasource, 10))
        compaction = cluster.submit(compact(datasource))
        assert earlier in cluster.task_status(compaction)["waitingReason"]
        later = cluster.submit(
            spec_for(datasource, inline([{"ts": D1, "n": 100}]), {"n": "long"}, append=True)
        )
        gate.opened.set()
        assert {cluster.wait_for_task(task)["status"] for task in (earlier, compaction, later)} == {"SUCCESS"}
    assert totals_of(cluster, datasource) == (3, 111)
    assert len(chunks(cluster, datasource)) == 2


def test_partitions_stay_unless_the_spec_has_others(cluster, datasource):
    rows = [{"ts": D1, "k": f"k{n}", "n": n} for n in range(40)]
    hashed = {"partitionsSpec": {"type": "hashed", "numShards": 2, "partitionDimensions": ["k"]}}
    cluster.load(spec_for(datasource, inline(rows), {"k": "string", "n": "long"}, tuning=hashed))
    append(cluster, datasource, rows, {"k": "string", "n": "long"})
    cluster.load(compact(datasource))
    specs = [segment["shardSpec"] for segment in segments(cluster, datasource)]
    assert [(spec["type"], spec["partitionDimensions"]) for spec in specs] == [("hashed", ["k"])] * 2
    assert cluster.sql(f"SELECT COUNT(*) c FROM {datasource} WHERE k = 'k7'") == [{"c": 2}]
    cluster.load(
        compact(datasource, tuningConfig={"partitionsSpec": {"type": "dynamic", "maxRowsPerSegment": 30}})
    )
    assert len(chunks(cluster, datasource)) == 3


def test_encodings_and_the_order_of_rows_stay(cluster, build, datasource):
    n = {"name": "n", "type": "long", "encoding": "plain", "compression": "zlib"}
    by_n = {"dimensionsSpec": {"dimensions": [n, "__time"], "forceSegmentSortByTime": False}}
    for hour in (1, 2):
        append(cluster, datasource, [{"ts": f"2024-03-01T0{hour}", "n": 5 - hour}], {}, schema=by_n)
    [columns] = stored_columns(cluster, build, cluster.load(compact(datasource)))
    assert (columns["n"]["Encoding"], columns["n"]["Compression"]) == ("plain", "zlib")
    assert cluster.sql(f"SELECT n FROM {datasource}") == [{"n": 3}, {"n": 4}]
    packed = compact(datasource, tuningConfig={"indexSpec": {"encoding": "rle"}})
    assert stored_columns(cluster, build, cluster.load(packed))[0]["n"]["Encoding"] == "rle"


def test_rows_are_combined_only_if_the_loads_or_the_spec_said_so(cluster, datasource):
    rolled_up = {"metricsSpec": SUM, "granularitySpec": {"rollup": True}}
    for _ in range(2):
        append(cluster, datasource, [{"ts": D1, "k": "a", "n": 5}] * 2, {"k": "string"}, schema=rolled_up)
    cluster.load(compact(datasource, granularitySpec={"rollup": False}))
    assert rows_of(cluster, datasource, "k", "c", "total") == [("a", 2, 10)] * 2
    cluster.load(compact(datasource))
    assert rows_of(cluster, datasource, "k", "c", "total") == [("a", 4, 20)]

    append(
        cluster, datasource, [{"ts": "2024-03-01T09:00", "k": "a", "n": 1}] * 2, {"k": "string", "n": "long"}
    )
    hourly = {"queryGranularity": "day", "rollup": True}
    cluster.load(
        compact(datasource, metricsSpec=SUM, granularitySpec=hourly, dimensionsSpec={"dimensions": ["k"]})
    )
    assert rows_of(cluster, datasource, "k", "c", "total") == [("a", 6, 22)]
    [analysis] = analyses(cluster, datasource)
    assert (analysis["rollup"], analysis["queryGranularity"], list(analysis["aggregators"])) == (
        True,
        "DAY",
        ["c", "total"],
    )


def test_a_filter_and_exclusions_drop_rows_and_columns(cluster, datasource):
    append(
        cluster,
        datasource,
        [{"ts": D1, "k": "a", "n": 1}, {"ts": D2, "k": "b", "n": 2}],
        {"k": "string", "n": "long"},
    )
    only_a = {"filter": {"type": "selector", "dimension": "k", "value": "a"}}
    cluster.load(compact(datasource, transformSpec=only_a, dimensionsSpec={"dimensionExclusions": ["k"]}))
    assert everything(cluster, datasource) == (["__time", "n"], [["2024-03-01T00:00:00.000Z", 1]])


def test_mistakes_are_refused_by_name(cluster, datasource):
    assert "granularitySpec.rollup" in refusal_of(cluster, compact(datasource, rollup=True))
    assert "minor" in refusal_of(
        cluster, compact(datasource) | {"ioConfig": {"inputSpec": {"type": "minor"}}}
    )
    assert "ioConfig" in refusal_of(cluster, {"type": "compact", "dataSource": datasource})


def test_unused_segments_are_not_replaced(cluster, datasource):
    for time, n in [(D1, 1), (D1, 2), (D2, 4)]:
        append(cluster, datasource, [{"ts": time, "n": n}], {"n": "long"})
    path = f"{COORDINATOR}/datasources/{datasource}"
    unused = min(cluster.get(f"{path}/segments"))
    cluster.post(f"{path}/markUnused", {"segmentIds": [unused]})
    assert f"the unused segment {unused}" in failure_of(cluster, compact(datasource))
    cluster.load(compact(datasource, "2024-03-02/P1D"))
    cluster.post(f"{path}/markUsed", {"segmentIds": [unused]})
    cluster.load(compact(datasource))
    assert totals_of(cluster, datasource) == (3, 7)
