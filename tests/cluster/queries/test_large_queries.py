"""Queries that are large for their nodes: many groups, wide rows, and many at once."""

import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import pytest

from harness import Cluster, task_spec
from harness.process import patience

ROW_COUNT = 180_000
DAY_MS = 86_400_000


@pytest.fixture(scope="module")
def users():
    """Skewed, like the visitors of a site."""
    random = Random(5)
    return [f"u{int(1_000_000 ** random.random())}" for _ in range(ROW_COUNT)]


@pytest.fixture(scope="module")
def small(build, tmp_path_factory, users):
    """Three historicals with little memory."""
    folder = tmp_path_factory.mktemp("large")
    rows = (
        {"ts": 19_800 * DAY_MS + n * 4 * DAY_MS // ROW_COUNT, "u": user, "n": n}
        for n, user in enumerate(users)
    )
    (folder / "rows.json").write_text("".join(json.dumps(row) + "\n" for row in rows))
    settings = {"historicals": 3, "replicas": 1, "memory": "64M", "queue_wait": f"{patience(30)}s"}
    cluster = Cluster(build, folder / "cluster", allow_local=[folder], **settings).start()
    source = {"type": "local", "files": [str(folder / "rows.json")]}
    cluster.load(task_spec("t", source, {"u": "string", "n": "long"}, timestamp=("ts", "millis")))
    yield cluster
    assert not cluster.close()


def rows_of(cluster, text, **context):
    return cluster.sql(text, resultFormat="array", context=context)


def test_a_top_n_sheds_light_groups_on_every_historical_and_is_exact(small, users):
    top = {"queryType": "topN", "dataSource": "t", "intervals": ["2024/2025"], "dimension": "u"}
    top |= {"metric": "rows", "threshold": 5, "aggregations": [{"type": "count", "name": "rows"}]}
    assert [tuple(row.values()) for row in small.query(top)[0]["result"]] == Counter(users).most_common(5)

    (step,) = small.query(top | {"context": {"profile": True}})["firstPasses"]
    while step.get("phase") != "partial":
        step = step["inputs"][0]
    assert len(step["profile"]) == 3
    assert sum(node["rows"] for node in step["profile"]) < len(set(users)) / 3


def test_a_top_n_does_not_fail_for_groups_that_it_sheds(small, users):
    text = "SELECT u, COUNT(*), STRING_AGG(CASE WHEN LENGTH(u) > 4 THEN REPEAT('x', 9) END, '', 999) FROM t"
    assert rows_of(small, text + " GROUP BY 1 ORDER BY 2 DESC LIMIT 1") == [["u1", users.count("u1"), None]]


def test_a_maximum_of_nulls_that_counts_as_zero_beats_negative_ones(small):
    rank = f"COALESCE(MAX(CASE WHEN n <> {ROW_COUNT - 9} THEN -1 - n END), 0)"
    text = f"SELECT n, {rank} FROM t GROUP BY 1 ORDER BY 2 DESC LIMIT 2"
    assert rows_of(small, text) == [[ROW_COUNT - 9, 0], [0, -1]]


@pytest.mark.parametrize("group_count", [3, 2_000, 60_000])
def test_sketches_of_many_groups_survive_merging(small, group_count):
    sketches = "APPROX_COUNT_DISTINCT_DS_THETA(u, 65536) a, APPROX_COUNT_DISTINCT_DS_HLL(MOD(n, 307)) b, "
    sketches += "APPROX_QUANTILE_DS(n, 1) c"
    exact = "COUNT(DISTINCT u) a, COUNT(DISTINCT MOD(n, 307)) b, MAX(n) c"
    ours, wanted = (
        rows_of(small, f"SELECT MOD(n, {group_count}), {calls} FROM t GROUP BY 1 ORDER BY 1")
        for calls in (sketches, exact)
    )
    assert ours == wanted


@pytest.mark.parametrize("function", ["ROW_NUMBER", "RANK"])
def test_the_first_rows_of_each_partition_are_all_found(small, users, function):
    place = f"{function}() OVER (PARTITION BY LEFT(u, 4) ORDER BY MOD(n, 97) DESC)"
    text = f"SELECT COUNT(*), SUM(v) FROM (SELECT MOD(n, 97) v, {place} p FROM t) WHERE p <= 3"
    partitions = {}
    for n, user in enumerate(users):
        partitions.setdefault(user[:4], []).append(n % 97)
    first = []
    for values in partitions.values():
        top = sorted(values, reverse=True)[:3]
        first += top if function == "ROW_NUMBER" else [value for value in values if value >= top[-1]]
    assert rows_of(small, text) == [[len(first), sum(first)]]


@pytest.mark.parametrize("join", ["t a, t b", "t a LEFT JOIN t b ON MOD(a.n, 2) = MOD(b.n, 2)"])
def test_a_page_of_billions_of_pairs_makes_only_the_earliest(small, join):
    text = f"SELECT a.n, b.n FROM {join} WHERE MOD(a.n + b.n, 2) = 0 LIMIT 2 OFFSET {ROW_COUNT // 2 - 1}"
    assert rows_of(small, text, timeout=20_000) == [[0, ROW_COUNT - 2], [1, 1]]


def test_large_queries_queue_for_memory(small):
    text = "SELECT COUNT(*), MAX(c) FROM (SELECT u, n, COUNT(*) c FROM t GROUP BY 1, 2)"
    with ThreadPoolExecutor(24) as pool:
        answers = list(pool.map(lambda number: rows_of(small, text, priority=number % 3), range(24)))
    assert answers == [[[ROW_COUNT, 1]]] * 24


@pytest.mark.unsanitized
def test_wide_rows_stream_within_the_memory_setting(small):
    connection = small.connect()
    query = {"query": "SELECT REPEAT('x', 100000) FROM t WHERE n < 3000", "resultFormat": "csv"}
    connection.request("POST", "/druid/v2/sql", json.dumps(query), {"Content-Type": "application/json"})
    response, size = connection.getresponse(), 0
    while piece := response.read(1 << 20):
        size += len(piece)
    connection.close()
    assert size // 100_001 == 3000
    for name in ("broker", "historical-1", "historical-2", "historical-3"):
        peak = re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{small.pid(name)}/status").read_text())
        assert int(peak[1]) < 160 << 10, name
