"""Fails the 1st, 2nd, ... nth call that a node makes to storage, Redis or a memory budget during a load or a
query, until one runs to its end untouched. tests/probes/failing_calls.c does the failing."""

import contextlib
import itertools
import mmap
import os
import re
from pathlib import Path

import pytest

from harness import Api, Nodes, inline_spec
from harness.api import TASKS
from harness.process import wait_for_value
from harness.scenes import COORDINATOR, rows_spec, totals
from harness.statements import SQL, SQL_TASK

FAULTS = [
    "none",
    "storage refuses",
    "storage acts and fails",
    "Redis refuses",
    "Redis acts and fails",
    "Redis loses a reply",
    "memory exceeded",
]
STORAGE, REDIS, MEMORY = FAULTS[1:3], FAULTS[3:6], FAULTS[6:]
CLEAR_CAUSE = re.compile("injected fault|memory setting")
ROWS = [(1, 1), (1, 2), (2, 4)]


class Trigger:
    def __init__(self, path):
        path.write_bytes(bytes(8))
        with path.open("r+b") as file:
            self.path, self._words = path, memoryview(mmap.mmap(file.fileno(), 0)).cast("i")

    @contextlib.contextmanager
    def armed(self, fault, nth):
        self._words[1], self._words[0] = nth, FAULTS.index(fault)
        try:
            yield
        finally:
            self._words[0] = 0

    @property
    def struck(self):
        return self._words[1] <= 0


class Rig(Api):
    """One node of each role, each with its trigger."""

    def __init__(self, build, folder):
        self.nodes = Nodes(build, folder, env={"HENGE_SEGMENT_RETENTION": "1ms"})
        roles = ["coordinator", "overlord", "broker", "historical"]
        self.triggers = {role: Trigger(folder / f"{role}.trigger") for role in roles}
        self.by_role = {
            role: self.nodes.start(role, program=f"probe_failing_{role}", env={"PROBE_TRIGGER": str(it.path)})
            for role, it in self.triggers.items()
        }
        self.names = (f"t{number}" for number in itertools.count())
        super().__init__(self.by_role["broker"].url)

    def sweep(self, role, fault, trial):
        """`trial` does its work within the context that it is given, and then checks the outcome."""
        trigger = self.triggers[role]
        for nth in itertools.count(1):
            try:
                trial(trigger.armed(fault, nth))
            except AssertionError as error:
                error.add_note(f"when call {nth} failed")
                raise
            if not trigger.struck:
                break
        assert nth > 1, "no such call was made"
        wait_for_value(self.leaks, {})

    def leaks(self):
        segments = self.get(f"{COORDINATOR}/metadata/segments")
        stored = [name for *_, names in os.walk(self.nodes.dir / "deep/segments") for name in names]
        cached = list(self.nodes.dir.glob("historical-*/cache-*/segments/*"))
        found = {
            "stored files": len(stored) - len(segments),
            "cached files": len(cached) - len(segments),
            "scratch files": list(self.nodes.dir.glob("overlord-*/scratch/*")),
            "open tasks": self.get(f"{TASKS}s?state=running"),
        }
        for role, node in self.by_role.items():
            found[f"memory of the {role}"] = node.metrics()["henge_memory_used_bytes"]
            found[f"files open in the {role}"] = open_files(node)
        return {what: amount for what, amount in found.items() if amount}

    def finish(self, path, body, task):
        """Whether the task succeeded. A submission that fails may still have been accepted."""
        reply = self.request("POST", path, body)
        assert reply.status == 200 or (reply.status == 503 and CLEAR_CAUSE.search(reply.text)), reply
        if reply.status != 200 and self.request("GET", f"{TASKS}/{task}/status").status == 404:
            return False
        status = self.wait_for_task(task)
        assert status["status"] == "SUCCESS" or CLEAR_CAUSE.search(status["errorMsg"]), status
        return status["status"] == "SUCCESS"


