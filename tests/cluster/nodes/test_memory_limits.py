"""What a small memory setting has no room for is refused by name. test_memory_setting.py weighs the nodes."""

import pytest

from harness import Cluster, inline_spec, wait_until
from harness.loads import CSV, D1, D1_MS, Gate, failure_of, inline, local, refusal_of, spec_for, totals_of

INDEXER = "/druid/indexer/v1"
LOOKUPS = "/druid/coordinator/v1/lookups/config/__default"


@pytest.fixture(scope="module")
def small(build, tmp_path_factory):
    readable = [tmp_path_factory.getbasetemp()]
    cluster = Cluster(build, tmp_path_factory.mktemp("small"), memory="64M", allow_local=readable)
    yield cluster.start()
    assert not cluster.close()


def register(api, name, count, version="1", value=None):
    factory = {"type": "map", "map": {str(key): value or name for key in range(count)}}
    return api.request("POST", f"{LOOKUPS}/{name}", {"version": version, "lookupExtractorFactory": factory})


def long_rows(path, count, size_bytes):
    path.write_text("ts,s\n" + f"{D1},{'x' * size_bytes}\n" * count)
    return spec_for("t", local(path), {"s": "string"}, CSV)


def test_there_are_only_as_many_slots_as_fit(small):
    assert small.node("overlord").metrics()["henge_task_slots"] == 1


def test_a_spec_must_fit_a_task(up):
    rows = [{"ts": D1, "s": "x" * 1000}] * 5000
    assert "leaves for that of one task" in refusal_of(up(memory="80M", task_slots=2), inline_spec("t", rows))


def test_a_record_must_fit_a_task(small, tmp_path):
    assert "limit of 2240 KiB" in failure_of(small, long_rows(tmp_path / "rows.csv", 1, 3 << 20))


def test_a_sample_ends_when_its_memory_is_full(small, tmp_path):
    sample = small.post(f"{INDEXER}/sampler", long_rows(tmp_path / "rows.csv", 100, 50_000))
    assert 0 < sample["numRowsRead"] < 100 and "limit of 4 MiB" in sample["notes"][0]


def test_long_lists_of_conditions_and_distinct_counts_fit(small):
    small.load(inline_spec("few", [{"ts": f"2024-03-01T00:00:00.{n:03}Z", "n": n} for n in range(200)]))
    not_even = " AND ".join(f"__time <> MILLIS_TO_TIMESTAMP({D1_MS + 2 * n})" for n in range(4000))
    assert small.sql(f"SELECT COUNT(*) AS n FROM few WHERE {not_even}") == [{"n": 100}]
    counts = ", ".join(f"COUNT(DISTINCT MOD(n / 2, {n})), MAX(n + {n})" for n in range(1, 301))
    assert small.sql(f"SELECT MOD(n, 2), {counts} FROM few GROUP BY 1 ORDER BY 1", resultFormat="array") == [
        [odd, *(value for n in range(1, 301) for value in (min(n, 100), 198 + odd + n))] for odd in (0, 1)
    ]


def test_large_requests_wait_for_the_memory_of_tasks_and_small_ones_do_not(up, tmp_path):
    large_spec = inline_spec("large", [{"ts": D1, "s": "x" * 1000}] * 7000)
    large_preview = long_rows(tmp_path / "long.csv", 1, 1_200_000)
    with Gate() as gate:
        cluster = up(memory="128M", allow_hosts=gate.host, allow_local=[tmp_path], queue_wait="200ms")
        assert cluster.post(f"{INDEXER}/sampler", large_preview)["numRowsIndexed"] == 1
        tasks = [cluster.submit(gate.spec("t", n)) for n in (1, 2)]
        wait_until(lambda: len(gate.asked) == 2)
        assert (
            cluster.post(f"{INDEXER}/sampler", long_rows(tmp_path / "short.csv", 3, 9))["numRowsIndexed"] == 3
        )
        refused = cluster.request("POST", f"{INDEXER}/task", large_spec)
        assert refused.status == 429 and "memory setting" in refused.text
        gate.opened.set()
        assert {cluster.wait_for_task(task)["status"] for task in tasks} == {"SUCCESS"}
        wait_until(lambda: cluster.node("overlord").metrics()["henge_memory_used_bytes"] == 0)
        cluster.load(large_spec)


