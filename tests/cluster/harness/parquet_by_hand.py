"""Writes the Parquet files that pyarrow will not: old layouts, and files that lie. One row group each."""

import struct
from dataclasses import dataclass, field

INT32, INT64, INT96, FLOAT, DOUBLE, BYTES, FIXED_BYTES = range(1, 8)
REQUIRED, OPTIONAL, REPEATED = range(3)
UTF8, MAP, KEY_VALUE, LIST, DECIMAL, DATE, TIMESTAMP_MICROS, INTERVAL = 0, 1, 2, 3, 5, 6, 10, 21


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def zigzag(number):
    return varint(number << 1 ^ number >> 63)


def thrift(value):
    """Its type and bytes. A struct is a dictionary by field id, and lists hold structs."""
    if isinstance(value, int):
        return 6, zigzag(value)
    if isinstance(value, str):
        return 8, varint(len(value.encode())) + value.encode()
    if isinstance(value, list):
        return 9, b"\xfc" + varint(len(value)) + b"".join(thrift(item)[1] for item in value)
    fields = [(number, *thrift(item)) for number, item in value.items() if item is not None]
    return 12, b"".join(bytes([kind]) + zigzag(number) + data for number, kind, data in fields) + b"\0"


def leaf(name, repetition=REQUIRED, stored=INT32, converted=None, more=None):
    return [{1: stored, 3: repetition, 4: name, 6: converted} | (more or {})]


def group(name, repetition, converted, *children, more=None):
    head = {3: repetition, 4: name, 5: len(children), 6: converted} | (more or {})
    return [head, *(element for child in children for element in child)]


def levels(*values):
    """As a page of version 1 has them, each a run of its own."""
    return struct.pack("<I", 2 * len(values)) + b"".join(bytes([2, value]) for value in values)


def ints(*values):
    return struct.pack(f"<{len(values)}i", *values)


def page(count, body, encoding=0, level_encoding=3, header=None):
    details = {1: count, 2: encoding, 3: level_encoding, 4: level_encoding}
    return thrift({1: 0, 2: len(body), 3: len(body), 5: details} | (header or {}))[1] + body


def dictionary_page(count, body):
    return thrift({1: 2, 2: len(body), 3: len(body), 7: {1: count, 2: 0}})[1] + body


@dataclass
class Column:
    count: int
    pages: bytes
    details: dict = field(default_factory=dict)  # replaces fields of its ColumnMetaData


def column(count, body, details=None, **options):
    return Column(count, page(count, body, **options), details or {})


def parquet_file(rows, fields, *columns, footer=None):
    schema = group("root", None, None, *fields)
    data, chunks = b"PAR1", []
    for stored, each in zip((element[1] for element in schema if 1 in element), columns, strict=True):
        size = len(each.pages)
        chunks.append(
            {2: 0, 3: {1: stored, 4: 0, 5: each.count, 6: size, 7: size, 9: len(data)} | each.details}
        )
        data += each.pages
    tail = thrift({1: 1, 2: schema, 3: rows, 4: [{1: chunks, 2: 0, 3: rows}]} | (footer or {}))[1]
    return data + tail + struct.pack("<I", len(tail)) + b"PAR1"
