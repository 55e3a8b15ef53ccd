"""The benchmark's queries: for each, Druid's native form and the SQL that must give the same rows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Query:
    name: str
    native: dict
    sql: str  # selects the bucket's time if there is a granularity, then the dimensions, then the aggregates
    ranked_by: int | None = None  # the column that a limit cuts, so that rows may tie at the cut
    cpu_bound: bool = False  # part of the scaling workload

    @property
    def table(self):
        return self.native["dataSource"]


def native(kind, table, aggregations=(), **rest):
    """An aggregation is "count" or such as "longSum bytes"."""
    specs = [
        {"type": text.split()[0], "name": f"a{number}"}
        | ({"fieldName": text.split()[1]} if " " in text else {})
        for number, text in enumerate(aggregations)
    ]
    common = {"queryType": kind, "dataSource": table, "intervals": ["1000/3000"], "granularity": "all"}
    return common | ({"aggregations": specs} if specs else {}) | rest


def top(table, dimension, aggregations, **rest):
    return native("topN", table, aggregations, dimension=dimension, metric="a0", threshold=10, **rest)


def long(column):
    return {"type": "default", "dimension": column, "outputName": column, "outputType": "LONG"}


def equals(column, value):
    return {"type": "selector", "dimension": column, "value": value}


def among(column, *values):
    return {"type": "in", "dimension": column, "values": values}


def between(column, lower, upper, ordering="lexicographic"):
    return {"type": "bound", "dimension": column, "lower": lower, "upper": upper, "ordering": ordering}


def both(*filters):
    return {"type": "and", "fields": filters}


MARCH = ["2024-03-01/2024-03-31"]
MEASURES = ("latency_ms", "bytes", "status", "revenue", "ad_cost")
MANY_NATIVE = [
    f"{'double' if column in ('revenue', 'ad_cost') else 'long'}{function} {column}"
    for column in MEASURES
    for function in ("Sum", "Min", "Max")
]
MANY_SQL = ", ".join(f"{function}({column})" for column in MEASURES for function in ("sum", "min", "max"))

EVENTS = [
    Query(
        "hourly_filtered",
        native(
            "timeseries",
            "events",
            ["count", "longSum bytes"],
            granularity="hour",
            intervals=MARCH,
            filter=both(equals("country", "AC"), equals("device", "phone")),
            context={"skipEmptyBuckets": True},
        ),
        "SELECT date_trunc('hour', ts), count(*), sum(bytes) FROM events"
        " WHERE country = 'AC' AND device = 'phone' GROUP BY 1 ORDER BY 1",
    ),
    Query(
        "hourly_all",
        native(
            "timeseries",
            "events",
            ["count", "doubleSum revenue", "longMax latency_ms"],
            granularity="hour",
            intervals=MARCH,
        ),
        "SELECT date_trunc('hour', ts), count(*), sum(revenue), max(latency_ms) FROM events"
        " GROUP BY 1 ORDER BY 1",
    ),
    Query(
        "full_scan",
        native("timeseries", "events", ["longSum bytes", "longSum latency_ms", "doubleSum ad_cost"]),
        "SELECT sum(bytes), sum(latency_ms), sum(ad_cost) FROM events",
    ),
    Query(
        "top_site",
        top("events", "site", ["count", "doubleSum revenue"]),
        "SELECT site, count(*), sum(revenue) FROM events GROUP BY 1 ORDER BY 2 DESC LIMIT 10",
        ranked_by=1,
    ),
    Query(
        "top_site_one_day",
        top(
            "events", "site", ["count"], intervals=["2024-03-30/2024-03-31"], filter=equals("action", "click")
        ),
        "SELECT site, count(*) FROM events WHERE ts >= '2024-03-30' AND ts < '2024-03-31'"
        " AND action = 'click' GROUP BY 1 ORDER BY 2 DESC LIMIT 10",
        ranked_by=1,
    ),
    Query(
        "group_two_columns",
        native("groupBy", "events", ["count", "longSum bytes"], dimensions=["country", "device"]),
        "SELECT country, device, count(*), sum(bytes) FROM events GROUP BY 1, 2 ORDER BY 1, 2",
    ),
    Query(
        "many_aggregates",
        native("groupBy", "events", MANY_NATIVE, dimensions=["device", "browser", "os", "action"]),
        f"SELECT device, browser, os, action, {MANY_SQL} FROM events GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4",
        cpu_bound=True,
    ),
    Query(
        "many_groups",
        top("events", "city", ["count", *MANY_NATIVE]),
        f"SELECT city, count(*), {MANY_SQL} FROM events GROUP BY 1 ORDER BY 2 DESC LIMIT 10",
        ranked_by=1,
    ),
    Query(
        "top_site_many_aggregates",
        top("events", "site", ["count", *MANY_NATIVE]),
        f"SELECT site, count(*), {MANY_SQL} FROM events GROUP BY 1 ORDER BY 2 DESC LIMIT 10",
        ranked_by=1,
        cpu_bound=True,
    ),
    Query(
        "top_url",
        top("events", "url", ["count"]),
        "SELECT url, count(*) FROM events GROUP BY 1 ORDER BY 2 DESC LIMIT 10",
        ranked_by=1,
    ),
    Query(
        "top_user",
        top("events", long("user_id"), ["count"]),
        "SELECT user_id, count(*) FROM events GROUP BY 1 ORDER BY 2 DESC LIMIT 10",
        ranked_by=1,
    ),
    Query(
        "url_like",
        native(
            "timeseries",
            "events",
            ["count"],
            filter={"type": "like", "dimension": "url", "pattern": "%garden%"},
        ),
        "SELECT count(*) FROM events WHERE url LIKE '%garden%'",
    ),
    Query(
        "count_one_day",
        native("timeseries", "events", ["count"], intervals=["2024-03-07/2024-03-08"]),
        "SELECT count(*) FROM events WHERE ts >= '2024-03-07' AND ts < '2024-03-08'",
    ),
    Query(
        "latest_errors",
        native(
            "scan",
            "events",
            columns=["__time", "url", "status"],
            filter=between("status", "500", "599", "numeric"),
            order="descending",
            limit=100,
            resultFormat="compactedList",
        ),
        "SELECT ts, url, status FROM events WHERE status BETWEEN 500 AND 599 ORDER BY ts DESC LIMIT 100",
        ranked_by=0,
    ),
]


def revenue(name, dimensions, where, *filters, intervals=("1000/3000",)):
    """The Star Schema Benchmark's second and third flights all sum revenue by year and by something else."""
    columns = ", ".join(["d_year", *dimensions])
    keys = [long("d_year"), *dimensions]
    return Query(
        name,
        native(
            "groupBy",
            "ssb",
            ["longSum lo_revenue"],
            dimensions=keys,
            filter=both(*filters),
            intervals=intervals,
        ),
        f"SELECT {columns}, sum(lo_revenue) FROM ssb WHERE {where} GROUP BY {columns} ORDER BY {columns}",
    )


