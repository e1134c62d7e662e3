"""A toy structure, added as CONTRIBUTING.md says: the initials of a text's words, as in ``<O H>``."""

import re
from pathlib import Path

from srllm.core.errors import InputError
from srllm.structures.base import Facts, Structure

_INITIALS = re.compile(r"<\s*(\w(?:\s+\w)*)\s*>")


def normalise(text):
    if not (found := _INITIALS.fullmatch(text.strip())):
        raise InputError("these are not initials. Write them as in <O H>.")
    return f"<{' '.join(found[1].upper().split())}>"


def extract(reply):
    return normalise(found[0] if (found := _INITIALS.search(reply)) else reply)


def check_against_text(text, initials):
    if initials != normalise(f"<{' '.join(word[0] for word in text.split())}>"):
        raise InputError("these are the initials of another text.")


INITIALS = Structure(
    name="initials",
    title="initials",
    normalise=normalise,
    extract=extract,
    describe=lambda text: f"The words begin with {', '.join(normalise(text)[1:-1].split())}.",
    facts=lambda text: Facts.of([], [], 0),
    columns=("initials",),
    prompts=Path(__file__).with_name("prompts.yaml"),
    check_against_text=check_against_text,
)
