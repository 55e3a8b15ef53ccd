"""Tasks that load Parquet, from files and from S3."""

import json
import struct
from decimal import Decimal

import pytest

from harness.loads import (
    ALL_TIME,
    D1_MS,
    D2_MS,
    failure_of,
    local,
    log_of,
    report_of,
    rows_of,
    spec_for,
    task_path,
    totals_of,
)
from harness.parquet_by_hand import INT96, REQUIRED, column, group, leaf, parquet_file

PARQUET = {"type": "parquet"}
N = {"n": "long"}


@pytest.fixture
def spec_of(datasource, tmp_path, pa, to_parquet):
    """A spec for a file, or for columns to which it adds "ts"."""

    def make(content, dimensions, input_format=None, **options):
        if isinstance(content, dict):
            content = to_parquet(pa.table({"ts": [D1_MS] * len(next(iter(content.values())))} | content))
        (tmp_path / "in.parquet").write_bytes(content)
        source, options = local(tmp_path / "in.parquet"), {"timestamp": ("ts", "auto")} | options
        return spec_for(datasource, source, dimensions, PARQUET | (input_format or {}), **options)

    return make


def test_the_smallest_spec_loads_a_prefix_of_s3(up, s3, pa, to_parquet):
    """Spark's output, with no metrics, granularitySpec or tuningConfig. Equal rows are all kept."""
    cluster = up(deep_storage=s3.new_location(), env=s3.variables)
    root, count = s3.new_location().rpartition("/")[2], 300_000
    for part, rows in enumerate([range(2 * count), range(10)]):
        columns = {
            "ts": [D1_MS if row < count else D2_MS for row in rows],
            "artist_name": [f"가수 {row % 3}" for row in rows],
            "duration": [row % 2 + 0.5 for row in rows],
            "unused": list(rows),
        }
        s3.put("henge", f"{root}/listen/part-{part}.snappy.parquet", to_parquet(pa.table(columns)))
    s3.put("henge", f"{root}/listen/_SUCCESS", b"")
    s3.put("henge", f"{root}/listen/.part-0.snappy.parquet.crc", b"crc\0")
    source = {
        "type": "s3",
        "prefixes": [f"s3://henge/{root}/listen/"],
        "endpointConfig": {"url": s3.endpoint, "signingRegion": "us-east-1"},
        "properties": {"s3AccessKey": s3.access_key, "s3SecretKey": s3.secret_key},
    }
    dimensions = [{"name": "artist_name", "type": "string"}, {"name": "duration", "type": "double"}]
    spec = {
        "type": "index_parallel",
        "spec": {
            "ioConfig": {"type": "index_parallel", "inputSource": source, "inputFormat": PARQUET},
            "dataSchema": {
                "dataSource": "listen",
                "timestampSpec": {"column": "ts", "format": "millis"},
                "dimensionsSpec": {"dimensions": dimensions},
            },
        },
    }
    task = cluster.load(spec)
    assert cluster.sql(
        "SELECT artist_name, COUNT(*) n, SUM(duration) d FROM listen GROUP BY 1 ORDER BY 1"
    ) == [
        {"artist_name": "가수 0", "n": 200_004, "d": 200_004},
        {"artist_name": "가수 1", "n": 200_003, "d": 200_003.5},
        {"artist_name": "가수 2", "n": 200_003, "d": 200_002.5},
    ]
    report = report_of(cluster, task)
    assert report["input"]["skippedFileCount"] == 2
    shown = json.dumps([cluster.get(task_path(task)), cluster.task_status(task), report]) + log_of(
        cluster, task
    )
    assert s3.access_key not in shown and s3.secret_key not in shown

    s3.put("henge", f"{root}/listen/part-2.snappy.parquet", to_parquet(pa.table(columns))[:-1])
    assert "part-2.snappy.parquet: the Parquet file has no footer" in failure_of(cluster, spec)


