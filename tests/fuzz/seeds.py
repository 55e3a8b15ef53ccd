"""Writes each target's first inputs, taken from the project's tests, and the words that its parser knows.

seeds.py FOLDER TARGET...
"""

import ast
import bz2
import gzip
import hashlib
import io
import itertools
import json
import lzma
import re
import sys
from pathlib import Path

from harness import REPOSITORY, task_spec

DAY = "2024-03-01T00:00:00Z"
COUNT = {"type": "count", "name": "rows"}
ROWS = [
    {
        "ts": f"2024-03-0{1 + i // 20}T{i % 20:02}:00:00Z",
        "city": ["Oslo", "서울", "", None, "7"][i % 5],
        "tags": [["a", "b"], [], "c"][i % 3],
        "n": [i, -i, None, 2**63 - 1, -(2**63), 0][i % 6],
        "price": [i / 4, None, -1e308, 0.0][i % 4],
        "longs": [[1, None, i], [], None][i % 3],
        "doc": [{"a": {"b": [i, "x"]}, "c": 1.5}, {"a": i}, None, [{}]][i % 4],
    }
    for i in range(40)
]
TYPES = {"city": "string", "tags": "string", "n": "long", "price": "double", "longs": "auto", "doc": "json"}


def texts(*patterns):
    return [path.read_text() for pattern in patterns for path in sorted(REPOSITORY.glob(pattern))]


def lines_of(rows):
    return "\n".join(map(json.dumps, rows))


def task(rows, types, **options):
    return task_spec("t", {"type": "inline", "data": lines_of(rows)}, types, **options)


def tables():
    tasks = {"mixed": task(ROWS, TYPES)}
    for name, table in json.loads(texts("tests/sql/tables.json")[0]).items():
        rows = [dict(zip(["ts", *table["columns"]], row, strict=True)) for row in table["rows"]]
        tasks[name] = task(rows, table["columns"])
    return tasks


def value_of(node):
    """The value of a literal in a test. A column's name stands for whatever the test computes."""
    match node:
        case ast.Constant(value=str() | int() | float() | None):
            return node.value
        case ast.List() | ast.Tuple():
            return [value_of(item) for item in node.elts]
        case ast.Dict():
            pairs = zip(node.keys, node.values, strict=True)
            return {str(value_of(key)): value_of(item) for key, item in pairs if key}
        case ast.Call(keywords=[_, *_]):
            return {word.arg: value_of(word.value) for word in node.keywords if word.arg}
        case ast.JoinedStr():
            return "".join(str(value_of(part)) for part in node.values)
        case ast.Name(id="COUNT"):
            return COUNT
    return "city"


def literals(*names):
    for text in texts(*(f"tests/cluster/*/test_{name}.py" for name in names)):
        yield from map(value_of, ast.walk(ast.parse(text)))


def objects(*names):
    return [value for value in literals(*names) if isinstance(value, dict)]


def sql():
    for case in "\n\n".join(texts("tests/sql/*.sql")).split("\n\n"):
        query = re.sub(r"^(--|with|=>|!!) .*\n?", "", case, flags=re.MULTILINE)
        yield query
        if options := re.search(r"^with (.*)", case, re.MULTILINE):
            yield {"query": query} | json.loads(options[1])
    sketches = [
        "DS_HLL(city, 4)",
        "DS_THETA(n, 16)",
        "DS_QUANTILES_SKETCH(price, 2)",
        "APPROX_COUNT_DISTINCT(n)",
    ]
    others = [
        "ARRAY_AGG(DISTINCT n)",
        "STRING_AGG(city, '-')",
        "LATEST(city, 9)",
        "STDDEV(price)",
        "BIT_OR(n)",
    ]
    for call, end in itertools.product(sketches + others, ["", "   ", " GROUP BY tags", " GROUP BY tags   "]):
        yield f"SELECT {call} FROM mixed{end}"
    for text in literals("sql_*", "declared_tables", "sketches", "nested*", "joins"):
        if isinstance(text, str) and re.match(r"\s*(SELECT|INSERT|REPLACE|CREATE|ALTER|DROP|WITH) ", text):
            yield re.sub(r"(FROM|JOIN) \"?city\"?", r"\1 mixed", text)