YEARS, YEARS_SQL = ["1992/1998"], "d_year BETWEEN 1992 AND 1997"
CITIES = [among(column, "UNITED KI1", "UNITED KI5") for column in ("c_city", "s_city")]
CITIES_SQL = "c_city IN ('UNITED KI1', 'UNITED KI5') AND s_city IN ('UNITED KI1', 'UNITED KI5')"

SSB = [
    revenue(
        "q2.1",
        ["p_brand"],
        "p_category = 'MFGR#12' AND s_region = 'AMERICA'",
        equals("p_category", "MFGR#12"),
        equals("s_region", "AMERICA"),
    ),
    revenue(
        "q2.2",
        ["p_brand"],
        "p_brand BETWEEN 'MFGR#2221' AND 'MFGR#2228' AND s_region = 'ASIA'",
        between("p_brand", "MFGR#2221", "MFGR#2228"),
        equals("s_region", "ASIA"),
    ),
    revenue(
        "q2.3",
        ["p_brand"],
        "p_brand = 'MFGR#2239' AND s_region = 'EUROPE'",
        equals("p_brand", "MFGR#2239"),
        equals("s_region", "EUROPE"),
    ),
    revenue(
        "q3.1",
        ["c_nation", "s_nation"],
        f"c_region = 'ASIA' AND s_region = 'ASIA' AND {YEARS_SQL}",
        equals("c_region", "ASIA"),
        equals("s_region", "ASIA"),
        intervals=YEARS,
    ),
    revenue(
        "q3.2",
        ["c_city", "s_city"],
        f"c_nation = 'UNITED STATES' AND s_nation = 'UNITED STATES' AND {YEARS_SQL}",
        equals("c_nation", "UNITED STATES"),
        equals("s_nation", "UNITED STATES"),
        intervals=YEARS,
    ),
    revenue("q3.3", ["c_city", "s_city"], f"{CITIES_SQL} AND {YEARS_SQL}", *CITIES, intervals=YEARS),
    revenue(
        "q3.4",
        ["c_city", "s_city"],
        f"{CITIES_SQL} AND d_yearmonthnum = 199712",
        *CITIES,
        intervals=["1997-12/1998-01"],
    ),
]

QUERIES = EVENTS + SSB
