"""Coreference with no model: passes over a document's graphs, from the surest kind of link to the least sure."""

import re
from collections.abc import Iterator
from itertools import groupby, product
from operator import itemgetter

from srllm.jobs.coref.phrases import Phrase, read_phrases
from srllm.jobs.coref.quotations import Quotation, read_quotations
from srllm.structures.brackets import without_sense
from srllm.structures.coref.chains import ENTITY, EVENT, ROOT, Chain, Clusters, Place, rooted
from srllm.structures.coref.documents import Document, DocumentNode

#: A dataset records it, so that scores say which rules made them. Version 1 is in first_rules.py.
VERSION = 2
_PRONOUN = re.compile(r"[我你您他她它咱]们?|其|之|自己|这|那|此")
#: How many sentences back each kind of mention looks, and how far apart two turns of one conversation can be.
_PRONOUN_REACH, _DEFINITE_REACH, _EVENT_REACH, _TURN_REACH = 5, 50, 3, 8
#: One whom no node names has a place in a sentence that no document has.
_NARRATOR, _READER = (-1, "narrator"), (-1, "reader")
_INCIDENTS = frozenset({"事件", "事故", "事发", "案发", "此事"})
_REPORTS = frozenset({"报导", "报道"})
_GENDERS = frozenset("他她")
_TIME_WORDS = frozenset({"后", "之后", "以后", "期间", "时"})


def rule_chains(document: Document) -> list[Chain]:
    """UMR leaves what recurs only within a sentence to that sentence's graph. CAMR makes a chain of it too."""
    chains, is_camr = chains_of(document, _Passes(document).run()), any(one.is_anchored for one in document.sentences)
    return [chain for chain in chains if is_camr or len({mention.sentence for mention in chain.mentions}) > 1]


def chains_of(document: Document, clusters: Clusters) -> list[Chain]:
    """Each chain opens with its first mention that refers back to no node, and labels the others by their words."""
    groups = ([place for place in group if place in document.nodes] for group in clusters)
    chains = []
    for group in document.in_order(group for group in groups if len(group) > 1):
        nodes = [document.nodes[place] for place in group]
        root = min(nodes, key=lambda node: node.antecedent is not None)
        rest = (node for node in nodes if node is not root)
        kind = EVENT if without_sense(root.concept) != root.concept else ENTITY
        chains.append(rooted(kind, [root.mention(ROOT), *(node.mention(_label(node, root)) for node in rest)], "homo"))
    return chains


def _label(node: DocumentNode, root: DocumentNode) -> str:
    if not node.wording:
        return "zero"
    if _PRONOUN.fullmatch(node.wording):
        return "pro"
    return "homo" if node.wording == root.wording else "alias"


