"""A breadth-first search over lines of reasoning (Yao et al. 2023): propose, judge, keep the best, and go on."""

from dataclasses import dataclass

from pydantic import Field

from srllm.methods.prompting.base import Call, Dialogue, Question, Stepwise, assistant, concluded, extended, wording

_SCALE = 5


@dataclass(frozen=True)
class _Path:
    #: The branch taken at each level, from 1.
    branches: tuple[int, ...] = ()
    thoughts: tuple[str, ...] = ()

    def named(self, step: str) -> str:
        return f"{step} {'.'.join(map(str, self.branches))}"


class TreeOfThoughts(Stepwise):
    max_new_tokens: int = Field(default=128, gt=0)
    depth: int = Field(default=3, ge=1, le=10)
    #: Thoughts proposed after each path that is kept.
    branches: int = Field(default=3, ge=2, le=20)
    keep: int = Field(default=2, ge=1, le=20)
    #: Of the proposals, which would all be the same at 0.
    temperature: float = Field(default=0.7, gt=0)

    def converse(self, question: Question) -> Dialogue:
        kept = [_Path()]
        for _ in range(self.depth):
            forks = [
                _Path((*path.branches, branch + 1), path.thoughts) for path in kept for branch in range(self.branches)
            ]
            proposals = yield [self._proposal(question, fork) for fork in forks]
            distinct: dict[tuple[str, ...], _Path] = {}
            for fork, proposal in zip(forks, proposals, strict=True):
                if thought := proposal.output.strip():
                    thoughts = (*fork.thoughts, thought)
                    distinct.setdefault(thoughts, _Path(fork.branches, thoughts))
            if not distinct:
                break
            verdicts = yield [self._judgement(question, path) for path in distinct.values()]
            # An unreadable rating comes last. In a tie, the child of the better parent wins.
            judged = sorted(zip(distinct.values(), verdicts, strict=True), key=lambda pair: -(pair[1].rating or 0))
            kept = [path for path, _ in judged[: self.keep]]
        if not kept[0].thoughts:
            return question.prompt
        asked = extended(question.prompt, wording("chain_of_thought"))
        return concluded([*asked, assistant("\n".join(kept[0].thoughts))], question)

    def _proposal(self, question: Question, fork: _Path) -> Call:
        messages = extended(question.prompt, wording("tree_of_thoughts_propose", thoughts=fork.thoughts))
        decoding = {"max_new_tokens": self.max_new_tokens, "temperature": self.temperature}
        return Call(fork.named("thought"), messages, decoding, sample=fork.branches[-1])

    def _judgement(self, question: Question, path: _Path) -> Call:
        messages = extended(question.prompt, wording("tree_of_thoughts_judge", thoughts=path.thoughts, scale=_SCALE))
        return Call(path.named("rating"), messages, {"max_new_tokens": self.max_new_tokens}, scale=_SCALE)
