"""Measures Henge beside its peers, and prints the results in Markdown."""

import argparse
import os
import re
import tempfile
from importlib.metadata import version
from pathlib import Path

from bench.engines import CORE_COUNT
from bench.parts import PARTS
from bench.workloads import WORKLOADS
from bench.workloads.shapes import SHAPES
from harness import REPOSITORY, Build
from harness.process import TOOLS


def parse_options():
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    add = parser.add_argument
    parts = " ".join(f"{name}: {part.__doc__}" for name, part in PARTS.items())
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS), help=f"default: all. {parts}")
    add("--workloads", nargs="+", choices=WORKLOADS, default=["events", "ssb"], help="default: events ssb")
    add("--rows", type=int, help="rows in each workload; default: 20 million events, 30 million in ssb")
    shapes = [shape.__name__ for shape in SHAPES]
    add("--shapes", nargs="+", choices=shapes, default=shapes, help="default: all")
    add("--shrink", type=int, default=1, metavar="N", help="divides the sizes in shapes, interfaces, limits")
    add("--queries", default="", metavar="REGEX", help="time only the queries with such names")
    add("--rounds", type=int, default=5, help="timed turns of each engine at each query; default: 5")
    add("--load-rounds", type=int, default=1, help="timed loads of each format; default: 1")
    add("--crowd-seconds", type=float, default=3, help="for each number of clients; default: 3")
    add("--chart", type=Path, metavar="FILE", help="where to draw the queries' ratios, as SVG")
    add("--seed", type=int, default=1)
    add("--build", type=Build, default=Build(REPOSITORY / "build"), metavar="FOLDER")
    add("--cache", type=Path, default=TOOLS / "bench", metavar="FOLDER", help="default: %(default)s")
    return parser.parse_args()


def main():
    options = parse_options()
    options.workloads = [WORKLOADS[name] for name in options.workloads]
    options.cache = options.cache.resolve()
    options.cache.mkdir(parents=True, exist_ok=True)
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(
        f"{options.build.run('henge', '--version').stdout.strip()}, DuckDB {version('duckdb')},",
        f"ClickHouse {version('chdb-core')},",
        f"{CORE_COUNT} cores of {processor[1] if processor else os.uname().machine}",
    )
    for name in options.parts:
        # Beside the cache, because /tmp may be in memory.
        with tempfile.TemporaryDirectory(dir=options.cache, prefix="run-") as folder:
            PARTS[name](options, Path(folder))


main()