class _Passes:
    def __init__(self, document: Document) -> None:
        self.sentences = [read_phrases(sentence) for sentence in document.sentences]
        self.phrases = {phrase.node.place: phrase for phrases in self.sentences for phrase in phrases}
        # Whatever speaks somewhere, as a story's fox does, is a person throughout.
        speakers = {phrase.word for phrase in self.phrases.values() if phrase.is_speaker and phrase.kind == "noun"}
        for phrase in self.phrases.values():
            phrase.human = True if phrase.kind == "noun" and phrase.word in speakers else phrase.human
        self.quotations, self.within = read_quotations(document, self.sentences)
        self.clusters = Clusters()
        #: The last mention of each name.
        self.names: dict[str, Phrase] = {}

    def run(self) -> Clusters:
        for at, phrases in enumerate(self.sentences):
            # A pronoun is none of its fellow arguments, so those come first.
            for phrase in sorted(phrases, key=lambda phrase: phrase.kind == "pronoun"):
                if antecedent := self._antecedent(phrase, at):
                    self.clusters.link(antecedent.node.place, phrase.node.place)
        self._link_speakers()
        return self.clusters

    def _antecedent(self, phrase: Phrase, at: int) -> Phrase | None:
        if phrase.node.antecedent:
            return self.phrases[phrase.node.sentence, phrase.node.antecedent]
        if _is_the_incident(phrase):
            return next((other for _, other in self._earlier(at, _DEFINITE_REACH) if _is_the_incident(other)), None)
        if _is_unspoken_report(phrase):
            before = (other for _, other in self._earlier(at, 1))
            return next(
                (one for one in before if one.is_speech or one.word in _REPORTS or _is_unspoken_report(one)), None
            )
        match phrase.kind:
            case "name":
                return self._of_name(phrase)
            case "pronoun" | "dropped" if phrase.person == 3:
                return self._of_pronoun(phrase, at)
            case "noun" if phrase.demonstrative:
                found = self._of_demonstrative(phrase, at) or self._of_nominalisation(phrase, at)
                return found or self._of_same_ending(phrase, at)
            case "noun" if phrase.is_argument and not phrase.is_indefinite and not phrase.is_predicate:
                return self._of_noun(phrase, at) or self._of_nominalisation(phrase, at) or self._of_kind(phrase, at)
            case "event":
                return self._of_event(phrase, at)
        return None

    def _earlier(self, at: int, reach: int) -> Iterator[tuple[int, Phrase]]:
        """The phrases of the sentences before this one, the nearest first, each with its distance.

        A graph writes what recurs in its own sentence as one node, or marks it, so nothing there is looked for.
        """
        for distance in range(1, min(at, reach) + 1):
            yield from ((distance, phrase) for phrase in self.sentences[at - distance])

    def _same(self, first: Phrase, second: Phrase) -> bool:
        return self.clusters.group(first.node.place)[0] == self.clusters.group(second.node.place)[0]

    def _mentions(self, phrase: Phrase) -> int:
        return len(self.clusters.group(phrase.node.place))

    def _of_name(self, phrase: Phrase) -> Phrase | None:
        """The same name, or else the one name of its type that it shortens."""
        found = self.names.get(phrase.word)
        if not found and len(phrase.word) > 1:
            longer = [other for other in self.names.values() if _shortens(phrase, other)]
            found = longer[0] if longer and all(self._same(longer[0], other) for other in longer) else None
        self.names[phrase.word] = phrase
        return found

    def _of_pronoun(self, phrase: Phrase, at: int) -> Phrase | None:
        """The most prominent phrase that agrees with it. The narrator does not refer to what a speaker brought up."""
        if phrase.node.concept == "thing" and phrase.node.role in ("reason", "cause"):
            # UMR's form of "for this reason", which is what was said, and not the saying of it.
            events = [other for _, other in self._earlier(at, 1) if other.kind == "event"]
            return next((other for other in events if not other.is_speech), events[0] if events else None)
        if phrase.kind == "dropped" and not any(_is_main_verb(head) for _, head in phrase.above):
            return None
        quotation, prominence = self.within[phrase], dict[Phrase, float]()
        heard = (one for one in self._earlier(at, _DEFINITE_REACH) if quotation or not self.within[one[1]])
        for far, (_, sentence) in zip(range(_PRONOUN_REACH), groupby(heard, key=itemgetter(0)), strict=False):
            for _, other in sentence:
                if _agree(phrase, other) and not self._is_ruled_out(phrase, other):
                    beside = self.within[other] is quotation
                    weight = 2 * other.is_subject + (other.kind == "name") + min(self._mentions(other), 3)
                    prominence[other] = weight + 3 * beside - 3 * far
        best = max(prominence, key=prominence.__getitem__, default=None)
        if not best and phrase.word in _GENDERS and not phrase.plural:
            # No list has every noun for a person, and a story's animals are "he" and "she" too.
            nouns = (other for _, other in self._earlier(at, 1) if other.kind == "noun" and other.is_subject)
            return next((one for one in nouns if not one.plural and not self._is_ruled_out(phrase, one)), None)
        return None if best and phrase.kind == "dropped" and not best.human else best

    def _is_ruled_out(self, pronoun: Phrase, other: Phrase) -> bool:
        """Whether the other's chain has the other gender, or another argument of the pronoun's own verb."""
        chain = [self.phrases[place] for place in self.clusters.group(other.node.place)]
        if pronoun.word in _GENDERS and any(one.word in _GENDERS - {pronoun.word} for one in chain):
            return True
        verbs = (head for role, head in pronoun.above if role.startswith("arg") and head.kind == "event")
        fellows = (one for verb in verbs for _, one in verb.below if one is not pronoun and not one.node.antecedent)
        return any(self._same(one, other) for one in fellows)

    def _of_demonstrative(self, phrase: Phrase, at: int) -> Phrase | None:
        """A phrase such as "this station" goes on as it was last used, unless another station was just brought in."""
        called = [
            (far, other)
            for far, other in self._earlier(at, _DEFINITE_REACH)
            if other.kind in ("name", "noun")
            and (other.is_argument or other.demonstrative)
            and not other.is_predicate
            and other.plural <= phrase.plural
            and any(one.word.endswith(phrase.word) for one in (other, *other.equals()))
        ]
        fit = {
            other: _DEFINITE_REACH * (other.demonstrative or (far == 1 and other.is_indefinite))
            + 2 * (other.kind == "name")
            + other.is_subject
            - far
            for far, other in called
        }
        if fit or not any(other.word == "该" for _, other in phrase.below):
            return max(fit, key=fit.__getitem__, default=None)
        # 该 always refers back, if need be by another noun, and then mostly to what the text is about.
        topic = max(self.names.values(), key=self._mentions, default=None)
        is_near = topic and any(self._same(topic, other) for _, other in self._earlier(at, 1))
        return topic if topic and is_near and topic.human == phrase.human else None

    def _of_noun(self, phrase: Phrase, at: int) -> Phrase | None:
        """The same noun with the same modifiers. A short, bare one is too often another thing, unless it is near."""
        modifiers = phrase.modifiers
        is_specific = len(phrase.word) > 2 and not phrase.plural and not phrase.human
        reach = _PRONOUN_REACH if phrase.human else int(phrase.is_subject)
        for far, other in self._earlier(at, _DEFINITE_REACH):
            if (other.kind, other.word, other.plural) != ("noun", phrase.word, phrase.plural):
                continue
            speaks = phrase.is_speaker or other.is_speaker
            is_same = other.modifiers == modifiers if modifiers else is_specific or speaks or far <= reach
            if is_same and other.is_argument and not other.is_predicate:
                return other
        return None

    def _of_kind(self, phrase: Phrase, at: int) -> Phrase | None:
        """A bare noun such as "the arena" is a near name that ends in it."""
        if len(phrase.word) < 2 or phrase.modifiers or phrase.plural or phrase.human:
            return None
        names = (other for _, other in self._earlier(at, _PRONOUN_REACH) if other.kind == "name" and not other.human)
        return next((other for other in names if other.word.endswith(phrase.word)), None)

    def _of_same_ending(self, phrase: Phrase, at: int) -> Phrase | None:
        """A compound's last character names its kind, so 这架飞机 may be the 轰炸机 before it."""
        near = (other for _, other in self._earlier(at, _EVENT_REACH) if other.kind in ("name", "noun"))
        alike = (other for other in near if (other.word[-1:], other.human) == (phrase.word[-1:], phrase.human))
        return next((other for other in alike if other.is_argument), None)

    def _of_nominalisation(self, phrase: Phrase, at: int) -> Phrase | None:
        """The verb that the sentence before had, now as a noun."""
        return next((one for _, one in self._earlier(at, 1) if one.kind == "event" and one.word == phrase.word), None)

    def _of_event(self, phrase: Phrase, at: int) -> Phrase | None:
        """The same predicate, where it only dates another event, and no argument says that it is another."""
        dates = any(role in ("temporal", "time") or head.word in _TIME_WORDS for role, head in phrase.above)
        for _, other in self._earlier(at, _EVENT_REACH if dates and not phrase.is_speech else 0):
            if other.node.concept == phrase.node.concept and self._share_arguments(phrase, other):
                return other
        return None

    def _share_arguments(self, first: Phrase, second: Phrase) -> bool:
        return all(
            ours.word == theirs.word or self._same(ours, theirs)
            for role in ("arg0", "arg1")
            for ours, theirs in product(first.arguments(role), second.arguments(role))
        )

    def _link_speakers(self) -> None:
        """The first person is whoever speaks, and the second whoever is spoken to."""
        voices: dict[Quotation | None, tuple[Place, Place]] = {None: (_NARRATOR, _READER)}
        spoken = [phrase for phrase in self.phrases.values() if phrase.kind == "pronoun" and phrase.person < 3]
        by_quotation: dict[Quotation | None, list[Phrase]] = {}
        for phrase in spoken:
            by_quotation.setdefault(self.within[phrase], []).append(phrase)
        last: dict[Quotation | None, Quotation] = {}
        for number, quotation in enumerate([None, *self.quotations]):
            if quotation:
                before = last.get(quotation.outer)
                near = before and quotation.first - before.last <= _TURN_REACH
                voices[quotation] = self._voices(quotation, voices[before] if near else None, number)
                last[quotation.outer] = quotation
            for phrase in by_quotation.get(quotation, ()):
                # Its own graph may have said who it is.
                if not phrase.plural and self._is_unnamed(phrase.node.place):
                    self.clusters.link(voices[quotation][phrase.person - 1], phrase.node.place)
        for phrase in spoken:
            if phrase.plural:
                voice = self.clusters.group(voices[self.within[phrase]][phrase.person - 1])[0]
                self.clusters.link((-1, f"with {voice}"), phrase.node.place)

    def _voices(self, quotation: Quotation, before: tuple[Place, Place] | None, number: int) -> tuple[Place, Place]:
        """Its speaker and its addressee. Where the text names neither, two people take turns."""
        speaker, addressee = (before[1], before[0]) if before else ((-1, f"speaker {number}"), (-1, f"hearer {number}"))
        if quotation.speaker:
            named = quotation.speaker.node.place
            if self.clusters.group(named)[0] == self.clusters.group(addressee)[0]:
                addressee = speaker
            elif self._is_unnamed(speaker):
                self.clusters.link(speaker, named)
            speaker = named
        return speaker, quotation.addressee.node.place if quotation.addressee else addressee

    def _is_unnamed(self, voice: Place) -> bool:
        chain = self.clusters.group(voice)
        return _NARRATOR not in chain and all(self.phrases[one].person < 3 for one in chain if one in self.phrases)


