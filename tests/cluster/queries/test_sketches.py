"""Sketches: made by queries and by rollup, merged across segments and historicals, and read."""

import pytest

from harness import Cluster, inline_spec

COUNT = 20000
# Users 0 to 11999 visit "a", and 8000 to 19999 visit "b".
ROWS = [
    {
        "ts": f"2024-03-0{1 + n % 4}T00:00:00Z",
        "site": site,
        "user": f"u{n}",
        "n": n,
        "tags": [n % 3, 5 + n % 2],
    }
    for site, users in [("a", range(12000)), ("b", range(8000, COUNT))]
    for n in users
]
METRICS = [
    {"type": "hyperUnique", "name": "unique", "fieldName": "user"},
    {"type": "HLLSketchBuild", "name": "hll", "fieldName": "user", "lgK": 14},
    {"type": "thetaSketch", "name": "theta", "fieldName": "user", "size": 4096},
    {"type": "quantilesDoublesSketch", "name": "sizes", "fieldName": "n", "k": 256},
    {"type": "KllDoublesSketch", "name": "kll", "fieldName": "n"},
]


def about(value, error=0.05):
    return pytest.approx(value, rel=error)


def rolled_up(name, rows, metrics, dimensions=("site",)):
    spec = inline_spec(name, rows)
    schema = spec["spec"]["dataSchema"]
    schema["dimensionsSpec"] = {"dimensions": list(dimensions)}
    schema["metricsSpec"] = metrics
    schema["granularitySpec"] |= {"rollup": True}
    return spec


@pytest.fixture(scope="module")
def cluster(build, tmp_path_factory):
    own = Cluster(build, tmp_path_factory.mktemp("sketches"), historicals=2, replicas=1).start()
    raw = inline_spec("raw", ROWS)
    raw["spec"]["dataSchema"]["dimensionsSpec"] = {
        "dimensions": ["site", "user", "tags", {"type": "long", "name": "n"}]
    }
    own.load(raw)
    own.load(rolled_up("rolled", ROWS, METRICS))
    yield own
    assert own.close() == []


def row(cluster, query):
    (only,) = cluster.sql(query, resultFormat="array")
    return only


def totals(cluster, source, aggregations, posts=(), **rest):
    query = {
        "queryType": "timeseries",
        "dataSource": source,
        "intervals": ["2024/2025"],
        "granularity": "all",
    }
    (only,) = cluster.query(query | {"aggregations": aggregations, "postAggregations": list(posts)} | rest)
    return only["result"]


def agg(kind, name, field, **rest):
    return {"type": kind, "name": name, "fieldName": field} | rest


def post(kind, name, field, **rest):
    return {"type": kind, "name": name, "field": {"type": "fieldAccess", "fieldName": field}} | rest


def at(site, aggregator):
    wanted = {"type": "selector", "dimension": "site", "value": site}
    return {"type": "filtered", "filter": wanted, "aggregator": aggregator}


def test_rollup_gives_the_sketches_of_the_raw_rows(cluster):
    assert row(cluster, "SELECT COUNT(*) FROM rolled") == [8]
    stored = row(cluster, 'SELECT DS_HLL("unique"), DS_HLL(hll), DS_THETA(theta) FROM rolled')
    assert stored == row(
        cluster, 'SELECT DS_HLL("user"), DS_HLL("user", 14), DS_THETA("user", 4096) FROM raw'
    )
    counts = 'APPROX_COUNT_DISTINCT("unique"), COUNT(DISTINCT hll), APPROX_COUNT_DISTINCT_DS_THETA(theta)'
    assert row(cluster, f"SELECT {counts} FROM rolled") == [about(COUNT)] * 3
    quantiles = "APPROX_QUANTILE_DS(sizes, 0), APPROX_QUANTILE_DS(sizes, 0.5), APPROX_QUANTILE_DS(kll, 1)"
    assert row(cluster, f"SELECT {quantiles} FROM rolled") == [0, about(10000), COUNT - 1]


