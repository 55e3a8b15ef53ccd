"""Brings the engines' answers into one form, and compares them."""

import math
import re
from datetime import UTC, datetime


def millis(time):
    return round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1000)


def rows_of_sql(rows):
    return [tuple(millis(value) if isinstance(value, datetime) else value for value in row) for row in rows]


def rows_of_druid_sql(rows):
    def is_time(value):
        return isinstance(value, str) and re.fullmatch(r"[\d-]{10}T[\d:.]{12}Z", value)

    return rows_of_sql(
        [datetime.fromisoformat(value) if is_time(value) else value for value in row] for row in rows
    )


def rows_of_native(query, answer):
    """In the order of the columns of the query's SQL."""
    if query["queryType"] == "scan":
        return [tuple(event) for batch in answer for event in batch["events"]]
    dimensions = query.get("dimensions") or ([query["dimension"]] if "dimension" in query else [])
    names = [each if isinstance(each, str) else each["outputName"] for each in dimensions]
    names += [aggregation["name"] for aggregation in query["aggregations"]]
    rows = []
    for entry in answer:
        time = [] if query["granularity"] == "all" else [millis(datetime.fromisoformat(entry["timestamp"]))]
        found = entry["event"] if "event" in entry else entry["result"]
        for values in found if isinstance(found, list) else [found]:
            rows.append((*time, *(values[name] for name in names)))
    return rows


def same_value(a, b):
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-9)  # sums depend on the order of their terms
    return a == b


def same_rows(got, expected):
    def key(row):
        return [repr(value) for value in row if not isinstance(value, float)]

    return len(got) == len(expected) and all(
        len(a) == len(b) and all(map(same_value, a, b))
        for a, b in zip(sorted(got, key=key), sorted(expected, key=key), strict=True)
    )


def agree(query, got, expected):
    """Of the rows that tie with the last one of a ranking, either engine may have picked any."""
    column = query.ranked_by
    if column is None or not expected:
        return same_rows(got, expected)
    ranks = [row[column] for row in expected]
    above = len(ranks) - ranks.count(ranks[-1])
    return [row[column] for row in got] == ranks and same_rows(got[:above], expected[:above])
