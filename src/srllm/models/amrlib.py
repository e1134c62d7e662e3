"""The parsers and generators that amrlib trains (``parse_xfm`` and ``generate_xfm``), on plain transformers.

A generator reads PENMAN on one line. A parser writes no variables, and numbers each concept that occurs twice:

    ( see-01 :ARG0 ( owl_0 ) :ARG1 ( owl_1 :poss owl_0 ) )
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import penman

from srllm.core.errors import ModelError
from srllm.models import checkpoint
from srllm.models.base import Conversation
from srllm.structures.amr.codec import plain, read_amr, write_amr
from srllm.structures.brackets import Node, walk

Direction = Literal["parse", "generate"]
_TOKEN = re.compile(r'"[^"]*"|[()]|[^\s()"]+|"')
_CONSTANT = re.compile(r'".*|[-+]|[-+.]?[0-9].*|imperative|expressive|interrogative', re.DOTALL)


@dataclass(frozen=True)
class Settings:
    direction: Direction
    #: The model whose tokenizer was used, since amrlib saves none.
    tokenizer: str


def settings_of(source: checkpoint.Checkpoint, config: Any) -> Settings | None:
    """What amrlib recorded in the checkpoint's config, if amrlib trained it."""
    tasks = getattr(config, "task_specific_params", None) or {}
    task = tasks.get("parse_amr") or tasks.get("translation_amr_to_text")
    if not task:
        return None
    with checkpoint.as_model_error(source.name):
        meta = json.loads(file.read_text(encoding="utf-8")) if (file := source.file("amrlib_meta.json")) else {}
        # amrlib's first parser has the generators' key.
        parses = "parse_amr" in tasks or meta.get("model_type") == "stog"
        return Settings("parse" if parses else "generate", task.get("tok_name_or_path") or task["model_name_or_path"])


def load_tokenizer(source: checkpoint.Checkpoint, settings: Settings) -> Any:
    if source.file("tokenizer_config.json"):
        return checkpoint.load_tokenizer(source)
    try:
        return checkpoint.load_tokenizer(checkpoint.find_checkpoint(settings.tokenizer))
    except ModelError as error:
        raise ModelError(
            f"{source.name} is an amrlib model, which needs the tokenizer of {settings.tokenizer}, and that could not "
            "be had. Check the connection, or save that tokenizer in the model's folder."
        ) from error


class AmrlibFormat:
    """The last user message is the whole input. Graphs go in and come out as PENMAN."""

    def __init__(self, plain_format: Any, direction: Direction) -> None:
        self._plain, self.direction = plain_format, direction
        self.tokenizer: Any = plain_format.tokenizer
        self.pad_id: int = plain_format.pad_id
        self.num_beams = 4 if direction == "parse" else 1

    def prompt_ids(self, prompts: Sequence[Conversation]) -> list[list[int]]:
        return self._plain.prompt_ids([[{"role": "user", "content": self._input(prompt)}] for prompt in prompts])

    def target_ids(self, prompt: Conversation, answer: str) -> list[int]:
        if self.direction == "generate":
            return self._plain.target_ids(prompt, answer)
        ids = self.tokenizer(serialised(read_amr(answer)), add_special_tokens=False, verbose=False)["input_ids"]
        return [*ids, self.tokenizer.eos_token_id]

    def start_and_stop(self, prompt: Conversation) -> tuple[int, int]:
        return self._plain.start_and_stop(prompt)

    def text(self, prompt: Conversation, ids: Sequence[int]) -> str:
        written = self._plain.text(prompt, ids)
        return graph_text(written) if self.direction == "parse" else self.tokenizer.clean_up_tokenization(written)

    def _input(self, prompt: Conversation) -> str:
        if any(message["role"] == "assistant" for message in prompt):
            raise ModelError("an amrlib model takes one sentence or one graph, and no examples. Use a chat model.")
        source = prompt[-1]["content"]
        return source if self.direction == "parse" else _as_in_corpora(read_amr(source))


def _as_in_corpora(tree: penman.Tree) -> str:
    """A generator has seen no ``:wiki``, and only variables that begin as their concept does."""
    tree = penman.Tree(plain(tree.node))
    if any(variable[0] != branches[0][1][0] for variable, branches in walk(tree.node) if branches[0][1][0].isalpha()):
        tree.reset_variables("{prefix}{j}")
    return write_amr(tree, one_line=True)


def serialised(tree: penman.Tree) -> str:
    """A graph as a parser writes it. A node is spelt out where it is first mentioned."""
    nodes = {node[0]: node for node in walk(plain(tree.node, wiki=True))}
    totals = Counter(branches[0][1] for _, branches in nodes.values())
    labels, seen = {}, Counter[str]()
    for variable, ((_, concept), *_) in nodes.values():
        labels[variable] = f"{concept}_{seen[concept]}" if totals[concept] > 1 else concept
        seen[concept] += 1

    def words(target: Node | str) -> Iterator[str]:
        value = target if isinstance(target, str) else target[0]
        if (node := nodes.pop(value, None)) is None:
            yield labels.get(value, value)
            return
        yield f"( {labels[value]}"
        for role, child in node[1][1:]:
            yield role
            yield from words(child)
        yield ")"

    return " ".join(words(tree.node))


def graph_text(written: str) -> str:
    """A parser's output as PENMAN. Its faults stay, for ``repair_amr`` to mend and count."""
    tokens = _TOKEN.findall(written)
    variables: dict[str, str] = {}
    words = []
    for before, token in zip(["", *tokens], tokens, strict=False):
        is_value = before.startswith(":") and not _CONSTANT.fullmatch(token)
        if token[0] in "():" or not (before == "(" or is_value):
            words.append(token)
        elif is_value and token in variables:
            words.append(variables[token])
        else:
            variable = variables.setdefault(token, f"z{len(variables)}")
            words.append(f"{variable} / {re.sub(r'(?<=.)_[0-9]+$', '', token)}")
    return " ".join(words)
