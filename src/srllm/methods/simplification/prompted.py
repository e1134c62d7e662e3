"""Simplifying by asking a chat model."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from srllm.core.digest import digest
from srllm.core.errors import InputError
from srllm.methods.parsing import Parse
from srllm.methods.sentence_replies import is_trimmed, sentences_in
from srllm.methods.simplification.analysis import Analysis, analyse
from srllm.methods.simplification.checks import check_trace
from srllm.methods.simplification.prompts import example, prompt_for
from srllm.methods.simplification.results import Simplification
from srllm.methods.simplification.trace import read_trace
from srllm.methods.wording import stems, words
from srllm.models.base import Decoding, Model, Reply, Request
from srllm.structures.amr.subgraphs import Rules
from srllm.structures.kinds import KINDS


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
            return _unanswered(result, f"there is no reply: {reason}.").flagged(failed=reply.finish == "failed")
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
            if any(set(words(name)) <= added for name in KINDS["amr"].facts(example()["graph"]).names):
                return "the reply copies the example in the prompt."
        if len(own) >= 3 and not own & stems(text):
            return "the reply shares no word with the sentence."
        return None


def _unanswered(result: Simplification, problem: str) -> Simplification:
    return replace(result, problem=problem).flagged(unanswered=True)
