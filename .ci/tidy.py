#!/usr/bin/env python3
"""Runs clang-tidy on every source of a build, except those that passed before just as they are now.

.ci/tidy.py BUILD_FOLDER CACHE_FOLDER
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


@cache
def digest_of(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@cache
def configuration(folder: Path) -> str:
    return output_of("clang-tidy", "--version") + output_of(
        "clang-tidy", "--dump-config", folder / "any.c", "--"
    )


def fingerprint(source: str, commands: list[str]) -> str:
    """Covers the checks, the flags and every file that is read, but not where the repository lies."""
    parts = [configuration(Path(source).parent)]
    for command in commands:
        words = shlex.split(command)
        del words[words.index("-o") : words.index("-o") + 2]
        rule = output_of(*words, "-M", "-MT", "target").replace("\\\n", " ")
        parts += [*words, *map(digest_of, shlex.split(rule)[1:])]
    return hashlib.sha256("\0".join(parts).replace(str(ROOT), "").encode()).hexdigest()


def check(build: Path, passed: Path, source: str, commands: list[str]) -> bool:
    mark = passed / fingerprint(source, commands)
    if mark.exists():
        return True
    result = subprocess.run(["clang-tidy", "--quiet", "-p", build, source], capture_output=True, text=True)
    if result.returncode == 0:
        mark.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main(build: Path, passed: Path) -> int:
    passed.mkdir(parents=True, exist_ok=True)
    commands: dict[str, list[str]] = defaultdict(list)  # a kernel has one for each instruction set
    for entry in json.loads((build / "compile_commands.json").read_text()):
        commands[entry["file"]].append(entry["command"])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(partial(check, build, passed), commands.keys(), commands.values()))
    print(f"clang-tidy: {sum(results)} of {len(results)} sources are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
