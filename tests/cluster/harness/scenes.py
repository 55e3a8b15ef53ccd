"""What the tests of consistency, failover and scaling share: small tables, and clients that keep asking."""

import shutil
import threading
from collections import Counter
from datetime import date, timedelta

from harness.api import TASKS, Api, inline_spec
from harness.process import find_files, wait_until

COORDINATOR = "/druid/coordinator/v1"
ALWAYS = "1000/3000"


def day(number):
    return str(date(2024, 3, 1) + timedelta(days=number - 1))


def days(first, last=None):
    return f"{day(first)}/{day((last or first) + 1)}"


def rows_spec(datasource, rows, **options):
    """One row for each (day, n)."""
    return inline_spec(datasource, [{"ts": day(number), "n": n} for number, n in rows], **options)


def totals_query(datasource, interval=ALWAYS, **context):
    return {
        "queryType": "timeseries",
        "dataSource": datasource,
        "intervals": [interval],
        "granularity": "all",
        "aggregations": [
            {"type": "count", "name": "rows"},
            {"type": "longSum", "name": "n", "fieldName": "n"},
        ],
        "context": context,
    }


def totals(broker, datasource, interval=ALWAYS, **context):
    """The number of rows and the sum of n."""
    answer = broker.query(totals_query(datasource, interval, **context))
    return (answer[0]["result"]["rows"], answer[0]["result"]["n"] or 0) if answer else (0, 0)


def refusal(broker, datasource, interval=ALWAYS, **context):
    """The message of the 503 that the query must get."""
    reply = broker.request("POST", "/druid/v2", totals_query(datasource, interval, **context))
    assert reply.status == 503, reply.text
    return reply.json()["errorMessage"]


class Asking:
    """Within `with`, a thread for each question asks it over and over. A failure fails the test."""

    def __init__(self, *questions):
        self.answers = [[] for _ in questions]
        self._failures, self._stop = [], threading.Event()
        self._threads = [
            threading.Thread(target=self._ask, args=pair)
            for pair in zip(questions, self.answers, strict=True)
        ]

    def _ask(self, question, answers):
        try:
            while not self._stop.is_set():
                answers.append(question())
                self._stop.wait(0.001)
        except Exception as failure:
            self._failures.append(failure)

    def wait_for_more(self, count=5):
        before = [len(answers) for answers in self.answers]
        wait_until(
            lambda: (
                self._failures or all(len(a) >= n + count for a, n in zip(self.answers, before, strict=True))
            ),
            "more answers",
        )

    def distinct(self):
        return {answer for answers in self.answers for answer in answers}

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        self.wait_for_more(1)
        return self

    def __exit__(self, kind, *_):
        if kind is None:
            self.wait_for_more()
        self._stop.set()
        for thread in self._threads:
            thread.join()
        if self._failures and kind is None:
            raise self._failures[0]


class Scene(Api):
    """Nodes that the test has each in hand. As an Api it is the broker."""

    def __init__(self, nodes, historicals=1):
        self.nodes, self.redis, self.deep = nodes, nodes.redis, nodes.settings["deep_storage"]
        roles = ["coordinator", "overlord", "broker"] + ["historical"] * historicals
        started = [nodes.add(role) for role in roles]
        for node in started:
            node.spawn()
        for node in started:
            node.wait_until_ready()
        self.coordinator, self.overlord, self.broker, *self.historicals = started
        super().__init__(self.broker.url)

    def add_historicals(self, count, **settings):
        added = [self.nodes.add("historical", **settings) for _ in range(count)]
        for node in added:
            node.spawn()
        self.historicals += [node.wait_until_ready() for node in added]
        return added

    def publish(self, spec):
        """Submits a task, and returns its id once its commit is pending."""
        task = self.submit(spec)
        wait_until(
            lambda: self.redis.command_output("HGET", f"henge:task:{task}", "state") == "PUBLISHED",
            "the commit",
        )
        return task

    def shut_down(self, task):
        self.post(f"{TASKS}/{task}/shutdown")

    def stored_files(self, task=None):
        """The segment files in deep storage, of one task or of all."""
        ticket = self.redis.command_output("HGET", f"henge:task:{task}", "ticket") if task else "*"
        return find_files(self.deep, f"segments/{ticket}/*/*.segment")

    def publish_with_a_shard_withheld(self, spec):
        """Takes one file out of deep storage before any historical is told of it.
        Returns the task's id, and a function that puts the file back."""
        self.coordinator.pause()
        task = self.publish(spec)
        stored, aside = self.stored_files(task)[1], self.nodes.dir / "withheld"
        stored.rename(aside)
        self.coordinator.resume()
        wait_until(
            lambda: any(h.metrics()["henge_historical_load_failures_total"] for h in self.historicals),
            "a failed load",
        )
        return task, lambda: aside.rename(stored)

    def holdings(self):
        """How many visible segments each historical serves, by its URL."""
        servers = self.get(f"{COORDINATOR}/servers?full")
        return Counter({f"http://{server['host']}": len(server["segments"]) for server in servers})

    def is_quiet(self):
        """Whether nothing is missing, loading or leaving."""
        lacking = self.get(f"{COORDINATOR}/loadstatus?full").get("_default_tier", {})
        queues = self.get(f"{COORDINATOR}/loadqueue?simple")
        return not any(lacking.values()) and not any(any(queue.values()) for queue in queues.values())

    def wait_for_holdings(self, *counts):
        wait_until(
            lambda: sorted(self.holdings().values()) == sorted(counts) and self.is_quiet(),
            f"historicals with {counts} segments",
        )

    def copy_redis_files(self, name):
        return shutil.copytree(self.redis.dir / "appendonlydir", self.nodes.dir / name)

    def restart_redis(self, files=True):
        """With its own files, with none, or with a copy."""
        self.redis.kill()
        if files is not True:
            shutil.rmtree(self.redis.dir / "appendonlydir")
            if files:
                shutil.copytree(files, self.redis.dir / "appendonlydir")
        self.redis.start()


def cached_files(historical):
    return sorted(historical.dir.glob("cache-*/segments/*.segment"))


def made_writable(path):
    path.chmod(0o600)
    return path
