"""Where a task reads from: local folders, web servers, S3, HDFS, and Hadoop-style specs."""

import contextlib
import gzip
import json
import threading
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from harness import wait_until
from harness.api import Api
from harness.loads import (
    D1,
    D2,
    Gate,
    WebServer,
    failure_of,
    json_lines,
    local,
    log_of,
    refusal_of,
    report_of,
    rows_of,
    segment_rows,
    spec_for,
    task_path,
    totals_of,
)
from harness.process import find_files

N = {"n": "long"}
TWO_ROWS = f"ts,n\n{D1},1\n{D1},2\n".encode()


def row_with(n):
    return json_lines([{"ts": D1, "n": n}]).encode()


def test_a_listing_skips_and_reports_by_products(cluster, datasource, tmp_path):
    files = {"a.json": row_with(1), "_day=1/b.json": row_with(2), "empty.json": b"", "_SUCCESS": b""}
    files |= {".a.json.crc": b"\0", "_temporary/c.json": row_with(4)}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    source = local(tmp_path / "a.json") | {"baseDir": str(tmp_path), "filter": "*"}
    report = report_of(cluster, cluster.load(spec_for(datasource, source, N)))
    assert totals_of(cluster, datasource) == (2, 3)
    skipped = {each["file"] for each in report["input"]["skippedFiles"]}
    assert skipped == {str(tmp_path / name) for name in list(files)[2:]}


def test_only_allowed_folders_are_read(up, tmp_path):
    allowed, other = tmp_path / "data", tmp_path / "data-private"
    for folder in (allowed, other):
        folder.mkdir()
    (other / "a.json").write_bytes(row_with(1))
    (allowed / "link.json").symlink_to(other / "a.json")
    cluster = up(allow_local=[allowed])
    for path in (
        other / "a.json",
        other / "absent",
        allowed / "../data-private/a.json",
        allowed / "link.json",
    ):
        assert "--allow-local" in refusal_of(cluster, spec_for("t", local(path), N))
    assert "--allow-local" in failure_of(
        cluster, spec_for("t", {"type": "local", "baseDir": str(allowed)}, N)
    )
    assert "No such file" in failure_of(cluster, spec_for("t", local(allowed / "absent"), N))
    for way_out in ("..", ".[.]"):
        there_and_back = f"{allowed}/{way_out}/data-p*/../data/absent*"
        assert "--allow-local" in failure_of(
            cluster, spec_for("t", {"type": "hdfs", "paths": there_and_back}, N)
        )


def test_a_file_that_becomes_a_link_after_it_was_listed_is_not_read(up, tmp_path):
    allowed = tmp_path / "data"
    for folder in (allowed / "day", tmp_path / "private"):
        folder.mkdir(parents=True)
        (folder / "a.json").write_bytes(row_with(1))
    with Gate() as gate:
        cluster = up(allow_local=[allowed], allow_hosts=gate.host, threads=1)
        sources = [{"type": "http", "uris": [f"{gate.url}/1"]}, local(allowed / "day/a.json")]
        task = cluster.submit(spec_for("t", {"type": "combining", "delegates": sources}, N))
        wait_until(lambda: gate.asked, "the first file")
        (allowed / "day").rename(allowed / "old")
        (allowed / "day").symlink_to(tmp_path / "private")
        gate.opened.set()
        wait_until(lambda: cluster.task_status(task)["status"] != "RUNNING", "the task's end")
    assert "became a link" in cluster.task_status(task)["errorMsg"]


def test_the_clusters_own_files_stay_closed_within_an_allowed_folder(up, tmp_path):
    config, key = tmp_path / "henge.conf", tmp_path / "key"
    key.write_text("a cluster key of some length")
    config.write_text(f"cluster-key-file = {key}\n")
    cluster = up(allow_local=[tmp_path], config=config)
    (tmp_path / "a.json").write_bytes(row_with(1))
    for secret in config, key:
        assert "the cluster's own files" in refusal_of(cluster, spec_for("t", local(secret), N))
    for folder in ("deep", "redis", "overlord", "logs"):
        planted = cluster.dir / folder / "b.json"
        planted.write_bytes(row_with(10))
        assert "the cluster's own files" in refusal_of(cluster, spec_for("t", local(planted), N))
    cluster.load(spec_for("t", {"type": "local", "baseDir": str(tmp_path), "filter": "*.json"}, N))
    assert totals_of(cluster, "t") == (1, 1)


