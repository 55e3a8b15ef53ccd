"""The HTTP layer that every node shares, driven through tests/probes/probe_node.c."""

import contextlib
import ctypes
import http.client
import json
import select
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest

from harness import Node, free_port, wait_until


@contextlib.contextmanager
def running_probe(build, folder, env=None):
    node = Node(build.program("probe_node"), folder, env).start()
    yield node
    assert node.stop() == 0
    assert node.crashes() == []


@pytest.fixture(scope="module")
def probe(build, tmp_path_factory):
    with running_probe(build, tmp_path_factory.mktemp("http") / "probe") as node:
        yield node


def send_raw(node, request):
    address = urlsplit(node.url)
    connection = socket.create_connection((address.hostname, address.port), timeout=30)
    connection.sendall(request)
    return connection


def assert_error(reply, status, part):
    assert (reply.status, reply.headers["Content-Type"]) == (status, "application/json")
    assert all(isinstance(reply.json()[key], str) for key in ("error", "errorMessage", "errorClass"))
    assert part in reply.json()["errorMessage"]


def test_status_is_what_druids_clients_expect(probe):
    status = probe.get("/status")
    assert (status["version"], status["modules"]) == ("37.0.0-henge", [])
    assert all(isinstance(value, int) for value in status["memory"].values())
    assert probe.get("/status/health") is True
    assert probe.request("HEAD", "/status").status == 200


@pytest.mark.parametrize("path", ["/things/a/parts/b", "/things/a/parts/b/", "//things//a///parts/b"])
def test_extra_slashes_are_ignored(probe, path):
    assert (probe.get(path)["first"], probe.get(path)["second"]) == ("a", "b")


@pytest.mark.parametrize("text", ["a/b", "a+b c", "50%", "%2F", "서울", "..", "{second}", "a?b#c&d=e"])
def test_parameters_and_arguments_arrive_as_they_were_meant(probe, text):
    escaped = quote(text, safe="")
    seen = probe.get(f"/things/{escaped}/parts/b?x=1&q={escaped}")
    assert (seen["first"], seen["second"], seen["q"]) == (text, "b", text)


def test_an_argument_may_be_absent_or_bare(probe):
    assert [probe.get(f"/things/a/parts/b{query}")["q"] for query in ("", "?q", "?q=a+b")] == [
        None,
        "",
        "a b",
    ]


@pytest.mark.parametrize("escaped", ["a%00b", "%ff"])
def test_a_path_that_is_not_text_is_refused(probe, escaped):
    assert_error(probe.request("GET", f"/things/{escaped}/parts/b"), 400, "not UTF-8")


def test_a_users_text_forges_neither_header_nor_log_line(probe):
    text = 'a\r\nX-Forged: "1" level=error'
    reply = probe.request("GET", f"/things/{quote(text)}/parts/b")
    assert "X-Forged" not in reply.headers
    assert reply.headers["X-First"] == 'a  X-Forged: "1" level=error'
    line = probe.log().splitlines()[-1]
    assert json.loads(line.partition(" level=info node=overlord message=described first=")[2]) == text


def test_unknown_paths_and_methods_are_named(probe):
    assert_error(probe.request("POST", "/nothing", b"x" * 3_000_000), 404, "/nothing")
    assert_error(probe.request("GET", "/things/a/parts"), 404, "/things/a/parts")
    reply = probe.request("GET", "/echo")
    assert_error(reply, 405, "takes POST, not GET")
    assert reply.headers["Allow"] == "POST"
    assert_error(probe.request("POST", "/echo", b"x", {"Content-Encoding": "gzip"}), 415, "gzip")


def test_each_failure_has_its_status_and_name(probe):
    replies = [probe.request("GET", f"/fail?status={status}") for status in range(1, 13)]
    assert [reply.status for reply in replies] == [400, 400, 404, 409, 400, 429, 503, 503, 504, 500, 500, 500]
    for reply in replies:
        assert_error(reply, reply.status, 'it went "wrong". Try again.')
    final = ["Plan validation failed", "Unsupported operation", "Query cancelled", "Unknown exception"]
    assert [replies[index].json()["error"] for index in (0, 1, 9, 11)] == final


def test_a_body_may_reach_its_limit_but_not_pass_it(probe):
    assert probe.request("POST", "/small", b"x" * 1000).body == b"x" * 1000
    assert probe.request("POST", "/small").body == b""
    assert_error(probe.request("POST", "/small", b"x" * 1001), 413, "1000 bytes")
    assert_error(probe.request("POST", "/echo", b"x" * (17 << 20)), 413, str(16 << 20))
    with contextlib.closing(probe.connect()) as connection:
        connection.request("POST", "/small", iter([b"x" * 600] * 2))  # chunked, so of unknown length
        assert connection.getresponse().status == 413


def test_a_huge_body_is_refused_before_it_is_sent(probe):
    with send_raw(probe, b"POST /echo HTTP/1.1\r\nHost: a\r\nContent-Length: 99999999999\r\n\r\n") as raw:
        assert raw.recv(100).startswith(b"HTTP/1.1 413")


