"""Reads the manual: its pages' links, anchors and fenced blocks."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness.process import REPOSITORY

README = REPOSITORY / "README.md"
FENCED = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass
class Example:
    place: str
    language: str
    text: str
    note: str  # the comment above it
    output: str | None = None


def prose_of(page: Path):
    return FENCED.sub("", page.read_text())


def links_of(page: Path):
    return re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`]*`", "", prose_of(page)))


def anchors_of(page: Path):
    """As GitHub makes them. A repeated heading has none, since a link could mean either."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    counts = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {anchor for anchor, count in counts.items() if count == 1}


def pages():
    """The README, and the pages in the order of its table."""
    listed = re.findall(r"^\| \[.*?\]\((docs/[\w-]+\.md)\)", README.read_text(), re.MULTILINE)
    return [README, *(REPOSITORY / name for name in listed)]


def examples_of(page: Path):
    text, examples = page.read_text(), list[Example]()
    for block in FENCED.finditer(text):
        note, language, body = block.groups(default="")
        if language == "output":
            examples[-1].output = body
        else:
            line = text.count("\n", 0, block.start()) + 1
            examples.append(Example(f"{page.name}:{line}", language, body, note))
    return examples


def is_shown_by(output, shown):
    """A page may break lines and add spaces, and has ... for any text."""
    parts = (r"\s*".join(map(re.escape, part.split())) for part in shown.split("..."))
    return re.fullmatch(".*".join(parts), output.strip(), re.DOTALL) is not None
