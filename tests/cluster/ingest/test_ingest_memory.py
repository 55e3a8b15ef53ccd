"""An input many times the memory setting loads within it."""

import contextlib
from pathlib import Path

import pytest

from harness import wait_until
from harness.loads import CSV, D1_MS, local, report_of, spec_for, totals_of, workers_of

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

MEMORY_MIB, ROW_COUNT, HOUR_COUNT = 64, 5_000_000, 10_000
OVERLORD_MIB = 24
DIMENSIONS = {"id": "string", "text": "string", "n": "long"}
ALL_TIME = {"granularitySpec": {"segmentGranularity": "all"}}
ROLLUP = {
    "dimensionsSpec": {"dimensions": ["id", "text"]},
    "metricsSpec": [{"type": "longSum", "name": "n", "fieldName": "n"}],
    "granularitySpec": {"segmentGranularity": "all", "queryGranularity": "day"},
}
HASHED = {"partitionsSpec": {"type": "hashed", "numShards": 4, "partitionDimensions": ["id"]}}


@pytest.fixture(scope="module")
def big_file(tmp_path_factory):
    """Each id is in two rows, far apart, and neighbouring rows are of different hours."""
    path = tmp_path_factory.mktemp("big") / "rows.csv"
    with path.open("w") as file:
        file.write("ts,id,text,n\n")
        ids = (row % (ROW_COUNT // 2) for row in range(ROW_COUNT))
        file.writelines(f"{D1_MS + i * 7 % HOUR_COUNT * 3600000},id-{i:012},{i:0104},1\n" for i in ids)
    assert path.stat().st_size > 10 * MEMORY_MIB << 20
    return path


@pytest.mark.parametrize(
    ("schema", "tuning", "stored"),
    [
        (ALL_TIME, HASHED, ROW_COUNT),
        (ROLLUP, {}, ROW_COUNT // 2),
        ({"granularitySpec": {"segmentGranularity": "hour"}}, {}, ROW_COUNT),
    ],
    ids=["hashed", "rollup", "scattered"],
)
def test_a_load_stays_within_its_memory(nodes, big_file, schema, tuning, stored):
    nodes.start("coordinator")
    nodes.start("historical")
    overlord = nodes.start(
        "overlord", memory=f"{MEMORY_MIB + OVERLORD_MIB}M", task_slots=1, allow_local=[big_file.parent]
    )
    cluster = nodes.start("broker")
    spec = spec_for("t", local(big_file), DIMENSIONS, CSV, schema, tuning=tuning, timestamp=("ts", "millis"))
    task, peaks = cluster.submit(spec), []

    def has_ended():
        for worker in workers_of(overlord.pid):
            with contextlib.suppress(OSError):
                lines = Path(f"/proc/{worker}/status").read_text().splitlines()
                peaks.extend(int(line.split()[1]) >> 10 for line in lines if line.startswith("VmHWM"))
        return cluster.task_status(task)["status"] != "RUNNING"

    wait_until(has_ended, "the load", 900)
    assert cluster.task_status(task)["errorMsg"] is None
    print(f"peak of {max(peaks)} MiB")
    assert max(peaks) <= MEMORY_MIB
    assert report_of(cluster, task)["spilledBytes"] > 0
    assert totals_of(cluster, "t") == (stored, ROW_COUNT)
