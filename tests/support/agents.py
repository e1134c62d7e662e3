"""Scripting the three agents of a stand-in server."""

import re

PASS = "Nothing is amiss.\nVERDICT: PASS"
FAIL = "Something is amiss.\nVERDICT: FAIL. Mend it."


def part_of(call):
    system = call.body["messages"][0]["content"]
    openings = {"You check the form": "form", "You check that": "words", "You mend": "corrector"}
    return next((part for opening, part in openings.items() if system.startswith(opening)), "parser")


def graph_in(call):
    return re.search(r"^Graph: (.*)", call.text, re.MULTILINE)[1]


def cast(form=PASS, words=PASS, corrector="No idea.", parser="No idea."):
    """Each part is an answer, or a function from the call to one."""
    parts = {"form": form, "words": words, "corrector": corrector, "parser": parser}

    def answer(call):
        part = parts[part_of(call)]
        return part(call) if callable(part) else part

    return answer
