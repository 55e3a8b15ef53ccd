"""A large skewed table and queries for the paths that small tables never reach, with DuckDB's answers.

Both engines read the same text. Doubles are quarters, so their sums are exact, except in `price`."""

import math
from dataclasses import dataclass
from random import Random

import duckdb

from harness import HttpError, task_spec
from harness.stored_tables import NUMBER_ENCODINGS, STRING_ENCODINGS

START_MS = 1_709_251_200_000
DAY_MS = 86_400_000

# r(k) is the row's k-th random fraction. The four days get 45, 30, 20 and 5% of the rows.
TIME = f"{START_MS} + floor({DAY_MS} * (r(0) + (r(1) > .45)::INT + (r(1) > .75)::INT + (r(1) > .95)::INT))"
STRINGS = {
    "who": "CASE WHEN r(2) > .02 THEN 'u' || zipf(3, 1e6) WHEN r(2) > .01 THEN '' END",
    "url": "CASE WHEN r(4) > .1 THEN 'https://h' || zipf(5, 3e4) || '.example/' || zipf(6, 50) END",
    "even": "'e' || (i % 40000)",
    "kind": "CASE WHEN r(7) > .05 THEN 'k' || zipf(8, 12) END",
    "word": "CASE WHEN r(9) > .03 THEN repeat('é', zipf(10, 12) - 1) || repeat('x', zipf(11, 40) - 1) "
    "|| CASE WHEN r(12) > .1 THEN floor(r(13) * 1e5)::INT::TEXT ELSE '' END END",
}
LONGS = {
    "id": "i",
    "item": "CASE WHEN r(14) > .03 THEN zipf(15, 1e6) * 1000003 - 9000000 END",
    "n": "CASE WHEN r(16) > .1 THEN floor(r(17) * 1000) END",
    "gain": "CASE WHEN r(18) > .2 THEN floor(r(19) * 300) - 100 END",
    "loss": "CASE WHEN r(20) > .3 THEN -1 - floor(r(21) * 3e7) END",
    "spike": "CASE WHEN r(22) > .999 THEN floor(r(23) * 1e12) WHEN r(22) > .5 THEN 1 END",
    "late": "CASE WHEN r(1) > .75 THEN floor(r(24) * 5) END",
}
DOUBLES = {
    "d": "CASE WHEN r(25) > .1 THEN floor(r(26) * 40000) / 4 - 2000 END",
    "price": "CASE WHEN r(27) > .1 THEN floor(r(28) * 1e6) / 100 END",
}
FLOATS = {"f": "CASE WHEN r(29) > .1 THEN zipf(30, 1e5) / 4 - 1 END"}
TAGS = "['t' || zipf(31, 1e5), 's' || zipf(32, 1e4)][1:floor(r(33) * 3)::INT]"
COLUMNS = {"string": STRINGS, "long": LONGS, "double": DOUBLES, "float": FLOATS}
SQL_TYPES = {"string": "TEXT", "long": "BIGINT", "double": "DOUBLE", "float": "DOUBLE"}

MACROS = """
SET default_null_order = 'nulls_first_on_asc_last_on_desc';
SET threads = 2;
CREATE MACRO TIMESTAMP_TO_MILLIS(t) AS epoch_ms(t);
CREATE MACRO TIME_FLOOR(t, period) AS time_bucket(INTERVAL 1 MINUTE *
    CASE period WHEN 'PT1M' THEN 1 WHEN 'PT15M' THEN 15 WHEN 'PT1H' THEN 60 ELSE 1440 END, t);
"""


