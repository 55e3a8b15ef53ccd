"""The Parquet reader alone, through probe_parquet, on files that pyarrow writes or that are made by hand."""

import base64
import itertools
import json
import random
import struct
import uuid
from datetime import date, time
from decimal import Decimal

import pytest

from harness.parquet_by_hand import (
    BYTES,
    DATE,
    DECIMAL,
    DOUBLE,
    FIXED_BYTES,
    FLOAT,
    INT64,
    INTERVAL,
    KEY_VALUE,
    LIST,
    MAP,
    OPTIONAL,
    REPEATED,
    REQUIRED,
    TIMESTAMP_MICROS,
    UTF8,
    Column,
    column,
    dictionary_page,
    group,
    ints,
    leaf,
    levels,
    page,
    parquet_file,
    varint,
)


class Probe:
    def __init__(self, build, path):
        self.build, self.path = build, path

    def run(self, data, *options):
        self.path.write_bytes(data)
        return self.build.run("probe_parquet", *options, self.path)

    def read(self, data, *options):
        """Its rows and its totals."""
        result = self.run(data, *options)
        assert result.returncode == 0, result.stderr
        *rows, totals = json.loads("[" + result.stdout.rstrip("\n").replace("\n", ",") + "]")
        return rows, totals

    def values(self, data, *options):
        return [row["a"] for row in self.read(data, *options)[0]]

    def refusal(self, data, *options):
        result = self.run(data, *options)
        assert result.returncode == 1
        assert result.stderr.startswith("the.parquet: ")
        return result.stderr


@pytest.fixture
def probe(build, tmp_path):
    return Probe(build, tmp_path / "file")


def mixed_table(pa, count, seed=1):
    """A table with every physical type and nesting, and the rows that the reader should give for it."""
    draw = random.Random(seed)

    def maybe(value):
        return None if draw.random() < 0.2 else value

    def some(make):
        return maybe([maybe(make()) for _ in range(draw.randrange(4))])

    def word():
        return draw.choice(["", "a", "ab", "서울", "long " * 40]) + str(draw.randrange(50))

    point = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
    columns = {
        "row": (pa.int64(), itertools.count().__next__),
        "flag": (pa.bool_(), lambda: maybe(draw.random() < 0.5)),
        "small": (pa.int32(), lambda: maybe(draw.randrange(-(2**31), 2**31) >> draw.randrange(32))),
        "large": (pa.int64(), lambda: draw.randrange(-(2**63), 2**63) >> draw.randrange(7)),
        "single": (pa.float32(), lambda: maybe(draw.randrange(-999, 999) / 8)),
        "real": (pa.float64(), draw.random),
        "word": (pa.string(), lambda: maybe(word())),
        "unique": (pa.string(), lambda: f"id-{draw.getrandbits(40)}"),
        "fixed": (pa.binary(3), lambda: maybe(str(draw.randrange(100, 999)))),
        "absent": (pa.string(), lambda: None),
        "lists": (pa.list_(pa.list_(pa.int64())), lambda: some(lambda: some(lambda: draw.randrange(9)))),
        "points": (
            pa.list_(point),
            lambda: some(lambda: {"x": maybe(draw.randrange(9)), "tags": some(word)}),
        ),
        "point": (point, lambda: maybe({"x": maybe(1), "tags": some(word)})),
        "map": (
            pa.map_(pa.string(), pa.float64()),
            lambda: maybe(dict.fromkeys(map(str, some(word) or []), 0.5)),
        ),
    }
    rows = [{name: make() for name, (_, make) in columns.items()} for _ in range(count)]
    schema = pa.schema([pa.field(name, kind, name != "row") for name, (kind, _) in columns.items()])
    return pa.Table.from_pylist(rows, schema), rows


@pytest.fixture(scope="module")
def mixed(pa):
    return mixed_table(pa, 3000)


