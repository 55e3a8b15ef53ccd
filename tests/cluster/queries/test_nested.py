"""Columns of arrays and JSON: their types, their paths' own columns, and the native queries on them."""

import json
import random
from collections import Counter

import pytest

from harness.loads import ALL_TIME, D1_MS, D2_MS, failure_of, inline, rows_of, spec_for

ARRAYS = {"context": {"sqlStringifyArrays": False}, "resultFormat": "array"}
MILLIS = {"timestamp": ("ts", "millis")}


def load(cluster, datasource, rows, dimensions, **options):
    source = inline([{"ts": D1_MS} | row for row in rows])
    cluster.load(spec_for(datasource, source, dimensions, **MILLIS, **options))


def types_of(cluster, datasource):
    header = cluster.sql(f'SELECT * FROM "{datasource}" LIMIT 0', header=True, typesHeader=True)[0]
    return {name: column["type"] for name, column in header.items() if name != "__time"}


def test_an_auto_column_takes_the_narrowest_type_that_loses_nothing(cluster, datasource):
    columns = {
        "longs": ("ARRAY<LONG>", [[True, 2], 3, []], [[1, 2], [3], []]),
        "doubles": ("ARRAY<DOUBLE>", [[1], [0.5, None], None], [[1.0], [0.5, None], None]),
        "strings": ("ARRAY<STRING>", [[True, 1, "a"], "b", [None]], [["true", "1", "a"], ["b"], [None]]),
        "wide": ("ARRAY<STRING>", [[2**60 + 1], [0.5], None], [[str(2**60 + 1)], ["0.5"], None]),
        "deep": ("COMPLEX<json>", [1, [[True]], {"a": {}}], [1, [[True]], {"a": {}}]),
    }
    rows = [{"i": i} | {name: given[i] for name, (_, given, _) in columns.items()} for i in range(3)]
    load(cluster, datasource, rows, {}, schema={"dimensionsSpec": {"useSchemaDiscovery": True}})
    copy = f"{datasource}_copy"
    source = {"type": "druid", "dataSource": datasource, "interval": "2024/2025"}
    discovery = {"dimensionsSpec": {"useSchemaDiscovery": True}}
    cluster.load(spec_for(copy, source, {}, schema=discovery, timestamp=("__time", "millis")))
    for table in (datasource, copy):
        assert types_of(cluster, table) == {"i": "LONG"} | {name: each[0] for name, each in columns.items()}
        expected = [(i, *(stored[i] for *_, stored in columns.values())) for i in range(3)]
        assert json.dumps(rows_of(cluster, table, "i", *columns)) == json.dumps(expected)


def test_compaction_keeps_arrays_and_json(cluster, datasource):
    dimensions = {"a": "auto", "scalar": "json"}
    load(cluster, datasource, [{"a": ["x"], "scalar": 1}], dimensions)
    load(cluster, datasource, [{"a": [], "scalar": True}], dimensions, append=True)
    source = {"type": "compact", "inputSpec": {"type": "interval", "interval": "2024/2025"}}
    cluster.load({"type": "compact", "dataSource": datasource, "ioConfig": source})
    assert types_of(cluster, datasource) == {"a": "ARRAY<STRING>", "scalar": "COMPLEX<json>"}
    assert json.dumps(rows_of(cluster, datasource, "a", "scalar")) == '[[[], true], [["x"], 1]]'


def test_a_value_that_does_not_fit_a_declared_array_is_rejected(cluster, datasource):
    dimensions = {"dimensions": [{"type": "auto", "name": "a", "castToType": "ARRAY<LONG>"}]}
    source = inline([{"ts": D1_MS, "a": ["1", 2]}, {"ts": D1_MS, "a": [1.5]}])
    message = failure_of(
        cluster, spec_for(datasource, source, {}, schema={"dimensionsSpec": dimensions}, **MILLIS)
    )
    assert "line 2" in message and "not an array of longs" in message


def test_transforms_and_rollup_take_arrays_and_json(cluster, datasource):
    expressions = {"n": "json_value(doc, '$.n')", "more": "array_append(a, 0)", "made": "json_object('a', a)"}
    transforms = [
        {"type": "expression", "name": name, "expression": text} for name, text in expressions.items()
    ]
    schema = {
        "transformSpec": {"transforms": transforms},
        "metricsSpec": [{"type": "count", "name": "rows"}],
        "granularitySpec": {"rollup": True},
    }
    rows = [{"doc": {"n": 1}, "a": [5]}] * 2 + [{"doc": {"n": 2}, "a": []}]
    load(cluster, datasource, rows, dict.fromkeys(expressions, "auto"), schema=schema)
    assert rows_of(cluster, datasource, *expressions, "rows") == [
        (1, [5, 0], {"a": [5]}, 2),
        (2, [0], {"a": []}, 1),
    ]


