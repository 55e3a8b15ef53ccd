"""Native queries, beyond what the conformance corpus covers."""

import json
import threading

import pytest

from harness import inline_spec, wait_until

D1, D2, D3 = (f"2024-03-0{day}T00:00:00.000Z" for day in (1, 2, 3))
COUNT = {"type": "count", "name": "rows"}
SUM = {"type": "longSum", "name": "total", "fieldName": "n"}
ROWS = [
    {"ts": D1, "city": "Oslo", "tags": ["a", "b"], "n": 1, "x": 0.5},
    {"ts": "2024-03-01T15:00:00Z", "city": "Lima", "tags": ["b", "c"], "n": 2, "x": 2.0},
    {"ts": D3, "city": "", "tags": [], "n": None, "x": None},
    {"ts": "2024-03-03T12:00:00Z", "city": None, "tags": "c", "n": 8, "x": 0.0},
]


class Table:
    def __init__(self, cluster, name):
        self.cluster, self.name = cluster, name

    def spec(self, kind, **rest):
        return {"queryType": kind, "dataSource": self.name, "intervals": ["2024/2025"]} | rest

    def query(self, kind, **rest):
        return self.cluster.query(self.spec(kind, **rest))

    def count(self, condition):
        return self.query("timeseries", filter=condition, aggregations=[COUNT])[0]["result"]["rows"]

    def groups(self, *dimensions, aggregations=(COUNT,), **rest):
        found = self.query("groupBy", dimensions=dimensions, aggregations=aggregations, **rest)
        return [tuple(row["event"].values()) for row in found]

    def rows(self, *columns, **rest):
        found = self.query("scan", columns=columns, resultFormat="compactedList", **rest)
        return [row for batch in found for row in batch["events"]]


def loaded(cluster, name, rows, **options):
    cluster.load(inline_spec(name, rows, **options))
    return Table(cluster, name)


@pytest.fixture(scope="module")
def table(session_cluster):
    return loaded(session_cluster, "native_queries", ROWS)


def selector(column, value):
    return {"type": "selector", "dimension": column, "value": value}


def negated(condition):
    return {"type": "not", "field": condition}


def virtual(name, expression):
    return {"type": "expression", "name": name, "expression": expression}


def bound(column, **ends):
    return {"type": "bound", "dimension": column} | ends


@pytest.mark.parametrize(
    ("condition", "count"),
    [
        (selector("city", ""), 1),
        (selector("city", None), 1),
        (negated(selector("city", "Oslo")), 2),
        (negated({"type": "istrue", "field": selector("city", "Oslo")}), 3),
        (selector("n", "2.0"), 1),
        (selector("n", 2.5), 0),
        (negated(selector("n", "many")), 3),
        (selector("x", "-0.0"), 1),
        (selector("missing", None), 4),
        (negated(selector("missing", "a")), 0),
        ({"type": "in", "dimension": "n", "values": [None, 8, "1"]}, 3),
        (bound("n", lower="1.5", ordering="numeric"), 2),
        (bound("n", lower="10"), 2),
        (selector("tags", "b"), 2),
        (selector("tags", None), 1),
        (negated(selector("tags", "b")), 1),
        ({"type": "and", "fields": [selector("tags", "a"), selector("tags", "b")]}, 1),
        (bound("tags", lower="aa", upper="ab"), 0),
        ({"type": "like", "dimension": "tags", "pattern": "%c"}, 2),
        ({"type": "expression", "expression": "n != 1 && 8 / (n - 1) > 1"}, 1),
    ],
    ids=json.dumps,
)
def test_a_filter_counts(table, condition, count):
    assert table.count(condition) == count
    filtered = {"type": "filtered", "filter": condition, "aggregator": COUNT}
    assert table.groups(aggregations=[filtered]) == [(count,)]


def test_a_filter_picks_rows_and_grouping_uses_all_their_values(table):
    assert table.groups("tags") == [(None, 1), ("a", 1), ("b", 2), ("c", 2)]
    assert table.groups("tags", "city", filter=selector("tags", "a")) == [("a", "Oslo", 1), ("b", "Oslo", 1)]
    only_b = {"type": "listFiltered", "delegate": "tags", "values": ["b"]}
    assert table.groups(only_b) == [(None, 2), ("b", 2)]
    assert table.groups("tags", having={"type": "dimSelector", "dimension": "tags", "value": "a"}) == [
        ("a", 1)
    ]


