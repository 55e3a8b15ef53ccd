"""Whether the cost of a request grows in proportion to its size, up to the stated limits."""

import contextlib
import functools
import os
import re
import sys
from pathlib import Path

from bench.measure import print_table, progress
from bench.workloads.extremes import EXTREMES, TABLE
from harness import Cluster, wait_until
from harness.api import TASKS
from harness.loads import workers_of


def processor_ms(pid):
    """Its own and its ended children's, outside the kernel, whose time for clearing pages varies far more."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15:2]
    return sum(map(int, ticks)) * 1000 / os.sysconf("SC_CLK_TCK")


def peak_mebibytes(pid):
    with contextlib.suppress(OSError, TypeError):
        return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
    return 0.0


def await_task(cluster, task):
    """Returns the peak of its process."""
    peaks = [0.0]

    def has_ended():
        peaks.extend(map(peak_mebibytes, workers_of(cluster.pid("overlord"))))
        return cluster.task_status(task)["status"] != "RUNNING"

    wait_until(has_ended, "the task", timeout=900, pause=0.05)
    if failure := cluster.task_status(task)["errorMsg"]:
        sys.exit(failure)
    return max(peaks)


def cost(build, folder, make):
    """In a new cluster, so that no memory is reused: processor time, and how far the nodes' peaks rose."""
    with contextlib.closing(Cluster(build, folder, memory="4G", allow_local=[folder])) as cluster:
        cluster.start().load(TABLE)
        path, body = make(folder)
        pids = [cluster.pid(name) for name in cluster.names()]
        before = [sum(map(measure, pids)) for measure in (processor_ms, peak_mebibytes)]
        reply = cluster.request("POST", path, body, timeout=900)
        if reply.status != 200:
            sys.exit(reply.text)
        task_peak = await_task(cluster, reply.json()["task"]) if path == TASKS else 0
        after = [sum(map(measure, pids)) for measure in (processor_ms, peak_mebibytes)]
    return after[0] - before[0], after[1] - before[1] + task_peak


def limits(options, folder):
    """Processor time and peak memory at a quarter of each limit, and just below it."""
    rows = []
    for number, (name, (limit, make)) in enumerate(EXTREMES.items()):
        if not re.search(options.queries, name):
            continue
        size = max(4, limit // options.shrink)
        (small_ms, small_peak), (large_ms, large_peak) = (
            cost(options.build, folder / f"{number}-{each}", functools.partial(make, each))
            for each in (size // 4, size)
        )
        progress(f"{name}: {small_ms:.0f} and {large_ms:.0f} ms, {small_peak:.0f} and {large_peak:.0f} MiB")
        rows.append([name, f"{size:,}", small_ms, large_ms, small_peak, large_peak])
    header = ["Request", "Size", "A quarter, ms", "Whole, ms", "A quarter, MiB", "Whole, MiB"]
    print_table("Requests near the limits: linear growth is four times", header, rows)
