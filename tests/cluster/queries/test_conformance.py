"""The Druid conformance corpus, where a copy lies beside the repository."""

import subprocess
import sys

import pytest

from harness import REPOSITORY

CORPUS = REPOSITORY.parent / "shared/conformance"

ONE, THREE = (1, "directory"), (3, "directory")

# Each suite, or part of one: the share of its cases that must pass, its clusters as (historicals, deep
# storage), and those that only --full adds. docs/compatibility.md explains the cases that may fail.
SUITES = {
    "arrays": (0.95, [], [ONE, THREE]),
    "batch": (1, [ONE], []),
    "core": (1, [ONE, THREE, (1, "s3"), (3, "s3")], []),
    "joins": (1, [ONE, THREE], []),
    "json": (0.95, [], [ONE, THREE]),
    "multivalue": (0.95, [], [THREE]),
    "native": (1, [ONE, THREE], []),
    "parquet": (1, [ONE], []),
    "sql": (0.98, [], [THREE]),
    "sql/wikipedia/": (1, [ONE, THREE], []),
    "tutorials": (1, [ONE], []),
    "unnest": (0.95, [ONE], [THREE]),
    "windows": (1, [ONE, THREE], []),
}

RUNS = [
    pytest.param(suite, *cluster, marks=[pytest.mark.slow] * (cluster in slow))
    for suite, (_, quick, slow) in SUITES.items()
    for cluster in quick + slow
]


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the conformance corpus in ../shared")
@pytest.mark.parametrize(("suite", "historicals", "storage"), RUNS)
def test_enough_cases_pass(request, up, suite, historicals, storage):
    s3 = request.getfixturevalue("s3") if storage == "s3" else None
    settings = {"deep_storage": s3.new_location(), "env": s3.variables} if s3 else {}
    cluster = up(historicals=historicals, allow_local=[(CORPUS / "data").resolve()], **settings)
    options = ["--only" if "/" in suite else "--suite", suite, "--min-pass", str(SUITES[suite][0])]
    command = [sys.executable, CORPUS / "run", "--url", cluster.url, "--verbose", *options]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert run.returncode == 0, run.stdout
