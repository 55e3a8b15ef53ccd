"""What a user may read and write, wherever a query, a statement or a spec can name a table."""

import json
import threading

import pytest

from harness import inline_spec, task_spec, wait_until
from harness.loads import WebServer
from harness.users import ROW, USERS, SignedIn

SQL, NATIVE, INDEXER, COORDINATOR = "/druid/v2/sql", "/druid/v2", "/druid/indexer/v1", "/druid/coordinator/v1"
ALWAYS = "2000/2100"


@pytest.fixture
def reader(guarded):
    return SignedIn(guarded.url, "reader")


@pytest.fixture
def writer(guarded):
    return SignedIn(guarded.url, "writer")


@pytest.fixture
def admin(guarded):
    return SignedIn(guarded.url, "admin")


def check_pair(user, path, body):
    """`body` names only what the user may use once "secret" is "open" and "private" is "public"."""
    text = json.dumps(body)
    refused = user.request("POST", path, text)
    assert refused.status == 403 and "may not" in refused.json()["errorMessage"], (text, refused.text)
    reply = user.request("POST", path, text.replace("secret", "open").replace("private", "public"))
    assert reply.status == 200, (text, reply.text)
    return reply.json()


def test_every_table_of_a_sql_query_is_checked(reader):
    for query in [
        "SELECT * FROM secret",
        "SELECT COUNT(*) FROM druid.secret",
        "SELECT * FROM secret LIMIT 0",
        "SELECT * FROM open a JOIN secret b ON a.k = b.k",
        "SELECT * FROM open WHERE k IN (SELECT k FROM secret)",
        "SELECT (SELECT MAX(n) FROM secret)",
        "WITH t AS (SELECT * FROM secret) SELECT * FROM t",
        "SELECT k FROM open UNION ALL SELECT k FROM secret",
        "EXPLAIN PLAN FOR SELECT * FROM secret",
        "SHOW CREATE TABLE secret",
        "SELECT * FROM lookup.private",
        "SELECT LOOKUP(k, 'private') FROM open",
        "SELECT LOOKUP('a', 'private')",
    ]:
        check_pair(reader, SQL, {"query": query})
    assert reader.request("POST", SQL, {"query": "SELECT * FROM absent"}).status == 403
    assert reader.request("POST", SQL, {"query": "SELECT * FROM sys.servers"}).status == 403


def test_every_table_of_a_native_query_is_checked(reader):
    def scan(source, **more):
        return {"queryType": "scan", "dataSource": source, "intervals": ALWAYS} | more

    join = {"type": "join", "left": "open", "rightPrefix": "r.", "joinType": "INNER"}
    by_lookup = {"type": "registeredLookup", "lookup": "private"}
    for query in [
        scan("secret"),
        scan({"type": "union", "dataSources": ["open", "secret"]}),
        scan({"type": "query", "query": scan("secret")}),
        scan(join | {"right": {"type": "query", "query": scan("secret")}, "condition": 'k == "r.k"'}),
        scan({"type": "lookup", "lookup": "private"}),
        scan(
            "open", virtualColumns=[{"type": "expression", "name": "v", "expression": "lookup(k, 'private')"}]
        ),
        scan("open", filter={"type": "selector", "dimension": "k", "value": "x", "extractionFn": by_lookup}),
        *(
            {"queryType": kind, "dataSource": "secret"}
            for kind in ("timeBoundary", "segmentMetadata", "dataSourceMetadata")
        ),
    ]:
        check_pair(reader, NATIVE, query)
    assert reader.request("GET", "/druid/v1/lookups/introspect/private").status == 403


def test_no_form_of_expression_reaches_a_lookup_that_the_user_lacks(reader, admin):
    admin.sql("SELECT LOOKUP('a', 'private')")  # so that every cache has it
    query = {"queryType": "timeseries", "dataSource": "open", "intervals": ALWAYS, "granularity": "all"}
    fold = {"type": "expression", "name": "v", "fields": ["k"], "initialValue": "''", "fold": "k"}
    for text in [
        "LOOKUP('a', 'private', 0)",
        "Lookup('a', concat('priv', 'ate'))",
        "map((x) -> lookup(x, 'private'), array('a'))",
    ]:
        for part in [
            {"postAggregations": [{"type": "expression", "name": "v", "expression": text}]},
            *(
                {"aggregations": [fold | {key: text}]}
                for key in ("initialValue", "fold", "compare", "finalize")
            ),
        ]:
            reply = reader.request("POST", NATIVE, query | part)
            assert reply.status == 403, (part, reply.text)


