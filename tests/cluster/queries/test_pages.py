"""The pages of a limit and an offset fit together, whatever yields the rows."""

import json

import pytest

from harness import Cluster, inline_spec
from harness.loads import ALL_TIME
from harness.statements import rows

DAYS = 12
FACTS = [
    {"ts": f"2024-03-{n % DAYS + 1:02}T00:00:00Z", "n": n, "k": n % 5, "tags": ["a", "b"]} for n in range(120)
]
JOIN = {"type": "join", "left": "facts", "right": "kinds", "rightPrefix": "r.", "condition": 'k == "r.k"'}


@pytest.fixture(scope="module")
def cluster(build, tmp_path_factory):
    own = Cluster(build, tmp_path_factory.mktemp("pages"), historicals=3, replicas=1).start()
    own.load(inline_spec("facts", FACTS))
    own.load(inline_spec("kinds", [{"ts": "2024-01-01", "k": k % 6, "m": k} for k in range(1, 9)]))
    yield own
    assert own.close() == []


@pytest.mark.parametrize(
    "query",
    [
        "SELECT n, m FROM facts JOIN kinds USING (k)",
        "SELECT n, m FROM facts f FULL JOIN kinds r ON f.k = r.k AND n > 100",
        "SELECT n, tag FROM facts, UNNEST(MV_TO_ARRAY(tags)) AS u(tag)",
        "SELECT n FROM facts UNION ALL SELECT m FROM kinds",
        "SELECT n, m FROM TABLE(APPEND('facts', 'kinds'))",
        "SELECT n + m FROM facts JOIN kinds USING (k) UNION ALL SELECT n FROM facts GROUP BY 1",
        "SELECT n FROM (SELECT n, k FROM facts ORDER BY k DESC)",
        "WITH sorted AS (SELECT n, COUNT(*) FROM facts GROUP BY 1 ORDER BY 2) SELECT n FROM sorted",
    ],
)
def test_sql(cluster, query):
    whole = rows(cluster, f"{query} LIMIT 1000000")
    assert sorted(whole, key=repr) == sorted(rows(cluster, query), key=repr)
    assert [
        row for at in range(0, len(whole), 25) for row in rows(cluster, f"{query} LIMIT 25 OFFSET {at}")
    ] == whole


@pytest.mark.parametrize(
    "source",
    [
        "facts",
        JOIN | {"joinType": "LEFT"},
        {
            "type": "query",
            "query": {
                "queryType": "groupBy",
                "dataSource": "facts",
                "intervals": ALL_TIME,
                "dimensions": ["n"],
            },
        },
        {
            "type": "query",
            "query": {
                "queryType": "scan",
                "dataSource": JOIN | {"joinType": "LEFT"},
                "intervals": ALL_TIME,
                "orderBy": [{"columnName": "k", "order": "ascending"}],
            },
        },
    ],
)
def test_native_scans(cluster, source):
    def scan(**page):
        batches = cluster.query({"queryType": "scan", "dataSource": source, "intervals": ALL_TIME} | page)
        return [row for batch in batches for row in batch["events"]]

    whole = scan(limit=1_000_000)
    assert sorted(whole, key=repr) == sorted(scan(), key=repr)
    assert [row for at in range(0, len(whole), 25) for row in scan(limit=25, offset=at)] == whole


def pages_skipped(profile):
    children = profile.values() if isinstance(profile, dict) else profile if isinstance(profile, list) else []
    own = profile.get("pagesSkipped", 0) if isinstance(profile, dict) else 0
    return own + sum(map(pages_skipped, children))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT n, m FROM facts JOIN kinds USING (k)",
        "SELECT n, tag FROM facts, UNNEST(MV_TO_ARRAY(tags)) AS u(tag)",
        "SELECT n FROM facts UNION ALL SELECT m FROM kinds",
    ],
)
def test_a_first_page_does_not_read_every_row(cluster, query):
    assert pages_skipped(json.loads(cluster.sql(f"EXPLAIN ANALYZE {query} LIMIT 2")[0]["PLAN"])) >= DAYS / 2
