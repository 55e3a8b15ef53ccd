"""Questions to which Druid gives, or once gave, a wrong answer or none. Time zones in native queries and the
overflow of longSum are in test_native_queries.py."""

import http.client
import itertools
import json

import pytest

from harness import inline_spec, task_spec

SQL = "/druid/v2/sql"
D1, D2, D3 = (f"2024-03-0{day}T00:00:00Z" for day in (1, 2, 3))
FORMATS = ["object", "array", "objectLines", "arrayLines", "csv"]


def rows(cluster, text, **options):
    return cluster.sql(text, resultFormat="array", **options)


def load_words(cluster, datasource, folder, count, days):
    """u0, u1, ... in the column u, on each of the days."""
    path = folder / "words.csv"
    with path.open("w") as file:
        file.write("ts,u\n")
        file.writelines(f"{day},u{number}\n" for day in days for number in range(count))
    spec = task_spec(datasource, {"type": "local", "files": [str(path)]}, {"u": "string"}, input_format="csv")
    spec["spec"]["ioConfig"]["inputFormat"]["findColumnsFromHeader"] = True
    cluster.load(spec, timeout=300)


@pytest.mark.parametrize("historicals", [1, 2])
def test_count_distinct_is_exact(up, tmp_path, historicals):
    cluster = up(historicals=historicals, replicas=1, allow_local=[tmp_path])
    load_words(cluster, "t", tmp_path, 100_000, [D1, D2])
    assert rows(cluster, "SELECT COUNT(DISTINCT server) FROM sys.server_segments") == [[historicals]]
    assert rows(cluster, "SELECT COUNT(DISTINCT u) FROM t") == [[100_000]]


def test_the_top_of_all_need_not_be_at_the_top_of_any_part(cluster, datasource):
    local = [{"ts": day, "k": f"{day}{i}", "n": 3} for day in (D1, D2) for i in range(1500)]
    cluster.load(inline_spec(datasource, local + [{"ts": day, "k": "shared", "n": 2} for day in (D1, D2)]))
    assert rows(cluster, f"SELECT k, SUM(n) FROM {datasource} GROUP BY 1 ORDER BY 2 DESC LIMIT 1") == [
        ["shared", 4]
    ]


def test_distinct_counts_do_not_disturb_each_other(cluster, datasource):
    visits = [(D1, "Oslo"), (D1, "Lima"), (D1, "Oslo"), (D2, "Oslo")]
    cluster.load(inline_spec(datasource, [{"ts": day, "city": city} for day, city in visits]))
    count = "COUNT(DISTINCT CASE WHEN __time {} TIMESTAMP '2024-03-02 00:00:00' THEN city END)"
    before, after = count.format("<"), count.format(">=")
    for counts, expected in [(f"{before}, {after}", [2, 1]), (before, [2]), (after, [1])]:
        assert rows(cluster, f"SELECT {counts} FROM {datasource}") == [expected]


def test_only_the_final_total_of_a_sum_is_judged(cluster, datasource):
    cluster.load(inline_spec(datasource, [{"ts": D1, "n": 2**63 - 1}, {"ts": D1, "n": 1}]))
    reply = cluster.request("POST", SQL, {"query": f"SELECT SUM(n) AS total FROM {datasource}"})
    assert reply.status == 400 and '"SUM(n) AS total" overflows' in reply.json()["errorMessage"]

    # Each case has the three values in another order, in one segment or spread over three.
    layouts = [[D1, D2, D3], [f"2024-03-01T0{hour}:00:00Z" for hour in range(3)]]
    cases = list(itertools.product(layouts, itertools.permutations([2**63 - 1, 1, -1])))
    lines = [{"ts": t, "k": k, "n": n} for k, case in enumerate(cases) for t, n in zip(*case, strict=True)]
    cluster.load(inline_spec(datasource, lines))
    assert rows(cluster, f"SELECT SUM(n) FROM {datasource} GROUP BY k") == [[2**63 - 1]] * len(cases)
    for k in range(len(cases)):
        assert rows(cluster, f"SELECT SUM(n) FROM {datasource} WHERE k = {k}") == [[2**63 - 1]]


def test_rows_can_be_ordered_by_anything(cluster, datasource):
    cluster.load(inline_spec(datasource, [{"ts": day, "n": n} for day, n in [(D1, 5), (D2, 9), (D3, 7)]]))
    for order, expected in [("n DESC LIMIT 2", [9, 7]), ("n DESC", [9, 7, 5]), ("ABS(n - 7), -n", [7, 9, 5])]:
        assert rows(cluster, f"SELECT n FROM {datasource} ORDER BY {order}") == [[n] for n in expected]


