"""Brings the engines' answers into one form, and compares them."""

import contextlib
import marshal
import math
import re
import zlib
from datetime import UTC, datetime

TIME = re.compile(r"[\d-]{10}T[\d:.]{8,12}Z")


def plain_value(value):
    """Times become milliseconds."""
    if isinstance(value, str) and TIME.fullmatch(value):
        value = datetime.fromisoformat(value)
    if isinstance(value, datetime):
        return round(value.replace(tzinfo=value.tzinfo or UTC).timestamp() * 1000)
    return value


def comparable(query, rows):
    """An export becomes one row: its length, and a checksum that ignores order and tells not 1.0 from 1."""
    if query.export:
        lines = (",".join(cell.removesuffix(".0") for cell in row) for row in rows)
        return [(len(rows), sum(zlib.crc32(line.encode()) for line in lines))]
    return [tuple(map(plain_value, row)) for row in rows]


def digest_column(values):
    """Numbers and times become floats, whether they came as text or not."""
    with contextlib.suppress(ValueError, TypeError):
        return list(map(float, values))
    with contextlib.suppress(ValueError):
        times = map(datetime.fromisoformat, values) if isinstance(values[0], str) else values
        return [float(plain_value(time)) for time in times]
    return values


def digest(rows):
    """Their number, and a checksum that ignores their order and their format. They have no nulls."""
    columns = map(digest_column, zip(*rows, strict=True))
    return len(rows), sum(zlib.crc32(marshal.dumps(row, 2)) for row in zip(*columns, strict=True))


def same_value(a, b):
    if float in (type(a), type(b)) and None not in (a, b):
        return math.isclose(a, b, rel_tol=1e-9)  # sums depend on the order of their terms
    return a == b


def same_rows(got, expected):
    inexact = {i for row in got + expected for i, value in enumerate(row) if isinstance(value, float)}

    def key(row):
        return [repr(value) for i, value in enumerate(row) if i not in inexact]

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
