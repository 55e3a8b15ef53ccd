"""Files that clients send: in one request or in parts, through a failover, and until they are cleaned up."""

import json
import os
import random
import subprocess
import time
import uuid

import pytest

from harness import task_spec, wait_until
from harness.cli import Henge
from harness.process import find_files
from harness.users import SignedIn

UPLOADS = "/druid/indexer/v1/uploads"
PART = 8 << 20
LINE = json.dumps({"ts": "2024-03-01", "n": 1, "pad": "x" * 990}).encode() + b"\n"


def stored(cluster):
    return find_files(cluster.dir, "deep/uploads/*/*")


def count(api, datasource):
    return api.sql(f"SELECT SUM(n) AS n FROM {datasource}")[0]["n"]


def test_a_body_of_any_size_becomes_an_input_source(cluster, datasource):
    rows = 2 * PART // len(LINE) + 100
    source = cluster.post(f"{UPLOADS}?name=big%20one.json", LINE * rows)["inputSource"]
    assert (source["name"], source["size"]) == ("big one.json", rows * len(LINE))
    cluster.load(task_spec(datasource, source, {"n": "long"}))
    assert count(cluster, datasource) == rows

    assert cluster.request("DELETE", f"{UPLOADS}/{source['id']}").status == 200
    assert "Send the file again" in cluster.run_task(task_spec(datasource, source, {"n": "long"}))["errorMsg"]


def test_a_missing_part_fails_the_task(cluster, datasource):
    whole = uuid.uuid4()
    for offset in (0, 2 * len(LINE)):
        reply = cluster.request("POST", f"{UPLOADS}?name=holed", LINE, {"X-Henge-Part": f"{whole} {offset}"})
    status = cluster.run_task(task_spec(datasource, reply.json()["inputSource"], {"n": "long"}))
    assert f"lacks byte {len(LINE)}" in status["errorMsg"]


def test_an_upload_is_its_senders_alone(guarded):
    owner, other = SignedIn(guarded.url, "writer"), SignedIn(guarded.url, "outsider")
    source = owner.post(f"{UPLOADS}?name=a.json", LINE)["inputSource"]
    stolen = task_spec("elsewhere", source, {"n": "long"})
    assert "lacks byte 0" in other.run_task(stolen)["errorMsg"]
    assert "lacks byte 0" in other.request("POST", "/druid/indexer/v1/sampler", stolen).text
    forged = LINE.replace(b'"n": 1', b'"n": 7')
    assert (
        other.request("POST", f"{UPLOADS}?name=a", forged, {"X-Henge-Part": f"{source['id']} 0"}).status
        == 200
    )
    assert other.request("DELETE", f"{UPLOADS}/{source['id']}").status == 200
    sample = owner.post("/druid/indexer/v1/sampler", task_spec("new_upload", source, {"n": "long"}))
    assert [row["parsed"]["n"] for row in sample["data"]] == [1]
    owner.load(task_spec("new_upload", source, {"n": "long"}))
    assert count(owner, "new_upload") == 1


def test_a_wrong_request_is_refused(cluster):
    assert "?name=" in cluster.request("POST", UPLOADS, LINE).text
    assert cluster.request("POST", f"{UPLOADS}?name=a", LINE, {"X-Henge-Part": "../segments 0"}).status == 400
    assert cluster.request("DELETE", f"{UPLOADS}/..%2Fsegments").status == 400
    source = {"type": "upload", "id": "../manifests", "name": "a", "size": 1}
    assert cluster.request("POST", "/druid/indexer/v1/suggest", {"inputSource": source}).status == 400


def test_a_load_cleans_up_after_itself(henge, cluster, datasource):
    before = stored(cluster)
    henge("load", henge.write(f"{datasource}.json", LINE))
    henge("load", f"{datasource}.json", code=4)
    henge("load", henge.write("timeless.csv", "a\nb\n"), code=2)
    assert stored(cluster) == before


def test_small_files_travel_together_and_stay_apart(henge, cluster, datasource):
    before = stored(cluster)
    for n in range(300):  # the last line of each has no end
        rows = 3000 if n == 150 else 40
        henge.write(f"{datasource}/file-{n:03}.json", (LINE.replace(b'"n": 1', b'"n": %d' % n) * rows)[:-1])
    henge("load", datasource)
    assert count(cluster, datasource) == 40 * sum(range(300)) + 2960 * 150
    henge.write(f"{datasource}/file-299.json", LINE + b"torn")
    assert "file-299.json, line 2" in henge("load", datasource, "--append", code=1).stderr
    assert stored(cluster) == before