class Reference:
    def __init__(self, seed, row_count, legacy):
        self.seed, self.legacy = seed, legacy
        self.db = duckdb.connect()
        self.db.execute(MACROS)
        self.db.execute(f"CREATE MACRO draw(i, k) AS (hash(hash(i * 64 + k) // 3 + {seed}) >> 11) / 2 ** 53")
        self.db.execute("CREATE MACRO skewed(i, k, most) AS floor(most ** draw(i, k))::BIGINT")
        made = [f"({TIME})::BIGINT ts", f"{TAGS} tags"]
        seen = ["make_timestamp(ts * 1000) __time", "tags"]
        for kind, columns in COLUMNS.items():
            for name, text in columns.items():
                made.append(f"({text})::{SQL_TYPES[kind]} {name}")
                blank = f"NULLIF({name}, '')" if kind == "string" else f"COALESCE({name}, 0)"
                seen.append(f"{blank if legacy else name} {name}")
        text = " " + ", ".join(made).replace("floor(", "FLOOR(")
        text = text.replace("r(", "draw(i, ").replace("zipf(", "skewed(i, ")
        self.db.execute(f"CREATE TABLE raw AS SELECT {text} FROM range({row_count}) rows(i)")
        self.db.execute(f"CREATE TABLE t AS SELECT {', '.join(seen)} FROM raw")
        self.db.execute(
            "CREATE VIEW by_tag AS SELECT * REPLACE (unnest(if(len(tags) > 0, tags, [NULL])) AS tags) FROM t"
        )

    def load_into(self, cluster, folder):
        path = folder / "rows.parquet"
        self.db.execute(f"COPY raw TO '{path}' (ROW_GROUP_SIZE 8192)")
        types = {name: kind for kind, columns in COLUMNS.items() for name in columns} | {"tags": "string"}
        source = {"type": "local", "files": [str(path)]}
        spec = task_spec("t", source, types, timestamp=("ts", "millis"), input_format="parquet")
        random = Random(self.seed)
        for column in spec["spec"]["dataSchema"]["dimensionsSpec"]["dimensions"]:
            if random.random() < 1 / 3:
                column["encoding"] = random.choice(
                    STRING_ENCODINGS if column["type"] == "string" else NUMBER_ENCODINGS
                )
        cluster.load(spec, 300)

    def answer(self, text):
        return self.db.execute(text.replace("FROM t ", "FROM by_tag ") if "tags" in text else text).fetchall()

    def same(self, ours, theirs):
        if self.legacy:
            ours, theirs = ours or None, theirs or None
        if isinstance(ours, float) and theirs is not None:
            return math.isclose(ours, theirs, rel_tol=1e-10)
        return ours == theirs

    def difference(self, cluster, text):
        try:
            ours = cluster.sql(text, resultFormat="array")
        except HttpError as error:
            return f"{text}\n{error}"
        theirs = self.answer(text)
        for at, (row, wanted) in enumerate(zip(ours, theirs, strict=False)):
            if not all(self.same(*pair) for pair in zip(row, wanted, strict=True)):
                return f"{text}\nrow {at} is {row}, not {wanted}"
        return f"{text}\n{len(ours)} rows, not {len(theirs)}" if len(ours) != len(theirs) else None


def bucket(period):
    return f"TIMESTAMP_TO_MILLIS(TIME_FLOOR(__time, '{period}'))"


KEYS = [
    *["who", "url", "item", "even", "word", "f", "d", "tags", "SUBSTRING(url, 9, 5)", "UPPER(who)"],
    *["LEFT(who, 4)", "COALESCE(who, 'u7')", "MOD(item, 50000)", "who, kind", "item, url", "kind, late"],
    *[f"{bucket('P1D')}, who", f"{bucket('PT1H')}, item", "CASE WHEN n > 500 THEN who ELSE url END"],
    *["COALESCE(url, who)", "COALESCE(kind, word)"],
]
FILTERS = [
    *["kind = 'k1'", "n > 900", "gain < 0", "url LIKE '%h12%'", "word LIKE '%éx%7%'", "who > 'u3'"],
    *["url LIKE '%.example/4_'", "d BETWEEN 0 AND 5000", "id < 150", "late > 0", "spike > 1 OR kind = 'k9'"],
    "__time >= TIMESTAMP '2024-03-01 07:13:00' AND __time < TIMESTAMP '2024-03-03 11:00:01'",
]
WEIGHTS = ["COUNT(*)", "COUNT(url)", "COUNT(*) FILTER (WHERE n > 700)", "SUM(n)", "SUM(gain)", "SUM(loss)"]
WEIGHTS += ["SUM(spike)", "SUM(d)", "SUM(late)", "COALESCE(SUM(loss), 0)"]
WEIGHTS += ["COALESCE(SUM(gain) FILTER (WHERE kind = 'k2'), 0)"]
PEAKS = ["MAX(n)", "MAX(loss)", "MAX(d)", "MAX(f)", "MAX(spike)", "MAX(id)", "MAX(late)", "MAX(id - n)"]
PEAKS += ["TIMESTAMP_TO_MILLIS(MAX(__time))", "COALESCE(MAX(loss), 0)", "COALESCE(MAX(d), 0)"]
NUMBERS = ["n", "gain", "loss", "spike", "late", "d", "price", "id", "item"]
TOTALS = [f"{name}({column})" for name in ["SUM", "MIN", "MAX", "COUNT", "AVG"] for column in NUMBERS]
TOTALS += ["COUNT(*)", "MIN(f)", "MAX(f)"]
TEXT_BOUNDS = [f"{name}({column})" for name in ["MIN", "MAX"] for column in [*STRINGS, "UPPER(word)"]]


