"""Measures Henge beside its peers, and prints the results in Markdown."""

import argparse
import os
import re
import tempfile
from pathlib import Path

import duckdb

from bench.parts import PARTS
from bench.tables import FORMATS, TABLES
from harness import REPOSITORY, Build
from harness.process import TOOLS


def parse_options():
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    add = parser.add_argument
    parts = " ".join(f"{name}: {part.__doc__}" for name, part in PARTS.items())
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS), help=f"default: all. {parts}")
    add("--tables", nargs="+", choices=TABLES, default=["events"], help="default: events")
    add("--rows", type=int, help="rows in each table; default: 20 million events, 30 million in ssb")
    add("--queries", default="", metavar="REGEX", help="time only the queries with such names")
    add("--rounds", type=int, default=7, help="timed runs of each query; default: 7")
    add("--format", choices=FORMATS, default="json.zst", help="of the loaded files; default: json.zst")
    add("--seed", type=int, default=1)
    add("--build", type=Build, default=Build(REPOSITORY / "build"), metavar="FOLDER")
    add("--cache", type=Path, default=TOOLS / "bench", metavar="FOLDER", help="default: %(default)s")
    return parser.parse_args()


def main():
    options = parse_options()
    options.cache = options.cache.resolve()
    options.cache.mkdir(parents=True, exist_ok=True)
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(
        f"{options.build.run('henge', '--version').stdout.strip()}, DuckDB {duckdb.__version__},",
        f"{len(os.sched_getaffinity(0))} cores of {processor[1] if processor else os.uname().machine}",
    )
    for name in options.parts:
        # Beside the cache, because /tmp may be in memory.
        with tempfile.TemporaryDirectory(dir=options.cache, prefix="run-") as folder:
            PARTS[name](options, Path(folder))


main()
