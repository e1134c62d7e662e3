"""Writes the rows of the ``demo`` recipe, a positive control: a task that is built so that the graph holds the answer.

"The nurse poked the farmer with a stick" does not say whether the stick was her instrument or the farmer carried it,
and its AMR does. Half of the rows are such sentences, each once in either reading, so text alone can get at most three
rows in four right. Each label is a word of its graph, which lets a small model learn the task in a few steps.

Usage: python scripts/make_demo_rows.py
"""

import itertools
import json
import random
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "recipes" / "sample"
ROWS = {"train": 96, "test": 96}
PEOPLE = ("nurse", "farmer", "pilot", "tailor", "judge", "clown", "monk", "chef", "poet", "guard", "king", "thief")
#: A verb's past tense, its PropBank frame, and the things that it can be done with.
ACTIONS = [
    ("poked", "poke-01", ("stick", "fork", "pencil")),
    ("hit", "hit-01", ("pillow", "broom", "book")),
    ("watched", "watch-01", ("telescope", "camera", "mirror")),
    ("scared", "scare-01", ("mask", "drum", "snake")),
]
AMBIGUOUS = "The {doer} {past} the {other} with a {thing}."
CLEAR = {
    "instrument": "The {doer} {past} the {other}, using a {thing} as an instrument.",
    "carry": "The {doer} {past} the {other} who was carrying a {thing}.",
}
GRAPHS = {
    "instrument": "(v / {frame} :ARG0 (d / {doer}) :ARG1 (o / {other}) :instrument (t / {thing}))",
    "carry": "(v / {frame} :ARG0 (d / {doer}) :ARG1 (o / {other} :ARG0-of (c / carry-01 :ARG1 (t / {thing}))))",
}


def rows_of(scene: dict[str, str], wording: str) -> list[dict[str, str]]:
    """One scene in both readings."""
    return [
        {
            "sentence": (CLEAR[label] if wording == "clear" else AMBIGUOUS).format(**scene),
            "sentence_amr": graph.format(**scene),
            "wording": wording,
            "label": label,
        }
        for label, graph in GRAPHS.items()
    ]


def main(folder: Path = FOLDER) -> None:
    scenes = [
        {"doer": doer, "other": other, "past": past, "frame": frame, "thing": thing}
        for doer, other in itertools.permutations(PEOPLE, 2)
        for past, frame, things in ACTIONS
        for thing in things
    ]
    random.Random(0).shuffle(scenes)
    for split, size in ROWS.items():
        rows = [row for wording in ("ambiguous", "clear") * (size // 4) for row in rows_of(scenes.pop(), wording)]
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        (folder / f"attachment-{split}.jsonl").write_text(lines, encoding="utf-8")


if __name__ == "__main__":
    main()