def test_many_kept_connections_get_their_own_replies_and_leave_no_memory_counted(probe):
    def converse(client):
        with contextlib.closing(probe.connect()) as connection:
            for size in (0, 10, 300_000, 7):
                body = bytes([client]) * size
                connection.request("POST", "/echo", body)
                assert connection.getresponse().read() == body

    with ThreadPoolExecutor(32) as pool:
        list(pool.map(converse, range(64)))
    wait_until(lambda: probe.metrics()["henge_memory_used_bytes"] == 0)


def test_a_stream_arrives_whole(probe):
    reply = probe.request("GET", "/stream?count=12")
    assert reply.headers["Transfer-Encoding"] == "chunked"
    assert reply.body == b"first" + b"".join(str(n % 10).encode() * 100_000 for n in range(12))


@pytest.mark.parametrize("failing", [0, 3])
def test_a_stream_that_fails_lacks_its_last_chunk(probe, failing):
    with pytest.raises(http.client.IncompleteRead):
        probe.request("GET", f"/stream?count=9&failing={failing}")
    wait_until(lambda: probe.metrics()["probe_streams"] == 0)


def test_a_stream_that_fails_resets_a_client_without_chunks(probe):
    request = b"GET /stream?count=9&failing=3 HTTP/1.0\r\n\r\n"
    with send_raw(probe, request) as raw, pytest.raises(ConnectionResetError):
        while raw.recv(1 << 20):
            pass


def test_a_stream_keeps_its_readers_pace_and_ends_when_it_leaves(probe):
    before = probe.metrics()["probe_pieces_total"]
    with send_raw(probe, b"GET /stream?count=1000000 HTTP/1.1\r\nHost: a\r\n\r\n") as raw:
        assert raw.recv(100).startswith(b"HTTP/1.1 200")
        assert probe.metrics()["probe_streams"] == 1
    wait_until(lambda: probe.metrics()["probe_streams"] == 0)
    assert probe.metrics()["probe_pieces_total"] - before < 1000


def test_a_handler_learns_that_its_client_left(probe):
    with send_raw(probe, b"GET /wait HTTP/1.1\r\nHost: a\r\n\r\n"):
        wait_until(lambda: probe.metrics()["probe_waiting"] == 1)
    wait_until(lambda: probe.metrics()["probe_waiting"] == 0)


def client_ports(node):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return {int(row[2][-4:], 16) for row in rows if int(row[1][-4:], 16) == urlsplit(node.url).port}


def deafen(connection):
    """From now on it drops every packet, as if its machine were gone."""
    attach_filter, keep_nothing = 26, ctypes.create_string_buffer(struct.pack("HBBI", 0x06, 0, 0, 0))
    connection.setsockopt(
        socket.SOL_SOCKET, attach_filter, struct.pack("HP", 1, ctypes.addressof(keep_nothing))
    )


@pytest.mark.slow
def test_a_vanished_client_loses_its_handler_and_its_kept_connection(build, tmp_path):
    with running_probe(build, tmp_path / "probe") as node:
        busy = send_raw(node, b"GET /wait HTTP/1.1\r\nHost: a\r\n\r\n")
        kept = send_raw(node, b"GET /status/health HTTP/1.1\r\nHost: a\r\n\r\n")
        with busy, kept:
            reply = http.client.HTTPResponse(kept)
            reply.begin()
            assert reply.read() == b"true"
            wait_until(lambda: node.metrics()["probe_waiting"] == 1)
            ports = {each.getsockname()[1] for each in (busy, kept)}
            assert ports <= client_ports(node)
            deafen(busy)
            deafen(kept)
            wait_until(lambda: not ports & client_ports(node), timeout=120, pause=0.5)
            wait_until(lambda: node.metrics()["probe_waiting"] == 0)


@pytest.mark.slow
def test_stopping_cuts_off_a_handler_that_would_never_end(build, tmp_path):
    with running_probe(build, tmp_path / "probe") as node:
        raw = send_raw(node, b"GET /wait HTTP/1.1\r\nHost: a\r\n\r\n")
        wait_until(lambda: node.metrics()["probe_waiting"] == 1)
    with raw:
        assert raw.recv(100) == b""


def test_forwarding_keeps_path_body_and_headers(build, probe, tmp_path):
    with running_probe(build, tmp_path / "front", {"FORWARD_TO": probe.url}) as front:
        reply = front.request("POST", "//forward/a%2Fb/%EC%84%9C/more?q=x%26y+z", "the body")
        assert reply.json() == {
            "first": "a/b",
            "second": "서",
            "q": "x&y z",
            "body": "the body",
            "forwarded": True,
        }
        assert (reply.headers["X-First"], reply.headers["Content-Type"]) == ("a/b", "application/json")
        assert front.request("HEAD", "/forward/a/b").status == 200


def test_a_forwarded_429_says_when_to_try_again(build, probe, tmp_path):
    busy = f"{probe.url}/fail?status=6&path="
    with running_probe(build, tmp_path / "front", {"FORWARD_TO": busy}) as front:
        reply = front.request("GET", "/forward/a/b")
        assert (reply.status, reply.headers["Retry-After"]) == (429, "1")


