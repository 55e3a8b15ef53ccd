"""What the parts share: their files, their contestants and their choice of queries."""

import contextlib
import re
from dataclasses import replace
from functools import partial

from bench.contestant import Contestant
from bench.engines import PEERS, Henge
from bench.measure import progress
from bench.workloads.recipe import generate


def files_of(workload, options, file_format="parquet", share=1):
    """Pairs of a table and its folder. --rows scales all tables by the first."""
    progress(f"Generating {workload.name} as {file_format}, unless it is cached")
    scale = options.rows / workload.tables[0].full_rows if options.rows else 1
    return [
        (
            table,
            generate(table, round(table.full_rows * scale), options.seed, file_format, options.cache, share),
        )
        for table in workload.tables
    ]


def generated(workload, options):
    """Pairs of a table and its folder. Tables that differ only in name share one."""
    progress(f"Generating {workload.name}, unless it is cached")
    return [
        (
            table,
            generate(
                replace(table, name=workload.name), table.full_rows, options.seed, "parquet", options.cache
            ),
        )
        for table in workload.tables
    ]


def queries_of(workload, options):
    return [query for query in workload.queries if re.search(options.queries, query.name)]


def henge(options, folder, name="Henge", kind=Henge, **settings):
    return Contestant(
        name, partial(kind, build=options.build, inputs=options.cache, **settings), folder / name
    )


def peers(folder, names):
    return [Contestant(name, PEERS[name], folder / PEERS[name].__name__) for name in names]


@contextlib.contextmanager
def duel(options, folder):
    """DuckDB and Henge, running."""
    with peers(folder, ["DuckDB"])[0] as theirs, henge(options, folder) as ours:
        yield theirs, ours


def load_costs(contestants, files):
    progress("Loading")
    return [each.load_cost(files) for each in contestants]


def load_all(contestant, files):
    """Returns the seconds."""
    progress(f"Loading into {contestant.name}")
    return sum(contestant.load(table, folder) for table, folder in files)