def open_files(node):
    found = set()
    for link in Path(f"/proc/{node.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            found.add(link.readlink())
    return {path for path in found if "segment" in str(path) or "(deleted)" in path.name}


@pytest.fixture(scope="module")
def rig(build, tmp_path_factory):
    made = Rig(build, tmp_path_factory.mktemp("failing"))
    made.load(rows_spec("source", ROWS))
    yield made
    assert made.nodes.close() == []


def append(rig, table, task):
    return rig.finish(TASKS, rows_spec(table, ROWS, append=True, task_id=task), task)


def replace(rig, table, task):
    return rig.finish(TASKS, rows_spec(table, ROWS, task_id=task), task)


def insert(rig, table, task):
    query = f"INSERT INTO {table} SELECT __time, SUM(n) AS n FROM source GROUP BY 1 PARTITIONED BY DAY"
    return rig.finish(SQL_TASK, {"query": query, "context": {"sqlQueryId": task}}, f"query-{task}")


def cases(faults_by_role, *rest, marks=()):
    pairs = [(role, fault) for role, faults in faults_by_role.items() for fault in faults]
    return [pytest.param(*pair, *rest, marks=marks) for pair in pairs]


def everywhere(redis_faults):
    return {"overlord": STORAGE + redis_faults, "coordinator": STORAGE + redis_faults, "historical": STORAGE}


@pytest.mark.parametrize(
    ("role", "fault", "load", "outcome"),
    cases(everywhere(REDIS[1:2]), append, (4, 107))
    + cases({"overlord": REDIS[::2]}, append, (4, 107), marks=pytest.mark.slow)
    + cases(everywhere(REDIS), replace, (3, 7), marks=pytest.mark.slow)
    + cases({"overlord": STORAGE + REDIS + MEMORY}, insert, (3, 107), marks=pytest.mark.slow),
)
def test_a_load_happens_once_or_not_at_all(rig, role, fault, load, outcome):
    def trial(armed):
        table = next(rig.names)
        rig.load(rows_spec(table, [(1, 100)]))
        with armed:
            succeeded = load(rig, table, f"into-{table}")
        assert totals(rig, table) == (outcome if succeeded else (1, 100))

    rig.sweep(role, fault, trial)


QUERIES = {
    "SELECT n / 2, COUNT(*) FROM source GROUP BY 1 ORDER BY 2 DESC, 1": [[0, 1], [1, 1], [2, 1]],
    "SELECT a.n, SUM(b.n) OVER (ORDER BY a.n) FROM source a JOIN source b ON a.n = b.n * 2": [[2, 1], [4, 3]],
    "SELECT n FROM source WHERE n IN (SELECT MAX(n) FROM source GROUP BY __time) ORDER BY n": [[2], [4]],
}


def sweep_query(rig, role, fault, query, rows):
    def trial(armed):
        with armed:
            reply = rig.request("POST", SQL, {"query": query, "resultFormat": "array"})
        if reply.status == 200:
            assert reply.json() == rows
        else:
            assert reply.status in (400, 503) and CLEAR_CAUSE.search(reply.text), reply

    rig.sweep(role, fault, trial)


@pytest.mark.parametrize("query", QUERIES, ids=["group", "join", "subquery"])
@pytest.mark.parametrize(("role", "fault"), cases({"broker": REDIS + MEMORY, "historical": MEMORY}))
def test_a_query_is_right_or_fails_with_the_cause(rig, role, fault, query):
    sweep_query(rig, role, fault, query, QUERIES[query])


@pytest.mark.slow
def test_a_query_is_right_whenever_it_has_to_spill(rig):
    names = [f"{number * 7919 % 6000:04}" * 150 for number in range(6000)]
    rig.load(inline_spec("wide", [{"ts": "2024-03-01", "name": name} for name in names]))
    query = "SELECT LOWER(name), COUNT(*) FROM wide GROUP BY 1 ORDER BY 1 OFFSET 5999"
    sweep_query(rig, "historical", MEMORY[0], query, [[max(names), 1]])
