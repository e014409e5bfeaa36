"""The manual's examples work."""

import re
import runpy
import shlex
import textwrap
from itertools import takewhile
from pathlib import Path

import pytest

from weaklabel.cli import parse_arguments

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))


def blocks(page, language):
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```$", page.read_text(encoding="utf-8"), re.M | re.S)
    return "\n".join(map(textwrap.dedent, found))


def commands(page):
    """The arguments of each `weaklabel` line in the page's shell blocks, up to any pipe or redirection."""
    for line in blocks(page, "sh").replace("\\\n", " ").splitlines():
        if line.startswith("weaklabel "):
            yield list(takewhile(lambda word: word[:1] not in "|>&", shlex.split(line, comments=True)[1:]))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    (script := tmp_path / f"{page.stem}_page.py").write_text(blocks(page, "python"), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script))


@pytest.mark.parametrize(
    "arguments", [each for page in [ROOT / "README.md", *PAGES] for each in commands(page)], ids=" ".join
)
def test_commands_have_the_options_shown(arguments):
    try:
        parse_arguments(arguments)
    except SystemExit as stop:  # As --help does, with 0.
        assert stop.code == 0
