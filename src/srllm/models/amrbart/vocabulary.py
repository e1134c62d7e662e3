"""Reading a checkpoint's vocabulary, and telling AMRBART's from any other.

The files are read directly, as the published checkpoints were saved by a tokenizer class that transformers lacks.
"""

import json
from dataclasses import dataclass
from typing import Any

from tokenizers import Regex, decoders, models, pre_tokenizers

from srllm.core.errors import ModelError
from srllm.models.checkpoint import Checkpoint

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
