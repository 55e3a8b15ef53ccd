"""Keeps a cluster under many clients and loads, checks every answer, and watches what its nodes hold."""

import argparse
import sys
import tempfile
from pathlib import Path

from harness import REPOSITORY, Build
from soak.trial import Plan, run_soak


def parse_options():
    parser = argparse.ArgumentParser(prog="tests/soak/run", description=__doc__)
    add = parser.add_argument
    add("--minutes", type=float, default=20, help="default: 20")
    add("--clients", type=int, default=200, help="default: 200")
    add("--memory", type=int, default=512, metavar="MIB", help="each node's setting; default: 512")
    add("--rows", type=int, default=2_000_000, help="of the large table; default: 2000000")
    add("--seed", type=int, default=1)
    add("--build", type=Build, default=Build(REPOSITORY / "build"), metavar="FOLDER")
    return parser.parse_args()


def percentiles(seconds):
    ordered = sorted(seconds)
    return "".join(f"{ordered[int((len(ordered) - 1) * share)] * 1000:10.1f}" for share in (0.5, 0.99, 1))


def print_result(result):
    print(f"\n{'Checked answers':36}{'count':>10}{'p50 ms':>10}{'p99 ms':>10}{'max ms':>10}")
    for title, tally in (("among all clients", result.crowded), ("one at a time", result.paired)):
        for kind, seconds in sorted(tally.seconds.items()):
            print(f"{f'{kind}, {title}':36}{len(seconds):10}{percentiles(seconds)}")
    print(f"Other outcomes: {dict(result.crowded.others)}")
    print(f"\n{'MiB, threads, descriptors':28}{'peak':>18}{'at rest, early':>18}{'at rest, late':>18}")
    for name, peak in result.peaks.items():
        print(
            f"{name:28}" + "".join(f"{each!s:>18}" for each in (peak, result.early[name], result.late[name]))
        )
    print(*result.failures[:20], f"{len(result.failures)} failures", sep="\n")


def main():
    options, folder = parse_options(), Path(tempfile.mkdtemp(prefix="henge-soak-"))
    print(f"The logs will be in {folder}", flush=True)
    plan = Plan(options.minutes * 60, options.clients, options.memory, options.rows, options.seed)
    result = run_soak(options.build, folder, plan)
    print_result(result)
    return 1 if result.failures else 0


sys.exit(main())