def test_forwarding_tells_whether_the_other_node_may_have_acted(build, tmp_path):
    port = free_port()
    with running_probe(build, tmp_path / "front", {"FORWARD_TO": f"http://127.0.0.1:{port}"}) as front:
        with socket.socket() as server:
            server.bind(("127.0.0.1", port))
            refused = front.request("POST", "/forward/a/b", "body")
            server.listen()
            with ThreadPoolExecutor(1) as pool:
                pending = pool.submit(front.request, "POST", "/forward/a/b", "body")
                with server.accept()[0] as accepted:
                    accepted.recv(10000)
        assert_error(refused, 503, f"no answer from http://127.0.0.1:{port}")
        assert (refused.headers["X-Sent"], pending.result().headers["X-Sent"]) == ("no", "yes")


def test_metrics_count_replies_in_prometheus_format(probe):
    before = probe.metrics()
    probe.request("GET", "/nothing")
    counter = 'henge_http_replies_total{code="4xx"}'
    wait_until(lambda: probe.metrics()[counter] > before[counter])
    metrics = probe.metrics()
    buckets = [
        value for name, value in metrics.items() if name.startswith("henge_http_request_seconds_bucket")
    ]
    assert buckets == sorted(buckets) and buckets[-1] == metrics["henge_http_request_seconds_count"] > 0
    assert probe.request("GET", "/metrics").text.count("# TYPE henge_http_replies_total counter") == 1


def is_closed(connection):
    with contextlib.suppress(ConnectionResetError):
        return bool(select.select([connection], [], [], 0)[0]) and connection.recv(1) == b""
    return True


def post_head(size):
    return f"POST /echo HTTP/1.1\r\nHost: a\r\nContent-Length: {size}\r\n\r\n".encode()


def test_headers_past_their_limit_are_refused(probe):
    assert probe.request("GET", "/status", headers={"X-Long": "x" * 32_000}).status == 200
    assert_error(probe.request("GET", "/status", headers={"X-Long": "x" * 33_000}), 431, "limit of 32 KiB")
    assert_error(probe.request("GET", "/status?" + "x" * 60_000), 431, "limit of 32 KiB")
    assert probe.request("GET", "/status", headers={"X-Long": "x" * 66_000}).status == 431


@pytest.mark.parametrize(
    "start",
    [b"GET /status HTTP/1.1\r\nX-Slow: ", post_head(9_000_000) + b"x" * 1_000_000],
    ids=["headers", "body"],
)
def test_a_request_that_trickles_is_cut_off(build, tmp_path, start):
    with running_probe(build, tmp_path / "probe", {"HENGE_CLIENT_TIMEOUT": "500ms"}) as node:
        with send_raw(node, start) as raw, contextlib.suppress(ConnectionError):
            wait_until(lambda: is_closed(raw) or not raw.send(b"x"), pause=0.02)
        assert "client-timeout" in node.log()
        wait_until(lambda: node.metrics()["henge_memory_used_bytes"] == 0)


def test_large_bodies_take_turns_and_a_stalled_one_makes_way(build, tmp_path):
    body = b"x" * (5 << 20)
    with running_probe(build, tmp_path / "probe", {"HENGE_MEMORY": "64M"}) as node:
        with send_raw(node, post_head(16 << 20) + body) as stalled, ThreadPoolExecutor(8) as pool:
            wait_until(lambda: node.metrics()["henge_memory_used_bytes"] > len(body))
            assert node.request("POST", "/echo", b"small").body == b"small" and not is_closed(stalled)
            assert all(pool.map(lambda _: node.request("POST", "/echo", body).body == body, range(8)))
            assert is_closed(stalled)
        assert_error(node.request("POST", "/echo", b"[" + b"{}," * 1_000_000), 413, "memory setting")


def test_a_body_that_finds_no_room_gets_429(build, tmp_path):
    settings = {"HENGE_MEMORY": "64M", "HENGE_QUEUE_WAIT": "1ms"}
    with (
        running_probe(build, tmp_path / "probe", settings) as node,
        send_raw(node, post_head(16 << 20) + b"x" * 100_000),
    ):
        wait_until(lambda: node.metrics()["henge_memory_used_bytes"] > 100_000)
        assert_error(node.request("POST", "/echo", b"x" * (5 << 20)), 429, "memory setting")


def test_at_the_limit_of_connections_an_idle_one_makes_way_and_busy_ones_do_not(build, tmp_path):
    waiting = b"GET /wait HTTP/1.1\r\nHost: a\r\n\r\n"
    with (
        running_probe(build, tmp_path / "probe", {"HENGE_MEMORY": "64M"}) as node,
        contextlib.ExitStack() as stack,
    ):
        for _ in range(255):
            stack.enter_context(send_raw(node, waiting))
        last = stack.enter_context(send_raw(node, b"GET /sta"))
        wait_until(lambda: node.request("GET", "/status").status == 200 and is_closed(last), pause=0.05)

        def is_refused():
            stack.enter_context(send_raw(node, waiting))
            return "limit of 256 connections" in node.request("GET", "/status").text

        wait_until(is_refused)
