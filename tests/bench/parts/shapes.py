"""Tables of odd shapes, at two sizes."""

import shutil

from bench.measure import COST_HEADER, compare_costs, print_table, side_by_side
from bench.parts.setup import duel, generated, load_costs, queries_of
from bench.workloads.recipe import Query
from bench.workloads.shapes import SHAPES


def costs_of(workload, options, folder):
    """By step, DuckDB's Cost and Henge's."""
    with duel(options, folder) as contestants:
        costs = {"load": load_costs(contestants, generated(workload, options))}
        for query in queries_of(workload, options):
            costs[query.name] = compare_costs(query, contestants, options.rounds)
        count = Query("count", f"SELECT count(*) FROM {workload.tables[0].name}")
        costs["restart"] = [each.restart_cost(count) for each in contestants]
    shutil.rmtree(folder)
    return costs


def shapes(options, folder):
    """Wide tables, tiny and huge segments, long strings, many datasources and large results."""
    header = ["Step", *COST_HEADER, "DuckDB's growth", "Henge's growth"]
    for shape, (unit, full_size) in SHAPES.items():
        if shape.__name__ not in options.shapes:
            continue
        tenth = max(full_size // 10 // options.shrink, 4)
        small, large = (costs_of(shape(size), options, folder / str(size)) for size in (tenth, 10 * tenth))
        rows = []
        for step, (theirs, ours) in large.items():
            growth = [a.processor_ms / b.processor_ms for a, b in zip(large[step], small[step], strict=True)]
            rows.append([step, *side_by_side(theirs, ours), *growth])
        print_table(f"{10 * tenth:,} {unit}: milliseconds, and growth from {tenth:,}", header, rows)
