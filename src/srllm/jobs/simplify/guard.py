"""What can be told from the words alone: whether new sentences say what their source says, and a graph fits it."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

import penman
import simplemma

from srllm.parsing.sentence_replies import split_sentences
from srllm.parsing.triggers import FUNCTION_WORDS
from srllm.parsing.word_forms import CARDINALS, tokenize, word_forms
from srllm.structures.amr.subgraphs import Relations
from srllm.structures.english import listed, readable, word_set
from srllm.structures.words import negating_words

#: Splitting needs these, whatever the source says.
_LINKING = FUNCTION_WORDS | word_set(
    "also however meanwhile therefore thus hence then later afterwards instead still nevertheless additionally "
    "furthermore moreover contrast result reason same time point way include includes included including happen "
    "happens happened occur occurs occurred called named lived lasted located one ones thing things person people "
    "because yet"
)
#: These have a negating word and deny nothing.
_IDIOMS = re.compile(r"\bnot (?:only|just)\b|\bno\.? ?\d|\bor not\b|\bnor\b|\bno (?:less|fewer|more) than\b", re.I)
#: These deny without such a word, so that a rewording may bring one.
_NEGATIVE = re.compile(
    r"\b(?:un(?!der|i)|non|dis|i[mn]poss|lack|fail|refus|rather|instead|except|hardly|den[yi])|less\b", re.I
)
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")
_STEM = 5
#: AMR's own concepts, which no word need spell.
_ABSTRACT = re.compile(
    r".*-(?:91|entity|quantity|interval)|amr-.*|multi-sentence|name|person|thing|and|cause-01|contrast-01"
)
_NAMED_IN_A_MESSAGE = 4


class _Vocabulary:
    """Holds a word if a text has it in any form: "decision" for "decided", and "12" for "twelve"."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = {word.lower() for word in words}
        self._forms: set[str] = set()

    def __contains__(self, word: str) -> bool:
        if word.lower() in self._words:
            return True
        self._forms = self._forms or {form for own in self._words for form in _forms(own)}
        return not self._forms.isdisjoint(_forms(word))


def _forms(word: str) -> set[str]:
    forms = set(word_forms(word))
    return forms | {form[:_STEM] for form in forms if form.isalpha()}


def faults(source: str, sentences: Sequence[str]) -> dict[str, str]:
    """Each way in which the sentences lose or invent a fact: its flag, and what to tell the user."""
    before = [tokenize(sentence) for sentence in split_sentences(readable(source))]
    after = [tokenize(sentence) for sentence in sentences]
    old, new = list(itertools.chain(*before)), list(itertools.chain(*after))
    had, has = _Vocabulary(old), _Vocabulary(new)
    denials = [negating_words(_IDIOMS.sub("", text)) for text in (source, " ".join(sentences))]
    found = {
        "name_lost": _lacking([" ".join(name) for name in _names(before) if not any(word in has for word in name)]),
        "number_lost": _lacking(_numbers_missing(old, new)),
        "negation_dropped": "the new sentences lack a negation." * (denials[1] < denials[0]),
        "negation_added": "the new sentences add a negation."
        * (denials[1] > 0 == denials[0] and not _NEGATIVE.search(source)),
        "content_lost": _lacking(_missing(_content(old), has, share=0.4, least=3)),
    }
    strange = [" ".join(name) for name in _names(after) if not any(word in had for word in name)]
    strange += _numbers_missing(new, old)
    strange += [word for words in after for word in _missing(_content(words), had, share=0.34, least=2)]
    found["content_invented"] = f"the source has nothing of {_some(strange)}." if strange else ""
    return {flag: problem for flag, problem in found.items() if problem}


def _lacking(words: Sequence[str]) -> str:
    return f"the new sentences lack {_some(words)}." if words else ""


def _some(words: Sequence[str]) -> str:
    return listed([repr(word) for word in dict.fromkeys(words)][:_NAMED_IN_A_MESSAGE])


def _names(sentences: Iterable[Sequence[str]]) -> Iterator[list[str]]:
    """Runs of words with capitals. One that opens a sentence counts if it is no ordinary word."""

    for words in sentences:
        opening = next((word for word in words if word[0].isalnum()), "")
        named = [word for word in words if word[0].isupper() and word.lower() not in _LINKING]
        named = named[1:] if named[:1] == [opening] and _is_common(opening) else named
        yield from (list(run) for is_name, run in itertools.groupby(words, named.__contains__) if is_name)


def _is_common(word: str) -> bool:
    return simplemma.is_known(word.lower(), "en") and simplemma.lemmatize(word.lower(), "en").islower()


def _numbers_missing(words: Sequence[str], others: Sequence[str]) -> list[str]:
    """In digits or in words. "One" is as often a pronoun, and counts only as what the other text has."""
    theirs = {value for word in others for value in _values(word)}
    return [word for word in words if word.lower() != "one" and not theirs.issuperset(_values(word))]


def _values(word: str) -> list[str]:
    if word.lower() in CARDINALS:
        return [str(CARDINALS[word.lower()])]
    return [number.replace(",", "").lstrip("0") for number in _DIGITS.findall(word)]


def _content(words: Iterable[str]) -> list[str]:
    lower = dict.fromkeys(word.lower() for word in words if word.isalpha() and len(word) > 2)
    return [word for word in lower if word not in _LINKING]


def _missing(words: Collection[str], known: _Vocabulary, *, share: float, least: int) -> list[str]:
    """The words that are not known, if they are too many for a rewording."""
    missing = [word for word in words if word not in known]
    return missing if len(missing) >= max(least, share * len(words)) else []


def repeats_itself(sentences: Sequence[str], source: str) -> bool:
    """Whether a sentence comes twice, or one of them has three words in a row thrice, and the source has not."""
    said = [tuple(tokenize(sentence.lower())) for sentence in sentences]

    def most_often(words: Sequence[str]) -> int:
        return max(Counter(zip(words, words[1:], words[2:], strict=False)).values(), default=0)

    allowed = max(2, most_often(tokenize(source.lower())))
    is_said_twice = len(set(said)) < len(said) and most_often(tokenize(source.lower())) < 2
    return is_said_twice or any(most_often(words) > allowed for words in said)


def misfit(tree: penman.Tree, sentence: str) -> str | None:
    """Why the graph is not this sentence's, if most of its concepts and names have no word there."""
    graph, words = Relations(tree), _Vocabulary(tokenize(sentence))
    labels = [
        link.target.strip('"')
        for links in graph.below.values()
        for link in links
        if link.target[:1] == '"' and link.name != ":wiki"
    ]
    for variable, links in graph.below.items():
        is_typed = any(link.name == ":name" for link in links)
        if not is_typed and not _ABSTRACT.fullmatch(concept := graph.concept(variable)):
            labels.append(re.sub(r"-\d+$", "", concept))
    labels = [label for label in dict.fromkeys(labels) if label not in FUNCTION_WORDS]
    strange = [label for label in labels if not any(word in words for word in tokenize(label) if word != "-")]
    return (
        f"it has {_some(strange)}, of which the sentence has nothing."
        if len(strange) >= max(3, 0.6 * len(labels))
        else None
    )