def test_an_endpoint_cannot_be_one_of_the_clusters_servers(nodes):
    """The address is refused before anything is sent to it."""
    coordinator, overlord = nodes.start("coordinator"), nodes.start("overlord")
    historical = nodes.start("historical")
    overlord.load(spec_for("t", {"type": "inline", "data": row_with(1).decode()}, N))  # they have met by now
    for url in (coordinator.url, overlord.url, historical.url, f"http://localhost:{nodes.redis.port}"):
        spec = spec_for("t", {"type": "s3", "uris": ["s3://logs/a"], "endpointConfig": {"url": url}}, N)
        assert "own servers" in overlord.request("POST", "/druid/indexer/v1/sampler", spec).text
        assert "own servers" in failure_of(overlord, spec)


def test_names_cannot_escape_into_paths_keys_headers_or_logs(cluster, datasource):
    source = {"type": "inline", "data": row_with(1).decode()}
    for name in ("../up", "a/b", "..", "a\r\nX-Injected: 1", "a\u2028b", "a" * 256):
        assert "not valid" in refusal_of(cluster, spec_for(name, source, N))
        assert "not valid" in refusal_of(cluster, spec_for(datasource, source, N) | {"id": name})
    odd = f'{datasource} level=error "%s:*\\ é'
    assert cluster.load(spec_for(odd, source, N) | {"id": odd}) == odd
    assert odd in cluster.get("/druid/v2/datasources") and odd not in cluster.log("overlord")
    assert not [path for path in find_files(cluster.dir, "**") if datasource in path.name]
    reply = cluster.request(
        "POST", "/druid/v2/sql", {"query": "SELECT 1", "context": {"sqlQueryId": "a\r\nB: c"}}
    )
    assert reply.status == 200 and "B" not in reply.headers


def test_http_retries_and_checks_each_redirect(up):
    seen = []

    def elsewhere(request):
        seen.append(("elsewhere", request.headers["Authorization"]))
        return 200, {}, row_with(10)

    with WebServer(elsewhere) as second, WebServer(elsewhere) as forbidden:

        def answer(request):
            path = urlsplit(request.path).path
            seen.append((path, request.headers["Authorization"]))
            if path == "/flaky":
                cut_off = len(seen) == 1
                return 200, {"Content-Length": 1000} if cut_off else {}, row_with(1) * (1 + cut_off)
            places = {"/moved": second.url, "/away": forbidden.url}
            return (302, {"Location": places[path]}, b"") if path in places else (404, {}, b"")

        with WebServer(answer) as first:
            cluster = up(allow_hosts=f"{first.host},{second.host}", threads=1)
            login = {"httpAuthenticationUsername": "u", "httpAuthenticationPassword": "hunter2"}

            def spec(*urls):
                return spec_for("t", {"type": "http", "uris": urls} | login, N)

            task = cluster.load(spec(f"{first.url}/flaky?signature=hunter2", f"{first.url}/moved"))
            assert totals_of(cluster, "t") == (2, 11)
            basic = "Basic dTpodW50ZXIy"
            assert seen == [("/flaky", basic), ("/flaky", basic), ("/moved", basic), ("elsewhere", None)]
            assert "hunter2" not in json.dumps(cluster.get(task_path(task)))
            assert "--allow-hosts" in refusal_of(cluster, spec(forbidden.url))
            assert "--allow-hosts" in failure_of(cluster, spec(f"{first.url}/away"))
            failure = failure_of(cluster, spec(f"{first.url}/absent?signature=hunter2"))
            assert failure == f"cannot read {first.url}/absent: the server answered HTTP 404"
            assert seen.count(("elsewhere", None)) == 1