def test_segments_of_different_types_read_as_the_widest(cluster, datasource):
    for day, (kind, value) in enumerate(
        [("long", 1), ("string", ["a", "b"]), ("auto", [0.5]), ("string", "c")]
    ):
        load(cluster, datasource, [{"ts": D1_MS + day * 86_400_000, "x": value}], {"x": kind})
    select = f"SELECT x, ARRAY_LENGTH(x), ARRAY_CONTAINS(x, '1') FROM \"{datasource}\" ORDER BY __time"
    assert cluster.sql(select, **ARRAYS) == [
        [["1"], 1, True],
        [["a", "b"], 2, False],
        [["0.5"], 1, False],
        [["c"], 1, False],
    ]
    unnest = f"SELECT e FROM \"{datasource}\", UNNEST(x) AS u(e) WHERE e IN ('1', 'b', '0.5') ORDER BY e"
    assert cluster.sql(unnest, **ARRAYS) == [["0.5"], ["1"], ["b"]]


SCALARS = {
    "long": [None, -1, 0, 7, 2**53 + 1],
    "number": [1, 1.5, 7],
    "double": [0.5, 7.0],
    "string": ["", "7", "a", "true", None],
    "bool": [True, False, 7],
}


def random_value(draw, style, depth):
    """`style` is a Random that gives a place in the documents the same habits in all of them."""
    scalars = [
        value for kind in style.sample(sorted(SCALARS), style.choice([1, 1, 2])) for value in SCALARS[kind]
    ]
    shapes = style.sample(
        ["scalar", "flat", *(["array", "object"] if depth else [])], style.choice([1, 1, 2])
    )
    seeds = [style.random(), style.random()]
    children = (random_value(draw, random.Random(seed), depth - 1) for seed in seeds if draw.random() < 0.8)
    return {
        "scalar": lambda: draw.choice(scalars),
        "flat": lambda: draw.choices(scalars, k=draw.randrange(3)),
        "array": lambda: list(children),
        "object": lambda: dict(zip("ab", children, strict=False)),
    }[draw.choice(shapes)]()


def test_a_path_read_from_its_column_is_the_path_in_the_document(cluster, datasource):
    """Each day has its own types. One has more paths than are stored, and one than are followed."""
    draw, rows = random.Random(1), []
    for day in range(24):
        for i in range(30):
            document = {name: random_value(draw, random.Random(f"{day}{name}"), 2) for name in "ab"}
            filler = {f"k{k}": k for k in range({3: 300, 4: 1100}.get(day, 0))}
            rows.append({"ts": D1_MS + day * 86_400_000 + i, "id": len(rows), "doc": filler | document})
    load(cluster, datasource, rows, {"id": "long", "doc": "json"})
    documents = cluster.sql(f'SELECT doc FROM "{datasource}" ORDER BY id')
    assert [json.loads(row["doc"]) for row in documents] == [row["doc"] for row in rows]

    def ask(select):
        stored, walked = (select.replace("DOC", doc) for doc in ("doc", "PARSE_JSON(TO_JSON_STRING(doc))"))
        answer = cluster.sql(stored, **ARRAYS)
        assert json.dumps(answer) == json.dumps(cluster.sql(walked, **ARRAYS)), stored
        return len(answer)

    found = Counter()
    for path in [
        "a",
        "b",
        "a.a",
        "b.b",
        "a[0]",
        "b[1]",
        "a[-1]",
        "a.b[0]",
        "b[0].a",
        "a[0][1]",
        "k299",
        "k1099",
        "no",
    ]:
        for kind, seven in [("BIGINT", "7"), ("DOUBLE", "7"), ("VARCHAR", "'7'")]:
            value, array = (f"JSON_VALUE(DOC, '$.{path}' RETURNING {kind}{end})" for end in ("", " ARRAY"))
            table = f'FROM "{datasource}"'
            views = f"{value}, {array}, ARRAY_LENGTH({array}), JSON_QUERY(DOC, '$.{path}')"
            ask(f"SELECT {views} {table} ORDER BY id")
            ask(f"SELECT id, e {table}, UNNEST({array}) AS u(e) ORDER BY 1, 2")
            found["unnest"] += ask(f"SELECT id {table}, UNNEST({array}) AS u(e) WHERE e = {seven} ORDER BY 1")
            for test in (f"{value} = {seven}", f"NOT {value} < {seven}", f"ARRAY_CONTAINS({array}, {seven})"):
                found[test[:3]] += ask(f"SELECT id {table} WHERE {test} ORDER BY 1")
    assert min(found.values()) > 100, found


