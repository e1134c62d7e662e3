"""SENSE (An et al. 2024): one added sentence asks the model to draw on semantic parsing, and gives it no parse."""

from srllm.methods.prompting.base import Question, Strategy, extended, wording
from srllm.models.base import Conversation


class Sense(Strategy):
    def converse(self, question: Question) -> Conversation:
        return [*extended(question.prompt[:1], wording("sense")), *question.prompt[1:]]
