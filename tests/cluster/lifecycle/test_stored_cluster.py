"""A cluster that an earlier build wrote starts, answers and takes more data."""

import shutil
import struct

import pytest

from harness import Cluster, stored_tables
from harness.stored_tables import FIXTURE, RULES, SKETCHED, choice_columns, choice_rows, scan, spec_of


def as_stored(rows):
    """A float is printed with only the digits that tell it from other floats."""

    def stored(name, value):
        return struct.pack("f", value) if name.startswith("float_") and value is not None else value

    return [{name: stored(name, value) for name, value in row.items()} for row in rows]


@pytest.fixture
def cluster(start, tmp_path):
    (tmp_path / "input").mkdir()
    cluster = start(Cluster, allow_local=[tmp_path / "input"])
    shutil.copytree(FIXTURE, cluster.dir)
    return cluster.start()


def test_its_declarations_documents_and_sketches_still_hold(cluster):
    def ask(text):
        return cluster.sql(text, resultFormat="array")

    assert ask("SELECT * FROM keyed ORDER BY k") == [[1, True], [2, None]]
    repeated = cluster.request("POST", "/druid/v2/sql", {"query": "INSERT INTO keyed VALUES (2, FALSE)"})
    assert "primary key" in repeated.json()["errorMessage"]
    assert cluster.get("/druid/coordinator/v1/rules/keyed")[0].items() >= RULES[0].items()
    assert ask("SELECT LOOKUP('NO', 'names')") == [["Norway"]]
    assert ask("SELECT list, tree FROM nested WHERE JSON_VALUE(tree, '$.a.b' RETURNING DOUBLE) = 2.5") == [
        ["[1,null]", '{"a":{"b":2.5},"c":["x"]}']
    ]

    estimates = "SELECT APPROX_COUNT_DISTINCT(hll), APPROX_COUNT_DISTINCT(theta) FROM sketched"
    stored = ask(estimates)
    assert stored[0] == pytest.approx([4400, 4400], rel=0.05)
    assert ask("SELECT APPROX_QUANTILE_DS(quantiles, 0.5) FROM sketched") == [[0]]
    cluster.sql(SKETCHED)  # the same values must hash as they did
    assert ask(estimates) == stored


def test_the_stored_cluster_still_reads(cluster, tmp_path):
    tables = stored_tables.expected()
    for name, rows in tables.items():
        assert as_stored(scan(cluster, name)) == as_stored(rows)

    rows = tables["auto"]
    by_page_index = {"type": "selector", "dimension": "id", "value": rows[-1]["id"]}
    by_bitmap = {"type": "selector", "dimension": "tags", "value": "a"}
    assert scan(cluster, "auto", filter=by_page_index) == rows[-15:]
    assert scan(cluster, "auto", filter=by_bitmap) == rows[::10_000]

    cluster.load(spec_of("choices", choice_columns(), choice_rows(3, 5), tmp_path / "input", append=True))
    assert as_stored(scan(cluster, "choices")) == as_stored(tables["choices"] + choice_rows(3, 5))
