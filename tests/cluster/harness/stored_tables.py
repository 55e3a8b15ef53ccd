"""The tables of the stored cluster: how they were loaded, and so what they must hold.

Between them they have every type, layout, compression and kind of dictionary and index. Changing what they
hold would mean writing the fixture anew, which defeats it: add a second fixture instead.
"""

import hashlib
import itertools
import json

from harness import REPOSITORY, task_spec

FIXTURE = REPOSITORY / "tests/fixtures/stored_cluster"
DAY_MS = 86_400_000
START_MS = 1_709_251_200_000

NUMBER_ENCODINGS = ["auto", "plain", "bitshuffle", "rle", "dictionary", "bitpack", "delta"]
STRING_ENCODINGS = ["auto", "plain", "rle", "dictionary", "prefix"]
COMPRESSIONS = ["none", "lz4", "snappy", "zlib", "zstd"]

VALUES = {
    "long": [0, None, -1, 2**63 - 1, 7, 7, -(2**63)],
    "float": [0.5, -1.25, None, 2.0**100, 3.0],
    "double": [19.99, None, -0.01, 1000.0],
    "string": ["python", "", None, "날씨", "java", "javac", "x" * 300],
}


def choice_columns():
    compressions = itertools.cycle(COMPRESSIONS)
    return [
        {"name": f"{kind}_{encoding}", "type": kind, "encoding": encoding, "compression": next(compressions)}
        for kind in VALUES
        for encoding in (STRING_ENCODINGS if kind == "string" else NUMBER_ENCODINGS)
    ]


def choice_rows(day, count):
    return [
        {"ts": START_MS + day * DAY_MS + n}
        | {
            column["name"]: VALUES[column["type"]][n % len(VALUES[column["type"]])]
            for column in choice_columns()
        }
        for n in range(count)
    ]


AUTO_COLUMNS = [
    {"name": "id", "type": "string"},
    {"name": "tags", "type": "string"},
    {"name": "rare", "type": "double"},
    {"name": "ratio", "type": "double"},
]


def auto_rows():
    """More than a page."""
    ids = sorted(hashlib.sha256(b"%d" % n).hexdigest()[:12] for n in range(4400))
    return [
        {
            "ts": START_MS + n,
            "id": ids[n // 15],
            "tags": ["a", "b"] if n % 10_000 == 0 else "b" if n < 60_000 else None,
            "rare": n / 4 if n % 1000 == 0 else 0.0,
            "ratio": (1 + n // 30_000) / 3,
        }
        for n in range(66_000)
    ]


def spec_of(datasource, columns, rows, folder, append=False):
    """The rows go through a file, as Redis would keep inline ones."""
    (folder / "rows.json").write_text("".join(json.dumps(row) + "\n" for row in rows))
    source = {"type": "local", "baseDir": str(folder), "filter": "rows.json"}
    spec = task_spec(datasource, source, {}, append=append, timestamp=("ts", "millis"))
    spec["spec"]["dataSchema"]["dimensionsSpec"]["dimensions"] = columns
    return spec


SKETCHED = """
    INSERT INTO sketched
    SELECT DS_HLL(id) AS hll, DS_THETA(id) AS theta, DS_QUANTILES_SKETCH(rare) AS quantiles FROM auto"""
STATEMENTS = [
    "CREATE TABLE keyed (k INT PRIMARY KEY, flag BOOLEAN) PARTITION BY HASH PARTITIONS 2",
    "INSERT INTO keyed VALUES (1, TRUE), (2, NULL)",
    """INSERT INTO nested
    SELECT ARRAY[1, NULL] AS list, PARSE_JSON('{"a": {"b": 2.5}, "c": ["x"]}') AS tree""",
    SKETCHED,
]
LOOKUP = {"version": "v1", "lookupExtractorFactory": {"type": "map", "map": {"NO": "Norway"}}}
RULES = [{"type": "loadForever", "tieredReplicants": {"_default_tier": 1}}]


def load(cluster, folder):
    """The cluster must be allowed to read `folder`."""
    cluster.load(spec_of("choices", choice_columns(), choice_rows(0, 40) + choice_rows(1, 9), folder))
    cluster.load(spec_of("choices", choice_columns(), choice_rows(1, 20), folder))  # replaces the second day
    cluster.load(spec_of("choices", choice_columns(), choice_rows(2, 1), folder, append=True))
    cluster.load(spec_of("auto", AUTO_COLUMNS, auto_rows(), folder))
    for statement in STATEMENTS:
        cluster.sql(statement)
    for path, body in {"lookups/config/__default/names": LOOKUP, "rules/keyed": RULES}.items():
        assert cluster.request("POST", f"/druid/coordinator/v1/{path}", body).status < 300


def expected():
    return {"choices": choice_rows(0, 40) + choice_rows(1, 20) + choice_rows(2, 1), "auto": auto_rows()}


def scan(cluster, datasource, **more):
    """Its rows in order of time, shaped as they were loaded."""
    query = {"queryType": "scan", "dataSource": datasource, "intervals": ["2024/2025"], "order": "ascending"}
    events = [event for batch in cluster.query(query | more) for event in batch["events"]]
    return [{"ts" if name == "__time" else name: value for name, value in event.items()} for event in events]
