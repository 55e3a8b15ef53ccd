"""A cluster whose slots and memory are taken, by long queries or by readers that are slow."""

import contextlib
import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import inline_spec, wait_until

SQL = "/druid/v2/sql"
ROW_COUNT = 2000
# Far longer than all the buffers on its way.
EXPORT = "SELECT RPAD(CAST(n AS VARCHAR), 19999, '.') FROM t"
ENDLESS = "SELECT MOD(a.n, 2), SUM(a.n * b.n + c.n * d.n) FROM t a, t b, t c, t d GROUP BY 1"
SHORT = "SELECT MOD(n, 2) odd, COUNT(*) n FROM t GROUP BY 1 ORDER BY 1"
SHORT_ROWS = [{"odd": 0, "n": ROW_COUNT // 2}, {"odd": 1, "n": ROW_COUNT // 2}]


@pytest.fixture
def loaded(up):
    def make(**settings):
        cluster = up(**settings)
        cluster.load(inline_spec("t", [{"ts": "2024-03-01", "n": n} for n in range(ROW_COUNT)]))
        return cluster

    return make


@contextlib.contextmanager
def asked(cluster, query, **context):
    """The connection, on which nothing has been read."""
    with contextlib.closing(cluster.connect()) as connection:
        body = {"query": query, "resultFormat": "csv", "context": context}
        connection.request("POST", SQL, json.dumps(body), {"Content-Type": "application/json"})
        yield connection


def open_files(pid):
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            yield str(link.readlink())


def used_bytes(cluster, name):
    return cluster.node(name).metrics()["henge_memory_used_bytes"]


def test_queries_queue_and_then_get_429(loaded):
    cluster = loaded(query_slots=1, queue_wait="1s", spill_limit=1)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(cluster.sql, ["SELECT 1 AS n"] * 16)) == [[{"n": 1}]] * 16

    with asked(cluster, EXPORT) as holder, holder.getresponse() as answer:
        assert answer.status == 200
        refused = cluster.request("POST", SQL, {"query": "SELECT 1"})
        assert (refused.status, refused.json()["error"]) == (429, "Query capacity exceeded")
        assert "query-slots" in refused.text and refused.headers["Retry-After"] == "1"
        assert cluster.request("POST", SQL, {"query": "SELECT 1", "context": {"timeout": 1}}).status == 504
        assert cluster.is_ready()
    assert cluster.sql(SHORT) == SHORT_ROWS


def test_a_stalled_reader_holds_nothing_and_still_gets_every_row(loaded):
    cluster = loaded(query_slots=1, queue_wait="1m")
    with asked(cluster, EXPORT) as holder, holder.getresponse() as answer:
        assert cluster.sql(SHORT) == SHORT_ROWS
        wait_until(
            lambda: used_bytes(cluster, "historical-1") == 0 and used_bytes(cluster, "broker") < 200_000
        )
        assert sorted(answer.read().decode().split()) == sorted(f"{n:.<19999}" for n in range(ROW_COUNT))
    wait_until(lambda: used_bytes(cluster, "broker") == 0)


def test_a_reader_gets_every_row_of_more_than_the_disk_may_hold(loaded):
    cluster = loaded(spill_limit="8M")
    with asked(cluster, EXPORT) as holder, holder.getresponse() as answer:
        wait_until(lambda: any("(deleted)" in name for name in open_files(cluster.pid("broker"))))
        assert sorted(answer.read().decode().split()) == sorted(f"{n:.<19999}" for n in range(ROW_COUNT))


def test_without_room_on_disk_a_stalled_reader_loses_its_query(loaded):
    cluster = loaded(query_slots=1, queue_wait="1m", spill_limit=1, client_timeout="500ms")
    with asked(cluster, EXPORT) as holder, holder.getresponse() as answer:
        assert cluster.sql(SHORT) == SHORT_ROWS
        with pytest.raises(http.client.IncompleteRead):
            answer.read()
    assert "client-timeout" in cluster.log("broker")


def test_a_query_that_leaves_a_spare_slot_keeps_its_own_timeout(loaded):
    cluster = loaded(query_slots=8, queue_wait="5m")

    def size_of_export(_):
        with asked(cluster, f"{EXPORT} WHERE n < 500") as connection:
            return len(connection.getresponse().read())

    with ThreadPoolExecutor(24) as pool:
        assert set(pool.map(size_of_export, range(24))) == {500 * 20_000 + 1}


def test_short_queries_pass_long_ones_that_hold_the_slots(loaded):
    cluster = loaded(query_slots=8, queue_wait="500ms", spill_limit=1)
    with contextlib.ExitStack() as stack:
        for _ in range(7):
            assert (
                stack.enter_context(stack.enter_context(asked(cluster, EXPORT)).getresponse()).status == 200
            )
        wait_until(lambda: cluster.request("POST", SQL, {"query": SHORT}).json() == SHORT_ROWS)
        for query in (EXPORT, ENDLESS, "INSERT INTO t SELECT * FROM t PARTITIONED BY DAY"):
            refused = cluster.request("POST", SQL, {"query": query})
            assert refused.status == 429 and "all 8 of the broker's query-slots" in refused.text
    assert cluster.sql(SHORT) == SHORT_ROWS


@pytest.mark.parametrize(
    "table", ["t", "(SELECT n FROM t UNION ALL SELECT n FROM t WHERE n < 0)"], ids=["historical", "broker"]
)
def test_short_queries_pass_a_long_one_that_holds_the_only_place_in_memory(loaded, table):
    cluster = loaded(memory="256M", threads=16, spill_limit=1)
    holding = f"SELECT RPAD(CAST(n AS VARCHAR), 19999, '.') FROM (SELECT n FROM {table} GROUP BY 1)"
    large = f"SELECT COUNT(DISTINCT a.n * {ROW_COUNT} + b.n) FROM {table} a, {table} b WHERE a.n < 300"

    def status_of(query):
        return cluster.request("POST", SQL, {"query": query, "context": {"timeout": 1000}}).status

    with contextlib.ExitStack() as waiting:
        with asked(cluster, holding) as holder, holder.getresponse():
            wait_until(lambda: status_of(SHORT.replace("FROM t", f"FROM {table}")) == 200)
            waiter = waiting.enter_context(asked(cluster, large))
            assert status_of(large) == 504
        assert waiter.getresponse().read().split() == [str(300 * ROW_COUNT).encode()]
