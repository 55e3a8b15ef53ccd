"""INSERT and REPLACE, from values, tables and files."""

import json

import pytest

from harness.loads import (
    CSV,
    D1,
    D2,
    Gate,
    WebServer,
    inline,
    json_lines,
    local,
    log_of,
    report_of,
    task_path,
)
from harness.statements import SQL, extern, failure, literal, refusal, rows, run, segments, start, table

EVENTS = [
    {"ts": D1, "k": "b", "n": 1, "tags": ["y", "x"]},
    {"ts": "2024-03-01T09:00:00Z", "k": "a", "n": 2, "tags": "x"},
    {"ts": D2, "k": "a", "n": 4},
]
COLUMNS = "ts VARCHAR, k VARCHAR, n BIGINT, tags VARCHAR"
SELECT_EVENTS = f"SELECT TIME_PARSE(ts) AS __time, k, n, tags FROM {extern(inline(EVENTS), COLUMNS)}"
FIRST_DAY = "__time >= TIMESTAMP '2024-03-01' AND __time < TIMESTAMP '2024-03-02'"


@pytest.fixture
def events(cluster, datasource):
    run(cluster, f"INSERT INTO {datasource} {SELECT_EVENTS} PARTITIONED BY DAY")
    return datasource


def test_files_are_loaded_by_a_query_controller_task(cluster, datasource):
    task = run(cluster, f"INSERT INTO {datasource} {SELECT_EVENTS} WHERE n < 4 PARTITIONED BY HOUR")
    assert table(cluster, f"SELECT * FROM {datasource} ORDER BY n") == [
        ["__time", "k", "n", "tags"],
        ["2024-03-01T00:00:00.000Z", "b", 1, '["y","x"]'],
        ["2024-03-01T09:00:00.000Z", "a", 2, "x"],
    ]
    assert cluster.task_status(task)["type"] == "query_controller"
    report = report_of(cluster, task)
    assert [report["rows"][key] for key in ("read", "stored", "filtered")] == [3, 2, 1]
    assert report["chunkCount"] == 2


def test_every_way_to_name_files_gives_the_same_rows(cluster, datasource, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("k,n\na,1\nb,2\n")
    source, columns = literal(local(path)), "(k VARCHAR, n BIGINT)"
    signature = literal([{"name": "k", "type": "string"}, {"name": "n", "type": "long"}])
    ways = [
        f"TABLE(EXTERN({source}, {literal(CSV)}, {signature}))",
        f"TABLE(extern(inputFormat => {literal(CSV)}, inputSource => {source})) {columns}",
        f"TABLE(inline(data => ARRAY['a|1', 'b|2'], format => 'tsv', delimiter => '|')) {columns} AS t",
        f"TABLE(localfiles(baseDir => '{tmp_path}', filter => '*.csv', format => 'csv',"
        f" skipHeaderRows => 1)) {columns}",
    ]
    for way in ways:
        run(cluster, f"INSERT INTO {datasource} SELECT * FROM {way} PARTITIONED BY ALL TIME")
    by_parameter = f"TABLE(localfiles(files => ?, format => 'csv', skipHeaderRows => 1)) {columns}"
    run(
        cluster,
        f"INSERT INTO {datasource} SELECT * FROM {by_parameter}",
        parameters=[{"type": "ARRAY", "value": [str(path)]}],
    )
    assert rows(cluster, f"SELECT k, n, COUNT(*) FROM {datasource} GROUP BY 1, 2 ORDER BY 1") == [
        ["a", 1, 5],
        ["b", 2, 5],
    ]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT FLOOR(__time TO DAY) AS __time, tags, SUM(n) AS total, COUNT(DISTINCT k) AS ks"
        " FROM {} GROUP BY 1, 2",
        "SELECT FLOOR(__time TO MONTH) AS __time, tags, SUM(n) AS total FROM {} GROUP BY 1, 2",
        "SELECT __time, k, n / 2.0 AS half FROM {} WHERE n > 1 ORDER BY n DESC LIMIT 1",
        "SELECT __time, k FROM {0} WHERE k = 'a' UNION ALL SELECT __time, UPPER(k) FROM {0}",
        "SELECT a.__time, a.k, b.n FROM {0} a LEFT JOIN {0} b ON a.k = b.k AND a.n < b.n",
        "SELECT __time, SUM(n) OVER (PARTITION BY k ORDER BY n) AS running"
        " FROM {0} WHERE k IN (SELECT k FROM {0} WHERE n > 2)",
        "SELECT FLOOR(__time TO MONTH) AS __time, k, COUNT(*) AS c, SUM(n) AS total, MIN(n / 2.0) AS least"
        " FROM {} WHERE n > 0 GROUP BY 1, 2",
        "SELECT FLOOR(__time TO MONTH) AS __time, COUNT(*) AS c FROM {} GROUP BY 1, k",
        "SELECT MAX(__time) AS __time, MIN(k) AS k, COUNT(*) AS c FROM {}",
    ],
)
def test_a_load_stores_what_its_query_answers(cluster, events, query):
    expected = sorted(table(cluster, query.format(events)), key=repr)
    for source in (events, f"({SELECT_EVENTS})"):
        run(cluster, f"REPLACE INTO {events}_copy OVERWRITE ALL {query.format(source)} PARTITIONED BY MONTH")
        assert sorted(table(cluster, f"SELECT * FROM {events}_copy"), key=repr) == expected


