"""Times calls, and prints tables."""

import math
import statistics
import sys
import time

from bench.answers import agree


def progress(text):
    print(f"{text} ...", file=sys.stderr, flush=True)


def timed(call):
    """Its result, and the seconds that it took."""
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start


# A turn is this long, or one answer. So an engine is timed in its stride, and not as it wakes on cold caches.
TURN_MS = 20


def race(query, contestants, rounds):
    """Each one's median milliseconds. They take turns, so that noise hits all alike, after a round that warms
    their caches. The answer that ends each turn must agree with the first engine's."""
    progress(f"Timing {query.name}")
    expected, times, counts = None, [[] for _ in contestants], [1] * len(contestants)
    for round_number in range(1 + rounds):
        for index, contestant in enumerate(contestants):
            rows, turn = contestant.ask(query, counts[index])
            expected = rows if expected is None else expected
            if not agree(query, rows, expected):
                sys.exit(f"{query.name}: {contestant.name} answered {rows[:10]}, and not {expected[:10]}")
            counts[index] = math.ceil(TURN_MS / min(turn))
            times[index] += turn if round_number else []
    return list(map(statistics.median, times))


def compare_costs(query, contestants, rounds):
    """Each one's Cost. Their answers must agree."""
    progress(f"Timing {query.name} through {query.route}")
    digests, costs = zip(*(each.ask_cost(query, rounds) for each in contestants), strict=True)
    if len(set(digests)) > 1:
        sys.exit(f"{query.name} through {query.route}: the answers differ: {digests}")
    return costs


COST_HEADER = ["DuckDB", "Henge", "DuckDB, CPU", "Henge, CPU", "DuckDB / Henge, CPU"]


def side_by_side(theirs, ours):
    ratio = theirs.processor_ms / ours.processor_ms
    return [theirs.clock_ms, ours.clock_ms, theirs.processor_ms, ours.processor_ms, ratio]


def with_means(rows):
    """Adds a row with the geometric mean of each column."""
    _, *columns = zip(*rows, strict=True)
    return [*rows, ["Geometric mean", *map(statistics.geometric_mean, columns)]]


def print_table(title, header, rows):
    """In Markdown, with three significant digits."""

    def cell(value):
        return (
            f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
            if isinstance(value, float)
            else value
        )

    lines = [header, *([cell(value) for value in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    print(f"\n## {title}\n")
    for first, *rest in lines:
        cells = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
        print(f"| {' | '.join(cells)} |", flush=True)
