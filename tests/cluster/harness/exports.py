"""A shop's orders as four systems export them, a file a day each, and the same rows in DuckDB.

eu/     CSV from a spreadsheet: gzip, a byte-order mark, CRLF, semicolons, decimal commas, day-first times
us/     CSV with commas, month-first times of twelve hours, and NULL for a missing number
app/    JSON lines in gzip, whose times are ISO 8601 with any offset, or milliseconds
store/  Parquet, as Spark leaves it

Each text file ends in a stray row: totals, the header again, or half an object. The coupon is a column only
from COUPON_DAY on.
"""

import codecs
import gzip

import duckdb

DAYS, COUPON_DAY = range(8, 18), 14  # of March 2024
COUPON = "Coupon %"

ORDERS = f"""
CREATE TABLE orders AS SELECT
    TIMESTAMP '2024-03-{DAYS[0]:02}' + to_seconds(i * {len(DAYS)} * 86400 // $rows) AS __time,
    ['eu', 'eu', 'us', 'app', 'app', 'store'][1 + (draw(i, 1) % 6)::INT] AS source,
    9007199254740993 + i AS "Order ID",
    'c' || draw(i, 2) % (1 + draw(i, 3) % ($rows // 10)) AS "customer.id",
    ['Köln', 'São Paulo', 'Washington, D.C.', '서울', 'L''Aquila', NULL][1 + (draw(i, 4) % 6)::INT] AS City,
    lpad((draw(i, 5) % 99999)::TEXT, 5, '0') AS "Zip/Postal",
    (draw(i, 6) % 250000)::BIGINT / 100 AS "Amount (€)",
    nullif(draw(i, 7) % 9, 0)::BIGINT AS "select",
    [e'ring;\\nwait', 'a 27" screen', e'"gift",\\r\\n\\r\\nwrap it'][1 + (draw(i, 8) % 60)::INT] AS Note,
    CASE WHEN day(__time) >= {COUPON_DAY} THEN nullif(draw(i, 9) % 4 * 5, 0)::BIGINT END AS "{COUPON}"
FROM range($rows) AS numbers(i)
"""

APP_TIME = """CASE "Order ID" % 5
    WHEN 0 THEN to_json(epoch_ms(__time))
    WHEN 1 THEN to_json(strftime(__time + INTERVAL 9 HOUR, '%Y-%m-%dT%H:%M:%S+09:00'))
    WHEN 2 THEN to_json(strftime(__time, '%Y-%m-%d %H:%M:%S'))
    ELSE to_json(strftime(__time, '%Y-%m-%dT%H:%M:%S.000Z')) END"""


class Exports:
    def __init__(self, row_count):
        self.reference = duckdb.connect(config={"threads": 1})
        self.reference.execute("CREATE MACRO draw(i, salt) AS hash(i * 10 + salt)")
        self.reference.execute(ORDERS, {"rows": row_count})

    def write_day(self, folder, day):
        for write in (self._write_eu, self._write_us, self._write_app, self._write_store):
            write(folder, day)

    def _copy(self, path, day, time, options, replace="source AS source"):
        """The rows of `day` from the source that the folder of `path` names."""
        path.parent.mkdir(parents=True, exist_ok=True)
        absent = "" if day >= COUPON_DAY else f', "{COUPON}"'
        self.reference.execute(
            f"""COPY (SELECT {time} AS "Placed At", * EXCLUDE (__time{absent}) REPLACE ({replace}) FROM orders
                      WHERE source = '{path.parent.name}' AND day(__time) = {day}) TO '{path}' ({options})"""
        )
        return path.read_bytes()

    def _write_eu(self, folder, day):
        path = folder / f"eu/Bestellungen {day:02}.03.2024.csv.gz"
        text = self._copy(
            path,
            day,
            "strftime(__time, '%d.%m.%Y %H:%M:%S')",
            r"FORMAT csv, DELIMITER ';', NEW_LINE '\r\n', COMPRESSION none",
            """replace("Amount (€)"::TEXT, '.', ',') AS "Amount (€)" """,
        )
        path.write_bytes(gzip.compress(codecs.BOM_UTF8 + text + b"\r\nSumme;;;;;;12345,60;;\r\n", 1))

    def _write_us(self, folder, day):
        path = folder / f"us/orders-2024-03-{day:02}.csv"
        text = self._copy(
            path,
            day,
            "strftime(__time, '%-m/%-d/%Y %-I:%M:%S %p')",
            "FORMAT csv",
            """coalesce("select"::TEXT, 'NULL') AS "select" """,
        )
        path.write_bytes(text + text[: text.index(b"\n") + 1])

    def _write_app(self, folder, day):
        path = folder / f"app/2024-03-{day:02}.jsonl.gz"
        text = self._copy(path, day, APP_TIME, "FORMAT json, COMPRESSION none")
        path.write_bytes(gzip.compress(text + text[:40], 1))

    def _write_store(self, folder, day):
        self._copy(folder / f"store/part-{day:05}.snappy.parquet", day, "__time", "FORMAT parquet")
        (folder / "store/_SUCCESS").touch()
