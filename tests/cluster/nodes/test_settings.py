"""Flags, variables and the config file, as every node reads them."""

import os
import socket

import pytest

from harness import Node


@pytest.fixture
def seen_by_node(build, tmp_path):
    def look(env=None, **settings):
        node = Node(build.program("probe_node"), tmp_path / "probe", env, **settings).start()
        status = node.get("/status")
        seen = node.get("/settings") | status["henge"] | {"memory": status["memory"]["maxMemory"]}
        assert (node.stop(), node.crashes()) == (0, [])
        return seen | {"log": node.log()}

    return look


@pytest.fixture
def refusal(build, tmp_path):
    def run(*arguments, env=None):
        result = build.run("henge", "up", *arguments, env=env, cwd=tmp_path)
        assert result.returncode == 2
        assert not (tmp_path / "henge-data").exists()
        return result.stderr

    return run


def test_a_flag_beats_a_variable_which_beats_the_config_file(seen_by_node, tmp_path):
    config = tmp_path / "henge.conf"
    config.write_text("threads = 3\nmemory = 100M\nisa = baseline\nallow-local = /from/config\n")
    env = {"HENGE_THREADS": "4", "HENGE_MEMORY": "1.5g", "HENGE_ISA": "", "HENGE_CONFIG": str(config)}
    seen = seen_by_node(env, threads=5, allow_local=["/a", "b/../c"])
    assert (seen["threads"], seen["memory"], seen["isa"]) == (5, 3 << 29, "baseline")
    assert seen["allow_local"] == ["/a", str(tmp_path / "c")]


def test_a_config_file_reads_the_same_however_it_was_saved(seen_by_node, tmp_path):
    config = tmp_path / "henge.conf"
    lines = ["\ufeff# a comment", "", "  threads=3  # why", 'allow-local = "/a # b"', "allow-local\t=\t/c#d"]
    config.write_bytes("\r\n".join(lines).encode())
    seen = seen_by_node(config=config)
    assert (seen["threads"], seen["allow_local"]) == (3, ["/a # b", "/c#d"])


def test_a_child_gets_the_same_settings(seen_by_node, tmp_path):
    (tmp_path / "secret").write_text("redis://:hidden@127.0.0.1:1\n")
    parent = seen_by_node(allow_local=["/a:b", "/c\\d"], memory="64MiB", redis_file=tmp_path / "secret")
    child = seen_by_node(dict(variable.split("=", 1) for variable in parent["environment"]))
    for seen in (parent, child):
        assert seen["allow_local"] == ["/a:b", "/c\\d"]
        assert (seen["memory"], seen["redis"]) == (64 << 20, "redis://:hidden@127.0.0.1:1")
        assert "hidden" not in seen["log"]


def test_threads_follow_the_cores_that_the_node_may_use(seen_by_node):
    assert seen_by_node(prefix=["taskset", "-c", min(os.sched_getaffinity(0))])["threads"] == 1


def test_a_misspelt_variable_is_pointed_out(seen_by_node):
    assert (
        'variable=HENGE_MEMROY hint="Did you mean \\"memory\\"?"'
        in seen_by_node({"HENGE_MEMROY": "1G"})["log"]
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--memroy", "1G"], 'there is no setting "memroy". Did you mean "memory"?'),
        (["--memory", "lots"], '--memory: expected a size such as 512M or 4G, but found "lots"'),
        (["--memory", "512"], "--memory: expected at least 16M"),
        (["--memory", "1e30G"], "--memory: expected a size"),
        (["--port=70000"], "--port: expected a whole number from 0 to 65535"),
        (["--isa", "neon"], "expected one of baseline, avx2, avx512"),
        (["--dir", "--port", "0"], "--dir needs a value"),
        (["--dir="], "--dir: the value is empty"),
        (["stray"], 'expected an option, but found "stray"'),
        (["--config", "absent.conf"], "absent.conf does not exist"),
        (["--listen", "127.0.0.1:8082"], "not an IP address"),
        (["--deep-storage", "gs://bucket"], "Give a directory or s3://BUCKET/PREFIX."),
        (["--deep-storage", "s3://"], "not the name of an S3 bucket"),
    ],
)
def test_a_bad_flag_is_refused_with_its_cause(refusal, arguments, message):
    assert message in refusal(*arguments)


def test_a_bad_variable_or_line_is_refused_with_its_place(refusal, tmp_path):
    assert "HENGE_REPLICAS: expected a whole number" in refusal(env={"HENGE_REPLICAS": "two"})
    for text, message in [
        (b"\nreplcas = 1", 'line 2: there is no setting "replcas". Did you mean "replicas"?'),
        (b"replicas = 1\nreplicas = 2", "line 2: replicas: it is set twice"),
        (b"replicas 1", "line 1: expected `key = value`"),
        ("replicas = 1".encode("utf-16"), "is not UTF-8 text"),
    ]:
        (tmp_path / "henge.conf").write_bytes(text)
        assert message in refusal("--config", "henge.conf")


def test_a_node_refuses_another_roles_flag(build):
    assert "--replicas is not a setting of the overlord" in build.run("probe_node", "--replicas=1").stderr


@pytest.mark.parametrize("address", ["0.0.0.0", "::"])
def test_listening_beyond_loopback_needs_consent(build, refusal, address):
    assert "--allow-unauthenticated" in refusal("--listen", address)
    result = build.run("probe_node", "--listen", address, "--port=0")
    assert result.returncode == 2 and "--allow-unauthenticated" in result.stderr


def test_a_port_in_use_is_named(build):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = build.run("probe_node", "--port", port)
    assert result.returncode == 1 and f"port {port}: Address already in use" in result.stderr
