"""Parsing tokenised Chinese sentences into CAMR graphs with a language model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from srllm.core.chunks import chunks
from srllm.core.config import InputPath
from srllm.core.templates import render
from srllm.methods.model_section import LongDecoding, ModelSection
from srllm.models.base import Decoding, Message, Model, Reply, Request
from srllm.models.spec import LocalSpec, ModelRef, open_model
from srllm.models.trained import checkpoint_file, trained_task
from srllm.structures.camr.grammar import Grammars
from srllm.structures.camr.graph import CamrGraph
from srllm.structures.camr.lexicon import LEXICON_FILE, Lexicon, load_lexicon
from srllm.structures.camr.reader import repair_reply
from srllm.structures.repairs import Repair
from srllm.structures.sentences import write_tokens

TASK = "parse_camr"
_SENTENCES_AT_ONCE = 512


class CamrParserConfig(ModelSection):
    model: ModelRef
    #: By default, a local model keeps to the grammar and a server is sent none, since few take one.
    grammar: bool | None = None
    #: By default, the checkpoint's own, if it has one.
    lexicon: InputPath | None = None
    #: By default, the one that the checkpoint was trained with.
    instruction: str | None = Field(default=None, min_length=1)
    decoding: LongDecoding = LongDecoding()


@dataclass(frozen=True, slots=True)
class CamrParse:
    """A model's reply, and the graph that ``repairs`` made of it; or no graph, and the ``problem``."""

    output: str
    #: As in ``Reply``.
    finish: str
    graph: CamrGraph | None
    repairs: tuple[Repair, ...] = ()
    problem: str | None = None


@dataclass(frozen=True)
class CamrParser:
    """A model from ``open_model`` keeps its replies on disk, so a job that was cut off resumes."""

    model: Model
    instruction: str
    lexicon: Lexicon | None
    grammar: bool
    decoding: Decoding
    seed: int = 0

    def parse(
        self, sentences: Sequence[Sequence[str]], advance: Callable[[int], None] = lambda count: None
    ) -> list[CamrParse]:
        """One result for each sentence. ``advance`` is called with numbers of finished ones, which add up to all."""
        grammars = Grammars(self.lexicon) if self.grammar else None
        parses = [CamrParse("", "stop", None, problem="the sentence is empty.")] * len(sentences)
        # Sentences of like length share a batch, and only a few hundred grammars are held at a time.
        asked = sorted((at for at, tokens in enumerate(sentences) if any(tokens)), key=lambda at: -len(sentences[at]))
        advance(len(sentences) - len(asked))
        for chunk in chunks(asked, _SENTENCES_AT_ONCE):
            requests = [self._request(sentences[at], grammars) for at in chunk]
            replies = self.model.generate(requests, self.decoding, lambda *_: advance(1))
            for at, reply in zip(chunk, replies, strict=True):
                parses[at] = read_reply(reply, sentences[at])
        return parses

    def _request(self, tokens: Sequence[str], grammars: Grammars | None) -> Request:
        return Request(parse_prompt(tokens, self.instruction), self.seed, grammars.lark(tokens) if grammars else None)


def open_parser(config: CamrParserConfig, seed: int = 0) -> CamrParser:
    model = open_model(config.model)
    return CamrParser(
        model,
        config.instruction or trained_instruction(model) or default_instruction(),
        load_lexicon(config.lexicon) if config.lexicon else trained_lexicon(model),
        isinstance(config.model, LocalSpec) if config.grammar is None else config.grammar,
        config.decoding,
        seed,
    )


def default_instruction() -> str:
    return render(Path(__file__).parents[1] / "prompts" / "camr_parsing.jinja")


def parse_prompt(tokens: Sequence[str], instruction: str) -> list[Message]:
    return [{"role": "system", "content": instruction}, {"role": "user", "content": write_tokens(tokens)}]


def read_reply(reply: Reply, tokens: Sequence[str]) -> CamrParse:
    if reply.finish in ("overlong", "failed"):
        return CamrParse("", reply.finish, None, problem=f"{reply.error or 'the model gave no reply'}.")
    text = reply.text
    if reply.finish == "length":
        # Half a concept would read as a whole one, so the reply ends with its last complete unit.
        text = text[: max(text.rfind(")") + 1, text.rfind(" :"))]
    reading = repair_reply(text, tokens)
    problem = reading.problem
    if problem and reply.finish == "length":
        problem = "the reply was cut off before it held a graph."
    return CamrParse(reply.text, reply.finish, reading.graph, reading.repairs, problem)


def trained_instruction(model: Model) -> str | None:
    """What a checkpoint from one of our recipes was told when it learnt to parse."""
    return trained_task(model, TASK).get("instruction")


def trained_lexicon(model: Model) -> Lexicon | None:
    file = checkpoint_file(model, LEXICON_FILE)
    return load_lexicon(file) if file else None
