"""SQL over HTTP: result formats, request forms, plans, pages, and queries of great size."""

import csv
import io
import json
import threading

import pytest

from harness import inline_spec, task_spec, wait_until

SQL = "/druid/v2/sql"
D1, D2, D3 = (f"2024-03-0{day}T00:00:00.000Z" for day in (1, 2, 3))
TWO_ROWS = """SELECT * FROM (VALUES (TIMESTAMP '2024-03-01', 'a,"b"', 1.5, TRUE),
  (NULL, 'c\\', NULL, FALSE)) v (t, s, x, b)"""
OBJECTS = [
    '{"t":"2024-03-01T00:00:00.000Z","s":"a,\\"b\\"","x":1.5,"b":true}',
    '{"t":null,"s":"c\\u005c","x":null,"b":false}',
]
ARRAYS = ['["2024-03-01T00:00:00.000Z","a,\\"b\\"",1.5,true]', '[null,"c\\u005c",null,false]']


def rows(cluster, text, **options):
    return cluster.sql(text, resultFormat="array", **options)


def failure(cluster, body):
    reply = cluster.request("POST", SQL, body if isinstance(body, dict) else {"query": body})
    return reply.status, reply.json()["errorMessage"]


def steps(cluster, text, prefix="EXPLAIN PLAN FOR"):
    """The operators of a plan without branches, by name."""
    [row] = cluster.sql(f"{prefix} {text}")
    step = json.loads(row["PLAN"])[0]["query"]
    found = {step["operator"]: step}
    while "inputs" in step:
        [step] = step["inputs"]
        found[step["operator"]] = step
    return found


@pytest.mark.parametrize(
    ("name", "content_type", "body", "empty_with_header"),
    [
        (
            "object",
            "application/json",
            f"[{','.join(OBJECTS)}]\n",
            '[{"t":null,"s":null,"x":null,"b":null}]\n',
        ),
        ("array", "application/json", f"[{','.join(ARRAYS)}]\n", '[["t","s","x","b"]]\n'),
        (
            "objectLines",
            "text/plain",
            "\n".join(OBJECTS) + "\n\n",
            '{"t":null,"s":null,"x":null,"b":null}\n\n',
        ),
        ("arrayLines", "text/plain", "\n".join(ARRAYS) + "\n\n", '["t","s","x","b"]\n\n'),
        ("csv", "text/csv", f'{D1},"a,""b""",1.5,true\n,c\\,,false\n\n', "t,s,x,b\n\n"),
    ],
)
def test_each_result_format_byte_for_byte(cluster, name, content_type, body, empty_with_header):
    reply = cluster.request("POST", SQL + "/", {"query": TWO_ROWS, "resultFormat": name, "queryType": "sql"})
    assert (reply.headers.get_content_type(), reply.text) == (content_type, body)
    assert "X-Druid-SQL-Header-Included" not in reply.headers
    reply = cluster.request(
        "POST", SQL, {"query": TWO_ROWS + " WHERE FALSE", "resultFormat": name, "header": True}
    )
    assert (reply.headers["X-Druid-SQL-Header-Included"], reply.text) == ("yes", empty_with_header)


def test_headers_tell_types(cluster):
    query = "SELECT CURRENT_DATE AS d WHERE FALSE"
    assert cluster.sql(query, header=True, typesHeader=True) == [{"d": {"type": "LONG"}}]
    assert cluster.sql(query, header=True, sqlTypesHeader=True) == [{"d": {"sqlType": "DATE"}}]
    both = {"header": True, "typesHeader": True, "sqlTypesHeader": True}
    assert cluster.sql(query, **both) == [{"d": {"type": "LONG", "sqlType": "DATE"}}]
    assert (
        cluster.request("POST", SQL, {"query": query, "resultFormat": "csv"} | both).text
        == "d\nLONG\nDATE\n\n"
    )
    assert failure(cluster, {"query": query, "typesHeader": True})[0] == 400
    assert '"array"' in failure(cluster, {"query": query, "resultFormat": "aray"})[1]


def test_csv_tells_null_from_the_empty_string(cluster):
    assert cluster.request("POST", SQL, {"query": "SELECT '', NULL", "resultFormat": "csv"}).text == '"",\n\n'


def test_csv_keeps_any_text(cluster):
    texts = ["line\nbreak", "carriage\rreturn", '"', "서울,", "\\"]
    request = {
        "query": "SELECT ?, ?, ?, ?, ?, STRING_TO_MV('a b', ' '), SQRT(-1)",
        "parameters": [{"type": "VARCHAR", "value": text} for text in texts],
        "resultFormat": "csv",
    }
    body = io.StringIO(cluster.request("POST", SQL, request).text, newline="")
    assert list(csv.reader(body)) == [[*texts, '["a","b"]', "NaN"], []]


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("text/plain", "\ufeffSELECT\u00a01+1 AS a\r\n"),
        ("application/x-www-form-urlencoded", "SELECT+1%2B1%20AS+a\n"),
        ("application/x-www-form-urlencoded", "SELECT 1+1 AS a"),
        ("application/x-www-form-urlencoded", '{"query": "SELECT 1+1 AS a"}'),
        ("application/json;charset=UTF-8", '{"query": "SELECT 1+1 AS a", "context": {"timeout": "5000"}}'),
    ],
)
def test_each_form_of_request(cluster, content_type, body):
    assert cluster.request("POST", SQL, body, {"Content-Type": content_type}).json() == [{"a": 2}]


