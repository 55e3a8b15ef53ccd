"""A client for a node's HTTP API, and the task specs that tests submit."""

import contextlib
import http.client
import json
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from harness.process import patience, wait_until

TASKS = "/druid/indexer/v1/task"


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)


class HttpError(AssertionError):
    def __init__(self, what, reply):
        super().__init__(f"{what} gave {reply.status}: {reply.body[:2000].decode(errors='replace')}")
        self.reply = reply


class Api:
    """Each call has a connection of its own, so threads may share one."""

    def __init__(self, url=None):
        self.url = url

    def connect(self, timeout=60):
        return http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=patience(timeout))

    def request(self, method, path, body=None, headers=None, timeout=60):
        """Returns the Reply, whatever its status. A body that is not bytes or text is sent as JSON."""
        if body is not None and not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        with contextlib.closing(self.connect(timeout)) as connection:
            connection.request(method, path, body, {"Content-Type": "application/json"} | (headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def _json(self, method, path, body, timeout):
        reply = self.request(method, path, body, timeout=timeout)
        if reply.status != 200:
            raise HttpError(f"{method} {path}", reply)
        return reply.json()

    def get(self, path, timeout=60):
        """The JSON of a 200, like `post`. Any other status raises HttpError."""
        return self._json("GET", path, None, timeout)

    def post(self, path, body=None, timeout=60):
        return self._json("POST", path, body, timeout)

    def is_ready(self):
        return self.request("GET", "/status/ready").status == 200

    def metrics(self):
        """Each sample's value by its name and labels."""
        lines = self.request("GET", "/metrics").text.splitlines()
        return {line.rpartition(" ")[0]: float(line.split()[-1]) for line in lines if line[0] != "#"}

    def query(self, query, timeout=60):
        return self.post("/druid/v2", query, timeout)

    def sql(self, text, **options):
        return self.post("/druid/v2/sql", {"query": text} | options)

    def submit(self, spec):
        return self.post(TASKS, spec)["task"]

    def task_status(self, task):
        return self.get(f"{TASKS}/{quote(task, safe='')}/status")["status"]

    def wait_for_task(self, task, timeout=60):
        """Its status once that is SUCCESS or FAILED. It outlasts a change of overlord."""

        def ended():
            try:
                status = self.task_status(task)
            except HttpError as error:
                if error.reply.status == 503:
                    return None
                raise
            return status if status["status"] != "RUNNING" else None

        return wait_until(ended, f"the end of task {task}", timeout)

    def run_task(self, spec, timeout=60):
        return self.wait_for_task(self.submit(spec), timeout)

    def load(self, spec, timeout=60):
        """Runs a task that must succeed, and returns its id."""
        status = self.run_task(spec, timeout)
        assert status["status"] == "SUCCESS", status
        return status["id"]


def task_spec(
    datasource,
    source,
    dimensions,
    *,
    granularity="DAY",
    append=False,
    max_rows=None,
    timestamp=("ts", "iso"),
    input_format="json",
    task_id=None,
):
    """An index_parallel spec without rollup. `dimensions` maps each name to its type."""
    tuning = {"partitionsSpec": {"type": "dynamic", "maxRowsPerSegment": max_rows}} if max_rows else {}
    spec = {
        "dataSchema": {
            "dataSource": datasource,
            "timestampSpec": {"column": timestamp[0], "format": timestamp[1]},
            "dimensionsSpec": {"dimensions": [{"name": n, "type": t} for n, t in dimensions.items()]},
            "granularitySpec": {"segmentGranularity": granularity, "rollup": False},
        },
        "ioConfig": {
            "type": "index_parallel",
            "inputSource": source,
            "inputFormat": {"type": input_format},
            "appendToExisting": append,
        },
        "tuningConfig": {"type": "index_parallel"} | tuning,
    }
    return {"type": "index_parallel", "spec": spec} | ({"id": task_id} if task_id else {})


def inline_spec(datasource, rows, **options):
    """A task_spec for dictionaries whose time is "ts". A column's first value gives its type."""
    types, dimensions = {int: "long", float: "double"}, {}
    for row in rows:
        for name, value in row.items():
            if name != "ts" and value is not None:
                dimensions.setdefault(name, types.get(type(value), "string"))
    source = {"type": "inline", "data": "".join(json.dumps(row) + "\n" for row in rows)}
    return task_spec(datasource, source, dimensions, **options)
