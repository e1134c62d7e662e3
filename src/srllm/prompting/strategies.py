"""The prompting strategies."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SerializeAsAny

from srllm.core.errors import unknown
from srllm.core.registry import Registry
from srllm.models.base import Conversation
from srllm.prompting.base import (
    Call,
    Dialogue,
    Question,
    Stepwise,
    Strategy,
    assistant,
    concluded,
    extended,
    user,
    wording,
)

_SCALE = 5


class AmrChainOfCode(Stepwise):
    """AMR chain of code (Yao et al. 2024): the model traces a program over the row's graphs, and then answers.

    A row without a raw AMR is asked zero-shot, and a run in which no condition has one is refused.
    """

    needs_structure = "amr"

    def converse(self, question: Question) -> Dialogue:
        traced = yield from self.write("trace", extended(question.prompt, wording("amrcoc")))
        return concluded(traced, question)


class ChainOfThought(Stepwise):
    """Reasoning in one turn and the answer in the next (Wei et al. 2022, without worked examples)."""

    def converse(self, question: Question) -> Dialogue:
        reasoned = yield from self.write("reasoning", extended(question.prompt, wording("chain_of_thought")))
        return concluded(reasoned, question)


class OneShot(Strategy):
    """A training row and its answer, as the turns before the row (Brown et al. 2020).

    The example has the row's task and structure, and its input is no test input. Each test row draws its own from up to
    128, by ``seed``, so that a score does not hang on one lucky example.
    """

    needs_example = True

    def converse(self, question: Question) -> Conversation:
        return [*question.prompt[:-1], *question.example, question.prompt[-1]]


class Paraphrase(Stepwise):
    """The model's paraphrases of the input, added to the prompt: more words and no structure (SR-LLM, Table 9).

    They are made without the task or a structure in sight, so every condition gets the same ones.
    """

    needs_texts = True

    #: Paraphrases of each input.
    count: int = Field(default=1, ge=1, le=10)

    def converse(self, question: Question) -> Dialogue:
        made: dict[str, list[str]] = {heading: [] for heading in question.texts}
        for number in range(1, self.count + 1):
            steps = yield [
                Call(
                    f"paraphrase {number} of {heading}",
                    [user(wording("paraphrase_request", text=text, earlier=made[heading]))],
                    {"max_new_tokens": self.max_new_tokens},
                )
                for heading, text in question.texts.items()
            ]
            for paraphrases, step in zip(made.values(), steps, strict=True):
                if step.output.strip():
                    paraphrases.append(" ".join(step.output.split()))
        added = wording("paraphrase", paraphrases=made)
        return extended(question.prompt, added) if added else question.prompt


class SelfReflection(Stepwise):
    """The model answers, criticises its answer, and answers again."""

    #: How often the model criticises its answer and answers again.
    rounds: int = Field(default=1, ge=1, le=10)

    def converse(self, question: Question) -> Dialogue:
        messages = question.prompt
        for number in range(1, self.rounds + 1):
            # A draft is decoded like an answer, so the first is exactly the reply that zero-shot would give.
            (draft,) = yield [Call(f"draft {number}", messages)]
            asking = [*messages, assistant(draft.output), user(wording("self_reflection"))]
            messages = concluded((yield from self.write(f"critique {number}", asking)), question)
        return messages


class Sense(Strategy):
    """SENSE (An et al. 2024): one added sentence asks the model to draw on semantic parsing, and gives it no parse."""

    def converse(self, question: Question) -> Conversation:
        return [*extended(question.prompt[:1], wording("sense")), *question.prompt[1:]]


@dataclass(frozen=True)
class _Path:
    #: The branch taken at each level, from 1.
    branches: tuple[int, ...] = ()
    thoughts: tuple[str, ...] = ()

    def named(self, step: str) -> str:
        return f"{step} {'.'.join(map(str, self.branches))}"


class TreeOfThoughts(Stepwise):
    """A breadth-first search over lines of reasoning (Yao et al. 2023): propose, judge, keep the best, and go on.

    The model rates each path from 1 to 5. A local model's rating is the mean of those numbers, weighted by their
    likelihoods, and a server writes one. The answer is asked for after the best path of the last step.
    """

    max_new_tokens: int = Field(default=128, gt=0)
    #: Steps of reasoning before the answer.
    depth: int = Field(default=3, ge=1, le=10)
    #: Thoughts proposed after each path that is kept.
    branches: int = Field(default=3, ge=2, le=20)
    #: The best paths that are kept after each step.
    keep: int = Field(default=2, ge=1, le=20)
    #: The temperature of the proposals, which would all be the same at 0.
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


class ZeroShot(Strategy):
    """The row's prompt as it is."""

    def converse(self, question: Question) -> Conversation:
        return question.prompt


STRATEGIES: Registry[type[Strategy]] = Registry(
    "strategy",
    amrcoc="srllm.prompting.strategies:AmrChainOfCode",
    chain_of_thought="srllm.prompting.strategies:ChainOfThought",
    one_shot="srllm.prompting.strategies:OneShot",
    paraphrase="srllm.prompting.strategies:Paraphrase",
    self_reflection="srllm.prompting.strategies:SelfReflection",
    sense="srllm.prompting.strategies:Sense",
    tree_of_thoughts="srllm.prompting.strategies:TreeOfThoughts",
    zero_shot="srllm.prompting.strategies:ZeroShot",
)


def named_strategy(value: Any) -> Strategy:
    """Read a name, or a mapping with ``name`` and that strategy's options. Raises ``ValueError``."""
    if isinstance(value, Strategy):
        return value
    section = {"name": value} if isinstance(value, str) else value
    if not isinstance(section, dict) or "name" not in section:
        raise ValueError(f"needs one name, or a mapping with `name`: one of {', '.join(STRATEGIES)}.")
    if str(section["name"]) not in STRATEGIES:
        raise ValueError(unknown("strategy", str(section["name"]), STRATEGIES))
    return STRATEGIES[section["name"]].model_validate(section)


StrategySection = Annotated[SerializeAsAny[Strategy], BeforeValidator(named_strategy)]
ZERO_SHOT = ZeroShot(name="zero_shot")
