"""Times calls, and prints tables."""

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


def race(query, engines, rounds):
    """Each engine's median milliseconds. They take turns, so that noise hits all alike, after a round that
    warms their caches. Every answer must agree with the first engine's."""
    calls = [engine.prepare(query) for engine in engines]
    expected = engines[0].rows(query, calls[0]())
    times = [[] for _ in engines]
    for _ in range(1 + rounds):
        for engine, call, own_times in zip(engines, calls, times, strict=True):
            answer, seconds = timed(call)
            own_times.append(seconds * 1000)
            rows = engine.rows(query, answer)
            if not agree(query, rows, expected):
                sys.exit(
                    f"{query.name}: {engine.name} answered {rows[:10]}, but {engines[0].name} {expected[:10]}"
                )
    return [statistics.median(own_times[1:]) for own_times in times]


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