@pytest.mark.parametrize("kind", ["http", "s3"])
def test_only_a_few_samples_run_at_once_and_each_ends_with_its_client(up, kind):
    sampler, ended = "/druid/indexer/v1/sampler", threading.Event()
    asked = []

    def never_answer(request):
        asked.append(request.path)
        ended.wait()
        return 404, {}, b""

    with WebServer(never_answer) as server, contextlib.ExitStack() as at_end:
        at_end.callback(ended.set)
        cluster = up(allow_hosts=server.host)
        overlord = Api((cluster.dir / "run/overlord.url").read_text().strip())
        s3 = {"uris": ["s3://logs/a"], "endpointConfig": {"url": server.url}}
        source = {"type": kind} | (s3 if kind == "s3" else {"uris": [server.url]})
        clients = [overlord.connect() for _ in range(4)]
        for client in clients:
            client.request("POST", sampler, json.dumps(spec_for("t", source, N)))
        wait_until(lambda: len(asked) == 4, "four samples")
        quick = spec_for("t", {"type": "inline", "data": row_with(1).decode()}, N)
        if kind == "http":
            assert overlord.request("POST", sampler, quick).status == 429
        clients[0].close()
        assert overlord.post(sampler, quick)["numRowsRead"] == 1
        for client in clients:
            client.close()


def hadoop_spec(datasource, paths, **tuning):
    dimensions = {"dimensions": ["page"], "dimensionExclusions": [], "spatialDimensions": []}
    parse_spec = {"format": "json", "timestampSpec": {"column": "ts", "format": "auto"}}
    schema = {
        "dataSource": datasource,
        "parser": {"type": "hadoopyString", "parseSpec": parse_spec | {"dimensionsSpec": dimensions}},
        "metricsSpec": [
            {"type": "count", "name": "count"},
            {"type": "doubleSum", "name": "n", "fieldName": "n"},
        ],
        "granularitySpec": {
            "type": "uniform",
            "segmentGranularity": "DAY",
            "queryGranularity": "NONE",
            "intervals": ["2024-03-01/2024-03-02"],
        },
    }
    io_config = {"type": "hadoop", "inputSpec": {"type": "static", "paths": paths}}
    spec = {"dataSchema": schema, "ioConfig": io_config, "tuningConfig": {"type": "hadoop"} | tuning}
    return {"type": "index_hadoop", "spec": spec, "hadoopDependencyCoordinates": ["hadoop-client:2.7.3"]}


@pytest.mark.parametrize(
    ("partitions", "shard_count"),
    [({"targetPartitionSize": -1}, 1), ({"targetPartitionSize": 40}, 3), ({"numShards": 2}, 2)],
)
def test_a_hadoop_spec_runs_in_two_phases(cluster, datasource, tmp_path, partitions, shard_count):
    rows = [{"ts": ts, "page": f"p{n}", "n": 1} for n in range(100) for ts in (D1, D2)]
    for name in ("a1", "a2", "b"):
        (tmp_path / name).write_text(json_lines(rows))
    properties = {"mapreduce.map.memory.mb": "5120", "fs.s3a.secret.key": "hunter2"}
    paths = f"{tmp_path}/a{{1,2}}, file://{tmp_path}/b"
    task = cluster.load(hadoop_spec(datasource, paths, partitionsSpec=partitions, jobProperties=properties))
    assert totals_of(cluster, datasource) == (100, 300)
    report, log = report_of(cluster, task), log_of(cluster, task)
    assert [len(sizes) for sizes in segment_rows(report)] == [shard_count]
    assert report["rows"]["outsideIntervals"] == 300
    ignored = {key.rpartition(".")[2] for key in report["ignoredKeys"]}
    assert ignored == {"jobProperties", "hadoopDependencyCoordinates"}
    assert (
        log.index("determine partitions")
        < log.index(f"rows=100 shards={shard_count}")
        < log.index("index generation")
    )
    assert "hunter2" not in json.dumps(cluster.get(task_path(task)))


def test_hadoop_paths_load_each_file_once_and_take_no_keys(cluster, datasource, tmp_path):
    for folder, n in (("day", 1), ("_temporary", 2)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "p.json").write_bytes(row_with(n))
    cluster.load(hadoop_spec(datasource, f"{tmp_path}/*/*.json,{tmp_path}/day,{tmp_path}/day/./p.json"))
    assert totals_of(cluster, datasource) == (1, 1)
    assert "hunter2" not in refusal_of(cluster, hadoop_spec(datasource, "s3n://id:a/hunter2@bucket/x"))