def test_few_values_are_counted_exactly(cluster):
    counts = "APPROX_COUNT_DISTINCT(n), APPROX_COUNT_DISTINCT_DS_THETA(tags), APPROX_QUANTILE_DS(n, 0.5)"
    assert row(cluster, f"SELECT {counts} FROM raw WHERE n < 101") == [101, 5, 50]
    assert row(cluster, f"SELECT {counts} FROM raw WHERE n < 0") == [0, 0, "NaN"]
    assert row(cluster, "SELECT APPROX_COUNT_DISTINCT(ARRAY[n, 1]) FROM raw WHERE n < 9") == [9]
    grouped = cluster.sql("SELECT n / 100, APPROX_COUNT_DISTINCT(n) AS c FROM raw GROUP BY 1")
    assert [group["c"] for group in grouped] == [100] * 200


def test_sql_functions(cluster):
    a, b = (f"DS_THETA(theta) FILTER (WHERE site = '{site}')" for site in "ab")
    sets = (f"THETA_SKETCH_ESTIMATE(THETA_SKETCH_{name}({a}, {b}))" for name in ["UNION", "INTERSECT", "NOT"])
    assert row(cluster, f"SELECT {', '.join(sets)} FROM rolled") == [
        about(n, 0.1) for n in (COUNT, 4000, 8000)
    ]
    few = "DS_QUANTILES_SKETCH(n)"
    query = f"""SELECT DS_GET_QUANTILES({few}, 0, 0.5), DS_RANK({few}, 25), DS_HISTOGRAM({few}, 10, 30),
        DS_CDF({few}, 10), HLL_SKETCH_ESTIMATE_WITH_ERROR_BOUNDS(DS_HLL(n), 2) FROM raw WHERE n < 100"""
    (found,) = cluster.sql(query, resultFormat="array", context={"sqlStringifyArrays": False})
    assert found == [[0, 49], 0.25, [10, 20, 70], [0.1, 1], [100, 100, 100]]
    by_row = "SELECT MAX(HLL_SKETCH_ESTIMATE(hll)) FROM rolled WHERE THETA_SKETCH_ESTIMATE(theta) = 3000"
    assert row(cluster, by_row) == [about(3000)]
    outer = "SELECT APPROX_COUNT_DISTINCT_DS_HLL(s) FROM (SELECT site, DS_HLL(n) AS s FROM raw GROUP BY 1)"
    assert row(cluster, outer) == [about(COUNT)]


def test_native_aggregators_and_post_aggregators(cluster):
    both = [{"type": "fieldAccess", "fieldName": site} for site in "ab"]
    overlap = {"type": "thetaSketchSetOp", "func": "INTERSECT", "fields": both}
    found = totals(
        cluster,
        "rolled",
        [
            agg("hyperUnique", "unique", "unique", round=True),
            agg("HLLSketchMerge", "hll", "hll"),
            agg("quantilesDoublesSketch", "sizes", "sizes"),
            agg("thetaSketch", "bounded", "theta", errorBoundsStdDev=3),
            *(at(site, agg("thetaSketch", site, "theta")) for site in "ab"),
        ],
        [
            {"type": "hyperUniqueCardinality", "name": "users", "fieldName": "unique"},
            {"type": "thetaSketchEstimate", "name": "overlap", "field": overlap},
            post("thetaSketchEstimate", "plain", "bounded"),
            post("HLLSketchEstimateWithBounds", "bounds", "hll", numStdDev=3),
            post("quantilesDoublesSketchToQuantile", "median", "sizes", fraction=0.5),
            post("quantilesDoublesSketchToHistogram", "halves", "sizes", numBins=2),
        ],
    )
    assert found["unique"] == found["users"] == about(COUNT)
    assert found["bounds"][1] < COUNT < found["bounds"][2] and found["bounds"][0] == found["hll"]
    assert found["bounded"]["lowBound"] < COUNT < found["bounded"]["highBound"]
    assert found["plain"] == found["bounded"]["estimate"]
    assert (found["sizes"], found["median"]) == (len(ROWS), about(10000))
    assert found["halves"] == [about(12000)] * 2
    assert (found["a"], found["overlap"]) == (about(12000), about(4000, 0.1))


