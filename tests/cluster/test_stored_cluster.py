"""A cluster that an earlier build wrote starts, answers and takes more data."""

import shutil
import struct

import stored_tables
from harness import Cluster
from stored_tables import FIXTURE, choice_columns, choice_rows, scan, spec_of


def as_stored(rows):
    """A float is printed with only the digits that tell it from other floats."""

    def stored(name, value):
        return struct.pack("f", value) if name.startswith("float_") and value is not None else value

    return [{name: stored(name, value) for name, value in row.items()} for row in rows]


def test_the_stored_cluster_still_reads(start, tmp_path):
    (tmp_path / "input").mkdir()
    cluster = start(Cluster, allow_local=[tmp_path / "input"])
    shutil.copytree(FIXTURE, cluster.dir)
    cluster.start()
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
