"""Short runs of the fault test, and the proof that its checker can fail."""

import random

import pytest

from faults.history import PARTS, History, Read, Write, violations
from faults.stages import Containers, Processes
from faults.trial import run_trial
from faults.workload import Workload
from harness import wait_until

WHOLE = sum(PARTS)


def assert_survives(stage, seed):
    result = run_trial(stage, seed, len(stage.faults))
    assert result.violations == []
    assert {"compact", "kill", "mark_unused"} <= {kind for kind, _ in result.chores}
    assert set(result.faults) == {(fault.__name__, role) for fault, role in stage.faults}


def test_processes_survive_each_kind_of_fault(start, s3):
    assert_survives(start(Processes, s3=s3), seed=1)


@pytest.mark.slow
@pytest.mark.unsanitized
def test_containers_survive_each_kind_of_fault(start, image):
    assert_survives(start(lambda _, folder: Containers(image, folder)), seed=1)


@pytest.mark.unsanitized
def test_the_checker_catches_a_cluster_that_breaks_the_whole_block_rule(start):
    broken = {"coordinator": "probe_hasty_coordinator", "broker": "probe_lenient_broker"}
    workload = Workload(start(Processes, programs=broken), seed=1, with_upkeep=False)

    def caught():
        reads = list(workload.history.reads)
        found = violations(History(list(workload.history.writes), reads))
        return any("partial or doubled block" in sentence for sentence in found)

    try:
        wait_until(caught, "an answer from part of a block", 120)
    finally:
        workload.close()


def overwrite(ticket, chunks, start, end, outcome="SUCCESS"):
    return Write(ticket, True, chunks, start, end, outcome)


def append(ticket, chunks, start, end):
    return Write(ticket, False, chunks, start, end, "SUCCESS")


def read(start, end, *shown, total=WHOLE):
    """`shown` has the tickets of chunk 0, then those of chunk 1."""
    rows = [(chunk, ticket, total) for chunk, tickets in enumerate(shown) for ticket in tickets]
    return Read(0, list(range(len(shown))), start, end, rows)


TWO_VERSIONS = [overwrite(0, [0, 1], 0, 1), overwrite(1, [0, 1], 2, 10)]
TWO_APPENDS = [append(0, [0], 0, 10), append(1, [0], 1, 10)]
UNDONE = [
    overwrite(0, [0, 1], 0, 1),
    overwrite(1, [0, 1], 2, 3),
    Write(2, True, [0, 1], 4, 10, "SUCCESS", undoes=1),
]
CLEARED = [overwrite(0, [0, 1], 0, 1), Write(1, True, [0, 1], 2, 10, "SUCCESS", clears=True)]


@pytest.mark.parametrize(
    ("writes", "reads", "complaint"),
    [
        (TWO_VERSIONS, [read(3, 4, [1], [1], total=11)], "partial or doubled"),
        (TWO_VERSIONS, [read(3, 4, [1], [1], total=2 * WHOLE)], "partial or doubled"),
        (TWO_VERSIONS, [read(3, 4, [1], [0])], "chunk 1 shows writes [0], but must show [1]"),
        (TWO_VERSIONS, [read(3, 4, [0, 1], [1])], "chunk 0 shows writes [0, 1]"),
        (TWO_VERSIONS, [read(3, 4, [0], [])], "chunk 1 shows writes []"),
        (TWO_VERSIONS, [read(11, 12, [0], [0])], "must show [1]"),
        (TWO_VERSIONS, [read(3, 4, [1]), read(5, 6, [0], [0])], "read 1"),
        (TWO_VERSIONS, [read(1.1, 1.2, [1], [1])], "nobody had submitted"),
        ([overwrite(0, [0], 0, 5, "FAILED")], [read(1, 2, [0])], "which failed"),
        ([overwrite(0, [0], 0, 5, None)], [], "never ended"),
        (TWO_APPENDS, [read(11, 12, [1])], "must show [0, 1]"),
        (TWO_APPENDS, [read(2, 5, [0]), read(3, 6, [1])], "disagree on the order"),
        ([append(0, [0], 0, 9), overwrite(1, [0], 1, 2)], [read(3, 10, [0, 1])], "must show [1]"),
        (UNDONE, [read(5, 6, [0], [1])], "chunk 0 shows writes [0], but must show [1]"),
        (UNDONE, [read(5, 6, [0], [0]), read(7, 8, [1], [1])], "read 1"),
        (UNDONE, [read(11, 12, [1], [1])], "must show [0]"),
        (UNDONE, [read(5, 6, [], [])], "shows writes []"),
        (CLEARED, [read(3, 4, [], [0])], "chunk 0 shows writes []"),
        (CLEARED, [read(3, 4, [], []), read(5, 6, [0], [0])], "read 1"),
    ],
)
def test_the_checker_names_each_kind_of_breach(writes, reads, complaint):
    assert complaint in "\n".join(violations(History(writes, reads)))


@pytest.mark.parametrize("seed", range(3))
def test_the_checker_accepts_what_a_naive_cluster_would_answer(seed):
    chance, writes, live_at, reads = random.Random(seed), [], [], []
    for ticket in range(60):
        live_at.append(ticket + chance.uniform(0, 6))
        chunks = sorted(chance.sample(range(3), chance.randint(1, 3)))
        writes.append(
            Write(ticket, chance.random() < 0.4, chunks, ticket, live_at[-1] + chance.random(), "SUCCESS")
        )
    for _ in range(300):
        instant, shown = chance.uniform(0, 70), [[] for _ in range(chance.randint(1, 3))]
        for write in (write for write in writes if live_at[write.ticket] < instant):
            for chunk in (chunk for chunk in write.chunks if chunk < len(shown)):
                shown[chunk] = [write.ticket] if write.overwrites else [*shown[chunk], write.ticket]
        reads.append(read(instant - 3 * chance.random(), instant + 3 * chance.random(), *shown))
    assert list(violations(History(writes, reads))) == []
