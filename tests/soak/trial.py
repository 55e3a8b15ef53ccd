"""One soak test: a quarter of the time, a rest, the other three quarters, and a rest to compare."""

import asyncio
import contextlib
import itertools
import random
import threading
import time
from dataclasses import dataclass

from harness import Cluster, wait_until
from harness.usage import Peaks, Usage
from soak.clients import Client, Tally
from soak.tables import ChangingTable, LargeTable

# Of every 40 clients, with the mean seconds between their turns.
CROWD = [(Client.heavy, 2), (Client.slow, 2), (Client.leaving, 2)] + [(Client.small, 0.25)] * 37
PAIR, PAIR_SECONDS = [(Client.heavy, 0), (Client.small, 0.002)], 20
# A node hands back the memory that it has not needed for 10 seconds.
TRIM_SECONDS = 11
# Pools of threads and connections keep the size of their busiest moment, which a longer run raises a little.
GROWTH_SHARE, GROWTH = 0.25, Usage(mebibytes=8, threads=16, descriptors=32)


@dataclass
class Plan:
    seconds: float
    clients: int
    memory_mebibytes: int
    rows: int
    seed: int


@dataclass
class Result:
    crowded: Tally
    paired: Tally  # one client with small queries beside one with heavy ones
    peaks: dict  # this and the next two have a Usage for each node
    early: dict
    late: dict
    failures: list


class Soak:
    def __init__(self, cluster, large, seed):
        self.cluster, self.large, self.changing = cluster, large, ChangingTable()
        self.chance = random.Random(seed)
        cluster.load(large.spec(*large.files), timeout=600)
        self.changing.write(cluster, self.chance)

    def _keep_loading(self, load, rest_seconds, tally, ended, chance):
        while not ended.is_set():
            try:
                load(self.cluster, chance)
                tally.others["loads"] += 1
            except (AssertionError, OSError) as error:
                tally.failures.append(f"a load failed: {error}")
                return
            ended.wait(rest_seconds)

    def _fork_chance(self):
        return random.Random(self.chance.random())

    async def run(self, habits, loads, seconds, tally):
        ended = threading.Event()
        async with asyncio.TaskGroup() as group:
            for load in loads:
                group.create_task(
                    asyncio.to_thread(self._keep_loading, *load, tally, ended, self._fork_chance())
                )
            for habit in habits:
                client = Client(self.cluster.url, self.large, self.changing, tally, self._fork_chance())
                group.create_task(client.keep_going(*habit, ended))
            try:
                await asyncio.sleep(seconds)
            finally:
                ended.set()


def growths(early, late):
    return [
        f"the {what} of the {name} grew from {before:.0f} to {after:.0f}"
        for name in early
        for what, before, after, slack in zip(Usage._fields, early[name], late[name], GROWTH, strict=True)
        if after > before * (1 + GROWTH_SHARE) + slack
    ]


def measure(cluster, large, plan):
    soak, crowded, paired = Soak(cluster, large, plan.seed), Tally(), Tally()
    crowd = list(itertools.islice(itertools.cycle(CROWD), plan.clients))
    loads = [(soak.changing.write, 0.2), (large.reload, 2)]
    with Peaks(cluster, period_seconds=0.1) as peaks:
        asyncio.run(soak.run(crowd, loads, plan.seconds / 4, crowded))
        time.sleep(min(TRIM_SECONDS, plan.seconds / 4))
        early = peaks.now()
        asyncio.run(soak.run(crowd, loads, plan.seconds * 3 / 4, crowded))
        asyncio.run(soak.run(PAIR, [], min(PAIR_SECONDS, plan.seconds / 4), paired))
        time.sleep(min(TRIM_SECONDS, plan.seconds / 4))
        with contextlib.suppress(AssertionError):
            wait_until(lambda: not growths(early, peaks.now()), timeout=TRIM_SECONDS)
        late = peaks.now()
    failures = crowded.failures + paired.failures + growths(early, late)
    failures += [f"the {name} passed its memory setting" for name in peaks.above(plan.memory_mebibytes)]
    failures += [f"the {name} was restarted" for name, pid in peaks.pids.items() if cluster.pid(name) != pid]
    return Result(crowded, paired, peaks.highest, early, late, failures)


def run_soak(build, folder, plan):
    large = LargeTable(folder, plan.rows)
    # What is kept for an undo, or on record, grows by design until its retention ends.
    retention = {"segment_retention": "1m", "task_retention": "1m"}
    memory = f"{plan.memory_mebibytes}M"
    cluster = Cluster(build, folder, memory=memory, allow_local=[folder], **retention)
    try:
        result = measure(cluster.start(), large, plan)
    finally:
        crashes = cluster.close()
    result.failures += crashes
    return result
