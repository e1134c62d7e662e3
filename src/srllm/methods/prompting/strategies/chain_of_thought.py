"""Reasoning in one turn and the answer in the next (Wei et al. 2022, without worked examples)."""

from srllm.methods.prompting.base import Dialogue, Question, Stepwise, concluded, extended, wording


class ChainOfThought(Stepwise):
    def converse(self, question: Question) -> Dialogue:
        reasoned = yield from self.write("reasoning", extended(question.prompt, wording("chain_of_thought")))
        return concluded(reasoned, question)
