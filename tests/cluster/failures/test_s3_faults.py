"""How the S3 client meets the failures that a real server cannot be made to show on demand."""

import base64
import contextlib
import hashlib
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import free_port
from harness.process import environment

OK, INVALID, UNAVAILABLE, IO = 0, 1, 7, 12


def failure(status, code):
    return status, f"<Error><Code>{code}</Code><Message>m</Message></Error>".encode()


def page(keys, token=None):
    entries = "".join(f"<Contents><Key>{key}</Key><Size>1</Size></Contents>" for key in keys)
    more = f"<IsTruncated>true</IsTruncated><NextContinuationToken>{token}</NextContinuationToken>"
    return 200, f"<ListBucketResult>{entries}{more if token else ''}</ListBucketResult>".encode()


class Scripted(BaseHTTPRequestHandler):
    """Gives the server's replies in turn, and the last one for ever: (status, body[, headers])."""

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((f"{self.command} {self.path}", self.headers, body))
        status, reply, *headers = self.server.replies[
            min(len(self.server.seen), len(self.server.replies)) - 1
        ]
        self.send_response(status)
        for name, value in ({"Content-Length": len(reply), "ETag": '"tag"'} | dict(*headers)).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_PUT = do_POST = do_DELETE = respond

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(replies, address=("127.0.0.1", 0), handler=Scripted, tls=None):
    with ThreadingHTTPServer(address, handler) as server:
        server.replies, server.seen = replies, []
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def against(build):
    def run(replies, *call, env=None, tls=None):
        with serving(replies, tls=tls) as server:
            endpoint = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/"
            variables = {"AWS_ENDPOINT_URL": endpoint, "RETRY_MS": "1"} | (env or {})
            return build.run("probe_store", "logs", *call, env=variables), server.seen

    return run


def test_a_put_is_repeated_with_its_whole_body_and_checksum(against):
    keys = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_SESSION_TOKEN": "token"}
    replies = [failure(503, "SlowDown"), failure(400, "RequestTimeout"), (200, b"")]
    result, seen = against(replies, "put", "a.json", env=keys)
    assert (result.returncode, len(seen)) == (OK, 3)
    for line, headers, body in seen:
        assert (line, body) == ("PUT /logs/a.json", b"a.json")
        assert base64.b64decode(headers["Content-MD5"]) == hashlib.md5(body).digest()
        assert (
            headers["x-amz-security-token"] == "token" and "x-amz-security-token" in headers["Authorization"]
        )


def test_retries_end_and_a_refusal_is_not_repeated(against):
    result, _ = against([failure(500, "InternalError")], "get", "a")
    assert result.returncode == UNAVAILABLE and "500 InternalError" in result.stderr
    result, seen = against([failure(403, "RequestTimeTooSkewed")], "get", "a")
    assert (result.returncode, len(seen)) == (INVALID, 1) and "clock" in result.stderr
    assert "Authorization" not in seen[0][1]
    result, seen = against([(500, bytes(17 << 20))], "get", "a")
    assert len(seen) == 1 and "longer than 16 MiB" in result.stderr


def moved_to(region):
    return *failure(301, "PermanentRedirect"), {"x-amz-bucket-region": region}


def test_the_buckets_region_is_learnt_once_and_no_location_is_followed(against):
    def regions(*replies):
        keys = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret"}
        result, seen = against(replies, "put", "a", "b", env=keys)
        assert {line for line, _, _ in seen} <= {"PUT /logs/a", "PUT /logs/b"}
        return result.returncode, [headers["Authorization"].split("/")[2] for _, headers, _ in seen]

    malformed = 400, b"<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region></Error>"
    for refusal in moved_to("eu-west-1"), malformed:
        assert regions(refusal, (200, b"")) == (OK, ["us-east-1", "eu-west-1", "eu-west-1"])
    assert regions(moved_to("eu-west-1"), moved_to("eu-west-2")) == (INVALID, ["us-east-1", "eu-west-1"])
    assert regions(moved_to("not.a.region")) == (INVALID, ["us-east-1"])
    temporary = *failure(307, "TemporaryRedirect"), {"Location": "/elsewhere"}
    assert regions(temporary, (200, b"")) == (OK, ["us-east-1"] * 3)


