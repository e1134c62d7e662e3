"""A training row and its answer, as the turns before the row (Brown et al. 2020)."""

from srllm.methods.prompting.base import Question, Strategy
from srllm.models.base import Conversation


class OneShot(Strategy):
    needs_example = True

    def converse(self, question: Question) -> Conversation:
        return [*question.prompt[:-1], *question.example, question.prompt[-1]]
