"""A stand-in for a model that knows the gold chains, but can link only what the text of its prompt shows."""

import re
from dataclasses import dataclass, replace

from srllm.jobs.coref.windows import TokenCounter
from srllm.models.base import Reply
from srllm.structures.coref.chains import SAME, rooted, write_linear
from srllm.structures.coref.documents import Document


@dataclass
class GoldLinker:
    """It answers for one document, keeps to the limit on an answer's length, and adds up the tokens that it costs."""

    document: Document
    counter: TokenCounter
    fingerprint: str = "gold"
    tokens: int = 0
    #: The most tokens in one prompt and its answer.
    longest: int = 0

    def generate(self, requests, decoding, on_reply=None):
        replies = []
        for request in requests:
            answer = self._answer(request.messages[-1]["content"])
            written = len(self.counter.answer_ids([answer])[0]) + 1
            used = len(self.counter.prompt_ids([request.messages])[0]) + min(written, decoding.max_new_tokens)
            self.tokens, self.longest = self.tokens + used, max(self.longest, used)
            replies.append(Reply(answer) if written <= decoding.max_new_tokens else Reply("", "length"))
        return replies

    def _answer(self, prompt: str) -> str:
        lines = re.findall(r"^(?:CAMR#|s)(\d+) (.*)", prompt, re.MULTILINE)
        shown = {(int(number), variable) for number, text in lines for variable in re.findall(r"\((\w+) /", text)}
        # It writes each mention in full, as a trained model does, so that its answers cost as much.
        return write_linear(
            rooted(chain.kind, seen, SAME)
            for chain in self.document.chains
            if len(seen := [one for one in chain.mentions if one.place in shown]) > 1
        )


def recovered(document: Document, chains) -> list[bool]:
    """For each annotated link, whether its two ends are in one chain."""
    where = {mention.place: at for at, chain in enumerate(chains) for mention in chain.mentions}
    return [first in where and where[first] == where.get(second) for first, second in document.links]


def repeated(document: Document, times: int) -> Document:
    """The document several times over. Each chain runs through all the copies, and so grows with it."""
    steps = [copy * document.sentences[-1].number for copy in range(times)]
    sentences = tuple(
        replace(
            one,
            number=one.number + step,
            nodes={name: replace(node, sentence=one.number + step) for name, node in one.nodes.items()},
        )
        for step in steps
        for one in document.sentences
    )
    chains = tuple(
        replace(
            chain,
            mentions=tuple(
                replace(one, sentence=one.sentence + step, label="same" if step else one.label)
                for step in steps
                for one in chain.mentions
            ),
        )
        for chain in document.chains
    )
    return replace(document, sentences=sentences, chains=chains)
