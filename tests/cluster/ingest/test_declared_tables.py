"""CREATE TABLE and its kin, and how a declaration governs loads."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.inspecting import stored_columns
from harness.loads import CSV, D1, failure_of, inline, spec_for
from harness.statements import SQL, extern, failure, refusal, rows, run, segments, start, table

VARIOUS_ENCODINGS = """CREATE TABLE various_encodings
(
  id BIGINT PRIMARY KEY,
  c1 BIGINT ENCODING PLAIN_ENCODING,
  c2 BIGINT ENCODING AUTO_ENCODING,
  c3 TINYINT ENCODING BIT_SHUFFLE,
  c4 DOUBLE ENCODING BIT_SHUFFLE,
  c5 BOOLEAN ENCODING RLE,
  c6 STRING ENCODING DICT_ENCODING,
  c7 STRING ENCODING PREFIX_ENCODING
) PARTITION BY HASH(id) PARTITIONS 2 STORED AS KUDU;"""

BLOG_POSTS = """CREATE TABLE blog_posts
(
  user_id STRING ENCODING DICT_ENCODING,
  post_id BIGINT ENCODING BIT_SHUFFLE,
  subject STRING ENCODING PLAIN_ENCODING,
  body STRING COMPRESSION LZ4,
  spanish_translation STRING COMPRESSION SNAPPY,
  esperanto_translation STRING COMPRESSION ZLIB,
  PRIMARY KEY (user_id, post_id)
) PARTITION BY HASH(user_id, post_id) PARTITIONS 2 STORED AS KUDU;"""


def values(tuples):
    return "VALUES " + ", ".join("(" + ", ".join(map(repr, row)) + ")" for row in tuples)


def compact(cluster, datasource):
    return cluster.load({"type": "compact", "dataSource": datasource, "interval": "0000/9999"})


def test_declared_encodings_and_types_are_stored(cluster, build):
    cluster.sql(VARIOUS_ENCODINGS)
    given = [[n, n * 3, -n, n - 100, n / 4, n < 50, f"c{n % 3}", f"http://host/{n}"] for n in range(200)]
    task = run(cluster, f"INSERT INTO various_encodings {values(reversed(given))}")
    header = ["id", *(f"c{n}" for n in range(1, 8))]
    assert json.dumps(table(cluster, "SELECT * FROM various_encodings ORDER BY id")) == json.dumps(
        [header, *given]
    )
    assert rows(cluster, "SELECT COUNT(*) FROM various_encodings WHERE c5 AND c3 < -90") == [[10]]
    shards = stored_columns(cluster, build, task)
    assert [segment["shardSpec"]["bucketId"] for segment in segments(cluster, "various_encodings")] == [0, 1]
    for columns in shards:
        used = {name: columns[name]["Encoding"].split()[0] for name in ("c1", "c3", "c4", "c5")}
        assert used == {"c1": "plain", "c3": "bitshuffle", "c4": "bitshuffle", "c5": "rle"}
        assert [columns[name]["Encoding"].split()[0] for name in ("c6", "c7")] == ["dictionary", "prefix"]
    assert '"128" in column "c3" is outside the range of a TINYINT' in failure(
        cluster, "INSERT INTO various_encodings (id, c3) VALUES (500, 128)"
    )


def test_declared_compression_and_a_key_of_two_columns(cluster, build):
    cluster.sql(BLOG_POSTS)
    given = [[f"u{n % 5}", n // 5, f"subject {n}", *[f"word {n} " * 50] * 3] for n in range(100)]
    task = run(cluster, f"INSERT INTO blog_posts {values(given)}")
    assert rows(cluster, "SELECT * FROM blog_posts WHERE user_id = 'u2' AND post_id = 3") == [given[17]]
    shards = stored_columns(cluster, build, task)
    assert len(shards) == 2
    for columns in shards:
        used = [
            columns[name]["Compression"] for name in ("body", "spanish_translation", "esperanto_translation")
        ]
        assert used == ["lz4", "snappy", "zlib"]
    insert = "INSERT INTO blog_posts (user_id, post_id) VALUES ('u0', 20), ('u4', {})"
    assert "primary key (user_id = 'u4', post_id = 19)" in failure(cluster, insert.format(19))
    run(cluster, insert.format(20))
    assert rows(cluster, "SELECT COUNT(*) FROM blog_posts") == [[102]]


def test_of_eight_inserts_of_one_key_exactly_one_succeeds(cluster, datasource):
    cluster.sql(f"CREATE TABLE {datasource} (id BIGINT PRIMARY KEY, writer INT)")
    with ThreadPoolExecutor(8) as pool:
        tasks = list(
            pool.map(lambda n: start(cluster, f"INSERT INTO {datasource} VALUES (7, {n})"), range(8))
        )
    outcomes = [cluster.wait_for_task(task) for task in tasks]
    [winner] = [n for n, outcome in enumerate(outcomes) if outcome["status"] == "SUCCESS"]
    assert sum("primary key (id = 7)" in (outcome["errorMsg"] or "") for outcome in outcomes) == 7
    assert rows(cluster, f"SELECT * FROM {datasource}") == [[7, winner]]


def test_a_key_is_unique_across_chunks_among_the_rows_that_stay(cluster, datasource):
    cluster.sql(
        f"CREATE TABLE {datasource} (__time TIMESTAMP, k VARCHAR, PRIMARY KEY (k)) PARTITIONED BY DAY"
    )
    assert "(k = 'a')" in failure(
        cluster, f"INSERT INTO {datasource} VALUES ('2024-03-01', 'a'), ('2024-03-02', 'a')"
    )
    run(
        cluster,
        f"INSERT INTO {datasource} VALUES ('2024-03-01', 'b'), ('2024-03-01T09', 'a'), ('2024-03-02', 'c')",
    )
    assert rows(cluster, f"SELECT k FROM {datasource} WHERE __time < '2024-03-02'") == [["a"], ["b"]]
    replace = f"REPLACE INTO {datasource} OVERWRITE WHERE __time < '2024-03-02' VALUES ('2024-03-01', {{}})"
    assert "(k = 'c')" in failure(cluster, replace.format("'c'"))
    run(cluster, replace.format("'a'"))
    compact(cluster, datasource)
    assert "(k = 'a')" in failure_of(
        cluster, spec_for(datasource, inline([{"ts": "2025-01-01", "k": "a"}]), {"k": "string"})
    )
    assert "PARTITIONED BY 'P1D'" in failure_of(
        cluster, spec_for(datasource, inline([{"ts": D1, "k": "z"}]), {"k": "string"}, granularity="HOUR")
    )
    assert rows(cluster, f"SELECT k FROM {datasource} ORDER BY 1") == [["a"], ["c"]]


def test_a_key_that_repeats_in_a_large_load_is_found(cluster, datasource):
    cluster.sql(f"CREATE TABLE {datasource} (id BIGINT PRIMARY KEY)")

    def insert(ids):
        lines = inline("id\n" + "\n".join(map(str, ids)))
        return f"INSERT INTO {datasource} SELECT * FROM {extern(lines, 'id BIGINT', CSV)}"

    assert "(id = 65535)" in failure(cluster, insert([*range(70_000), 65_535]))
    assert "(id = 5)" in failure(cluster, insert([*range(30), 5]), context={"rowsPerSegment": 20})
    run(cluster, insert(range(0, 60_000, 2)))
    assert "(id = 30000)" in failure(cluster, insert([*range(1, 60_000, 2), 30_000]))
    run(cluster, insert(range(1, 60_000, 2)))


def test_a_spec_heeds_the_declaration(cluster, datasource):
    cluster.sql(
        f"CREATE TABLE {datasource} (id SMALLINT PRIMARY KEY, seen TIMESTAMP, ok BOOLEAN, code VARCHAR(2))"
    )

    def spec(lines, dimensions=()):
        columns = {"dimensions": dimensions} if dimensions else {"dimensionExclusions": ["other"]}
        source = inline("id,seen,ok,code,other\n" + lines)
        return spec_for(datasource, source, {}, CSV, schema={"dimensionsSpec": columns}, append=True)

    cluster.load(spec("1,2024-03-01T09:00:00Z,TRUE,né,x\n2,,0,,x\n"))
    assert json.dumps(rows(cluster, f"SELECT * FROM {datasource}")) == json.dumps(
        [[1, "2024-03-01T09:00:00.000Z", True, "né"], [2, None, False, None]]
    )
    for line, cause in [
        ("3,,maybe,,", "neither true nor false"),
        ("3,,2,,", "range of a BOOLEAN"),
        ("3,soon,,,", "not an ISO 8601 time"),
        ("3,,,abc,", "longer than VARCHAR(2)"),
        ("40000,,,,", "range of a SMALLINT"),
        (",,true,,", "NOT NULL"),
    ]:
        message = failure_of(cluster, spec(line))
        assert "line 2" in message and cause in message
    assert 'has no column "other"' in failure_of(cluster, spec("3,,,,", ["id", "other"]))
    assert 'lacks the column "id"' in failure_of(cluster, spec("3,,,,", ["ok"]))
    one_day = {"granularitySpec": {"intervals": ["2024-03-01/2024-03-02"]}}
    assert "no interval of it can be replaced" in failure_of(
        cluster, spec_for(datasource, inline([{"ts": D1, "id": 3}]), {"id": "long"}, schema=one_day)
    )


def test_an_empty_table_is_listed_altered_shown_and_dropped(cluster, build, datasource):
    create = (
        f"CREATE TABLE {{}} {datasource} (id INT PRIMARY KEY, k STRING ENCODING PLAIN_ENCODING)"
        " PARTITION BY HASH PARTITIONS 2"
    )
    cluster.sql(create.format(""))
    assert "exists already" in refusal(cluster, create.format(""), SQL)
    cluster.sql(create.format("IF NOT EXISTS"))
    assert table(cluster, f"SELECT * FROM {datasource}") == [["id", "k"]]
    assert datasource in cluster.get("/druid/v2/datasources")
    described = (
        "SELECT COLUMN_NAME, DATA_TYPE, IS_NULLABLE FROM INFORMATION_SCHEMA.COLUMNS"
        f" WHERE TABLE_NAME = '{datasource}'"
    )
    assert rows(cluster, described) == [["id", "INTEGER", "NO"], ["k", "VARCHAR", "YES"]]
    assert "not found" in refusal(cluster, f"SELECT __time FROM {datasource}", SQL)

    cluster.sql(f"INSERT INTO {datasource} VALUES (1, 'a')")
    with ThreadPoolExecutor(2) as pool:
        alterations = ["ADD COLUMN ok BOOLEAN", "ALTER COLUMN id SET ENCODING RLE"]
        list(pool.map(lambda change: cluster.sql(f"ALTER TABLE {datasource} {change}"), alterations))
    cluster.sql(f"INSERT INTO {datasource} VALUES (2, 'b', TRUE)")
    assert {
        columns["id"]["Encoding"] for columns in stored_columns(cluster, build, compact(cluster, datasource))
    } == {"rle"}
    assert rows(cluster, f"SELECT * FROM {datasource} ORDER BY id") == [[1, "a", None], [2, "b", True]]
    [[spelled]] = rows(cluster, f"SHOW CREATE TABLE {datasource}")
    assert spelled == (
        f'CREATE TABLE "{datasource}" (\n  "id" INTEGER NOT NULL ENCODING RLE,\n'
        '  "k" VARCHAR ENCODING PLAIN,\n'
        '  "ok" BOOLEAN,\n  PRIMARY KEY ("id")\n)\nPARTITION BY HASH ("id") PARTITIONS 2'
    )

    cluster.sql(f"DROP TABLE {datasource}")
    assert "not found" in refusal(cluster, f"DROP TABLE {datasource}", SQL)
    cluster.sql(f"DROP TABLE IF EXISTS {datasource}")
    cluster.sql(spelled)
    assert rows(cluster, f"SHOW CREATE TABLE {datasource}") == [[spelled]]
    assert cluster.sql(f"INSERT INTO {datasource} (id) VALUES (1)")[0]["rows"] == 1
    assert rows(cluster, f"SELECT * FROM {datasource}") == [[1, None, None]]


def test_columns_without_names_go_by_their_places(cluster, datasource):
    cluster.sql(f"CREATE TABLE {datasource} (a INT, b INT, seen TIMESTAMP)")
    run(
        cluster,
        f"INSERT INTO {datasource} SELECT 1 AS a, 2, '2024-03-01 09:00:00'",
        context={"sqlTimeZone": "Asia/Seoul"},
    )
    assert rows(cluster, f"SELECT * FROM {datasource}") == [[1, 2, "2024-03-01T00:00:00.000Z"]]
    assert "column 2 of the load has no name" in refusal(
        cluster, f"INSERT INTO {datasource} SELECT 1 AS b, 2, NULL"
    )


def test_arrays_and_json_can_be_declared(cluster, datasource):
    cluster.sql(f"CREATE TABLE {datasource} (ns DOUBLE ARRAY NOT NULL, doc JSON)")
    run(cluster, f"INSERT INTO {datasource} VALUES (ARRAY[1, 2], JSON_OBJECT('a': 1))")
    assert rows(cluster, f"SELECT ns, JSON_VALUE(doc, '$.a') FROM {datasource}") == [["[1.0,2.0]", "1"]]
    assert "NOT NULL" in failure(cluster, f"INSERT INTO {datasource} VALUES (NULL, NULL)")
    assert (
        '"ns" DOUBLE ARRAY NOT NULL,\n  "doc" JSON' in rows(cluster, f"SHOW CREATE TABLE {datasource}")[0][0]
    )


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        ("(a INT, a INT)", 'already a column "a"'),
        ("(a INT PRIMARY KEY, b INT PRIMARY KEY)", "one PRIMARY KEY"),
        ("(a INT, PRIMARY KEY (b))", "not a column"),
        ("(a DOUBLE PRIMARY KEY)", "cannot be in a PRIMARY KEY"),
        ("(a INT PRIMARY KEY, b INT) PARTITION BY HASH (b) PARTITIONS 2", "not in the PRIMARY KEY"),
        ("(a INT) PARTITION BY RANGE (a)", "PARTITION BY RANGE is not supported"),
        ("(a INT) PARTITION BY HASH (a) PARTITIONS 0", "a number from 1"),
        ("(a INT) PARTITIONED BY DAY", "needs a column __time"),
        ("(a INT ENCODING PREFIX_ENCODING)", "does not suit"),
        ("(a INT COMPRESSION LZO)", "unknown compression"),
        ("(a DECIMAL(9, 2))", "DECIMAL is not supported"),
        ("(a INT DEFAULT 1)", "DEFAULT is not supported"),
        ("(__time BIGINT)", "must be a TIMESTAMP"),
        ("(a INT) STORED AS PARQUET", "expected KUDU"),
    ],
)
def test_a_wrong_declaration_is_refused(cluster, definition, cause):
    assert cause in refusal(cluster, f"CREATE TABLE refused {definition}", SQL)


def test_a_web_page_of_another_site_cannot_drop_a_table(cluster, datasource):
    cluster.sql(f"CREATE TABLE {datasource} (a INT)")

    def drop(headers):
        return cluster.request(
            "POST", SQL, f"DROP TABLE {datasource}", {"Content-Type": "text/plain"} | headers
        ).status

    for headers in ({"Sec-Fetch-Site": "cross-site"}, {"Origin": "http://other.example"}, {"Origin": "null"}):
        assert drop(headers) == 403
    assert drop({"Origin": cluster.url}) == 200