def test_cardinality_and_folds(cluster):
    fold = {"type": "expression", "name": "folded", "fields": ["tags"], "initialValue": "hyper_unique()"}
    fold |= {
        "fold": "hyper_unique_add(tags, __acc)",
        "combine": "hyper_unique_add(folded, __acc)",
        "finalize": "hyper_unique_round_estimate(o)",
    }
    counts = [
        {"type": "cardinality", "name": name, "fields": ["site", "tags"], "byRow": name == "rows"}
        for name in ["values", "rows"]
    ]
    assert totals(cluster, "raw", [*counts, at("a", fold)]) == {"values": 7, "rows": 12, "folded": 5}


def test_ranking_by_a_sketch(cluster):
    query = {"queryType": "topN", "dataSource": "raw", "intervals": ["2024/2025"], "granularity": "all"}
    query |= {"dimension": "tags", "threshold": 2, "metric": "users"}
    (found,) = cluster.query(query | {"aggregations": [agg("thetaSketch", "users", "user")]})
    assert {top["tags"]: top["users"] for top in found["result"]} == {"5": 10000, "6": 10000}


def test_a_sketch_that_a_query_gave_can_be_loaded(cluster):
    text = totals(cluster, "raw", [agg("thetaSketch", "s", "user")], context={"finalize": False})["s"]
    rows = [{"ts": "2024-03-01T00:00:00Z", "site": "a", "s": s} for s in (text, text, None)]
    cluster.load(rolled_up("given", rows, [agg("thetaSketch", "s", "s", isInputThetaSketch=True)]))
    assert row(cluster, "SELECT s FROM given") == [text]
    decoded = f"SELECT THETA_SKETCH_ESTIMATE(DECODE_BASE64_COMPLEX('thetaSketch', '{text}'))"
    assert row(cluster, decoded) == [about(COUNT)]


def test_compaction_merges_sketches(cluster):
    cluster.load(rolled_up("compacted", ROWS[::8], METRICS))
    query = "SELECT DS_HLL(hll), DS_THETA(theta), APPROX_QUANTILE_DS(kll, 1) FROM compacted"
    before = row(cluster, query)
    task = {"type": "compact", "dataSource": "compacted"}
    task["ioConfig"] = {"type": "compact", "inputSpec": {"type": "interval", "interval": "2024/2025"}}
    task["granularitySpec"] = {"segmentGranularity": "year", "queryGranularity": "year", "rollup": True}
    cluster.load(task)
    assert row(cluster, "SELECT COUNT(*) FROM compacted") == [2]
    assert row(cluster, query) == before


@pytest.mark.parametrize(
    ("select", "message"),
    [
        ("APPROX_COUNT_DISTINCT_DS_THETA(hll)", "a theta sketch"),
        ("DS_HLL(site, 22)", "must be from 4 to 21"),
        ("APPROX_QUANTILE_DS(sizes, 1.5)", "must be from 0 to 1"),
        ("HLL_SKETCH_ESTIMATE(site)", "must be a sketch"),
        ("SUM(hll)", "sketch"),
        ("DECODE_BASE64_COMPLEX('thetaSketch', 'AQMDAAA6zJOQxkPsNomrZQ==')", "DataSketches"),
    ],
)
def test_refusals(cluster, select, message):
    reply = cluster.request("POST", "/druid/v2/sql", {"query": f"SELECT {select} FROM rolled"})
    assert reply.status == 400 and message in reply.json()["errorMessage"]
