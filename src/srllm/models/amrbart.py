"""AMRBART v2 (Bai et al. 2022) on plain transformers: a stock BART whose ids spell graphs in a way of its own.

The files are read directly, as the published checkpoints were saved by a tokenizer class that transformers lacks.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import penman
import transformers
from tokenizers import Regex, decoders, models, pre_tokenizers

from srllm.core.errors import InputError, ModelError
from srllm.models.base import Conversation
from srllm.models.checkpoint import Checkpoint
from srllm.structures.amr.codec import read_amr, without_mark
from srllm.structures.brackets import Node, has_sense, quote, unquote, walk, without_sense
from srllm.structures.repairs import quoted

#: Byte-level BPE's mark for the space before a word.
SPACE = "Ġ"
BOS, EOS, PAD, UNKNOWN, MASK = "<s>", "</s>", "<pad>", "<unk>", "<mask>"
GRAPH_START, GRAPH_END = "<AMR>", "</AMR>"
STRING_START, STRING_END = f"{SPACE}<lit>", f"{SPACE}</lit>"
_FIRST_POINTER = f"{SPACE}<pointer:0>"
_GRAPH_PIECES = (GRAPH_START, GRAPH_END, STRING_START, STRING_END, _FIRST_POINTER, f"{SPACE}:", "-of")
_REQUIRED = (*_GRAPH_PIECES, BOS, EOS, PAD, UNKNOWN, MASK)
_V1_SIZE, _V2_SIZE = 53_844, 53_228
_V2 = "xfbai/AMRBART-large-finetuned-AMR3.0-AMRParsing-v2"
_TEXT_CHUNKS = r"'(?:[stmd]|re|ve|ll)| ?(?:\p{L}+|\p{N}+|[^\s\p{L}\p{N}]+)|\s+(?!\S)|\s+"
# In a graph, a tag stays in one chunk, and so does a colon with all that follows it.
_GRAPH_CHUNKS = rf" ?(?:<[a-z]+:?\d*>|:\S+)|{_TEXT_CHUNKS}"
_POINTER = re.compile(r"<pointer:([0-9]+)>")
_ROLE_OR_POINTER_PIECE = re.compile(rf"{SPACE}(?::[A-Za-z]|<pointer:)")
_NUMBERED_ROLE = re.compile(rf"{SPACE}:\S*[0-9]")
_WHOLE_WORD = re.compile(rf"{SPACE}(?:[()]|<pointer:[0-9]+>)")
# Prose opens with "(n/a)" or "(1 / 2) cup" too, so a root has a role, or else a spaced slash and nothing after it.
_VALUE = r'(?:[^\s"()/:]++|"[^"\n]*+"[^\s():]*+)'
_GRAPH = re.compile(
    rf"(?:\s*+#.*+)*+\s*+\(\s*+[^\W\d][^\s()/]*+(?:\s*+/\s*+{_VALUE}\s*+:[A-Za-z]|\s++/\s++{_VALUE}\s*+\)\s*+\Z)"
)
_WRAPPERS = frozenset((BOS, EOS, PAD, MASK, GRAPH_START, GRAPH_END))


@dataclass(frozen=True)
class Entries:
    """A byte-level BPE as its files give it. It is empty if there are none."""

    ids: dict[str, int]
    merges: list[tuple[str, str]]


class Vocabulary:
    """Text to pieces and back. No merge makes an AMR entry, so text that spells one, or ``</s>``, stays plain text."""

    def __init__(self, entries: Entries) -> None:
        self.ids = entries.ids
        self.pieces = {number: piece for piece, number in entries.ids.items()}
        self._bpe = models.BPE(entries.ids, entries.merges, unk_token=UNKNOWN)
        self._text, self._graph = _chunker(_TEXT_CHUNKS), _chunker(_GRAPH_CHUNKS)

    def sentence(self, text: str) -> list[str]:
        """Unlike in BART, the first word has a space before it too."""
        return self._split(" ".join(text.split()), self._text) if text.strip() else []

    def spelt(self, word: str) -> list[str]:
        """A word or string of a graph, in BART's own pieces."""
        return self._split(word, self._graph)

    def _split(self, text: str, chunker: Any) -> list[str]:
        return [token.value for chunk, _ in chunker.pre_tokenize_str(f" {text}") for token in self._bpe.tokenize(chunk)]


def joined(pieces: list[str]) -> str:
    """The text of a run of pieces. One character may be spread over several."""
    return decoders.ByteLevel().decode(pieces)


def is_amrbart(checkpoint: Checkpoint, config: Any) -> bool:
    """Whether the checkpoint has AMRBART's vocabulary. An AMRBART that cannot be used raises a :class:`ModelError`."""
    if config.model_type != "bart":
        return False
    entries = _read(checkpoint)
    lost_its_entries = config.vocab_size in (_V1_SIZE, _V2_SIZE) and len(entries.ids) != config.vocab_size
    if _FIRST_POINTER not in entries.ids and not lost_its_entries:
        return False
    _check(entries, checkpoint.name, config.vocab_size)
    return True


