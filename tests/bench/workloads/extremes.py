"""Requests that are large in one way each. EXTREMES has about the largest size that the limits allow, and a
function of a size and a readable folder that gives the path and the body."""

import json

from harness import inline_spec
from harness.api import TASKS
from harness.loads import CSV, D1, D1_MS, inline, local, spec_for

TABLE = inline_spec("t", [{"ts": f"2024-03-01T{n % 24:02}:00:00Z", "s": f"s{n}", "n": n} for n in range(100)])
COUNT = {"type": "count", "name": "rows"}


def each(count, pattern, between=", "):
    return between.join(pattern.replace("#", str(number)) for number in range(count))


def nested(depth, wrap, inner):
    for _ in range(depth):
        inner = wrap(inner)
    return inner


def sql(make):
    return lambda size, _: ("/druid/v2/sql", {"query": make(size), "resultFormat": "csv"})


def where(make):
    return sql(lambda size: f"SELECT COUNT(*) FROM t WHERE {make(size)}")


def native(make):
    query = {"queryType": "timeseries", "dataSource": "t", "intervals": ["2024/2025"], "granularity": "all"}
    return lambda size, _: ("/druid/v2", query | {"aggregations": [COUNT]} | make(size))


def filtered(make):
    return native(lambda size: {"filter": make(size)})


def expression(make):
    return filtered(lambda size: {"type": "expression", "expression": make(size)})


def load(make, input_format=CSV, **options):
    """`make` gives a file's text and its dimensions, or None to discover them."""

    def request(size, folder):
        text, dimensions = make(size)
        (folder / "input").write_text(text)
        schema = {} if dimensions else {"dimensionsSpec": {"useSchemaDiscovery": True}}
        return TASKS, spec_for(
            "u", local(folder / "input"), dimensions or {}, input_format, schema, **options
        )

    return request


def wide_csv(count):
    return f"ts,{each(count, 'c#', ',')}\n" + f"{D1},{each(count, '#', ',')}\n" * 10


def seconds(count):
    return "ts,n\n" + "".join(f"{D1_MS + number * 1000},1\n" for number in range(count)), {"n": "long"}


