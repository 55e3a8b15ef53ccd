"""Load and drop rules, and tiers."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from harness import inline_spec, wait_until
from harness.loads import failure_of
from harness.scenes import COORDINATOR, Asking, days, rows_spec, totals

RULES = f"{COORDINATOR}/rules"


def set_rules(api, datasource, *rules, **headers):
    reply = api.request("POST", f"{RULES}/{datasource}", list(rules), headers)
    assert reply.status == 200, reply.text


def test_rules_are_read_back_with_their_defaults_and_their_history(cluster, datasource):
    assert cluster.get(f"{RULES}/{datasource}") == []
    audit = {"X-Druid-Author": "ops", "X-Druid-Comment": "keep a month"}
    set_rules(cluster, datasource, {"type": "loadByPeriod", "period": "P1M"}, **audit)
    default = {"tieredReplicants": {"_default_tier": 1}, "useDefaultTierForNull": True, "type": "loadForever"}
    own = default | {"type": "loadByPeriod", "period": "P1M", "includeFuture": True}
    assert cluster.get(f"{RULES}/{datasource}?full") == [own, default]
    assert cluster.get(RULES)[datasource] == [own]
    set_rules(cluster, datasource)
    cleared, made = cluster.get(f"{RULES}/{datasource}/history")
    assert (cleared["payload"], json.loads(made["payload"])) == ("[]", [own])
    assert made["auditInfo"] == {"author": "ops", "comment": "keep a month"}
    assert cluster.get(f"{RULES}/history?count=1") == [cleared]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"type": "dropForever"}, "expected a list"),
        ([{"type": "dropForevr"}], "dropForever"),
        ([{"type": "dropForever", "interval": "2024/2025"}], 'unrecognized key "interval"'),
        ([{"type": "dropBeforeByPeriod", "period": "P-1D"}], "period such as"),
        ([{"type": "loadByInterval"}], "rules[0].interval"),
        ([{"type": "loadForever", "tieredReplicants": {"hot": -1}}], "tieredReplicants.hot"),
        ([{"type": "loadForever", "useDefaultTierForNull": False}], "querying from deep storage"),
        ([{"type": "broadcastForever"}], "broadcast rules"),
    ],
)
def test_a_wrong_rule_is_refused_by_name(cluster, datasource, rules, message):
    reply = cluster.request("POST", f"{RULES}/{datasource}", rules)
    assert (reply.status, message in reply.json()["errorMessage"]) == (400, True), reply.text


def test_a_drop_rule_marks_old_chunks_unused_and_undo_brings_them_back(cluster, datasource):
    now = datetime.now(UTC)
    rows = [{"ts": (now - timedelta(days=age)).isoformat(), "n": age} for age in (0, 5, 40, 400)]
    cluster.load(inline_spec(datasource, rows))
    set_rules(cluster, datasource, {"type": "loadByPeriod", "period": "P1M"}, {"type": "dropForever"})
    wait_until(lambda: totals(cluster, datasource) == (2, 5), "the drop")
    refusal = failure_of(cluster, inline_spec(datasource, rows, append=True))
    assert "a drop rule" in refusal and "of the load's rows" in refusal
    cluster.load(inline_spec(datasource, rows[1:2], append=True))
    assert totals(cluster, datasource) == (3, 10)

    history = cluster.get(f"{COORDINATOR}/datasources/{datasource}/history")
    (change,) = [entry["commit"] for entry in history if entry["documents"] == ["rules"]]
    assert (
        len(cluster.post(f"{COORDINATOR}/datasources/{datasource}/undo", {"commit": change})["undone"]) == 2
    )
    assert totals(cluster, datasource) == (5, 450)
    assert cluster.get(f"{RULES}/{datasource}") == []


@pytest.mark.slow
def test_segments_move_between_tiers_without_a_gap(stage):
    scene = stage(historicals=1, segment_wait="0ms")
    (cold,), hot = scene.historicals[:], scene.add_historicals(2, tier="hot")
    scene.load(rows_spec("t", [(number, 1) for number in range(1, 7)]))

    def wait_for(*counts):
        wait_until(lambda: [scene.holdings()[node.url] for node in (cold, *hot)] == list(counts), f"{counts}")

    wait_for(6, 0, 0)
    with Asking(lambda: totals(scene, "t")) as asking:
        recent = {"type": "loadByInterval", "interval": days(5, 6), "tieredReplicants": {"hot": 2}}
        both = {
            "type": "loadByInterval",
            "interval": days(4),
            "tieredReplicants": {"hot": 3, "_default_tier": 1},
        }
        set_rules(scene, "_default", recent, both)
        wait_for(4, 3, 3)
        assert scene.get(f"{COORDINATOR}/loadstatus?full") == {"_default_tier": {"t": 0}, "hot": {"t": 0}}
        assert sorted(scene.get(f"{COORDINATOR}/datasources/t/tiers")) == ["_default_tier", "hot"]
        assert scene.sql("SELECT COUNT(*) c FROM sys.servers WHERE tier = 'hot'") == [{"c": 2}]
        for node in hot:
            node.stop()
        wait_for(6, 0, 0)
    assert asking.distinct() == {(6, 6)}


def test_an_undo_brings_back_nothing_that_a_rule_has_dropped(cluster, datasource):
    cluster.load(rows_spec(datasource, [(1, 1), (2, 10)]))
    mistake = cluster.task_status(cluster.load(rows_spec(datasource, [(1, 2), (2, 20)])))["ticket"]
    set_rules(cluster, datasource, {"type": "dropByInterval", "interval": days(1)})
    wait_until(lambda: totals(cluster, datasource) == (1, 20), "the drop")
    assert (
        cluster.post(f"{COORDINATOR}/datasources/{datasource}/undo", {"commit": mistake})["restoredSegments"]
        == 1
    )
    assert totals(cluster, datasource) == (1, 10)
