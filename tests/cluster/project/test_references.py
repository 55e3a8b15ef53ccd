"""The pages of docs/ that are generated from the code's tables."""

import re

import pytest

from harness import REPOSITORY

pytestmark = pytest.mark.unsanitized


@pytest.mark.parametrize("name", ["functions", "settings"])
def test_the_page_is_what_its_command_prints(build, name):
    """`henge functions` fails at a row without a summary."""
    printed = build.run("henge", name)
    assert printed.returncode == 0, printed.stderr
    page = (REPOSITORY / f"docs/{name}.md").read_text()
    assert page == printed.stdout, f"run `henge {name} > docs/{name}.md`"


def test_the_page_of_functions_lacks_none_that_sql_lists(up):
    rows = up().sql("SELECT ROUTINE_NAME AS name FROM INFORMATION_SCHEMA.ROUTINES")
    page = (REPOSITORY / "docs/functions.md").read_text()
    listed = {
        name for cell in re.findall(r"^\| (`.*?) \|", page, re.M) for name in re.findall(r"`(\w+)", cell)
    }
    assert len(rows) > 100 and {row["name"] for row in rows} - listed == set()
