"""What a spec does to rows: types, times, transforms, rollup and partitions, with an account of each row."""

import json
import random

import pytest

from harness import inline_spec
from harness.loads import (
    CSV,
    D1,
    D1_MS,
    D2,
    D2_MS,
    failure_of,
    inline,
    local,
    report_of,
    rows_of,
    segment_rows,
    sort_key,
    spec_for,
    totals_of,
)

COUNT = {"type": "count", "name": "c"}


def metric(kind, name, field="n", **more):
    return {"type": kind, "name": name, "fieldName": field} | more


def test_an_unparseable_row_fails_the_task_unless_it_is_allowed(cluster, datasource, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(f"ts,n\n{D1},1\nsoon,2\n{D2},4\n")
    failure = failure_of(cluster, spec_for(datasource, local(path), {"n": "long"}, CSV))
    assert f'{path}, line 3: "soon"' in failure
    assert totals_of(cluster, datasource) == (0, None)
    task = cluster.load(
        spec_for(datasource, local(path), {"n": "long"}, CSV, tuning={"maxParseExceptions": 1})
    )
    assert totals_of(cluster, datasource) == (2, 5)
    (lost,) = report_of(cluster, task)["unparseableEvents"]["buildSegments"]
    assert (lost["file"], lost["line"]) == (str(path), 3)


def test_the_report_accounts_for_every_row(cluster, datasource):
    rows = [{"ts": D1, "k": "a", "n": 1}] * 3 + [{"ts": D1, "k": "skip", "n": "bad"}] * 4
    rows += [{"ts": D2, "k": "a", "n": "bad"}] * 5 + [{"ts": D1, "k": "b", "n": "bad"}] * 6
    schema = {
        "metricsSpec": [COUNT, metric("longSum", "n")],
        "granularitySpec": {"intervals": ["2024-03-01/2024-03-02"]},
        "transformSpec": {
            "filter": {"type": "not", "field": {"type": "selector", "dimension": "k", "value": "skip"}}
        },
    }
    tuning = {"maxParseExceptions": 6, "maxPendingPersists": 1, "forceExtendableShardSpecs": True}
    spec = spec_for(datasource, inline(rows), {"k": "string", "typo": "string"}, schema=schema, tuning=tuning)
    report = report_of(cluster, cluster.load(spec | {"dataSource": datasource}))
    counts = {"read": 18, "stored": 1, "rolledUp": 2, "filtered": 4, "outsideIntervals": 5, "rejected": 6}
    assert report["rows"] == counts
    assert report["rowStats"]["buildSegments"]["thrownAway"] == 9
    assert report["ignoredKeys"] == [f"spec.tuningConfig.{key}" for key in list(tuning)[1:]]
    assert report["notes"] == ['No row has a value for "typo".']
    assert rows_of(cluster, datasource, "k", "c", "n") == [("a", 3, 3)]

    schema["granularitySpec"]["intervals"] = ["2023/2024"]
    failure = failure_of(cluster, spec_for(datasource, inline(rows), {"k": "string"}, schema=schema))
    assert "14 rows lie outside" in failure


def test_rows_are_not_merged_unless_asked(cluster, datasource):
    source = inline([{"ts": D1, "k": "x"}] * 3)
    cluster.load(spec_for(datasource, source, {"k": "string"}, schema={"granularitySpec": None}))
    assert rows_of(cluster, datasource, "k") == [("x",)] * 3


def test_rollup_combines_each_kind_of_metric(cluster, datasource):
    values = [("12", 5, "late"), ("03", None, "early"), ("07", -2, "middle")]
    rows = [{"ts": f"2024-03-01T{hour}", "k": ["b", "a"], "n": n, "s": s} for hour, n, s in values]
    positive = {"type": "range", "column": "n", "matchValueType": "LONG", "lower": 0}
    expected = [
        (COUNT, 3),
        (metric("longSum", "sum"), 3),
        (metric("doubleMin", "min"), -2.0),
        (metric("floatMax", "max"), 5.0),
        (metric("longLast", "last"), 5),
        (metric("stringFirst", "first", "s"), "early"),
        (metric("stringFirst", "least", "s", timeColumn="n"), "middle"),
        (metric("longMax", "none", "absent"), None),
        ({"type": "doubleSum", "name": "halves", "expression": "n / 2.0"}, 1.5),
        ({"type": "filtered", "name": "some", "filter": positive, "aggregator": COUNT}, 1),
    ]
    schema = {"metricsSpec": [each for each, _ in expected], "granularitySpec": {"queryGranularity": "day"}}
    cluster.load(spec_for(datasource, inline(rows), {"k": "string"}, schema=schema))
    names = [each["name"] for each, _ in expected]
    assert rows_of(cluster, datasource, "__time", "k", *names) == [
        (D1_MS, ["a", "b"], *(value for _, value in expected))
    ]
    query = {"queryType": "segmentMetadata", "dataSource": datasource, "intervals": ["2024/2025"]}
    (segment,) = cluster.query(query | {"analysisTypes": ["aggregators", "rollup", "queryGranularity"]})
    assert (segment["rollup"], segment["queryGranularity"]) == (True, "DAY")
    assert segment["aggregators"]["c"] == metric("longSum", "c", "c")


def test_a_transform_sees_each_rows_own_types(cluster, datasource):
    rows = [{"ts": D1, "id": 1, "x": 7}, {"ts": D1, "id": 2, "x": 7.0}, {"ts": D1, "id": 3}]
    expressions = {"half": "x / 2", "x": "concat('#', id)", "__time": "__time + 86400000"}
    transforms = [
        {"type": "expression", "name": name, "expression": text} for name, text in expressions.items()
    ]
    dimensions = {"id": "long", "half": "double", "x": "string"}
    cluster.load(
        spec_for(datasource, inline(rows), dimensions, schema={"transformSpec": {"transforms": transforms}})
    )
    assert rows_of(cluster, datasource, "__time", "id", "half", "x") == [
        (D2_MS, 1, 3.0, "#1"),
        (D2_MS, 2, 3.5, "#2"),
        (D2_MS, 3, None, "#3"),
    ]


@pytest.mark.parametrize(
    ("option", "first"),
    [({}, ("1", "1.5", "true")), ({"useSchemaDiscovery": True}, (1, 1.5, 1))],
)
def test_columns_are_discovered(cluster, datasource, option, first):
    rows = [{"ts": D1, "a": 1, "b": 1.5, "c": True, "secret": "x"}, {"ts": D1, "late": "y", "b": 2}]
    schema = {"dimensionsSpec": {"dimensionExclusions": ["secret"]} | option}
    cluster.load(spec_for(datasource, inline(rows), {}, schema=schema))
    scan = {"queryType": "scan", "dataSource": datasource, "intervals": ["2024/2025"]}
    assert cluster.query(scan)[0]["columns"] == ["__time", "a", "b", "c", "late"]
    assert rows_of(cluster, datasource, "a", "b", "c", "late")[1] == (*first, None)


def test_the_discovery_of_strings_keeps_nested_values_as_json(cluster, datasource):
    rows = [
        {"ts": D1, "doc": {"a": [1, True]}, "mixed": [["x"], "z"], "user": {"id": 7}},
        {"ts": D1, "mixed": "y"},
    ]
    picking = {
        "type": "json",
        "flattenSpec": {"fields": ["mixed", {"type": "path", "name": "id", "expr": "$.user.id"}]},
    }
    cluster.load(spec_for(datasource, inline(rows), {}, picking))
    assert rows_of(cluster, datasource, "doc", "mixed", "user", "id") == [
        (None, "y", None, None),
        ('{"a":[1,true]}', ['["x"]', "z"], None, "7"),
    ]


def test_discovery_fails_at_a_field_that_the_declaration_lacks(cluster, datasource):
    cluster.sql(f"CREATE TABLE {datasource} (__time TIMESTAMP, n BIGINT)")
    source = inline([{"ts": D1, "raw": 2}, {"ts": D1, "raw": 3, "extra": "x"}])
    schema = {"transformSpec": {"transforms": [{"type": "expression", "name": "n", "expression": "raw * 2"}]}}
    spec = spec_for(datasource, source, {}, schema=schema, append=True)
    assert 'declared without a column "extra"' in failure_of(cluster, spec)
    spec["spec"]["dataSchema"]["dimensionsSpec"]["dimensionExclusions"] = ["extra"]
    cluster.load(spec)
    assert rows_of(cluster, datasource, "n") == [(4,), (6,)]


def test_multi_value_handling(cluster, datasource):
    handlings = {"sorted": "sorted_array", "set": "SORTED_SET", "kept": "ARRAY"}
    dimensions = [{"name": name, "multiValueHandling": handling} for name, handling in handlings.items()]
    lists = [["b", "a", "b"], [], None, "z", [1]]
    rows = [{"ts": D1, "id": index} | dict.fromkeys(handlings, value) for index, value in enumerate(lists)]
    schema = {"dimensionsSpec": {"dimensions": [{"name": "id", "type": "long"}, *dimensions]}}
    cluster.load(spec_for(datasource, inline(rows), {}, schema=schema))
    assert rows_of(cluster, datasource, "id", *handlings) == [
        (0, ["a", "b", "b"], ["a", "b"], ["b", "a", "b"]),
        (1, None, None, None),
        (2, None, None, None),
        (3, "z", "z", "z"),
        (4, "1", "1", "1"),
    ]


def test_max_rows_per_segment_cuts_each_chunk(cluster, datasource):
    rows = [{"ts": (D1, D2)[n % 3 == 0], "n": n} for n in range(15)]
    report = report_of(cluster, cluster.load(inline_spec(datasource, rows, max_rows=4)))
    assert segment_rows(report) == [[4, 4, 2], [4, 1]]
    assert "segmentGranularity" in report["advice"]
    assert rows_of(cluster, datasource, "n") == [(n,) for n in range(15)]


PARTITIONS = [
    {"type": "hashed", "numShards": 4, "partitionDimensions": ["a"]},
    {"type": "hashed", "targetRowsPerSegment": 100, "partitionDimensions": ["a", "b"]},
    {"type": "single_dim", "targetRowsPerSegment": 100, "partitionDimension": "a"},
    {"type": "range", "targetRowsPerSegment": 100, "partitionDimensions": ["b", "a"]},
]


@pytest.mark.parametrize("partitions", PARTITIONS, ids=lambda each: each["type"])
def test_the_broker_prunes_by_partition_and_no_answer_changes(cluster, datasource, partitions):
    choose = random.Random(1).choice
    a_values, b_values = [None, "", *"abcdefghijklmnopqrstuvwxyz"], [None, "x", "y"]
    pairs = [(choose(a_values), choose(b_values)) for _ in range(400)]
    source = inline([{"ts": D1, "a": a, "b": b} for a, b in pairs])
    spec = spec_for(datasource, source, {"a": "string", "b": "string"}, tuning={"partitionsSpec": partitions})
    (sizes,) = segment_rows(report_of(cluster, cluster.load(spec)))
    assert len(sizes) == 4

    def equal(column, value):
        if value is None:
            return {"type": "null", "column": column}
        return {"type": "equals", "column": column, "matchValueType": "STRING", "matchValue": value}

    def check(condition, holds):
        expected = sorted((pair for pair in pairs if holds(*pair)), key=sort_key)
        assert rows_of(cluster, datasource, "a", "b", filter=condition) == expected, condition

    both = {"type": "and", "fields": [equal("a", "m"), equal("b", "x")]}
    scan = {"queryType": "scan", "dataSource": datasource, "intervals": ["2024/2025"], "filter": both}
    assert '"segments": 1' in json.dumps(cluster.query(scan | {"context": {"profile": True}}))

    for value in [*a_values[::2], "", "aa"]:
        for other in b_values:
            both = {"type": "and", "fields": [equal("a", value), equal("b", other)]}
            check(both, lambda a, b, wanted=(value, other): (a, b) == wanted)
        if value is not None:
            above = {"type": "range", "column": "a", "matchValueType": "STRING", "lower": value}
            check(above, lambda a, _, low=value: a is not None and a >= low)
            check({"type": "not", "field": above}, lambda a, _, low=value: a is not None and a < low)


def test_storage_options_reach_the_segment(cluster, datasource, build):
    dimensions = [
        {"name": "k", "encoding": "prefix", "compression": "zstd", "createBitmapIndex": False},
        {"name": "__time", "type": "long"},
        {"name": "n", "type": "long"},
    ]
    schema = {"dimensionsSpec": {"dimensions": dimensions, "forceSegmentSortByTime": False}}
    tuning = {"indexSpec": {"longEncoding": "longs", "dimensionCompression": "snappy"}}
    rows = [{"ts": f"2024-03-01T0{n}", "k": k, "n": n} for n, k in enumerate("baab")]
    task = cluster.load(spec_for(datasource, inline(rows), {}, schema=schema, tuning=tuning))
    scan = {"queryType": "scan", "dataSource": datasource, "intervals": ["2024/2025"], "columns": ["n"]}
    assert [row["n"] for row in cluster.query(scan)[0]["events"]] == [1, 2, 0, 3]
    (path,) = (cluster.dir / f"deep/segments/{cluster.task_status(task)['ticket']}").glob("*/*.segment")
    lines = {
        line.split()[0]: line for line in build.run("henge", "inspect", path).stdout.splitlines() if line
    }
    assert "prefix" in lines["k"] and "zstd" in lines["k"]
    assert "plain" in lines["n"] and "snappy" in lines["n"]


def test_legacy_null_mode_applies_to_rollup(up):
    cluster = up(use_default_value_for_null=True)
    rows = [{"ts": D1, "k": "", "n": 5}, {"ts": D1}]
    schema = {"metricsSpec": [COUNT, metric("longMin", "least")], "granularitySpec": {}}
    cluster.load(spec_for("t", inline(rows), {"k": "string"}, schema=schema))
    assert rows_of(cluster, "t", "c", "least") == [(2, 0)]


def test_the_sampler_previews_a_spec_and_stores_nothing(cluster, datasource):
    data = f"ts,n,other\n{D1},1,x\nsoon,2,y\n{D2},3,z\n"
    spec = spec_for(datasource, inline(data), {"n": "long"}, CSV) | {"samplerConfig": {"numRows": 2}}
    sample = cluster.post("/druid/indexer/v1/sampler", spec)
    assert (sample["numRowsRead"], sample["numRowsIndexed"]) == (2, 1)
    assert sample["data"][0] == {
        "input": {"ts": D1, "n": "1", "other": "x"},
        "parsed": {"__time": D1_MS, "n": 1},
    }
    assert sample["data"][1]["unparseable"] and "soon" in sample["data"][1]["error"]
    assert totals_of(cluster, datasource) == (0, None)

    del spec["spec"]["dataSchema"]
    first_look = cluster.post("/druid/indexer/v1/sampler", spec)
    assert [column["name"] for column in first_look["logicalDimensions"]] == ["ts", "n", "other"]
