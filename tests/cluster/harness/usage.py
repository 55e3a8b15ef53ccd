"""What a cluster's nodes hold, as the kernel sees it."""

import contextlib
import os
import re
import threading
from pathlib import Path
from typing import NamedTuple

from harness.loads import workers_of


class Usage(NamedTuple):
    mebibytes: float  # of anonymous memory, so without the mapped segments
    threads: int
    descriptors: int

    def __str__(self):
        return f"{self.mebibytes:.0f}, {self.threads}, {self.descriptors}"


def usage_of(pid, with_children=False):
    """A process that has ended holds nothing."""
    mebibytes = threads = descriptors = 0
    for each in [pid, *(workers_of(pid) if with_children else [])]:
        with contextlib.suppress(OSError, TypeError):
            status = Path(f"/proc/{each}/status").read_text()
            mebibytes += int(re.search(r"RssAnon:\s+(\d+)", status)[1]) / 1024
            threads += int(re.search(r"Threads:\s+(\d+)", status)[1])
            descriptors += len(os.listdir(f"/proc/{each}/fd"))
    return Usage(mebibytes, threads, descriptors)


class Peaks:
    """While it is entered, `highest` gathers the most that each node of a Cluster has been seen to hold."""

    def __init__(self, cluster, period_seconds=0.02):
        self.pids = {name: cluster.pid(name) for name in cluster.names() if name != "redis"}
        self.highest = self.now()
        self._period_seconds, self._ended = period_seconds, threading.Event()
        self._thread = threading.Thread(target=self._sample)

    def now(self):
        return {name: usage_of(pid, with_children=name == "overlord") for name, pid in self.pids.items()}

    def _sample(self):
        while not self._ended.wait(self._period_seconds):
            for name, usage in self.now().items():
                self.highest[name] = Usage(*map(max, usage, self.highest[name]))

    def above(self, mebibytes):
        return {name: str(usage) for name, usage in self.highest.items() if usage.mebibytes > mebibytes}

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._ended.set()
        self._thread.join()
