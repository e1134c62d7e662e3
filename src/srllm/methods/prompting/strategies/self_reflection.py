"""The model answers, criticises its answer, and answers again."""

from pydantic import Field

from srllm.methods.prompting.base import Call, Dialogue, Question, Stepwise, assistant, concluded, user, wording


class SelfReflection(Stepwise):
    rounds: int = Field(default=1, ge=1, le=10)

    def converse(self, question: Question) -> Dialogue:
        messages = question.prompt
        for number in range(1, self.rounds + 1):
            # A draft is decoded like an answer, so the first is exactly the reply that zero-shot would give.
            (draft,) = yield [Call(f"draft {number}", messages)]
            asking = [*messages, assistant(draft.output), user(wording("self_reflection"))]
            messages = concluded((yield from self.write(f"critique {number}", asking)), question)
        return messages