def test_a_request_without_readable_sql_is_refused(cluster):
    assert "query" in failure(cluster, {"sql": "SELECT 1"})[1]
    for body in [b"SELECT '\xff'", b"SELECT 1\0 + 1"]:
        assert (
            "UTF-8"
            in cluster.request("POST", SQL, body, {"Content-Type": "text/plain"}).json()["errorMessage"]
        )
    assert cluster.request("POST", SQL + "/avatica/", {}).json()["error"] == "Unsupported operation"


def test_a_query_has_an_id_and_can_time_out_or_be_cancelled(up):
    cluster = up()
    cluster.load(inline_spec("t", [{"ts": D1, "n": 1}]))
    assert cluster.request("DELETE", SQL + "/mine").status == 404
    cluster.pause("historical-1")
    assert failure(cluster, "SET timeout = 50; SELECT SUM(n) FROM t")[0] == 504
    replies, request = [], {"query": "SELECT SUM(n) FROM t", "context": {"sqlQueryId": "mine"}}
    asker = threading.Thread(target=lambda: replies.append(cluster.request("POST", SQL, request)))
    asker.start()
    wait_until(lambda: cluster.request("DELETE", SQL + "/mine").status == 202)
    asker.join()
    cluster.resume("historical-1")
    assert (replies[0].json()["error"], replies[0].headers["X-Druid-SQL-Query-Id"]) == (
        "Query cancelled",
        "mine",
    )


def test_time_bounds_prune_segments_in_every_form_that_clients_write(cluster, datasource):
    cluster.load(inline_spec(datasource, [{"ts": day, "n": 1} for day in (D1, D2, D3)]))
    for condition in [
        "CAST(__time AS TIMESTAMP) >= TIME_PARSE('2024-03-02T00:00:00') "
        "AND __time < CAST(TIME_PARSE('2024-03-03') AS DATE)",
        "TIME_IN_INTERVAL(__time, '2024-03-02/P1D')",
        "CAST(__time AS DATE) = '2024-03-02'",
        "TIME_FLOOR(__time, 'PT1H') BETWEEN '2024-03-02' AND TIMESTAMP '2024-03-02 23:00:00'",
        "TIMESTAMP_TO_MILLIS(__time) >= 1709337600000 "
        "AND NOT __time >= MILLIS_TO_TIMESTAMP(1709424000 * 1000)",
        "__time >= TIMESTAMPADD(DAY, -1, DATE '2024-03-03') "
        "AND __time < DATE '2024-02-03' + INTERVAL '1' MONTH",
    ]:
        plan = steps(
            cluster, f"SELECT SUM(n) FROM (SELECT * FROM {datasource}) AS virtual_table WHERE {condition}"
        )
        assert (plan["scan"]["intervals"], plan["scan"]["columns"]) == ([f"{D2}/{D3}"], ["n"]), condition
        assert (plan["gather"]["segments"], plan["scan"].get("filter")) == (1, None), condition


def test_explain_names_its_tables_and_analyze_counts(cluster, datasource):
    cluster.load(inline_spec(datasource, [{"ts": day, "n": n} for n, day in enumerate((D1, D2, D3))]))
    query = f"SELECT n FROM {datasource} WHERE n > 0"
    [row] = cluster.sql(f"EXPLAIN PLAN FOR {query}")
    assert json.loads(row["RESOURCES"]) == [{"name": datasource, "type": "DATASOURCE"}]
    assert json.loads(row["PLAN"])[0]["signature"] == [{"name": "n", "type": "LONG"}]
    assert "profile" not in steps(cluster, query)["scan"]
    nodes = steps(cluster, query, "EXPLAIN ANALYZE")["scan"]["profile"]
    assert [sum(node[key] for node in nodes) for key in ("rows", "pagesRead", "pagesSkipped")] == [2, 2, 1]


def test_pages_fit_together_though_rows_tie(cluster, datasource):
    spec = inline_spec(
        datasource, [{"ts": (D1, D2)[n % 2], "n": n, "k": n % 3} for n in range(60)], max_rows=7
    )
    cluster.load(spec)
    for query in [
        "SELECT n FROM {0}",
        "SELECT n FROM {0} ORDER BY __time DESC",
        "SELECT n FROM (SELECT n, k FROM {0} WHERE k < 9) ORDER BY k",
        "SELECT n FROM {0} GROUP BY n",
        "SELECT n FROM {0} GROUP BY n ORDER BY COUNT(*)",
        "SELECT n FROM (SELECT * FROM {0} WHERE k = 0 UNION ALL SELECT * FROM {0} WHERE k > 0) ORDER BY k",
    ]:
        text = query.format(datasource)
        pages = [rows(cluster, f"{text} LIMIT 7" + f" OFFSET {at}" * (at > 0)) for at in range(0, 60, 7)]
        assert sorted(n for page in pages for [n] in page) == list(range(60)), query


