"""What else people ask of the events: one query for each feature of SQL that the other workloads lack."""

from bench.workloads.events import EVENTS, LAST_DAY, groups, top, totals
from bench.workloads.recipe import Query, Workload


def outer(name, aggregates, inner):
    """Sums a large result up, so that sending rows takes no time."""
    return Query(name, f"SELECT {aggregates} FROM ({inner}) AS q")


def first(name, columns, order, limit):
    sql = f"SELECT {columns} FROM events ORDER BY {order}, request_id {limit}"
    return Query(name, sql)


SIZE = "CASE WHEN bytes < 1000 THEN 'small' WHEN bytes < 100000 THEN 'medium' ELSE 'large' END"
BUYERS = "SELECT user_id FROM events WHERE action = 'buy' AND revenue > 400"

STRINGS = [
    totals("like_unique", "count(*)", "request_id LIKE '%abc%'"),
    totals("like_suffix", "count(*)", "url LIKE '%ff'"),
    totals("like_several", "count(*)", "url LIKE '%news%sport%' OR referrer LIKE '%77%'"),
    totals("lower_equals", "count(*)", "lower(url) LIKE '%site7.%' AND status = 404"),
    totals("string_range", "count(*), sum(bytes)", "request_id BETWEEN '40' AND '48'"),
    totals("two_strings", "count(*)", "referrer < site"),
    totals("string_bounds", "min(url), max(url), min(request_id), max(referrer)"),
    groups("mean_length", "site", "avg(length(url))"),
    groups("prefix_groups", "substring(request_id, 1, 2)", "count(*)"),
    groups("joined_key", "device || '/' || os", "count(*)"),
    top("coalesced_key", "coalesce(referrer, site)", ranked=1),
    top("replaced_key", "replace(site, '.example', '')", ranked=1),
]
NUMBERS = [
    totals("arithmetic", "sum(bytes * latency_ms), sum(revenue - ad_cost), avg(sqrt(bytes))"),
    totals("two_numbers", "count(*)", "bytes < latency_ms * 10 OR revenue > ad_cost"),
    totals("modulo", "count(*)", "user_id % 10 = 3"),
    totals("long_list", "count(*)", f"bytes IN ({', '.join(str(200 + 37 * n) for n in range(2000))})"),
    totals(
        "many_cases", ", ".join(f"sum(CASE WHEN status = {s} THEN bytes END)" for s in (200, 304, 404, 500))
    ),
    groups("case_key", SIZE, "count(*), sum(revenue)"),
    groups("histogram", "floor(latency_ms / 100.0)", "count(*)"),
    groups("deviation", "device", "stddev_samp(latency_ms), var_pop(ad_cost)"),
    groups("double_key", "ad_cost", "count(*)"),
    groups("cast_key", "CAST(status AS VARCHAR)", "count(*)"),
]
TIMES = [
    groups("hour_of_day", "extract(hour FROM ts)", "count(*), sum(bytes)"),
    groups("day_and_key", "date_trunc('day', ts), country", "count(*)"),
    outer(
        "minute_and_key",
        "count(*), max(n)",
        "SELECT count(*) AS n FROM events GROUP BY date_trunc('minute', ts), site",
    ),
    groups("daily_users", "date_trunc('day', ts)", "count(DISTINCT user_id)"),
    groups("first_and_last", "country", "min(ts), max(ts)"),
]
GROUPINGS = [
    totals(
        "several_distinct", "count(DISTINCT site), count(DISTINCT city), count(DISTINCT user_id), count(*)"
    ),
    totals("distinct_unique", "count(DISTINCT request_id)"),
    Query("distinct_rows", "SELECT DISTINCT country, device, os FROM events"),
    Query("having", "SELECT user_id, count(*) FROM events GROUP BY 1 HAVING count(*) > 5000"),
    Query("rollup", "SELECT country, device, count(*) FROM events GROUP BY ROLLUP (country, device)"),
    Query("cube", "SELECT os, device, action, sum(bytes) FROM events GROUP BY CUBE (os, device, action)"),
    top("top_by_mean", "city", "avg(latency_ms) + min(bytes) / 1e6"),
    outer(
        "per_user",
        "count(*), max(n), sum(b)",
        "SELECT count(*) AS n, max(bytes) AS b FROM events GROUP BY user_id",
    ),
    outer("per_pair", "count(*), max(n)", "SELECT count(*) AS n FROM events GROUP BY user_id, url"),
    outer("per_request", "count(*), max(n)", "SELECT sum(bytes) AS n FROM events GROUP BY request_id"),
]
SORTS = [
    first("largest", "request_id, url, bytes", "bytes DESC", "LIMIT 100"),
    first("by_string", "request_id, url", "url", "LIMIT 100"),
    first("by_expression", "request_id", "bytes * ad_cost DESC", "LIMIT 100"),
    first("deep_page", "request_id, site", "latency_ms DESC", "LIMIT 100 OFFSET 100000"),
    Query(
        "sorted_export", "SELECT user_id, bytes FROM events WHERE action = 'play' ORDER BY 1, 2", export=True
    ),
    Query("whole_rows", f"SELECT url, city, referrer, request_id FROM events WHERE {LAST_DAY}", export=True),
]
COMBINATIONS = [
    Query(
        "union_groups",
        "SELECT device, count(*), sum(bytes) FROM (SELECT device, bytes FROM events WHERE status = 200"
        " UNION ALL SELECT os, latency_ms FROM events) AS q GROUP BY 1",
    ),
    outer(
        "union_distinct",
        "count(*)",
        "SELECT DISTINCT k FROM (SELECT site AS k FROM events UNION ALL SELECT city FROM events) AS u",
    ),
    groups("in_subquery", "device", "count(*)", f"user_id IN ({BUYERS})"),
    totals("not_in_subquery", "count(*)", f"user_id NOT IN ({BUYERS})"),
    totals("above_mean", "count(*)", "bytes > (SELECT avg(bytes) FROM events)"),
    Query(
        "above_own_mean",
        "SELECT count(*) FROM events AS e JOIN (SELECT city, avg(bytes) AS mean FROM events GROUP BY 1) AS c"
        " ON e.city = c.city WHERE bytes > mean",
    ),
    Query(
        "cohorts",
        "SELECT date_trunc('day', since), count(*) FROM events AS e JOIN"
        " (SELECT user_id, min(ts) AS since FROM events GROUP BY 1) AS u ON e.user_id = u.user_id GROUP BY 1",
    ),
    Query(
        "self_join",
        "SELECT count(*), sum(a.bytes + b.latency_ms) FROM events AS a JOIN events AS b"
        " ON a.request_id = b.request_id WHERE a.action = 'click'",
    ),
]

VARIETY = Workload(
    "variety",
    EVENTS.tables,
    STRINGS + NUMBERS + TIMES + GROUPINGS + SORTS + COMBINATIONS,
    peers=("DuckDB", "DuckDB, ENUMs"),
)