def test_a_scan_shows_several_values_as_a_list(table):
    assert table.rows("tags", order="ascending") == [[["a", "b"]], [["b", "c"]], [None], ["c"]]
    doubled = [virtual("v", "concat(tags, tags)")]
    assert table.rows("v", virtualColumns=doubled, limit=1) == [[["aa", "bb"]]]


def test_empty_buckets_are_filled_only_between_the_first_and_last_row(table):
    found = table.query("timeseries", granularity="day", aggregations=[COUNT, SUM])
    assert [(row["timestamp"], *row["result"].values()) for row in found] == [
        (D1, 2, 3),
        (D2, 0, None),
        (D3, 2, 8),
    ]


def test_a_time_zone_labels_every_query_type_alike(table):
    seoul = {
        "granularity": {"type": "period", "period": "P1D", "timeZone": "Asia/Seoul"},
        "aggregations": [COUNT],
    }
    days = [f"2024-03-0{day}T00:00:00.000+09:00" for day in (1, 2, 3)]
    for kind, rest in [
        ("timeseries", {}),
        ("groupBy", {}),
        ("topN", {"dimension": "n", "metric": "rows", "threshold": 1}),
    ]:
        assert [row["timestamp"] for row in table.query(kind, **seoul, **rest)] == days


def test_subtotals_tell_their_grouping(table):
    grouping = {"type": "grouping", "name": "g", "groupings": ["city", "n"]}
    found = table.groups(
        "city", "n", aggregations=[grouping, SUM], subtotalsSpec=[["city"], []], filter=selector("n", 1)
    )
    assert found == [("Oslo", None, 1, 1), (None, None, 3, 1)]


def test_folds_are_aggregates(table):
    def fold(name, expression, **rest):
        return {
            "type": "expression",
            "name": name,
            "fields": ["n"],
            "initialValue": "0",
            "fold": expression,
        } | rest

    folds = [
        fold("rows", "__acc + 1"),
        fold("spoilt", "__acc + n"),
        fold("total", "n * 2 + __acc", shouldAggregateNullInputs=False, finalize="o + 1"),
        fold("most", "greatest(__acc, x)"),
    ]
    assert table.groups(aggregations=folds) == [(4, None, 23, 2.0)]

    folds = [
        fold("digits", "__acc * 10 + n", shouldAggregateNullInputs=False),
        fold("trail", "concat(nvl(city, '?'), '<', __acc)", initialValue="'.'"),
        fold("cities", "array_set_add(__acc, city)", initialValue="[]", shouldAggregateNullInputs=False),
        fold("all_tags", "__acc * 10 + nvl(array_length(tags), 0)"),
    ]
    assert table.groups(aggregations=folds) == [(128, "?<<Lima<Oslo<.", ["", "Lima", "Oslo"], 2201)]
    assert table.groups("tags", aggregations=folds[:1]) == [(None, None), ("a", 1), ("b", 12), ("c", 28)]
    nothing = {"filter": selector("city", "Rome")}
    product = fold("product", "__acc * n", initialValue="1", isNullUnlessAggregated=False)
    assert table.query("timeseries", aggregations=[product], **nothing)[0]["result"] == {"product": 1}

    longest = folds[1] | {"compare": "if(strlen(o1) > strlen(o2), 1, -1)"}
    top = table.query("topN", dimension="tags", metric="trail", threshold=1, aggregations=[longest])
    assert top[0]["result"] == [{"tags": "b", "trail": "Lima<Oslo<."}]
    growing = table.spec("timeseries", aggregations=[folds[1] | {"maxSizeBytes": 10}])
    assert "maxSizeBytes" in table.cluster.request("POST", "/druid/v2", growing).text


def test_a_bound_without_a_lower_end_matches_null_strings(table):
    assert table.count({"type": "bound", "dimension": "city", "upper": "M"}) == 3
    assert table.count({"type": "range", "column": "city", "matchValueType": "STRING", "upper": "M"}) == 2
    assert table.count({"type": "bound", "dimension": "n", "upper": "5", "ordering": "numeric"}) == 2


def test_context_keys_that_shape_the_answer(table):
    found = table.query("timeseries", aggregations=[COUNT], context={"serializeDateTimeAsLong": True})
    assert found == [{"timestamp": 1709251200000, "result": {"rows": 4}}]
    by_segment = table.spec("timeseries", context={"bySegment": True})
    assert "bySegment" in table.cluster.request("POST", "/druid/v2", by_segment).json()["errorMessage"]


