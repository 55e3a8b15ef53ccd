"""Random queries give SQLite's answers, on one historical and on three, in both null modes."""

import importlib.util
import itertools

import pytest

SEVERAL_PAGES = 70_000
# Enough for a historical to scan with several threads.
SEVERAL_WORKERS = 270_000


@pytest.mark.apart
@pytest.mark.parametrize("legacy", [False, True], ids=["sql-nulls", "legacy-nulls"])
@pytest.mark.parametrize(
    ("seed", "query_count", "large_rows"),
    [
        (1, 250, SEVERAL_PAGES),
        *(pytest.param(seed, 2500, SEVERAL_PAGES, marks=pytest.mark.slow) for seed in range(2, 11)),
        pytest.param(11, 2500, SEVERAL_WORKERS, marks=pytest.mark.slow),
    ],
)
def test_answers_are_those_of_sqlite(up, need, tmp_path, legacy, seed, query_count, large_rows):
    need(importlib.util.find_spec("apsw"), "apsw from PyPI")
    from differential.trial import run_trial

    settings = {"replicas": 1, "allow_local": [tmp_path], "use_default_value_for_null": str(legacy).lower()}
    clusters = {f"{count} historicals": up(historicals=count, **settings) for count in [1, 3]}
    trial = run_trial(clusters, tmp_path, 2 * seed + legacy, legacy, query_count, large_rows)
    if differences := list(itertools.islice(trial, 20)):
        pytest.fail("\n\n".join(differences), pytrace=False)
