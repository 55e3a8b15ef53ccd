"""`henge inspect`, on the stored cluster's files and on what a task has just written."""

import pytest

from harness import inline_spec
from harness.inspecting import inspect, table_of
from harness.stored_tables import FIXTURE, choice_columns


def largest_segment(ticket):
    return max(FIXTURE.glob(f"deep/segments/{ticket}/*/*.segment"), key=lambda path: path.stat().st_size)


CHOICES, AUTO = largest_segment(1), largest_segment(4)


def test_explicit_choices_are_shown(build):
    table = table_of(inspect(build, CHOICES))
    for column in choice_columns():
        shown = table[column["name"]]
        assert shown["Type"] == column["type"].upper()
        assert shown["Encoding"].split()[0] == column["encoding"]
        assert shown["Compression"] == column["compression"]
    assert (table["string_plain"]["Cardinality"], table["string_plain"]["Nulls"]) == ("7", "6")
    assert table["long_plain"]["Ratio"] == f"{8 * 40 / int(table['long_plain']['Bytes']):.1f}"


def test_automatic_choices_are_shown(build):
    report = inspect(build, AUTO)
    table = table_of(report)
    assert report.startswith("Rows      66000, sorted by time\nPages     2\n")
    assert table["id"]["Encoding"].startswith("auto (prefix+symbols, ids ")
    assert table["rare"]["Encoding"].endswith("sparse+decimal)")
    assert (table["id"]["Index"], table["tags"]["Index"]) == ("pages", "bitmaps")
    assert table["tags"]["Type"] == "STRING (multi-value)"


def test_a_segment_is_found_by_its_id_and_its_contents_listed(build, cluster, datasource):
    values = ["python", "python", ["java", "nodejs"], "java", "java", "nodejs", '\x1b"']
    cluster.load(
        inline_spec(datasource, [{"ts": f"2024-03-01T00:00:0{n}Z", "v": v} for n, v in enumerate(values)])
    )
    [segment_id] = cluster.get(f"/druid/coordinator/v1/datasources/{datasource}/segments")
    report = inspect(
        build, segment_id, "--dir", cluster.dir, "--column=v", "--dictionary", "--ids", "--bitmaps"
    )
    assert list(table_of(report)) == ["v"]
    dictionary, ids, bitmaps = (
        [line.strip() for line in part.splitlines()[1:]] for part in report.split("\n\n")[2:]
    )
    assert dictionary == [r'1 "\u001b\""', '2 "java"', '3 "nodejs"', '4 "python"']
    assert ids == ["0: [4]", "1: [4]", "2: [2, 3]", "3: [2]", "4: [2]", "5: [3]", "6: [1]"]
    assert bitmaps[1:] == ['2 "java": 2-4', '3 "nodejs": 2, 5', '4 "python": 0-1']


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:-1], "truncated segment file"),
        (lambda data: data[:20] + bytes([data[20] ^ 1]) + data[21:], "does not match its checksum"),
        (lambda data: data[:8] + b"\x63" + data[9:], "segment format 99 is newer than this release"),
        (lambda data: b"ts,n\n", "not a Henge segment file"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(build, tmp_path, change, message):
    path = tmp_path / "bad.segment"
    path.write_bytes(change(CHOICES.read_bytes()))
    result = build.run("henge", "inspect", path)
    assert (result.returncode, result.stdout) == (1, "")
    assert str(path) in result.stderr and message in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "needs FILE|SEGMENT_ID"),
        (["absent", "--dir", FIXTURE], '"absent" is neither a file nor the id of a segment'),
        ([AUTO, "--column", "tgas"], 'no column "tgas"'),
    ],
)
def test_a_wrong_argument_is_explained(build, arguments, message):
    result = build.run("henge", "inspect", *arguments)
    assert result.returncode and message in result.stderr
