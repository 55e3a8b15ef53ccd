"""What the tests of ingestion share: specs for files, and ways to see what a task did."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

from harness.api import TASKS, task_spec

D1, D2 = "2024-03-01T00:00:00Z", "2024-03-02T00:00:00Z"
D1_MS, D2_MS = 1709251200000, 1709337600000
ALL_TIME = ["0000/9999"]
CSV = {"type": "csv", "findColumnsFromHeader": True}


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def inline(data):
    return {"type": "inline", "data": data if isinstance(data, str) else json_lines(data)}


def local(*paths):
    return {"type": "local", "files": [str(path) for path in paths]}


def spec_for(datasource, source, dimensions, input_format=None, schema=None, io=None, tuning=None, **options):
    """A task_spec whose parts are updated from `schema`, `io` and `tuning`."""
    spec = task_spec(datasource, source, dimensions, **options)
    parts = spec["spec"]
    parts["dataSchema"] |= schema or {}
    parts["ioConfig"] |= ({"inputFormat": input_format} if input_format else {}) | (io or {})
    parts["tuningConfig"] |= tuning or {}
    return spec


def task_path(task, part=""):
    return f"{TASKS}/{quote(task, safe='')}/{part}"


def report_of(api, task):
    return api.get(task_path(task, "reports"))["ingestionStatsAndErrors"]["payload"]


def log_of(api, task):
    reply = api.request("GET", task_path(task, "log"))
    assert reply.status == 200, reply
    return reply.text


def failure_of(api, spec):
    status = api.run_task(spec)
    assert status["status"] == "FAILED", status
    return status["errorMsg"]


def refusal_of(api, spec):
    reply = api.request("POST", TASKS, spec)
    assert reply.status == 400, reply
    return reply.json()["errorMessage"]


def rows_of(api, datasource, *columns, **query):
    """Tuples of the columns, in an order that depends only on the values."""
    scan = {"queryType": "scan", "dataSource": datasource, "intervals": ALL_TIME, "columns": columns}
    batches = api.query(scan | {"resultFormat": "compactedList"} | query)
    return sorted((tuple(row) for batch in batches for row in batch["events"]), key=sort_key)


def sort_key(row):
    return [(value is not None, isinstance(value, list), value) for value in row]


def totals_of(api, datasource, column="n"):
    """The number of rows, and the sum of a long column."""
    sums = [{"type": "count", "name": "rows"}, {"type": "longSum", "name": "sum", "fieldName": column}]
    query = {"queryType": "timeseries", "dataSource": datasource, "intervals": ALL_TIME, "aggregations": sums}
    answer = api.query(query | {"granularity": "all"})
    return (answer[0]["result"]["rows"], answer[0]["result"]["sum"]) if answer else (0, None)


def segment_rows(report):
    return [[segment["rows"] for segment in chunk["segments"]] for chunk in report["chunks"]]


def workers_of(overlord_pid):
    workers = []
    for thread in Path(f"/proc/{overlord_pid}/task").iterdir():
        with contextlib.suppress(OSError):
            workers += map(int, (thread / "children").read_text().split())
    return workers


class WebServer:
    """On loopback. `answer(request)` gives (status, headers, body), and may block. Use it in a `with`."""

    def __init__(self, answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, headers, body = answer(self)
                try:
                    self.send_response(status)
                    for name, value in ({"Content-Length": len(body)} | headers).items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(body if self.command == "GET" else b"")
                except ConnectionError:
                    pass

            do_HEAD = do_GET

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server.server_port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()


class Gate(WebServer):
    """Holds up the tasks that read from it until it is opened. The path /N has one row, with n = N."""

    def __init__(self):
        self.opened, self.asked = threading.Event(), []
        super().__init__(self._answer)

    def _answer(self, request):
        self.asked.append(request.path)
        self.opened.wait()
        return 200, {}, json_lines([{"ts": D1, "n": int(request.path[1:])}]).encode()

    def spec(self, datasource, n, **options):
        source = {"type": "http", "uris": [f"{self.url}/{n}"]}
        return spec_for(datasource, source, {"n": "long"}, **({"append": True} | options))

    def __exit__(self, *_):
        self.opened.set()
        super().__exit__()
