"""Random queries on a large table give DuckDB's answers."""

import importlib.util
import itertools

import pytest


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("seed", "row_count", "query_count", "historicals", "nulls", "isa", "memory"),
    [
        (1, 240_000, 96, 2, "sql", "avx512", "512M"),
        slow(2, 600_000, 72, 1, "sql", "avx512", "1G"),
        slow(3, 600_000, 72, 3, "legacy", "avx512", "64M"),
        slow(4, 600_000, 72, 3, "sql", "avx2", "1G"),
        slow(5, 600_000, 72, 1, "legacy", "avx2", "1G"),
        slow(6, 600_000, 72, 1, "sql", "baseline", "64M"),
        slow(7, 600_000, 72, 3, "legacy", "baseline", "1G"),
    ],
)
def test_answers_are_those_of_duckdb(
    up, need, tmp_path, seed, row_count, query_count, historicals, nulls, isa, memory
):
    need(importlib.util.find_spec("duckdb"), "duckdb from PyPI")
    large = importlib.import_module("differential.large")
    legacy = nulls == "legacy"
    settings = {"replicas": 1, "allow_local": [tmp_path], "use_default_value_for_null": str(legacy).lower()}
    cluster = up(historicals=historicals, isa=isa, memory=memory, **settings)
    reference = large.Reference(seed, row_count, legacy)
    reference.load_into(cluster, tmp_path)
    found = (reference.difference(cluster, text) for text in large.queries(seed, query_count))
    if differences := list(itertools.islice(filter(None, found), 20)):
        pytest.fail("\n\n".join(differences), pytrace=False)
