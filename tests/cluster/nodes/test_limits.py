"""Past each stated limit of queries and loads, the refusal names it. Those of HTTP are in test_http.py."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import inline_spec
from harness.api import TASKS
from harness.loads import ALL_TIME, CSV, D1, D1_MS, Gate, failure_of, inline, local, refusal_of, spec_for

ONE_ROW = {"type": "inline", "columnNames": ["s"], "columnTypes": ["STRING"], "rows": [["a"]]}


def counting(**parts):
    query = {"queryType": "timeseries", "dataSource": ONE_ROW, "intervals": ALL_TIME, "granularity": "all"}
    return query | {"aggregations": [{"type": "count", "name": "n"}]} | parts


def negated(times):
    return {"type": "not", "field": negated(times - 1)} if times else {"type": "true"}


def among(count):
    return {"type": "in", "dimension": "s", "values": [""] * count}


def counts(count):
    return [{"type": "count", "name": f"n{number}"} for number in range(count)]


def matching(pattern):
    return {"type": "expression", "expression": f"regexp_like(repeat(s, 50) + 'b', '{pattern}')"}


@pytest.mark.parametrize(
    ("within", "beyond", "limit"),
    [
        (lambda: counting(filter=negated(198)), lambda: counting(filter=negated(199)), "limit of 200 levels"),
        (
            lambda: counting(aggregations=counts(19_990)),
            lambda: counting(aggregations=counts(20_001)),
            "limit of 20000 columns",
        ),
        (
            lambda: counting(filter=among(100_000)),
            lambda: counting(filter=among(2_000_000)),
            "limit of 2000000 parts",
        ),
        (
            lambda: counting(filter=matching("a+$")),
            lambda: counting(filter=matching("^(a|aa)+$")),
            "limit of 5000000 steps",
        ),
    ],
    ids=["nesting", "columns", "in list", "regex work"],
)
def test_a_query_past_a_limit_is_refused(cluster, within, beyond, limit):
    cluster.query(within())
    reply = cluster.request("POST", "/druid/v2", beyond())
    assert reply.status == 400 and limit in reply.text


def test_a_load_has_only_so_many_columns(cluster, datasource):
    row = {"ts": D1} | {f"c{number}": 1 for number in range(4097)}
    assert "limit of 4096" in refusal_of(cluster, inline_spec(datasource, [row]))


def test_a_line_may_be_only_so_long(cluster, datasource, tmp_path):
    (tmp_path / "long.csv").write_text(f"ts,s\n{D1},{'x' * (17 << 20)}\n")
    spec = spec_for(datasource, local(tmp_path / "long.csv"), {"s": "string"}, CSV)
    assert "limit of 16 MiB" in failure_of(cluster, spec)


def test_a_load_has_only_so_many_chunks(cluster, datasource):
    rows = inline("ts,n\n" + "".join(f"{D1_MS + number * 1000},1\n" for number in range(100_001)))
    spec = spec_for(datasource, rows, {"n": "long"}, CSV, granularity="SECOND", timestamp=("ts", "millis"))
    assert "limit of 100000" in failure_of(cluster, spec)


def test_a_task_behind_many_blocked_ones_starts(up):
    with Gate() as gate:
        cluster = up(allow_hosts=gate.host)
        cluster.load(inline_spec("t", [{"ts": D1, "n": 1}]))
        cluster.submit(gate.spec("t", 1))
        source = {"type": "druid", "dataSource": "t", "interval": ALL_TIME[0]}
        copy = spec_for("copy", source, {"n": "long"}, timestamp=("__time", "millis"), append=True)
        del copy["spec"]["ioConfig"]["inputFormat"]
        blocked = [cluster.submit(copy) for _ in range(40)]
        cluster.load(inline_spec("other", [{"ts": D1, "n": 1}]))
        assert cluster.task_status(blocked[0])["runnerStatusCode"] == "WAITING"
        gate.opened.set()
        assert {cluster.wait_for_task(task)["status"] for task in blocked} == {"SUCCESS"}


@pytest.mark.slow
def test_only_so_many_tasks_may_queue(up):
    with Gate() as gate, ThreadPoolExecutor(16) as pool:
        overlord, spec = up(allow_hosts=gate.host).node("overlord"), gate.spec("t", 1)
        tasks = list(pool.map(overlord.submit, [spec] * 10_000))
        refused = overlord.request("POST", TASKS, spec)
        assert refused.status == 429 and "limit of 10000 tasks" in refused.text
        overlord.post(f"{TASKS}/{tasks[-1]}/shutdown")
        overlord.submit(spec)
