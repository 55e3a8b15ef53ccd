"""Longs beyond 2^53, which a double cannot tell apart, are exact or an error."""

import pytest

from harness import inline_spec
from harness.loads import ALL_TIME, D1, D2, failure_of, inline, rows_of, spec_for
from harness.statements import refusal, rows

SQL = "/druid/v2/sql"
WIDE = 2**53 + 1
ROUNDS = "mixes longs and doubles"


def append(cluster, datasource, kind, values, ts=D1):
    lines = [{"ts": ts, "k": key, "v": value} for key, value in values.items()]
    cluster.load(spec_for(datasource, inline(lines), {"k": "string", "v": kind}, append=True))


def compact(datasource, **keys):
    return {"type": "compact", "dataSource": datasource, "interval": "2024/2025"} | keys


def test_a_column_of_longs_and_doubles_is_never_rounded(cluster, datasource):
    append(cluster, datasource, "long", {"wide": WIDE, "small": 7})
    append(cluster, datasource, "double", {"half": 0.5})
    for query in ["SELECT v FROM {}", "SELECT MAX(v) FROM {}", f"SELECT k FROM {{}} WHERE v = {WIDE - 1}"]:
        assert f'"v" {ROUNDS}' in refusal(cluster, query.format(datasource), SQL)
    scan = {"queryType": "scan", "dataSource": datasource, "intervals": ALL_TIME}
    assert ROUNDS in cluster.request("POST", "/druid/v2", scan).text
    assert rows(cluster, f"SELECT SUM(v) FROM {datasource} WHERE k <> 'wide'") == [[7.5]]

    assert f'"v" {ROUNDS}' in failure_of(cluster, compact(datasource))
    as_string = {"dimensions": [{"name": "v", "type": "string"}], "includeAllDimensions": True}
    cluster.load(compact(datasource, dimensionsSpec=as_string))
    assert rows_of(cluster, datasource, "k", "v") == [("half", "0.5"), ("small", "7"), ("wide", str(WIDE))]


def test_nor_are_the_elements_of_arrays(cluster, datasource):
    append(cluster, datasource, "auto", {"wide": [1, -WIDE], "small": [7]})
    append(cluster, datasource, "auto", {"half": [0.5]})
    for query in ["SELECT v FROM {}", "SELECT e FROM {}, UNNEST(v) AS u(e)"]:
        assert ROUNDS in refusal(cluster, query.format(datasource), SQL)
    assert rows(cluster, f"SELECT SUM(ARRAY_LENGTH(v)) FROM {datasource}") == [[4]]
    assert ROUNDS in failure_of(cluster, compact(datasource))


def test_chunks_of_one_type_each_are_compacted_and_read_natively(cluster, datasource):
    append(cluster, datasource, "long", {"wide": WIDE})
    append(cluster, datasource, "double", {"half": 0.5}, D2)
    cluster.load(compact(datasource))
    assert rows_of(cluster, datasource, "v", intervals=[f"{D1}/{D2}"]) == [(WIDE,)]


def test_inline_rows_are_not_rounded(cluster):
    source = {"type": "inline", "columnNames": ["v"], "rows": [[WIDE], [0.5]]}
    scan = {"queryType": "scan", "dataSource": source, "intervals": ALL_TIME}
    assert f'"v" {ROUNDS}' in cluster.request("POST", "/druid/v2", scan).json()["errorMessage"]


@pytest.mark.parametrize(
    "test",
    [
        {"type": "equals", "column": "id", "matchValueType": "LONG", "matchValue": WIDE},
        {"type": "inType", "column": "id", "matchValueType": "LONG", "values": [1, WIDE]},
        {"type": "range", "column": "id", "matchValueType": "LONG", "lower": WIDE},
        {"type": "expression", "expression": f"id == {WIDE}"},
    ],
)
def test_native_filters_tell_long_ids_in_strings_apart(cluster, datasource, test):
    cluster.load(inline_spec(datasource, [{"ts": D1, "id": str(id)} for id in (WIDE - 1, WIDE, 1.5)]))
    assert rows_of(cluster, datasource, "id", filter=test) == [(str(WIDE),)]


@pytest.mark.parametrize(
    "test",
    [
        {"type": "selector", "value": f"{WIDE}.0"},
        {"type": "in", "values": [f"{WIDE - 1}.5", f"{WIDE}0e-1"]},
        {"type": "bound", "ordering": "numeric", "lower": f"{WIDE - 1}.5", "upper": str(2**63)},
    ],
)
def test_native_filters_read_every_digit_of_a_string(cluster, datasource, test):
    append(cluster, datasource, "long", {"below": WIDE - 1, "wide": WIDE})
    assert rows_of(cluster, datasource, "v", filter=test | {"dimension": "v"}) == [(WIDE,)]
