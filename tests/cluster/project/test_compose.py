"""deploy/docker-compose.yml and its image, run for real by both versions of Compose."""

import contextlib
import json
import os
import secrets
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import REPOSITORY, Api, Process, free_port, inline_spec, task_spec, wait_until
from harness.compose import COMPOSE, Compose, docker, run
from harness.process import environment
from harness.users import ADMIN_PASSWORD, SignedIn

pytestmark = pytest.mark.unsanitized

DAYS, ROWS_PER_DAY = 12, 5000
TOTAL = {
    "queryType": "timeseries",
    "dataSource": "t",
    "intervals": ["2024/2025"],
    "granularity": "all",
    "aggregations": [{"type": "count", "name": "rows"}],
}


def row_count(cluster):
    return cluster.query(TOTAL)[0]["result"]["rows"]


def load_from_the_mounted_folder(cluster):
    lines = (
        json.dumps({"ts": f"2024-03-{1 + number % DAYS:02}", "user": f"u{number}"})
        for number in range(DAYS * ROWS_PER_DAY)
    )
    (cluster.input / "events.json").write_text("\n".join(lines))
    spec = task_spec("t", {"type": "local", "baseDir": "/input", "filter": "*.json"}, {"user": "string"})
    cluster.containers("overlord")[0].api().load(spec, timeout=120)


@contextlib.contextmanager
def queried_throughout(cluster):
    done = threading.Event()

    def keep_asking():
        while not done.wait(0.01):
            assert row_count(cluster) == DAYS * ROWS_PER_DAY

    with ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(keep_asking) for _ in range(2)]
        try:
            yield
        finally:
            done.set()
        for client in clients:
            client.result()


@pytest.fixture(scope="module")
def clusters(image, tmp_path_factory):
    """Side by side, since most of the time goes into waiting for health checks and for SeaweedFS."""
    made = {
        version: Compose(version, image, tmp_path_factory.mktemp("compose"), replicas=1)
        for version in COMPOSE
    }
    with ThreadPoolExecutor() as pool:
        try:
            list(pool.map(lambda cluster: load_from_the_mounted_folder(cluster.up()), made.values()))
            yield made
        finally:
            crashes = list(pool.map(Compose.close, made.values()))
    assert not any(crashes), crashes


@pytest.mark.parametrize("version", COMPOSE)
def test_it_answers_within_1_gib_without_root_and_on_loopback_alone(clusters, version):
    cluster = clusters[version]
    assert cluster.compose("version", "--short").startswith(f"{version}.")
    assert row_count(cluster) == DAYS * ROWS_PER_DAY
    containers = [container.inspect() for container in cluster.containers()]
    limits = [facts["HostConfig"]["Memory"] for facts in containers]
    assert len(limits) == 6 and all(limits) and sum(limits) <= 1 << 30
    assert {facts["Config"]["User"] for facts in containers} == {"henge"}
    bindings = [
        each for facts in containers for found in facts["NetworkSettings"]["Ports"].values() for each in found
    ]
    assert [binding["HostIp"] for binding in bindings] == ["127.0.0.1"] * 3
    broker_limit = cluster.containers("broker")[0].inspect()["HostConfig"]["Memory"]
    assert cluster.get("/status")["memory"]["maxMemory"] == broker_limit // 2


def test_each_cluster_has_secrets_of_its_own_that_guard_it_and_stay_hidden(clusters):
    found = [
        secret
        for cluster in clusters.values()
        for secret in cluster.containers("redis")[0].shell("awk 1 /secrets/*").split()
    ]
    assert len(set(found)) == 8 and {len(secret) for secret in found} == {64}
    cluster = clusters["2"]
    shown = "".join(
        each.log() + json.dumps(each.inspect()) + docker("top", each.id) for each in cluster.containers()
    )
    assert not any(secret in shown for secret in found)

    inside = cluster.containers("broker")[0].shell
    assert "NOAUTH" in inside("redis-cli -h redis ping")
    assert inside("curl -s -o /dev/null -w '%{http_code}' http://seaweedfs:8333/henge/") == "403"
    assert inside("curl -s http://seaweedfs:8888/; echo $?") == "7"  # the filer asks for no keys


def test_seaweedfs_runs_only_where_its_writes_are_synchronous(clusters, image):
    attributes = clusters["2"].containers("seaweedfs")[0].shell("lsattr /data/*.dat /data/filerldb2/*/*.log")
    assert {"S" in line.split()[0] for line in attributes.splitlines()} == {True}
    command = ["docker", "run", "--rm", "--network=none", "--tmpfs=/data:uid=1000", image, "seaweedfs"]
    refusal = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert refusal.returncode == 2 and "SEAWEEDFS_ALLOW_UNSYNCED" in refusal.stderr


