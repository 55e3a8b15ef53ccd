"""Tables of odd shapes. Each is a function from a size to a workload."""

from datetime import UTC, datetime, timedelta

from bench.workloads.recipe import Query, Table, Workload

START = datetime(2024, 3, 1, tzinfo=UTC)
USUAL_COLUMNS = {
    "site": ("string", "'site' || zipf(i, 0, 200)"),
    "page": ("string", "'/articles/' || zipf(i, 1, 1000000) || '.html'"),
    "visitor": ("long", "uniform(i, 2, 1000000)"),
    "size": ("long", "zipf(i, 3, 100000)"),
    "price": ("double", "uniform(i, 4, 100000) / 100"),
}


def table_of(name, rows, columns=USUAL_COLUMNS, files=2, hours_in_file=24, granularity="DAY", **options):
    bounds = [START + timedelta(hours=hours_in_file * file) for file in range(files + 1)]
    return Table(name, rows, granularity, bounds, 1000, {"unused": "0"}, columns, (), **options)


def usual_queries(name):
    return [
        Query("sum", f"SELECT count(*), sum(size) FROM {name}"),
        Query("filter", f"SELECT count(*), sum(size) FROM {name} WHERE site = 'site7'"),
        Query("groups", f"SELECT site, sum(size) FROM {name} GROUP BY 1"),
        Query("top", f"SELECT page, sum(size) FROM {name} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"),
        Query("one page", f"SELECT * FROM {name} WHERE page = '/articles/4242.html'"),
        Query("largest", f"SELECT * FROM {name} ORDER BY size DESC, visitor, ts LIMIT 10"),
        Query("latest", f"SELECT ts FROM {name} ORDER BY ts DESC LIMIT 10"),
    ]


def wide(column_count):
    kinds = [("long", "uniform({}, 0, 1000)"), ("double", "uniform({}, 1, 10000) / 100")]
    kinds += [("string", "'v' || uniform({}, 2, 50)")]
    columns = {
        f"c{c}": (kinds[c % 3][0], kinds[c % 3][1].format(f"(i * 4096 + {c})")) for c in range(column_count)
    }
    sums = ", ".join(f"sum(c{c})" for c in range(0, column_count, 3))
    listed = 'SELECT "COLUMN_NAME" FROM INFORMATION_SCHEMA.COLUMNS WHERE "TABLE_NAME" = \'wide\''
    queries = [
        Query("one column", "SELECT sum(c0) FROM wide"),
        Query("sums of all", f"SELECT {sums} FROM wide"),
        Query("grouped sums", f"SELECT c2, {sums} FROM wide GROUP BY 1"),
        Query("few rows", "SELECT * FROM wide WHERE c0 = 7"),
        Query("largest", "SELECT * FROM wide ORDER BY c0 DESC, ts LIMIT 10"),
        Query("export", "SELECT * FROM wide WHERE c0 < 100", route="SQL, csv"),
        Query("columns", f"{listed} AND \"COLUMN_NAME\" LIKE 'c%'"),
    ]
    return Workload("wide", [table_of("wide", 5000, columns, files=4)], queries)


def tiny(segment_count):
    table = table_of("tiny", 20 * segment_count, hours_in_file=segment_count // 2, granularity="HOUR")
    in_sys = "SELECT sum(num_rows) FROM sys.segments WHERE datasource = 'tiny'"
    queries = [
        Query("export", "SELECT * FROM tiny", route="SQL, csv"),
        Query("sys.segments", in_sys, duckdb_sql="SELECT sum(estimated_size) FROM duckdb_tables()"),
    ]
    return Workload("tiny", [table], usual_queries("tiny") + queries)


def huge(rows):
    table = table_of("huge", rows, files=4, hours_in_file=6, segment_rows=rows)
    return Workload("huge", [table], usual_queries("huge"))


def long(rows):
    # About 4 KB of words, half of them common.
    text = "list_transform(range(300 + uniform(i, 0, 700)), lambda k: 'w' || zipf(i * 1024 + k, 1, 50000))"
    columns = {"n": ("long", "i"), "body": ("string", f"array_to_string({text}, ' ')")}
    queries = [
        Query("length", "SELECT sum(length(body)) FROM texts"),
        Query("like", "SELECT count(*) FROM texts WHERE body LIKE '% w31415 %'"),
        Query("regexp", "SELECT count(*) FROM texts WHERE regexp_extract(body, 'w3141[0-9] ') <> ''"),
        Query("upper", "SELECT max(upper(body)) FROM texts"),
        Query("prefixes", "SELECT left(body, 2), count(*) FROM texts GROUP BY 1"),
        Query("distinct", "SELECT count(DISTINCT body) FROM texts"),
        Query("first", "SELECT body FROM texts ORDER BY body LIMIT 10"),
        Query("one row", "SELECT body FROM texts WHERE n = 42"),
        Query("export, csv", "SELECT n, body FROM texts", route="SQL, csv"),
        Query("export, JSON", "SELECT n, body FROM texts", route="SQL, object"),
    ]
    return Workload("long", [table_of("texts", rows, columns)], queries)


def many(datasource_count):
    tables = [table_of(f"t{number}", 100, files=1) for number in range(datasource_count)]
    ours = "WHERE \"TABLE_SCHEMA\" IN ('druid', 'main')"
    queries = [
        Query("one of them", "SELECT count(*), sum(size) FROM t1"),
        Query("tables", f'SELECT "TABLE_NAME" FROM INFORMATION_SCHEMA.TABLES {ours}'),
        Query("columns", f"SELECT count(*) FROM INFORMATION_SCHEMA.COLUMNS {ours}"),
        Query(
            "columns of one", "SELECT count(*) FROM INFORMATION_SCHEMA.COLUMNS WHERE \"TABLE_NAME\" = 't1'"
        ),
        Query(
            "sys.segments",
            "SELECT datasource, sum(num_rows) FROM sys.segments GROUP BY 1",
            duckdb_sql="SELECT table_name, estimated_size FROM duckdb_tables()",
        ),
        Query(
            "sys.tasks",
            "SELECT datasource FROM sys.tasks",
            duckdb_sql="SELECT table_name FROM duckdb_tables()",
        ),
    ]
    return Workload("many", tables, queries)


def results(rows):
    formats = ["csv", "array", "arrayLines", "object", "objectLines"]
    queries = [Query(name, "SELECT * FROM results", route=f"SQL, {name}") for name in formats]
    queries.append(Query("sorted", "SELECT * FROM results ORDER BY visitor", route="SQL, csv"))
    return Workload("results", [table_of("results", rows)], queries)


# Each with what its size counts, and the larger of its two sizes.
SHAPES = {
    wide: ("columns", 4000),
    tiny: ("segments", 5000),
    huge: ("rows in one segment", 20_000_000),
    long: ("strings of 4 KB", 25_000),
    many: ("datasources", 1000),
    results: ("rows in a result", 500_000),
}
