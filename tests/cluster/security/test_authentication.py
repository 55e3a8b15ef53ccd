"""Passwords, the management of users, TLS, and what keeps web pages out."""

import json
import shutil
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Api, inline_spec, wait_until
from harness.cli import Henge
from harness.process import find_files
from harness.users import ADMIN_PASSWORD, ROW, USERS, SignedIn, password_of

AS_ADMIN = {"HENGE_ADMIN_PASSWORD": ADMIN_PASSWORD}
WITH_KEY = AS_ADMIN | {"HENGE_CLUSTER_KEY": "the key of this test cluster"}


def status_of(api):
    return api.request("GET", "/status").status


def test_only_the_right_password_is_taken(guarded):
    assert status_of(SignedIn(guarded.url, "reader")) == 200
    refusals = {
        SignedIn(guarded.url, user, password).request("GET", "/status").text
        for user, password in [
            ("reader", password_of("reader") + "x"),
            ("reader", password_of("writer")),
            ("admin", password_of("reader")),
            ("nobody", ADMIN_PASSWORD),
            ("", ADMIN_PASSWORD),
        ]
    }
    assert [json.loads(text)["errorMessage"] for text in refusals] == ["the user or the password is wrong"]
    for header in ["Basic", "Basic ", "Basic !", "Basic cmVhZGVy", "Basic YQA6Yg==", "Bearer x"]:
        assert guarded.request("GET", "/status", headers={"Authorization": header}).status == 401


def test_many_clients_may_sign_in_at_once(guarded):
    user = SignedIn(guarded.url, "admin").add_user("crowd")
    with ThreadPoolExecutor(100) as pool:
        assert set(pool.map(status_of, [user] * 200)) == {200}


def test_a_change_is_in_force_on_every_node_when_the_command_returns(guarded, build, tmp_path):
    henge = Henge(build, guarded.url, tmp_path)

    def users(*arguments, env=AS_ADMIN, **options):
        return henge("users", "--format=json", *arguments, env=env, **options)

    def statuses(password, path="/status"):
        urls = [guarded.node(name).url for name in ("broker", "coordinator")]
        return {SignedIn(url, "ann", password).request("GET", path).status for url in urls}

    table, as_ann = "/henge/v1/datasources/open", {"HENGE_USER": "ann", "HENGE_PASSWORD": "first one"}
    assert "at least 8" in users("add", "ann", input="short\n", code=2).stderr
    users("add", "ann", "--read", "a*", "--lookup", "*", input="first one\r\n")
    assert "exists" in users("add", "ann", input="first one", code=4).stderr
    assert statuses("first one", table) == {403}
    users("grant", "ann", "--read", "open", "--read", "a*")
    listed = {"name": "ann", "admin": False, "read": "a*, open", "write": "", "lookups": "*"}
    assert listed in json.loads(users().stdout) and statuses("first one", table) == {200}
    assert "no pattern" in users("revoke", "ann", "--write", "open", code=2).stderr
    users("revoke", "ann", "--read", "open")
    assert statuses("first one", table) == {403}

    assert "only an admin" in users("grant", "ann", "--admin", env=as_ann, code=5).stderr
    users("password", "ann", env=as_ann, input="second one")
    assert (statuses("first one"), statuses("second one")) == ({401}, {200})
    users("remove", "ann")
    assert statuses("second one") == {401}
    users("add", "ann", "--admin", input="third one")
    assert (statuses("second one"), statuses("third one", USERS)) == ({401}, {200})
    assert "HENGE_USER" in users(env={}, code=5).stderr


def test_mistakes_in_a_user_are_refused(guarded, cluster):
    admin, good = SignedIn(guarded.url, "admin"), {"password": "long enough"}
    for name, body in [
        ("admin", good),
        ("a:b", good),
        ("a%0Ab", good),
        ("bob", {}),
        ("bob", good | {"hash": "x"}),
        ("bob", good | {"reads": ["x"]}),
        ("bob", good | {"read": [""]}),
        ("bob", '{"password": long enough}'),
    ]:
        reply = admin.request("PUT", f"{USERS}/{name}", body)
        assert reply.status == 400 and "long" not in reply.text, (name, body)
    assert "authentication is off" in cluster.request("PUT", f"{USERS}/bob", good).text