@dataclass
class Writer:
    random: Random

    def some(self, choices, *counts):
        return self.random.sample(choices, self.random.choice(counts))

    def where(self):
        tests = self.some(FILTERS, 0, 0, 0, 1, 1, 2)
        return "WHERE " + " AND ".join(f"({test})" for test in tests) if tests else ""

    def limit(self):
        offset = self.random.choice([0, 0, 0, 3, 90])
        return f"LIMIT {self.random.choice([1, 3, 10, 10, 100, 900])} OFFSET {offset}"

    def keys(self):
        """Their text with names, and the names."""
        text = self.random.choice(KEYS)
        keys = text.rsplit(", ", 1) if text[-1].isalpha() else [text]
        names = [f"k{n}" for n in range(len(keys))]
        return ", ".join(map(" AS ".join, zip(keys, names, strict=True))), ", ".join(names)

    def top(self):
        (keys, names), rank = self.keys(), self.random.choice(self.random.choice([WEIGHTS, PEAKS]))
        others = "".join(f", {total}" for total in self.some(TOTALS + TEXT_BOUNDS, 0, 0, 1, 2, 6))
        having = self.random.choice(["", "", "", "", "", "HAVING COUNT(*) < 50", "HAVING MAX(n) > 990"])
        ordinals = "1, 2" if "," in names else "1"
        return (
            f"SELECT {keys}, {rank} AS v{others} FROM t {self.where()} GROUP BY {ordinals} {having} "
            f"ORDER BY v DESC, {names} {self.limit()}"
        )

    def tied_top(self):
        """Any of the groups that tie will do, so it does not name them."""
        rank = self.random.choice(WEIGHTS + PEAKS)
        more = self.random.choice(["", ", CASE WHEN MIN(id) >= 0 THEN 1 END"])
        groups = f"FROM t {self.where()} GROUP BY {self.random.choice(KEYS)}"
        return f"SELECT {rank}{more} {groups} ORDER BY 1 DESC {self.limit()}"

    def nested_top(self):
        key, rank = self.random.choice(["who", "item", "url"]), self.random.choice(WEIGHTS + PEAKS)
        top = f"SELECT {key} k FROM t {self.where()} GROUP BY 1 ORDER BY {rank} DESC, 1 {self.limit()}"
        rows = self.random.choice([f"t JOIN ({top}) top ON {key} = k", f"t WHERE {key} IN ({top})"])
        return f"SELECT {key}, COUNT(*), SUM(gain) FROM {rows} AND {key} IS NOT NULL GROUP BY 1 ORDER BY 1"

    def large_join(self):
        key = self.random.choice(["who", "word", "item", "id", "d"])
        groups = f"SELECT {key} k, COUNT(*) c FROM t {self.where()} GROUP BY 1 HAVING {key} IS NOT NULL"
        rows = self.random.choice(
            [
                f"t JOIN ({groups}) g ON {key} = k WHERE c < 9",
                f"t LEFT JOIN ({groups}) g ON {key} = k WHERE kind = 'k3' AND COALESCE(c, 0) < 2",
                f"t WHERE {key} IN (SELECT k FROM ({groups}) g)",
                f"t WHERE {key} NOT IN (SELECT k FROM ({groups}) g) AND {key} IS NOT NULL",
            ]
        )
        return f"SELECT late, COUNT(*), SUM(id) FROM {rows} GROUP BY 1 ORDER BY 1"

    def totals(self):
        totals = ", ".join(self.some(TOTALS, 1, 1, 2, 4))
        if period := self.random.choice([None, "PT1M", "PT15M", "PT1H", "P1D"]):
            return f"SELECT {bucket(period)}, {totals} FROM t {self.where()} GROUP BY 1 ORDER BY 1"
        return f"SELECT {totals} FROM t {self.where()}"

    def text_bounds(self):
        key = self.random.choice(["kind", "late", "n", bucket("PT1H")])
        bounds = [
            bound + self.random.choice(["", "", " FILTER (WHERE gain > 150)"])
            for bound in self.some(TEXT_BOUNDS, 1, 2, 3)
        ]
        return f"SELECT {key}, {', '.join(bounds)} FROM t {self.where()} GROUP BY 1 ORDER BY 1"

    def first_rows(self):
        keys = self.some([*STRINGS, *NUMBERS, "f", "UPPER(url)"], 1, 1, 2)
        order = ", ".join(key + self.random.choice(["", " DESC"]) for key in keys)
        if self.random.random() < 0.5:
            keys, order = [*keys, "id", "word"], order + ", id"
        return f"SELECT {', '.join(keys)} FROM t {self.where()} ORDER BY {order} {self.limit()}"

    def long_list(self):
        column, form = self.random.choice([("who", "'u{}'"), ("even", "'e{}'"), ("id", "{}"), ("d", "{}.25")])
        values = [form.format(self.random.randrange(9000)) for _ in range(self.random.choice([9, 70, 2000]))]
        test = f"{column} {self.random.choice(['IN', 'NOT IN'])} ({', '.join(values)})"
        return f"SELECT COUNT(*), SUM(n), MAX(id) FROM t WHERE {test} AND {column} IS NOT NULL"

    def union(self):
        columns = [
            self.some([*STRINGS, "UPPER(kind)"], 1) + self.some(["n", "id", "late"], 1) for _ in range(3)
        ]
        rows = " UNION ALL ".join(
            f"SELECT {key} k, {value} v FROM t {self.where()}" for key, value in columns
        )
        return self.random.choice(
            [
                f"SELECT k, COUNT(*), SUM(v) FROM ({rows}) u GROUP BY 1 ORDER BY 2 DESC, 1 {self.limit()}",
                f"SELECT COUNT(DISTINCT v), AVG(v), MAX(k) FROM ({rows}) u WHERE v > 5",
                f"SELECT k, v FROM ({rows}) u ORDER BY v DESC, k {self.limit()}",
            ]
        )

    def many_groups(self):
        keys = ", ".join(self.some([*STRINGS, "item", "d", "id"], 1, 2, 3))
        groups = f"SELECT {keys}, COUNT(*) c, MAX(id) top, MIN(word) w FROM t {self.where()} GROUP BY {keys}"
        return self.random.choice(
            [
                f"SELECT c, COUNT(*), SUM(top), MAX(w) FROM ({groups}) g GROUP BY 1 ORDER BY 1",
                f"SELECT * FROM ({groups}) g WHERE MOD(top, 499) = 0 ORDER BY top",
            ]
        )


def queries(seed, count):
    writer = Writer(Random(seed))
    kinds = [writer.top, writer.totals, writer.first_rows, writer.top, writer.tied_top, writer.text_bounds]
    kinds += [writer.top, writer.nested_top, writer.totals, writer.long_list, writer.top, writer.many_groups]
    kinds += [writer.large_join, writer.union]
    return [kinds[n % len(kinds)]() for n in range(count)]