def segments_per_historical(cluster):
    return sorted(len(server["segments"]) for server in cluster.get("/druid/coordinator/v1/servers?full"))


@pytest.mark.parametrize("version", [pytest.param("1.29", marks=pytest.mark.slow), "2"])
def test_scaling_up_and_down_fails_no_query_even_with_one_replica(clusters, version):
    cluster = clusters[version]
    with queried_throughout(cluster):
        for count in (4, 2):
            cluster.up(historical=count)

            def is_balanced(count=count):
                held = segments_per_historical(cluster)
                return len(held) == count and sum(held) == DAYS and held[-1] - held[0] <= 2

            wait_until(is_balanced, f"an even spread over {count} historicals", 60)


@pytest.mark.slow
@pytest.mark.parametrize("version", COMPOSE)
def test_the_data_outlives_its_containers(clusters, version):
    cluster = clusters[version]
    cluster.compose("down")
    docker("volume", "rm", f"{cluster.project}_historical")
    cluster.up()
    cluster.load(inline_spec("other", [{"ts": "2024-03-01", "n": 1}]), timeout=120)
    assert row_count(cluster) == DAYS * ROWS_PER_DAY


@pytest.mark.slow
@pytest.mark.usefixtures("image")
@pytest.mark.parametrize("version", COMPOSE)
def test_up_builds_the_image_from_the_sources(start, version):
    name = f"henge-test-{secrets.token_hex(4)}"
    cluster = start(lambda _, folder: Compose(version, name, folder)).up()
    load_from_the_mounted_folder(cluster)
    assert row_count(cluster) == DAYS * ROWS_PER_DAY
    docker("rmi", "--force", name)


@pytest.mark.parametrize("password", ["", ADMIN_PASSWORD], ids=["open", "guarded"])
@pytest.mark.parametrize("address", ["", "0.0.0.0"], ids=["local", "published"])
def test_one_variable_turns_authentication_on_and_publishing_needs_it(
    need, nodes, build, tmp_path, address, password
):
    """Without containers: the entry point, with its folders moved, gets the variables from Compose."""
    need(COMPOSE["2"].exists(), "Compose 2 from conda-forge")
    given = environment({"PUBLISH_ADDRESS": address, "HENGE_ADMIN_PASSWORD": password})
    config = run(
        COMPOSE["2"], "-f", REPOSITORY / "deploy/docker-compose.yml", "config", "--format=json", env=given
    )
    services = json.loads(config)["services"]
    variables = services["broker"]["environment"]
    assert all(
        services[role]["environment"] == variables for role in ("coordinator", "overlord", "historical")
    )
    published = {port["host_ip"] for service in services.values() for port in service.get("ports", [])}
    assert published == {address or "127.0.0.1"}

    script = (REPOSITORY / "deploy/container/henge-service").read_text()
    for path in ("/tmp/service", "/secrets", "/data"):
        script = script.replace(path, f"{tmp_path}/{path.rpartition('/')[2]}")
    (tmp_path / "secrets").mkdir()
    port = free_port()
    variables |= {"HENGE_REDIS": nodes.redis.url, "HENGE_DEEP_STORAGE": str(tmp_path / "deep")}
    variables |= {"HENGE_PORT": str(port), "PATH": f"{build.folder / 'bin'}:{os.environ['PATH']}"}
    command, url = ["bash", "-c", script, "-", "broker"], f"http://127.0.0.1:{port}"
    broker = Process(command, tmp_path / "log", variables)
    broker.spawn()
    try:
        if address and not password:
            assert broker.wait() == 2 and "HENGE_ADMIN_PASSWORD" in broker.log()
            return
        if address:
            assert broker.wait() == 2 and "--allow-plain-http" in broker.log()
            broker = Process(command, tmp_path / "again", variables | {"HENGE_ALLOW_PLAIN_HTTP": "true"})
            broker.spawn()
        broker.wait_for(lambda: Api(url).get("/status/health"), "the broker")
        assert Api(url).request("GET", "/status").status == (401 if password else 200)
        assert SignedIn(url, "admin", ADMIN_PASSWORD).request("GET", "/status").status == 200
        assert Api(url).request("GET", "/status", headers={"Host": "other.example"}).status in (401, 403)
    finally:
        broker.stop()
