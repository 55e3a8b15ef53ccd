"""A few seconds of the soak test, and the proof that its checks can fail."""

import json
import random
from types import SimpleNamespace

import pytest

from harness.usage import Usage
from soak.tables import SQL, ChangingTable
from soak.trial import Plan, growths, run_soak


@pytest.mark.slow
@pytest.mark.unsanitized
def test_many_clients_get_right_answers_beside_loads(build, tmp_path):
    result = run_soak(
        build, tmp_path, Plan(seconds=4, clients=200, memory_mebibytes=512, rows=200_000, seed=1)
    )
    assert result.failures == []
    assert set(result.crowded.seconds) == {"small", "heavy", "slowly read"}
    assert result.crowded.others["loads"] and result.crowded.others["abandoned"]


def test_an_answer_that_is_stale_or_partial_is_wrong():
    table, chance, cluster = (
        ChangingTable(),
        random.Random(1),
        SimpleNamespace(load=lambda spec, timeout: None),
    )
    for _ in range(3):
        table.write(cluster, chance)
    question = next(each for each in iter(lambda: table.question(chance), None) if each.path == SQL)
    answers = [table.states[-1], table.states[-2], table.states[-1][1:]]
    assert [question.is_right(json.dumps(rows)) for rows in answers] == [True, False, False]


def test_growth_is_named():
    found = growths({"broker": Usage(10, 5, 100)}, {"broker": Usage(12, 5, 900)})
    assert found == ["the descriptors of the broker grew from 100 to 900"]
