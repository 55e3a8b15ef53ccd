"""The console with a million rows and with 100,000 segments. With -s, each step prints how long it took, and
the longest time for which the page could not answer the user."""

import contextlib
import json
import shutil
import tempfile
import time

import pytest

from harness import Cluster
from harness.api import task_spec

pytestmark = pytest.mark.unsanitized

WATCH = """
    window.stalls = [0];
    new PerformanceObserver((list) => stalls.push(...list.getEntries().map((each) => each.duration)))
        .observe({type: "longtask"});"""


def load_counting(cluster, datasource, folder, count, step_seconds, granularity):
    """Row n has the time n * step_seconds after the start of 2010."""
    path = folder / "counting.csv"
    path.write_text("ts,n\n" + "".join(f"{1262304000 + n * step_seconds},{n}\n" for n in range(count)))
    source = {"type": "local", "files": [str(path)]}
    spec = task_spec(datasource, source, {"n": "long"}, timestamp=("ts", "posix"), granularity=granularity)
    spec["spec"]["ioConfig"]["inputFormat"] = {"type": "csv", "findColumnsFromHeader": True}
    cluster.load(spec, timeout=900)


@contextlib.contextmanager
def measured(browser, step):
    browser.run("stalls.length = 1")
    start = time.monotonic()
    yield
    stall_ms = browser.run("return Math.max(...stalls)")
    print(f"{step}: {time.monotonic() - start:.2f} s, longest stall {stall_ms:.0f} ms")


@pytest.fixture
def million(browser, cluster, datasource, tmp_path):
    load_counting(cluster, datasource, tmp_path, 1_000_000, 1, "MONTH")
    browser.open(cluster, "query")
    browser.run(WATCH)
    with measured(browser, "Fetching a million rows"):
        browser.query(f"SELECT n, __time FROM {datasource} ORDER BY __time", "1,000,000 rows in")
    return datasource


def test_a_million_rows_are_all_there_and_few_are_in_the_page(browser, million):
    browser.click("0", "[role=gridcell]")
    with measured(browser, "Going to the last row"):
        browser.press("CONTROL+END")
        browser.expect("#active-cell", ["999999"])
    browser.run("const grid = arguments[0]; grid.scrollTop = grid.scrollHeight / 2", browser.find(".grid"))
    browser.wait(lambda: abs(int(browser.grid()[0][0]) - 500_000) < 100, "the middle rows")
    assert len(browser.grid()) < 30

    browser.query(f"SELECT __time, 1 / (n - 999999) FROM {million}", "The answer broke off")
    assert browser.texts(".grid") == []


@pytest.mark.slow
def test_a_million_rows_are_drawn_and_downloaded_and_more_are_cut_openly(browser, million):
    with measured(browser, "Drawing them"):
        browser.click("Chart")
        script = "return Chart.getChart(arguments[0]).data.datasets[0].data.map((point) => point.y)"
        drawn = browser.run(script, browser.find("canvas"))
    assert (min(drawn), max(drawn)) == (0, 999_999) and len(drawn) < 10_000
    browser.click("Table")
    with measured(browser, "Downloading them"):
        lines = browser.download("CSV", "result.csv").splitlines()
    assert [int(line.partition(",")[0]) for line in lines[1:]] == list(range(1_000_000))
    with measured(browser, "Fetching them by a native scan"):
        scan = {"queryType": "scan", "dataSource": million, "intervals": ["2010/2011"]}
        browser.query(json.dumps(scan), "1,000,000 rows in")
    browser.query(" UNION ALL ".join([f"SELECT n FROM {million}"] * 3), "These are its first 2,000,000 rows")


@pytest.fixture
def cluster_in_memory(build, tmp_path):
    """A disk would take most of the test's time, with two syncs for each segment. Each is a page in deep
    storage and another in a historical, so this needs room that a container may lack."""
    has_room = shutil.disk_usage("/dev/shm").free > 2 << 30
    with tempfile.TemporaryDirectory(dir="/dev/shm" if has_room else tmp_path) as folder:
        cluster = Cluster(build, folder, historicals=2, replicas=1, allow_local=[tmp_path])
        try:
            yield cluster.start()
        finally:
            assert cluster.close() == []


@pytest.mark.slow
def test_100000_segments_fit_in_a_few_bars_and_a_page(browser, cluster_in_memory, tmp_path):
    cluster = cluster_in_memory
    load_counting(cluster, "hours", tmp_path, 100_000, 3600, "HOUR")
    browser.open(cluster, "tasks")
    browser.run(WATCH)
    with measured(browser, "Listing the datasources"):
        browser.click("Datasources")
        assert browser.table("Shards")[0]["Shards"] == "100,000"
    with measured(browser, "Opening the timeline"):
        browser.click("hours")
        browser.see("1–50 of 100,000")
    assert len(browser.texts(".bar")) == 120 and len(browser.texts("main *")) < 2000
    with measured(browser, "Zooming in"):
        browser.click("2010-01-01", ".bar")
        browser.see("1–50 of 834")
    browser.click("2010-01-01 00:00 – 07:00", ".bar")
    with measured(browser, "Opening a chunk"):
        browser.click("2010-01-01 03:00 – 04:00: 1 shard", ".bar")
        assert browser.table("Encoding")[1]["Column"] == "n"
    with measured(browser, "Opening the servers"):
        browser.click("Servers")
        assert sum(int(row["Segments"].replace(",", "")) for row in browser.table("Segments")) >= 100_000