def inline_rows(size_bytes, _):
    row = f"{D1},{'x' * 77}\n"
    return TASKS, spec_for("u", inline("ts,s\n" + row * (size_bytes // (len(row) + 1))), {"s": "string"}, CSV)


def sums(count):
    return [{"type": "longSum", "name": f"a{number}", "fieldName": "n"} for number in range(count)]


def selectors(count):
    return [{"type": "selector", "dimension": "s", "value": f"v{number}"} for number in range(count)]


def filtered_counts(count):
    return [
        {"type": "filtered", "filter": condition, "aggregator": COUNT | {"name": condition["value"]}}
        for condition in selectors(count)
    ]


def post_aggregations(count):
    fields = [
        {"type": "fieldAccess", "name": f"p{number}", "fieldName": f"a{number}"} for number in range(count)
    ]
    return {"aggregations": sums(count), "postAggregations": fields}


def buckets(count):
    return {"intervals": [f"{D1}/PT{count // 500}S"], "granularity": {"type": "duration", "duration": 2}}


def joins(count):
    return "SELECT COUNT(*) FROM t " + each(count, "JOIN t j# ON j#.n = t.n", " ")


def joined_conditions(count):
    wide = f"(SELECT n, {each(count, 'n + # AS c#')} FROM t) a"
    return f"SELECT COUNT(*) FROM {wide} LEFT JOIN t b ON a.n = b.n WHERE {each(count, 'c# >= 0', ' AND ')}"


def window_conditions(count):
    wide = f"(SELECT {each(count, 'MAX(n + #) OVER (PARTITION BY s) AS c#')} FROM t)"
    return f"SELECT COUNT(*) FROM {wide} WHERE {each(count, 'c# >= 0', ' AND ')}"


def listed(count, make):
    return [make(number) for number in range(count)]


def formulas(count, pattern):
    return listed(
        count, lambda i: {"type": "expression", "name": f"v{i}", "expression": pattern.replace("#", str(i))}
    )


def one_row(make):
    """`make` gives parts of the dataSchema."""
    return lambda size, _: (TASKS, spec_for("u", inline(f"ts,n\n{D1},1\n"), {"n": "long"}, CSV, make(size)))


def flattened(count, _):
    fields = listed(count, lambda i: {"type": "path", "name": f"c{i}", "expr": f"$.o{i}.n"})
    input_format = JSON | {"flattenSpec": {"fields": fields}}
    return TASKS, spec_for("u", inline(json.dumps({"ts": D1, "n": 1})), {"n": "long"}, input_format)


def parameters(count, _):
    values = listed(count, lambda i: {"type": "BIGINT", "value": i})
    return "/druid/v2/sql", {
        "query": f"SELECT COUNT(*) FROM t WHERE n IN ({each(count, '?')})",
        "parameters": values,
    }


def names(count, letter):
    return each(count, f"{letter}#").split(", ")


JSON = {"type": "json"}
EXTREMES = {
    "A string in SQL, bytes": (16_000_000, where(lambda n: f"s = '{'x' * n}'")),
    "Nested JSON filters": (
        195,
        filtered(lambda n: nested(n, lambda f: {"type": "not", "field": f}, selectors(1)[0])),
    ),
    "Nested calls in SQL": (125, where(lambda n: nested(n, "ABS(n - {})".format, "n") + " > 0")),
    "Nested CASE": (
        96,
        where(lambda n: nested(n, "CASE WHEN n > 1 THEN {} ELSE 3 END".format, "n") + " > 0"),
    ),
    "Nested subqueries": (
        96,
        sql(lambda n: nested(n, "SELECT n + n * 0 AS n FROM ({})".format, "SELECT n FROM t")),
    ),
    "Tables in a join": (96, sql(joins)),
    "Selected columns": (19_900, sql(lambda n: f"SELECT {each(n, 'n + # AS c#')} FROM t")),
    "Columns through a subquery": (
        19_900,
        sql(lambda n: f"SELECT {each(n, 'c#')} FROM (SELECT {each(n, 'n + # AS c#')} FROM t LIMIT 9)"),
    ),
    "Group keys": (9_900, sql(lambda n: f"SELECT {each(n, 'n + #')} FROM t GROUP BY {each(n, 'n + #')}")),
    "Sort keys": (19_900, sql(lambda n: f"SELECT n FROM t ORDER BY {each(n, 'n + #')}")),
    "Aggregates in SQL": (19_900, sql(lambda n: f"SELECT {each(n, 'MAX(n + #)')} FROM t")),
    "Window functions": (9_900, sql(lambda n: f"SELECT {each(n, 'MAX(n + #) OVER ()')} FROM t")),
    "Native aggregators": (19_900, native(lambda n: {"aggregations": sums(n)})),
    "Filtered aggregators": (19_900, native(lambda n: {"aggregations": filtered_counts(n)})),
    "Post-aggregators": (9_900, native(post_aggregations)),
    "IN of numbers": (999_000, where(lambda n: f"n IN ({each(n, '#')})")),
    "IN of strings": (999_000, where(lambda n: f"s IN ({each(n, chr(39) + 'v#' + chr(39))})")),
    "Native in filter": (
        1_300_000,
        filtered(lambda n: {"type": "in", "dimension": "s", "values": [f"v{i}" for i in range(n)]}),
    ),
    "OR of equalities": (490_000, where(lambda n: each(n, "n = #", " OR "))),
    "OR of ranges": (190_000, where(lambda n: each(n, "(n > #0 AND n < #5)", " OR "))),
    "AND of inequalities": (330_000, where(lambda n: each(n, "n + # <> 0", " AND "))),
    "OR of times": (200_000, where(lambda n: each(n, "__time = MILLIS_TO_TIMESTAMP(#0)", " OR "))),
    "AND of times": (200_000, where(lambda n: each(n, "__time <> MILLIS_TO_TIMESTAMP(#0)", " AND "))),
    "AND of ranges": (190_000, where(lambda n: each(n, "(n < #0 OR n > #5)", " AND "))),
    "Conditions on a join": (9_900, sql(joined_conditions)),
    "Conditions on a window": (9_900, sql(window_conditions)),
    "Grouping sets": (
        4_090,
        sql(lambda n: f"SELECT COUNT(*) FROM t GROUP BY GROUPING SETS ({each(n, '(s)')})"),
    ),
    "Native or filter": (250_000, filtered(lambda n: {"type": "or", "fields": selectors(n)})),
    "|| in an expression": (490_000, expression(lambda n: each(n, "n == #", " || "))),
    "Branches of CASE": (
        330_000,
        sql(lambda n: f"SELECT CASE {each(n, 'WHEN n = 1# THEN #', ' ')} END FROM t"),
    ),
    "Arguments of COALESCE": (330_000, sql(lambda n: f"SELECT COALESCE({each(n, 'n + #')}) FROM t")),
    "UNION ALL": (4_900, sql(lambda n: each(n, "SELECT n + # FROM t", " UNION ALL "))),
    "Rows of VALUES": (330_000, sql(lambda n: f"SELECT COUNT(*) FROM (VALUES {each(n, '(#, 1)')})")),
    "WITH queries": (150_000, sql(lambda n: f"WITH {each(n, 'w# AS (SELECT n FROM t)')} SELECT * FROM w0")),
    "Intervals": (
        400_000,
        native(
            lambda n: {
                "intervals": [
                    f"{i // 12 % 8000 + 1000}-{i % 12 + 1:02}-{i // 96_000 + 1:02}/PT1H" for i in range(n)
                ]
            }
        ),
    ),
    "Parameters": (390_000, parameters),
    "Sort keys by alias": (
        9_900,
        sql(lambda n: f"SELECT {each(n, 'n + # AS c#')} FROM t ORDER BY {each(n, 'c#')}"),
    ),
    "Distinct counts": (2_900, sql(lambda n: f"SELECT {each(n, 'COUNT(DISTINCT n + #)')} FROM t")),
    "Conditions in HAVING": (
        19_900,
        sql(lambda n: f"SELECT s FROM t GROUP BY s HAVING {each(n, 'MAX(n + #) > 0', ' AND ')}"),
    ),
    "Keys of a join": (
        9_900,
        sql(lambda n: f"SELECT COUNT(*) FROM t JOIN t u ON {each(n, 't.n + # = u.n + #', ' AND ')}"),
    ),
    "Items of an ARRAY": (990_000, sql(lambda n: f"SELECT ARRAY_CONTAINS(ARRAY[{each(n, '#')}], n) FROM t")),
    "Virtual columns": (
        19_900,
        native(
            lambda n: {"queryType": "scan", "virtualColumns": formulas(n, "n + #"), "columns": names(n, "v")}
        ),
    ),
    "Native dimensions": (9_900, native(lambda n: {"queryType": "groupBy", "dimensions": names(n, "c")})),
    "Fields in an expression": (490_000, expression(lambda n: each(n, "c# == 1", " || "))),
    "Time buckets": (4_990_000, native(buckets)),
    "An inline spec, bytes": (66_000_000, inline_rows),
    "A line of CSV, bytes": (16_700_000, load(lambda n: (f'ts,s\n{D1},"{"x" * n}"\n', {"s": "string"}))),
    "A line of JSON, items": (
        2_000_000,
        load(lambda n: (json.dumps({"ts": D1, "a": ["item"] * n}), None), JSON),
    ),
    "Listed columns in a load": (4_090, load(lambda n: (wide_csv(n), {f"c{i}": "long" for i in range(n)}))),
    "Discovered columns in a load": (4_090, load(lambda n: (wide_csv(n), None))),
    "Metrics in a load": (4_090, one_row(lambda n: {"metricsSpec": sums(n)})),
    "Transforms in a load": (
        4_090,
        one_row(lambda n: {"transformSpec": {"transforms": formulas(n, "c# + 1")}}),
    ),
    "Fields in a load's filter": (
        40_000,
        one_row(
            lambda n: {
                "transformSpec": {
                    "filter": {"type": "expression", "expression": each(n, "c# == 1", " || ") + " || n == 1"}
                }
            }
        ),
    ),
    "Flattened fields": (4_090, flattened),
    "Keys of a nested value": (
        990_000,
        load(lambda n: (json.dumps({"ts": D1, "o": dict.fromkeys(names(n, "k"), 1)}), None), JSON),
    ),
    # As many as one historical holds.
    "Chunks in a load": (59_000, load(seconds, granularity="SECOND", timestamp=("ts", "millis"))),
}
