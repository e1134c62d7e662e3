"""Nested or coded records as flat rows. Each function takes the makers' form and the Hub's alike."""

import re
from collections.abc import Iterator
from typing import Any, TypeAlias

from srllm.core.tables import column_key

Values: TypeAlias = dict[str, Any]
#: Holds the reason why a row is no part of the task. No column can be called so.
LEFT_OUT = "left out"
#: Holds the name of the question that a row is a candidate answer to.
QUESTION = "question_id"
_WORDS_ROUND_A_PRONOUN = 3


def logic(record: Values) -> Iterator[Values]:
    """The Hub's copy mixes the makers' challenge set on climate into every split."""
    yield record | ({LEFT_OUT: "from LOGIC-Climate"} if record.get("config") == "climate" else {})


def translation(record: Values) -> Iterator[Values]:
    texts = record.get("translation")
    yield record | ({column_key(language): text for language, text in texts.items()} if isinstance(texts, dict) else {})


def pubmed45(record: Values) -> Iterator[Values]:
    if "interaction_tuple" in record:
        parts = record["interaction_tuple"] or [""]
        if not isinstance(parts, list):
            raise TypeError("interaction_tuple is not a list")
        participants = ", ".join(part or "none" for part in parts[1:])
        record = record | {"interaction": parts[0] and f"{parts[0]}({participants})"}
    yield record


def multirc(record: Values) -> Iterator[Values]:
    if "passage" not in record:
        place = record.get("idx")
        yield record | ({QUESTION: f"{place['paragraph']}.{place['question']}"} if isinstance(place, dict) else {})
        return
    for question in record["passage"]["questions"]:
        shared = {"paragraph": record["passage"]["text"], "question": question["question"]}
        shared[QUESTION] = f"{record['idx']}.{question['idx']}"
        for answer in question["answers"]:
            yield shared | {"answer": answer["text"], "label": answer.get("label")}


def cloze(record: Values) -> Iterator[Values]:
    """ReCoRD. The entities are sorted, so that their order says nothing of the answer."""
    if "qas" not in record:
        lists = {name: record[name] for name in ("entities", "answers") if isinstance(record.get(name), list)}
        yield record | {name: sorted(set(items)) for name, items in lists.items()}
        return
    text = record["passage"]["text"]
    # A span includes its end.
    entities = [text[span["start"] : span["end"] + 1] for span in record["passage"]["entities"]]
    for query in record["qas"]:
        answers = [answer["text"] for answer in query.get("answers", [])]
        yield from cloze({"passage": text, "query": query["query"], "entities": entities, "answers": answers})


def wsc(record: Values) -> Iterator[Values]:
    """A text may hold its pronoun several times, so the one that is meant is shown among its neighbours."""
    record = record | record.get("target", {})
    words, pronoun = record["text"].split(), record["span2_text"].strip()
    pattern = re.compile(rf"(?<!\w){re.escape(pronoun)}(?!\w)", re.IGNORECASE)
    places = [at for at, word in enumerate(words) if pattern.search(word)]
    if not places:
        yield record | {"pronoun": f"[{pronoun}]"}
        return
    # A few of the makers' indices are off by one.
    at = min(places, key=lambda place: abs(place - int(record["span2_index"])))
    words[at] = pattern.sub(r"[\g<0>]", words[at], count=1)
    yield record | {"pronoun": " ".join(words[max(at - _WORDS_ROUND_A_PRONOUN, 0) : at + _WORDS_ROUND_A_PRONOUN + 1])}
