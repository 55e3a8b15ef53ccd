"""What a call costs: time by the clock, and the processor time of this process and all its descendants."""

import contextlib
import os
import resource
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    clock_ms: float
    processor_ms: float


def children_of(pid):
    found = []
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):  # the thread has ended
            found += map(int, children.read_text().split())
    return found


def seconds_below(pid):
    """Of the descendants that live, and of those that they have waited for."""
    total = 0.0
    for child in children_of(pid):
        with contextlib.suppress(OSError):  # it has ended
            waited_ticks = Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()[13:15]
            own = time.clock_gettime(~child << 3 | 2)  # as clock_getcpuclockid(3) names it
            total += own + sum(map(int, waited_ticks)) / os.sysconf("SC_CLK_TCK") + seconds_below(child)
    return total


def own_seconds():
    waited = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + waited.ru_utime + waited.ru_stime


def cost_of(call, least_seconds=0.0):
    """The last result, and the mean Cost of as many calls as take that long."""
    before = seconds_below(os.getpid()) + own_seconds()
    start, count = time.perf_counter(), 0
    while not count or time.perf_counter() - start < least_seconds:
        result, count = call(), count + 1
    clock = time.perf_counter() - start
    processor = own_seconds() + seconds_below(os.getpid()) - before
    return result, Cost(clock * 1000 / count, processor * 1000 / count)
