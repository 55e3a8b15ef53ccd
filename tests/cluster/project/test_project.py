"""The project's own commands: the quickstart, and the check of the layers."""

import collections
import json
import subprocess
import sys

import pytest

from harness import REPOSITORY

pytestmark = pytest.mark.unsanitized


def test_the_quickstart_prints_the_right_answer_and_leaves_nothing_running(build, tmp_path):
    folder = tmp_path / 'a "b" & c'
    # A build would relink the programs while other workers start them.
    command = [REPOSITORY / "deploy/quickstart", "--dir", folder, "--programs", build.folder / "bin"]
    for _ in range(2):  # a second run replaces the sample
        output = subprocess.check_output(command, text=True)
        [answer] = json.loads(next(line for line in output.splitlines() if line.startswith("[{")))
        views = [json.loads(line) for line in (folder / "input/views.json").read_text().splitlines()]
        expected = collections.Counter(view["country"] for view in views if view["device"] == "phone")
        assert [(row["country"], row["views"]) for row in answer["result"]] == expected.most_common(3)
        assert list(folder.glob("run/*.pid")) == []


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({"broker/a.c": "common/base/b.h", "common/base/b.h": "stdio.h"}, ""),
        ({"common/base/a.c": "broker/b.h", "broker/b.h": "stdio.h"}, "must not include from broker"),
        ({"common/base/a.c": "../net/b.h", "common/net/b.h": "stdio.h"}, "must not include from common/net"),
        ({"common/net/a.h": "common/expr/b.h", "common/expr/b.h": "common/net/a.h"}, "include each other"),
        ({"overlord/a.c": "broker/b.h", "broker/b.h": "stdio.h"}, "broker, which is another program"),
        ({"common/new/a.c": "stdio.h"}, "common/new is on no floor"),
    ],
)
def test_the_layer_rule_is_checked(tmp_path, files, complaint):
    for name, included in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f'#include "{included}"\n')
    command = [sys.executable, REPOSITORY / ".ci/layers.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == bool(complaint) and complaint in result.stderr


def test_no_two_libraries_define_one_name(build):
    """The linker would take either without a word, and the unit tests link them all."""
    libraries = list(build.folder.rglob("libhenge_*.a"))
    listed = subprocess.check_output(
        ["nm", "--extern-only", "--defined-only", "--portability", *libraries], text=True
    )
    names = [fields[0] for fields in map(str.split, listed.splitlines()) if fields[1:2] == ["T"]]
    assert "load_bind" in names
    assert [name for name, count in collections.Counter(names).items() if count > 1] == []