def test_spatial_dimensions_and_filters(session_cluster):
    rows = [{"x": 1, "y": 1.5}, {"x": 3, "y": 4}, {"at": "9,9"}, {"at": [51.5, -0.1]}, {"x": 1}]
    spec = inline_spec("native_points", [{"ts": D1, "n": 2**i} | row for i, row in enumerate(rows)])
    spec["spec"]["dataSchema"]["dimensionsSpec"] = {
        "dimensions": [{"type": "long", "name": "n"}],
        "spatialDimensions": [{"dimName": "at", "dims": ["x", "y"]}],
    }
    session_cluster.load(spec)
    points = Table(session_cluster, "native_points")
    assert points.rows("at") == [["1,1.5"], ["3,4"], ["9,9"], ["51.5,-0.1"], [None]]

    def within(**bound):
        return [n for (n,) in points.rows("n", filter={"type": "spatial", "dimension": "at", "bound": bound})]

    assert within(type="rectangular", minCoords=[1, 1], maxCoords=[3, 4]) == [1, 2]
    assert within(type="radius", coords=[6, 8], radius=5) == [2, 4]
    assert within(type="radius", coords=[48.86, 2.35], radius=220, radiusUnit="miles") == [8]
    assert within(type="polygon", abscissa=[0, 10, 10], ordinate=[0, 0, 10]) == [4]


@pytest.mark.parametrize("period", ["PT36H", "P1D", "P1M", "P1M-30D"])
def test_a_shifted_time_prunes_and_keeps_its_answer(table, period):
    shifted = f"TIME_SHIFT(__time, '{period}', 1, 'Europe/Oslo')"
    times = [row["t"] for row in table.cluster.sql(f"SELECT {shifted} AS t FROM {table.name}")]
    for symbol, test in {"<": str.__lt__, ">=": str.__ge__, "=": str.__eq__, "<>": str.__ne__}.items():
        query = f"SELECT COUNT(*) AS n FROM {table.name} WHERE {shifted} {symbol} TIME_PARSE('{times[1]}')"
        assert table.cluster.sql(query) == [{"n": sum(test(time, times[1]) for time in times)}]
    late = f"SELECT city FROM {table.name} WHERE {shifted} > TIMESTAMP '2024-06-01'"
    assert '"scan"' not in table.cluster.sql(f"EXPLAIN PLAN FOR {late}")[0]["PLAN"]
    assert '"scan"' in table.cluster.sql(f"EXPLAIN PLAN FOR {late.replace('>', '<')}")[0]["PLAN"]


def test_numeric_first_ranks_what_is_not_finite_last(table):
    fields = [{"type": "fieldAccess", "fieldName": name} for name in ("total", "x")]
    ratio = {"type": "arithmetic", "name": "ratio", "fn": "quotient", "fields": fields}
    top = {"dimension": "n", "metric": "ratio", "threshold": 1}
    top["aggregations"] = [SUM, {"type": "doubleSum", "name": "x", "fieldName": "x"}]
    assert table.query("topN", **top, postAggregations=[ratio])[0]["result"][0]["ratio"] == "Infinity"
    ratio["ordering"] = "numericFirst"
    assert table.query("topN", **top, postAggregations=[ratio])[0]["result"][0]["ratio"] == 2.0


def test_inline_and_union_datasources(table):
    inline = {"type": "inline", "columnNames": ["city", "n"], "rows": [["a", 1], ["a", 2.5], [None, None]]}
    total = SUM | {"type": "doubleSum"}
    assert table.groups("city", aggregations=[total], dataSource=inline, intervals=["1970/1971"]) == [
        (None, None),
        ("a", 3.5),
    ]
    twice = {"type": "union", "dataSources": [table.name, "absent", table.name]}
    assert table.groups(aggregations=[SUM], dataSource=twice) == [(22,)]


def test_an_unknown_datasource_has_no_rows(table):
    assert table.rows("n", dataSource="absent") == []
    assert table.query("timeBoundary", dataSource="absent") == []
    assert table.query("segmentMetadata", dataSource="absent") == []


def test_segments_may_differ_in_columns_and_types(cluster, datasource):
    table = loaded(cluster, datasource, [{"ts": D1, "n": 1, "code": 7, "old": "x"}])
    loaded(cluster, datasource, [{"ts": D2, "n": 2.5, "code": "7", "new": 4}])
    assert table.rows("n", "code", "old", "new", order="ascending") == [
        [1.0, "7", "x", None],
        [2.5, "7", None, 4],
    ]
    assert table.groups("code") == [("7", 2)]
    assert table.count(selector("code", "7")) == 2
    assert table.count(selector("new", None)) == 1
    merged = table.query("segmentMetadata", merge=True)[0]
    assert {name: column["type"] for name, column in merged["columns"].items()} == {
        "__time": "LONG",
        "n": "DOUBLE",
        "code": "STRING",
        "old": "STRING",
        "new": "LONG",
    }


