"""Asks clusters and SQLite the same random queries, and tells where they differ."""

import collections
import contextlib
from datetime import UTC, datetime, timedelta
from random import Random

from differential.queries import Queries
from differential.reference import answer, open_reference
from differential.tables import make_tables, write_inputs

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def as_in_sqlite(kind, value):
    if kind == "time" and value is not None:
        return (datetime.fromisoformat(value) - EPOCH) // timedelta(milliseconds=1)
    return value


def difference(query, reply, expected):
    """None if there is none. Numbers must agree exactly."""
    if reply.status != 200:
        return f"HTTP {reply.status}: {reply.text}"
    kinds = [column.kind for column in query.columns]
    rows = [tuple(map(as_in_sqlite, kinds, row)) for row in reply.json()]
    if rows == expected:
        return None
    found, wanted = collections.Counter(rows), collections.Counter(expected)
    if found != wanted:
        return (
            f"{len(rows)} rows for {len(expected)}; "
            f"only Henge: {list(found - wanted)[:3]}; only SQLite: {list(wanted - found)[:3]}"
        )
    return "the same rows in another order" if query.ordered else None


def run_trial(clusters, folder, seed, legacy, query_count, large_rows):
    """Yields each difference. `clusters` maps names to Apis that may read `folder`."""
    random = Random(seed)
    tables = make_tables(random, f"seed{seed}", large_rows)
    specs = write_inputs(tables, folder)
    for cluster in clusters.values():
        for task in [cluster.submit(spec) for spec in specs]:
            status = cluster.wait_for_task(task, timeout=300)
            assert status["status"] == "SUCCESS", status
    queries = Queries(random, legacy, tables)
    with contextlib.closing(open_reference(tables, legacy)) as reference:
        for number in range(query_count):
            expected = None
            while expected is None:
                query = queries.next()
                expected = answer(reference, query.text.sqlite)
            for name, cluster in clusters.items():
                body = {"query": query.text.henge, "resultFormat": "array"}
                try:
                    # A subquery that depends on two outer levels by <> meets every pair of their rows.
                    reply = cluster.request("POST", "/druid/v2/sql", body, timeout=290)
                    problem = difference(query, reply, expected)
                except TimeoutError:
                    problem = "no answer in time"
                if problem:
                    texts = f"{query.text.henge}\n  {query.text.sqlite}"
                    yield f"seed {seed}, query {number}, {name}: {problem}\n  {texts}"
                    break
