"""Henge as it is installed: by `cmake --install`, and from its Debian package."""

import os
import shutil
import subprocess

import pytest

from harness import REPOSITORY, Build, Cluster
from harness.cli import Henge
from harness.compose import can_build_images, docker, run

pytestmark = pytest.mark.unsanitized

EVENTS = "time,city,n\n2024-03-01 09:00,Oslo,1\n2024-03-02 09:00,Oslo,2\n"
QUERY, ANSWER = "SELECT city, SUM(n) AS n FROM events GROUP BY 1", "city\tn\nOslo\t3\n"


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", build.folder, "--prefix", folder)
    return folder


def test_the_installed_programs_take_a_file_to_an_answer(prefix, tmp_path):
    cluster = Cluster(Build(prefix), tmp_path).start()
    try:
        assert os.readlink(f"/proc/{cluster.pid('broker')}/exe") == str(prefix / "bin/henge-broker")
        henge = Henge(Build(prefix), cluster.url, tmp_path)
        henge("load", henge.write("events.csv", EVENTS))
        assert henge("sql", QUERY).stdout == ANSWER
    finally:
        assert cluster.close() == []


def test_the_licences_of_the_libraries_go_with_the_programs(prefix, cluster):
    notices = (prefix / "share/doc/henge/licenses.txt").read_text()
    assert all(part in notices for part in ("Chart.js Contributors", "Marijn Haverbeke", "hereby granted"))
    assert cluster.request("GET", "/console/licenses.txt").text == notices


def test_each_command_has_a_manual_page_with_all_its_options(prefix, build, need):
    need(shutil.which("groff"), "groff")
    overview = build.run("henge", "--help").stdout.split("\n\n")[1]
    programs = {
        f"man1/henge-{line.split()[0]}.1": ["henge", line.split()[0]] for line in overview.splitlines()
    }
    for page, program in (
        programs | {"man8/henge-broker.8": ["henge-broker"], "man1/henge.1": ["henge"]}
    ).items():
        command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", prefix / "share/man" / page]
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        options = [
            line.split()[0]
            for line in build.run(*program, "--help").stdout.splitlines()
            if line[:4] == "  --"
        ]
        assert result.stderr == "" and all(option in result.stdout for option in options), page


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("henge lo", ["load"]),
        ("henge load a.csv --time-", ["--time-format", "--time-zone"]),
        ("henge sql --format js", ["json", "jsonl"]),
        ("henge up --hist", ["--historicals"]),
        ("henge-broker --log-level w", ["warning"]),
        ("henge load ev", []),  # which leaves it to the shell
    ],
)
def test_bash_completes(prefix, line, expected):
    script = f"""source {prefix}/share/bash-completion/completions/henge
        COMP_WORDS=({line}) COMP_CWORD={len(line.split()) - 1}
        _henge henge {line.split()[-1]}; echo "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", script, env={"PATH": f"{prefix}/bin:{os.environ['PATH']}"}).split() == expected


@pytest.mark.slow
def test_the_package_brings_all_that_it_needs(build, need, tmp_path):
    need(can_build_images(), "Docker, root and micromamba")
    run(REPOSITORY / "deploy/install-deps", "dpkg-dev", "file")
    run(REPOSITORY / "deploy/build-images")
    run("cpack", "-B", tmp_path, cwd=build.folder)
    (tmp_path / "events.csv").write_text(EVENTS)
    (tmp_path / "user.sh").write_text(
        f"""cd "$(mktemp -d)"; henge up >&2 &
        henge load /given/events.csv >&2; henge sql '{QUERY}'; kill $!; wait"""
    )
    tmp_path.chmod(0o755)
    script = """(apt-get update && apt-get install -y --no-install-recommends /given/*.deb) >&2
        test "$(stat -c %a /etc/henge/henge.env)" = 600
        runuser -u henge -- bash -e /given/user.sh
        apt-get purge -y henge >&2; test ! -e /etc/henge"""
    assert (
        docker("run", "--rm", f"--volume={tmp_path}:/given:ro", "debian:12-slim", "bash", "-ec", script)
        == ANSWER.strip()
    )
