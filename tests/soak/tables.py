"""The soak test's two tables, the loads that keep changing them, and questions whose answers are known."""

import collections
import functools
import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass

from faults.history import PARTS, Write, turn_live
from faults.workload import day, interval_of, query_of, spec_of
from harness.loads import CSV, local, spec_for

DAYS, KINDS, CHUNKS = 10, 50, 4
SQL, NATIVE = "/druid/v2/sql", "/druid/v2"


@dataclass
class Question:
    path: str
    body: dict
    is_right: Callable[[bytes], bool]

    @functools.cached_property
    def request(self):
        body = json.dumps(self.body)
        head = f"POST {self.path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        return f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()


def sql_question(text, rows):
    return Question(SQL, {"query": text, "resultFormat": "array"}, lambda body: json.loads(body) == rows)


class LargeTable:
    """`big` has the numbers n in order of time, each with its kind and one of a quarter as many users.
    Its loads replace a day with the same rows, so that an answer from both versions, or neither, shows."""

    def __init__(self, folder, row_count):
        self.per_day = row_count // DAYS // (4 * KINDS) * (4 * KINDS)
        self.count = self.per_day * DAYS
        self.users = self.count // 4
        self.files = [folder / f"day-{number}.csv" for number in range(DAYS)]
        for number, path in enumerate(self.files):
            date = day(number)
            lines = (f"{date},{n},k{n % KINDS},u{n % self.users}\n" for n in self.numbers(number))
            path.write_text("ts,n,kind,u\n" + "".join(lines))
        self.small = [question for number in range(DAYS) for question in self._small(number)]
        self.heavy = list(self._heavy())
        self.exports = [self._export(number) for number in range(DAYS)]

    def numbers(self, day_number):
        return range(day_number * self.per_day, (day_number + 1) * self.per_day)

    def spec(self, *files):
        return spec_for("big", local(*files), {"n": "long", "kind": "string", "u": "string"}, CSV)

    def reload(self, cluster, chance):
        cluster.load(self.spec(chance.choice(self.files)), timeout=300)

    def _small(self, number):
        numbers, within = self.numbers(number), f"TIME_IN_INTERVAL(__time, '{interval_of([number])}')"
        yield sql_question(
            f"SELECT n FROM big WHERE u = 'u{number}' ORDER BY n",
            [[n] for n in range(number, self.count, self.users)],
        )
        yield sql_question(
            f"SELECT kind, SUM(n) FROM big WHERE {within} GROUP BY 1 ORDER BY 2 DESC LIMIT 3",
            [[f"k{kind}", sum(numbers[kind::KINDS])] for kind in range(KINDS - 1, KINDS - 4, -1)],
        )
        total = {"queryType": "timeseries", "dataSource": "big", "intervals": [interval_of([number])]}
        total |= {"granularity": "all", "aggregations": [{"type": "longSum", "name": "n", "fieldName": "n"}]}
        wanted = {"n": sum(numbers)}
        yield Question(NATIVE, total, lambda body: json.loads(body)[0]["result"] == wanted)

    def _heavy(self):
        count, users = self.count, self.users
        total = count * (count - 1) // 2
        yield sql_question(
            "SELECT COUNT(*), SUM(s) FROM (SELECT u || kind, n / 2, SUM(n) s FROM big GROUP BY 1, 2)",
            [[count, total]],
        )
        yield sql_question("SELECT COUNT(DISTINCT u), COUNT(DISTINCT n) FROM big", [[users, count]])
        yield sql_question(
            "SELECT COUNT(*), SUM(a.n) FROM big a JOIN big b ON a.n = b.n AND a.u = b.u", [[count, total]]
        )
        yield sql_question(
            "SELECT SUM(p * n) FROM (SELECT n, ROW_NUMBER() OVER (PARTITION BY u ORDER BY n) p FROM big)",
            [[sum((turn + 1) * sum(range(turn * users, (turn + 1) * users)) for turn in range(4))]],
        )
        yield sql_question(f"SELECT n FROM big ORDER BY n DESC LIMIT 2 OFFSET {count - 2}", [[1], [0]])
        groups = {
            "queryType": "groupBy",
            "dataSource": "big",
            "intervals": ["2024/2025"],
            "granularity": "all",
        }
        groups |= {"dimensions": ["u"], "aggregations": [{"type": "longSum", "name": "s", "fieldName": "n"}]}
        groups |= {"having": {"type": "lessThan", "aggregation": "s", "value": 6 * users + 1}}
        wanted = [{"u": "u0", "s": 6 * users}]
        yield Question(NATIVE, groups, lambda body: [row["event"] for row in json.loads(body)] == wanted)

    def _export(self, number):
        text = (
            f"SELECT n, kind, u FROM big WHERE TIME_IN_INTERVAL(__time, '{interval_of([number])}') ORDER BY n"
        )
        lines = "".join(f"{n},k{n % KINDS},u{n % self.users}\n" for n in self.numbers(number))
        wanted = zlib.crc32(f"{lines}\n".encode())
        return Question(SQL, {"query": text, "resultFormat": "csv"}, lambda body: zlib.crc32(body) == wanted)


class ChangingTable:
    """`t` gets the fault test's appends and overwrites, one after the other. An answer must show exactly one
    of its states, and none older than any that was acknowledged or seen before it was asked for."""

    def __init__(self):
        self._writes = collections.defaultdict(dict)
        self.states = [[]]  # each as sorted (day, ticket, sum); the last may not be live yet
        self.known = 0

    def write(self, cluster, chance):
        chunks = sorted(chance.sample(range(CHUNKS), chance.randint(1, 3)))
        write = Write(len(self.states), chance.random() < 0.5, chunks, 0)
        turn_live(self._writes, write)
        shown = ((day(chunk), ticket, sum(PARTS)) for chunk in self._writes for ticket in self._writes[chunk])
        self.states.append(sorted(shown))
        cluster.load(spec_of(write), timeout=300)
        self.known = write.ticket

    def _shows_a_current_state(self, rows, oldest):
        rows = sorted((time[:10], int(ticket), total) for time, ticket, total in rows)
        if rows not in self.states[oldest:]:
            return False
        self.known = max(self.known, self.states.index(rows, oldest))
        return True

    def question(self, chance):
        """To be asked at once."""
        is_current = functools.partial(self._shows_a_current_state, oldest=self.known)
        if chance.random() < 0.5:
            body = {"query": "SELECT __time, ticket, SUM(n) FROM t GROUP BY 1, 2", "resultFormat": "array"}
            return Question(SQL, body, lambda body: is_current(json.loads(body)))

        def rows_of(body):
            return ((row["timestamp"], row["event"]["ticket"], row["event"]["n"]) for row in json.loads(body))

        return Question(NATIVE, query_of(range(CHUNKS)), lambda body: is_current(rows_of(body)))
