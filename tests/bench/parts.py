"""The parts of the benchmark. Each takes the options and an empty folder, and prints its tables."""

import contextlib
import os
import re
import statistics
from functools import partial
from pathlib import Path

from bench.client import Client
from bench.engines import PEERS, Henge, HengeSql
from bench.measure import print_table, progress, race, timed
from bench.queries import QUERIES
from bench.tables import EVENTS, TABLES, generate
from harness import Cluster, Nodes, inline_spec


def files_of(table, options):
    rows = options.rows or table.full_rows
    progress(f"Generating {rows:,} rows of {table.name}, unless they are cached")
    return generate(table, rows, options.seed, options.format, options.cache), rows


def queries_of(table, options):
    return [
        query for query in QUERIES if query.table == table.name and re.search(options.queries, query.name)
    ]


def load_and_report(engine, name, table, files, rows):
    progress(f"Loading into {name}")
    _, seconds = timed(partial(engine.load, table, files))
    return [name, seconds, rows / seconds / 1e6, engine.size_bytes() / 1e6]


def compare_table(table, options, folder):
    files, rows = files_of(table, options)
    with contextlib.ExitStack() as stack:
        peers = [stack.enter_context(contextlib.closing(peer(folder / peer.__name__))) for peer in PEERS]
        henge = stack.enter_context(contextlib.closing(Henge(options.build, folder / "henge", files)))
        engines = [*peers, henge]
        loads = [load_and_report(engine, engine.name, table, files, rows) for engine in engines]
        with contextlib.closing(Henge(options.build, folder / "bare", files, bitmaps=False)) as bare:
            loads.append(load_and_report(bare, "Henge, no bitmap indexes", table, files, rows))
        title = f"{table.name}: loading {rows:,} rows from {options.format}"
        print_table(title, ["Engine", "Seconds", "Million rows/s", "MB on disk"], loads)

        os.sync()  # or the queries would share the machine with the loads' writes
        engines.append(stack.enter_context(contextlib.closing(HengeSql(henge))))
        results = []
        for query in queries_of(table, options):
            progress(f"Timing {query.name}")
            times = race(query, engines, options.rounds)
            results.append([query.name, *times, min(times[: len(peers)]) / times[len(peers)]])
    if results:
        means = [statistics.geometric_mean(column) for column in list(zip(*results, strict=True))[1:]]
        header = ["Query", *(engine.name for engine in engines), "Fastest peer / Henge"]
        title = f"{table.name}: median milliseconds of {options.rounds} runs, every answer checked"
        print_table(title, header, [*results, ["Geometric mean", *means]])


def compare(options, folder):
    """Loads and queries beside the peers."""
    for name in options.tables:
        compare_table(TABLES[name], options, folder / name)


def memory_megabytes(cluster, kind):
    pids = [cluster.process.pid, *map(cluster.pid, cluster.names())]
    texts = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids]
    return sum(int(re.search(rf"^{kind}: +(\d+) kB", text, re.MULTILINE)[1]) for text in texts) * 1024 / 1e6


def lightness(options, folder):
    """Time to ready, idle memory, and the latency of a small task and a small query."""
    rows = [{"ts": f"2024-03-01T00:00:0{second}Z", "page": f"/{second}", "n": second} for second in range(10)]
    count = {"queryType": "timeseries", "dataSource": "t", "intervals": ["2024/2025"], "granularity": "all"}
    count["aggregations"] = [{"type": "count", "name": "rows"}]

    def load_and_count(cluster):
        cluster.load(inline_spec("t", rows))
        assert cluster.query(count)[0]["result"]["rows"] == len(rows)

    def count_ms(cluster, path, request):
        with contextlib.closing(Client(cluster.url)) as client:
            ask = partial(client.send, client.prepare(path, request))
            return statistics.median(timed(ask)[1] for _ in range(1000)) * 1000

    samples = []
    for number in range(options.rounds):
        with contextlib.closing(Cluster(options.build, folder / str(number))) as cluster:
            _, ready = timed(cluster.start)
            memory = [memory_megabytes(cluster, kind) for kind in ("Pss", "Rss")]
            _, task = timed(partial(load_and_count, cluster))
            native = count_ms(cluster, "/druid/v2", count)
            sql = count_ms(cluster, "/druid/v2/sql", {"query": "SELECT COUNT(*) FROM t"})
        samples.append([ready * 1000, *memory, task * 1000, native, sql])
    names = [
        "`henge up` to ready, ms",
        "Idle memory of all processes, shared pages counted once (PSS), MB",
        "The same, shared pages counted in each process (RSS), MB",
        "A 10-row task from POST to its first answer, ms",
        "A count of that segment on a kept-alive connection, native, ms",
        "The same in SQL, ms",
    ]
    columns = zip(names, zip(*samples, strict=True), strict=True)
    table = [[name, float(statistics.median(values)), max(values)] for name, values in columns]
    print_table(f"An empty cluster, started {options.rounds} times", ["Measure", "Median", "Worst"], table)


class PinnedHenge(Henge):
    """One historical on each of `cores`, and one replica."""

    def __init__(self, build, folder, files, cores):
        self.name = f"{len(cores)} historical{'s' * (len(cores) > 1)}"
        self.cluster, self.bitmaps, self.client = Nodes(build, folder), True, None
        self.cluster.start("coordinator", replicas=1)
        self.cluster.start("overlord", allow_local=[files])
        for core in cores:
            self.cluster.start("historical", prefix=["taskset", "--cpu-list", core])
        self.broker = self.cluster.start("broker")


def scaling(options, folder):
    """One historical against two, each pinned to a core."""
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        progress("Leaving out the scaling, which needs two cores")
        return
    files, rows = files_of(EVENTS, options)
    with contextlib.ExitStack() as stack:
        engines = []
        for count in (1, 2):
            engines.append(PinnedHenge(options.build, folder / str(count), files, cores[:count]))
            stack.callback(engines[-1].close)
            progress(f"Loading into {engines[-1].name}")
            engines[-1].load(EVENTS, files)
        os.sync()
        queries = [query for query in queries_of(EVENTS, options) if query.cpu_bound]
        times = [race(query, engines, options.rounds) for query in queries]
    print_table(
        f"events: {rows:,} rows on historicals pinned to a core each, median milliseconds",
        ["Query", *(engine.name for engine in engines), "Speed-up"],
        [[query.name, one, two, one / two] for query, (one, two) in zip(queries, times, strict=True)],
    )


PARTS = {part.__name__: part for part in (lightness, compare, scaling)}
