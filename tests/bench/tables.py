"""The benchmark's tables. Each is a seeded SQL expression per column, which DuckDB writes out as files."""

import hashlib
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import duckdb

# Each format's file suffix, with DuckDB's options for writing it and Druid's name for it.
FORMATS = {
    "json.zst": ("FORMAT json, COMPRESSION zstd", "json"),
    "json": ("FORMAT json", "json"),
    "csv": ("FORMAT csv", "csv"),
    "parquet": ("FORMAT parquet", "parquet"),
}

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


def words(text):
    return "[" + ", ".join(f"'{word}'" for word in re.split(r",\s*", text)) + "]"


TOPICS = words(
    "news, sport, travel, recipes, finance, health, science, music, cinema, books, garden, motors, fashion,"
    "games, weather, jobs, homes, family, history, design"
)

EVENTS = Table(
    name="events",
    full_rows=20_000_000,
    granularity="DAY",
    bounds=[datetime(2024, 3, 1, tzinfo=UTC) + timedelta(days=day) for day in range(31)],
    tick_ms=1,
    draws={
        "visitor": "zipf(i, 0, 12000000)",
        "page": "zipf(i, 1, 5000000)",
        "home": "zipf(visitor, 2, 200)",
        "host": "'site' || zipf(page, 3, 1000) || '.example'",
        "phrase": "zipf(i, 4, 1000000)",
    },
    columns={
        "site": ("string", "host"),
        "country": ("string", "chr((65 + home // 26)::INT) || chr((65 + home % 26)::INT)"),
        "city": ("string", "'City ' || home || '-' || zipf(visitor, 5, 300)"),
        "device": ("string", f"skewed(visitor, 6, {words('phone, desktop, tablet, tv')})"),
        "browser": ("string", f"skewed(visitor, 7, {words('Chrome, Safari, Edge, Firefox, Opera, Other')})"),
        "os": ("string", f"skewed(visitor, 8, {words('Android, Windows, iOS, macOS, Linux')})"),
        "action": ("string", f"skewed(i, 9, {words('view, scroll, click, search, play, share, buy')})"),
        "url": (
            "string",
            f"'https://' || host || '/' || skewed(page, 10, {TOPICS}) || '/' || even(page, 11, {TOPICS})"
            " || '-' || page || '?v=' || lower(hex(uniform(page, 12, 16777216)))",
        ),
        "referrer": (
            "string",
            "CASE WHEN unit(i, 13) < 0.7 THEN 'ref' || zipf(i, 14, 50000) || '.example' END",
        ),
        "search_phrase": (
            "string",
            f"CASE WHEN unit(i, 15) < 0.12 THEN even(phrase, 16, {TOPICS}) || ' '"
            f" || even(phrase, 17, {TOPICS}) || ' ' || phrase END",
        ),
        "request_id": ("string", "lpad(lower(hex(bits(i, 18))), 16, '0')"),
        "user_id": ("long", "(bits(visitor, 19) >> 1)::BIGINT"),
        "status": (
            "long",
            "CASE WHEN unit(i, 20) < 0.9 THEN 200 ELSE skewed(i, 21, [304, 404, 500, 503]) END",
        ),
        "latency_ms": ("long", "5 + zipf(i, 22, 60) * (1 + zipf(i, 23, 60))"),
        "bytes": ("long", "200 + zipf(i, 24, 1000000)"),
        "revenue": ("double", "CASE WHEN unit(i, 25) < 0.05 THEN uniform(i, 26, 50000) ELSE 0 END / 100"),
        "ad_cost": ("double", "uniform(i, 27, 500) / 100"),
    },
    few_values=("site", "country", "device", "browser", "os", "action"),
)

# Five to a region, in the regions' order.
NATIONS = words(
    "ALGERIA, ETHIOPIA, KENYA, MOROCCO, MOZAMBIQUE, ARGENTINA, BRAZIL, CANADA, PERU, UNITED STATES,"
    "CHINA, INDIA, INDONESIA, JAPAN, VIETNAM, FRANCE, GERMANY, ROMANIA, RUSSIA, UNITED KINGDOM,"
    "EGYPT, IRAN, IRAQ, JORDAN, SAUDI ARABIA"
)
REGIONS = words("AFRICA, AMERICA, ASIA, EUROPE, MIDDLE EAST")