def test_no_password_is_stored_logged_or_shown(guarded):
    assert status_of(SignedIn(guarded.url, password_of("reader"), "reader")) == 401
    assert "argon2" not in SignedIn(guarded.url, "admin").request("GET", USERS).text
    files = [path for folder in ("redis", "deep", "logs") for path in find_files(guarded.dir / folder, "**")]
    kept = b"".join(path.read_bytes() for path in files if path.is_file())
    assert b"$argon2id$" in kept
    assert not any(password_of(user).encode() in kept for user in ("admin", "reader", "writer"))


def test_a_node_without_the_password_answers_no_forwarded_request(nodes):
    nodes.start("coordinator")
    broker = nodes.start("broker", env=WITH_KEY)
    reply = SignedIn(broker.url, "admin").request("GET", "/druid/coordinator/v1/datasources")
    assert reply.status == 503 and "admin-password" in reply.text


@pytest.mark.parametrize("role", ["coordinator", "historical", "broker"])
def test_authentication_needs_a_cluster_key_on_loopback_too(nodes, role):
    node = nodes.add(role, env=AS_ADMIN)
    node.spawn()
    assert node.wait() == 2 and "admin-password needs a cluster-key" in node.log()


@pytest.mark.parametrize("command", [["henge", "up"], ["henge-overlord"]], ids=["up", "node"])
def test_passwords_beyond_loopback_need_tls_or_consent(build, tmp_path, command):
    result = build.run(*command, "--listen=0.0.0.0", "--port=0", env=AS_ADMIN, cwd=tmp_path)
    assert result.returncode == 2 and "without TLS" in result.stderr and "--allow-plain-http" in result.stderr


def test_a_weak_admin_password_stops_a_node(build, tmp_path):
    (tmp_path / "empty").write_text("\n")
    result = build.run("henge-broker", "--port=0", "--admin-password-file", tmp_path / "empty", cwd=tmp_path)
    assert result.returncode == 2 and "admin-password" in result.stderr


def test_a_node_on_loopback_answers_only_to_local_names(cluster, guarded, nodes):
    def status(api, host):
        return api.request("GET", "/status", headers={"Host": host}).status

    for host in ["localhost:1", "LOCALHOST", "a.localhost:1", "127.0.0.1:1", "[::1]:1", "192.0.2.1"]:
        assert status(cluster, host) == 200, host
    for host in ["other.example", "localhost.other.example:1", "127.0.0.1.other.example"]:
        assert status(cluster, host) == 403, host
    assert status(SignedIn(guarded.url, "reader"), "other.example") == 200
    named = nodes.start("broker", ready=False, server_names="*.proxy.example")
    assert (status(named, "henge.proxy.example"), status(named, "other.example")) == (200, 403)


def test_a_remembered_password_is_no_use_to_another_site(guarded):
    reader, body = SignedIn(guarded.url, "reader"), {"query": "SELECT 1"}
    assert reader.request("POST", "/druid/v2/sql", body, {"Origin": "http://other.example"}).status == 403
    assert reader.request("POST", "/druid/v2/sql", body, {"Origin": guarded.url}).status == 200


def test_the_console_works_for_a_reader(guarded, browser):
    browser.open(Api(guarded.url.replace("://", "://reader:reader's%20password@")), "datasources")
    browser.find("main a", "open").click()
    browser.find("h1", "open")
    browser.open(guarded, "tasks")
    browser.find("main a", "load-open")
    assert "secret" not in browser.texts("main")[0]


@pytest.fixture
def certificate(need, tmp_path):
    """certificate("a", "IP:127.0.0.1") gives the settings for a new key that signs itself."""
    need(shutil.which("openssl"), "openssl")

    def make(name, valid_for):
        files = {"tls_certificate": tmp_path / f"{name}.pem", "tls_key": tmp_path / f"{name}.key"}
        command = [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
        ]
        command += ["-subj", f"/CN={name}", "-addext", f"subjectAltName={valid_for}"]
        command += ["-out", files["tls_certificate"], "-keyout", files["tls_key"]]
        subprocess.run(command, check=True, capture_output=True)
        return files

    return make