def test_a_listing_skips_by_products_but_nothing_that_may_hold_rows(
    cluster, datasource, tmp_path, pa, to_parquet
):
    data = to_parquet(pa.table({"ts": [D1_MS] * 2, "n": [1, 2]}))
    skipped = {
        "_SUCCESS": b"",
        ".part-0.parquet.crc": b"crc",
        "notes.txt": b"hello",
        "manifest.json": b"{}",
        "part-0.parquet.md5": b"0",
    }
    for name, content in (skipped | {"part-0.parquet": data, "000000_0": data}).items():
        (tmp_path / name).write_bytes(content)
    source = {"type": "local", "baseDir": str(tmp_path), "filter": "*"}
    spec = spec_for(datasource, source, N, PARQUET, timestamp=("ts", "millis"))
    listed = report_of(cluster, cluster.load(spec))["input"]["skippedFiles"]
    assert {each["file"].rpartition("/")[2] for each in listed} == set(skipped)
    for name in ("part-1.parquet", "000001_0", "part-1.csv", "day-2.json"):
        (tmp_path / name).write_bytes(bytes(len(data)))
        assert f"{name}: it is not a Parquet file" in failure_of(cluster, spec)
        (tmp_path / name).unlink()
    assert totals_of(cluster, datasource) == (4, 6)


@pytest.mark.parametrize("time_format", ["auto", "nano"])
def test_int96_is_read_as_the_time_that_it_means(cluster, datasource, spec_of, time_format):
    data = parquet_file(1, [leaf("ts", stored=INT96)], column(1, struct.pack("<qi", 45296789000000, 2460371)))
    cluster.load(spec_of(data, N, timestamp=("ts", time_format)))
    assert cluster.sql(f'SELECT __time FROM "{datasource}"') == [{"__time": "2024-03-01T12:34:56.789Z"}]


@pytest.mark.parametrize("inner", ["element", "item", "array_element"])
def test_a_list_of_strings_is_a_multi_value_dimension(cluster, datasource, spec_of, pa, to_parquet, inner):
    tags = pa.array([["b", "a"], [], None], pa.list_(pa.field(inner, pa.string())))
    data = to_parquet(pa.table({"ts": [D1_MS] * 3, "tags": tags}), use_compliant_nested_type=False)
    cluster.load(spec_of(data, {"tags": "string"}))
    query = {"queryType": "groupBy", "dataSource": datasource, "intervals": ALL_TIME, "granularity": "all"}
    groups = cluster.query(query | {"dimensions": ["tags"], "aggregations": [{"type": "count", "name": "n"}]})
    assert {each["event"].get("tags"): each["event"]["n"] for each in groups} == {None: 2, "a": 1, "b": 1}


@pytest.mark.parametrize("inner", ["element", "item", "array_element"])
def test_a_list_in_an_auto_column_comes_back_unchanged(cluster, datasource, spec_of, pa, to_parquet, inner):
    tags = pa.array([["b", "a"], [], None], pa.list_(pa.field(inner, pa.string())))
    data = to_parquet(pa.table({"ts": [D1_MS] * 3, "tags": tags}), use_compliant_nested_type=False)
    cluster.load(spec_of(data, {"tags": "auto"}))
    assert rows_of(cluster, datasource, "tags") == [(None,), ([],), (["b", "a"],)]


def test_structs_maps_and_lists_of_numbers_keep_their_shape(cluster, datasource, spec_of, pa):
    columns = {
        "numbers": [[1, None, 3]],
        "user": [{"name": "Ada", "visits": [{"n": 2}]}],
        "counts": pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int64())),
    }
    cluster.load(spec_of(columns, {"numbers": "auto", "user": "auto", "counts": "json"}))
    assert rows_of(cluster, datasource, *columns) == [([1, None, 3], columns["user"][0], {"a": 1})]


def test_flatten_spec_picks_from_structs_lists_and_maps(cluster, datasource, spec_of, pa):
    columns = {
        "user": [{"name": "kim", "orders": [{"id": 1}, {"id": 2}]}, None],
        "labels": pa.array([{"env": "prod"}, {}], pa.map_(pa.string(), pa.string())),
        "sizes": pa.array([[0.5, 1.0], []], pa.list_(pa.float32())),
    }
    paths = {
        "name": "$.user.name",
        "ids": "$.user.orders[*].id",
        "env": "$.labels.env",
        "size": "$.sizes.sum()",
    }
    flatten = {"fields": [{"type": "path", "name": name, "expr": path} for name, path in paths.items()]}
    dimensions = {"name": "string", "ids": "string", "env": "string", "size": "double", "sizes": "string"}
    cluster.load(spec_of(columns, dimensions, {"flattenSpec": flatten}))
    assert rows_of(cluster, datasource, *paths) == [(None,) * 4, ("kim", ["1", "2"], "prod", 1.5)]


