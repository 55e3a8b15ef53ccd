"""The task API, the queue, and what becomes of tasks when their worker or their overlord dies."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import inline_spec, is_alive, wait_until
from harness.api import TASKS
from harness.loads import (
    D1,
    D2,
    Gate,
    failure_of,
    inline,
    log_of,
    refusal_of,
    report_of,
    rows_of,
    spec_for,
    task_path,
    totals_of,
    workers_of,
)

INDEXER = "/druid/indexer/v1"


@pytest.fixture
def gate():
    with Gate() as server:
        yield server


def start_cluster(nodes, gate, overlord_count):
    """Returns the broker and the overlords, of which the first leads."""
    nodes.start("coordinator")
    nodes.start("historical")
    first = nodes.start("overlord", allow_hosts=gate.host)
    wait_until(lambda: first.request("GET", f"{INDEXER}/isLeader").status == 200)
    others = [nodes.start("overlord", allow_hosts=gate.host) for _ in range(overlord_count - 1)]
    return nodes.start("broker"), first, *others


def test_an_overwrite_says_what_it_replaced(cluster, datasource):
    cluster.load(inline_spec(datasource, [{"ts": D1, "n": 1}, {"ts": D2, "n": 2}]))
    later = [{"ts": "2024-03-01T09:00:00Z", "n": 10}]
    task = cluster.load(inline_spec(datasource, later))
    assert totals_of(cluster, datasource) == (2, 12)
    day = "2024-03-01T00:00:00.000Z/2024-03-02T00:00:00.000Z"
    assert report_of(cluster, task)["replaced"] == [
        {"interval": day, "rows": 1, "segments": 1, "segmentsInPart": 0}
    ]
    assert f'"replaced earlier rows" chunk={day} rows=1' in log_of(cluster, task)
    task = cluster.load(inline_spec(datasource, later, append=True))
    assert totals_of(cluster, datasource) == (3, 22)
    assert report_of(cluster, task)["replaced"] == []


def test_drop_existing_clears_its_intervals_even_without_rows(cluster, datasource):
    days = [{"ts": f"2024-03-0{day}", "n": day} for day in (1, 2, 3, 4)]
    cluster.load(inline_spec(datasource, days))

    def drop(rows, interval):
        schema = {"granularitySpec": {"intervals": [interval]}}
        return spec_for(datasource, inline(rows), {"n": "long"}, schema=schema, io={"dropExisting": True})

    cluster.load(drop([{"ts": D1, "n": 10}], "2024-03-01/2024-03-03"))
    assert rows_of(cluster, datasource, "n") == [(3,), (4,), (10,)]
    assert "outside" in failure_of(cluster, drop([{"ts": "2025-03-01", "n": 1}], "2024/2025"))
    cluster.load(drop([], "2024-03-04/P1D"))
    assert rows_of(cluster, datasource, "n") == [(3,), (10,)]


def test_a_repeated_id_loads_nothing(cluster, datasource):
    spec = inline_spec(datasource, [{"ts": D1, "n": 1}], append=True, task_id=f"{datasource} é%?")
    assert cluster.load(spec) == spec["id"]
    assert cluster.request("POST", TASKS, spec).status == 409
    assert totals_of(cluster, datasource) == (1, 1)
    assert cluster.get(task_path(spec["id"])) == {"task": spec["id"], "payload": spec}


def test_the_payload_keeps_only_the_start_of_inline_data(cluster, datasource):
    task = cluster.load(inline_spec(datasource, [{"ts": D1, "n": 1}] * 1000))
    data = cluster.get(task_path(task))["payload"]["spec"]["ioConfig"]["inputSource"]["data"]
    assert len(data) < 4200 and data.endswith("more bytes>")
    assert totals_of(cluster, datasource) == (1000, 1000)


def test_success_means_queryable(cluster, datasource):
    for k in range(1, 11):
        cluster.load(inline_spec(datasource, [{"ts": D1, "n": 1, f"c{k}": k}], append=True))
        assert totals_of(cluster, datasource, f"c{k}") == (k, k)


def test_appends_do_not_exclude_each_other(cluster, datasource):
    specs = [inline_spec(datasource, [{"ts": D1, "n": k}], append=True) for k in range(1, 9)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(cluster.load, specs))
    assert totals_of(cluster, datasource) == (8, 36)


def test_a_failed_task_changes_nothing(cluster, datasource):
    cluster.load(inline_spec(datasource, [{"ts": D1, "n": 1}]))
    spec = inline_spec(datasource, [{"ts": D1, "n": 2}, {"ts": "soon", "n": 3}], task_id=datasource)
    assert 'inline data, line 2: "soon" in column "ts"' in failure_of(cluster, spec)
    assert totals_of(cluster, datasource) == (1, 1)
    assert "soon" in report_of(cluster, datasource)["errorMsg"]
    assert 'message="the task failed"' in log_of(cluster, datasource).splitlines()[-1]


def test_a_malformed_spec_is_refused_on_submission(cluster, datasource):
    spec = inline_spec(datasource, [{"ts": D1, "n": 1}])
    spec["tuningConfig"] = spec["spec"].pop("tuningConfig")
    assert "spec.tuningConfig" in refusal_of(cluster, spec)
    assert "not valid JSON" in refusal_of(cluster, "{")
    assert cluster.get(f"{INDEXER}/tasks?datasource={datasource}") == []


def test_an_unknown_task_is_not_found(cluster):
    for method, part in [
        ("GET", ""),
        ("GET", "status"),
        ("GET", "log"),
        ("GET", "reports"),
        ("POST", "shutdown"),
    ]:
        assert cluster.request(method, task_path("nobody", part)).status == 404


def test_a_log_can_be_read_from_an_offset(cluster, datasource):
    task = cluster.load(inline_spec(datasource, [{"ts": D1, "n": 1}]))
    log = log_of(cluster, task)
    assert cluster.request("GET", task_path(task, "log?offset=10")).text == log[10:]
    assert cluster.request("GET", task_path(task, "log?offset=-10")).text == log[-10:]


def test_waiting_tasks_say_why_and_take_a_freed_slot(up, gate):
    cluster = up(task_slots=2, allow_hosts=gate.host)
    tasks = [cluster.submit(gate.spec("t", 10**n)) for n in range(5)]
    source = {"type": "druid", "dataSource": "t", "interval": "2024/2025"}
    reader = cluster.submit(spec_for("copy", source, {"n": "long"}))
    wait_until(lambda: len(gate.asked) == 2)

    def listed(state):
        return sorted(status["id"] for status in cluster.get(f"{INDEXER}/{state}Tasks"))

    assert (listed("running"), listed("pending")) == (sorted(tasks[:2]), sorted(tasks[2:]))
    assert listed("waiting") == [reader]
    assert "slot" in cluster.task_status(tasks[2])["waitingReason"]
    assert cluster.task_status(tasks[2])["status"] == "RUNNING"
    assert tasks[4] in cluster.task_status(reader)["waitingReason"]
    wait_until(lambda: report_of(cluster, tasks[0]).get("input", {}).get("files") == 1, "live progress")

    workers = workers_of(cluster.pid("overlord"))
    for task in (tasks[4], tasks[0]):
        assert cluster.post(task_path(task, "shutdown")) == {"task": task}
        assert "shut down" in cluster.wait_for_task(task)["errorMsg"]
    wait_until(lambda: "/100" in gate.asked and sum(map(is_alive, workers)) == 1)
    gate.opened.set()
    assert cluster.wait_for_task(reader)["status"] == "SUCCESS"
    assert totals_of(cluster, "t") == totals_of(cluster, "copy") == (3, 1110)
    assert listed("complete") == sorted([*tasks, reader])
    assert cluster.post(f"{INDEXER}/taskStatus", [reader, "nobody"]).keys() == {reader}
    overlord = cluster.node("overlord")
    wait_until(lambda: overlord.metrics()['henge_tasks_ended_total{outcome="success"}'] == 4)


def test_tasks_take_effect_in_the_order_of_submission(up, gate):
    cluster = up(allow_hosts=gate.host)
    cluster.load(inline_spec("t", [{"ts": D1, "n": 1}]))
    slow = cluster.submit(gate.spec("t", 10))
    source = {"type": "druid", "dataSource": "t", "interval": "2024/2025"}
    reader = cluster.submit(spec_for("copy", source, {"n": "long"}))
    cluster.load(inline_spec("t", [{"ts": D1, "n": 100}]))
    gate.opened.set()
    assert cluster.wait_for_task(reader)["status"] == "SUCCESS"
    assert totals_of(cluster, "copy") == (2, 11)
    assert totals_of(cluster, "t") == (1, 100)
    assert [chunk["rows"] for chunk in report_of(cluster, slow)["hiddenByLaterTasks"]] == [1]


def test_a_killed_worker_is_run_again_but_not_for_ever(up, gate):
    cluster = up(allow_hosts=gate.host)

    def kill_worker_after(request_count):
        wait_until(lambda: len(gate.asked) == request_count)
        os.kill(*workers_of(cluster.pid("overlord")), signal.SIGKILL)

    doomed = cluster.submit(gate.spec("t", 1))
    for request_count in (1, 2, 3):
        kill_worker_after(request_count)
    assert "signal 9" in cluster.wait_for_task(doomed)["errorMsg"]
    task = cluster.submit(gate.spec("t", 2))
    kill_worker_after(4)
    gate.opened.set()
    assert cluster.wait_for_task(task)["attempts"] == 2
    assert totals_of(cluster, "t") == (1, 2)
    wait_until(lambda: not list((cluster.dir / "overlord/scratch").iterdir()))


def test_a_standby_finishes_the_tasks_of_a_dead_overlord(nodes, gate):
    broker, leader, standby = start_cluster(nodes, gate, 2)
    tasks = [standby.submit(gate.spec("t", n)) for n in (1, 10, 100)]
    wait_until(lambda: len(gate.asked) == 2)
    assert "phase: read input" in log_of(standby, tasks[0])
    workers = workers_of(leader.pid)
    leader.kill()
    wait_until(lambda: not any(map(is_alive, workers)), "the workers to die with their overlord")
    gate.opened.set()
    assert [broker.wait_for_task(task)["status"] for task in tasks] == ["SUCCESS"] * 3
    assert totals_of(broker, "t") == (3, 111)

    leader.start()
    wait_until(lambda: not list((standby.dir / "task-logs").iterdir()))
    standby.stop()
    assert log_of(leader, tasks[0]).count("message=started") == 2


def test_a_paused_leader_cannot_commit_a_task_again(nodes, gate):
    broker, leader, standby = start_cluster(nodes, gate, 2)
    task = broker.submit(gate.spec("t", 1))
    wait_until(lambda: gate.asked)
    (worker,) = workers_of(leader.pid)
    leader.pause()
    os.kill(worker, signal.SIGSTOP)
    gate.opened.set()
    assert standby.wait_for_task(task)["attempts"] == 2
    os.kill(worker, signal.SIGCONT)
    wait_until(lambda: not is_alive(worker))
    leader.resume()
    leader.load(gate.spec("t", 10))
    assert totals_of(broker, "t") == (2, 11)