def test_a_later_load_of_other_types_changes_no_answer_about_earlier_days(cluster, datasource):
    table = loaded(cluster, datasource, [{"ts": D1, "id": 2**53 + n, "x": 1.0} for n in (0, 1)])
    loaded(cluster, datasource, [{"ts": D2, "id": 0.5, "x": "one"}])
    found = table.groups("id", filter=selector("x", "1"), intervals=[f"{D1}/{D2}"])
    assert found == [(str(2**53), 1), (str(2**53 + 1), 1)]


def test_groups_can_be_ordered_by_time(table):
    newest = {"type": "default", "limit": 1, "columns": [{"dimension": "__time", "direction": "descending"}]}
    assert [row["timestamp"] for row in table.query("groupBy", granularity="day", limitSpec=newest)] == [D3]


def test_search_and_merged_metadata_of_a_wide_table(cluster):
    names = [f"c{number:03}" for number in range(150)]
    first = {"ts": D1, "n": 1} | {name: f"a{name}" for name in names}
    second = {"ts": D2, "n": 0.5} | {name: f"b{name}" for name in reversed(names[1:])}
    cluster.load(inline_spec("wide_native", [first]))
    cluster.load(inline_spec("wide_native", [second, second | {"c001": None, "c002": "c"}]))
    wide = Table(cluster, "wide_native")
    found = wide.query("search", granularity="day", query={"type": "contains", "value": "c"})
    hits = [[(hit["dimension"], hit["value"], hit["count"]) for hit in day["result"]] for day in found]
    assert hits[0] == [(name, f"a{name}", 1) for name in names]
    assert hits[1] == [(name, f"b{name}", 1 + (name > "c002")) for name in names[1:]] + [("c002", "c", 1)]

    (merged,) = wide.query("segmentMetadata", merge=True)
    columns = merged["columns"]
    assert list(columns) == ["__time", "n", *reversed(names)]
    assert (merged["numRows"], columns["n"]["type"], columns["c001"]["hasNulls"]) == (3, "DOUBLE", True)
    extremes = {"cardinality": 2, "minValue": "ac002", "maxValue": "c", "hasNulls": False}
    assert extremes.items() <= columns["c002"].items()


def test_segment_metadata(table):
    first, second = table.query("segmentMetadata")
    assert first["id"].startswith(f"{table.name}_{D1}_{D2}_")
    assert (first["intervals"], first["numRows"]) == ([f"{D1}/{D2}"], 2)
    city = {"type": "STRING", "hasNulls": False, "cardinality": 2, "minValue": "Lima", "maxValue": "Oslo"}
    assert city.items() <= first["columns"]["city"].items()
    assert first["columns"]["tags"]["hasMultipleValues"]
    assert second["columns"]["n"]["hasNulls"]
    only_city = {"type": "list", "columns": ["city"]}
    (merged,) = table.query(
        "segmentMetadata", merge=True, toInclude=only_city, analysisTypes=["size", "rollup"]
    )
    assert (merged["numRows"], merged["rollup"], list(merged["columns"])) == (4, False, ["city"])
    assert merged["columns"]["city"]["size"] == len("OsloLima")
    assert table.name in table.cluster.get("/druid/v2/datasources")


def test_the_legacy_null_mode_is_a_view_of_the_same_data(up):
    cluster = up(env={"HENGE_USE_DEFAULT_VALUE_FOR_NULL": "true"})
    table = loaded(cluster, "t", ROWS)
    assert table.groups("city") == [(None, 2), ("Lima", 1), ("Oslo", 1)]
    assert table.rows("n", "x", order="descending", limit=2) == [[8, 0.0], [0, 0.0]]
    counts = [
        selector("city", ""),
        selector("city", None),
        negated(selector("city", "Oslo")),
        selector("n", 0),
        selector("n", None),
    ]
    assert [table.count(condition) for condition in counts] == [2, 2, 3, 1, 0]
    assert table.groups(aggregations=[SUM], filter=selector("city", "Rome")) == [(0,)]
    cluster.stop()
    cluster.process.env["HENGE_USE_DEFAULT_VALUE_FOR_NULL"] = "false"
    cluster.start()
    assert table.groups("city") == [(None, 1), ("", 1), ("Lima", 1), ("Oslo", 1)]


