"""Clients that append, overwrite and query all the time, and record what they see."""

import collections
import http.client
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

from faults.history import PARTS, History, Read, Write
from harness import HttpError, inline_spec, wait_until

FIRST_DAY = date(2024, 1, 1)
WRITERS, READERS = 3, 3
# Writes go to a window of chunks that moves on, so that new chunks keep getting their first versions.
WINDOW, WRITES_PER_STEP = 5, 25
# Longer than a broker waits for a segment or a leader.
REQUEST_SECONDS = 20
RECOVERY_SECONDS = 180


def day(chunk):
    return (FIRST_DAY + timedelta(days=chunk)).isoformat()


def spec_of(write):
    rows = [{"ts": day(chunk), "ticket": write.ticket, "n": n} for chunk in write.chunks for n in PARTS]
    return inline_spec("t", rows, append=not write.overwrites, max_rows=1, task_id=f"write-{write.ticket}")


def query_of(chunks):
    return {
        "queryType": "groupBy",
        "dataSource": "t",
        "intervals": [f"{day(chunks[0])}/{day(chunks[-1] + 1)}"],
        "granularity": "day",
        "dimensions": ["ticket"],
        "aggregations": [{"type": "longSum", "name": "n", "fieldName": "n"}],
    }


class Workload:
    """`stage.brokers()` and `stage.overlords()` give the Apis to choose from at any moment."""

    def __init__(self, stage, seed):
        self.stage, self.history = stage, History()
        self.errors = collections.Counter()  # of queries, by kind
        self._origin = time.monotonic()
        self._writes_random = random.Random(f"{seed} writes")
        self._submitting, self._stopping, self._aborted = threading.Lock(), threading.Event(), False
        self._pool = ThreadPoolExecutor(WRITERS + READERS)
        clients = enumerate([self._keep_reading] * READERS + [self._keep_writing] * WRITERS)
        self._clients = [self._pool.submit(run, n, random.Random(f"{seed} {n}")) for n, run in clients]

    def now(self):
        return time.monotonic() - self._origin

    def _window_start(self):
        return len(self.history.writes) // WRITES_PER_STEP

    def _attempt(self, call):
        """Its result and None, or None and the kind of a failure that faults may cause."""
        try:
            return call(), None
        except HttpError as error:
            if error.reply.status not in (429, 503, 504) and error.reply.json()["error"] != "Query cancelled":
                raise
            return None, f"HTTP {error.reply.status}"
        except (OSError, http.client.HTTPException):
            return None, "connection"

    def _persist(self, call, what):
        def once():
            assert not self._aborted
            return self._attempt(call)[0]

        return wait_until(once, what, RECOVERY_SECONDS)

    def _submit(self, write, chance):
        node = chance.choice(self.stage.brokers() + self.stage.overlords())
        try:
            return node.post("/druid/indexer/v1/task", spec_of(write), REQUEST_SECONDS)
        except HttpError as error:
            if error.reply.status == 409:  # an earlier try got through
                return True
            raise

    def _outcome(self, write, chance):
        node = chance.choice(self.stage.brokers() + self.stage.overlords())
        status = node.get(f"/druid/indexer/v1/task/write-{write.ticket}/status", REQUEST_SECONDS)["status"]
        return status if status["status"] != "RUNNING" else None

    def _write(self, chance):
        # One submission at a time, so the order of the tickets is known. The tasks still run side by side.
        with self._submitting:
            window = range(self._window_start(), self._window_start() + WINDOW)
            chunks = sorted(self._writes_random.sample(window, self._writes_random.randint(1, 3)))
            write = Write(len(self.history.writes), self._writes_random.random() < 0.5, chunks, self.now())
            self.history.writes.append(write)
            self._persist(lambda: self._submit(write, chance), f"the submission of write {write.ticket}")
        status = self._persist(lambda: self._outcome(write, chance), f"the end of write {write.ticket}")
        write.end, write.outcome = self.now(), status["status"]
        if write.outcome == "FAILED":
            self.stage.note(f"write {write.ticket} failed: {status.get('errorMsg')}")

    def _keep_writing(self, _, chance):
        while not self._stopping.wait(chance.uniform(0, 0.2)):
            self._write(chance)

    def _read(self, client, broker, chunks):
        start = self.now()
        answer, failure = self._attempt(lambda: broker.query(query_of(chunks), REQUEST_SECONDS))
        if failure:
            self.errors[failure] += 1
            return False
        days = [(date.fromisoformat(row["timestamp"][:10]) - FIRST_DAY).days for row in answer]
        events = [row["event"] for row in answer]
        rows = [(chunk, int(event["ticket"]), event["n"]) for chunk, event in zip(days, events, strict=True)]
        self.history.reads.append(Read(client, chunks, start, self.now(), rows))
        return True

    def _keep_reading(self, client, chance):
        while not self._stopping.wait(chance.uniform(0, 0.05)):
            end = self._window_start() + WINDOW
            first = 0 if chance.random() < 0.02 else max(end - chance.randint(1, WINDOW + 2), 0)
            chunks = list(range(first, chance.choice([end, chance.randint(first + 1, end)])))
            self._read(client, chance.choice(self.stage.brokers()), chunks)

    def await_progress(self):
        """Returns once a new write has succeeded, and then every broker has answered for all chunks."""
        first = len(self.history.writes)

        def succeeded():
            for client in self._clients:
                if client.done():
                    client.result()
            return any(write.outcome == "SUCCESS" for write in self.history.writes[first:])

        wait_until(succeeded, "a write to succeed after the faults", RECOVERY_SECONDS)
        self._read_everything()

    def _read_everything(self):
        chunks = list(range(self._window_start() + WINDOW))
        for broker in self.stage.brokers():
            wait_until(lambda b=broker: self._read(READERS, b, chunks), "a whole answer", RECOVERY_SECONDS)

    def finish(self):
        """Lets the writes end, and reads the final state."""
        self._stopping.set()
        for client in self._clients:
            client.result()
        self._read_everything()

    def close(self):
        self._aborted = True
        self._stopping.set()
        self._pool.shutdown()
