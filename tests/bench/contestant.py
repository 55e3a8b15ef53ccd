"""Runs each engine and its clients in a process of their own, so that their memory can be measured."""

import contextlib
import multiprocessing
import os
import re
import statistics
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

from bench.answers import comparable, digest
from bench.cost import Cost, children_of, cost_of
from bench.engines import Henge
from bench.measure import TURN_MS, timed
from bench.routes import ROUTES

ENOUGH_MS = 300  # after which a slow query gets no further turn


class Runner:
    """What lives in that process."""

    def __init__(self, engine):
        self.engine, self.prepare = engine, None
        engine.start()

    def load(self, table, files):
        return timed(lambda: self.engine.load(table, files))[1]

    def settle(self):
        self.engine.settle()
        return self.engine.size_bytes()

    def ask(self, query, count=1):
        """The last answer's rows, and the milliseconds that each took."""
        self.prepare = self.prepare or self.engine.connect()
        call = self.prepare(query)
        answers, seconds = zip(*(timed(call) for _ in range(count)), strict=True)
        return comparable(query, self.engine.rows(answers[-1])), [each * 1000 for each in seconds]

    def load_cost(self, files):
        return cost_of(lambda: [self.engine.load(table, folder) for table, folder in files])[1]

    def ask_cost(self, query, rounds):
        """The digest of the last answer, and the median Cost of the turns after one that warms the caches."""
        call, rows = ROUTES[query.route][isinstance(self.engine, Henge)](self.engine, query)
        costs = []
        while len(costs) <= rounds and sum(each.clock_ms for each in costs[1:]) < ENOUGH_MS:
            answer, cost = cost_of(call, TURN_MS / 1000)
            costs.append(cost)
        return digest(rows(answer)), Cost(*map(statistics.median, zip(*costs[1:], strict=True)))

    def restart_cost(self, query):
        """From the start to the first answer, with the files in memory."""
        self.engine.stop()
        return cost_of(lambda: [self.engine.start(), self.engine.connect()(query)()])[1]

    def crowd(self, queries, client_count, seconds):
        """Clients ask the queries in turn, without a pause. Returns the milliseconds of each answer."""
        clients = [list(map(self.engine.connect(), queries)) for _ in range(client_count)]
        end = time.monotonic() + seconds

        def keep_asking(number):
            calls, times = clients[number], []
            while not times or time.monotonic() < end:
                times.append(timed(calls[(number + len(times)) % len(calls)])[1] * 1000)
            return times

        with ThreadPoolExecutor(client_count) as pool:
            return [each for times in pool.map(keep_asking, range(client_count)) for each in times]

    def stop(self):
        self.engine.stop()


_runner = None


def _start(make_engine, folder):
    global _runner
    _runner = Runner(make_engine(folder))
    return os.getpid()


def _call(method, *arguments):
    return getattr(_runner, method)(*arguments)


def private_bytes(pid):
    """Of the process and its descendants. Mapped files are left out, like the rest of the page cache."""
    total = 0
    with contextlib.suppress(OSError, TypeError):  # it has ended
        total = 1024 * int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
        total += sum(map(private_bytes, children_of(pid)))
    return total


def evict_files(folder):
    os.sync()
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


class Contestant:
    """Has the methods of a Runner."""

    def __init__(self, name, make_engine, folder):
        self.name, self.make_engine, self.folder = name, make_engine, folder

    def __enter__(self):
        self.process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self.pid = self.process.submit(_start, self.make_engine, self.folder).result()
        return self

    def __exit__(self, *_):
        with self.process:
            self.stop()

    def __getattr__(self, method):
        return lambda *arguments: self.process.submit(_call, method, *arguments).result()

    def restart_cold(self):
        self.__exit__()
        evict_files(self.folder)
        self.__enter__()

    def peak_megabytes(self, call):
        """The call's result, and the most memory seen in samples 50 ms apart."""
        done, samples = threading.Event(), []

        def sample():
            while not done.wait(0.05):
                samples.append(private_bytes(self.pid))

        with ThreadPoolExecutor(1) as pool:
            pool.submit(sample)
            try:
                result = call()
            finally:
                done.set()
        return result, max([*samples, private_bytes(self.pid)]) / 1e6