def read_entries(checkpoint: Checkpoint, config: Any) -> Entries:
    entries = _read(checkpoint)
    _check(entries, checkpoint.name, config.vocab_size)
    return entries


def _chunker(pattern: str) -> Any:
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    return pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(pattern), "isolated"), to_bytes])


def _check(entries: Entries, name: str, embeddings: int) -> None:
    fix = f"Put the vocab.json and merges.txt that it was trained with, such as those of {_V2}, beside its weights."
    if embeddings == _V1_SIZE:
        raise ModelError(f"{name} is an AMRBART from before v2, which has another vocabulary. Use one such as {_V2}.")
    if missing := [piece for piece in _REQUIRED if piece not in entries.ids]:
        raise ModelError(f"{name} looks like AMRBART, but has no vocabulary with {missing[0]} in it. {fix}")
    if len(entries.ids) != embeddings or set(entries.ids.values()) != set(range(embeddings)):
        raise ModelError(
            f"the {len(entries.ids):,} entries in the vocabulary of {name} do not number its {embeddings:,} "
            f"embeddings. {fix}"
        )
    if not entries.merges or any(not {a, b, a + b} <= entries.ids.keys() for a, b in entries.merges):
        raise ModelError(f"the merges of {name} are missing, or belong to another vocabulary. {fix}")


def _read(checkpoint: Checkpoint) -> Entries:
    """vocab.json comes first, as it is the file that AMRBART's own code reads and writes."""
    try:
        if vocab := _json(checkpoint, "vocab.json"):
            file = checkpoint.file("merges.txt")
            lines = file.read_text(encoding="utf-8").splitlines() if file else []
            merges = [line for line in lines if line and not line.startswith("#version")]
            added = _json(checkpoint, "added_tokens.json")
        elif whole := _json(checkpoint, "tokenizer.json"):
            if whole["model"].get("type", "BPE") != "BPE":
                return Entries({}, [])
            vocab, merges = whole["model"]["vocab"], whole["model"]["merges"]
            added = {token["content"]: token["id"] for token in whole["added_tokens"]}
        else:
            return _read(checkpoint.base) if checkpoint.base else Entries({}, [])
        pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in merges)
        return Entries(added | vocab, [(left, right) for left, right in pairs])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"the vocabulary files of {checkpoint.name} are damaged ({error}). Get them again.") from error


def _json(checkpoint: Checkpoint, name: str) -> Any:
    file = checkpoint.file(name)
    return json.loads(file.read_text(encoding="utf-8")) if file else {}


def graph_pieces(tree: penman.Tree, vocabulary: Vocabulary) -> list[str]:
    """Depth first and in the written order. Pointers count from 0, in the order in which nodes are defined."""
    pointers = {variable: f"<pointer:{number}>" for number, (variable, _) in enumerate(walk(tree.node))}
    return [piece for word in _linearised(tree.node, pointers) for piece in _word_pieces(word, vocabulary)]


def _linearised(node: Node, pointers: dict[str, str]) -> Iterator[str]:
    variable, ((_, concept), *branches) = node
    yield from ("(", pointers[variable], without_mark(concept))
    for role, target in branches:
        yield without_mark(role)
        if isinstance(target, str):
            yield pointers.get(atom := without_mark(target), atom)
        else:
            yield from _linearised(target, pointers)
    yield ")"


def _word_pieces(word: str, vocabulary: Vocabulary) -> list[str]:
    if word.startswith('"'):
        return [STRING_START, *vocabulary.spelt(unquote(word).replace("_", " ")), STRING_END]
    if SPACE + word in vocabulary.ids and SPACE + word not in (STRING_START, STRING_END):
        return [SPACE + word]
    if word.startswith(":"):
        if word.endswith("-of"):
            return [*_word_pieces(word.removesuffix("-of"), vocabulary), "-of"]
        return [f"{SPACE}:", *vocabulary.spelt(word[1:])]
    if has_sense(word) and (sense := word[len(without_sense(word)) :]) in vocabulary.ids:
        return [*vocabulary.spelt(without_sense(word)), sense]
    return vocabulary.spelt(word)


def graph_text(pieces: list[str]) -> str:
    """One line of PENMAN in which pointer N is the variable ``zN``.

    Nothing is mended here. A fault in the pieces becomes the same fault in the text, where ``repair_amr`` counts it.
    """
    words = _words(pieces)
    text = ""
    for at, word in enumerate(words):
        before, after = words[at - 1] if at else "(", words[at + 1] if at + 1 < len(words) else ")"
        if pointer := _POINTER.fullmatch(word):
            has_concept = not after.startswith((":", "(", ")", "<pointer:"))
            word = f"z{pointer[1]} /" if has_concept else f"z{pointer[1]}"
        elif before == ":wiki":
            word = word.replace(" ", "_")
        # A role that has no entry of its own is a colon and then a word.
        is_attached = before == "(" or word == ")" or (before == ":" and word[0].isalpha())
        text += word if is_attached else f" {word}"
    return text