def place(prefix, city):
    """The three columns of one of the 250 cities."""
    nation = f"{NATIONS}[1 + {city} // 10]"
    return {
        f"{prefix}_city": ("string", f"rpad({nation}, 9, ' ') || {city} % 10"),
        f"{prefix}_nation": ("string", nation),
        f"{prefix}_region": ("string", f"{REGIONS}[1 + {city} // 50]"),
    }


SSB_COLUMNS = {
    "d_year": ("long", "year(day)"),
    "d_yearmonthnum": ("long", "year(day) * 100 + month(day)"),
    "d_yearmonth": ("string", "strftime(day, '%b%Y')"),
    "d_weeknuminyear": ("long", "(dayofyear(day) - 1) // 7 + 1"),
    **place("c", "customer_city"),
    "c_mktsegment": (
        "string",
        f"even(customer, 12, {words('AUTOMOBILE, BUILDING, FURNITURE, HOUSEHOLD, MACHINERY')})",
    ),
    **place("s", "supplier_city"),
    "p_mfgr": ("string", "'MFGR#' || 1 + brand // 200"),
    "p_category": ("string", "'MFGR#' || 1 + brand // 200 || 1 + brand // 40 % 5"),
    "p_brand": ("string", "'MFGR#' || 1 + brand // 200 || 1 + brand // 40 % 5 || 1 + brand % 40"),
    "lo_orderpriority": (
        "string",
        f"even(i // 4, 8, {words('1-URGENT, 2-HIGH, 3-MEDIUM, 4-NOT SPECI, 5-LOW')})",
    ),
    "lo_shipmode": ("string", f"even(i, 9, {words('AIR, FOB, MAIL, RAIL, REG AIR, SHIP, TRUCK')})"),
    "lo_orderkey": ("long", "1 + i // 4"),
    "lo_custkey": ("long", "customer"),
    "lo_partkey": ("long", "part"),
    "lo_suppkey": ("long", "supplier"),
    "lo_quantity": ("long", "quantity"),
    "lo_discount": ("long", "discount"),
    "lo_tax": ("long", "uniform(i, 10, 9)"),
    "lo_extendedprice": ("long", "quantity * price"),
    "lo_revenue": ("long", "quantity * price * (100 - discount) // 100"),
    "lo_supplycost": ("long", "price * 6 // 10"),
}

# The Star Schema Benchmark's order lines at scale 5, joined with their customer, supplier, part and date.
SSB = Table(
    name="ssb",
    full_rows=30_000_000,
    granularity="MONTH",
    bounds=[datetime(1992 + month // 12, 1 + month % 12, 1, tzinfo=UTC) for month in range(81)],
    tick_ms=86_400_000,
    draws={
        "day": "epoch_ms(ts)",
        "customer": "1 + uniform(i // 4, 0, 150000)",
        "supplier": "1 + uniform(i, 1, 10000)",
        "part": "1 + uniform(i, 2, 600000)",
        "customer_city": "uniform(customer, 3, 250)",
        "supplier_city": "uniform(supplier, 4, 250)",
        "brand": "uniform(part, 5, 1000)",
        "quantity": "1 + uniform(i, 6, 50)",
        "discount": "uniform(i, 7, 11)",
        "price": "90000 + part // 10 % 20001 + 100 * (part % 1000)",
    },
    columns=SSB_COLUMNS,
    few_values=tuple(name for name, (kind, _) in SSB_COLUMNS.items() if kind == "string"),
)

TABLES = {table.name: table for table in (EVENTS, SSB)}


def generate(table, rows, seed, file_format, cache):
    """The folder of the table's files, one for each chunk. It is made once for each recipe."""
    selects = [table.select(rows, chunk) for chunk in range(len(table.bounds) - 1)]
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
                database.execute(f"COPY ({selects[chunk]}) TO ? ({FORMATS[file_format][0]})", [path])

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(write, range(len(selects))))
        unfinished.rename(folder)
    return folder