def test_arrays_and_json_are_loaded_and_survive_compaction(cluster, datasource):
    given = [{"k": "a", "ns": [1, None], "doc": {"x": {"y": 1.5}}}, {"k": "b", "ns": [], "doc": None}]
    source = extern(inline(given), "k VARCHAR, ns BIGINT ARRAY, doc TYPE('COMPLEX<json>')")
    run(cluster, f"INSERT INTO {datasource} SELECT *, ARRAY[k, 'z'] AS ks FROM {source}")
    grouped = f"SELECT 'c' AS k, ARRAY_AGG(n) FILTER (WHERE n > 0) AS ns FROM {source}, UNNEST(ns) AS u (n)"
    run(cluster, f"INSERT INTO {datasource} {grouped}")
    query = f"SELECT k, ns, JSON_VALUE(doc, '$.x.y' RETURNING DOUBLE), ks FROM {datasource} ORDER BY k"
    expected = [["a", "[1,null]", 1.5, '["a","z"]'], ["b", "[]", None, '["b","z"]'], ["c", "[1]", None, None]]
    assert rows(cluster, query) == expected
    cluster.load({"type": "compact", "dataSource": datasource, "interval": "1970/1971"})
    assert rows(cluster, query) == expected and len(segments(cluster, datasource)) == 1


def test_sketches_are_stored_and_merge_later(cluster, events):
    sketches = "DS_THETA(k) AS ks, APPROX_COUNT_DISTINCT(k) AS kh, APPROX_QUANTILE_DS(n, 0.5) AS ns"
    insert = f"INSERT INTO {events}_sums SELECT __time, {sketches}, COUNT(*) AS c FROM {events} GROUP BY 1"
    query = (
        "SELECT APPROX_COUNT_DISTINCT(ks), APPROX_COUNT_DISTINCT(kh), APPROX_QUANTILE_DS(ns, 1), SUM(c)"
        f" FROM {events}_sums"
    )
    for _ in range(2):
        run(cluster, insert, context={"finalizeAggregations": False})
    assert rows(cluster, query) == [[2, 2, 4, 6]]
    cluster.load({"type": "compact", "dataSource": f"{events}_sums", "interval": "2024/2025"})
    assert rows(cluster, query) == [[2, 2, 4, 6]]


def test_replace_overwrites_exactly_its_intervals(cluster, events):
    replace = f"REPLACE INTO {events} OVERWRITE WHERE {FIRST_DAY} SELECT __time, k, n * 10 AS n FROM {events}"
    assert "outside the intervals" in failure(cluster, f"{replace} PARTITIONED BY DAY")
    assert "whole chunks" in refusal(cluster, f"{replace} PARTITIONED BY MONTH")
    run(cluster, f"{replace} WHERE n = 2 PARTITIONED BY FLOOR(__time TO HOUR)")
    assert rows(cluster, f"SELECT n FROM {events} ORDER BY 1") == [[4], [20]]
    assert "no rows" in failure(cluster, f"{replace} WHERE n = 0", context={"failOnEmptyInsert": True})
    run(cluster, f"{replace} WHERE n = 0")
    assert rows(cluster, f"SELECT n FROM {events}") == [[4]]


def test_an_input_that_is_not_there_clears_nothing(cluster, events, tmp_path):
    nothing = extern({"type": "local", "baseDir": str(tmp_path), "filter": "*.json"}, "n BIGINT")
    for query in (f"SELECT n FROM {nothing}", f"SELECT DISTINCT n FROM {nothing}"):
        assert "found no" in failure(cluster, f"REPLACE INTO {events} OVERWRITE ALL {query}")
    assert rows(cluster, f"SELECT COUNT(*) FROM {events}") == [[3]]


def test_clustering_orders_rows_and_cuts_ranges(cluster, datasource):
    values = ", ".join(f"('v{n % 7}', 'k{n * 7 % 10}')" for n in range(10))
    run(
        cluster,
        f"INSERT INTO {datasource} (v, k) VALUES {values} CLUSTERED BY k",
        context={"rowsPerSegment": 5},
    )
    assert [segment["shardSpec"]["start"] for segment in segments(cluster, datasource)] == [None, ["k5"]]
    assert rows(cluster, f"SELECT k FROM {datasource} WHERE k < 'k5'") == [[f"k{n}"] for n in range(5)]