def test_a_path_is_read_without_its_documents(cluster, datasource):
    rows = [{"ts": ts, "doc": {"n": n, "tags": [tag]}} for ts, n, tag in [(D1_MS, 1, "a"), (D2_MS, 2, "b")]]
    load(cluster, datasource, rows, {"doc": "json"})
    for test in (
        "JSON_VALUE(doc, '$.n') = 2",
        "ARRAY_CONTAINS(JSON_VALUE(doc, '$.tags' RETURNING VARCHAR ARRAY), 'b')",
    ):
        query = f"SELECT SUM(JSON_VALUE(doc, '$.n' RETURNING BIGINT)) FROM \"{datasource}\" WHERE {test}"
        profile = cluster.sql(f"EXPLAIN ANALYZE {query}")[0]["PLAN"].replace(" ", "")
        assert '"columns":["doc.n"]' in profile and '"pagesSkipped":1' in profile
        assert cluster.sql(query, **ARRAYS) == [[2]]


def test_unnest_carries_rows_across_batches(cluster, datasource):
    """The second day's arrays are too long to have their elements stored."""
    sizes = [0, 5000, 0, 0, 1, 2047, 0, 3, 0, *range(40), 70_000, 5]
    rows = [{"i": i, "a": list(range(size))} for i, size in enumerate(sizes)]
    rows[-2]["ts"] = rows[-1]["ts"] = D2_MS
    load(cluster, datasource, rows, {"i": "long", "a": "auto"})
    sums = cluster.sql(
        f'SELECT i, SUM(e) FROM "{datasource}", UNNEST(a) AS u(e) GROUP BY 1 ORDER BY 1', **ARRAYS
    )
    assert sums == [[row["i"], sum(row["a"])] for row in rows if row["a"]]


@pytest.fixture(scope="module")
def orders(session_cluster):
    rows = [
        {"id": 1, "a": [1, 2], "s": ["x", None], "doc": {"k": [{"n": 5}], "t": "p"}},
        {"id": 2, "a": [2], "s": [], "doc": {"k": [], "t": "q"}},
        {"id": 3},
    ]
    load(session_cluster, "nested_orders", rows, {"id": "long", "a": "auto", "s": "auto", "doc": "json"})
    return "nested_orders"


def typed(kind, column, value_type, **values):
    return {"type": kind, "column": column, "matchValueType": value_type} | values


def has(column, value_type, value):
    return {
        "type": "arrayContainsElement",
        "column": column,
        "elementMatchValueType": value_type,
        "elementMatchValue": value,
    }


@pytest.mark.parametrize(
    ("condition", "ids"),
    [
        (typed("equals", "a", "ARRAY<LONG>", matchValue=[1, 2]), [1]),
        (typed("equals", "a", "ARRAY<DOUBLE>", matchValue=[2.5]), []),
        (typed("equals", "a", "LONG", matchValue=2), [2]),
        (typed("equals", "id", "ARRAY<LONG>", matchValue=[3]), [3]),
        (typed("equals", "s", "ARRAY<STRING>", matchValue=[]), [2]),
        (typed("equals", "doc", "COMPLEX<json>", matchValue={"k": [], "t": "q"}), [2]),
        (typed("range", "a", "ARRAY<LONG>", lower=[1, 3]), [2]),
        (typed("inType", "a", "ARRAY<LONG>", sortedValues=[None, [2]]), [2, 3]),
        ({"type": "null", "column": "s"}, [3]),
        (has("a", "LONG", 2), [1, 2]),
        (has("s", "STRING", None), [1]),
        (has("id", "DOUBLE", 2.0), [2]),
        ({"type": "not", "field": has("a", "LONG", 1)}, [2]),
        ({"type": "expression", "expression": "a == array(2) || any(x -> x < 2, a)"}, [1, 2]),
        ({"type": "expression", "expression": "json_value(doc, '$.k[0].n') + 1 == 6"}, [1]),
    ],
)
def test_native_filters(cluster, orders, condition, ids):
    assert rows_of(cluster, orders, "id", filter=condition) == [(each,) for each in ids]


