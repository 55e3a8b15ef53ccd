"""Nodes stay within a small memory setting, as the kernel counts it, whatever is asked of them at once."""

import json
from concurrent.futures import ThreadPoolExecutor
from http.client import IncompleteRead

import pytest

from harness import Cluster, inline_spec, wait_until
from harness.api import TASKS
from harness.loads import CSV, D1, local, spec_for
from harness.usage import Peaks
from soak.tables import NATIVE, SQL, LargeTable

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

MEMORY_MIB = 64
INDEXER = "/druid/indexer/v1"


@pytest.fixture(scope="module")
def cramped(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cramped")
    table = LargeTable(folder, 1_000_000)
    settings = {"memory": f"{MEMORY_MIB}M", "historicals": 2, "replicas": 1, "threads": 2}
    cluster = Cluster(build, folder, allow_local=[folder], **settings).start()
    cluster.load(table.spec(*table.files))
    yield cluster
    assert not cluster.close()


def sql(text):
    return SQL, {"query": text, "resultFormat": "csv"}


def counting(condition):
    query = {"queryType": "timeseries", "dataSource": "big", "intervals": ["2024/2025"], "granularity": "all"}
    return NATIVE, query | {"aggregations": [{"type": "count", "name": "n"}], "filter": condition}


def listed(count):
    return ",".join(map(str, range(count)))


# How many at once, whether one alone must fit, and the request.
REQUESTS = {
    "sort": (6, True, lambda: sql("SELECT u, n FROM big ORDER BY u, n LIMIT 1 OFFSET 999990")),
    "groups": (6, True, lambda: sql("SELECT COUNT(*) FROM (SELECT u, n, COUNT(*) FROM big GROUP BY 1, 2)")),
    "distinct": (6, True, lambda: sql("SELECT COUNT(DISTINCT u), COUNT(DISTINCT n) FROM big")),
    "join": (6, True, lambda: sql("SELECT COUNT(*) FROM big a JOIN big b ON a.n = b.n AND a.u = b.u")),
    "window": (
        6,
        True,
        lambda: sql("SELECT MAX(s) FROM (SELECT SUM(n) OVER (PARTITION BY u ORDER BY n) s FROM big)"),
    ),
    "one window": (
        6,
        False,
        lambda: sql("SELECT MAX(s) FROM (SELECT SUM(n) OVER (ORDER BY u, n) s FROM big)"),
    ),
    "arrays": (
        6,
        True,
        lambda: sql("SELECT MAX(ARRAY_LENGTH(a)) FROM (SELECT ARRAY_AGG(n) a FROM big GROUP BY u)"),
    ),
    "long arrays": (
        6,
        False,
        lambda: sql("SELECT ARRAY_LENGTH(ARRAY_AGG(REPEAT(u, 9), 1000000000)) FROM big GROUP BY kind"),
    ),
    "long string": (
        6,
        False,
        lambda: sql("SELECT LENGTH(STRING_AGG(REPEAT(u, 20), ',', 1000000000)) FROM big"),
    ),
    "sketches": (
        6,
        False,
        lambda: sql(
            "SELECT MAX(c) FROM (SELECT APPROX_COUNT_DISTINCT_DS_THETA(n) c FROM big GROUP BY MOD(n, 999))"
        ),
    ),
    "exports": (60, True, lambda: sql("SET sqlOuterLimit = 110000; SELECT * FROM big")),
    "wide rows": (20, True, lambda: sql("SELECT REPEAT(u, 1000) FROM big WHERE n < 2000")),
    "in": (20, True, lambda: sql(f"SELECT COUNT(*) FROM big WHERE n IN ({listed(50_000)})")),
    "long in": (6, False, lambda: sql(f"SELECT COUNT(*) FROM big WHERE n IN ({listed(900_000)})")),
    "native in": (
        8,
        True,
        lambda: counting({"type": "in", "dimension": "u", "values": [f"u{n}" for n in range(100_000)]}),
    ),
    "long native in": (
        6,
        False,
        lambda: counting({"type": "in", "dimension": "n", "values": list(range(300_000))}),
    ),
    "filters": (
        6,
        False,
        lambda: counting(
            {
                "type": "or",
                "fields": [{"type": "like", "dimension": "kind", "pattern": f"%{n}x"} for n in range(30_000)],
            }
        ),
    ),
    "buckets": (
        6,
        False,
        lambda: (NATIVE, counting(None)[1] | {"granularity": {"type": "duration", "duration": 200}}),
    ),
    "text": (20, True, lambda: sql(f"SELECT LENGTH('{'x' * 3_000_000}')")),
    "long text": (6, False, lambda: sql(f"SELECT LENGTH('{'x' * 10_000_000}')")),
    "objects": (6, False, lambda: (NATIVE, {"query": [{}] * 3_000_000})),
    "specs": (
        6,
        True,
        lambda: (TASKS, inline_spec("t", [{"ts": "2024-03-01", "u": f"{n:0999}"} for n in range(3000)])),
    ),
}


@pytest.mark.parametrize("name", REQUESTS)
def test_no_node_passes_its_memory_setting(cramped, name):
    count, must_fit, make = REQUESTS[name]
    path, body = make()
    body = json.dumps(body).encode()

    def outcome(_):
        try:
            reply = cramped.request("POST", path, body, timeout=300)
        except IncompleteRead:  # memory that runs out after the first byte can only break the reply off
            return 0
        assert reply.status in (200, 429) or "memory" in reply.text, reply.text
        if path == TASKS and reply.status == 200:
            assert cramped.wait_for_task(reply.json()["task"])["status"] == "SUCCESS"
        return reply.status

    with Peaks(cramped, period_seconds=0.005) as peaks, ThreadPoolExecutor(count) as pool:
        alone, together = outcome(0), sorted(pool.map(outcome, range(count)))
    print(name, alone, together, {node: round(usage.mebibytes) for node, usage in peaks.highest.items()})
    assert peaks.above(MEMORY_MIB) == {}
    assert (alone == 200 and 200 in together) or not must_fit


def test_tasks_previews_specs_and_lookups_fit_side_by_side(up, tmp_path):
    table, memory_mib = LargeTable(tmp_path, 1_000_000), 96
    cluster = up(memory=f"{memory_mib}M", threads=2, allow_local=[tmp_path])
    (tmp_path / "wide.csv").write_text("ts,s\n" + f"{D1},{'x' * 900_000}\n" * 40)
    wide = spec_for("wide", local(tmp_path / "wide.csv"), {"s": "string"}, CSV)
    entries = {"type": "map", "map": {f"u{n}": f"{n:050}" for n in range(50_000)}}
    requests = [
        (f"{INDEXER}/sampler", wide),
        (f"{INDEXER}/suggest", {"inputSource": local(*table.files), "wholeInput": True}),
        (TASKS, inline_spec("t", [{"ts": D1, "u": f"{n:0999}"} for n in range(4000)])),
    ]

    def ask(number):
        reply = cluster.request("POST", *requests[number % len(requests)], timeout=300)
        assert reply.status in (200, 429), reply.text
        return reply.json().get("task")

    with Peaks(cluster, period_seconds=0.005) as peaks, ThreadPoolExecutor(6) as pool:
        tasks = [cluster.submit(spec) for spec in (table.spec(*table.files), wide) * 2]
        for task in [*tasks, *filter(None, pool.map(ask, range(18)))]:
            assert cluster.wait_for_task(task, timeout=300)["status"] == "SUCCESS"
        for name in "abcdefghijklmn":
            path = f"/druid/coordinator/v1/lookups/config/__default/{name}"
            reply = cluster.request("POST", path, {"version": "1", "lookupExtractorFactory": entries})
            if reply.status != 202:
                break
            query = f"SELECT COUNT(LOOKUP(u, '{name}')) AS n FROM big"
            assert all(rows[0]["n"] > 0 for rows in pool.map(cluster.sql, [query] * 6))
        assert name > "h" and "the catalog would take" in reply.text
        assert (
            "showing the lookups" in cluster.request("GET", "/druid/coordinator/v1/lookups/config/all").text
        )
    print({node: round(usage.mebibytes) for node, usage in peaks.highest.items()})
    assert peaks.above(memory_mib) == {}


def test_freed_memory_goes_back(cramped):
    assert cramped.request("POST", *REQUESTS["groups"][2]()).status == 200
    peaks = Peaks(cramped)
    wait_until(lambda: max(usage.mebibytes for usage in peaks.now().values()) < MEMORY_MIB / 4, pause=0.2)