def _agree(pronoun: Phrase, other: Phrase) -> bool:
    if not other.refers or not other.is_argument or other.person != 3 or other.plural != pronoun.plural:
        return False
    return None in (pronoun.human, other.human) or pronoun.human == other.human


def _shortens(short: Phrase, long: Phrase) -> bool:
    """A name may lose its start. That of a person or a company may lose its end instead."""
    loses_end = (short.human or short.node.concept == "company") and long.word.startswith(short.word)
    # Annotators differ on the type of an organisation, and a long ending is no accident.
    is_alike = short.node.concept == long.node.concept or len(short.word) > 4
    return is_alike and (loses_end or long.word.endswith(short.word))


def _is_the_incident(phrase: Phrase) -> bool:
    """News goes on calling what it reports "the incident", with nothing to tell it from another."""
    is_bare = phrase.modifiers <= {"implicit-argument"}
    return phrase.word in _INCIDENTS and not phrase.is_indefinite and (phrase.demonstrative or is_bare)


def _is_unspoken_report(phrase: Phrase) -> bool:
    """UMR's mark that a sentence goes on with what the one before it reported."""
    return (phrase.node.concept, phrase.node.role) == ("implicit-predicate", "quote")


def _is_main_verb(phrase: Phrase) -> bool:
    """It is the root, or a clause that the root joins to others."""
    return all(not head.above and head.kind == "other" for _, head in phrase.above)