DELTAS = dict.fromkeys(["row", "small", "large", "lists.list.element.list.element"], "DELTA_BINARY_PACKED")
PREFIXES = dict.fromkeys(["word", "fixed", "absent", "point.tags.list.element"], "DELTA_BYTE_ARRAY")
LENGTHS = dict.fromkeys(["unique", "map.key_value.key"], "DELTA_LENGTH_BYTE_ARRAY")
STREAMS = dict.fromkeys(["small", "large", "single", "real", "fixed"], "BYTE_STREAM_SPLIT")
ENCODINGS = {
    "plain": {"use_dictionary": False},
    "dictionary": {},
    "dictionary, then plain": {"dictionary_pagesize_limit": 1000},
    "deltas": {"use_dictionary": False, "column_encoding": DELTAS | PREFIXES | LENGTHS | {"flag": "RLE"}},
    "byte streams": {"use_dictionary": False, "column_encoding": STREAMS},
}
SMALL_PAGES = {"data_page_size": 500, "write_batch_size": 37}


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_whole_and_in_parts(probe, to_parquet, mixed, encoding, version):
    table, expected = mixed
    options = ENCODINGS[encoding] | {"data_page_version": version}
    assert probe.read(to_parquet(table, **options), "--binary-as-string")[0] == expected
    data = to_parquet(table, **options, **SMALL_PAGES)
    rows, totals = probe.read(data, "--binary-as-string", "--threads=3", "--split-bytes=8000")
    assert rows == expected
    assert totals["splits"] > 2, "one row group is shared among threads"


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
def test_every_codec(probe, to_parquet, mixed, codec):
    table, expected = mixed
    for version in "1.0", "2.0":
        options = {"compression": codec, "data_page_version": version, "write_page_checksum": True}
        data = to_parquet(table[:300], row_group_size=70, **options)
        assert probe.read(data, "--binary-as-string")[0] == expected[:300]


def test_logical_types(probe, pa, to_parquet):
    wide = "-" + "1234567890" * 4 + "." + "0123456789" * 3
    cases = [
        (pa.int8(), [-128], [-128]),
        (pa.uint8(), [255], [255]),
        (pa.uint32(), [2**32 - 1], [2**32 - 1]),
        (pa.uint64(), [2**63 - 1], [2**63 - 1]),
        (pa.uint64(), [7, 2**64 - 1], ["7", str(2**64 - 1)]),
        (pa.date32(), [date(1969, 12, 31), date(2024, 3, 1)], [-86400000, 1709251200000]),
        (pa.timestamp("ms"), [-1], [-1]),
        (pa.timestamp("us", "UTC"), [-1, 1999], [-1, 1]),
        (pa.timestamp("ns"), [-1, 1999999], [-1, 1]),
        (pa.time32("ms"), [time(0, 0, 1)], [1000]),
        (pa.time64("us"), [time(0, 0, 1)], [1000000]),
        (pa.float16(), [-1.5, 2**-24, 65504.0], [-1.5, 2**-24, 65504]),
        (pa.decimal128(9, 2), [Decimal("-0.07"), Decimal("1234567.89")], [-0.07, 1234567.89]),
        (pa.decimal128(18, 0), [Decimal(10**18 - 1)], [10**18 - 1]),
        (pa.decimal128(38, 0), [Decimal(-(2**63))], [-(2**63)]),
        (pa.decimal128(38, 0), [Decimal(10**27), Decimal(0)], [str(10**27), "0"]),
        (pa.decimal128(38, 18), [Decimal("1234.1")], [1234.1]),
        (pa.decimal256(76, 30), [Decimal(wide)], [float(wide)]),
        (pa.uuid(), [uuid.UUID(int=0xABC << 100).bytes], [str(uuid.UUID(int=0xABC << 100))]),
        (pa.json_(), ['{"a":1}'], ['{"a":1}']),
        (pa.binary(), [b"", b"\xff", b"abcde"], ["", "/w==", base64.b64encode(b"abcde").decode()]),
        (pa.null(), [], []),
        (pa.map_(pa.int32(), pa.bool_()), [[(1, True)]], [{"1": True}]),
    ]
    table = pa.table(
        {
            str(i): pa.array(given + [None] * (4 - len(given)), kind)
            for i, (kind, given, _) in enumerate(cases)
        }
    )
    for options in {}, {"use_dictionary": False, "store_decimal_as_integer": True}:
        rows, _ = probe.read(to_parquet(table, **options))
        for i, (kind, _, expected) in enumerate(cases):
            assert [row[str(i)] for row in rows] == expected + [None] * (4 - len(expected)), kind


def test_int96_before_and_after_1970(probe, pa, to_parquet):
    table = pa.table({"a": pa.array([-1, 1709296496789999999], pa.timestamp("ns"))})
    assert probe.values(to_parquet(table, use_deprecated_int96_timestamps=True)) == [-1, 1709296496789]


