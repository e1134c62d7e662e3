"""The methods that prompt a chat model, and the reading of its replies."""

import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import penman

from srllm.core.config import load_yaml
from srllm.core.errors import InputError
from srllm.core.reading import digest, read_text
from srllm.core.templates import render
from srllm.jobs.simplify.amrcoc import check_trace, read_trace
from srllm.jobs.simplify.results import Analysis, Simplification, analyse, entities, predicates
from srllm.models.base import Conversation, Decoding, Model, Reply, Request
from srllm.parsing.parser import Parse
from srllm.parsing.sentence_replies import is_trimmed, sentences_in
from srllm.structures.amr.codec import read_amr, write_amr
from srllm.structures.amr.subgraphs import Rules
from srllm.structures.items import UNANSWERED
from srllm.structures.registry import STRUCTURES
from srllm.structures.words import stems, words

_FOLDER = Path(__file__).parent / "prompts"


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


@dataclass(frozen=True)
class Prompted:
    method: str
    model: Model
    decoding: Decoding
    seed: int

    @property
    def fingerprint(self) -> str:
        wording = prompt_for(self.method, analyse(example()["sentence"], Parse(example()["graph"]), Rules()))
        return digest(self.model.fingerprint, wording, self.decoding.model_dump(), self.seed)

    def steps(self, analyses: Sequence[Analysis]) -> int:
        return len(analyses)

    def rewrite(self, analyses: Sequence[Analysis], advance: Callable[[int], None]) -> list[Simplification]:
        requests = [Request(prompt_for(self.method, analysis), self.seed) for analysis in analyses]
        replies = self.model.generate(requests, self.decoding, lambda position, reply: advance(1))
        return [self._read(analysis, reply) for analysis, reply in zip(analyses, replies, strict=True)]

    def _read(self, analysis: Analysis, reply: Reply) -> Simplification:
        result, answer = analysis.result(), reply.text
        if reply.finish not in ("stop", "length"):
            reason = (reply.error or "the prompt does not fit the context of the model").rstrip(".")
            opening = UNANSWERED if reply.is_unanswered else "there is no reply: "
            return _unanswered(result, f"{opening}{reason}.").flagged(failed=reply.is_unanswered)
        result = replace(result, reply=reply.text)
        if self.method == "amrcoc":
            trace = read_trace(reply.text)
            printed = "\n".join(step.text for step in trace.steps if step.text)
            answer = (trace.output or "").strip() or printed or answer
            with suppress(InputError):  # a graph too large to align goes unchecked
                parts = [part.tree for part in analysis.subgraphs]
                result = replace(result, checks=check_trace(trace, analysis.tree, parts))
        if reply.finish == "length":  # what there is may read well, but it is only a part
            return _unanswered(result, f"the reply was cut off at {self.decoding.max_new_tokens} tokens.")
        sentences = sentences_in(answer, analysis.source)
        if problem := self._fault(sentences, analysis.source):
            return _unanswered(result, problem)
        return replace(result, sentences=tuple(sentences)).flagged(trimmed=is_trimmed(answer, sentences))

    def _fault(self, sentences: Sequence[str], source: str) -> str | None:
        """A model may reword freely, so only what is plainly no rewording of the source is refused."""
        if not sentences:
            return "the reply holds no sentence."
        text, own = " ".join(sentences), stems(source)
        if self.method == "amrcoc":
            added = set(words(text)) - set(words(source))
            if any(set(words(name)) <= added for name in STRUCTURES["amr"].facts(example()["graph"]).names):
                return "the reply copies the example in the prompt."
        if len(own) >= 3 and not own & stems(text):
            return "the reply shares no word with the sentence."
        return None


def _unanswered(result: Simplification, problem: str) -> Simplification:
    return replace(result, problem=problem).flagged(unanswered=True)
