"""The model's paraphrases of the input, added to the prompt: more words and no structure (SR-LLM, Table 9)."""

from pydantic import Field

from srllm.methods.prompting.base import Call, Dialogue, Question, Stepwise, extended, user, wording


class Paraphrase(Stepwise):
    needs_texts = True

    count: int = Field(default=1, ge=1, le=10)

    def converse(self, question: Question) -> Dialogue:
        # The task and the structure are left out of these calls, so every condition gets the same paraphrases.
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