def test_a_decimal_as_text_keeps_every_digit(probe, pa, to_parquet):
    draw = random.Random(1)
    for scale in 1, 9, 18, 75:
        numbers = [draw.randrange(-(10**n), 10**n) for n in range(77)] + [10**n for n in range(76)]
        decimals = [Decimal(f"{number}e-{scale}") for number in numbers]
        data = to_parquet(pa.table({"a": pa.array(decimals, pa.decimal256(76, scale))}))
        assert probe.values(data, "--as-text") == [f"{decimal:f}" for decimal in decimals]
        assert probe.values(data) == [float(decimal) for decimal in decimals]


def test_text_that_is_not_utf8_costs_only_its_row(probe, pa, to_parquet):
    table = pa.table({"a": [b"x", b"\xc3", b"\xa9", None, b"y"], "b": [[b"x"], [], [], [b"\xff"], None]})
    bad = [f"row {row} has text that is not UTF-8" for row in (2, 3, 4)]
    for dictionary in True, False:
        rows, _ = probe.read(to_parquet(table, use_dictionary=dictionary), "--binary-as-string")
        assert rows == [{"a": "x", "b": ["x"]}, *bad, {"a": "y", "b": None}]


TWO_ITEMS = column(4, levels(0, 1, 0, 0) + levels(2, 2, 1, 0) + ints(7, 8))
X = leaf("x")


def list_of(repeated):
    return group("a", OPTIONAL, LIST, repeated)


def hadoop_frame(*blocks):
    """An LZ4 block of under 15 bytes may be just its length and its bytes."""
    stored = b"".join(struct.pack(">IB", len(block) + 1, len(block) << 4) + block for block in blocks)
    return struct.pack(">I", sum(map(len, blocks))) + stored


OBJECTS = [[{"x": 7}, {"x": 8}], [], None]
OLD_FILES = {
    "two levels": (list_of(leaf("element", REPEATED)), [TWO_ITEMS], [[7, 8], [], None]),
    "Hive's bag": (
        list_of(group("bag", REPEATED, None, leaf("array_element"))),
        [TWO_ITEMS],
        [[7, 8], [], None],
    ),
    "Avro's array": (list_of(group("array", REPEATED, None, X)), [TWO_ITEMS], OBJECTS),
    "Thrift's tuple": (list_of(group("a_tuple", REPEATED, None, X)), [TWO_ITEMS], OBJECTS),
    "two members": (
        list_of(group("element", REPEATED, None, X, leaf("y"))),
        [TWO_ITEMS] * 2,
        [[{"x": 7, "y": 7}, {"x": 8, "y": 8}], [], None],
    ),
    "lists in two levels": (
        list_of(group("array", REPEATED, LIST, leaf("array", REPEATED))),
        [column(3, levels(0, 2, 1) + levels(3, 3, 2) + ints(7, 8))],
        [[[7, 8], []]],
    ),
    "no list group": (
        leaf("a", REPEATED),
        [column(3, levels(0, 1, 0) + levels(1, 1, 0) + ints(7, 8))],
        [[7, 8], []],
    ),
    "a row across pages": (
        leaf("a", REPEATED),
        [
            Column(
                20,
                b"".join(
                    page(2, levels(i > 0, i == 9) + levels(1, 1) + ints(2 * i, 2 * i + 1)) for i in range(10)
                ),
            )
        ],
        [[0], *([i, i + 1] for i in range(1, 17, 2)), [17, 18, 19]],
    ),
    "a map marked as its entries": (
        group("a", OPTIONAL, KEY_VALUE, group("map", REPEATED, None, X, leaf("y"))),
        [TWO_ITEMS] * 2,
        [{"7": 7, "8": 8}, {}, None],
    ),
    "a map without values": (
        group("a", OPTIONAL, MAP, group("map", REPEATED, KEY_VALUE, X)),
        [TWO_ITEMS],
        [[7, 8], [], None],
    ),
    "pages without values": (
        leaf("a"),
        [Column(1, page(0, b"") + page(0, b"", header={1: 1, 5: None, 6: {}}) + page(1, ints(7)))],
        [7],
    ),
    "nulls in version 2, with nothing to decompress": (
        leaf("a", OPTIONAL),
        [column(2, b"\4\0", {4: 1}, header={1: 3, 5: None, 8: {1: 2, 2: 2, 3: 2, 4: 0, 5: 2, 6: 0}})],
        [None, None],
    ),
    "an extension, and a type to come": (
        leaf("a", more={10: {99: {}}, 32767: "any bytes"}),
        [column(1, ints(7), header={32767: "any bytes"})],
        [7],
    ),
    "bit-packed levels": (
        leaf("a", OPTIONAL),
        [column(3, b"\xc0" + ints(7, 8), level_encoding=4)],
        [7, 8, None],
    ),
    "Hadoop's LZ4": (
        leaf("a"),
        [column(3, hadoop_frame(ints(7), ints(8)) + hadoop_frame(ints(9)), {4: 5}, header={2: 12})],
        [7, 8, 9],
    ),
    "only the old annotation": (
        leaf("a", stored=INT64, converted=TIMESTAMP_MICROS),
        [column(1, struct.pack("<q", 5999))],
        [5],
    ),
    "a decimal of any length": (
        leaf("a", stored=BYTES, converted=DECIMAL, more={7: 1, 8: 5}),
        [column(2, ints(1) + b"\xff" + ints(2) + b"\x01\x00")],
        [-0.1, 25.6],
    ),
    "an interval": (
        leaf("a", stored=FIXED_BYTES, converted=INTERVAL, more={2: 12}),
        [column(1, ints(1, 2, 3004))],
        ["P1M2DT3.004S"],
    ),
}


