"""Every route of every node, tried by every kind of caller. A new route needs a row here."""

import re

import pytest

from harness import Api
from harness.users import ROW, SignedIn

CALLERS = ["anonymous", "outsider", "reader", "writer", "admin"]

# Who gets past the gatekeeper. The outsider may write only another datasource than the one that is asked for.
ANYONE = set(CALLERS)
USER = ANYONE - {"anonymous"}
READ = {"reader", "writer", "admin"}
WRITE = {"writer", "admin"}
LOADER = WRITE | {"outsider"}
ADMIN = {"admin"}

# C/ and I/ stand for the coordinator's and the overlord's prefix, and * for any method.
PERMITS = [
    (
        ANYONE,
        """GET /status/health /status/ready /druid/broker/v1/readiness /druid/historical/v1/readiness
        GET C/isLeader I/isLeader""",
    ),
    (
        USER,
        """GET /status /metrics /henge/v1/me /druid/broker/v1/loadstatus /druid/v2/datasources
        POST /druid/v2 /druid/v2/sql /druid/v2/sql/{api} /druid/v2/...
        DELETE /druid/v2/{id} /druid/v2/sql/{id}
        * /druid/v2/sql/avatica/... /druid/v2/sql/avatica-protobuf/... I/supervisor/...
        * /druid/indexer/... /druid/coordinator/...
        GET /henge/v1/... /henge/v1/datasources
        GET C/leader C/datasources C/intervals C/intervals/{interval}
        GET C/metadata/segments C/metadata/datasources
        GET I/leader I/tasks I/runningTasks I/pendingTasks I/waitingTasks I/completeTasks
        POST I/taskStatus""",
    ),
    (
        READ,
        """GET /druid/v2/datasources/{name} /druid/v1/lookups/introspect/{name}
        GET /druid/v1/lookups/introspect/{name}/keys /druid/v1/lookups/introspect/{name}/values
        GET /henge/v1/datasources/{datasource} /henge/v1/datasources/{datasource}/chunks/{chunk}
        GET C/datasources/{datasource} C/datasources/{datasource}/tiers C/datasources/{datasource}/history
        GET C/datasources/{datasource}/intervals C/datasources/{datasource}/intervals/{interval}
        GET C/datasources/{datasource}/intervals/{interval}/serverview C/datasources/{datasource}/loadstatus
        GET C/datasources/{datasource}/segments C/datasources/{datasource}/segments/{id}
        GET C/metadata/datasources/{datasource} C/metadata/datasources/{datasource}/segments
        GET C/metadata/datasources/{datasource}/segments/{id}
        GET C/metadata/datasources/{datasource}/unusedSegments
        POST C/metadata/datasources/{datasource}/segments
        GET C/rules/{datasource} C/rules/{datasource}/history
        GET C/config/compaction/{datasource} C/config/compaction/{datasource}/history
        GET I/task/{id} I/task/{id}/status I/task/{id}/reports I/task/{id}/log""",
    ),
    (
        WRITE,
        """POST C/datasources/{datasource} C/datasources/{datasource}/segments/{id}
        POST C/datasources/{datasource}/markUsed C/datasources/{datasource}/markUnused
        DELETE C/datasources/{datasource} C/datasources/{datasource}/segments/{id}
        POST I/datasources/{datasource} I/datasources/{datasource}/segments/{id}
        POST I/datasources/{datasource}/markUsed I/datasources/{datasource}/markUnused
        DELETE I/datasources/{datasource} I/datasources/{datasource}/segments/{id}
        DELETE C/datasources/{datasource}/intervals/{interval}
        POST C/datasources/{datasource}/undo C/rules/{datasource}
        POST I/datasources/{datasource}/shutdownAllTasks I/task/{id}/shutdown""",
    ),
    (
        LOADER,
        """POST I/task I/sampler I/suggest I/uploads /druid/v2/sql/task
        DELETE I/uploads/{id}""",
    ),
    (
        ADMIN,
        """GET /status/routes /henge/v1/users /henge/v1/servers /henge/v1/files/{key}
        PUT /henge/v1/users/{name}
        DELETE /henge/v1/users/{name}
        POST /henge/v1/users/{name}/grant /henge/v1/users/{name}/revoke /henge/v1/users/{name}/password
        GET C/servers C/servers/{host} C/servers/{host}/segments C/loadstatus C/loadqueue
        GET C/rules C/rules/history
        GET C/lookups/config C/lookups/config/all C/lookups/config/{tier} C/lookups/config/{tier}/{name}
        POST C/lookups/config C/lookups/config/{tier}/{name} C/lookups/...
        DELETE C/lookups/config/{tier} C/lookups/config/{tier}/{name}
        GET C/lookups/status C/lookups/status/{tier} C/lookups/status/{tier}/{name}
        GET C/lookups/nodeStatus C/lookups/nodeStatus/{tier} C/lookups/nodeStatus/{tier}/{host}
        GET C/config/compaction C/compaction/status C/compaction/progress
        POST C/config/compaction C/config/compaction/taskslots C/verify C/recover
        DELETE C/config/compaction/{datasource}""",
    ),
]
PREFIXES = {"C": "/druid/coordinator/v1", "I": "/druid/indexer/v1"}
TABLE = {
    (line.split()[0], PREFIXES.get(path[0], "/") + path[1:]): admitted
    for admitted, lines in PERMITS
    for line in lines.splitlines()
    for path in line.split()[1:]
}
CONSOLE_FILE = re.compile(r"/|/console/.*")
NODES = ["broker", "coordinator", "overlord", "historical-1"]


