"""Reads what `henge inspect` prints."""

import re


def inspect(build, *arguments):
    result = build.run("henge", "inspect", *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def table_of(report):
    """Each column's cells by their headings."""
    headings, *lines = (re.split(r"  +", line) for line in report.split("\n\n")[1].splitlines())
    return {cells[0]: dict(zip(headings, cells, strict=True)) for cells in lines}


def stored_columns(cluster, build, task):
    """For each segment of a task, its columns as `henge inspect` shows them."""
    folder = cluster.dir / "deep" / "segments" / str(cluster.task_status(task)["ticket"])
    return [table_of(inspect(build, path)) for path in folder.rglob("*.segment")]
