"""Henge and its peers, behind one interface.

An engine keeps its files in `folder`, and has `start()`, `stop()`, `load(table, files)`, `settle()`, which
does what an expert would between loading and querying, `size_bytes()` and `connect()`. That returns, for one
client, a function from a query to the call to time, and `rows(answer)` makes rows of what the call returns.
"""

import csv
import json
import os
import re
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.client import Client
from harness import Cluster, task_spec

CORE_COUNT = len(os.sched_getaffinity(0))


def bytes_below(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def format_of(files):
    return next(files.iterdir()).suffix[1:]


def quoted(text):
    return "'" + str(text).replace("'", "''") + "'"


def henge_sql(query):
    return re.sub(r"\bts\b", "__time", query.sql)


class Engine:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def settle(self):
        pass

    def size_bytes(self):
        return bytes_below(self.folder)

    def rows(self, answer):
        if isinstance(answer, bytes | bytearray):
            return [row for row in csv.reader(answer.decode().splitlines()) if row]
        return answer


class Henge(Engine):
    """Through the broker, with default settings."""

    def __init__(self, folder, build, inputs, bitmaps=True, **settings):
        super().__init__(folder)
        self.cluster, self.bitmaps = Cluster(build, folder, allow_local=[inputs], **settings), bitmaps
        self.build = build

    def start(self):
        self.cluster.start().wait_until_ready()

    def stop(self):
        if crashes := self.cluster.close():
            raise RuntimeError("\n".join(crashes))

    def load(self, table, files):
        spec = task_spec(
            table.name,
            {"type": "local", "baseDir": str(files), "filter": "*"},
            table.types,
            granularity=table.granularity,
            max_rows=table.segment_rows,
            timestamp=("ts", "millis"),
            input_format=format_of(files),
        )
        if format_of(files) == "csv":
            spec["spec"]["ioConfig"]["inputFormat"]["findColumnsFromHeader"] = True
        for dimension in spec["spec"]["dataSchema"]["dimensionsSpec"]["dimensions"]:
            if dimension["type"] == "string" and not self.bitmaps:
                dimension["createBitmapIndex"] = False
        self.cluster.load(spec, timeout=3600)

    def size_bytes(self):
        return bytes_below(self.cluster.dir / "deep")

    def connect(self):
        client = Client(self.cluster.url)

        def prepare(query):
            body = {"query": henge_sql(query)}
            request = client.prepare(
                "/druid/v2/sql", body | {"resultFormat": "csv" if query.export else "array"}
            )
            return partial(client.send, request) if query.export else lambda: json.loads(client.send(request))

        return prepare


class DuckDb(Engine):
    """In the client's process, on a file of its own."""

    def start(self):
        import duckdb

        self.database = duckdb.connect(self.folder / "bench.duckdb", config={"threads": CORE_COUNT})
        self.database.execute("SET enable_progress_bar = false")

    def stop(self):
        self.database.close()

    def source(self, table, files):
        types = {"string": "VARCHAR", "long": "BIGINT", "double": "DOUBLE"}
        columns = {"ts": "BIGINT"} | {name: types[kind] for name, kind in table.types.items()}
        options = {
            "parquet": "",
            "csv": f", header = true, columns = {columns}, allow_quoted_nulls = false",
            "json": f", format = 'newline_delimited', columns = {columns}",
        }
        return f"read_{format_of(files)}({quoted(files / '*')}{options[format_of(files)]})"

    def casts(self, table, source):
        return ["epoch_ms(ts) AS ts"]

    def load(self, table, files):
        source = self.source(table, files)
        select = f"SELECT * REPLACE ({', '.join(self.casts(table, source))}) FROM {source}"
        self.database.execute(f"CREATE TABLE {table.name} AS {select}; CHECKPOINT")

    def connect(self):
        cursor = self.database.cursor()

        def export(sql):
            with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
                path = Path(folder) / "export.csv"
                cursor.execute(f"COPY ({sql}) TO {quoted(path)} (HEADER false, PRESERVE_ORDER false)")
                return path.read_bytes()

        return lambda query: partial(
            export if query.export else lambda sql: cursor.execute(sql).fetchall(),
            query.duckdb_sql or query.sql,
        )


class DuckDbWithEnums(DuckDb):
    """Some queries are faster, and some slower, with ENUMs and narrow integers."""

    def casts(self, table, source):
        lists = "".join(f"list_sort(list(DISTINCT {name})), " for name in table.few_values)
        *found, _ = self.database.execute(f"SELECT {lists}count(*) FROM {source}").fetchone()
        enums = [
            f"{name}::ENUM({', '.join(map(quoted, values))}) AS {name}"
            for name, values in zip(table.few_values, found, strict=True)
        ]
        narrow = [f"{name}::UINT{bits} AS {name}" for name, bits in table.narrow.items()]
        return [*super().casts(table, source), *enums, *narrow]


class DuckDbWithStructs(DuckDb):
    """Keeps Parquet's nested types, reads a path as a member, and unnests without a lateral join."""

    def source(self, table, files):
        return f"read_parquet({quoted(files / '*')})"

    def connect(self):
        prepare = super().connect()

        def translated(sql):
            sql = re.sub(r"JSON_VALUE\((\w+), '\$([\w.]+)' RETURNING [A-Z ]+\)", r"\1\2", sql)
            return re.sub(
                r"(\w+) CROSS JOIN (UNNEST\(\S+\)) AS u\((\w+)\)", r"(SELECT *, \2 AS \3 FROM \1)", sql
            )

        return lambda query: prepare(replace(query, sql=translated(query.sql)))


class ClickHouse(Engine):
    """In the client's process, on a MergeTree in time order."""

    def start(self):
        self.sessions = []
        self.session = self.open()

    def open(self):
        import chdb

        session = chdb.connect(str(self.folder))
        # The condition cache remembers which rows passed a filter, so it is a cache of results.
        session.query(
            f"SET max_threads = {CORE_COUNT}, max_insert_threads = {CORE_COUNT},"
            " use_query_condition_cache = 0, session_timezone = 'UTC', date_time_output_format = 'iso',"
            " output_format_json_quote_64bit_integers = 0"
        )
        self.sessions.append(session)
        return session

    def stop(self):
        while self.sessions:
            self.sessions.pop().close()

    def column_type(self, table, name):
        kind = {"string": "String", "long": "Int64", "double": "Float64"}[table.types[name]]
        kind = f"UInt{table.narrow[name]}" if name in table.narrow else kind
        kind = f"Nullable({kind})" if name in table.nullable else kind
        return f"LowCardinality({kind})" if name in table.few_values else kind

    def load(self, table, files):
        columns = ", ".join(f"{name} {self.column_type(table, name)}" for name in table.types)
        indexes = "".join(f", INDEX {name}_bounds {name} TYPE minmax" for name in table.follow_time)
        self.session.query(
            f"CREATE TABLE {table.name} (ts DateTime64(3, 'UTC') CODEC(Delta, LZ4), {columns}{indexes})"
            " ENGINE = MergeTree ORDER BY ts SETTINGS old_parts_lifetime = 0"
        )
        kind = {"parquet": "Parquet", "csv": "CSVWithNames", "json": "JSONEachRow"}[format_of(files)]
        source = f"file({quoted(files / '*')}, {kind}, {quoted('ts Int64, ' + columns)})"
        select = f"SELECT * REPLACE (fromUnixTimestamp64Milli(ts) AS ts) FROM {source}"
        self.session.query(f"INSERT INTO {table.name} {select}")

    def settle(self):
        for name in self.ask(self.session, "SHOW TABLES", "TSV").decode().split():
            self.session.query(f"OPTIMIZE TABLE {name} FINAL")

    def size_bytes(self):
        parts = "system.parts WHERE active AND database = currentDatabase()"
        return int(self.ask(self.session, f"SELECT sum(bytes_on_disk) FROM {parts}", "TSV"))

    def ask(self, session, sql, output):
        return session.query(sql, output).bytes()

    def connect(self):
        session = self.open()

        def rows(sql):
            return json.loads(self.ask(session, sql, "JSONCompact"))["data"]

        return lambda query: (
            partial(self.ask, session, query.sql, "CSV") if query.export else partial(rows, query.sql)
        )


# The first one's answers are the reference.
PEERS = {
    "DuckDB": DuckDb,
    "DuckDB, ENUMs": DuckDbWithEnums,
    "DuckDB, STRUCTs": DuckDbWithStructs,
    "ClickHouse": ClickHouse,
}
