"""The routes by which a client can get an answer from Henge, each with DuckDB's nearest.

A route takes the engine and a query. It returns the call to time, and a function from its result to rows.
"""

import contextlib
import csv
import io
import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from bench.client import Client
from bench.engines import henge_sql, quoted
from harness.browser import Browser
from harness.process import environment


def values_of(rows):
    return [list(row.values()) if isinstance(row, dict) else row for row in rows]


def json_rows(text):
    return values_of(json.loads(text))


def json_lines(text):
    return json_rows(b"[%b]" % b",".join(filter(None, text.splitlines())))


def csv_rows(text, skipped=0, delimiter=","):
    lines = io.StringIO(text.decode("utf-8-sig"), newline="")
    return list(filter(None, csv.reader(lines, delimiter=delimiter)))[skipped:]


def aligned_rows(text):
    return [line.split() for line in text.decode().splitlines()[2:]]


def native_rows(items):
    rows = []
    for item in items:
        inner = item.get("events") or item.get("event") or item["result"]
        rows += inner if isinstance(inner, list) else [inner]
    return values_of(rows)


def post(henge, path, body):
    client = Client(henge.cluster.url)
    return partial(client.send, client.prepare(path, body))


def as_values(engine, query):
    return engine.connect()(query), list


def by_sql(result_format, rows, henge, query):
    return post(henge, "/druid/v2/sql", {"query": henge_sql(query), "resultFormat": result_format}), rows


def by_native(henge, query):
    return post(henge, "/druid/v2", query.native), lambda text: native_rows(json.loads(text))


def by_command(output_format, rows, henge, query):
    command = [henge.build.program("henge"), "sql", "--format", output_format, henge_sql(query)]
    env = environment({"HENGE_URL": henge.cluster.url})

    def call():
        with tempfile.TemporaryFile(dir="/dev/shm") as file:
            subprocess.run(command, env=env, stdout=file, check=True)
            file.seek(0)
            return file.read()

    return call, rows


def by_db_api(henge, query):
    from pydruid.db import connect

    address = urlsplit(henge.cluster.url)
    cursor = connect(address.hostname, address.port).cursor()
    return lambda: cursor.execute(henge_sql(query)).fetchall(), list


def by_pydruid(henge, query):
    import urllib.request  # noqa: F401, which pydruid uses, and leaves to others to import

    from pydruid.client import PyDruid
    from pydruid.query import Query

    client = PyDruid(henge.cluster.url, "druid/v2")
    # What each of its methods does once it has built the JSON.
    return lambda: client._post(Query(query.native, query.native["queryType"])).result, native_rows


RUN_AND_DRAW = """
    const [run, done] = arguments, status = document.querySelector(".output .status");
    new MutationObserver((_, observer) => {
        if (!/^[\\d,]+ rows?\\b(?! so far)/.test(status.textContent)) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(done));
    }).observe(status, {childList: true});
    run.click();"""


def by_console(henge, query):
    browser = Browser(henge.folder)
    browser.open(henge.cluster, "query")
    browser.write_query(henge_sql(query))
    call = partial(browser.driver.execute_async_script, RUN_AND_DRAW, browser.find("button", "Run"))

    def rows(_):
        with contextlib.closing(browser):
            return json_lines(browser.download("JSON", "result.jsonl").encode())

    return call, rows


def by_copy(options, rows, duckdb, query):
    def call():
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
            path = Path(folder) / "answer"
            duckdb.database.execute(f"COPY ({query.duckdb_sql or query.sql}) TO {quoted(path)} ({options})")
            return path.read_bytes()

    return call, rows


as_csv = partial(by_copy, "FORMAT csv, HEADER false, PRESERVE_ORDER false", csv_rows)
as_json = partial(by_copy, "FORMAT json, PRESERVE_ORDER false", json_lines)
headed_rows = partial(csv_rows, skipped=1)

# name: (DuckDB's, Henge's)
ROUTES = {
    "SQL": (as_values, as_values),
    "SQL, csv": (as_csv, partial(by_sql, "csv", csv_rows)),
    "SQL, array": (as_csv, partial(by_sql, "array", json_rows)),
    "SQL, arrayLines": (as_csv, partial(by_sql, "arrayLines", json_lines)),
    "SQL, object": (as_json, partial(by_sql, "object", json_rows)),
    "SQL, objectLines": (as_json, partial(by_sql, "objectLines", json_lines)),
    "native": (as_json, by_native),
    "henge, table": (as_csv, partial(by_command, "table", aligned_rows)),
    "henge, tsv": (as_csv, partial(by_command, "tsv", partial(headed_rows, delimiter="\t"))),
    "henge, csv": (as_csv, partial(by_command, "csv", headed_rows)),
    "henge, excel": (as_csv, partial(by_command, "excel", headed_rows)),
    "henge, json": (as_json, partial(by_command, "json", json_rows)),
    "henge, jsonl": (as_json, partial(by_command, "jsonl", json_lines)),
    "pydruid, DB-API": (as_values, by_db_api),
    "pydruid, native": (as_values, by_pydruid),
    "console": (as_values, by_console),
}