@pytest.mark.parametrize("grouping", ["", "GROUP BY 1, 2", "ORDER BY 2 LIMIT 5"])
def test_a_bad_row_is_named_and_fails_the_load(cluster, datasource, grouping):
    source = extern(inline([{"ts": D1, "n": 1}, {"ts": D1, "n": "many"}]), "ts VARCHAR, n BIGINT")
    insert = f"INSERT INTO {datasource} SELECT TIME_PARSE(ts) AS __time, n FROM {source} {grouping}"
    message = failure(cluster, insert)
    assert 'line 2: "many" in column "n"' in message and "in the context" in message
    counts = report_of(cluster, run(cluster, f"SET maxParseExceptions = 1; {insert}"))["rows"]
    assert [counts[key] for key in ("read", "stored", "rejected")] == [2, 1, 1]


def test_a_time_that_cannot_be_read_is_named_by_its_line(cluster, datasource):
    source = extern(
        inline([{"ts": D1, "n": 0}, {"ts": D1, "n": 1}, {"ts": "soon", "n": 1}]), "ts VARCHAR, n BIGINT"
    )
    insert = f"INSERT INTO {datasource} SELECT TIME_PARSE(ts) AS __time FROM {source} WHERE n = 1"
    assert 'line 3: column "__time" is null' in failure(cluster, insert)


def test_mistakes_are_refused_on_submission(cluster, events):
    for statement, cause in [
        (f"INSERT INTO t SELECT __time, nn FROM {events}", 'Did you mean "n"'),
        (f"INSERT INTO t SELECT __time, n + 1 FROM {events}", "column 2 of the load has no name"),
        (f"INSERT INTO t SELECT n, n FROM {events}", '"n" twice'),
        (f"INSERT INTO t SELECT n FROM {events} PARTITIONED BY DAY", "no column __time"),
        (f"INSERT INTO t SELECT n FROM {events} PARTITIONED BY DAYLY", "expected HOUR"),
        (f"INSERT INTO t SELECT n FROM {events} CLUSTERED BY n + 1", "CLUSTERED BY"),
        (f"REPLACE INTO t SELECT n FROM {events}", "OVERWRITE ALL"),
        (
            f"REPLACE INTO t OVERWRITE WHERE MOD(EXTRACT(DAY FROM __time), 2) = 0 SELECT * FROM {events}",
            "no interval",
        ),
        ("INSERT INTO t (a, b) VALUES (1)", "values for 1 columns"),
        ("INSERT INTO t SELECT * FROM nowhere", '"nowhere" not found'),
        ("INSERT INTO t SELECT * FROM sys.segments", '"sys"'),
        ('INSERT INTO "a/b" (n) VALUES (1)', "name is not valid"),
        ("INSERT INTO t SELECT * FROM TABLE(inline(dta => 'a')) (k VARCHAR)", 'Did you mean "data"'),
        (
            "INSERT INTO t SELECT * FROM TABLE(EXTERN('{', '{}')) (k VARCHAR)",
            "inputSource of EXTERN is not valid JSON",
        ),
        ("INSERT INTO EXTERN(local(exportPath => '/x')) AS CSV SELECT 1", "exporting"),
        (
            f"INSERT INTO t SELECT * FROM {extern(local('/usr/share/data.json'), 'k VARCHAR')}",
            "--allow-local",
        ),
        (
            "INSERT INTO t SELECT * FROM TABLE(http(uris => 'http://127.0.0.1:1/', format => 'csv'))"
            " (k VARCHAR)",
            "--allow-hosts",
        ),
        ("SELECT 1", "Send it to /druid/v2/sql"),
    ]:
        assert cause in refusal(cluster, statement), statement


def test_rows_without_a_time_join_only_others_without_one(cluster, datasource):
    insert = f"INSERT INTO {datasource} SELECT 1 AS n"
    run(cluster, insert)
    run(cluster, insert)
    run(cluster, f"{insert}, TIMESTAMP '2024-03-01' AS __time")
    for timeless in (insert, f"{insert} PARTITIONED BY ALL"):
        assert "no column __time" in refusal(cluster, timeless)
    assert rows(cluster, f"SELECT COUNT(*) FROM {datasource}") == [[3]]
    run(cluster, f"REPLACE INTO {datasource} OVERWRITE ALL SELECT 2 AS n")
    assert rows(cluster, f"SELECT n FROM {datasource}") == [[2]]


