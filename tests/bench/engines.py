"""Henge and its peers, behind one interface.

An engine has a `name`, and `load(table, files)`, `size_bytes()`, `prepare(query)`, which returns the call to
time, `rows(query, answer)` and `close()`. Each holds one table.
"""

import os
import re
from functools import partial

import duckdb

from bench.answers import rows_of_druid_sql, rows_of_native, rows_of_sql
from bench.client import Client
from bench.tables import FORMATS
from harness import Cluster, task_spec


def bytes_below(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def format_of(files):
    return next(files.iterdir()).name.partition(".")[2]


class Henge:
    """Through the broker, with default settings."""

    name = "Henge"

    def __init__(self, build, folder, files, bitmaps=True):
        self.cluster = Cluster(build, folder, allow_local=[files]).start()
        self.broker, self.bitmaps, self.client = self.cluster, bitmaps, None

    def load(self, table, files):
        spec = task_spec(
            table.name,
            {"type": "local", "baseDir": str(files), "filter": "*"},
            table.types,
            granularity=table.granularity,
            timestamp=("ts", "millis"),
            input_format=FORMATS[format_of(files)][1],
        )
        if format_of(files) == "csv":
            spec["spec"]["ioConfig"]["inputFormat"]["findColumnsFromHeader"] = True
        for dimension in spec["spec"]["dataSchema"]["dimensionsSpec"]["dimensions"]:
            if dimension["type"] == "string" and not self.bitmaps:
                dimension["createBitmapIndex"] = False
        self.broker.load(spec, timeout=3600)

    def size_bytes(self):
        return bytes_below(self.cluster.dir / "deep")

    def prepare(self, query):
        self.client = self.client or Client(self.broker.url)
        return partial(self.client.send, self.client.prepare("/druid/v2", query.native))

    def rows(self, query, answer):
        return rows_of_native(query.native, answer)

    def close(self):
        if self.client:
            self.client.close()
        if crashes := self.cluster.close():
            raise RuntimeError("\n".join(crashes))


class HengeSql:
    """The same cluster, asked in SQL."""

    name = "Henge, SQL"

    def __init__(self, henge):
        self.client = Client(henge.broker.url)

    def prepare(self, query):
        request = {"query": re.sub(r"\bts\b", "__time", query.sql), "resultFormat": "array"}
        return partial(self.client.send, self.client.prepare("/druid/v2/sql", request))

    def rows(self, query, answer):
        return rows_of_druid_sql(answer)

    def close(self):
        self.client.close()


class DuckDb:
    """In this process, on a file of its own, with every core."""

    name = "DuckDB"

    def __init__(self, folder):
        folder.mkdir(parents=True)
        self.folder = folder
        self.database = duckdb.connect(
            folder / "bench.duckdb", config={"threads": len(os.sched_getaffinity(0))}
        )
        self.database.execute("SET enable_progress_bar = false")

    def source(self, table, files):
        types = {"string": "VARCHAR", "long": "BIGINT", "double": "DOUBLE"}
        columns = {"ts": "BIGINT"} | {name: types[kind] for name, kind in table.types.items()}
        pattern = str(files / "*").replace("'", "''")
        if format_of(files) == "parquet":
            return f"read_parquet('{pattern}')"
        if format_of(files) == "csv":
            return f"read_csv('{pattern}', header = true, columns = {columns}, allow_quoted_nulls = false)"
        return f"read_json('{pattern}', format = 'newline_delimited', columns = {columns})"

    def load(self, table, files):
        select = f"SELECT * REPLACE (epoch_ms(ts) AS ts) FROM {self.source(table, files)}"
        self.database.execute(f"CREATE TABLE {table.name} AS {select}; CHECKPOINT")

    def size_bytes(self):
        return bytes_below(self.folder)

    def prepare(self, query):
        return lambda: self.database.execute(query.sql).fetchall()

    def rows(self, query, answer):
        return rows_of_sql(answer)

    def close(self):
        self.database.close()


class DuckDbWithEnums(DuckDb):
    """Some queries are faster, and some slower, when columns of few values are ENUMs."""

    name = "DuckDB, ENUMs"

    def load(self, table, files):
        source = self.source(table, files)
        lists = ", ".join(f"list_sort(list(DISTINCT {name}))" for name in table.few_values)
        found = self.database.execute(f"SELECT {lists} FROM {source}").fetchone()
        casts = ", ".join(
            f"{name}::ENUM({', '.join(map(repr, values))}) AS {name}"
            for name, values in zip(table.few_values, found, strict=True)
        )
        select = f"SELECT * REPLACE (epoch_ms(ts) AS ts, {casts}) FROM {source}"
        self.database.execute(f"CREATE TABLE {table.name} AS {select}; CHECKPOINT")


# The first one's answers are the reference.
PEERS = [DuckDb, DuckDbWithEnums]
