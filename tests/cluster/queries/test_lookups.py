"""Registered lookups: their API, and their use in queries and loads."""

import threading

import pytest

from harness import Cluster, inline_spec

CONFIG = "/druid/coordinator/v1/lookups/config"
NAMES = {"NO": "Norway", "PE": "Peru", "XX": None, "": "nowhere"}
ROWS = [
    {"ts": f"2024-03-0{day}T00:00:00Z", "code": code, "visited": visited}
    for day, code, visited in [(1, "NO", ["PE", "SE"]), (2, "PE", "NO"), (3, "SE", []), (4, None, None)]
]


def spec(version, entries):
    return {"version": version, "lookupExtractorFactory": {"type": "map", "map": entries}}


def register(cluster, name, version, entries, tier="__default"):
    return cluster.request("POST", f"{CONFIG}/{tier}/{name}", spec(version, entries))


def rows(cluster, query):
    return cluster.sql(query, resultFormat="array")


@pytest.fixture(scope="module")
def cluster(build, tmp_path_factory):
    own = Cluster(build, tmp_path_factory.mktemp("lookups"), historicals=2, replicas=1)
    own.start().load(inline_spec("trips", ROWS))
    assert register(own, "names", "v1", NAMES).status == 202
    yield own
    assert own.close() == []


def test_sql(cluster):
    query = "SELECT LOOKUP(code, 'names'), LOOKUP(code, 'names', '?') FROM trips ORDER BY __time"
    assert rows(cluster, query) == [["Norway", "Norway"], ["Peru", "Peru"], [None, "?"], [None, "?"]]
    assert rows(cluster, "SELECT code FROM trips WHERE LOOKUP(visited, 'names') = 'Peru'") == [["NO"]]
    assert rows(cluster, "SELECT LOOKUP('PE', 'names')") == [["Peru"]]
    assert dict(rows(cluster, "SELECT k, v FROM lookup.names")) == NAMES
    listed = "SELECT TABLE_NAME, IS_JOINABLE FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = 'lookup'"
    assert ["names", "YES"] in rows(cluster, listed)
    listed = "SELECT COLUMN_NAME FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_NAME = 'names'"
    assert rows(cluster, listed) == [["k"], ["v"]]
    for missing in ["SELECT LOOKUP(code, 'nmes') FROM trips", "SELECT * FROM lookup.nmes"]:
        reply = cluster.request("POST", "/druid/v2/sql", {"query": missing})
        assert reply.status == 400 and 'lookup "nmes" not found' in reply.json()["errorMessage"]


def test_native_queries(cluster):
    def groups(dimension, **rest):
        query = {"queryType": "groupBy", "dataSource": "trips", "intervals": ["1970/2025"]} | rest
        return [row["event"]["out"] for row in cluster.query(query | {"dimensions": [dimension]})]

    named = {"dimension": "code", "outputName": "out"}
    function = {"type": "registeredLookup", "lookup": "names", "retainMissingValue": True}
    assert groups(named | {"type": "extraction", "extractionFn": function}) == [
        "Norway",
        "Peru",
        "SE",
        "nowhere",
    ]
    assert groups(named | {"type": "lookup", "name": "names"}) == [None, "Norway", "Peru", "nowhere"]
    peru = {"type": "selector", "dimension": "code", "value": "Peru", "extractionFn": function}
    assert groups(named, filter=peru) == ["PE"]
    assert groups(named | {"dimension": "k"}, dataSource={"type": "lookup", "lookup": "names"}) == sorted(
        NAMES
    )
    joined = "array_to_string(map(x -> lookup(x, 'names', '-'), visited), '+')"
    virtual = [{"type": "expression", "name": "code", "expression": joined}]
    assert groups(named, virtualColumns=virtual) == [None, "Norway", "Peru+-"]


def test_a_transform_uses_a_lookup(cluster):
    load = inline_spec("named_trips", ROWS[:2])
    transform = {"type": "expression", "name": "code", "expression": "lookup(code, 'names')"}
    load["spec"]["dataSchema"]["transformSpec"] = {"transforms": [transform]}
    cluster.load(load)
    assert rows(cluster, "SELECT code FROM named_trips ORDER BY 1") == [["Norway"], ["Peru"]]


