"""The files on either side of a CAMR parser: sentences going in, and graphs coming out."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from srllm.core.console import warn
from srllm.core.errors import InputError
from srllm.methods.camr.parser import CamrParse
from srllm.structures.camr.graph import CamrGraph
from srllm.structures.camr.grounding import is_chinese, ungrounded
from srllm.structures.camr.reader import repair_camr
from srllm.structures.camr.sentences import Sentence, read_sentences
from srllm.structures.camr.tuples import HEADER
from srllm.structures.camr.writer import write_linear
from srllm.structures.conversion import Target, camr_text
from srllm.structures.graph_files import read_items
from srllm.structures.items import Item
from srllm.structures.rolls import Roll, pair_file
from srllm.structures.sentences import write_tokens

#: No Chinese word is this long, so a sentence of one such token has not been split.
_LONGEST_WORD = 12
_ENOUGH_TO_JUDGE = 6


def sentences_to_parse(path: str | Path) -> list[Sentence]:
    """A file's sentences. Each must have a name of its own, since scorers look its length up by it."""
    sentences = list(read_sentences(path))
    if not any(any(sentence.tokens) for sentence in sentences):
        raise InputError("holds no sentence. Write one tokenised sentence a line.", path)
    lines: dict[str, int] = {}
    for name, sentence in zip(names_of(sentences), sentences, strict=True):
        if len(name.split()) != 1:
            raise InputError(f"the id {name!r} has a space. Write it without.", path, sentence.line)
        if name in lines:
            problem = f"the id {name} is also that of line {lines[name]}. Give each sentence its own."
            raise InputError(problem, path, sentence.line)
        lines[name] = sentence.line
    if unsplit := [one for one in sentences if len(one.tokens) == 1 and len(one.tokens[0]) > _LONGEST_WORD]:
        advice = "Put a space between words, or each is parsed as one word."
        warn(f"{path}:{unsplit[0].line}: {len(unsplit):,} sentence(s) seem not to be tokenised. {advice}", once=True)
    return sentences


def names_of(sentences: Sequence[Sentence]) -> list[str]:
    """Each sentence's id, or else its position."""
    return [sentence.id or str(position) for position, sentence in enumerate(sentences, 1)]


def system_outputs(path: str | Path, sentences: Sequence[Sentence], source: str | Path) -> list[Item]:
    """Another system's output for each of the sentences that ``source`` holds. A missing one has no text."""
    ids: list[str | None] = [*names_of(sentences)]
    if not any(sentence.id for sentence in sentences) and not {item.id for item in read_items(path)} <= set(ids):
        ids = [None] * len(sentences)  # the file's ids are not positions, so only the order can pair them
    pairing = pair_file(path, Roll(source, ids, [sentence.line for sentence in sentences]))
    if pairing.extra:
        warn(f"{path}: left out {len(pairing.extra):,} graph(s) whose ids {source} lacks.", once=True)
    items = [item or Item("") for item in pairing.partners]
    for item, sentence in zip(items, sentences, strict=True):
        if item.tokens and item.tokens != sentence.tokens:
            problem = f"has other tokens than {source}:{sentence.line}, so its anchors mean other words."
            raise InputError(f"{problem} Give the output for the same tokenised sentences.", path, item.line)
    readings = (repair_camr(item, sentence.tokens) for item, sentence in zip(items, sentences, strict=True))
    graphs = [reading.graph for reading in readings if reading.graph]
    if not graphs:
        raise InputError("holds no CAMR graph. Give CAMR text, linear graphs or tuples.", path)
    # Tuples carry no tokens, so this is the only sign of output for another test set.
    chinese = sum(is_chinese(node.concept) for graph in graphs for node in graph.nodes)
    if chinese >= _ENOUGH_TO_JUDGE and sum(len(ungrounded(graph)) for graph in graphs) > chinese / 2:
        problem = f"seems to be for other sentences than {source}: most of its concepts are not in them."
        raise InputError(f"{problem} Give the right file, or mend this one with `srllm check --fix`.", path)
    return items


def graph_as_text(graph: CamrGraph | None, sentence: Sentence, position: int, to: Target, problem: str | None) -> str:
    """One sentence's part of a file, counting from 1. A missing graph keeps its place."""
    metadata = {"id": sentence.id or str(position), "wid": write_tokens(sentence.tokens)}
    item = Item("", metadata | ({"error": problem} if problem else {}))
    text = camr_text(graph and replace(graph, tokens=sentence.tokens), item, position, to)
    return HEADER + text if to == "tuples" and position == 1 else text


def writable(parse: CamrParse) -> CamrParse:
    """A model may answer in tuples, whose graphs do not all have a bracketed form."""
    try:
        if parse.graph:
            write_linear(parse.graph)
    except InputError as error:
        return replace(parse, graph=None, repairs=(), problem=error.problem)
    return parse


def parse_as_row(parse: CamrParse, sentence: Sentence, position: int) -> str:
    row = {
        "id": sentence.id or str(position),
        "tokens": sentence.tokens,
        "camr": parse.graph and write_linear(parse.graph),
        "error": parse.problem,
        "repairs": [str(repair) for repair in parse.repairs],
        "cut_off": parse.finish == "length",
        "output": parse.output,
    }
    return json.dumps(row, ensure_ascii=False) + "\n"
