"""The requests of Grafana's Druid data source, as its Go client sends them, and what it reads of each
answer."""

import pytest

from harness import inline_spec
from harness.visits import DAILY_SUMS, DAYS, load_visits

HEADERS = {"Accept": "application/json", "Authorization": "Basic Z3JhZmFuYTpzZWNyZXQ="}
SUM = {"aggregations": [{"type": "longSum", "name": "n", "fieldName": "n"}]}
CITY = {"type": "default", "dimension": "city", "outputName": "city"}
FIRST, LAST = "2024-03-01T09:00:00.000Z", "2024-03-03T09:00:00.000Z"


@pytest.fixture(scope="module")
def visits(session_cluster):
    return load_visits(session_cluster, "grafana_visits")


@pytest.fixture
def native(cluster, visits):
    def ask(kind, table=visits, **keys):
        query = {
            "queryType": kind,
            "dataSource": {"type": "table", "name": table},
            "intervals": {
                "type": "intervals",
                "intervals": ["2024-03-01T00:00:00Z/2024-03-03T23:59:59.999Z"],
            },
            "context": {"timeout": "60000", "skipEmptyBuckets": "true"},
        }
        reply = cluster.request("POST", "/druid/v2", query | keys, HEADERS)
        assert reply.status == 200, reply.text
        return reply.json()

    return ask


def sql(cluster, text, **keys):
    body = {"queryType": "sql", "query": text, "resultFormat": "array", "header": True} | keys
    return cluster.request("POST", "/druid/v2/sql", body, HEADERS)


def test_the_health_check(cluster):
    status = cluster.request("GET", "/status", headers=HEADERS).json()
    assert status["version"].startswith("37.") and status["modules"] == []
    assert {type(value) for value in status["memory"].values()} == {int}


def test_a_sql_panel(cluster, visits):
    text = f"""SELECT TIME_FLOOR(__time, 'P1D') AS "time", SUM(n) AS n FROM {visits}
        WHERE __time BETWEEN MILLIS_TO_TIMESTAMP(1709251200000) AND MILLIS_TO_TIMESTAMP(1709510399999)
        AND city NOT IN (?) GROUP BY 1"""
    rows = sql(cluster, text, parameters=[{"type": "VARCHAR", "value": "Rome"}]).json()
    assert rows == [["time", "n"], *map(list, zip(DAYS, DAILY_SUMS, strict=True))]


@pytest.mark.parametrize(
    ("text", "name"), [("SELEC 1", "SQL parse failed"), ("SELECT nope", "Plan validation failed")]
)
def test_a_wrong_query_has_a_name_that_stops_the_retries(cluster, text, name):
    assert sql(cluster, text).json()["error"] == name


def test_panels_of_native_queries(native):
    series = native(
        "timeseries", granularity={"type": "duration", "duration": 86400000}, descending=False, **SUM
    )
    assert [(row["timestamp"], row["result"]["n"]) for row in series] == list(
        zip(DAYS, DAILY_SUMS, strict=True)
    )
    top = native(
        "topN",
        granularity="all",
        dimension=CITY,
        metric={"type": "numeric", "metric": "n"},
        threshold=1,
        **SUM,
    )
    assert top[0]["result"] == [{"city": "C:\\", "n": 8}]
    groups = native(
        "groupBy",
        granularity="day",
        dimensions=[CITY],
        filter={"type": "selector", "dimension": "city", "value": "Oslo"},
        **SUM,
    )
    assert [(row["timestamp"], row["event"]["n"]) for row in groups] == [(DAYS[0], 1), (DAYS[1], 4)]


def test_queries_for_variables(native):
    found = native(
        "search",
        granularity="all",
        searchDimensions=[CITY],
        query={"type": "insensitive_contains", "value": "os"},
    )
    assert found[0]["result"] == [{"dimension": "city", "value": "Oslo", "count": 2}]
    assert native("timeBoundary")[0]["result"] == {"minTime": FIRST, "maxTime": LAST}
    assert native("dataSourceMetadata")[0]["result"] == {"maxIngestedEventTime": LAST}
    [all_segments] = native(
        "segmentMetadata", merge=True, analysisTypes=["interval", "aggregators", "timestampSpec"]
    )
    assert all_segments["intervals"] == [f"{DAYS[0]}/2024-03-04T00:00:00.000Z"]
    assert all_segments["timestampSpec"]["column"] == "ts" and all_segments["columns"]["n"]["type"] == "LONG"


def test_the_first_batch_of_a_scan_has_the_rows_of_all_segments(cluster, native, datasource):
    rows = [{"ts": DAYS[n % 3], "n": n} for n in range(21_000)]
    cluster.load(inline_spec(datasource, rows, max_rows=4000))
    first = native("scan", datasource, resultFormat="compactedList", columns=["__time", "n"], legacy=False)[0]
    assert first["columns"] == ["__time", "n"] and sorted(n for _, n in first["events"]) == list(
        range(21_000)
    )


@pytest.mark.parametrize(
    ("method", "path", "name"),
    [
        ("GET", "/druid/indexer/v1/supervisor?full", "supervisors"),
        ("POST", "/druid/indexer/v1/supervisor/clicks/terminate", "supervisors"),
        ("POST", "/druid/v2/sql/avatica/", "Avatica"),
        ("POST", "/druid/v2/sql/avatica-protobuf", "Avatica"),
    ],
)
def test_an_api_that_henge_lacks_is_named(cluster, method, path, name):
    for node in (cluster, cluster.node("overlord")):
        reply = node.request(method, path)
        assert reply.status == 501 and name in reply.json()["errorMessage"]
