"""What a node says of its referent: its kind, person and number, its modifiers, and where it stands in the text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from srllm.structures.brackets import CAMR, walk, without_sense
from srllm.structures.camr.graph import anchor_parts, inverse_role, is_anchor
from srllm.structures.coref.documents import DocumentNode, DocumentSentence, read_graph
from srllm.structures.items import Item, read_tokens

Kind = Literal["name", "pronoun", "dropped", "noun", "event", "other"]

_PERSONS = {"我": 1, "咱": 1, "俺": 1, "你": 2, "您": 2, "他": 3, "她": 3, "它": 3, "其": 3}
_PRONOUN = re.compile(rf"([{''.join(_PERSONS)}])(们|俩)?(?:自己)?")
#: UMR writes a pronoun as an abstract node with these, and leaves its word to the sentence.
_UMR_PERSONS = {"1st": 1, "2nd": 2, "3rd": 3}
_PEOPLE = frozenset({"person", "individual-person"})
#: With nothing below them, these stand for an argument that the sentence leaves out.
_UNSPOKEN = _PEOPLE | {"implicit-argument"}
#: How the commonest nouns for people end.
_FOR_PEOPLE = re.compile(
    r".*(?:[人者员师生王孩民长亲友手娘妇女兵客翁童徒贼]|[王孩儿妻男女孙伙]子|[^国大]家|[^功工尔]夫"
    r"|[妈爸哥姐弟妹爷叔婆姨舅]|总统|总理|主席|经理|警察|老板|教授|同学|同事|邻居|司机|太太|奶奶|皇帝)们?"
)
_SPEECH = re.compile(r"say|.*[说问答喊叫嚷]道?|道|告诉|表示|称|命令|解释|补充|重复|承认|嘟哝")
_DEMONSTRATIVE = re.compile(r"(?:[该此这那]|上述)[个些位名种只条张件项家]?")
_INDEFINITE = frozenset(
    {"一些", "有些", "某", "某些", "别的", "其他", "其它", "另", "每", "每个", "各", "任何", "许多", "很多"}
)
#: The roles in which a node is talked about. In any other it only describes something else.
_ARGUMENT = re.compile(r"arg[0-9]|op[0-9]+|poss|part(?:-of)?|beneficiary|affectee|companion|domain|")
_PREDICATES = frozenset({("arg2", "identity-91"), ("arg3", "have-org-role-91"), ("arg3", "have-rel-role-91")})
_PLACE_ENDING = re.compile(r"(?<=..)[省市]$")
_OF_VERBS = re.compile(r"arg[0-9]|mode|aspect")
_SEVERAL = re.compile(r"[0-9两几些多数]")
_COUNTING = frozenset({"quant", "unit", "cunit"})


@dataclass(eq=False)
class Phrase:
    """A node with the nodes around it. Roles are in lower case, as CAMR has them."""

    node: DocumentNode
    kind: Kind = "other"
    #: The token at which it stands, from 0, as far as the graph or its word tells.
    position: int = 0
    #: A pronoun's word, a name's letters, or a noun or a verb without its sense or a demonstrative.
    word: str = ""
    person: int = 3
    plural: bool = False
    #: ``None`` where nothing says.
    human: bool | None = None
    #: Whether it has "this" or "that".
    demonstrative: bool = False
    #: The relations written below it.
    below: list[tuple[str, "Phrase"]] = field(default_factory=list, repr=False)
    #: The relations that lead to it, an inverse one below it among them.
    above: list[tuple[str, "Phrase"]] = field(default_factory=list, repr=False)
    constants: dict[str, str] = field(default_factory=dict)

    @property
    def refers(self) -> bool:
        """Whether it can stand for someone or something, as a verb or a connective of clauses cannot."""
        return self.kind not in ("event", "other") or bool(self.human)

    @property
    def is_speech(self) -> bool:
        return _SPEECH.fullmatch(without_sense(self.node.concept)) is not None

    @property
    def is_speaker(self) -> bool:
        return any(role == "arg0" and head.is_speech for role, head in self.above)

    @property
    def is_subject(self) -> bool:
        return any(role == "arg0" or (role, head.node.concept) == ("arg1", "identity-91") for role, head in self.above)

    @property
    def is_argument(self) -> bool:
        return not self.above or any(_ARGUMENT.fullmatch(role) for role, _ in self.above)

    @property
    def is_indefinite(self) -> bool:
        """A counted noun brings in a new thing, unless it has a demonstrative."""
        counted = "quant" in self.constants or any(
            role == "quant" or other.word in _INDEFINITE for role, other in self.below
        )
        return counted and not self.demonstrative

    @property
    def modifiers(self) -> frozenset[str]:
        """The words that tell it from others of its kind."""
        describing = (other for role, other in self.below if role not in _COUNTING)
        words = (one.word or without_sense(one.node.concept) for other in describing for one in other.content(self))
        return frozenset(word for word in words if not _DEMONSTRATIVE.fullmatch(word))

    @property
    def is_predicate(self) -> bool:
        """Whether it is what something else is said to be, such as an office, and so refers to nothing itself."""
        return any((role, head.node.concept) in _PREDICATES for role, head in self.above)

    def content(self, besides: "Phrase") -> list["Phrase"]:
        """Itself, or the other arguments of a frame such as ``identity-91``, which alone says nothing."""
        inner = [other for _, other in self.below if other is not besides] if self.node.concept.endswith("-91") else []
        return inner or [self]

    def arguments(self, *roles: str) -> list["Phrase"]:
        return [other for role, other in self.below if role in roles]

    def equals(self) -> Iterator["Phrase"]:
        """What its sentence says that it is, by a copula or an apposition."""
        for role, head in self.above:
            if head.node.concept == "identity-91":
                yield from (other for _, other in head.below if other is not self and other.kind != "other")
            elif role == "domain":
                yield head


def read_phrases(sentence: DocumentSentence) -> list[Phrase]:
    """One for each node, in the order of the graph."""
    root = read_graph(Item(sentence.graph), CAMR, skip_broken=True)
    phrases = {variable: Phrase(node) for variable, node in sentence.nodes.items()}
    for variable, (_, *branches) in walk(root) if root else ():
        for written, target in branches:
            role, source = written[1:].lower(), phrases[variable]
            other = phrases.get(target if isinstance(target, str) else target[0])
            if other is None:
                source.constants[role] = str(target)
            else:
                source.below.append((role, other))
                if role.startswith("arg") and role.endswith("-of"):
                    source.above.append((inverse_role(role), other))
                else:
                    other.above.append((role, source))
    tokens = read_tokens(sentence.words)
    for phrase in phrases.values():
        _read_word(phrase, tokens)
    for phrase in phrases.values():
        _read_agreement(phrase)
        phrase.position = _position(phrase, tokens, sentence.is_anchored)
    return list(phrases.values())


def _read_word(phrase: Phrase, tokens: Sequence[str]) -> None:
    node = phrase.node
    if node.role == "name":
        return
    if node.name:
        # A title is the same with and without its brackets.
        letters = "".join(filter(str.isalnum, node.name)).casefold()
        phrase.kind, phrase.word = "name", _PLACE_ENDING.sub("", letters) or node.name
    elif found := _PRONOUN.fullmatch(node.wording):
        phrase.kind, phrase.word = "pronoun", found[1]
        phrase.person, phrase.plural = _PERSONS[found[1]], bool(found[2])
    elif person := _UMR_PERSONS.get(phrase.constants.get("refer-person", "")):
        phrase.kind, phrase.person = "pronoun", person
        phrase.plural = phrase.constants.get("refer-number", "singular") != "singular"
        words = (found[1] for found in map(_PRONOUN.fullmatch, tokens) if found and bool(found[2]) == phrase.plural)
        phrase.word = next((word for word in words if _PERSONS[word] == person), "")
    elif node.concept in _UNSPOKEN and not phrase.below:
        phrase.kind = "dropped"
    elif node.wording and not node.antecedent:
        # Some verbs have no sense number.
        is_verb = node.wording != node.concept or any(_OF_VERBS.fullmatch(role) for role, _ in phrase.below)
        phrase.kind, phrase.word = "event" if is_verb else "noun", node.wording.removesuffix("儿") or node.wording
        # UMR leaves 该台 as one concept.
        if phrase.kind == "noun" and len(phrase.word) > 1 and phrase.word[0] == "该":
            phrase.word, phrase.demonstrative = phrase.word[1:], True


def _read_agreement(phrase: Phrase) -> None:
    concept, others = phrase.node.concept, [other for _, other in phrase.below]
    phrase.demonstrative |= any(_DEMONSTRATIVE.fullmatch(other.word) for other in others)
    if concept in _PEOPLE or phrase.person < 3 or (phrase.kind == "pronoun" and phrase.word in ("他", "她")):
        phrase.human = True
    elif phrase.kind == "noun":
        phrase.human = bool(_FOR_PEOPLE.fullmatch(phrase.word) or phrase.is_speaker)
    elif phrase.kind == "name":
        phrase.human = phrase.is_speaker or None if concept == "animal" else False
    elif phrase.kind == "pronoun" and phrase.word != "其":
        phrase.human = False
    elif concept == "and" and (members := [other for role, other in phrase.below if role.startswith("op")]):
        phrase.plural, phrase.human = True, members[0].node.concept in _PEOPLE or None
    if phrase.kind == "noun":
        count = next((other.node.concept for other in phrase.arguments("quant")), phrase.constants.get("quant", "1"))
        phrase.plural = (
            (count != "1" and _SEVERAL.search(count) is not None)
            or phrase.word.endswith("们")
            or phrase.constants.get("refer-number") == "plural"
            or any(other.word.endswith(("些", "们")) or other.node.concept == "include-91" for other in others)
        )


def _position(phrase: Phrase, tokens: Sequence[str], is_anchored: bool) -> int:
    """An abstract node stands where the first word below it does."""
    for one in (phrase, *(other for _, other in phrase.below)):
        if not is_anchored:
            word = one.word or one.node.wording
            at = next((at for at, token in enumerate(tokens) if word and token.startswith(word[:2])), len(tokens))
        else:
            at = anchor_parts(one.node.variable)[0][0] - 1 if is_anchor(one.node.variable) else len(tokens)
        if 0 <= at < len(tokens):
            return at
    return 0
