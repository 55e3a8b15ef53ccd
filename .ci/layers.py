#!/usr/bin/env python3
"""Checks that each folder includes only from its floor or lower ones, with no cycle and no other program."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

PROGRAMS = ["coordinator", "overlord", "historical", "broker", "cli"]
FLOORS = [
    ["common/base"],
    ["common/vector", "common/encoding"],
    ["common/segment", "common/expr", "common/storage", "common/net"],
    ["common/plan", "common/dialect", "common/catalog"],
    ["common/node", "common/exec", "common/console"],
    ["common/sql"],
    PROGRAMS,
]
FLOOR_OF = {folder: floor for floor, folders in enumerate(FLOORS) for folder in folders}
INCLUDE = re.compile(r'\s*#\s*include\s+["<]([^">]+)[">]')


def folder_of(path: Path) -> str:
    return "/".join(path.parts[: 2 if path.parts[0] == "common" else 1])


def branches_of(source: Path, target: Path) -> tuple[str, str] | None:
    """The two sibling folders where their paths part. None if one lies in the other's folder or below it."""
    for depth, (ours, theirs) in enumerate(zip(source.parts[:-1], target.parts[:-1], strict=False), 1):
        if ours != theirs:
            return "/".join(source.parts[:depth]), "/".join(target.parts[:depth])
    return None


def includes(root: Path, source: Path) -> Iterator[tuple[int, Path]]:
    """The line and the target of each include of one of the project's own files."""
    for number, line in enumerate((root / source).read_text().splitlines(), 1):
        if match := INCLUDE.match(line):
            for base in (root / source.parent, root):
                target = (base / match[1]).resolve()
                if target.is_file() and target.is_relative_to(root):
                    yield number, target.relative_to(root)
                    break


def violations(root: Path) -> Iterator[str]:
    uses: dict[str, set[str]] = {folder: set() for folder in FLOOR_OF}
    tops = sorted({folder.partition("/")[0] for folder in FLOOR_OF})
    for path in (path for top in tops for path in sorted((root / top).rglob("*"))):
        if path.suffix not in (".c", ".h", ".inc", ".cpp"):
            continue
        source = path.relative_to(root)
        folder = folder_of(source)
        if folder not in FLOOR_OF:
            yield f"{source}: {folder} is on no floor"
            continue
        for number, target in includes(root, source):
            used = folder_of(target)
            if FLOOR_OF.get(used, len(FLOORS)) > FLOOR_OF[folder]:
                yield f"{source}:{number}: {folder} must not include from {used}, which lies above it"
            elif used != folder and used in PROGRAMS:
                yield f"{source}:{number}: {folder} must not include from {used}, which is another program"
            elif used != folder:
                uses[folder].add(used)
            elif branches := branches_of(source, target):
                uses.setdefault(branches[0], set()).add(branches[1])
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as cycle:
        yield "these folders include each other: " + " -> ".join(reversed(cycle.args[1]))


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path.cwd().resolve())) or None)
