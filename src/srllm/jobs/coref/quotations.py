"""Where a document's quotations start and end, and the nodes that say who speaks each and to whom."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from srllm.jobs.coref.phrases import Phrase
from srllm.structures.coref.documents import Document
from srllm.structures.items import read_tokens

_CLOSING = {"“": "”", "‘": "’", "「": "」", "『": "』", '"': '"'}
#: What has none of these is a term or a title in quotation marks, and nobody's speech.
_CLAUSE_ENDS = frozenset("。！？，…!?,.")
_LEADS_IN = ("：", ":", "，", ",")


@dataclass(eq=False)
class Quotation:
    mark: str
    #: The quotation that it is part of.
    outer: "Quotation | None"
    #: The indices of the sentences in which it opens and closes.
    first: int
    last: int
    is_speech: bool = False
    speaker: Phrase | None = None
    addressee: Phrase | None = None


def read_quotations(
    document: Document, sentences: Sequence[Sequence[Phrase]]
) -> tuple[list[Quotation], dict[Phrase, Quotation | None]]:
    """The quoted speech, in order, and the innermost that each phrase stands in. ``None`` is the narrator's text."""
    tokens = [read_tokens(sentence.words) for sentence in document.sentences]
    leads_in = ["".join(sentence).endswith(_LEADS_IN) for sentence in tokens]
    spans = list(_spans(tokens))
    quotations = [one for one in dict.fromkeys(one for span in spans for one in span) if one and one.is_speech]
    within = {
        phrase: _speech(span[phrase.position]) if span else None
        for span, phrases in zip(spans, sentences, strict=True)
        for phrase in phrases
    }
    for quotation in quotations:
        quotation.outer = _speech(quotation.outer)
        before, after = quotation.first - 1, quotation.last + 1
        around = [*sentences[quotation.first], *sentences[quotation.last]]
        has_verb = any(
            phrase.is_speech and phrase.node.wording and within[phrase] is quotation.outer for phrase in around
        )
        # The verb of speech, or its subject, can stand in a sentence of its own.
        if before >= 0 and (has_verb or leads_in[before]):
            around += sentences[before]
        elif after < len(sentences) and not any(spans[after]) and not leads_in[after]:
            around += sentences[after] if sentences[after] and sentences[after][0].is_speech else []
        _attribute(quotation, around, within)
    return quotations, within


def _spans(tokens: Sequence[Sequence[str]]) -> Iterator[list[Quotation | None]]:
    """For each sentence, each token's innermost quotation. One that is never closed ends where the next opens."""
    current: Quotation | None = None
    for at, sentence in enumerate(tokens):
        span = []
        for token in sentence:
            for character in token:
                if current:
                    current.last = at
                    current.is_speech |= character in _CLAUSE_ENDS
                if current and character == _CLOSING[current.mark]:
                    current = current.outer
                elif character in _CLOSING:
                    outer = current.outer if current and current.mark == character else current
                    current = Quotation(character, outer, at, at)
            span.append(current)
        yield span


def _speech(quotation: Quotation | None) -> Quotation | None:
    while quotation and not quotation.is_speech:
        quotation = quotation.outer
    return quotation


def _attribute(quotation: Quotation, around: Sequence[Phrase], within: Mapping[Phrase, Quotation | None]) -> None:
    """The speaker is the subject of a verb of speech just outside it, or else of any verb there."""
    for verb in sorted(around, key=lambda phrase: not phrase.is_speech):
        subject, hearer = (
            next((one for one in verb.arguments(*roles) if within[one] is quotation.outer and one.refers), None)
            for roles in (["arg0"], ["arg1", "arg2", "beneficiary", "direction", "recipient"])
        )
        if verb.is_speech and hearer and hearer.human:
            quotation.addressee = quotation.addressee or hearer
        if subject and (verb.is_speech or subject.human):
            quotation.speaker = subject
            return
