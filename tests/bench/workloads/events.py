"""Thirty days of skewed web analytics, and what dashboards and analysts ask of them."""

from datetime import UTC, datetime, timedelta

from bench.workloads.recipe import Query, Table, Workload, words

TOPICS = words(
    "news, sport, travel, recipes, finance, health, science, music, cinema, books, garden, motors, fashion,"
    "games, weather, jobs, homes, family, history, design"
)

TABLE = Table(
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
    nullable=("referrer", "search_phrase"),
    narrow={"status": 16, "latency_ms": 16, "bytes": 32},
)


MEASURES = ("latency_ms", "bytes", "status", "revenue", "ad_cost")
FIFTEEN = ", ".join(f"{function}({column})" for column in MEASURES for function in ("sum", "min", "max"))
LAST_DAY = "ts >= TIMESTAMP '2024-03-30 00:00:00'"
LAST_HOURS = "ts >= TIMESTAMP '2024-03-30 21:00:00'"


def top(name, keys, aggregates="count(*)", where="true", ranked=None, **flags):
    column = ranked or keys.count(",") + 1
    sql = f"SELECT {keys}, {aggregates} FROM events WHERE {where} GROUP BY {keys}"
    return Query(name, f"{sql} ORDER BY {column + 1} DESC LIMIT 10", ranked_by=column, **flags)


def series(name, unit, aggregates, where="true", **flags):
    sql = f"SELECT date_trunc('{unit}', ts), {aggregates} FROM events WHERE {where} GROUP BY 1 ORDER BY 1"
    return Query(name, sql, **flags)


def groups(name, keys, aggregates, where="true", **flags):
    sql = f"SELECT {keys}, {aggregates} FROM events WHERE {where} GROUP BY {keys} ORDER BY {keys}"
    return Query(name, sql, **flags)


def totals(name, aggregates, where="true", **flags):
    return Query(name, f"SELECT {aggregates} FROM events WHERE {where}", **flags)


QUERIES = [
    series("hourly_filtered", "hour", "count(*), sum(bytes)", "country = 'AC' AND device = 'phone'"),
    series("hourly_all", "hour", "count(*), sum(revenue), max(latency_ms)"),
    totals("full_scan", "sum(bytes), sum(latency_ms), sum(ad_cost)"),
    totals(
        "filtered_aggregates",
        "count(*), sum(revenue), avg(latency_ms), count(*) FILTER (WHERE status >= 500)",
        "action IN ('click', 'buy') AND os <> 'Linux' AND bytes > 1000",
    ),
    groups("group_low", "browser", "count(*), sum(bytes), avg(latency_ms)"),
    groups("group_two_keys", "country, device", "count(*), sum(bytes)"),
    groups("group_filtered", "os, action, status", "count(*), sum(revenue)", "site = 'site3.example'"),
    groups("many_aggregates", "device, browser, os, action", FIFTEEN),
    top("top_site", "site", "count(*), sum(revenue)"),
    top("top_city", "city", f"count(*), {FIFTEEN}"),
    top("top_phrase", "search_phrase", where="search_phrase IS NOT NULL"),
    top("top_url", "url"),
    top("top_user", "user_id"),
    top("top_city_referrer", "city, referrer"),
    top("slowest_user", "user_id", "max(latency_ms)"),
    totals("distinct_users", "count(DISTINCT user_id)"),
    totals("distinct_urls", "count(DISTINCT url)"),
    groups("distinct_by_country", "country", "count(DISTINCT user_id)"),
    totals("url_like", "count(*)", "url LIKE '%garden%'"),
    # Ids that the default seed draws.
    Query("one_user", "SELECT ts, url, action FROM events WHERE user_id = 2110088118555732831 ORDER BY ts"),
    Query("one_request", "SELECT ts, url, user_id, status FROM events WHERE request_id = '47a8d7abfd7278ca'"),
    Query(
        "export",
        "SELECT request_id, site, country, user_id, status, bytes, ad_cost FROM events WHERE action = 'play'",
        export=True,
    ),
    Query(
        "latest_errors",
        "SELECT ts, url, status FROM events WHERE status >= 500 ORDER BY ts DESC LIMIT 100",
        ranked_by=0,
        small=True,
    ),
    totals("count_today", "count(*)", LAST_DAY, small=True),
    totals("revenue_today", "count(*), sum(revenue)", f"{LAST_DAY} AND country = 'AB'", small=True),
    series("hourly_today", "hour", "count(*)", f"{LAST_DAY} AND action = 'buy'", small=True),
    groups("devices_lately", "device", "count(*), avg(latency_ms)", LAST_HOURS, small=True),
    top("top_site_today", "site", where=f"{LAST_DAY} AND action = 'click'", small=True),
]

EVENTS = Workload("events", [TABLE], QUERIES)
