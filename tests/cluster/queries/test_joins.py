"""Joins and windows on a cluster: where they run, what they read, and what they do when memory is short."""

import json
from collections import Counter

import pytest

from harness import Cluster, inline_spec, task_spec

FACT_COUNT, SHOP_COUNT, DAY_COUNT = 400_000, 3000, 8
DAY_MS = 86_400_000
START_MS = 19_800 * DAY_MS
REGIONS = ["north", "south", "east"]


def fact(n):
    return {"ts": START_MS + n * DAY_COUNT // FACT_COUNT * DAY_MS, "n": n, "shop": n * 7 % SHOP_COUNT}


@pytest.fixture(scope="module")
def cluster(build, tmp_path_factory):
    """Two historicals with little memory."""
    folder = tmp_path_factory.mktemp("joins")
    (folder / "facts.csv").write_text(
        "".join("{ts},{n},{shop}\n".format(**fact(n)) for n in range(FACT_COUNT))
    )
    cluster = Cluster(
        build, folder / "cluster", historicals=2, replicas=1, memory="64M", allow_local=[folder]
    )
    source = {"type": "local", "files": [str(folder / "facts.csv")]}
    spec = task_spec(
        "facts", source, {"n": "long", "shop": "long"}, timestamp=("ts", "millis"), input_format="csv"
    )
    spec["spec"]["ioConfig"]["inputFormat"]["columns"] = ["ts", "n", "shop"]
    cluster.start().load(spec)
    shops = [{"ts": "2000-01-01", "id": n, "region": REGIONS[n % 3]} for n in range(SHOP_COUNT)]
    cluster.load(inline_spec("shops", shops))
    yield cluster
    assert not cluster.close()


def rows_of(cluster, text):
    return cluster.sql(text, resultFormat="array")


def steps_of(cluster, text):
    """The operators that ran last, each before its inputs, and those on the historicals with `is_remote`."""

    def walk(step, is_remote):
        yield step | {"is_remote": is_remote}
        for below in step.get("inputs", []):
            yield from walk(below, is_remote or step["operator"] == "gather")

    return list(walk(json.loads(rows_of(cluster, f"EXPLAIN ANALYZE {text}")[0][0])[0]["query"], False))


def only(steps, operator):
    (step,) = (step for step in steps if step["operator"] == operator)
    return step


def total(step, counter):
    return sum(node.get(counter, 0) for node in step["profile"])


@pytest.mark.parametrize("tables", ["facts JOIN shops", "shops JOIN facts"])
def test_the_smaller_side_goes_to_the_historicals_and_filters_their_scans(cluster, tables):
    text = f"SELECT region, COUNT(*) FROM {tables} ON shop = id WHERE id < 30 GROUP BY 1"
    wanted = Counter(REGIONS[shop % 3] for n in range(FACT_COUNT) if (shop := fact(n)["shop"]) < 30)
    assert dict(rows_of(cluster, text)) == wanted
    steps = steps_of(cluster, text)
    assert len(only(steps, "join")["profile"]) == 2 and only(steps, "join")["is_remote"]
    assert total(only(steps, "scan"), "rows") == wanted.total()


@pytest.mark.parametrize(
    "rest",
    [
        "WHERE n IN (SELECT id FROM shops WHERE id < 5)",
        "WHERE EXISTS (SELECT 1 FROM shops WHERE id = n AND id < 5)",
        "WHERE n < (SELECT COUNT(*) FROM shops WHERE id < 5)",
        "JOIN shops ON n = id AND id < 5",
    ],
)
def test_what_only_filters_leaves_no_join_and_skips_pages(cluster, rest):
    text = f"SELECT SUM(n) FROM facts {rest}"
    assert rows_of(cluster, text) == [[10]]
    steps = steps_of(cluster, text)
    assert "join" not in [step["operator"] for step in steps]
    assert total(only(steps, "scan"), "pagesRead") == 1


@pytest.mark.parametrize("key", ["{} * 1000003", "'k' || {}", "{} + 0.5"])
def test_many_scattered_keys_filter_the_scan_nearly_and_the_join_exactly(cluster, key):
    text = f"SELECT COUNT(*) FROM facts WHERE {key.format('n')} IN (SELECT {key.format('id')} FROM shops)"
    assert rows_of(cluster, text) == [[SHOP_COUNT]]
    assert total(only(steps_of(cluster, text), "scan"), "rows") < FACT_COUNT / 30


def test_tables_are_joined_in_an_order_that_needs_no_cross_product(cluster):
    text = "SELECT MAX(a.region || b.region) FROM shops a, shops b, facts WHERE shop = a.id AND n = b.id"
    assert rows_of(cluster, text) == [["southsouth"]]
    assert all(total(step, "rows") <= SHOP_COUNT for step in steps_of(cluster, text))


def test_a_join_on_intervals_does_not_try_every_pair(cluster):
    """Those are 10^10."""
    spans = "(SELECT n AS low, n + 2 AS high FROM facts WHERE n < 30000)"
    assert rows_of(cluster, f"SELECT COUNT(*) FROM facts JOIN {spans} ON n BETWEEN low AND high") == [
        [90_000]
    ]


@pytest.mark.parametrize(("test", "count"), [("IN", 9000), ("NOT IN", FACT_COUNT - 10_000)])
def test_many_dense_keys_filter_beside_other_tests_of_their_column(cluster, test, count):
    keys = "SELECT n * 3 FROM facts WHERE n < 10000"
    text = f"SELECT COUNT(*) FROM facts WHERE n {test} ({keys}) AND (n >= 3000 OR MOD(n, 3) > 0) AND n >= 1"
    assert rows_of(cluster, text) == [[count]]


WIDE = "(SELECT n, shop, LPAD(CAST(n AS VARCHAR), 100, '.') AS pad FROM facts)"


@pytest.mark.parametrize(
    ("kind", "count"), [("INNER", FACT_COUNT - 10), ("LEFT", FACT_COUNT), ("FULL", FACT_COUNT + 10)]
)
def test_a_join_beyond_memory_spills(cluster, kind, count):
    tables = f"{WIDE} a {kind} JOIN {WIDE} b ON a.n + 10 = b.n"
    text = f"SELECT COUNT(*), COUNT(*) FILTER (WHERE a.pad < b.pad) FROM {tables}"
    assert rows_of(cluster, text) == [[count, FACT_COUNT - 10]]
    assert total(only(steps_of(cluster, text), "join"), "spilledBytes") > 0


def test_a_window_beyond_memory_spills(cluster):
    inner = f"SELECT pad, LAG(pad) OVER (PARTITION BY shop ORDER BY n) AS before FROM {WIDE}"
    text = f"SELECT COUNT(*) FROM ({inner}) WHERE before < pad"
    assert rows_of(cluster, text) == [[FACT_COUNT - SHOP_COUNT]]
    assert total(only(steps_of(cluster, text), "window"), "spilledBytes") > 0


def test_the_first_rows_of_each_partition_are_picked_on_the_historicals(cluster):
    inner = "SELECT n, ROW_NUMBER() OVER (PARTITION BY shop ORDER BY n DESC) AS place FROM facts"
    text = f"SELECT MIN(n), COUNT(*) FROM ({inner}) WHERE place <= 2"
    assert rows_of(cluster, text) == [[FACT_COUNT - 2 * SHOP_COUNT, 2 * SHOP_COUNT]]
    assert total(only(steps_of(cluster, text), "gather"), "rows") <= 4 * SHOP_COUNT


def test_a_frame_costs_the_same_whatever_its_size(cluster):
    """Row by row, this would be 10^10 steps."""
    inner = "SELECT MIN(n) OVER (ORDER BY n ROWS 100000 PRECEDING) AS low FROM facts WHERE n < 200000"
    assert rows_of(cluster, f"SELECT SUM(low) FROM ({inner})") == [[sum(range(100_000))]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"SELECT COUNT(*) FROM {WIDE} a JOIN {WIDE} b ON a.pad < b.pad", "the rows that a join must hold"),
        (
            f"SELECT MAX(p) FROM (SELECT LAG(pad) OVER (ORDER BY n) AS p FROM {WIDE})",
            "the partitions of a window",
        ),
    ],
)
def test_what_cannot_spill_is_refused(cluster, text, cause):
    answer = cluster.request("POST", "/druid/v2/sql", {"query": text}).json()
    assert answer["error"] == "Resource limit exceeded" and cause in answer["errorMessage"]
    assert rows_of(cluster, "SELECT COUNT(*) FROM facts JOIN shops ON shop = id") == [[FACT_COUNT]]