def test_a_cluster_with_one_certificate_speaks_tls_throughout(up, build, certificate, tmp_path):
    files = certificate("a", "DNS:localhost")  # not the address by which the nodes call each other
    url = up(env=AS_ADMIN, **files).url
    named = url.replace("127.0.0.1", "localhost")
    admin = SignedIn(named, "admin", tls=ssl.create_default_context(cafile=files["tls_certificate"]))
    writer = admin.add_user("writer", write=["*"])
    writer.load(inline_spec("t", [ROW]))
    writer.sql("INSERT INTO t SELECT * FROM t PARTITIONED BY DAY")
    assert url.startswith("https://") and writer.get("/druid/coordinator/v1/datasources") == ["t"]
    servers = admin.sql("SELECT plaintext_port, tls_port > 0 AS tls FROM sys.servers")
    assert servers == [{"plaintext_port": -1, "tls": True}] * 4
    with pytest.raises(OSError):
        status_of(Api(url))

    henge = Henge(build, named, tmp_path)
    henge.env |= AS_ADMIN
    assert "certificate" in henge("status", code=2).stderr
    assert "starts with https://" in henge("status", "--url", named.replace("https", "http"), code=3).stderr
    henge.env["HENGE_TLS_CA"] = str(files["tls_certificate"])
    henge("load", henge.write("u.csv", "ts,n\n2024-03-01,5\n"))
    assert henge.rows("SELECT SUM(t.n + u.n) AS n FROM t, u") == [{"n": 12}]
    henge("verify")


def test_a_node_calls_only_nodes_that_it_trusts(nodes, certificate, tmp_path):
    first, second = certificate("a", "IP:127.0.0.1"), certificate("b", "IP:127.0.0.1")

    def started(role, files, **settings):
        node = nodes.add(role, env=WITH_KEY, **files, **settings)
        node.spawn()
        node.wait_for_line("listening")
        trust = ssl.create_default_context(cafile=files["tls_certificate"])
        api = SignedIn(node.url.replace("http", "https"), "admin", tls=trust)
        wait_until(api.is_ready, f"the {role} to be ready")
        return api

    def ask(broker):
        return broker.request("GET", "/druid/coordinator/v1/datasources")

    started("coordinator", first)
    assert ask(started("broker", second, tls_ca=first["tls_certificate"])).status == 200
    assert "certificate" in ask(started("broker", second, tls_ca=second["tls_certificate"])).text
    assert "public key" in ask(started("broker", second)).text
    mixed = [f"--tls-certificate={first['tls_certificate']}", f"--tls-key={second['tls_key']}"]
    result = nodes.build.run("henge-broker", "--port=0", *mixed, cwd=tmp_path)
    assert result.returncode == 2 and "do not match" in result.stderr


def test_a_password_is_typed_twice_and_not_shown(guarded, build, tmp_path):
    henge = Henge(build, guarded.url, tmp_path)
    henge.env |= AS_ADMIN
    with henge.on_terminal("users", "add", "typist") as terminal:
        for prompt in ("New password:", "Once more:"):
            terminal.expect(prompt)
            terminal.type("typed words\n")
    assert "typed words" not in terminal.screen
    assert status_of(SignedIn(guarded.url, "typist", "typed words")) == 200


@pytest.mark.slow
def test_users_outlast_an_outage_and_the_loss_of_redis(by_hand):
    nodes = by_hand(env=WITH_KEY)
    coordinator, broker = nodes.start("coordinator"), nodes.start("broker")
    admin = SignedIn(broker.url, "admin")
    kept, removed = admin.add_user("kept", read=["*"]), admin.add_user("removed")
    assert status_of(removed) == 200
    assert admin.request("DELETE", f"{USERS}/removed").status == 200
    assert kept.sql("SELECT 1 AS n") == [{"n": 1}]

    nodes.redis.kill()
    assert kept.sql("SELECT 1 AS n", context={"allowStale": True}) == [{"n": 1}]
    assert status_of(SignedIn(broker.url, "kept", "another password")) == 401
    assert status_of(removed) == 401
    assert status_of(SignedIn(coordinator.url, "kept")) == 503

    nodes.redis.start().command_output("FLUSHALL")
    wait_until(lambda: "henge recover" in coordinator.request("GET", "/status/ready").text, "the halt")
    admin.post("/druid/coordinator/v1/recover")
    assert [user["name"] for user in admin.get(USERS)] == ["admin", "kept"]
    assert (status_of(kept), status_of(removed)) == (200, 401)
