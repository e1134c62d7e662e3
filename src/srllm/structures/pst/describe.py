"""A tree in English: a sentence for each phrase that holds other phrases, from the top down."""

import itertools
import re
from dataclasses import dataclass

from srllm.structures.base import Facts
from srllm.structures.english import NEGATIONS, indefinite, listed, sentence, with_s, word_set
from srllm.structures.pst.codec import FUNCTIONS, PHRASES, PUNCTUATION, ROOTS, TRACE, WORDS, Tree, standard

_LONGEST_QUOTE = 6
_COUNTS = {2: "two", 3: "three", 4: "four", 5: "five"}
_BE = word_set("be am is are was were been being 's 're 'm ai")
_AUXILIARIES = _BE | word_set("have has had having 've 'd do does did get gets got")
_LINKING = re.compile(r"becom(es?|ing)|became|(seem|remain|appear|look|stay)(s|ed|ing)?")
_TIME_NOUN = re.compile(
    r"(yester|to|mon|tues|wednes|thurs|fri|satur|sun)?days?|tomorrow|(to)?night|"
    r"(morning|afternoon|evening|week|weekend|month|year|hour|minute|time|spring|summer|autumn|winter)s?"
)
_NO_SPACE = re.compile(r" (?=[,.;:!?%)\]}](?: |$)|n['’]t\b|['’](?:s|re|ve|ll|d|m)?(?: |$))|(?<=[(\[{$]) ")


@dataclass(frozen=True, slots=True)
class _Part:
    """A constituent, with what it is called in its place and its function there, if that is known."""

    tree: Tree
    name: str
    function: str | None = None


def describe_tree(tree: Tree) -> str:
    while _tag(tree) in ROOTS and len(tree.children) == 1 and isinstance(tree.children[0], Tree):
        tree = tree.children[0]
    top = _Part(tree, "sentence" if _tag(tree) == "S" else _name(tree, None))
    if _is_shallow(tree):
        return sentence(f"the text is {_introduced(top)}")
    sentences: list[str] = []
    stack = [(top, -1)]
    while stack:
        # `plain_at` is the one place where the phrase is clear from its name alone: right after it was introduced.
        part, plain_at = stack.pop()
        if part is top or plain_at == len(sentences):
            subject = f"{'the' if part is top else 'this'} {part.name}"
        else:
            subject = f"the {part.name} {_quote(part.tree, shorten=True)}"
        text, parts = _contents(part.tree)
        sentences.append(sentence(f"{subject} consists of {text}"))
        names = [inner.name for inner in parts]
        for inner in reversed(parts):
            if not _is_shallow(inner.tree):
                stack.append((inner, len(sentences) if names.count(inner.name) == 1 else -1))
    return " ".join(sentences)


def _contents(tree: Tree) -> tuple[str, list[_Part]]:
    """The list of a phrase's parts, and the parts. If only the last needs more said, that is said on the spot."""
    *firsts, last = parts = _parts(tree)
    if _is_shallow(last.tree) or not all(_is_shallow(part.tree) for part in firsts):
        return listed([_introduced(part) for part in parts]), parts
    inner = _parts(last.tree)
    opened = f"{indefinite(last.name)}{f' as {last.function},' if last.function else ''} made of "
    opened += listed([_introduced(part) for part in inner])
    return listed([*map(_introduced, firsts), opened], comma=True), firsts + inner


def tree_facts(trees: list[Tree]) -> Facts:
    tagged = [(word, standard(tag)) for tree in trees for word, tag in tree.tagged()]
    return Facts.of(
        (word for word, tag in tagged if tag in ("NNP", "NNPS")),
        (word for word, tag in tagged if tag == "CD" or re.fullmatch(r"\d[\d.,]*", word)),
        sum(word.lower() in NEGATIONS or word.lower().endswith(("n't", "n’t")) for word, _ in tagged),
    )


def _tag(tree: Tree) -> str:
    return standard(tree.category) or tree.category


def _children(tree: Tree) -> list[Tree]:
    """The constituents worth naming: not traces, nor punctuation unless there is nothing else."""
    children = [child if isinstance(child, Tree) else Tree("_", (child,)) for child in tree.children]
    spoken = [child for child in children if child.label != TRACE]
    return [child for child in spoken if not _is_silent(child)] or spoken


def _is_silent(tree: Tree) -> bool:
    """Whether this is punctuation that goes unsaid. A word that a parser has tagged as punctuation is not."""
    return _tag(tree) in PUNCTUATION and not _is_end_mark(tree) and not any(map(str.isalnum, _lower(tree)))


def _is_end_mark(tree: Tree) -> bool:
    return tree.children in (("?",), ("!",))


def _is_flat(tree: Tree) -> bool:
    return all(isinstance(child, str) or child.is_word for child in tree.children)


def _is_shallow(tree: Tree) -> bool:
    """Whether a bracket after the phrase can say all of it."""
    if _is_flat(tree) or not tree.words():
        return True
    children = _children(tree)
    return _tag(tree) == "PP" and len(children) == 2 and children[0].is_word and _is_flat(children[1])


