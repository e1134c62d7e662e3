"""Reading a sentence as a clause: its words, spaCy's tree over them, and repairs to that tree."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from srllm.jobs.simplify.splitting.clauses import DATES, FINITE, SUBJECTS, Clause, Word, capitalised, is_known
from srllm.parsing.spacy_parser import SpacyParser

#: Brackets that follow a word, with at most one more pair inside them.
_ASIDE = re.compile(r"(?<=\S)(?: \((?:[^()]|\([^()]*+\))*+\)(?!\w)| ?\[[^\[\]]*+\])+")
_QUOTATION = re.compile(r"\"[^\"]*+\"|“[^”]*+”|(?<!\w)['‘](?:[^'’]|['’]\w)*+['’]")
_MARK_IN_QUOTES = re.compile(r"(,|\.(?=.$))([\"”])(?!\w)")
#: A title in quotes, whose longer words all have capitals.
_TITLE = r"""(?<!\S)["“](?=[A-Z\d])(?:(?:[A-Z\d][^\s"“”]*+|[^\s"“”]{1,4}+(?![^\s"“”])) ?){1,10}+(?<! )["”]"""
#: A title is one word here, and so are words that hyphens join, so that no cut runs through them.
_UNIT = re.compile(rf"{_TITLE}|\b\w++(?:[-/]\w++|(?<=\d)–\d++)++")
_PREFIX = re.compile(r"^(?:co|re)-(?=[a-z])")


def words_of(sentence: str, parser: SpacyParser, offset: int = 0) -> list[Word]:
    """The words of a sentence that starts at ``offset`` in its source, less its full stop."""
    sentence = _MARK_IN_QUOTES.sub(r"\2\1", sentence)
    asides = {found.start(): found[0] for found in _ASIDE.finditer(sentence)}
    bare = _ASIDE.sub(lambda found: " " * len(found[0]), sentence)
    quoted = {at for found in _QUOTATION.finditer(bare) for at in range(*found.span())}
    inside = {at for found in _UNIT.finditer(bare) for at in range(found.start() + 1, found.end())}
    spans: list[tuple[int, int]] = []
    for at, text in parser.tokens(bare):
        spans.append((spans.pop()[0] if at in inside and spans else at, at + len(text)))
    words = [
        Word(sentence[at:end], not at or sentence[at - 1] == " ", offset + at, asides.get(end, ""), at in quoted)
        for at, end in spans
    ]
    words = [replace(word, is_quoted=False) if word.is_title else word for word in words]
    return words[:-1] if len(words) > 1 and words[-1].text == "." and not words[-1].aside else words


def parse(sentences: Sequence[Sequence[Word]], parser: SpacyParser, *, masking: bool = False) -> Iterator[Clause]:
    """Each as one sentence, with copies of its words. None may be empty.

    With ``masking``, the parser sees one common name for every name, and so makes other mistakes.
    """
    shown = _masked if masking else _plain
    texts = ([capitalised(_plain(words[0])), *map(shown, words[1:]), "."] for words in sentences)
    for words, tokens in zip(sentences, parser.dependencies(texts), strict=True):
        copies = [
            Word(
                word.text,
                word.is_spaced,
                word.at,
                word.aside,
                word.is_quoted,
                word.repeats,
                token.tag,
                token.relation,
                at,
            )
            for at, (word, token) in enumerate(zip(words, tokens, strict=False))
        ]
        for word, token in zip(copies, tokens, strict=False):
            if token.head != word.position and token.head < len(copies):
                word.head = copies[token.head]
        clause = Clause(copies, next(word for word in copies if word.head is None))
        _mend(clause)
        yield clause


def _plain(word: Word) -> str:
    """What the parser is shown. It knows "wrote" better than "co-wrote", and any name better than a title."""
    return "Hamlet" if word.is_title else _PREFIX.sub("", word.text)


def _masked(word: Word) -> str:
    return "Smith" if is_maskable(word) else _plain(word)


def is_maskable(word: Word) -> bool:
    return word.text[0].isupper() and word.text != "I" and word.lower not in DATES


def _mend(clause: Clause) -> None:
    """Put right what the parser often gets wrong, and give each word its children."""
    words = clause.words
    has_capitals = any(word.text[0].isupper() for word in words)
    for word in words:
        if word.relation in SUBJECTS and word.head and word.head.head and word.head.relation.startswith("aux"):
            word.head = word.head.head
    _mend_subject(clause)
    _mend_second_subject(clause)
    for word in words:
        is_closing = word.text in '"”' and not word.is_spaced and word.position > 0 and word.head is not None
        if is_closing and word not in words[word.position - 1].lineage():
            word.head = words[word.position - 1]
        if word.is_title:
            word.tag = "NNP"
        elif word.tag == "NNP" and word.text.islower() and has_capitals and is_known(word.text):
            word.tag = "NN"
        elif word.tag == "NN" and word.position and word.text[0].isupper() and not is_known(word.lower):
            word.tag = "NNP"
        if word.head:
            word.head.children.append(word)
    if words[0].tag in ("NN", "NNS") and words[0].text.istitle() and not is_known(words[0].lower):
        words[0].tag = "NNP"  # its capital tells the tagger nothing there
    elif words[0].is_name and is_known(words[0].lower) and clause.text_at(1) in ("that", "in", "among", "between"):
        words[0].tag = words[0].tag.replace("P", "")
    _mend_tenses(clause)


def _mend_tenses(clause: Clause) -> None:
    """A main or subordinate verb with its own subject and no auxiliary has a tense, whatever its tag."""
    for verb in clause.words:
        needs_tense = (
            verb is clause.root or verb.relation == "relcl" or any(one.lower != "with" for one in verb.below("mark"))
        )
        is_active = verb.child("nsubj") and not verb.below("aux", "auxpass", "agent")
        if verb.tag == "VBN" and needs_tense and is_active and not verb.lower.endswith(("en", "wn", "rn", "ne")):
            verb.tag = "VBD"
        elif verb.tag == "VB" and is_active and (needs_tense or verb.relation == "conj") and verb.lower != "be":
            verb.tag = "VBP"


def _mend_subject(clause: Clause) -> None:
    """Of two subjects, the second is an apposition if commas enclose it. Otherwise the first is no subject."""
    root = clause.root
    own = [word for word in clause.words[: root.position] if word.head is root]
    nouns = [word for word in own if word.relation in ("nsubj", "nsubjpass", "npadvmod")]
    if len(nouns) != 2 or not nouns[1].relation.startswith("nsubj"):
        return
    (first, second), verb = nouns, next((word for word in own if word.relation.startswith("aux")), root)
    is_enclosed = clause.text_at(first.position + 1) == clause.text_at(verb.position - 1) == ","
    if is_enclosed and first.is_name and clause.text_at(first.position + 2) in ("the", "a", "an"):
        first.relation, second.relation, second.head = second.relation, "appos", first
    elif first.relation != "npadvmod" and clause.text_at(verb.position - 1) != ",":
        is_apart = any(word.text == "," for word in clause.words[first.position : second.position])
        first.relation = "dep" if is_apart else first.relation


def _mend_second_subject(clause: Clause) -> None:
    """In "left Hay and the mill was sold", the parser may join the mill to Hay and leave the verb with no subject."""
    words, root = clause.words, clause.root
    for verb in words[root.position + 1 :]:
        own = [word for word in words[: verb.position] if word.head is verb]
        if verb.head is not root or verb.relation != "conj" or any(word.relation in SUBJECTS for word in own):
            continue
        first = next((word for word in own if word.relation.startswith("aux")), verb)
        noun = next((word for word in words[first.position - 1].lineage() if word.relation == "conj"), None)
        links = [word for word in words[root.position : first.position] if word.lower == "and"]
        # After a second "and", it cannot be told where the subject starts.
        is_between = noun is not None and len(links) == 1 and links[0].position < noun.position < first.position
        if noun and is_between and noun.is_noun and first.tag in FINITE:
            noun.head, noun.relation, links[0].head = verb, "nsubj", root