def test_a_dry_run_sends_only_the_ends_of_a_file(henge):
    with open(henge.folder / "huge.json", "wb") as file:
        file.write(LINE * (PART // len(LINE) + 1))
        file.truncate(1 << 40)  # a hole, which no test could wait for
    spec = json.loads(henge("load", "huge.json", "--dry-run").stdout)["spec"]
    assert spec["ioConfig"]["inputSource"] == {"type": "local", "files": [str(henge.folder / "huge.json")]}


@pytest.mark.slow
def test_a_dry_run_sends_more_if_a_row_group_needs_it(henge, pa, to_parquet):
    noise = random.Random(1)
    columns = {name: [noise.randbytes(500) for _ in range(20_000)] for name in "abcd"}
    name = henge.write("wide.parquet", to_parquet(pa.table({"ts": ["2024-03-01"] * 20_000} | columns)))
    schema = json.loads(henge("load", name, "--dry-run").stdout)["spec"]["dataSchema"]
    assert [each["name"] for each in schema["dimensionsSpec"]["dimensions"]] == list("abcd")


def test_an_upload_outlasts_its_overlord_and_is_deleted_after_a_day(up, build, tmp_path):
    cluster = up()  # which may read no local file
    henge, rows = Henge(build, cluster.url, tmp_path), PART // len(LINE) + 100
    with henge.spawn("load", "-", "--datasource=piped", stdin=subprocess.PIPE) as load:
        load.stdin.write(LINE * rows)
        load.stdin.flush()
        wait_until(lambda: [part for part in stored(cluster) if part.name[0] != "."], "the first part")
        cluster.kill("overlord")
        load.stdin.write(LINE)
    assert load.returncode == 0 and count(cluster, "piped") == rows + 1

    old, new = (cluster.post(f"{UPLOADS}?name={name}", LINE)["inputSource"]["id"] for name in ("old", "new"))
    for part in find_files(cluster.dir, f"deep/uploads/{old}*/*"):
        os.utime(part, (time.time() - 25 * 3600,) * 2)
    cluster.kill("overlord")
    wait_until(
        lambda: [part.parent.name[: len(new)] for part in stored(cluster) if part.name[0] != "."] == [new],
        "the sweep",
    )


@pytest.mark.slow
@pytest.mark.unsanitized
def test_no_node_holds_a_whole_upload(up):
    cluster = up()
    connection = cluster.connect()
    connection.request("POST", f"{UPLOADS}?name=large", (bytes(1 << 20) for _ in range(400)))
    assert json.load(connection.getresponse())["inputSource"]["size"] == 400 << 20
    for name in ("broker", "overlord"):
        with open(f"/proc/{cluster.pid(name)}/status") as status:
            assert next(int(line.split()[1]) for line in status if "VmHWM" in line) < 100 << 10


def test_uploads_and_inputs_on_s3(up, s3, build, tmp_path):
    cluster = up(deep_storage=s3.new_location(), env=s3.variables)
    henge = Henge(build, cluster.url, tmp_path)
    henge("load", henge.write("sent.json", LINE * 3))
    assert count(cluster, "sent") == 3
    prefix = s3.new_location()
    build.run(
        "probe_store", prefix, "put-file", "fetched/part-0.json", tmp_path / "sent.json", env=s3.variables
    )
    henge("load", f"{prefix}/fetched")
    assert count(cluster, "fetched") == 3


def test_a_load_can_bring_its_own_s3(henge, cluster, datasource, s3):
    bucket, prefix = s3.new_location().removeprefix("s3://").split("/")
    for key in ("100%25/a.json", "100%25/b.json", "100%25-old/a.json"):
        s3.put(bucket, f"{prefix}/{key}", LINE)
    load = ["load", f"s3://{bucket}/{prefix}/100%25", "--own-s3", "--datasource", datasource]
    spec = henge(*load, "--dry-run", env=s3.variables).stdout
    assert s3.endpoint in spec and s3.access_key not in spec and s3.secret_key not in spec
    henge(*load, env=s3.variables)
    assert count(cluster, datasource) == 2
    [task] = cluster.get(f"/druid/indexer/v1/tasks?datasource={datasource}")
    payload = json.dumps(cluster.get(f"/druid/indexer/v1/task/{task['id']}"))
    assert s3.endpoint in payload and s3.secret_key not in payload
    assert "needs an s3://" in henge("load", henge.write("a.json", LINE), "--own-s3", code=2).stderr
