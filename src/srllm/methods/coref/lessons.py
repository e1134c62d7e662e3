"""Training examples: the windows that a model would meet if its every answer were right, each with that answer."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from srllm.core.errors import InputError
from srllm.methods.coref.walk import Walk
from srllm.methods.coref.windows import Layout, Window
from srllm.models.base import Reply
from srllm.structures.coref.chains import Chain, Mention, Place, rooted, write_linear
from srllm.structures.coref.documents import Document

#: For each node, its mentions in the gold chains: the chain's position, the mention's, and the label.
_Index = Mapping[Place, Sequence[tuple[int, int, str]]]


@dataclass(frozen=True)
class Lesson:
    window: Window
    answer: str


def lessons(document: Document, layout: Layout, left_out: Counter[str]) -> list[Lesson]:
    """An entity is carried only if earlier answers, or its wording, would bring it up: later gold never leaks."""
    gold, settings = document.chains or (), layout.settings
    index = defaultdict(list)
    for at, chain in enumerate(gold):
        for position, mention in enumerate(chain.mentions):
            index[mention.place].append((at, position, mention.label))
    walk, found = Walk(document, layout), []
    while not walk.done:
        window = walk.window()
        answer = write_linear(_shown_chains(gold, index, window, layout.labels[0]))
        # The token that ends an answer takes room too.
        length = len(layout.ruler.answer_ids([answer])[0]) + 1
        if not walk.take(window, Reply(answer, "stop" if length <= settings.answer_room else "length")):
            continue
        if length <= settings.answer_room:
            found.append(Lesson(window, answer))
        elif settings.overlong == "refuse":
            raise InputError(
                f"the answer for {window.name} of {document.id} has {length:,} tokens, and a window keeps "
                f"{settings.answer_room:,} for it. Raise `data.answer_tokens`, or set `data.overlong: skip`.",
                document.path,
                window.new[0].line,
            )
    faults = walk.resolution().faults
    left_out["overlong"] += faults["overlong"] + faults["cut_off"]
    return found


def _shown_chains(gold: Sequence[Chain], index: _Index, window: Window, label: str) -> list[Chain]:
    shown: dict[int, list[Mention]] = {}
    entries = sorted((*entry, place) for place in window.nodes for entry in index.get(place, ()))
    for at, _, own, place in entries:
        shown.setdefault(at, []).append(window.nodes[place].mention(own))
    chains = (rooted(gold[at].kind, mentions, label) for at, mentions in shown.items() if len(mentions) > 1)
    # The corpus's order of chains may rest on sentences that the window does not show.
    return sorted(chains, key=lambda chain: chain.mentions[0].sentence)
