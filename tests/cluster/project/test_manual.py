"""The manual's links and examples. docs/contributing.md tells how to write an example."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from harness import REPOSITORY
from harness.manual import anchors_of, examples_of, is_shown_by, links_of, pages
from harness.process import environment, patience

pytestmark = pytest.mark.unsanitized

SHELL = "set -euo pipefail; curl() { command curl --silent --noproxy '*' --fail-with-body \"$@\"; }\n"


def test_the_readme_lists_every_page():
    assert sorted(pages()[1:]) == sorted(REPOSITORY.glob("docs/*.md"))


def test_every_link_leads_to_a_file_and_a_heading():
    def is_broken(page, link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return not target.exists() or (anchor and anchor not in anchors_of(target))

    links = [(page, link) for page in pages() for link in links_of(page) if not urlsplit(link).scheme]
    assert links and [f"{page.name}: {link}" for page, link in links if is_broken(page, link)] == []


def test_the_sources_name_only_pages_that_exist():
    folders = ["broker", "cli", "common", "coordinator", "deploy", "historical", "overlord", "tests"]
    command = ["grep", "-rIoh", r"docs/[a-z-]*\.md", "CMakeLists.txt", *folders]
    named = set(subprocess.check_output(command, cwd=REPOSITORY, text=True).split())
    assert [name for name in named if not (REPOSITORY / name).exists()] == []


@pytest.mark.parametrize(
    ("output", "shown", "expected"),
    [
        ('{"a":1,"b":2}\n', '{"a":1,\n "b":2}', True),
        ("Loaded 2 rows in 9 ms.", "Loaded 2 rows in ...", True),
        ("Loaded 3 rows in 9 ms.", "Loaded 2 rows in ...", False),
        ("1\n2\n", "1", False),
        ("1 2", "12", False),
    ],
)
def test_an_output_is_compared_whole(output, shown, expected):
    assert is_shown_by(output, shown) == expected


def command_for(example, text):
    """The command that runs it, and that command's input."""
    if example.language == "json" and "queryType" in json.loads(text):
        return ["bash", "-c", SHELL + 'curl --json @- "$HENGE_URL/druid/v2"'], text
    commands = {
        "sh": (["bash", "-c", SHELL + text], ""),
        "python": ([sys.executable, "-W", "ignore", "-"], text),
        "sql": (["henge", "sql", "--format", "table"], text),
        "json": (["henge", "submit", "-", "--wait"], text),
    }
    assert example.language in commands, f"{example.place} needs a language, or <!-- not run: REASON -->"
    return commands[example.language]


def test_the_examples_run_and_print_what_the_pages_show(build, up, need, tmp_path):
    need(all(map(importlib.util.find_spec, ["pydruid", "sqlalchemy", "pandas"])), "pydruid from PyPI")
    data = shutil.copytree(REPOSITORY / "docs/sample", tmp_path / "docs/sample")
    cluster = up(allow_local=[data])
    (tmp_path / "henge-data").symlink_to(cluster.dir)
    path = f"{os.path.dirname(build.program('henge'))}:{os.environ['PATH']}"
    env = environment({"HENGE_URL": cluster.url, "PATH": path})

    examples = [example for page in pages() for example in examples_of(page)]
    runnable = [example for example in examples if not re.fullmatch(r"not run: \S.*", example.note)]
    assert runnable
    faults, seen_tasks = [], set()
    for example in runnable:
        text = example.text.replace("127.0.0.1:8082", urlsplit(cluster.url).netloc)
        command, given = command_for(example, re.sub(r"(?<=[\"'])/data\b", str(data), text))
        result = subprocess.run(
            command,
            input=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            cwd=tmp_path,
            env=env,
            timeout=patience(60),
        )
        if (result.returncode != 0) != (example.note == "fails"):
            faults.append(f"{example.place} exited with {result.returncode}:\n{result.stdout}")
        elif example.output is not None and not is_shown_by(result.stdout, example.output):
            faults.append(f"{example.place} printed:\n{result.stdout}")
        for task in {task["id"] for task in cluster.get("/druid/indexer/v1/tasks")} - seen_tasks:
            seen_tasks.add(task)
            if (status := cluster.wait_for_task(task))["status"] != "SUCCESS":
                faults.append(f"{example.place} left the task {status}")
    assert not faults, "\n\n".join(faults)
