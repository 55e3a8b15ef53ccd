"""The benchmark runs, on few rows, and its check of the answers can fail."""

import importlib.util
import os
import subprocess
import sys
from datetime import datetime
from xml.etree import ElementTree

import pytest

from bench.answers import agree, digest
from bench.routes import ROUTES
from bench.workloads import WORKLOADS
from bench.workloads.extremes import EXTREMES
from bench.workloads.recipe import Query
from bench.workloads.shapes import SHAPES
from harness import REPOSITORY
from harness.browser import can_run_browser


def run_bench(build, need, folder, *options):
    need(all(map(importlib.util.find_spec, ("duckdb", "chdb"))), "DuckDB and chDB from PyPI")
    quickly = ["--rows=30000", "--rounds=1", "--crowd-seconds=0.05"]
    command = [sys.executable, "-m", "bench", "--build", build.folder, "--cache", folder, *quickly, *options]
    env = os.environ | {"PYTHONPATH": f"{REPOSITORY}/tests:{REPOSITORY}/tests/cluster"}
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[] if name == "events" else pytest.mark.slow) for name in WORKLOADS]
)
def test_every_answer_is_the_peers(build, need, tmp_path, name):
    chart = tmp_path / "chart.svg"
    tables = run_bench(build, need, tmp_path, "--parts=queries", "--workloads", name, "--chart", chart)
    labels = {element.text for element in ElementTree.parse(chart).iter()}
    assert all(f"| {query.name} " in tables and query.name in labels for query in WORKLOADS[name].queries)


@pytest.mark.slow
def test_the_other_parts_print_their_tables(build, need, tmp_path):
    parts = ["lightness", "loads", "scaling"]
    tables = run_bench(build, need, tmp_path, "--workloads=events", "--parts", *parts)
    assert all(text in tables for text in ("to ready", "events, csv", "3 historicals"))


@pytest.mark.slow
def test_every_shape_and_route_gives_duckdbs_answers(build, need, tmp_path):
    need(can_run_browser(), "Chromium and Selenium")
    tables = run_bench(build, need, tmp_path, "--shrink=100", "--parts", "shapes", "interfaces")
    assert all(unit in tables for unit, _ in SHAPES.values())
    assert all(f"| {route} " in tables for route in ROUTES)


def test_a_digest_tells_values_apart_and_not_their_formats():
    rows = [(datetime(2024, 3, 1), "a", 1, 0.5), (datetime(2024, 3, 2), "b", 2, 3.0)]
    as_text = [("2024-03-02T00:00:00.000Z", "b", "2", "3"), ("2024-03-01 00:00:00", "a", "1", "0.5")]
    assert digest(rows) == digest(as_text)
    swapped = [(*rows[0][:3], 3.0), (*rows[1][:3], 0.5)]
    assert all(digest(wrong) != digest(rows) for wrong in (rows[:1], swapped, [rows[0], rows[0]]))


@pytest.mark.slow
def test_every_request_near_a_limit_is_answered(build, need, tmp_path):
    table = run_bench(build, need, tmp_path, "--parts=limits", "--shrink=1000")
    assert all(f"| {name} " in table for name in EXTREMES)


def test_only_rounding_order_and_ties_at_the_cut_may_differ():
    grouped, ranked = Query("grouped", ""), Query("ranked", "", ranked_by=1)
    rows = [("a", 9, 0.3), ("b", 5, 1.0), ("c", 5, 2.0)]
    assert agree(grouped, [rows[2], rows[1], ("a", 9, 0.1 + 0.2)], rows)
    assert agree(ranked, [rows[0], rows[2], ("d", 5, 7.0)], rows)
    for wrong in (rows[:2], [*rows, rows[2]], [("a", 9, 0.31), *rows[1:]], [("z", 9, 0.3), *rows[1:]]):
        assert not agree(grouped, wrong, rows) and not agree(ranked, wrong, rows)
    assert not agree(ranked, rows[::-1], rows)