def test_numbers_keep_their_digits_or_are_rejected(cluster, datasource, spec_of, pa):
    price, large = [Decimal("12345678901234567890.50")], pa.array([2**64 - 1], pa.uint64())
    columns = {
        "price": price,
        "real": price,
        "single": pa.array([0.1], pa.float32()),
        "n": large,
        "on": [True],
    }
    cluster.load(spec_of(columns, dict.fromkeys(columns, "string") | {"real": "double"}))
    expected = ("12345678901234567890.50", 12345678901234567890.5, "0.1", str(2**64 - 1), "true")
    assert rows_of(cluster, datasource, *columns) == [expected]
    assert "beyond the range of a long" in failure_of(cluster, spec_of(columns, N))


def test_binary_is_base64_or_checked_text(cluster, datasource, spec_of):
    columns, as_string = {"b": [b"abc", b"\xff"]}, {"binaryAsString": True}
    cluster.load(spec_of(columns, {"b": "string"}))
    assert rows_of(cluster, datasource, "b") == [("/w==",), ("YWJj",)]
    failure = failure_of(cluster, spec_of(columns, {"b": "string"}, as_string))
    assert 'in.parquet, row 2: column "b" has text that is not UTF-8' in failure
    cluster.load(spec_of(columns, {"b": "string"}, as_string, tuning={"maxParseExceptions": 1}))
    assert rows_of(cluster, datasource, "b") == [("abc",)]


def test_a_variant_is_left_out_only_on_request(cluster, henge, datasource, spec_of):
    fields = [leaf("n"), group("v", REQUIRED, None, leaf("value"), more={10: {16: {}}})]
    data = parquet_file(1, fields, *[column(1, struct.pack("<i", 7))] * 2)
    timeless = {"timestampSpec": {"format": "none", "missingValue": 0}}
    refusal = failure_of(cluster, spec_of(data, {}, schema=timeless))
    assert "VARIANT" in refusal and '"v" in dimensionExclusions' in refusal
    cluster.load(spec_of(data, {}, schema=timeless | {"dimensionsSpec": {"dimensionExclusions": ["v"]}}))
    assert rows_of(cluster, datasource, "n") == [("7",)]

    command = ["load", henge.write(f"{datasource}_2.parquet", data), "--no-time"]
    assert "--exclude v" in henge(*command, code=2).stderr
    assert "Loaded 1 row" in henge(*command, "--exclude=v").stdout


@pytest.mark.parametrize(("rollup", "nanos"), [(False, [1000, 2000]), (True, [None])])
def test_discovery_keeps_nanoseconds_unless_it_rolls_up(cluster, datasource, spec_of, pa, rollup, nanos):
    times = pa.array([D1_MS * 1000 + 1, D1_MS * 1000 + 2], pa.timestamp("us"))
    schema = {"dimensionsSpec": {"useSchemaDiscovery": True}, "granularitySpec": {"rollup": rollup}}
    cluster.load(spec_of({"ts": times, "n": [1, 1]}, {}, schema=schema))
    assert rows_of(cluster, datasource, "ts_nanos") == [(each,) for each in nanos]


def test_sql_reads_the_names_of_folders(cluster, datasource, tmp_path, pa, to_parquet):
    (tmp_path / "shop=7").mkdir()
    (tmp_path / "shop=7/part-0.parquet").write_bytes(to_parquet(pa.table({"n": [1]})))
    files = f"TABLE(LOCALFILES(baseDir => '{tmp_path}', format => 'parquet')) (n BIGINT, shop BIGINT)"
    cluster.sql(f"INSERT INTO {datasource} SELECT * FROM {files} PARTITIONED BY ALL")
    assert rows_of(cluster, datasource, "n", "shop") == [(1, 7)]