def routes_of(guarded, node):
    listed = SignedIn(guarded.node(node).url, "admin").get("/status/routes")
    return [(route["method"] or "*", route["path"]) for route in listed]


def example_of(method, path):
    """A path that it matches. Those that change something name nothing that other tests use."""
    names = {
        "{datasource}": "open" if method == "GET" or "/metadata/" in path else "new_nothing",
        "/task/{id}": "/task/load-open",
        "datasources/{name}": "datasources/open",
        "introspect/{name}": "introspect/public",
        "...": "nothing",
    }
    for part, name in names.items():
        path = path.replace(part, name)
    return re.sub(r"\{\w+\}", "nothing", path)


def outcome(url, caller, method, path):
    api = Api(url) if caller == "anonymous" else SignedIn(url, caller)
    method = "GET" if method == "*" else method
    status = api.request(method, example_of(method, path), None if method == "GET" else "{").status
    return status if status in (401, 403) or status > 501 else "admitted"


def expected(caller, admitted):
    return "admitted" if caller in admitted else 401 if caller == "anonymous" else 403


def test_the_table_lists_exactly_the_routes_of_the_nodes(guarded):
    served = {route for node in NODES for route in routes_of(guarded, node)}
    assert {route for route in served if not CONSOLE_FILE.fullmatch(route[1])} == set(TABLE)


@pytest.mark.parametrize("node", NODES)
def test_each_route_admits_only_those_it_should(guarded, node):
    url = guarded.node(node).url
    wrong = [
        (*route, caller, got)
        for route in routes_of(guarded, node)
        for caller in CALLERS
        if (got := outcome(url, caller, *route))
        != expected(caller, USER if CONSOLE_FILE.fullmatch(route[1]) else TABLE[route])
    ]
    assert wrong == []


def test_the_broker_forwards_no_more_than_a_node_would_admit(guarded):
    wrong = [
        (*route, caller, got)
        for route in routes_of(guarded, "coordinator") + routes_of(guarded, "overlord")
        if TABLE.get(route, ANYONE) != ANYONE
        for caller in CALLERS[:-1]
        if (got := outcome(guarded.url, caller, *route)) != expected(caller, TABLE[route])
    ]
    assert wrong == []
    assert SignedIn(guarded.url, "reader").sql("SELECT k, n FROM open") == [{"k": ROW["k"], "n": ROW["n"]}]


def test_a_stranger_learns_nothing_from_a_path_that_is_not_served(guarded):
    reply = guarded.request("GET", "/nothing")
    assert reply.status == 401 and reply.headers["WWW-Authenticate"].startswith("Basic ")
    assert SignedIn(guarded.url, "reader").request("GET", "/nothing").status == 404
