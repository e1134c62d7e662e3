"""AMR chain of code (Yao et al. 2024): the model traces a program over the row's graphs, and then answers."""

from srllm.methods.prompting.base import Dialogue, Question, Stepwise, concluded, extended, wording


class AmrChainOfCode(Stepwise):
    needs_structure = "amr"

    def converse(self, question: Question) -> Dialogue:
        traced = yield from self.write("trace", extended(question.prompt, wording("amrcoc")))
        return concluded(traced, question)
