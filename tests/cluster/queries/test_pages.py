"""The pages of a limit and an offset fit together, whatever yields the rows."""

import json

import pytest

from harness import Cluster, inline_spec
from harness.loads import ALL_TIME
from harness.statements import rows, run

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
    run(
        own,
        """INSERT INTO timeless SELECT 1000 * a.n + 120 * b.m + c.n AS n, c.k, ARRAY[1, 2] AS pair
        FROM facts a, kinds b, facts c, (VALUES 1, 2) PARTITIONED BY ALL""",
    )
    yield own
    assert own.close() == []


@pytest.mark.parametrize(
    "query",
    [
        "SELECT n, m FROM facts JOIN kinds USING (k)",
        "SELECT n, m FROM facts f FULL JOIN kinds r ON f.k = r.k AND n > 100",
        "SELECT n, m FROM kinds LEFT JOIN facts USING (k)",
        "SELECT n, m FROM kinds r FULL JOIN facts f ON f.k = r.k AND n < 50 WHERE n IS NULL OR m > 1",
        "SELECT a.n, b.n FROM facts a JOIN facts b USING (k) WHERE a.n > 110",
        "SELECT n, a.m, b.m FROM facts f FULL JOIN kinds a ON f.k = a.k FULL JOIN kinds b ON a.m = b.m + 2",
        "SELECT n, m FROM (SELECT NULLIF(n, 3) AS n, k FROM facts GROUP BY 1, 2) FULL JOIN kinds USING (k)",
        "SELECT k, m FROM (SELECT k FROM facts UNION ALL SELECT MAX(k) FROM facts) JOIN kinds USING (k)",
        "SELECT n, m FROM facts FULL JOIN kinds USING (k) UNION ALL SELECT m, m FROM kinds",
        "SELECT 1 / COALESCE(m, k) FROM (SELECT MOD(k, 2) * 2 AS k FROM facts) LEFT JOIN kinds USING (k)",
        "SELECT n, k IN (SELECT k FROM kinds r WHERE r.m > f.n) FROM facts f",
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
    assert rows(cluster, f"{query} OFFSET 7") == whole[7:]


@pytest.mark.parametrize(
    "source",
    [
        "facts",
        JOIN | {"joinType": "LEFT"},
        JOIN | {"joinType": "FULL"},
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


def most_pairs(profile):
    """The most rows that any join has made on any node."""
    children = profile.values() if isinstance(profile, dict) else profile if isinstance(profile, list) else []
    nodes = profile["profile"] if isinstance(profile, dict) and profile.get("operator") == "join" else []
    return max([0, *(node["rows"] for node in nodes), *map(most_pairs, children)])


@pytest.mark.parametrize(
    "source",
    [
        "timeless a JOIN timeless b ON a.k = b.k",
        "timeless a JOIN timeless b ON a.k = b.k WHERE a.n > 1000",
        "timeless a FULL JOIN timeless b ON a.k = b.k",
        "facts a LEFT JOIN timeless b ON a.k = b.k",
        "facts a, timeless b",
        "(SELECT k FROM timeless) a JOIN (SELECT k FROM timeless) b ON a.k = b.k",
        "(SELECT k FROM timeless UNION ALL SELECT k FROM facts) a JOIN timeless b ON a.k = b.k",
        "(SELECT n, k FROM timeless GROUP BY 1, 2) a LEFT JOIN timeless b ON a.k = b.k",
    ],
)
def test_a_first_page_does_not_pair_every_row(cluster, source):
    """A row has up to 46,080 matches, and the smallest of these joins has over 5 million rows."""
    profile = json.loads(cluster.sql(f"EXPLAIN ANALYZE SELECT * FROM {source} LIMIT 10")[0]["PLAN"])
    assert 10 <= most_pairs(profile) < 2_000_000


@pytest.mark.parametrize("source", ["timeless WHERE MOD(n, 7) = 3", "timeless, UNNEST(pair) AS u(x)"])
def test_a_first_page_stops_early_among_rows_of_one_time(cluster, source):
    profile = json.loads(cluster.sql(f"EXPLAIN ANALYZE SELECT n FROM {source} LIMIT 10")[0]["PLAN"])
    assert pages_skipped(profile) > 0