def _parts(tree: Tree) -> list[_Part]:
    """A phrase's constituents. The verb phrases that auxiliaries stack, or that are a whole clause, are opened up."""
    children = _children(tree)
    tags = [_tag(child) for child in children]
    parts = [_Part(child, _name(child, tree), _function(at, children, tags, tree)) for at, child in enumerate(children)]
    phrases = [at for at, child in enumerate(children) if _tag(child) == "VP" and not child.is_word]
    if len(phrases) == 1 and children[phrases[0]].words():
        at = phrases[0]
        is_stacked = _tag(tree) == "VP" and all(_tag(child) != "CC" for child in children)
        if is_stacked or (_tag(tree) == "S" and len(children) == 1):
            parts[:at] = [_as_auxiliary(part) for part in parts[:at]]
            parts[at : at + 1] = _parts(children[at])
    return parts


def _as_auxiliary(part: _Part) -> _Part:
    if _tag(part.tree).startswith("V") and _lower(part.tree) in _AUXILIARIES:
        return _Part(part.tree, part.name.replace("verb", "auxiliary"))
    return part


def _name(tree: Tree, parent: Tree | None) -> str:
    tag, above = _tag(tree), parent and _tag(parent)
    if tag in PUNCTUATION:
        return {"?": "question mark", "!": "exclamation mark"}.get(_lower(tree), "punctuation mark")
    if (tag, above) in (("IN", "SBAR"), ("TO", "PP")):
        return "subordinator" if tag == "IN" else "preposition"
    if tag == "RB" and _lower(tree) in ("not", "n't"):
        return "negation"
    if tag == "SQ" and above == "SBARQ":
        return "question clause"
    if tag == "SBAR" and above == "NP" and _opens_with_wh(tree):
        return "relative clause"
    if tag == "S" and [_tag(child) for child in _children(tree) if child.words()] == ["VP"]:
        forms = {"TO": "infinitive clause", "VBG": "-ing clause", "VBN": "participial clause"}
        return forms.get(tree.tagged()[0][1], "clause")
    return PHRASES.get(tag) or WORDS.get(tag) or f"{tree.category} {'word' if tree.is_word else 'phrase'}"


def _opens_with_wh(tree: Tree) -> bool:
    return _tag(_children(tree)[0]).startswith("WH") or any(tag.startswith("W") for _, tag in tree.tagged()[:1])


def _function(at: int, siblings: list[Tree], tags: list[str], parent: Tree) -> str | None:
    """What the function tags say; without them, the subject and object that the tree's shape shows."""
    tree = siblings[at]
    if tree.functions:
        return listed([FUNCTIONS.get(tag.upper(), tag) for tag in tree.functions])
    if _tag(tree) != "NP":
        return None
    if _tag(parent) in ("S", "SQ") and "VP" in tags[at:]:
        before_verb = reversed(range(tags.index("VP", at)))
        nearest = (place for place in before_verb if tags[place] == "NP" and not siblings[place].functions)
        rivals = list(itertools.islice(nearest, 2))
        # "Ines yesterday left" has the shape of "Yesterday Ines left".
        return "subject" if at == rivals[0] and not (len(rivals) > 1 and _names_a_time(tree)) else None
    if _tag(parent) != "VP" or tags.count("NP") > 1:
        return None
    before = [sibling for sibling in siblings[:at] if _tag(sibling) not in ("PRT", "RB", "ADVP")]
    if len(before) != 1 or not _tag(before[0]).startswith("V"):
        return None
    if _lower(before[0]) in _BE or _LINKING.fullmatch(_lower(before[0])):
        return "complement"
    # "Left last night" has the shape of "left the room".
    return None if _names_a_time(tree) else "object"


def _names_a_time(tree: Tree) -> bool:
    return bool(_TIME_NOUN.fullmatch(_lower(tree).rpartition(" ")[2]))


def _introduced(part: _Part) -> str:
    tree = part.tree
    if not tree.words():
        text = f"an unspoken {part.name}"
    elif _is_end_mark(tree) and _tag(tree) in PUNCTUATION:
        text = indefinite(part.name)
    elif tree.is_word or not _is_shallow(tree):
        text = f"the {part.name} {_quote(tree, shorten=not tree.is_word)}"
    else:
        text = f"the {part.name} {_quote(tree)} ({_makeup(tree)})"
    return f"{text} as {part.function}" if part.function else text


def _makeup(tree: Tree) -> str:
    """``determiner, 2 adjectives, noun``."""
    children = _children(tree)
    names = [_name(child, tree) for child in children]
    if not _is_flat(tree):
        inner = f": {_makeup(children[1])}" if children[1].words() else ", unspoken"
        return f"{names[0]} + {names[1]}{inner}"
    runs = ((name, len(list(run))) for name, run in itertools.groupby(names))
    return ", ".join(name if count == 1 else f"{_COUNTS.get(count, count)} {with_s(name)}" for name, count in runs)


def _lower(tree: Tree) -> str:
    return " ".join(tree.words()).lower().replace("’", "'")


def _quote(tree: Tree, *, shorten: bool = False) -> str:
    words: list[str] = []
    glued = False
    for word, tag in tree.tagged():
        if words and (glued or tag == "HYPH"):
            words[-1] += word
        elif tag not in ("``", "''") or tree.is_word or any(map(str.isalnum, word)):
            words.append(word)
        glued = tag == "HYPH"
    if shorten and len(words) > _LONGEST_QUOTE:
        words[2:-2] = ["…"]
    return f'"{_NO_SPACE.sub("", " ".join(words or tree.words()))}"'
