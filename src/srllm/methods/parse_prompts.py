"""Asking a chat model for a text's structure, and checking that what comes back is of that text."""

import contextlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.files import read_text
from srllm.core.templates import render
from srllm.core.yaml_text import load_yaml
from srllm.methods.wording import stems, words
from srllm.models.base import Conversation, Message
from srllm.structures.amr.linear import as_penman, read_graph, write_graph
from srllm.structures.kinds import KINDS
from srllm.structures.pst.tree import read_trees

MAX_EXAMPLES = 3
_FOLDER = Path(__file__).parent / "prompts" / "parsing"


@dataclass(frozen=True)
class Prompt:
    structure: str
    instruction: str
    #: Each example's structure, by its text.
    examples: Mapping[str, str]
    #: A fine-tuned model has never been corrected, so it is sampled again instead.
    takes_corrections: bool

    def ask(self, text: str) -> Conversation:
        return with_examples(self.instruction, self.examples, text)

    def ask_again(self, text: str, reply: str, problem: str) -> Conversation:
        if not (self.takes_corrections and reply):
            return self.ask(text)
        correction = render(_FOLDER / "correction.jinja", problem=problem, text=text)
        return [*self.ask(text), {"role": "assistant", "content": reply}, {"role": "user", "content": correction}]

    def read(self, text: str, reply: str) -> tuple[str, bool]:
        """The structure in a reply, and whether it had to be repaired.

        Raises :class:`InputError`, with a problem that is fit to show the model.
        """
        is_mended = self.structure == "amr" and not self.takes_corrections
        found, repaired = _mended_graph(reply) if is_mended else (KINDS[self.structure].extract(reply), False)
        if self.structure == "pst":
            _check_leaves(text, found)
        else:
            self._check_subject(text, found)
        return found, repaired

    def _check_subject(self, text: str, found: str) -> None:
        """Graphs and formulas may reword freely, so only one that is plainly about something else is refused."""
        of_text, of_found = stems(text), stems(found)
        for example, structure in self.examples.items():
            borrowed = (stems(example) & stems(structure) & of_found) - of_text
            if len(borrowed) >= 2 or (found == structure and words(text) != words(example)):
                raise InputError("the reply copies an example. Use the words of the last text only.")
        if len(of_text) >= 3 and not of_text & of_found:
            raise InputError("the reply shares no word with the text. Name things as the text does.")


def with_examples(instruction: str, examples: Mapping[str, str], question: str) -> list[Message]:
    """The instruction if there is one, each example with its answer as two turns, and then the question."""
    messages: list[Message] = [{"role": "system", "content": instruction}] if instruction else []
    for example, answer in examples.items():
        messages += [{"role": "user", "content": example}, {"role": "assistant", "content": answer}]
    return [*messages, {"role": "user", "content": question}]


def few_shot_prompt(structure: str, count: int) -> Prompt:
    shown = load_yaml(read_text(_FOLDER / "examples.yaml"))[structure][:count]
    examples = {example["text"]: KINDS[structure].normalise(example["structure"]) for example in shown}
    return Prompt(structure, render(_FOLDER / f"{structure}.jinja"), examples, takes_corrections=True)


def trained_prompt(structure: str, instruction: str) -> Prompt:
    return Prompt(structure, instruction, {}, takes_corrections=False)


def _mended_graph(reply: str) -> tuple[str, bool]:
    """A parser that cannot be corrected has its graph repaired. It may write without variables."""
    if as_penman(reply) == reply:
        with contextlib.suppress(InputError):
            return KINDS["amr"].extract(reply), False
    reading = read_graph(reply)
    if reading.graph is None:
        raise InputError(str(reading.problem))
    return KINDS["amr"].normalise(write_graph(reading.graph, variables=True)), bool(reading.repairs)


def _check_leaves(text: str, trees: str) -> None:
    """Letters and digits must agree. Case, punctuation and where words are cut need not."""
    leaves = " ".join(word for tree in read_trees(trees) for word in tree.words())
    found, position = "".join(words(leaves)), 0
    for word in words(re.sub(r"-[LR][RSC]B-", " ", text)):
        if not found.startswith(word, position):
            raise InputError(f"the leaves differ from the text at {word!r}. Keep every word, in order.")
        position += len(word)
    if position < len(found):
        raise InputError("the tree has words after the end of the text. Use each word once.")
