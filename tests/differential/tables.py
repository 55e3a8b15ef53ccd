"""Seeded tables for the differential test, and how they get into Henge and into SQLite."""

import json
from dataclasses import dataclass, field

from harness import task_spec

START_MS = 1709856000000  # 2024-03-08, two days before the clocks change in New York
HOUR_MS = 3600 * 1000

# Sums of `real` values are exact in any order. Those of `fraction` are not, and `huge` would overflow, so
# these two are only compared, grouped and sorted.
KINDS = {
    "serial": "long",
    "tiny": "long",
    "runs": "long",
    "spread": "long",
    "sparse": "long",
    "wide": "huge",
    "quarter": "real",
    "single": "real",
    "mixed": "real",
    "price": "fraction",
    "flag": "string",
    "city": "string",
    "word": "string",
    "code": "string",
    "either": "string",
    "tags": "list",
}
STORED = {"long": "long", "huge": "long", "real": "double", "fraction": "double"}
SQLITE = {"long": "INTEGER", "huge": "INTEGER", "real": "REAL", "fraction": "REAL"}
DEFAULTS = {"long": 0, "huge": 0, "time": 0, "bool": 0, "real": 0.0, "fraction": 0.0, "string": ""}

CITIES = ["Oslo", "Lima", "lima", "Li", "서울", "New York", " pad ", "a%b", "a_b", "it's", "", "7", "Zug"]
TAGS = ["a", "b", "c", "ab", "zz"]
NUMBER_ENCODINGS = ["auto", "auto", "plain", "bitshuffle", "rle", "dictionary", "bitpack", "delta"]
STRING_ENCODINGS = ["auto", "auto", "plain", "rle", "dictionary", "prefix"]
COMPRESSIONS = ["auto", "auto", "none", "lz4", "snappy", "zlib", "zstd"]


@dataclass
class Load:
    """The rows of one task. `types` has the stored type of each column that they have."""

    types: dict
    rows: list
    spec: dict


@dataclass
class Table:
    name: str
    loads: list = field(default_factory=list)

    @property
    def row_count(self):
        return sum(len(load.rows) for load in self.loads)


def make_row(random, serial, types):
    row = {
        "serial": serial,
        "tiny": random.randrange(-2, 6),
        "runs": serial // 700 * 3,
        "spread": int(random.gauss(0, 10 ** random.randrange(1, 6))),
        "sparse": random.randrange(100) if random.random() < 0.03 else None,
        "wide": random.choice([-(2**63), 2**63 - 1, 0, 2**53 + 1, random.randrange(-(2**63), 2**63)]),
        "quarter": random.randrange(-400, 400) / 4,
        "single": random.randrange(-20, 20) / 2,
        "mixed": random.randrange(20) / 2 if types.get("mixed") == "double" else random.randrange(10),
        "price": random.choice([random.randrange(-500, 5000) / 100] * 3 + [random.uniform(-1e9, 1e9)]),
        "flag": "yes" if random.random() < 0.9 else "no",
        "city": CITIES[int(len(CITIES) * random.random() ** 2)],
        "word": f"w{int(6000 * random.random() ** 3)}",
        "code": f"{random.getrandbits(24):x}",
        "either": random.randrange(12) if types.get("either") == "long" else random.choice(["x", "3", "11"]),
        "tags": sorted(random.sample(TAGS, random.choice([0, 1, 1, 2, 3]))),
    }
    return {name: row[name] for name in types}


def make_dimension(random, name, stored):
    dimension = {"name": name, "type": stored, "compression": random.choice(COMPRESSIONS)}
    if stored != "string":
        return dimension | {"encoding": random.choice(NUMBER_ENCODINGS)}
    bitmaps = random.choice([{}, {"createBitmapIndex": True}, {"createBitmapIndex": False}])
    return dimension | {"encoding": random.choice(STRING_ENCODINGS)} | bitmaps


def make_load(random, table, row_count, granularity, max_rows=None):
    """The first load has every column in its widest type. A later one may lack or narrow some."""
    types = {name: STORED.get(kind, "string") for name, kind in KINDS.items()} | {"single": "float"}
    if table.loads:
        types |= {"mixed": random.choice(["long", "double"]), "either": random.choice(["long", "string"])}
        types = {name: types[name] for name in types if name == "serial" or random.random() < 0.85}
    null_shares = {name: random.choice([0, 0, 0.01, 0.3]) for name in types if name != "serial"}
    if table.loads and null_shares:
        null_shares[random.choice(sorted(null_shares))] = 1
    start = START_MS + random.choice([0, 0, 0, 22 * 24, -9 * 24]) * HOUR_MS
    step = random.choice([1, 1000, HOUR_MS // 4])
    times = sorted(start + random.randrange(4 * 24 * HOUR_MS // step) * step for _ in range(row_count))
    rows = []
    for serial, time in enumerate(times, table.row_count):
        nulls = {name: None for name, share in null_shares.items() if random.random() < share}
        rows.append(make_row(random, serial, types) | nulls | {"__time": time})
    if not table.loads:
        rows[0] |= {"tags": TAGS[:2], "mixed": 0.5, "either": "x"}
    options = {"granularity": granularity, "max_rows": max_rows, "timestamp": ("ts", "millis")}
    spec = task_spec(table.name, None, {}, append=True, **options)
    dimensions = [make_dimension(random, name, stored) for name, stored in types.items()]
    spec["spec"]["dataSchema"]["dimensionsSpec"]["dimensions"] = random.sample(dimensions, len(dimensions))
    table.loads.append(Load(types, rows, spec))


def make_tables(random, prefix, large_rows):
    """A small table, one of many segments, and one with a segment of several pages."""
    small, many, large = (Table(f"{prefix}_{name}") for name in ["small", "many", "large"])
    for row_count in [30, 1, 12]:
        make_load(random, small, row_count, "DAY")
    for _ in range(5):
        granularity = random.choice(["DAY", "SIX_HOUR", "MONTH"])
        make_load(random, many, random.randrange(100, 700), granularity, random.choice([None, 150]))
    make_load(random, large, large_rows, "YEAR", 10**6)
    make_load(random, large, large_rows // 20, "DAY")
    return [small, many, large]


def write_inputs(tables, folder):
    """Writes each load's rows to a file, and returns the task specs."""
    specs = []
    for table in tables:
        for load in table.loads:
            path = folder / f"{table.name}-{len(specs)}.json"
            lines = (json.dumps({n.replace("__time", "ts"): v for n, v in r.items()}) for r in load.rows)
            path.write_text("\n".join(lines))
            load.spec["spec"]["ioConfig"]["inputSource"] = {"type": "local", "files": [str(path)]}
            specs.append(load.spec)
    return specs


def sqlite_value(kind, value, legacy):
    if kind == "list":
        return json.dumps(value or ["" if legacy else None])
    return DEFAULTS[kind] if value is None and legacy else value


def load_into_sqlite(database, table, legacy):
    """Each column's affinity does what Henge does where segments differ in type."""
    columns = ", ".join(f"{name} {SQLITE.get(kind, 'TEXT')}" for name, kind in KINDS.items())
    database.execute(f"CREATE TABLE {table.name} (__time INTEGER, {columns})")
    rows = (
        [row["__time"], *(sqlite_value(kind, row.get(name), legacy) for name, kind in KINDS.items())]
        for load in table.loads
        for row in load.rows
    )
    database.executemany(f"INSERT INTO {table.name} VALUES (?{', ?' * len(KINDS)})", rows)