def expression_cases():
    return re.findall(r"^([^#\n].*?) => ", "".join(texts("tests/unit/expr/cases/*.txt")), re.MULTILINE)


def expression():
    def column(match):
        return {"'": "city", "[": "tags"}.get(match[1][0], "price" if "." in match[1] else "n")

    for case in expression_cases():
        yield case.replace("`", "")
        yield re.sub("`(.+?)`", column, case)


def native():
    base = {"dataSource": "mixed", "intervals": ["2024-03/2024-04"], "granularity": "all"}
    grouped = base | {"queryType": "groupBy", "dimensions": ["city"], "aggregations": [COUNT]}
    ranked = grouped | {"queryType": "topN", "dimension": "tags", "metric": "rows", "threshold": 2}
    kinds = ["timeseries", "scan", "search", "timeBoundary", "segmentMetadata"]
    queries = [grouped, ranked, *(base | {"queryType": kind} for kind in kinds)]
    yield from queries
    for part in objects("native_queries", "sketches", "joins", "nested*", "lookups", "query_pitfalls"):
        if "type" not in part:
            yield from (query | part for query in queries)
            continue
        for key in ["filter", "having", "granularity", "dataSource", "limitSpec"]:
            yield grouped | {key: part}
        for key in ["dimensions", "aggregations", "postAggregations", "virtualColumns"]:
            yield grouped | {key: [part]}
        yield ranked | {"metric": part}
    for case in expression_cases():
        if found := re.match(r"extract: (\{.*\})", case):
            extraction = {"type": "extraction", "dimension": "city", "extractionFn": json.loads(found[1])}
            yield grouped | {"dimensions": [extraction]}


def stored_columns():
    """Tasks whose segments, which have a column "c", become the seeds of the target for segment files."""
    encodings = ["auto", "plain", "bitshuffle", "rle", "dictionary", "bitpack", "delta", "prefix"]
    compressions = itertools.cycle(["none", "lz4", "none", "snappy", "none", "zlib", "zstd"])
    for (name, kind), encoding in itertools.product(TYPES.items(), encodings):
        rows = [{"ts": DAY, "c": i % 9 if name == "n" else row[name]} for i, row in enumerate(ROWS * 2)]
        spec = task(rows, {"c": kind})
        dimension = spec["spec"]["dataSchema"]["dimensionsSpec"]["dimensions"][0]
        dimension |= {"encoding": encoding, "compression": next(compressions)}
        yield spec


def spec():
    yield from stored_columns()
    places = {
        "dataSchema": ["timestampSpec", "dimensionsSpec", "granularitySpec", "transformSpec", "metricsSpec"],
        "ioConfig": ["inputSource", "inputFormat"],
        "tuningConfig": ["partitionsSpec", "indexSpec"],
    }
    for part in objects("ingest_*", "tasks", "compaction", "sketches", "subtasks"):
        yield part
        for section, keys in places.items():
            for key in [None, *keys]:
                whole = task(ROWS[:3], TYPES)
                whole["spec"][section] |= {key: [part] if key == "metricsSpec" else part} if key else part
                yield whole


def with_options(files, count):
    return (bytes([first]) + data for data in files for first in range(count))


def csv():
    rows = [
        ["ts", "s", "n"],
        [DAY, '"a, ""b""\nc"', "1"],
        ["1709251200000", "x|y\1서울", "-2.5e3"],
        [DAY, "", ""],
    ]
    shapes = itertools.product(["", "\ufeffsep=;\n", "Sales\n\n"], [",", ";", "\t", "||"], ["\n", "\r\n"])
    files = [(start + end.join(map(comma.join, rows))).encode() for start, comma, end in shapes]
    plain = b"ts,s,n\n" + f"{DAY},abc,12\n".encode() * 20
    zstd = b"\x28\xb5\x2f\xfd\0\x50" + (len(plain) << 3 | 1).to_bytes(3, "little") + plain  # one raw block
    packed = [gzip.compress(plain, mtime=0), bz2.compress(plain), lzma.compress(plain), zstd]
    return with_options([*files, plain, plain.decode().encode("utf-16"), *packed], 12)


