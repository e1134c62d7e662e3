"""Running the examples of a metric's card."""

import doctest
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def check_examples(page):
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL))
    failed, tried = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(examples, {}, page, page, 0))
    assert tried and not failed
