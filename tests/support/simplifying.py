"""One sentence with its graph, and a stand-in that parses it and words its subgraphs."""

import re

SENTENCE = "Tyto, who hunts mice, woke and hooted at dusk."
GRAPH = (
    '(a / and :op1 (w / wake-01 :ARG1 (o / owl :name (n / name :op1 "Tyto") :ARG0-of (h / hunt-01 :ARG1 (m / mouse))))'
    " :op2 (h2 / hoot-01 :ARG0 o) :time (d / dusk))"
)
SUBGRAPHS = (
    '(w / wake-01 :ARG1 (o / owl :name (n / name :op1 "Tyto")) :time (d / dusk))',
    '(h / hunt-01 :ARG0 (o / owl :name (n / name :op1 "Tyto")) :ARG1 (m / mouse))',
    '(h2 / hoot-01 :ARG0 (o / owl :name (n / name :op1 "Tyto")) :time (d / dusk))',
)
SHORT = ("Tyto woke at dusk.", "Tyto hunts mice.", "Tyto hooted at dusk.")
_MASKED = {"wake": "ENTITY1 woke at dusk.", "hunt": "ENTITY1 hunts mice.", "hoot": "ENTITY1 hooted at dusk."}


def owl_model(**wordings):
    """``wordings`` replaces the answer for the subgraph of a predicate. Any other sentence is refused."""

    def answer(call):
        if root := re.search(r"\b(\w+)-01", call.text):
            return (_MASKED | wordings)[root[1]]
        return GRAPH if call.text == SENTENCE else "Sorry."

    return answer


def trace(graphs=SUBGRAPHS, texts=SHORT, output=True):
    """A reply in the form that AMRCoC asks for."""
    steps = [
        f"part = subgraph_at(p)\n=> {graph}\nprint(to_english(part))\n=> {text}"
        for graph, text in zip(graphs, texts, strict=False)
    ]
    return "\n".join(["# Steps", *steps, *(["# Output", " ".join(texts)] if output else [])])
