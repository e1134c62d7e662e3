"""The six prompts of the AMRS³ paper."""

import functools
from pathlib import Path
from typing import Any

import penman

from srllm.core.files import read_text
from srllm.core.templates import render
from srllm.core.yaml_text import load_yaml
from srllm.methods.simplification.analysis import Analysis, entities, predicates
from srllm.models.base import Conversation
from srllm.structures.amr.text import read_amr, write_amr

_FOLDER = Path(__file__).parents[1] / "prompts" / "simplification"


def prompt_for(method: str, analysis: Analysis) -> Conversation:
    """None has a system message, which some chat templates refuse, so the six differ only in what they show."""
    sentence = " ".join(analysis.source.split())
    if method == "vanilla":
        return [{"role": "user", "content": render(_FOLDER / "plain.jinja", sentence=sentence)}]
    if method != "amrcoc":
        content = render(_FOLDER / "aided.jinja", method=method, sentence=sentence, aid=_aid(method, analysis))
        return [{"role": "user", "content": content}]
    shown = example()
    opening = [render(_FOLDER / "amrcoc_program.jinja"), _input(shown["sentence"], read_amr(shown["graph"]))]
    return [
        {"role": "user", "content": "\n\n".join(opening)},
        {"role": "assistant", "content": render(_FOLDER / "amrcoc_trace.jinja", steps=shown["steps"])},
        {"role": "user", "content": _input(sentence, analysis.tree)},
    ]


@functools.cache
def example() -> dict[str, Any]:
    """AMRCoC's worked example: its ``sentence``, ``graph`` and ``steps``."""
    return load_yaml(read_text(_FOLDER / "amrcoc_example.yaml"))


def _input(sentence: str, tree: penman.Tree) -> str:
    return render(_FOLDER / "amrcoc_input.jinja", sentence=sentence, graph=write_amr(tree, one_line=True))


def _aid(method: str, analysis: Analysis) -> str:
    if method == "amr":
        return write_amr(analysis.tree, one_line=True)
    if method == "subgraphs":
        return "\n".join(write_amr(part.tree, one_line=True) for part in analysis.subgraphs)
    return ", ".join(entities(analysis.tree) if method == "entities" else predicates(analysis.tree)) or "(none)"