@pytest.mark.parametrize("case", OLD_FILES)
def test_what_older_writers_made(probe, case):
    field, columns, expected = OLD_FILES[case]
    data = parquet_file(len(expected), [field], *columns)
    assert probe.values(data) == expected
    assert probe.values(data, "--split-bytes=64") == expected


def alp_block(real, integers, exception):
    """With e = 3 and f = 1, so in hundredths. `real` is "f" or "d"; the second value is the exception."""
    base = min(integers)
    bits = (max(integers) - base).bit_length()
    codes = sum(integer - base << i * bits for i, integer in enumerate(integers))
    head = struct.pack("<BBHiB" if real == "f" else "<BBHqB", 3, 1, 1, base, bits)
    return (
        head
        + codes.to_bytes((len(integers) * bits + 7) // 8, "little")
        + struct.pack(f"<H{real}", 1, exception)
    )


@pytest.mark.parametrize(("real", "stored", "large"), [("f", FLOAT, 2**30), ("d", DOUBLE, 2**60)])
def test_alp(probe, real, stored, large):
    def rounded(number):
        return struct.unpack(real, struct.pack(real, number))[0]

    integers = [-150, 0, 7, 25, 333, 1, 2, 99999, large, 0, -5]
    first, second = alp_block(real, integers[:8], 0.5**30), alp_block(real, integers[8:], -3.25)
    body = b"\0\0\3" + ints(len(integers), 8, 8 + len(first)) + first + second
    data = parquet_file(11, [leaf("a", stored=stored)], column(11, body, encoding=10))
    expected = [rounded(rounded(integer * 10.0) * rounded(1e-3)) for integer in integers]
    expected[1], expected[9] = 0.5**30, -3.25
    assert probe.values(data) == expected
    assert probe.read(data, "--mutations=1000", f"--mutate-to={len(data)}")[1]["refused"] > 200


def one_column(each, rows=1, field=None, **options):
    return parquet_file(rows, [field or leaf("a")], each, **options)


def nested_deeply(depth):
    return group("a", REQUIRED, None, nested_deeply(depth - 1)) if depth else X


SEVEN = column(1, ints(7))
HUGE = 2**31 - 1
TEXT = leaf("a", stored=BYTES, converted=UTF8)
BAD_FILES = {
    "is not a Parquet file": b"ts,n\n2024-03-01,1\n",
    "has no footer": one_column(SEVEN)[:-9],
    "encrypted": one_column(SEVEN)[:-4] + b"PARE",
    "larger than the file": one_column(SEVEN)[:-8] + ints(HUGE) + b"PAR1",
    "footer cannot be read": b"PAR1" + b"\x1c" * 100000 + ints(100000) + b"PAR1",
    "schema ends early": one_column(SEVEN, footer={2: [{4: "root", 5: HUGE}]}),
    "deeper than the limit": one_column(SEVEN, field=nested_deeply(100)),
    "more columns are wanted": parquet_file(1, [group("a", 0, None, *[X] * 4097)], *[SEVEN] * 4097),
    'two columns are named "a"': parquet_file(1, [leaf("a")] * 2, SEVEN, SEVEN),
    "marked as a date": one_column(SEVEN, field=leaf("a", stored=BYTES, converted=DATE)),
    "type VARIANT": one_column(SEVEN, field=group("a", REQUIRED, None, X, more={10: {16: {}}})),
    "compressed with LZO": one_column(column(1, ints(7), {4: 3})),
    "claims 2 rows": one_column(SEVEN, footer={3: 2}),
    "2 rows has 1 values": one_column(SEVEN, rows=2),
    "outside the file": one_column(column(1, ints(7), {7: 2**62})),
    "fewer values than its footer": one_column(column(1, ints(7), {5: 2**27}), rows=2**27),
    "more values than its footer": one_column(column(2, ints(7, 8), {5: 1})),
    "longer than its column": one_column(column(1, ints(7), header={3: HUGE})),
    "the memory setting allows": one_column(column(1, ints(7), {4: 6, 6: 2**27}, header={2: 2**27})),
    "far more than its footer says": one_column(column(1, ints(7), {4: 6}, header={2: 2**20})),
    "a page decompresses to more than the limit": one_column(column(1, ints(7), {4: 6}, header={2: HUGE})),
    "limit on decompressed size": one_column(column(1, ints(7), {4: 6, 6: 2**28 + 1})),
    "10000 times a file's size": one_column(  # two billion nulls
        column(HUGE, ints(6) + varint(2 * HUGE) + b"\0"), rows=HUGE, field=leaf("a", OPTIONAL)
    ),
    "Parquet's version 3": one_column(SEVEN, footer={1: 3}),
    "variant of the encoding ALP": one_column(
        column(1, b"\1\0\3" + ints(1), encoding=10), field=leaf("a", stored=DOUBLE)
    ),
    "does not decompress as ZSTD": one_column(column(1, ints(7), {4: 6})),
    "fails its checksum": one_column(column(1, ints(7), header={4: 1})),
    "not valid as PLAIN": one_column(column(1, ints(HUGE)), field=TEXT),
    "not valid as DELTA_BINARY_PACKED": one_column(
        column(2, varint(2**30) + b"\x01\x02\x00\x00\x40", encoding=5), rows=2
    ),
    "not valid as DELTA_BYTE_ARRAY": one_column(
        column(1, b"\x80\x01\x04\x01\x0a" + b"\x80\x01\x04\x01\x00", encoding=7), field=TEXT
    ),
    "more values than its header": one_column(column(1, ints(7, 8), encoding=9)),
    "the column has none": one_column(column(1, b"\x01\x02\x00", encoding=8)),
    "its dictionary lacks": one_column(Column(1, dictionary_page(1, ints(7)) + page(1, b"\x01\x02\x01", 8))),
    "than it has room for": one_column(
        Column(1, dictionary_page(HUGE, ints(7)) + page(1, b"\x01\x02\x00", 8))
    ),
    "levels end early": one_column(column(2, levels(1) + ints(7, 8)), rows=2, field=leaf("a", OPTIONAL)),
    "do not add up": parquet_file(
        3,
        [list_of(group("element", REPEATED, None, X, leaf("y")))],
        TWO_ITEMS,
        column(4, levels(0, 0, 1, 0) + levels(1, 2, 2, 0) + ints(7, 8)),
    ),
    "more rows than its row group": one_column(TWO_ITEMS, rows=2, field=list_of(leaf("x", REPEATED))),
    "reading a row and the pages": one_column(  # a list of 2^27 nulls, in some thirty bytes
        column(2**27, ints(8) + b"\x02\0" + varint(2**28) + b"\1" + ints(6) + varint(2**28) + b"\2"),
        field=list_of(group("list", REPEATED, None, leaf("element", OPTIONAL))),
    ),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(probe, cause):
    assert cause in probe.refusal(BAD_FILES[cause], "--field=a", "--memory-bytes=8000000")


def test_shared_prefixes_count_as_decompressed_size(probe, pa, to_parquet):
    def repeated(count):
        table = pa.table({"a": pa.chunked_array([pa.array(["x" * 2**20])] * count)})
        return to_parquet(
            table,
            compression="zstd",
            use_dictionary=False,
            column_encoding="DELTA_BYTE_ARRAY",
            data_page_size=2**30,
            write_statistics=False,
        )

    assert len(probe.values(repeated(3), "--field=a")) == 3
    assert "limit on decompressed size" in probe.refusal(repeated(300), "--field=a")


def test_only_encrypted_columns_are_refused_under_a_plain_footer(probe):
    size = len(SEVEN.pages)
    chunks = [{2: 0, 3: {1: 1, 4: 0, 5: 1, 6: size, 7: size, 9: 4}}, {2: 0, 8: {1: {}}}]
    data = parquet_file(1, [leaf("a"), leaf("b")], SEVEN, SEVEN, footer={4: [{1: chunks, 2: 0, 3: 1}]})
    assert probe.values(data, "--field=a") == [7]
    assert 'column "b": Henge does not support encrypted' in probe.refusal(data)


def test_rows_are_confirmed_also_when_no_column_is_wanted(probe):
    assert probe.read(one_column(SEVEN), "--field=other")[0] == [{}]
    assert "fewer values" in probe.refusal(BAD_FILES["fewer values than its footer"], "--field=other")


def test_an_empty_table_has_no_rows(probe, to_parquet, mixed):
    assert probe.read(to_parquet(mixed[0][:0]))[0] == []


def test_a_dictionary_stays_one(probe, pa, to_parquet):
    assert probe.read(to_parquet(pa.table({"a": ["x", None, "y"] * 1000})))[1]["coded"] == 3000


def test_only_the_wanted_bytes_are_fetched_in_few_reads(probe, pa, to_parquet):
    draw = random.Random(1)
    table = pa.table({name: [draw.getrandbits(62) for _ in range(50000)] for name in "abcd"})
    data = to_parquet(table, use_dictionary=False)
    totals = probe.read(data, "--quiet", "--field=a", "--field=b", "--field=d")[1]
    assert totals["reads"] == 3, "the footer, a and b together, and d"
    assert totals["read_bytes"] < len(data) * 3 / 4 + 70000
    totals = probe.read(to_parquet(table[:5000], row_group_size=100), "--quiet")[1]
    assert (totals["splits"], totals["reads"]) == (1, 2), "small row groups are read together"


def test_a_row_group_is_cut_only_for_idle_threads_and_in_few_reads(probe, pa, to_parquet):
    data = to_parquet(pa.table({"a": range(400_000)}), use_dictionary=False, data_page_size=8000)
    whole, cut = (
        probe.read(data, "--quiet", "--split-bytes=1000000", f"--split-count={count}")[1] for count in (1, 4)
    )
    assert (whole["splits"], cut["splits"], cut["rows"]) == (1, 4, 400_000)
    assert cut["reads"] < 20, "and not one for each of the 400 pages"


def test_threads_take_turns_when_their_pages_do_not_fit(probe, pa, to_parquet):
    table = pa.table({"a": [f"{row:01000}" for row in range(16000)]})
    data = to_parquet(table, use_dictionary=False, row_group_size=1000, data_page_size=2**20)
    totals = probe.read(data, "--quiet", "--threads=8", "--memory-bytes=2000000")[1]
    assert totals["rows"] == 16000
    assert totals["peak_bytes"] < 3_000_000


def test_large_rows_make_small_batches(probe, pa, to_parquet):
    table = pa.table({"a": ["x" * 20000] * 2000, "b": [["y" * 20000]] * 2000})
    data = to_parquet(table, use_dictionary=["b.list.element"], column_encoding={"a": "DELTA_BYTE_ARRAY"})
    for field in "a", "b":
        options = [f"--field={field}", "--split-bytes=500000", "--memory-bytes=4000000"]
        assert probe.read(data, "--quiet", *options)[1]["rows"] == 2000


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("count", [300, pytest.param(10000, marks=pytest.mark.slow)])
def test_mutated_files_break_no_contract(probe, pa, to_parquet, encoding, count):
    """The probe aborts on invalid text, an unnamed file, a leak or excess memory; a sanitizer sees the rest.
    Parquet has no checksum on its footer and headers, so a mutation may give another valid file."""
    table, _ = mixed_table(pa, 60)
    options = {"data_page_size": 50, "write_batch_size": 5, "write_statistics": False, "store_schema": False}
    for version, codec in ("1.0", "none"), ("2.0", "lz4"):
        data = to_parquet(
            table, data_page_version=version, compression=codec, **options, **ENCODINGS[encoding]
        )
        limits = ["--split-bytes=640", "--memory-bytes=8000000", f"--mutate-to={len(data)}"]
        outcomes = probe.read(data, f"--mutations={count}", f"--seed={count}", *limits)[1]
        assert outcomes["refused"] > count / 5


def test_no_mutation_of_a_page_with_a_checksum_changes_a_value(probe, pa, to_parquet):
    table = mixed_table(pa, 200)[0].select(["real"])
    data = to_parquet(table, compression="none", use_dictionary=False, write_page_checksum=True)
    end = len(data) - 8 - struct.unpack("<I", data[-8:-4])[0]
    outcomes = probe.read(data, "--mutations=1000", f"--mutate-from={end - 1600}", f"--mutate-to={end}")[1]
    assert outcomes["changed"] == 0
    assert outcomes["refused"] > 900
