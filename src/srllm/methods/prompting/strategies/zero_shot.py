"""The row's prompt as it is."""

from srllm.methods.prompting.base import Question, Strategy
from srllm.models.base import Conversation


class ZeroShot(Strategy):
    def converse(self, question: Question) -> Conversation:
        return question.prompt