@pytest.fixture
def small_broker(nodes):
    """Its budget is 12 MiB."""
    nodes.start("coordinator", segment_retention="1s")
    for role in ("overlord", "historical"):
        nodes.start(role)
    broker = nodes.start("broker", memory="16M")
    wait_until(lambda: any(node["role"] == "broker" for node in broker.get("/henge/v1/servers")["nodes"]))
    return broker


def seconds(count, **options):
    rows = inline("ts,n\n" + "".join(f"{D1_MS + number * 1000},1\n" for number in range(count)))
    return spec_for(
        "t", rows, {"n": "long"}, CSV, granularity="SECOND", timestamp=("ts", "millis"), **options
    )


def test_the_smallest_node_limits_the_catalog(small_broker):
    refused = register(small_broker, "large", 100_000)
    assert refused.status == 400 and "lookups would take" in refused.text and small_broker.url in refused.text
    for number in range(12):
        assert register(small_broker, f"{number:0>250}", 1950).status == 202
    assert "the catalog would take" in register(small_broker, "x" * 250, 1950).text
    assert "limit of 6144 KiB" in failure_of(small_broker, seconds(200))
    assert small_broker.metrics()["henge_memory_lasting_bytes"] > 12 * 500_000

    assert small_broker.request("DELETE", LOOKUPS).status == 202
    wait_until(lambda: register(small_broker, "x" * 250, 1950).status == 202)
    small_broker.load(seconds(200))
    assert totals_of(small_broker, "t") == (200, 200)


def test_a_full_catalog_can_be_compacted(small_broker):
    for number in range(12):
        assert register(small_broker, f"{number:0>250}", 1950).status == 202
    row_count = 0
    for count in (128, 64, 32, 16, 8, 4, 2, 1, 1):
        if small_broker.run_task(seconds(count, append=True))["status"] == "SUCCESS":
            row_count += count
    assert "the catalog would take" in failure_of(small_broker, seconds(1, append=True))
    small_broker.load(
        {
            "type": "compact",
            "dataSource": "t",
            "ioConfig": {"type": "compact", "inputSpec": {"type": "interval", "interval": "2024/2025"}},
            "granularitySpec": {"segmentGranularity": "DAY"},
        }
    )
    wait_until(lambda: small_broker.run_task(seconds(1, append=True))["status"] == "SUCCESS")
    assert row_count > 1 and totals_of(small_broker, "t") == (row_count + 1, row_count + 1)


def test_lookups_make_way_for_each_other(small_broker):
    def ask(*names):
        calls = ", ".join(f"LOOKUP('7', '{name}')" for name in names)
        return small_broker.request(
            "POST", "/druid/v2/sql", {"query": f"SELECT {calls}", "resultFormat": "array"}
        )

    for name in "ab":
        assert register(small_broker, name, 40_000).status == 202
    assert [ask(name).json() for name in "aba"] == [[["a"]], [["b"]], [["a"]]]
    assert "limit of 4096 KiB" in ask("a", "b").text
    assert ask("b").json() == [["b"]]
    assert register(small_broker, "b", 40_000, version="2", value="c").status == 202
    assert ask("b").json() == [["c"]]


def test_a_historical_opens_only_as_many_segments_as_fit(nodes):
    nodes.start("coordinator")
    overlord, cramped = nodes.start("overlord"), nodes.start("historical", memory="16M")
    row = {f"c{number}": 1 for number in range(1000)}
    task = overlord.submit(inline_spec("t", [{"ts": f"{2000 + year}-01-01"} | row for year in range(40)]))
    wait_until(
        lambda: "limit of 6 MiB" in (overlord.task_status(task).get("waitingReason") or ""), "the cause"
    )
    assert 0 < cramped.metrics()["henge_historical_segments"] < 40
    nodes.start("historical")
    assert overlord.wait_for_task(task)["status"] == "SUCCESS"
