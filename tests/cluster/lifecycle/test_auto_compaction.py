"""Automatic compaction: its settings, what it chooses, and that it comes to rest."""

import pytest

from harness import wait_until
from harness.scenes import COORDINATOR, Asking, days, rows_spec, totals

CONFIGS = f"{COORDINATOR}/config/compaction"


def configure(api, datasource, **config):
    reply = api.request("POST", CONFIGS, {"dataSource": datasource} | config)
    assert reply.status == 200, reply.text


def status_of(api, datasource):
    return api.get(f"{COORDINATOR}/compaction/status?dataSource={datasource}")["latestStatus"][0]


def wait_for_rest(api, datasource):
    """The number of segments that are compacted, and skipped."""
    wait_until(lambda: not status_of(api, datasource)["bytesAwaitingCompaction"], "the compactions")
    status = status_of(api, datasource)
    return status["segmentCountCompacted"], status["segmentCountSkipped"]


def actions(api, datasource):
    return [entry["action"] for entry in api.get(f"{COORDINATOR}/datasources/{datasource}/history")]


def test_small_segments_are_merged_apart_from_the_latest_day_and_unused_ones(cluster, datasource):
    cluster.load(
        rows_spec(datasource, [(number, n) for number in (1, 2, 3, 5) for n in (1, 2, 4)], max_rows=1)
    )
    unused = cluster.get(f"{COORDINATOR}/datasources/{datasource}/intervals/{days(3).replace('/', '_')}")[:1]
    cluster.post(f"{COORDINATOR}/datasources/{datasource}/markUnused", {"segmentIds": unused})
    with Asking(lambda: totals(cluster, datasource)) as asking:
        configure(cluster, datasource)
        assert wait_for_rest(cluster, datasource) == (2, 5)
    assert len(asking.distinct()) == 1
    assert actions(cluster, datasource).count("compact") == 1
    assert cluster.get(f"{COORDINATOR}/compaction/progress?dataSource={datasource}") == {
        "remainingSegmentSize": 0
    }


@pytest.mark.parametrize("config", [{}, {"tuningConfig": {"indexSpec": {"encoding": "plain"}}}])
def test_no_rows_are_rolled_up_unasked(cluster, datasource, config):
    spec = rows_spec(datasource, [(1, 1)], append=True)
    spec["spec"]["dataSchema"]["granularitySpec"]["rollup"] = True
    for _ in range(2):
        cluster.load(spec)
    configure(cluster, datasource, skipOffsetFromLatest="PT0S", **config)
    assert wait_for_rest(cluster, datasource) == (1, 0)
    assert totals(cluster, datasource) == (2, 2)


def test_a_table_without_time_is_compacted(cluster, datasource):
    cluster.sql(f"CREATE TABLE {datasource} (k BIGINT, PRIMARY KEY (k))")
    for key in range(3):
        cluster.sql(f"INSERT INTO {datasource} VALUES ({key})")
    configure(cluster, datasource)
    assert wait_for_rest(cluster, datasource) == (1, 0)
    assert cluster.sql(f"SELECT SUM(k) AS total FROM {datasource}") == [{"total": 3}]


def test_a_rewrite_is_done_once(cluster, datasource):
    cluster.load(rows_spec(datasource, [(1, 1), (2, 10), (40, 100), (41, 1)]))
    keep = {"filter": {"type": "range", "column": "n", "matchValueType": "LONG", "lower": 2}}
    granularities = {"segmentGranularity": "MONTH", "queryGranularity": None}
    configure(
        cluster, datasource, skipOffsetFromLatest="PT0S", granularitySpec=granularities, transformSpec=keep
    )
    assert wait_for_rest(cluster, datasource) == (2, 0)
    assert totals(cluster, datasource) == (2, 110)
    assert actions(cluster, datasource) == ["compact", "configure", "replace"]


def test_a_failure_is_shown_and_not_repeated_at_once(cluster, datasource):
    cluster.load(rows_spec(datasource, [(1, 1), (1, 2)], max_rows=1))
    configure(cluster, datasource, skipOffsetFromLatest="PT0S", tuningConfig={"partitionSpec": {}})
    assert (
        "partitionsSpec"
        in wait_until(lambda: status_of(cluster, datasource)["lastFailure"], "it")["errorMsg"]
    )
    configure(cluster, datasource, skipOffsetFromLatest="PT0S")
    assert wait_for_rest(cluster, datasource) == (1, 0)
    tasks = cluster.get(f"/druid/indexer/v1/tasks?datasource={datasource}&type=compact")
    assert len(tasks) == 2


def test_settings_are_read_back(cluster, datasource):
    path = f"{CONFIGS}/{datasource}"
    assert cluster.request("GET", path).status == 404
    configure(cluster, datasource, maxRowsPerSegment=1000, ioConfig=None)
    config = cluster.get(path)
    assert (config["skipOffsetFromLatest"], config["taskPriority"]) == ("P1D", 25)
    assert cluster.request("POST", f"{CONFIGS}/taskslots?ratio=0.5&max=7").status == 200
    everything = cluster.get(CONFIGS)
    assert config in everything["compactionConfigs"]
    assert (everything["compactionTaskSlotRatio"], everything["maxCompactionTaskSlots"]) == (0.5, 7)
    assert [cluster.request("DELETE", path).status for _ in range(2)] == [200, 404]
    assert [entry["compactionConfig"] for entry in cluster.get(f"{path}/history")] == [config, None]
    assert cluster.request("GET", f"{COORDINATOR}/compaction/progress?dataSource={datasource}").status == 404


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"dataSource": None}, "dataSource"),
        ({"skipOffset": "P1D"}, 'unrecognized key "skipOffset"'),
        ({"skipOffsetFromLatest": "a day"}, "period"),
        ({"granularitySpec": {"segmentGranularity": "DAYLY"}}, "DAYLY"),
        ({"tuningConfig": []}, "tuningConfig"),
    ],
)
def test_a_wrong_config_is_refused(cluster, datasource, config, message):
    reply = cluster.request("POST", CONFIGS, {"dataSource": datasource} | config)
    assert (reply.status, message in reply.json()["errorMessage"]) == (400, True), reply.text