def test_ids_of_another_datasource_give_no_way_into_it(writer, admin):
    [segment] = admin.get(f"{COORDINATOR}/datasources/secret/segments")
    commit = admin.get(f"{COORDINATOR}/datasources/secret/history")[-1]["commit"]
    own = f"{COORDINATOR}/datasources/open"
    upload = {"type": "upload", "id": "../segments", "name": "a", "size": 1}
    for request in [
        ("GET", f"{own}/segments/{segment}"),
        ("POST", f"{own}/undo", {"commit": commit}),
        ("POST", f"{INDEXER}/task", task_spec("new_escape", upload, {})),
        ("DELETE", f"{INDEXER}/uploads/..%2Fsegments"),
    ]:
        assert writer.request(*request).status in (400, 404), request
    assert writer.request("DELETE", f"{own}/segments/{segment}").json()["numChangedSegments"] == 0
    assert admin.sql("SELECT n FROM secret") == [{"n": 1}]


def test_lists_leave_out_what_the_user_may_not_read(reader, admin):
    tables = [
        "INFORMATION_SCHEMA.TABLES",
        "INFORMATION_SCHEMA.COLUMNS",
        "sys.segments",
        "sys.server_segments",
    ]
    paths = ["datasources", "datasources?full", "intervals", "metadata/segments", "metadata/datasources?full"]
    requests = [
        *(("POST", SQL, {"query": f"SELECT * FROM {table}"}) for table in [*tables, "sys.tasks"]),
        *(("GET", f"{COORDINATOR}/{path}") for path in [*paths, "metadata/datasources?includeUnused"]),
        *(("GET", path) for path in ["/druid/v2/datasources", "/henge/v1/datasources", f"{INDEXER}/tasks"]),
        ("POST", f"{INDEXER}/taskStatus", ["load-open", "load-secret"]),
    ]
    for request in requests:
        shown = reader.request(*request).text
        assert "open" in shown and "secret" not in shown and "private" not in shown, request
        assert "secret" in admin.request(*request).text, request
    assert "secret" not in reader.request("POST", SQL, {"query": "SELECT * FROM opex"}).text


def test_statements_need_the_right_to_write(reader, writer):
    inline = """TABLE(EXTERN('{"type":"inline","data":"a"}', '{"type":"csv","columns":["k"]}')) (k VARCHAR)"""
    for query in [
        "CREATE TABLE new_declared (k VARCHAR)",
        "ALTER TABLE new_declared ADD COLUMN n BIGINT",
        "DROP TABLE new_declared",
        f"INSERT INTO new_extern SELECT * FROM {inline} PARTITIONED BY ALL",
        "REPLACE INTO new_copy OVERWRITE ALL WITH t AS (SELECT * FROM open) SELECT * FROM t "
        "PARTITIONED BY DAY",
    ]:
        assert reader.request("POST", SQL, {"query": query}).status == 403, query
        assert writer.request("POST", SQL, {"query": query.replace("new_", "old_")}).status == 403, query
        writer.sql(query)
    assert reader.request("POST", SQL, {"query": "DROP TABLE open"}).status == 403
    for select in [
        "* FROM secret",
        "__time, LOOKUP(k, 'private') AS v FROM open",
        "0 AS __time, * FROM lookup.private",
    ]:
        check_pair(writer, SQL, {"query": f"INSERT INTO new_reading SELECT {select} PARTITIONED BY ALL"})