def test_a_join_of_every_pair_stops_at_its_timeout(cluster):
    text = "SELECT COUNT(*) FROM facts a, facts b WHERE a.n + b.n < 0"
    reply = cluster.request("POST", "/druid/v2/sql", {"query": text, "context": {"timeout": 300}})
    assert reply.json()["error"] == "Query timeout"


def test_a_path_is_read_as_a_column_on_either_side_and_in_a_window(cluster):
    rows = [{"ts": "2000-01-01", "doc": {"id": n, "up": n // 2, "list": [n, 1]}} for n in range(4)]
    cluster.load(
        task_spec("docs", {"type": "inline", "data": "\n".join(map(json.dumps, rows))}, {"doc": "json"})
    )

    def path(table, name):
        return f"JSON_VALUE({table}.doc, '$.{name}' RETURNING BIGINT)"

    tables = f"docs a LEFT JOIN docs b ON {path('a', 'up')} = {path('b', 'id')} - 3"
    joined = f"SELECT {path('a', 'id')}, {path('b', 'up')} FROM {tables}"
    ranked = f"SELECT RANK() OVER (ORDER BY {path('docs', 'up')}) FROM docs"
    assert sorted(rows_of(cluster, joined)) == [[0, 1], [1, 1], [2, None], [3, None]]
    assert sorted(rows_of(cluster, ranked)) == [[1], [1], [3], [3]]
    for text in (joined, ranked):
        assert "json_" not in rows_of(cluster, f"EXPLAIN {text}")[0][0]


def native_join(**changes):
    shops = {
        "queryType": "scan",
        "dataSource": "shops",
        "intervals": ["2000/2001"],
        "columns": ["id", "region"],
    }
    shops["filter"] = {"type": "range", "column": "id", "matchValueType": "LONG", "upper": 7}
    join = {"type": "join", "left": "facts", "right": {"type": "query", "query": shops}, "rightPrefix": "r."}
    return join | {"condition": 'shop == "r.id"', "joinType": "INNER"} | changes


def native_rows(cluster, source, **rest):
    first_three = {"type": "range", "column": "n", "matchValueType": "LONG", "upper": 2}
    query = {"queryType": "scan", "dataSource": source, "intervals": ["2024/2025"], "filter": first_three}
    return sorted(
        (row for batch in cluster.query(query | rest) for row in batch["events"]), key=lambda row: row["n"]
    )


def test_a_native_join_has_the_left_columns_and_time_and_the_right_ones_behind_a_prefix(cluster):
    assert native_rows(cluster, native_join(joinType="LEFT")) == [
        {"__time": START_MS, "n": 0, "shop": 0, "r.id": 0, "r.region": "north"},
        {"__time": START_MS, "n": 1, "shop": 7, "r.id": 7, "r.region": "south"},
        {"__time": START_MS, "n": 2, "shop": 14, "r.id": None, "r.region": None},
    ]
    days = {
        "queryType": "timeseries",
        "dataSource": native_join(),
        "intervals": ["2024-03-18/P2D"],
        "granularity": "day",
    }
    counts = [
        day["result"]["rows"]
        for day in cluster.query(days | {"aggregations": [{"type": "count", "name": "rows"}]})
    ]
    per_day = Counter(row["ts"] for n in range(FACT_COUNT) if (row := fact(n))["shop"] <= 7)
    assert counts == [per_day[START_MS], per_day[START_MS + DAY_MS]]


def test_native_joins_stack_and_may_filter_their_left_side(cluster):
    names = {"type": "inline", "columnNames": ["region", "name"], "rows": [["south", "S"], ["north", "N"]]}
    not_first = {"type": "expression", "expression": "n > 0"}
    left = native_join(leftFilter=not_first)
    stacked = native_join(left=left, right=names, rightPrefix="j.", condition='"r.region" == "j.region"')
    assert native_rows(cluster, stacked, columns=["n", "j.name"]) == [{"n": 1, "j.name": "S"}]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rightPrefix": ""}, "dataSource.rightPrefix"),
        ({"rightPrefix": "__"}, "not the start of __time"),
        ({"joinType": "LEFTY"}, 'mean "LEFT"?'),
        ({"condition": "shop =="}, "dataSource.condition"),
        ({"right": None}, "dataSource.right"),
    ],
)
def test_a_malformed_native_join_names_the_key(cluster, change, cause):
    query = {"queryType": "scan", "dataSource": native_join(**change), "intervals": ["2024/2025"]}
    reply = cluster.request("POST", "/druid/v2", query)
    assert reply.status == 400 and cause in reply.json()["errorMessage"]