def test_the_api(cluster):
    bulk = {"__default": {"a": spec("v1", {"1": 2, "3": 0.1 + 0.2}), "b": spec("v1", {})}}
    assert cluster.request("POST", CONFIG, {}).status == 202
    assert cluster.request("POST", CONFIG, bulk).status == 202
    assert cluster.get(CONFIG) == ["__default"]
    assert {"a", "b"} <= set(cluster.get(f"{CONFIG}/__default"))
    assert cluster.get(f"{CONFIG}/__default/a") == spec("v1", {"1": "2", "3": "0.30000000000000004"})
    assert cluster.get(f"{CONFIG}/all")["__default"]["names"] == spec("v1", NAMES)
    assert cluster.get("/druid/coordinator/v1/lookups/status/__default/b") == {"loaded": True}
    nodes = cluster.get("/druid/coordinator/v1/lookups/nodeStatus/__default?detailed=false")
    assert [node["current"]["a"] for node in nodes.values()] == ["v1", "v1"]
    introspect = "/druid/v1/lookups/introspect"
    assert cluster.get(f"{introspect}/names") == NAMES
    assert cluster.get(f"{introspect}/names/keys") == list(NAMES)
    assert cluster.get(f"{introspect}/names/values") == list(NAMES.values())

    stale = {"__default": {"fresh": spec("v1", {}), "a": spec("v1", {})}}
    assert "sorts later" in cluster.request("POST", CONFIG, stale).text
    assert cluster.request("GET", f"{CONFIG}/__default/fresh").status == 404
    polled = {"version": "v1", "lookupExtractorFactory": {"type": "cachedNamespace"}}
    assert (
        "cachedNamespace" in cluster.request("POST", f"{CONFIG}/__default/c", polled).json()["errorMessage"]
    )
    assert register(cluster, "c", "v1", {"k": ["v"]}).status == 400
    assert 'lookup tier "other"' in register(cluster, "c", "v1", {}, "other").json()["errorMessage"]

    assert cluster.request("DELETE", f"{CONFIG}/__default/a").status == 202
    assert cluster.request("DELETE", f"{CONFIG}/__default/a").status == 404
    assert cluster.get(CONFIG) == ["__default"]
    assert cluster.request("GET", f"{introspect}/a").status == 404


def test_a_query_sees_one_current_version_on_all_nodes(cluster):
    query = "SELECT DISTINCT LOOKUP(code, 'rounds') FROM trips WHERE code IS NOT NULL"
    answers, done = [], threading.Event()

    def publish(number):
        register(cluster, "rounds", f"v{number:03}", dict.fromkeys(["NO", "PE", "SE"], str(number)))

    def ask():
        while not done.is_set():
            answers.append(cluster.request("POST", "/druid/v2/sql", {"query": query}))

    publish(0)
    reader = threading.Thread(target=ask)
    reader.start()
    try:
        for number in range(1, 20):
            publish(number)
            assert rows(cluster, query) == [[str(number)]]
    finally:
        done.set()
        reader.join()
    assert {(reply.status, len(reply.json())) for reply in answers} == {(200, 1)}


def test_lookups_outlive_every_process(cluster):
    cluster.stop()
    cluster.start()
    assert rows(cluster, "SELECT MAX(LOOKUP(code, 'names')) FROM trips") == [["Peru"]]


@pytest.mark.parametrize(
    "join",
    [
        "JOIN {} l ON code = k",
        "LEFT JOIN {} l ON l.k = code",
        "LEFT JOIN {} l ON code = k AND v <> 'Peru'",
        "LEFT JOIN {} l ON code = k AND __time > '2024-03-01' AND v <> code",
        "LEFT JOIN {} l ON code = k WHERE v IS NULL",
        ", {} l WHERE UPPER(code) = k AND v LIKE 'N%'",
    ],
)
def test_a_join_to_the_key_runs_as_a_call(cluster, join):
    register(cluster, "whole", "v1", {"NO": "Norway", "PE": "Peru"})
    query = f"SELECT code, k, v FROM trips {join} ORDER BY 1"
    same_rows = "(VALUES ('NO', 'Norway'), ('PE', 'Peru'))"
    joined = query.format(f"(SELECT * FROM {same_rows} AS t (k, v))")
    assert rows(cluster, query.format("lookup.whole")) == rows(cluster, joined)
    assert "lookup(" in str(rows(cluster, "EXPLAIN PLAN FOR " + query.format("lookup.whole")))


def test_a_sql_load_joins_a_lookup(cluster):
    joined = "SELECT k, v FROM trips JOIN lookup.names ON code = k UNION ALL SELECT k, v FROM lookup.names"
    cluster.sql(f"INSERT INTO named SELECT v FROM ({joined}) WHERE k = 'NO'")
    assert rows(cluster, "SELECT v FROM named") == [["Norway"], ["Norway"]]
