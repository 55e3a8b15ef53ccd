"""The Druid conformance corpus, where a copy lies beside the repository."""

import re
import subprocess
import sys

import pytest

from harness import REPOSITORY

CORPUS = REPOSITORY.parent / "shared/conformance"

# Each suite that passes in full, and the clusters on which it runs: (historicals, deep storage).
SUITES = {
    "core": [(1, "directory"), (3, "directory"), (1, "s3"), (3, "s3")],
    "native": [(1, "directory"), (3, "directory")],
}

RUNS = [(suite, *cluster) for suite, clusters in SUITES.items() for cluster in clusters]


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the conformance corpus in ../shared")
@pytest.mark.parametrize(("suite", "historicals", "storage"), RUNS)
def test_every_case_passes(request, up, suite, historicals, storage):
    s3 = request.getfixturevalue("s3") if storage == "s3" else None
    settings = {"deep_storage": s3.new_location(), "env": s3.variables} if s3 else {}
    cluster = up(historicals=historicals, allow_local=[(CORPUS / "data").resolve()], **settings)
    command = [sys.executable, CORPUS / "run", "--url", cluster.url, "--suite", suite]
    result = subprocess.run(command, capture_output=True, text=True)
    assert re.search(r"^[1-9]\d* passed, 0 failed$", result.stdout, re.MULTILINE), (
        result.stdout + result.stderr
    )
