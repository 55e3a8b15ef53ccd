"""The same queries by every route."""

from dataclasses import replace

from bench.measure import COST_HEADER, compare_costs, print_table, side_by_side
from bench.parts.setup import duel, generated, load_costs, queries_of
from bench.routes import ROUTES
from bench.workloads.recipe import Query, Workload
from bench.workloads.shapes import table_of

ROWS = 2_000_000
SOURCE = {"dataSource": "visits", "intervals": ["2024/2025"], "granularity": "all"}
SIZE = {"aggregations": [{"type": "longSum", "name": "size", "fieldName": "size"}]}
FEW = {"type": "range", "column": "visitor", "matchValueType": "LONG", "upper": 100_000}
QUERIES = [
    Query("one total", "SELECT sum(size) FROM visits", native=SOURCE | SIZE | {"queryType": "timeseries"}),
    Query(
        "200 groups",
        "SELECT site, sum(size) FROM visits GROUP BY 1",
        native=SOURCE | SIZE | {"queryType": "groupBy", "dimensions": ["site"]},
    ),
    Query(
        "a tenth of the rows",
        "SELECT ts, site, page, visitor, size, price FROM visits WHERE visitor <= 100000",
        native=SOURCE
        | {"queryType": "scan", "filter": FEW}
        | {"columns": ["__time", "site", "page", "visitor", "size", "price"]},
    ),
]


def interfaces(options, folder):
    """Small and large answers through SQL, native JSON, the command line, pydruid and the console."""
    workload = Workload("interfaces", [table_of("visits", ROWS // options.shrink)], QUERIES)
    with duel(options, folder) as contestants:
        load_costs(contestants, generated(workload, options))
        for query in queries_of(workload, options):
            rows = [
                [
                    route,
                    *side_by_side(*compare_costs(replace(query, route=route), contestants, options.rounds)),
                ]
                for route in ROUTES
            ]
            print_table(f"{query.name}: milliseconds", ["Route", *COST_HEADER], rows)