def test_only_the_final_total_of_a_sum_is_judged(cluster, datasource):
    table = loaded(cluster, datasource, [{"ts": D1, "n": 2**63 - 1}, {"ts": D2, "n": 1}])
    reply = cluster.request("POST", "/druid/v2", table.spec("timeseries", aggregations=[SUM]))
    assert reply.status == 400
    assert 'the sum "total" overflows' in reply.json()["errorMessage"]
    loaded(cluster, datasource, [{"ts": D3, "n": -1}])
    assert table.groups(aggregations=[SUM]) == [(2**63 - 1,)]


def test_pages_of_a_scan_line_up(cluster, datasource):
    table = loaded(cluster, datasource, [{"ts": D1, "n": n} for n in range(90)], max_rows=20)
    pages = [table.rows("n", offset=start, limit=25) for start in range(0, 100, 25)]
    assert sorted(n for page in pages for (n,) in page) == list(range(90))
    assert [len(batch["events"]) for batch in table.query("scan", batchSize=50)] == [50, 40]


def test_a_profile_shows_each_operator_on_each_node(table):
    step = table.query("groupBy", dimensions=["city"], aggregations=[COUNT], context={"profile": True})
    assert step["profile"][0]["rows"] == 4
    while "inputs" in step:
        step = step["inputs"][0]
    assert (step["operator"], step["columns"]) == ("scan", ["city"])
    assert sum(node["rows"] for node in step["profile"]) == 4
    assert sum(node["pagesRead"] for node in step["profile"]) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"queryType": "timeserie"}, 'at queryType. Did you mean "timeseries"?'),
        ({"queryType": "select"}, '"select" has been removed'),
        ({"dataSource": None}, "missing dataSource"),
        ({"intervals": ["2025/2024"]}, "ends before it starts at intervals[0]"),
        ({"granularity": "dayly"}, 'unrecognized granularity "dayly" at granularity'),
        ({"granularity": {"type": "period", "period": "P1D", "timeZone": "../etc"}}, "unknown time zone"),
        ({"granularity": {"type": "duration", "duration": 2}}, "limit of 5000000 time buckets"),
        ({"filter": {"type": "and", "fields": [{"type": "selector"}]}}, "missing filter.fields[0].dimension"),
        ({"filter": {"type": "javascript"}}, 'does not support the filter "javascript" at filter.type'),
        ({"filter": {"type": "regex", "dimension": "city", "pattern": "("}}, "at filter"),
        ({"aggregations": [COUNT, COUNT]}, '"rows" is used a second time at aggregations[1]'),
        ({"aggregations": [{"type": "longSum", "name": "a"}]}, "missing aggregations[0].fieldName"),
        (
            {"aggregations": [{"type": "longSum", "name": "a", "expression": "1 / (n - 1)"}]},
            "division by zero",
        ),
        ({"postAggregations": [{"type": "fieldAccess", "name": "a", "fieldName": "rowz"}]}, 'mean "rows"?'),
        ({"virtualColumns": [virtual("a", "b + 1"), virtual("b", "a + 1")]}, "depends on itself"),
        ({"dataSource": {"type": "join"}}, "dataSource.joinType"),
        ({"context": {"timeout": "soon"}}, 'at context.timeout, but found "soon"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_query_names_the_key_and_the_cause(table, change, message):
    reply = table.cluster.request(
        "POST", "/druid/v2", table.spec("timeseries", aggregations=[COUNT]) | change
    )
    assert reply.status == 400
    assert {"error", "errorMessage", "errorClass"} <= reply.json().keys()
    assert message in reply.json()["errorMessage"]


def test_a_query_that_waits_can_time_out_or_be_cancelled(up):
    cluster = up()
    table = loaded(cluster, "t", ROWS)
    cluster.pause("historical-1")
    reply = cluster.request("POST", "/druid/v2", table.spec("scan", context={"timeout": 50}))
    assert (reply.status, reply.json()["error"]) == (504, "Query timeout")

    replies = []
    spec = table.spec("scan", context={"queryId": "mine"})
    asker = threading.Thread(target=lambda: replies.append(cluster.request("POST", "/druid/v2", spec)))
    asker.start()
    wait_until(lambda: cluster.request("DELETE", "/druid/v2/mine").status == 202 and replies)
    cluster.resume("historical-1")
    assert (replies[0].json()["error"], replies[0].headers["X-Druid-Query-Id"]) == ("Query cancelled", "mine")