def test_native_virtual_columns(cluster, orders):
    parts = [{"type": "field", "field": "k"}, {"type": "arrayElement", "index": 0}]
    fields = [
        {"path": "$.k[0].n"},
        {"path": ".k[0].n", "useJqSyntax": True, "expectedType": "DOUBLE"},
        {"pathParts": parts, "processFromRaw": True},
    ]
    columns = [{"type": "nested-field", "columnName": "doc"} | field for field in fields]
    columns.append({"type": "expression", "expression": "map(x -> x * 2, a)"})
    named = [column | {"outputName": f"v{i}"} for i, column in enumerate(columns)]
    rows = rows_of(cluster, orders, "id", "v0", "v1", "v2", "v3", virtualColumns=named)
    assert rows == [(1, "5", 5.0, {"n": 5}, [2, 4]), (2, None, None, None, [4]), (3, None, None, None, None)]


def test_lambdas_tell_an_empty_array_from_null(cluster, orders):
    expressions = ["map(x -> upper(x), s)", "fold((x, n) -> n + 1, s, 0)", "all(x -> x == 'y', s)"]
    columns = [{"type": "expression", "name": text, "expression": text} for text in expressions]
    rows = rows_of(cluster, orders, "id", *expressions, virtualColumns=columns)
    assert rows == [(1, ["X", None], 2, 0), (2, [], 0, 1), (3, None, None, 0)]


def test_native_unnest_and_grouping(cluster, orders):
    def unnest(base, name, expression, **more):
        column = {"type": "expression", "name": name, "expression": expression}
        return {"type": "unnest", "base": base, "virtualColumn": column} | more

    twos = unnest(orders, "a", "a", unnestFilter=typed("equals", "a", "LONG", matchValue=2))
    assert rows_of(cluster, twos, "id", "a") == [(1, 2), (2, 2)]
    assert rows_of(cluster, unnest(twos, "e", "s"), "id", "e") == [(1, None), (1, "x")]
    dimension = {"dimension": "a", "outputType": "ARRAY<LONG>"}
    query = {"queryType": "groupBy", "dataSource": orders, "intervals": ALL_TIME, "granularity": "all"}
    groups = cluster.query(
        query | {"dimensions": [dimension], "limitSpec": {"type": "default", "columns": ["a"]}}
    )
    assert [group["event"].get("a") for group in groups] == [None, [1, 2], [2]]
    fives = [{"type": "expression", "name": "a2", "expression": "array(id * 5)"}]
    ordered = {"virtualColumns": fives, "limitSpec": {"type": "default", "columns": ["a2"]}}
    groups = cluster.query(query | ordered | {"dimensions": [dimension | {"dimension": "a2"}]})
    assert [group["event"]["a2"] for group in groups] == [[5], [10], [15]]
    (metadata,) = cluster.query({"queryType": "segmentMetadata", "dataSource": orders, "intervals": ALL_TIME})
    assert [metadata["columns"][name]["typeSignature"] for name in ("a", "doc")] == [
        "ARRAY<LONG>",
        "COMPLEX<json>",
    ]


def test_csv_has_the_json_text(cluster, orders):
    request = {
        "query": f"SELECT s, doc FROM {orders} WHERE id > 1 ORDER BY id",
        **ARRAYS,
        "resultFormat": "csv",
    }
    assert cluster.request("POST", "/druid/v2/sql", request).text == '[],"{""k"":[],""t"":""q""}"\n,\n\n'


def test_an_array_of_multi_value_columns_has_all_their_values(cluster, datasource):
    load(cluster, datasource, [{"a": ["x", "y"], "b": "z"}, {"b": "w"}], {"a": "string", "b": "string"})
    both = {"type": "expression", "name": "e", "expression": "array(a, b)", "outputType": "ARRAY<STRING>"}
    unnested = {"type": "unnest", "base": datasource, "virtualColumn": both}
    assert rows_of(cluster, unnested, "e") == [(None,), ("w",), ("x",), ("y",), ("z",)]


@pytest.mark.parametrize(("wanted", "count"), [("'2'", 1), ("'2.5'", 0), ("'x'", 0), ("ARRAY['2', 'x']", 0)])
def test_a_filter_finds_a_string_among_numbers_only_if_it_is_one(cluster, datasource, wanted, count):
    load(cluster, datasource, [{"a": [2, None]}, {"a": [3]}], {"a": "auto"})
    query = f'SELECT COUNT(*) FROM "{datasource}" WHERE ARRAY_CONTAINS(a, {wanted})'
    assert cluster.sql(query, **ARRAYS) == [[count]]
