"""`henge up`: the folder it keeps, restarts, and children that never outlive it."""

import socket

import pytest

from harness import Cluster, inline_spec, is_alive, wait_until

ROWS = [{"ts": f"2024-03-0{day}T00:00:00Z", "n": day} for day in (1, 2, 3)]


def total(cluster):
    query = {
        "queryType": "timeseries",
        "dataSource": "t",
        "intervals": ["2024/2025"],
        "granularity": "all",
        "aggregations": [{"type": "longSum", "name": "n", "fieldName": "n"}],
    }
    return cluster.query(query)[0]["result"]["n"]


def test_it_keeps_its_folder_and_stops_everything_on_sigterm(up):
    cluster = up(historicals=2, memory="100M", port=0)
    names = ["broker", "coordinator", "historical-1", "historical-2", "overlord", "redis"]
    assert cluster.names() == names
    for name in names[:-1]:
        status = cluster.node(name).get("/status")
        assert (status["henge"]["role"], status["memory"]["maxMemory"]) == (name.split("-")[0], 100 << 20)
        assert cluster.node(name).is_ready()
    cluster.load(inline_spec("t", ROWS))
    assert any((cluster.dir / "deep").iterdir()) and any((cluster.dir / "historical-1").iterdir())

    pids = [cluster.pid(name) for name in names]
    cluster.pause("historical-2")
    assert cluster.stop() == 0
    assert not any(map(is_alive, pids)) and cluster.names() == []
    assert "level=warning" not in cluster.process.log()


def test_other_users_of_the_machine_cannot_read_its_files(up):
    cluster = up()
    cluster.load(inline_spec("t", ROWS))
    assert cluster.stop() == 0
    modes = {path: path.lstat().st_mode for path in cluster.dir.glob("*/**/*")}
    assert {"deep", "redis", "logs"} <= {path.relative_to(cluster.dir).parts[0] for path in modes}
    assert [path for path, mode in modes.items() if mode & 0o007] == []


def test_it_restarts_whichever_child_dies(up):
    cluster = up(port=0)
    cluster.load(inline_spec("t", ROWS))
    for name in cluster.names():
        cluster.kill(name)
        cluster.wait_until_ready()
        assert total(cluster) == 6, name


@pytest.mark.parametrize("victims", ["all", "only henge up"])
def test_after_kill_9_nothing_is_left_running_and_a_restart_has_the_data(up, victims):
    cluster = up()
    cluster.load(inline_spec("t", ROWS))
    pids = [cluster.pid(name) for name in cluster.names()]
    cluster.kill_all() if victims == "all" else cluster.process.kill()
    wait_until(lambda: not any(map(is_alive, pids)), "the children's death")
    cluster.start()
    assert total(cluster) == 6
    cluster.load(inline_spec("t", ROWS, append=True))
    assert total(cluster) == 12


def test_a_second_cluster_in_one_folder_is_refused(build, cluster):
    pids = [cluster.pid(name) for name in cluster.names()]
    result = build.run("henge", "up", "--dir", cluster.dir, "--port=0")
    assert result.returncode == 4 and "already running" in result.stderr
    assert [cluster.pid(name) for name in cluster.names()] == pids and all(map(is_alive, pids))


def test_a_node_that_cannot_start_ends_it_with_the_cause(build, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = build.run("henge", "up", "--dir", tmp_path, "--port", taken.getsockname()[1])
    assert (result.returncode, result.stdout) == (1, "")
    assert "broker did not start" in result.stderr and "Address already in use" in result.stderr
    assert list(tmp_path.glob("run/*.pid")) == []


@pytest.mark.parametrize("name", ['a "b" 100% é?#', "long" * 40], ids=["odd", "too long for a socket"])
def test_its_folder_may_have_any_name(build, tmp_path, name):
    cluster = Cluster(build, tmp_path / name).start()
    cluster.load(inline_spec("t", ROWS))
    assert total(cluster) == 6
    assert cluster.close() == []


def test_it_uses_a_redis_that_it_is_given(nodes, up):
    cluster = up(redis=nodes.redis.url)
    cluster.load(inline_spec("t", ROWS))
    assert "redis" not in cluster.names() and int(nodes.redis.command_output("DBSIZE")) > 0
