"""The manual's pages, their code blocks, and running those blocks. CONTRIBUTING.md explains the marks."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from scripts.reference import FOLDER, SOURCES
from tests.support.cards import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
WRITTEN = [page for page in PAGES if page not in [FOLDER / name for name in SOURCES]]
FENCE = re.compile(r"((?:^ *<!-- .* -->\n+)*)^ *```(\w*)\n((?s:.*?))^ *```", re.MULTILINE)
_LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    #: The name under which the reader saves it.
    file: str | None
    #: The suite in which it runs, "quick" or "slow".
    suite: str | None

    def commands(self):
        """Each command line, with the output that is shown for it."""
        text = self.text.replace("\\\n", "")
        if self.language == "console":
            return [tuple(part.split("\n", 1)) for part in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]]
        lines = text.splitlines() if self.language == "sh" else []
        return [(line, None) for line in lines if words_of(line)]


def blocks_of(page):
    blocks = []
    for comments, language, text in FENCE.findall(page.read_text(encoding="utf-8")):
        marks = dict(re.findall(r"<!-- (file|test): (\S+) -->", comments))
        suite = marks.get("test", "quick" if language == "pycon" else None)
        assert suite in (None, "quick", "slow"), f"{page}: {suite}"
        blocks.append(Block(language, textwrap.dedent(text), marks.get("file"), suite))
    return blocks


def words_of(line):
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    return list(lexer)


def save_files(blocks):
    for block in blocks:
        if block.file:
            Path(block.file).parent.mkdir(parents=True, exist_ok=True)
            Path(block.file).write_text(block.text, encoding="utf-8")


def follow(page, suites, cli):
    """Do as a reader would, from the top of the page, in the working folder."""
    for linked in re.findall(r"\]\(([^)]+\.csv)\)", page.read_text(encoding="utf-8")):
        shutil.copy(page.parent / linked, ".")
    names = {}
    for block in blocks_of(page):
        save_files([block])
        if block.suite not in suites:
            continue
        if block.language == "python":
            exec(block.text, names)
        elif block.language == "pycon":
            example = doctest.DocTestParser().get_doctest(block.text, names, "page", None, 0)
            failed, tried = doctest.DocTestRunner(optionflags=_LOOSELY).run(example, clear_globs=False)
            assert tried and not failed, block.text
            names |= example.globs
        for line, shown in block.commands():
            printed = _printed_by(line, cli)
            assert shown is None or doctest.OutputChecker().check_output(shown, printed, _LOOSELY), f"{line}\n{printed}"


def _printed_by(line, cli):
    """A plain command runs in this process, which saves importing torch for each."""
    words = words_of(line)
    if words[0] == "srllm" and not re.search(r"[|&;<>*$~]", " ".join(words)):
        outcome = cli(*words[1:])
        status, out, err = outcome.status, outcome.out, outcome.err
    else:
        settings = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(["bash", "-o", "pipefail", "-c", line], env=settings, capture_output=True, text=True)
        status, out, err = done.returncode, done.stdout, done.stderr
    assert status == 0 or (status == 1 and "srllm check" in line and "Traceback" not in err), f"{line}\n{err}"
    return out