def json_rows():
    files = [lines_of(ROWS[:2]), lines_of(ROWS[2:8]), json.dumps(ROWS[:2]), json.dumps(ROWS[4], indent=1)]
    return with_options([text.encode() for text in files], 6)


def path():
    sources = "".join(
        texts("tests/unit/overlord/*.c", "tests/unit/expr/cases/*", "tests/cluster/ingest/test_ingest*")
    )
    found = re.findall(r"""['"](\$[.[][^'"\n]*|\.[a-z[][^'"\n]*)['"]""", sources)
    for text in [*found, "$.doc.a.b[-1]", "$['doc'][*]", "$..b", "$.longs[0:2]", ".doc.a.b[]", ".longs[1]"]:
        yield f"{text}\n{lines_of(ROWS[:1])}"


def time():
    sources = "".join(texts("tests/unit/base/test_times.c", "tests/unit/expr/cases/times.txt"))
    words = sorted(set(re.findall(r"""["']([^"'\n]{2,60})["']""", sources)))
    places = itertools.cycle(["UTC\n", "America/New_York\nfr", "+05:30\nko", "Australia/Lord_Howe\n"])
    for word, place in zip(words, places, strict=False):
        yield f"{word}\nP1M\n{place}"
        yield f"{DAY}\n{word}\n{place}"


def parquet():
    import pyarrow
    import pyarrow.parquet

    from ingest.test_parquet_reader import ENCODINGS, mixed_table

    table = mixed_table(pyarrow, 12)[0]
    for kind in [pyarrow.timestamp("ns"), pyarrow.time64("us"), pyarrow.decimal128(25, 2), pyarrow.uint64()]:
        table = table.append_column(str(kind), table["row"].cast(kind))
    codecs = itertools.cycle(["none", "snappy", "none", "zstd", "none", "gzip", "none", "lz4", "brotli"])
    versions = itertools.cycle(["1.0", "2.0", "2.0"])
    for number, (name, options) in enumerate(itertools.product(table.column_names, ENCODINGS.values())):
        file = io.BytesIO()
        layout = {"compression": next(codecs), "data_page_version": next(versions), "store_schema": False}
        pyarrow.parquet.write_table(table.select([name]), file, **options, **layout)
        yield bytes([number % 4]) + file.getvalue()


def message():
    for manifest in REPOSITORY.glob("tests/fixtures/stored_cluster/deep/manifests/*"):
        yield manifest.read_bytes()[16:]
    yield b"\x94\0\1\xc4\0\xc4\x28" + bytes(16) + b"".join(n.to_bytes(8, "little") for n in (1, 0, 9))
    for kind, exact, size in itertools.product([1, 2, 3], [0, 1], [16, 40]):
        yield bytes([ord("H"), kind, 4, exact]) + (2).to_bytes(8, "little") * (size // 8)
    yield b"\x91\x96\1\1\1\2\1\xa1x"
    yield b"\x92\1\x91\x96\0\1\1\1\1\1"


# The seeds, and the folders whose strings make the dictionary. The other targets get theirs from these.
TARGETS = {
    "sql": (sql, "common/sql", "broker/sql", "common/dialect/expression"),
    "expression": (expression, "common/dialect/expression", "common/expr/functions"),
    "native": (native, "broker/native", "common/dialect"),
    "spec": (spec, "overlord/spec", "overlord/format"),
    "csv": (csv,),
    "json": (json_rows,),
    "path": (path,),
    "time": (time,),
    "parquet": (parquet,),
    "message": (message,),
}
EDGES = ["2147483648", "9223372036854775807", "-9223372036854775808", "1e308", "null", "''", "city", "tags"]


def main(folder, targets):
    (folder / "tables.json").write_text(json.dumps(tables()))
    for target in targets:
        make, *folders = TARGETS.get(target, [list])
        seeds = folder / "seeds" / target
        for seed in make():
            text = json.dumps(seed) if isinstance(seed, dict) else seed
            data = text.encode(errors="replace") if isinstance(text, str) else text
            (seeds / hashlib.sha1(data).hexdigest()).write_bytes(data)
        words = re.findall(r'"(\w{2,40})"', "".join(texts(*(f"{each}/**/*.c" for each in folders))))
        seeds.with_suffix(".words").write_text("".join(f'"{word}"\n' for word in sorted({*words, *EDGES})))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
