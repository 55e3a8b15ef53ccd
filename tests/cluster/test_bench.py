"""The benchmark runs, on few rows, and its check of the answers can fail."""

import importlib.util
import os
import subprocess
import sys

import pytest

from bench.answers import agree
from bench.queries import QUERIES, Query
from harness import REPOSITORY


@pytest.mark.unsanitized
@pytest.mark.parametrize("table", ["events", pytest.param("ssb", marks=pytest.mark.slow)])
def test_every_answer_is_duckdbs(build, need, tmp_path, table):
    need(importlib.util.find_spec("duckdb"), "DuckDB from PyPI")
    options = ["--build", build.folder, "--cache", tmp_path, "--tables", table, "--rows=30000", "--rounds=1"]
    env = os.environ | {"PYTHONPATH": f"{REPOSITORY}/tests:{REPOSITORY}/tests/cluster"}
    result = subprocess.run(
        [sys.executable, "-m", "bench", *options], env=env, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert all(f"| {query.name} " in result.stdout for query in QUERIES if query.table == table)


def test_only_rounding_order_and_ties_at_the_cut_may_differ():
    grouped, ranked = Query("grouped", {}, ""), Query("ranked", {}, "", ranked_by=1)
    rows = [("a", 9, 0.3), ("b", 5, 1.0), ("c", 5, 2.0)]
    assert agree(grouped, [rows[2], rows[1], ("a", 9, 0.1 + 0.2)], rows)
    assert agree(ranked, [rows[0], rows[2], ("d", 5, 7.0)], rows)
    for wrong in (rows[:2], [*rows, rows[2]], [("a", 9, 0.31), *rows[1:]], [("z", 9, 0.3), *rows[1:]]):
        assert not agree(grouped, wrong, rows) and not agree(ranked, wrong, rows)
    assert not agree(ranked, rows[::-1], rows)