@pytest.mark.parametrize("legacy", ["false", "true"])
def test_a_rolled_up_pick_keeps_its_own_time_out_of_sight(up, datasource, legacy):
    cluster = up(use_default_value_for_null=legacy)
    lines = [
        {"ts": "2024-03-01T09:00:00Z", "k": "a", "n": 1},
        {"ts": "2024-03-01T08:00:00Z", "k": "b", "n": 2},
    ]
    spec = task_spec(
        datasource, {"type": "inline", "data": "\n".join(map(json.dumps, lines))}, {"k": "string"}
    )
    schema = spec["spec"]["dataSchema"]
    schema["granularitySpec"] |= {"rollup": True, "queryGranularity": "DAY"}
    schema["metricsSpec"] = [{"type": "longLast", "name": "n", "fieldName": "n"}]
    cluster.load(spec)
    assert rows(cluster, f"SELECT LATEST(n), EARLIEST(n) FROM {datasource}") == [[1, 2]]
    assert rows(cluster, f"SELECT * FROM {datasource} LIMIT 0", header=True) == [["__time", "k", "n"]]
    listing = f"SELECT COLUMN_NAME FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_NAME = '{datasource}'"
    assert rows(cluster, listing) == [["__time"], ["k"], ["n"]]
    cluster.load(inline_spec(datasource, [{"ts": D2, "k": "c", "n": 3}]))
    assert rows(cluster, f"SELECT LATEST(n), EARLIEST(n) FROM {datasource}") == [[3, 2]]


def test_long_and_wide_queries_are_answered(cluster, datasource):
    names = [f"c{i}" for i in range(1000)]
    cluster.load(inline_spec(datasource, [{"ts": D1, "s": "v7"} | {name: i for i, name in enumerate(names)}]))
    numbers = range(100_000)
    for condition in [
        f"c999 IN ({', '.join(map(str, numbers))})",
        f"s IN ({', '.join(repr(f'v{n}') for n in numbers)})",
        " OR ".join(f"c7 = {n}" for n in numbers[:20_000]),
    ]:
        assert rows(cluster, f"SELECT COUNT(*) FROM {datasource} WHERE {condition}") == [[1]]
    sums, listed = ", ".join(f"SUM({name})" for name in names), ", ".join(names)
    assert rows(cluster, f"SELECT {sums} FROM {datasource} ORDER BY {sums}") == [list(range(1000))]
    assert rows(cluster, f"SELECT {listed} FROM {datasource} GROUP BY {listed} LIMIT 1") == [
        list(range(1000))
    ]
    assert rows(cluster, f"SELECT SUM(n) FROM (VALUES {', '.join(map(str, numbers))}) v (n)") == [
        [sum(numbers)]
    ]
    assert len(rows(cluster, " UNION ALL ".join(f"SELECT {n}" for n in range(2000)))) == 2000


@pytest.mark.parametrize(
    "query",
    [
        pytest.param("SELECT " + "(" * 10**5 + "1" + ")" * 10**5, id="parentheses"),
        pytest.param("SELECT " + "NOT " * 10**5 + "TRUE", id="prefixes"),
        pytest.param("SELECT 1" + " + 1" * 10**5, id="operators"),
        pytest.param("SELECT 1 GROUP BY " + "GROUPING SETS (" * 10**5, id="sets"),
        pytest.param("SELECT * FROM (" * 10**5, id="subqueries"),
        pytest.param("SELECT 1" + " UNION SELECT 1" * 10**5, id="unions"),
        pytest.param("SELECT 1" + ",1" * 30_000, id="columns"),
        pytest.param("SELECT 1" + ";" * 2_000_000, id="tokens"),
        pytest.param(
            "WITH t0 AS (SELECT 1)"
            + "".join(f", t{i + 1} AS (SELECT * FROM t{i} UNION ALL SELECT * FROM t{i})" for i in range(60))
            + " SELECT * FROM t60",
            id="doubling",
        ),
    ],
)
def test_a_query_past_a_limit_is_refused(cluster, query):
    status, message = failure(cluster, query)
    assert status == 400 and "the limit of" in message


def test_a_plan_too_large_for_memory_is_refused(up):
    cluster = up(memory="256M")
    keys = ", ".join(f"n + {i}" for i in range(11))
    for aggregate, rest, limit in [
        ("COUNT(DISTINCT n + {})", "", "20000 steps"),
        ("SUM(n + {})", f"GROUP BY CUBE ({keys})", "memory setting"),
    ]:
        aggregates = ", ".join(map(aggregate.format, range(10_000)))
        status, message = failure(cluster, f"SELECT {aggregates} FROM (VALUES 1) v (n) {rest}")
        assert status == 400 and limit in message
    assert rows(cluster, "SELECT 1") == [[1]]
