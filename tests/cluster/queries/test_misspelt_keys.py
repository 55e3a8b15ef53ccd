"""A key that was meant to be read is, or the query is refused. Other extra keys are tolerated."""

from pathlib import Path

import pytest

from harness import inline_spec
from harness.loads import ALL_TIME, D1, refusal_of
from harness.statements import SQL, SQL_TASK, refusal

SOURCE = {"type": "inline", "columnNames": ["k", "n"], "rows": [["a", 1], ["b", 2]]}
IS_A = {"type": "selector", "dimension": "k", "value": "a"}
COUNT = {"type": "count", "name": "rows"}


def post(cluster, kind, keys):
    query = {"queryType": kind, "dataSource": SOURCE, "intervals": ALL_TIME}
    return cluster.request("POST", "/druid/v2", query | keys)


@pytest.mark.parametrize(
    ("kind", "keys", "place", "meant"),
    [
        ("scan", {"filtre": IS_A}, '"filtre" at the top level', "filter"),
        ("scan", {"Filter": IS_A, "filter": None}, '"Filter"', "filter"),
        ("scan", {"where": IS_A}, '"where"', "filter"),
        ("scan", {"limti": 1}, '"limti"', "limit"),
        ("groupBy", {"limit": 1}, '"limit"', "limitSpec"),
        ("groupBy", {"dimension": "k"}, '"dimension"', "dimensions"),
        ("timeseries", {"aggregators": [COUNT]}, '"aggregators"', "aggregations"),
        ("timeseries", {"context": {"grandTotals": True}}, '"grandTotals" at context', "grandTotal"),
        (
            "timeseries",
            {"granularity": {"type": "period", "period": "P1D", "timezone": "Asia/Seoul"}},
            '"timezone" at granularity',
            "timeZone",
        ),
        (
            "scan",
            {"filter": {"type": "not", "field": {"type": "selector", "dimension": "k", "values": ["a"]}}},
            '"values" at filter.field',
            "value",
        ),
        (
            "scan",
            {"filter": {"type": "bound", "dimension": "k", "lower": "a", "lowerOpen": True}},
            '"lowerOpen" at filter',
            "lowerStrict",
        ),
        (
            "groupBy",
            {"dimensions": [{"dimension": "k", "extractionFun": {"type": "upper"}}]},
            '"extractionFun" at dimensions[0]',
            "extractionFn",
        ),
        (
            "timeseries",
            {"aggregations": [{"type": "longLast", "name": "x", "fieldName": "n", "timeColum": "n"}]},
            '"timeColum" at aggregations[0]',
            "timeColumn",
        ),
        (
            "scan",
            {
                "dataSource": {
                    "type": "query",
                    "query": {"queryType": "timeBoundary", "dataSource": SOURCE, "interval": "2024/2025"},
                }
            },
            '"interval" at dataSource.query',
            "intervals",
        ),
    ],
)
def test_a_near_miss_is_refused(cluster, kind, keys, place, meant):
    reply = post(cluster, kind, keys)
    message = reply.json()["errorMessage"]
    assert reply.status == 400 and f"unknown key {place}" in message and f'mean "{meant}"' in message


@pytest.mark.parametrize(
    "keys", [{"having": {"type": "never"}}, {"aggregations": [COUNT | {"filter": IS_A}]}]
)
def test_so_is_a_restriction_that_would_be_ignored(cluster, keys):
    assert "would have no effect" in post(cluster, "timeseries", keys).json()["errorMessage"]


def test_other_keys_are_tolerated(cluster):
    test = {"type": "bound", "dimension": "k", "upper": "a", "lowerStrict": False, "filterTuning": {"x": 1}}
    extras = {"granularity": "all", "legacy": False, "filters": [IS_A], "limits": None, "having": {}}
    reply = post(cluster, "scan", extras | {"filter": test, "context": {"useCache": False}})
    assert reply.json()[0]["events"] == [{"k": "a", "n": 1}]


def replies_to(cluster, context):
    for kind in ("timeseries", "groupBy"):
        yield post(cluster, kind, {"aggregations": [COUNT], "context": context})
    yield cluster.request("POST", SQL, {"query": "SELECT 1", "context": context})


def test_no_context_key_of_druid_is_taken_for_a_misspelling(cluster):
    """Each is sent alone, since a key is suspect only if the one that it resembles is absent."""
    keys = Path(__file__).with_name("druid_context_keys.txt").read_text().split("\n", 1)[1].split()
    for key in keys:
        for reply in replies_to(cluster, {key: 1}):
            assert reply.status == 200 or "unknown key" not in reply.json()["errorMessage"], key
    assert [reply.status for reply in replies_to(cluster, {"subQueryId": "a"})] == [200, 200, 200]


@pytest.mark.parametrize(
    ("key", "value", "statuses"),
    [
        ("realtimeSegmentsOnly", True, [400, 400, 400]),
        ("realtimeSegmentsMode", "exclusive", [400, 400, 400]),
        ("realtimeSegmentsMode", "exclude", [200, 200, 200]),
        ("postProcessing", {"type": "timewarp"}, [400, 400, 200]),
        ("sqlTimeCondition", "2000/2001", [200, 200, 400]),
    ],
)
def test_a_context_key_that_would_change_the_answer_is_refused(cluster, key, value, statuses):
    replies = list(replies_to(cluster, {key: value}))
    assert [reply.status for reply in replies] == statuses
    assert all(key in reply.json()["errorMessage"] for reply in replies if reply.status == 400)


def test_the_keys_of_a_long_map_are_data(cluster):
    pairs = {f"k{i}": "x" for i in range(200_000)} | {"a": "found", "filter": "x"}
    extraction = {"type": "lookup", "lookup": {"type": "map", "map": pairs}}
    test = IS_A | {"value": "found", "extractionFn": extraction}
    reply = post(cluster, "scan", {"filter": test, "context": {"timeout": 20_000}})
    assert reply.json()[0]["events"] == [{"k": "a", "n": 1}]


def test_sql_requests_and_their_contexts(cluster, datasource):
    assert 'mean "resultFormat"' in refusal(cluster, "SELECT 1", SQL, result_format="csv")
    assert 'mean "sqlTimeZone"' in refusal(cluster, "SET sqlTimezone = 'Asia/Seoul'; SELECT 1", SQL)
    for path in (SQL, SQL_TASK):
        insert = f"INSERT INTO {datasource} SELECT 1 AS n"
        assert 'mean "sqlTimeZone"' in refusal(cluster, insert, path, context={"timeZone": "Asia/Seoul"})
    assert cluster.get(f"/druid/indexer/v1/tasks?datasource={datasource}") == []


def test_the_filter_of_a_load(cluster, datasource):
    spec = inline_spec(datasource, [{"ts": D1, "k": "a"}])
    test = {"type": "selector", "dimension": "k", "vaule": "a"}
    spec["spec"]["dataSchema"]["transformSpec"] = {"filter": test}
    assert 'mean "value"' in refusal_of(cluster, spec)