def test_a_download_that_breaks_off_starts_afresh(against, tmp_path):
    replies = [(200, b"broken and longer", {"Content-Length": 100}), (200, b"whole")]
    assert against(replies, "get", "a")[0].stdout == "whole"
    assert against([replies[0], (200, b"")], "get", "a")[0].stdout == ""
    against(replies, "get-file", "a", tmp_path / "out")
    assert (tmp_path / "out").read_text() == "whole"
    assert against(replies[:1], "get-file", "a", tmp_path / "never")[0].returncode == UNAVAILABLE
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_server_that_ignores_a_range_is_caught(against):
    for body in (b"0123456789", b"01"):
        assert against([(200, body)], "range", "a", 4, 2)[0].returncode == IO
    assert against([(206, b"01", {"Content-Range": "bytes 0-1/10"})], "range", "a", 4, 2)[0].returncode == IO
    result, seen = against([(206, b"45", {"Content-Range": "bytes 4-5/10"})], "range", "a", 4, 2)
    assert (result.stdout, seen[0][1]["Accept-Encoding"]) == ("45", "identity")


def test_a_listing_goes_on_after_an_empty_page_and_never_ends_early(against):
    result, seen = against([page(["a"], "t+1="), page([], "t2"), page(["b/", "b/c"])], "list", "")
    assert result.stdout == "1 0 a\0" + "1 0 b/c\0"
    assert "continuation-token=t%2B1%3D&" in seen[1][0]
    for damaged in [(200, b"<html/>"), page(["a"], "for ever")]:
        assert against([damaged], "list", "")[0].returncode == IO
    for unfinished in [(200, b""), (200, page(["a"])[1][:-5]), failure(200, "InternalError")]:
        assert against([unfinished, page(["b"])], "list", "")[0].stdout == "1 0 b\0"
        assert against([unfinished], "list", "")[0].returncode == UNAVAILABLE


def test_an_upload_counts_only_once_its_completion_succeeds(against, tmp_path):
    (tmp_path / "large").write_bytes(bytes((16 << 20) + 1))
    begun = [(200, b"<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>")]
    begun += [(200, b"")] * 2
    done = (200, b"  \n<?xml version='1.0'?><CompleteMultipartUploadResult/>")

    for unfinished in failure(200, "InternalError"), (200, b"   "):
        result, seen = against([*begun, unfinished, done], "put-file", "a", tmp_path / "large")
        assert (result.returncode, len(seen)) == (OK, 5)
    result, seen = against([*begun, failure(200, "InternalError")], "put-file", "a", tmp_path / "large")
    assert (result.returncode, seen[-1][0]) == (UNAVAILABLE, "DELETE /logs/a?uploadId=u")
    forgotten = [failure(404, "NoSuchUpload")] * 2
    assert (
        against([*begun, *forgotten, *begun, done], "put-file", "a", tmp_path / "large")[0].returncode == OK
    )


@pytest.mark.slow
@pytest.mark.parametrize(("pauses", "request_count"), [([8] * 6, 1), ([45], 2)], ids=["slow", "silent"])
def test_a_reply_that_is_kept_alive_is_awaited_and_a_silent_one_is_not(build, pauses, request_count):
    class Slow(Scripted):
        def do_GET(self):
            self.server.seen.append(self.path)
            self.send_response(200)
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                for seconds in pauses if len(self.server.seen) == 1 else []:
                    time.sleep(seconds)
                    self.wfile.write(b" ")
                self.wfile.write(page(["a"])[1])

    with serving([], handler=Slow) as server:
        variables = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}", "RETRY_MS": "1"}
        assert build.run("probe_store", "logs", "list", "", env=variables).stdout == "1 0 a\0"
        assert len(server.seen) == request_count


def test_a_certificate_must_be_trusted(against, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    result, seen = against([(200, b"whole")], "get", "a", tls=tls)
    assert (result.returncode, seen) == (INVALID, []) and "certificate" in result.stderr
    result, _ = against([(200, b"whole")], "get", "a", tls=tls, env={"AWS_CA_BUNDLE": str(certificate)})
    assert result.stdout == "whole"


def test_a_server_that_moves_to_another_address_is_found_again(build, need, tmp_path):
    need(subprocess.run(["unshare", "-rm", "true"]).returncode == 0, "user namespaces")
    hosts, port = tmp_path / "hosts", free_port()
    hosts.write_text("127.0.0.1 store.test\n")

    class Leaving(Scripted):
        def do_GET(self):
            hosts.write_text("127.0.0.2 store.test\n")
            self.respond()

    with (
        serving([failure(503, "SlowDown")], ("127.0.0.1", port), Leaving),
        serving([(200, b"found")], ("127.0.0.2", port)),
    ):
        script = 'mount --bind "$0" /etc/hosts && exec "$1" logs get a'
        command = ["unshare", "-rm", "sh", "-c", script, hosts, build.program("probe_store")]
        env = environment({"AWS_ENDPOINT_URL": f"http://store.test:{port}", "RETRY_MS": "1", "no_proxy": "*"})
        assert subprocess.run(command, env=env, capture_output=True).stdout == b"found"