def test_a_spec_is_checked_for_what_it_writes_and_what_it_reads(writer):
    source = {"type": "druid", "dataSource": "secret", "interval": ALWAYS}
    with_lookup = inline_spec("new_transformed", [ROW])
    with_lookup["spec"]["dataSchema"]["transformSpec"] = {
        "transforms": [{"type": "expression", "name": "k", "expression": "lookup(k, 'private')"}]
    }
    readers = [
        task_spec("new_reindexed", each, {"k": "string"}, timestamp=("__time", "millis"))
        for each in (source, {"type": "combining", "delegates": [source]})
    ]
    for spec in [*readers, with_lookup]:
        check_pair(writer, f"{INDEXER}/sampler", spec)
        assert (
            writer.wait_for_task(check_pair(writer, f"{INDEXER}/task", spec)["task"])["status"] == "SUCCESS"
        )
    assert writer.request("POST", f"{INDEXER}/suggest", {"inputSource": source}).status == 403
    io = {"type": "compact", "inputSpec": {"type": "interval", "interval": ALWAYS}}
    for spec in [
        inline_spec("secret", [ROW]),
        {"type": "kill", "dataSource": "secret", "interval": ALWAYS},
        {"type": "compact", "dataSource": "secret", "ioConfig": io},
    ]:
        task = check_pair(writer, f"{INDEXER}/task", spec)["task"]
        assert writer.wait_for_task(task)["status"] == "SUCCESS"


def test_no_kind_of_task_shows_the_secrets_of_its_context(admin):
    context = {"context": {"password": "hunter2"}}
    for spec in [
        inline_spec("new_hushed", [ROW]),
        {"type": "kill", "dataSource": "new_hushed", "interval": ALWAYS},
    ]:
        assert "hunter2" not in admin.request("GET", f"{INDEXER}/task/{admin.load(spec | context)}").text


def test_a_task_that_binds_late_has_the_rights_of_its_submitter(admin):
    """A statement is not checked on submission while an open task writes a table that it reads."""
    user, release = admin.add_user("late", write=["new_late"]), threading.Event()

    def hold(_):
        release.wait(60)
        return 404, {}, b""

    with WebServer(hold) as server:
        source = {"type": "s3", "uris": ["s3://b/k"], "endpointConfig": {"url": server.url}}
        admin.submit(task_spec("secret", source, {}, append=True))
        query = "INSERT INTO new_late SELECT * FROM secret PARTITIONED BY DAY"
        task = user.post(f"{SQL}/task", {"query": query})["taskId"]
        release.set()
        assert 'may not read the datasource "secret"' in user.wait_for_task(task)["errorMsg"]
    assert user.get(f"{INDEXER}/task/{task}")["payload"]["submittedBy"] == "late"


def test_only_its_owner_and_an_admin_cancel_a_query(admin, reader, writer):
    release = threading.Event()

    def hold(_):
        release.wait(60)
        return 404, {}, b""

    with WebServer(hold) as server:
        source = json.dumps({"type": "s3", "uris": ["s3://b/k"], "endpointConfig": {"url": server.url}})
        table = f"""TABLE(EXTERN('{source}', '{{"type":"json"}}')) (k VARCHAR)"""
        for name, canceller in [("first", writer), ("second", admin)]:
            query = f"INSERT INTO new_held SELECT * FROM {table} PARTITIONED BY ALL"
            body = {"query": query, "context": {"sqlQueryId": name}}
            running = threading.Thread(target=writer.request, args=("POST", SQL, body))
            running.start()
            status = f"{INDEXER}/task/query-{name}/status"
            wait_until(lambda status=status: admin.request("GET", status).status == 200, "the load")
            assert reader.request("DELETE", f"{SQL}/{name}").status == 404
            assert canceller.request("DELETE", f"{SQL}/{name}").status == 202
            running.join()
        release.set()


def test_default_rules_are_for_admins_and_the_history_names_the_user(admin):
    user = admin.add_user("ruler", write=["*"])
    assert user.request("POST", f"{COORDINATOR}/rules/_default", []).status == 403
    rules, claim = [{"type": "loadForever"}], {"X-Druid-Author": "someone else"}
    assert user.request("POST", f"{COORDINATOR}/rules/new_ruled", rules, claim).status == 200
    assert user.get(f"{COORDINATOR}/rules/new_ruled/history")[0]["auditInfo"]["author"] == "ruler"
    assert user.request("GET", USERS).status == 403