def test_a_load_that_is_sent_as_a_query_is_done_when_it_returns(cluster, datasource):
    insert = f"INSERT INTO {datasource} (__time, n) VALUES ('2024-03-01', 1), (?, 2)"
    [answer] = cluster.sql(insert, parameters=[{"type": "VARCHAR", "value": D2}])
    assert answer["rows"] == 2 and cluster.task_status(answer["taskId"])["status"] == "SUCCESS"
    assert "is null" in refusal(cluster, insert.replace("?", "NULL"), SQL)
    assert "resultFormat" in refusal(cluster, insert.replace("?", "NULL"), SQL, resultFormat="xml")
    assert rows(cluster, f"SELECT SUM(n) FROM {datasource}") == [[3]]


def test_a_reader_sees_exactly_the_earlier_tasks_and_secrets_stay_hidden(up):
    cluster = up(allow_hosts="127.0.0.1")
    with Gate() as gate:
        first = cluster.submit(gate.spec("source", 1))
        reader = start(cluster, "INSERT INTO copy SELECT * FROM source")
        assert first in cluster.task_status(reader)["waitingReason"]
        run(cluster, "INSERT INTO source (__time, n) VALUES ('2024-03-01', 100)")
        abandoned = {"query": "INSERT INTO copy SELECT * FROM source", "context": {"timeout": 100}}
        assert "within its timeout" in cluster.request("POST", SQL, abandoned).text
        gate.opened.set()
        assert cluster.wait_for_task(reader)["status"] == "SUCCESS"
    assert rows(cluster, "SELECT n FROM copy") == [[1]]

    with WebServer(
        lambda request: (200, {}, json_lines([{"k": request.headers["Authorization"]}]).encode())
    ) as web:
        source = {
            "type": "http",
            "uris": [web.url],
            "httpAuthenticationUsername": "u",
            "httpAuthenticationPassword": "hush",
        }
        function = (
            f"TABLE(http(uris => '{web.url}/?sig=hush', userName => 'u', password => {{}},"
            " format => 'json')) (k VARCHAR)"
        )
        ways = [
            (extern(source, "k VARCHAR"), []),
            (function.format("'hush'"), []),
            (function.format("?"), [{"type": "VARCHAR", "value": "hush"}]),
        ]
        for way, parameters in ways:
            task = run(cluster, f"INSERT INTO heard SELECT * FROM {way}", parameters=parameters)
            shown = json.dumps(
                [cluster.get(task_path(task)), report_of(cluster, task), log_of(cluster, task)]
            )
            assert "hush" not in shown and "<redacted>" in shown
    assert rows(cluster, "SELECT k, COUNT(*) FROM heard GROUP BY 1") == [["Basic dTpodXNo", 3]]


def test_files_and_segments_on_s3(up, s3):
    cluster = up(deep_storage=s3.new_location(), env=s3.variables)
    root = s3.new_location().rpartition("/")[2]
    s3.put("henge", f"{root}/a.csv", b"1\n2\n")
    keys = f"accessKeyId => '{s3.access_key}', secretAccessKey => '{s3.secret_key}'"
    cluster.sql("CREATE TABLE t (n BIGINT PRIMARY KEY)")
    by_path = f"TABLE(s3(bucket => 'henge', paths => ARRAY['{root}/a.csv'], {keys}, format => 'csv'))"
    task = run(cluster, f"INSERT INTO t SELECT * FROM {by_path} (n BIGINT)")
    assert s3.secret_key not in json.dumps(cluster.get(task_path(task)))
    by_prefix = f"TABLE(s3(prefixes => 's3://henge/{root}/', format => 'csv')) (n BIGINT)"
    assert "(n = 2)" in failure(cluster, f"INSERT INTO t SELECT n + 1 AS n FROM {by_prefix}")
    run(cluster, "INSERT INTO t SELECT n + 10 AS n FROM t")
    cluster.load({"type": "compact", "dataSource": "t", "interval": "0000/9999"})
    assert rows(cluster, "SELECT * FROM t") == [[1], [2], [11], [12]]


def test_a_column_that_no_file_has_is_noted(cluster, datasource):
    task = run(
        cluster, f"INSERT INTO {datasource} SELECT * FROM {extern(inline(EVENTS), 'k VARCHAR, nn BIGINT')}"
    )
    assert report_of(cluster, task)["notes"] == ['No row has a value for "nn".']


def test_a_load_sees_nulls_as_queries_do_in_the_legacy_mode(up):
    cluster = up(use_default_value_for_null="true")
    source = extern(inline([{"k": "", "n": 1}, {"k": None}]), "k VARCHAR, n BIGINT")
    run(cluster, f"INSERT INTO t SELECT k, n + 1 AS m FROM {source}")
    run(cluster, f"INSERT INTO u SELECT k, MIN(n) AS least, COUNT(*) AS c FROM {source} GROUP BY 1")
    assert rows(cluster, "SELECT k, m FROM t ORDER BY m") == [["", 1], ["", 2]]
    assert rows(cluster, "SELECT k, least, c FROM u") == [["", 0, 2]]
