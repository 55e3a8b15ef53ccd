"""The pages of docs/ that are generated from the code's tables."""

import re

import pytest

from harness import REPOSITORY

pytestmark = pytest.mark.unsanitized


def test_the_page_of_functions_is_current_and_has_a_summary_of_each(build):
    printed = build.run("henge", "functions")
    assert printed.returncode == 0, printed.stderr
    page = (REPOSITORY / "docs/functions.md").read_text()
    assert page == printed.stdout, "run `henge functions > docs/functions.md`"


def test_the_page_of_functions_lacks_none_that_sql_lists(up):
    rows = up().sql("SELECT ROUTINE_NAME AS name FROM INFORMATION_SCHEMA.ROUTINES")
    page = (REPOSITORY / "docs/functions.md").read_text()
    listed = {
        name for cell in re.findall(r"^\| (`.*?) \|", page, re.M) for name in re.findall(r"`(\w+)", cell)
    }
    assert len(rows) > 100 and {row["name"] for row in rows} - listed == set()