def test_an_object_that_is_replaced_while_it_is_read_fails_the_task(cluster, datasource):
    reads = []

    def answer(request):
        if request.command == "HEAD":
            return 200, {}, row_with(1)
        reads.append(request.headers["Range"])
        first, last = map(int, reads[-1].removeprefix("bytes=").split("-"))
        return 206, {"ETag": f'"{len(reads) > 2}"'}, row_with(1)[first : last + 1]

    with WebServer(answer) as server:
        source = {"type": "s3", "uris": ["s3://logs/a.json"], "endpointConfig": {"url": server.url}}
        assert "was replaced" in failure_of(cluster, spec_for(datasource, source, N))


def hdfs_page(entries, remaining=0):
    page = {"partialListing": {"FileStatuses": {"FileStatus": entries}}, "remainingEntries": remaining}
    return json.dumps({"DirectoryListing": page}).encode()


def hdfs_exception(code, name, message):
    return code, {}, json.dumps({"RemoteException": {"exception": name, "message": message}}).encode()


@pytest.mark.parametrize("has_pages", [True, False])
def test_hdfs_is_read_through_its_rest_api(up, has_pages):
    """Against a model of WebHDFS: listings, and an OPEN that redirects to a data node."""
    files = {
        "/logs/d1/A b+%41&é": 1,
        "/logs/d1/_SUCCESS": 2,
        "/logs/d2/deep/c": 4,
        "/logs/e/d": 8,
        "/one": 16,
    }

    def status(name, path):
        return {"pathSuffix": name, "type": "FILE" if path in files else "DIRECTORY", "length": 1}

    def answer(request):
        url = urlsplit(request.path)
        path, query = unquote(url.path).removeprefix("/webhdfs/v1"), parse_qs(url.query)
        if "op" not in query:
            return 200, {}, row_with(files[path])
        if query["op"] == ["OPEN"]:
            return 307, {"Location": url.path}, b""
        names = {name[len(path) + 1 :].split("/")[0] for name in files if f"{name}/".startswith(f"{path}/")}
        entries = [status(name, f"{path}/{name}".rstrip("/")) for name in sorted(names)]
        if (query["op"] == ["LISTSTATUS_BATCH"]) != has_pages:
            return hdfs_exception(400, "IllegalArgumentException", 'Invalid value for webhdfs parameter "op"')
        if not has_pages:
            return (200 if names else 404), {}, json.dumps({"FileStatuses": {"FileStatus": entries}}).encode()
        if "startAfter" in query:
            entries = [entry for entry in entries if entry["pathSuffix"] > query["startAfter"][0]]
        return (200 if names else 404), {}, hdfs_page(entries[:1], len(entries[1:]))

    with WebServer(answer) as server:
        cluster = up(allow_hosts=server.host)
        paths = [f"hdfs://{server.host}/logs/d*", f"webhdfs://{server.host}/one"]
        cluster.load(spec_for("t", {"type": "hdfs", "paths": paths}, N))
        assert rows_of(cluster, "t", "n") == [(1,), (4,), (16,)]
        assert "/absent" in failure_of(cluster, hadoop_spec("t", f"hdfs://{server.host}/absent"))
        mistyped = hadoop_spec("t", f"hdfs://{server.host}/one,hdfs://{server.host}/logs/d*/x")
        assert "nothing matches" in failure_of(cluster, mistyped)


