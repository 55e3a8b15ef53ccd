"""A job from end to end on the Compose cluster: messy exports in its S3 are loaded, a dashboard gets DuckDB's
answers, a day is corrected, and a historical is added and one killed. TEST_JOB_ROWS sets the size."""

import contextlib
import importlib.util
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import wait_until
from harness.compose import Compose, docker

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

ROW_COUNT = int(os.environ.get("TEST_JOB_ROWS", "200000"))
STRAY_ROWS_PER_DAY = {"eu": 1, "us": 0, "app": 1, "store": 0}
CORRECTED_DAY = "__time >= TIMESTAMP '2024-03-15 00:00:00' AND __time < TIMESTAMP '2024-03-16 00:00:00'"

# Both engines take these texts. Sums are of cents, so that their order does not matter.
CENTS = 'SUM(CAST(ROUND("Amount (€)" * 100) AS BIGINT))'
TOTALS = f"SELECT source, COUNT(*), {CENTS} FROM orders GROUP BY 1 ORDER BY 1"
DASHBOARD = [
    TOTALS,
    f"""SELECT EXTRACT(DAY FROM __time), EXTRACT(HOUR FROM __time), COUNT(*), {CENTS},
        SUM(EXTRACT(SECOND FROM __time)) FROM orders GROUP BY 1, 2 ORDER BY 1, 2""",
    'SELECT City, COUNT("select"), SUM("select") FROM orders GROUP BY 1 ORDER BY 1 NULLS FIRST',
    "SELECT Note, COUNT(*) FROM orders GROUP BY 1 ORDER BY 1 NULLS FIRST",
    'SELECT "Coupon %", COUNT(*), MAX("Amount (€)") FROM orders GROUP BY 1 ORDER BY 1 NULLS FIRST',
    f'SELECT "customer.id", {CENTS} FROM orders GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10',
    f'SELECT source, COUNT(DISTINCT "customer.id") FROM orders WHERE {CORRECTED_DAY} GROUP BY 1 ORDER BY 1',
    """SELECT "Order ID", "Zip/Postal", "Amount (€)" FROM orders
       WHERE "Zip/Postal" LIKE '00%' AND City = '서울' ORDER BY 1 DESC LIMIT 20""",
]

COPY_TO_S3 = """
s3() {
    curl --silent --show-error --fail-with-body --aws-sigv4 aws:amz:us-east-1:s3 "$@" \\
        --user "$(</secrets/s3-access-key):$(</secrets/s3-secret-key)" \\
        --header x-amz-content-sha256:UNSIGNED-PAYLOAD
}
s3 -X PUT http://seaweedfs:8333/exports && cd /input/first &&
    for file in */*; do s3 -T "$file" "http://seaweedfs:8333/exports/${file// /%20}" || exit; done
"""


def answer(cluster, query):
    return cluster.post("/druid/v2/sql", {"query": query, "resultFormat": "array"}, timeout=600)


def expected(exports, query):
    return [list(row) for row in exports.reference.execute(query).fetchall()]


def check_dashboard(cluster, exports):
    for query in DASHBOARD:
        assert answer(cluster, query) == expected(exports, query), query


def henge(cluster, *arguments):
    return cluster.compose("exec", "-T", "overlord", "henge", *arguments)


def load(cluster, folder, datasource, day_count):
    for source, stray_count in STRAY_ROWS_PER_DAY.items():
        options = [f"--datasource={datasource}", "--append", f"--max-rejected={stray_count * day_count}"]
        henge(cluster, "load", f"{folder}/{source}", *options)


@contextlib.contextmanager
def watched(cluster, states):
    """Every answer to TOTALS meanwhile is one of `states`, in their order, and the last is the last."""
    done = threading.Event()

    def keep_asking():
        seen, is_last = [], False
        while not is_last:
            is_last = done.wait(0.05)
            seen.append(states.index(answer(cluster, TOTALS)))
        return seen

    with ThreadPoolExecutor(1) as pool:
        client = pool.submit(keep_asking)
        try:
            yield
        finally:
            done.set()
        seen = client.result()
    assert seen == sorted(seen) and seen[-1] == len(states) - 1


def correct_a_day(cluster, exports):
    before = expected(exports, TOTALS)
    exports.reference.execute(f"DELETE FROM orders WHERE {CORRECTED_DAY} AND City = 'Köln'")
    exports.reference.execute(f'UPDATE orders SET "Amount (€)" = 9.99 WHERE {CORRECTED_DAY} AND "select" = 1')
    exports.write_day(cluster.input / "corrected", 15)
    with watched(cluster, [before, expected(exports, TOTALS)]):
        load(cluster, "/input/corrected", "corrected", 1)
        henge(cluster, "sql", f"REPLACE INTO orders OVERWRITE WHERE {CORRECTED_DAY} SELECT * FROM corrected")
        henge(cluster, "sql", "DROP TABLE corrected")


def add_and_kill_a_historical(cluster, exports):
    [first] = cluster.containers("historical")
    scarce = "SELECT COUNT(*) FROM sys.segments WHERE is_active = 1 AND num_replicas < 2"
    with watched(cluster, [expected(exports, TOTALS)]):
        cluster.up(historical=2)
        wait_until(lambda: answer(cluster, scarce) == [[0]], "a second replica of every segment", 600)
        docker("rm", "--force", first.id)


def test_messy_exports_give_the_answers_of_duckdb_throughout(start, need, image):
    need(importlib.util.find_spec("duckdb"), "duckdb from PyPI")
    shop = importlib.import_module("harness.exports")
    cluster = start(lambda _, folder: Compose("2", image, folder)).up()
    exports = shop.Exports(ROW_COUNT)
    for day in shop.DAYS:
        exports.write_day(cluster.input / "first", day)
    cluster.containers("overlord")[0].shell(COPY_TO_S3)
    load(cluster, "s3://exports", "orders", len(shop.DAYS))
    check_dashboard(cluster, exports)
    correct_a_day(cluster, exports)
    check_dashboard(cluster, exports)
    add_and_kill_a_historical(cluster, exports)
    check_dashboard(cluster, exports)