def _words(pieces: list[str]) -> list[str]:
    """A closed string is one word, with its quotes. A string's marker that has no partner is a lone quote."""
    words: list[str] = []
    at = 0
    while at < len(pieces):
        if pieces[at] == STRING_START and (end := _string_end(pieces, at)):
            words.append(quote(re.sub(r"[^\S ]", " ", joined(pieces[at + 1 : end]).removeprefix(" "))))
        elif pieces[at] in (STRING_START, STRING_END):
            words.append('"')
            end = at
        else:
            end = _word_end(pieces, at)
            words += joined(pieces[at : end + 1]).split()
        at = end + 1
    return words


def _string_end(pieces: list[str], start: int) -> int | None:
    for at in range(start + 1, len(pieces)):
        if pieces[at] == STRING_END:
            return at
        if pieces[at] == STRING_START or _ROLE_OR_POINTER_PIECE.match(pieces[at]):
            break
    return None


def _word_end(pieces: list[str], start: int) -> int:
    end = start
    while end + 1 < len(pieces) and _continues(pieces[end], pieces[end + 1]):
        end += 1
    return end


def _continues(last: str, piece: str) -> bool:
    if piece.startswith(SPACE) or _WHOLE_WORD.fullmatch(last):
        return False
    return not _NUMBERED_ROLE.fullmatch(last) or piece == "-of" or piece.isdigit()


class AmrBartFormat:
    """The last user message is the whole input: valid PENMAN is put into words, and any other text is parsed."""

    num_beams = 5

    def __init__(self, checkpoint: Checkpoint, config: Any) -> None:
        self._name = checkpoint.name
        entries = read_entries(checkpoint, config)
        self._vocabulary = Vocabulary(entries)
        self.pad_id = entries.ids[PAD]
        #: For saving the vocabulary beside a trained model. Called on a graph, it does not give AMRBART's ids.
        self.tokenizer: Any = transformers.BartTokenizer(vocab=entries.ids, merges=entries.merges)

    def prompt_ids(self, prompts: Sequence[Conversation]) -> list[list[int]]:
        return [self._ids(self._input(self._source(prompt))) for prompt in prompts]

    def target_ids(self, prompt: Conversation, answer: str) -> list[int]:
        if self._parses(prompt):
            return self._ids([*self._graph(answer), GRAPH_END])
        return self._ids([*self._vocabulary.sentence(answer), EOS])

    def start_and_stop(self, prompt: Conversation) -> tuple[int, int]:
        start, stop = self._ids([GRAPH_START, GRAPH_END] if self._parses(prompt) else [EOS, EOS])
        return start, stop

    def text(self, prompt: Conversation, ids: Sequence[int]) -> str:
        _, stop = self.start_and_stop(prompt)
        written = ids[: ids.index(stop)] if stop in ids else ids
        pieces = [piece for number in written if (piece := self._vocabulary.pieces[number]) not in _WRAPPERS]
        return graph_text(pieces) if self._parses(prompt) else joined(pieces).strip()

    def _source(self, prompt: Conversation) -> str:
        asked = [message["content"] for message in prompt if message["role"] == "user"]
        if not asked or any(message["role"] == "assistant" for message in prompt):
            raise ModelError(
                f"{self._name} is AMRBART, which takes one sentence or one graph, and no examples or dialogue. "
                "Give it one user message, or use a chat model."
            )
        return asked[-1]

    def _parses(self, prompt: Conversation) -> bool:
        return not _is_graph(self._source(prompt))

    def _input(self, source: str) -> list[str]:
        """Both directions have a place for the text and one for the graph. The one to be written is masked."""
        if _is_graph(source):
            return [BOS, MASK, EOS, GRAPH_START, *self._graph(source), GRAPH_END]
        return [BOS, *self._vocabulary.sentence(source), EOS, GRAPH_START, MASK, GRAPH_END]

    def _graph(self, text: str) -> list[str]:
        try:
            return graph_pieces(read_amr(text), self._vocabulary)
        except InputError as error:
            raise InputError(f"AMRBART needs valid PENMAN, but in {quoted(text)} {error.problem}") from None

    def _ids(self, pieces: list[str]) -> list[int]:
        return [self._vocabulary.ids[piece] for piece in pieces]


def _is_graph(text: str) -> bool:
    """A sentence may open as a graph does, as in "(see / above :note) it rained", and must not stop its batch."""
    if not _GRAPH.match(text):
        return False
    try:
        read_amr(text)
    except InputError:
        return False
    return True
