"""What a workload is made of. A table is a seeded SQL expression per column, which DuckDB writes as files."""

import hashlib
import math
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

FORMATS = ("parquet", "json", "csv")

# A draw is a pure function of a key and a stream, so the files do not depend on threads or order.
MACROS = """
CREATE MACRO bits(key, stream) AS hash(xor(hash(key::BIGINT * 64 + stream), getvariable('seed')::UBIGINT));
CREATE MACRO unit(key, stream) AS (bits(key, stream) >> 11) / 9007199254740992;
CREATE MACRO uniform(key, stream, n) AS (bits(key, stream) % n)::BIGINT;
CREATE MACRO zipf(key, stream, n) AS floor(pow(n + 1, unit(key, stream)))::BIGINT - 1;
CREATE MACRO skewed(key, stream, names) AS names[1 + zipf(key, stream, len(names))];
CREATE MACRO even(key, stream, names) AS names[1 + uniform(key, stream, len(names))];
"""


@dataclass(frozen=True)
class Table:
    name: str
    full_rows: int
    granularity: str  # of segments, and of the generated files
    bounds: list  # of those chunks
    tick_ms: int  # every time is a multiple of it
    draws: dict  # hidden values for the columns, from the row's number `i` and its time `ts` in milliseconds
    columns: dict  # name: (Druid's type, SQL), besides `ts`
    few_values: tuple  # the string columns that an expert would make ENUMs or LowCardinality
    nullable: tuple = ()
    narrow: dict = field(default_factory=dict)  # name: the bits of the unsigned type that holds a long column
    follow_time: tuple = ()  # the columns whose bounds in a block of rows are worth an index
    segment_rows: int | None = None  # the most, if not the default

    @property
    def types(self):
        return {name: kind for name, (kind, _) in self.columns.items()}

    def select(self, rows, chunk):
        """The rows of one chunk, in time order."""
        count = len(self.bounds) - 1
        first, end = rows * chunk // count, rows * (chunk + 1) // count
        start_ms, end_ms = (int(bound.timestamp() * 1000) for bound in self.bounds[chunk : chunk + 2])
        time = f"{start_ms} + (i - {first}) * {end_ms - start_ms} // {max(end - first, 1)}"
        draws = ", ".join(f"{sql} AS {name}" for name, sql in self.draws.items())
        columns = ", ".join(f"{sql} AS {name}" for name, (_, sql) in self.columns.items())
        numbered = (
            f"SELECT i, ({time}) // {self.tick_ms} * {self.tick_ms} AS ts FROM range({first}, {end}) t(i)"
        )
        return f"SELECT ts, {columns} FROM (SELECT *, {draws} FROM ({numbered}))"


@dataclass(frozen=True)
class Query:
    """The engines share one text, in which the time column is `ts`."""

    name: str
    sql: str
    ranked_by: int | None = None  # the column that a limit cuts, so that rows may tie at the cut
    export: bool = False  # the answer is a CSV file's bytes
    small: bool = False  # one of a dashboard's many, which also run from several clients at once
    route: str = "SQL"  # one of routes.py
    native: dict | None = None  # the same in JSON, for the routes that take that
    duckdb_sql: str = ""  # where DuckDB needs another text


@dataclass(frozen=True)
class Workload:
    name: str
    tables: list
    queries: list
    peers: tuple = ("DuckDB", "DuckDB, ENUMs", "ClickHouse")
    plain_scan: str = ""  # a query that does little but read whole columns


def words(text):
    return "[" + ", ".join(f"'{word}'" for word in re.split(r",\s*", text)) + "]"


def generate(table, rows, seed, file_format, cache, share=1):
    """The folder of the table's files, one for each chunk, or for the first `share` of the chunks.
    It is made once for each recipe."""
    import duckdb  # not above, so that the tests can be listed where it is missing

    selects = [table.select(rows, chunk) for chunk in range(math.ceil((len(table.bounds) - 1) * share))]
    recipe = hashlib.sha256(repr((duckdb.__version__, MACROS, selects, seed)).encode()).hexdigest()[:12]
    folder = cache / f"{table.name}-{rows}-{recipe}-{file_format}"
    if not folder.exists():
        unfinished = folder.with_name(folder.name + ".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)

        def write(chunk):
            with duckdb.connect(config={"threads": 1}) as database:
                database.execute(f"SET VARIABLE seed = {seed}; SET enable_progress_bar = false; {MACROS}")
                path = str(unfinished / f"{chunk:03}.{file_format}")
                database.execute(f"COPY ({selects[chunk]}) TO ? (FORMAT {file_format})", [path])

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(write, range(len(selects))))
        unfinished.rename(folder)
    return folder
