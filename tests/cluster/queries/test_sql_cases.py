"""Runs the cases in tests/sql/*.sql on the tables of tests/sql/tables.json. Empty lines separate cases:

-- a comment
SELECT ...               the query, on any number of lines
with {"header": true}    further keys of the request, if any
=> [1, "a"]              each row of the result, in order
!! NAME: TEXT            or the error's name, and a part of its message
"""

import json

import pytest

from harness import REPOSITORY, Cluster, task_spec

CASES = REPOSITORY / "tests/sql"


def load_tables(cluster):
    for name, table in json.loads((CASES / "tables.json").read_text()).items():
        rows = [dict(zip(["ts", *table["columns"]], row, strict=True)) for row in table["rows"]]
        source = {"type": "inline", "data": "\n".join(map(json.dumps, rows))}
        cluster.load(task_spec(name, source, table["columns"]))


@pytest.fixture(scope="module")
def loaded(build, tmp_path_factory):
    """loaded(legacy) is a cluster in that null mode that has only these tables."""
    clusters = {}

    def get(legacy):
        if legacy not in clusters:
            settings = {"historicals": 2, "replicas": 1, "use_default_value_for_null": str(legacy).lower()}
            clusters[legacy] = Cluster(build, tmp_path_factory.mktemp("sql"), **settings)
            load_tables(clusters[legacy].start())
        return clusters[legacy]

    yield get
    assert [crash for cluster in clusters.values() for crash in cluster.close()] == []


def check(cluster, case):
    """What is wrong, or None."""
    parts = {"--": [], "with": [], "=>": [], "!!": [], "query": []}
    for line in case.splitlines():
        mark, _, rest = line.partition(" ")
        parts.get(mark, parts["query"]).append(rest if mark in parts else line)
    request = {"query": "\n".join(parts["query"]), "resultFormat": "array"}
    reply = cluster.request("POST", "/druid/v2/sql", request | json.loads("".join(parts["with"]) or "{}"))
    answer = reply.json()
    if parts["!!"]:
        name, _, text = parts["!!"][0].partition(": ")
        right = reply.status == 400 and answer["error"] == name and text in answer["errorMessage"]
    else:  # As text, so that 1, 1.0 and true differ.
        right = json.dumps(answer) == json.dumps([json.loads(row) for row in parts["=>"]])
    return None if right else f"{case}\ngave {reply.status} {reply.text}"


@pytest.mark.parametrize("name", sorted(path.stem for path in CASES.glob("*.sql")))
def test_cases(loaded, name):
    cluster = loaded(name.startswith("legacy"))
    cases = (CASES / f"{name}.sql").read_text().strip().split("\n\n")
    if failures := [failure for case in cases if (failure := check(cluster, case))]:
        pytest.fail("\n\n".join(failures), pytrace=False)