def test_hdfs_failures_name_their_cause(up):
    """The replies have the shapes of Hadoop's "WebHDFS REST API"."""
    rows = row_with(1) * 2

    def answer(request):
        url = urlsplit(request.path)
        name, query = url.path.rpartition("/")[2], parse_qs(url.query)
        if name == "private":
            message = f"Permission denied: user={query['user.name'][0]}\n\tat org.apache.hadoop"
            return hdfs_exception(403, "AccessControlException", message)
        if name == "standby":
            return hdfs_exception(403, "StandbyException", "Operation category READ is not supported")
        if query["op"] == ["OPEN"]:
            return 200, {}, rows[: len(rows) // 2]
        entry = {"pathSuffix": "", "type": "SYMLINK" if name == "link" else "FILE", "length": len(rows)}
        return 200, {}, hdfs_page([entry], remaining=int(name == "endless"))

    with WebServer(answer) as server:
        cluster = up(allow_hosts=server.host)
        for name, cause in [
            ("private", "HTTP 403 with AccessControlException: Permission denied: user=ann"),
            ("standby", "Name the active name node"),
            ("endless", "is not one of WebHDFS"),
            ("link", "does not follow the link"),
            ("short", f"ended after {len(rows) // 2} of its {len(rows)} bytes"),
        ]:
            source = {"type": "hdfs", "paths": f"hdfs://ann@{server.host}/{name}"}
            assert cause in failure_of(cluster, spec_for("t", source, N))


def test_a_custom_endpoint_gets_paths_and_none_of_the_clusters_keys(up):
    seen = []
    body = row_with(1)

    def answer(request):
        seen.append((request.path, request.headers["Host"], request.headers["Authorization"]))
        if request.command == "HEAD":
            return 200, {}, body
        first, last = map(int, request.headers["Range"].removeprefix("bytes=").split("-"))
        part = body[first : last + 1]
        broken = len(seen) == 4
        return 206, {"Content-Length": len(part)}, part[: 5 if broken else None]

    with WebServer(answer) as server:
        cluster = up(
            env={"AWS_ACCESS_KEY_ID": "own", "AWS_SECRET_ACCESS_KEY": "own", "AWS_ENDPOINT_URL": server.url}
        )
        source = {"type": "s3", "uris": ["s3://logs/a.json"], "endpointConfig": {"url": server.url}}
        cluster.load(spec_for("t", source, N))
    assert totals_of(cluster, "t") == (1, 1)
    assert set(seen) == {("/logs/a.json", server.host, None)}


def test_s3_sources(up, s3):
    deep = s3.new_location()
    cluster = up(deep_storage=deep, env=s3.variables)
    objects = {"in/a+b =é.json": 1, "in/sub/c.json": 2, "in/d.txt": 4, "in/_SUCCESS": None, "inner.json": 8}
    root = s3.new_location().rpartition("/")[2]
    for key, n in objects.items():
        s3.put("henge", f"{root}/{key}", gzip.compress(row_with(n)) if n else b"")
    own = {
        "endpointConfig": {"url": s3.endpoint, "signingRegion": "us-east-1"},
        "properties": {"s3AccessKey": s3.access_key, "s3SecretKey": s3.secret_key},
    }
    druid_keys = {
        "accessKeyId": s3.access_key,
        "secretAccessKey": {"type": "default", "password": s3.secret_key},
    }
    for source, total in [
        ({"prefixes": [f"s3://henge/{root}/in/"]} | own, 7),
        ({"prefixes": [f"s3://henge/{root}/in"], "objectGlob": "**.json", "properties": druid_keys}, 11),
        ({"uris": [f"s3://henge/{root}/in/a+b%20=é.json"]}, 1),
        ({"objects": [{"bucket": "henge", "path": f"{root}/in/sub/c.json"}]}, 2),
    ]:
        task = cluster.load(spec_for("t", {"type": "s3"} | source, N))
        assert totals_of(cluster, "t")[1] == total
        shown = [cluster.get(task_path(task)), cluster.task_status(task), report_of(cluster, task)]
        for secret in (s3.access_key, s3.secret_key):
            assert secret not in json.dumps(shown) + log_of(cluster, task) + cluster.log("overlord")

    cluster.load(hadoop_spec("h", f"s3a://henge/{root}/in,s3n://henge/{root}/inn*.json"))
    assert totals_of(cluster, "h") == (1, 15)
    assert "deep storage" in failure_of(cluster, spec_for("t", {"type": "s3", "prefixes": [deep]}, N))
    shouted = {"type": "s3", "uris": [deep.replace("s3://henge", "s3://HENGE") + "/x"]}
    assert "deep storage" in failure_of(cluster, spec_for("t", shouted, N))
    backslash = {"type": "s3", "uris": [deep + "\\x"]}
    assert "deep storage" in failure_of(cluster, spec_for("t", backslash, N))
    assert "absent" in failure_of(cluster, spec_for("t", {"type": "s3", "uris": ["s3://henge/absent"]}, N))
