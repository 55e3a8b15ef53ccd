"""The fixtures of the cluster tests. Each fails its test if a process crashed or logged a sanitizer report.

pytest tests/cluster [--build FOLDER] [--full] [--require-all] [-k PATTERN]
"""

import contextlib
import importlib.util
import itertools
import os
import re
from collections import Counter

import pytest

from harness import REPOSITORY, Build, Cluster, Nodes, Seaweed
from harness.browser import Browser, can_run_browser
from harness.cli import Henge
from harness.compose import COMPOSE, build_image, can_build_images, docker
from harness.disks import Disks, can_mount
from harness.scenes import Scene
from harness.seaweed import find_weed
from harness.users import ADMIN_PASSWORD, populate


def pytest_addoption(parser):
    parser.addoption("--build", default=REPOSITORY / "build", help="the build folder to test")
    parser.addoption("--full", action="store_true", help="also run the slow tests")
    parser.addoption("--require-all", action="store_true", help="fail a test whose tools are missing")


def pytest_configure(config):
    if "thread" in Build(config.getoption("--build")).sanitizers:
        os.environ.setdefault("TEST_SLOWDOWN", "5")


def uses_s3(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else []
    return "s3" in item.fixturenames or "s3" in parameters


@pytest.hookimpl(trylast=True)
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    # A file's tests share its fixtures, and so a worker, unless they are marked as apart.
    for item in items:
        if not item.get_closest_marker("apart"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    unwanted = set() if config.getoption("--full") else {"slow"}
    if Build(config.getoption("--build")).sanitizers:
        unwanted.add("unsanitized")
    dropped = [item for item in items if unwanted & {mark.name for mark in item.iter_markers()}]
    config.hook.pytest_deselected(items=dropped)
    # SeaweedFS holds back writes for its first 15 seconds, which pass while the other tests run.
    items[:] = sorted((item for item in items if item not in dropped), key=uses_s3)


def fail_on(crashes):
    if crashes:
        pytest.fail("\n\n".join(crashes), pytrace=False)


@pytest.fixture(scope="session")
def build(pytestconfig):
    return Build(pytestconfig.getoption("--build"))


@pytest.fixture(scope="session", autouse=True)
def race_reports(tmp_path_factory):
    """race_reports() takes those of ThreadSanitizer. A process outlives a race and may be a task's, whose
    log no test reads, so they all report to one folder."""
    folder = tmp_path_factory.mktemp("races")
    os.environ["TSAN_OPTIONS"] = f"{os.environ.get('TSAN_OPTIONS', '')} log_path={folder}/report"
    taken_bytes = Counter()

    def take():
        reports = {path: path.read_bytes()[taken_bytes[path] :] for path in folder.iterdir()}
        taken_bytes.update({path: len(text) for path, text in reports.items()})
        return [f"{path}:\n{text[:20000].decode(errors='replace')}" for path, text in reports.items() if text]

    yield take
    fail_on(take())


@pytest.fixture(autouse=True)
def without_races(race_reports):
    yield
    fail_on(race_reports())


@pytest.fixture(scope="session")
def need(pytestconfig):
    """need(found, "what") leaves the test out unless `found`, or with --require-all fails it."""

    def check(found, what):
        if not found:
            (pytest.fail if pytestconfig.getoption("--require-all") else pytest.skip)(f"needs {what}")

    return check


@pytest.fixture
def start(build, tmp_path):
    """Makes a harness object in a folder of its own, and closes it after the test."""
    made, numbers = [], itertools.count(1)

    def make(kind, **options):
        made.append(kind(build, tmp_path / str(next(numbers)), **options))
        return made[-1]

    yield make
    fail_on([crash for each in reversed(made) for crash in each.close()])


@pytest.fixture
def up(start):
    """up(historicals=3, allow_local=[folder], env={...}) starts a Cluster for this test alone."""
    return lambda **settings: start(Cluster, **settings).start()


@pytest.fixture
def by_hand(start):
    """by_hand(env={...}, redis_config={...}, SETTING=value) gives Nodes, of which only Redis runs so far."""
    return lambda **options: start(Nodes, **options)


@pytest.fixture
def nodes(by_hand):
    return by_hand()


@pytest.fixture
def disks(start, need):
    need(can_mount(), "the right to make user and mount namespaces")
    return start(Disks)


@pytest.fixture
def stage(by_hand):
    """stage(historicals=2, SETTING=value) gives a Scene whose nodes are all ready."""

    def make(historicals=1, **settings):
        # As variables, which a node ignores if they are for another role.
        variables = {f"HENGE_{name.upper()}": str(value) for name, value in settings.items()}
        return Scene(by_hand(env=variables), historicals)

    return make


@pytest.fixture(scope="session")
def session_cluster(build, tmp_path_factory):
    readable = [tmp_path_factory.getbasetemp()]
    shared = Cluster(
        build, tmp_path_factory.mktemp("shared"), historicals=2, replicas=1, allow_local=readable
    )
    yield shared.start()
    fail_on(shared.close())


@pytest.fixture
def cluster(session_cluster):
    """A Cluster with two historicals and one replica, shared by the tests that harm no process.
    It may read `tmp_path`. Use `datasource` for a name."""
    known = len(session_cluster.crashes())
    yield session_cluster
    fail_on(session_cluster.crashes()[known:])


@pytest.fixture
def henge(build, cluster, tmp_path):
    """henge("sql", "SELECT 1", code=0) runs the command in `tmp_path`, against the shared cluster."""
    return Henge(build, cluster.url, tmp_path)


_datasource_numbers = itertools.count(1)


@pytest.fixture
def datasource(request):
    """A name that no other test uses."""
    return re.sub(r"\W+", "_", request.node.name, flags=re.ASCII)[5:60] + f"_{next(_datasource_numbers)}"


@pytest.fixture(scope="session", autouse=True)
def early_seaweed(request, tmp_path_factory):
    wanted = find_weed() and any(map(uses_s3, request.session.items))
    server = Seaweed(tmp_path_factory.mktemp("seaweed")) if wanted else None
    if server:
        server.spawn()
    yield server
    if server:
        server.kill()


@pytest.fixture(scope="session")
def s3(need, early_seaweed):
    """A shared Seaweed: up(deep_storage=s3.new_location(), env=s3.variables).
    A test may also ask for it at run time if one of its parameters is "s3"."""
    need(early_seaweed, "SeaweedFS (`weed` on the path, or micromamba to install it)")
    return early_seaweed.wait_until_ready()


@pytest.fixture(scope="session")
def image(build, need):
    """The name of a Docker image with the programs under test."""
    need(can_build_images(), "Docker, root and micromamba")
    need(all(tool.exists() for tool in COMPOSE.values()), "Compose 1.29 from Debian and 2 from conda-forge")
    name = build_image(build)
    yield name
    docker("rmi", "--force", name)


@pytest.fixture(scope="module")
def chromium(need, tmp_path_factory):
    need(can_run_browser(), "chromium, chromium-driver and python3-selenium from Debian")
    with contextlib.closing(Browser(tmp_path_factory.mktemp("chromium"))) as shared:
        yield shared


@pytest.fixture
def browser(chromium):
    """A Browser. An exception in a page, or a breach of its security policy, fails the test."""
    yield chromium
    fail_on(chromium.reset())


@pytest.fixture(scope="session")
def pa(need):
    """The module pyarrow."""
    need(importlib.util.find_spec("pyarrow"), "pyarrow from PyPI")
    return importlib.import_module("pyarrow")


@pytest.fixture(scope="session")
def to_parquet(pa):
    """to_parquet(table, **options) gives the bytes that pyarrow's write_table writes."""

    def write(table, **options):
        sink = pa.BufferOutputStream()
        importlib.import_module("pyarrow.parquet").write_table(table, sink, **options)
        return sink.getvalue().to_pybytes()

    return write


@pytest.fixture(scope="session")
def guarded(build, tmp_path_factory):
    """A shared Cluster with authentication, and what harness.users.populate adds."""
    shared = Cluster(build, tmp_path_factory.mktemp("guarded"), env={"HENGE_ADMIN_PASSWORD": ADMIN_PASSWORD})
    populate(shared.start().url)
    yield shared
    fail_on(shared.close())