def test_a_time_zone_holds_from_grouping_to_the_result(cluster, datasource):
    cluster.load(
        inline_spec(datasource, [{"ts": f"2024-03-01T{time}Z", "n": 1} for time in ("14:59:59", "15:00:00")])
    )
    query = f"SELECT FLOOR(__time TO DAY), COUNT(*) FROM {datasource} GROUP BY 1"
    assert rows(cluster, query, context={"sqlTimeZone": "Asia/Seoul"}) == [
        ["2024-03-01T00:00:00.000+09:00", 1],
        ["2024-03-02T00:00:00.000+09:00", 1],
    ]


def test_a_filter_picks_rows_and_grouping_uses_all_their_values(cluster, datasource):
    cluster.load(inline_spec(datasource, [{"ts": D1, "tags": ["a", "b"], "k": "x"}]))
    source = f"FROM {datasource} WHERE tags = 'a'"
    assert sorted(rows(cluster, f"SELECT tags, k, COUNT(*) {source} GROUP BY 1, 2")) == [
        ["a", "x", 1],
        ["b", "x", 1],
    ]
    assert sorted(rows(cluster, f"SELECT tags, COUNT(*) {source} GROUP BY 1")) == [["a", 1], ["b", 1]]


def test_rows_are_merged_only_when_asked(cluster, datasource):
    spec = inline_spec(datasource, [{"ts": D1, "k": "x"}] * 3)
    schema = spec["spec"]["dataSchema"]
    del schema["granularitySpec"]["rollup"]
    cluster.load(spec)
    assert rows(cluster, f"SELECT COUNT(*) FROM {datasource}") == [[3]]
    schema["granularitySpec"]["rollup"] = True
    schema["metricsSpec"] = [{"type": "count", "name": "c"}]
    cluster.load(spec)
    assert rows(cluster, f"SELECT COUNT(*), SUM(c) FROM {datasource}") == [[1, 3]]


def start_reading(cluster, query, result_format, **context):
    """The response, after its first bytes."""
    connection = cluster.connect()
    request = {"query": query, "resultFormat": result_format, "context": context}
    connection.request(
        "POST", SQL, json.dumps(request), {"Content-Type": "application/json", "Connection": "close"}
    )
    response = connection.getresponse()
    assert response.status == 200 and response.read(1000)
    return response


def test_a_reply_that_fails_midway_cannot_pass_for_whole(up, tmp_path):
    """The reply is far longer than all the buffers on its way, so the historical is needed to the end."""
    cluster = up(allow_local=[tmp_path], memory="256M", spill_limit=1)
    load_words(cluster, "t", tmp_path, 400_000, [D1])
    query = "SELECT RPAD(u, 250, '.') FROM t"
    for stop, context in [(cluster.pause, {"timeout": 3000}), (cluster.kill, {})]:
        cluster.resume("historical-1")
        responses = [start_reading(cluster, query, name, **context) for name in FORMATS]
        stop("historical-1")
        for response in responses:
            with response, pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
                while response.read(1 << 20):
                    pass


def peak_memory(pid):
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))


@pytest.mark.unsanitized
def test_a_slow_reader_gets_every_row_from_servers_that_do_not_hold_them(up, tmp_path):
    cluster = up(allow_local=[tmp_path])
    load_words(cluster, "t", tmp_path, 400_000, [D1])
    with start_reading(cluster, "SELECT RPAD(u, 1000, '.') FROM t", "csv") as response:
        # Meanwhile the stalled query has time to run ahead, if anything lets it.
        for _ in range(5):
            assert rows(cluster, "SELECT COUNT(DISTINCT u) FROM t") == [[400_000]]
        size = 1000 + sum(map(len, iter(lambda: response.read(1 << 20), b"")))
    assert size == 400_000 * 1001 + 1
    assert max(peak_memory(cluster.pid(name)) for name in ["broker", "historical-1"]) < size / 2


@pytest.mark.parametrize(
    ("count", "memory"), [(600_000, "16M"), pytest.param(5_000_000, "48M", marks=pytest.mark.slow)]
)
def test_groups_beyond_memory_go_by_way_of_disk(nodes, tmp_path, count, memory):
    nodes.start("coordinator", replicas=1)
    nodes.start("overlord", allow_local=[tmp_path])
    historicals = [nodes.start("historical", memory=memory, threads=2) for _ in range(2)]
    broker = nodes.start("broker", memory=memory, threads=2)
    load_words(broker, "t", tmp_path, count, [D1, D2])
    query = "SELECT u || '.' AS word, COUNT(*) FROM t GROUP BY 1"
    lines = broker.request("POST", SQL, {"query": query, "resultFormat": "csv"}, timeout=300).text.split()
    assert len(lines) == count and set(lines) == {f"u{number}.,2" for number in range(count)}
    assert "spilledBytes" in broker.sql(f"EXPLAIN ANALYZE {query}")[0]["PLAN"]

    cramped = nodes.start("broker", memory=memory, threads=2, spill_limit="1M")
    message = cramped.request("POST", SQL, {"query": query}).json()["errorMessage"]
    assert "spill-limit" in message and cramped.url.removeprefix("http://") in message
    assert [path for node in [broker, cramped, *historicals] for path in node.dir.rglob("spill-*")] == []
