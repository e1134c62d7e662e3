"""Cuts at what is said of a noun: relative clauses, participles and appositions."""

import itertools
from collections.abc import Iterator

from srllm.jobs.simplify.splitting.adjuncts import text_of
from srllm.jobs.simplify.splitting.appositions import apposition_sentence, closing_apposition
from srllm.jobs.simplify.splitting.clauses import DATES, Clause, Cut, Word, supplied, trimmed, written
from srllm.jobs.simplify.splitting.nouns import (
    KIN,
    PLACES,
    WORKS,
    YEAR,
    is_person,
    may_be_person,
)
from srllm.jobs.simplify.splitting.relatives import relative_pronoun, relative_sentence
from srllm.jobs.simplify.splitting.scope import is_asserted, is_plain, is_specific, stands_without_modifier
from srllm.jobs.simplify.splitting.wording import (
    ORIGINS,
    STATES,
    is_past,
    is_plural,
    lemma,
    mention,
    tells_result,
    topic_of,
    with_tense,
)
from srllm.structures.english import word_set

#: Its rule, its head and its words.
_Modifier = tuple[str, Word, list[Word]]
#: In -ing after a noun, these describe it. Others may tell what the subject does.
_STATIVE = word_set(
    "contain consist feature involve cover span total belong date range comprise serve connect link run measure "
    "depict describe lead"
)
_REMARKING = word_set(
    "be become include contain consist account prove last take mean seem remain feature cover occur begin end reach "
    "peak involve require"
)
_FREQUENCIES = word_set("often usually sometimes typically generally normally commonly")
_CAUSING = ("have", "get", "see", "find", "keep", "leave")
_SETTING_OFF = (",", "–", "—", "--")


def modifiers(clause: Clause) -> Iterator[Cut]:
    """Relative clauses, participles and appositions."""
    for rule, word, phrase in itertools.chain(_parsed(clause), _missed(clause)):
        start = phrase[0].position
        is_set_off = clause.text_at(start - 1) in _SETTING_OFF
        if (
            word.is_quoted
            or not (phrase[0].is_spaced or is_set_off)
            or not is_asserted(clause.words[start - 1 - is_set_off], start)
        ):
            continue
        nouns = antecedents(word, start - is_set_off, clause)
        is_timeless = rule == "apposition" or word.lower in ("located", "situated")
        if is_timeless and phrase[-1] is clause.words[-1] and _ends_in_date(word, phrase):
            continue  # "was born in Hay, a town in Wales in 1950"
        if is_set_off and _may_run_on(phrase, clause):
            continue
        if is_set_off or _only_adds(phrase, nouns, clause):
            yield from _set_off(rule, word, phrase, nouns, clause)
        elif len(phrase) > 3 and rule != "apposition" and is_plain(clause.words):
            yield from _restrictive(rule, word, phrase, nouns, clause)


def _only_adds(phrase: list[Word], nouns: list[Word], clause: Clause) -> bool:
    """A name needs no picking out, so a closing clause after one is taken to have lost its comma."""
    is_after_name = bool(nouns) and nouns[0].is_name and nouns[0].position == phrase[0].position - 1
    is_alone = is_after_name and (len(nouns) == 1 or phrase[0].lower == "where") and nouns[0].relation != "attr"
    is_closing = phrase[-1] is clause.words[-1] and len(phrase) > 3
    return is_alone and is_closing and phrase[0].lower in ("who", "which", "where") and not nouns[0].child("det")


def _may_run_on(phrase: list[Word], clause: Clause) -> bool:
    """After the main verb, what follows a modifier's closing comma may be more of that modifier. So may a "who"."""
    verbs = [word for word in phrase[2:] if clause.text_at(word.position - 1) == "," and word.subject not in phrase]
    verbs = [word for word in verbs if word.tensed or (word.is_verb and word is phrase[-1])]
    if verbs and not any(word.tag == "CC" for word in phrase if word.position > verbs[-1].position):
        return True  # it has swallowed a verb: "and her son, who was poor, left"
    after = phrase[-1].position + 2
    is_joined = clause.text_at(after) == "and"
    if clause.text_at(after + is_joined) in ("who", "whose", "which") and (phrase[-1].is_noun or is_joined):
        return True
    following = clause.words[phrase[-1].position + 2 :][:1] if phrase[0].position > clause.root.position else []
    closing = ("CC",) if phrase[0].lower in ("where", "when") else ("CC", "IN", "TO")
    return any(word.tag not in closing or word.lower == "with" for word in following)


def _ends_in_date(head: Word, phrase: list[Word]) -> bool:
    above = [word for word in phrase[-1].lineage() if word in phrase and word is not head]
    return (
        bool(YEAR.fullmatch(phrase[-1].text))
        and not any(word.is_verb for word in above)
        and any(word.lower in ("in", "on") for word in above)
    )


def _parsed(clause: Clause) -> Iterator[_Modifier]:
    """One that opens with a comma must close with one, or with the sentence."""
    for word in clause.words:
        if word.head and (phrase := clause.phrase(word)) and phrase[0].position > word.head.position:
            before, after = clause.text_at(phrase[0].position - 1), clause.text_at(phrase[-1].position + 1)
            is_set_off = before in _SETTING_OFF
            if (rule := _kind(word, phrase, is_set_off)) and (not is_set_off or after in (before, "", ";")):
                yield rule, word, phrase


def _missed(clause: Clause) -> Iterator[_Modifier]:
    """From a comma or "is a ..." to the end of the sentence, known by its first word where the parser has it wrong."""
    kind = clause.root.child("attr")
    for last in clause.words[clause.root.position + 1 : -3]:
        rest = clause.words[last.position + 1 :]
        if last.text != "," and not (kind and last.is_noun and _is_same_thing(last, kind)):
            continue
        verbs = [word for word in rest if word.tensed and word.relation not in ("aux", "auxpass")]
        free = [
            word for word in verbs[1:] if word.relation not in ("relcl", "ccomp", "advcl") and word.head not in verbs
        ]
        opening = rest[rest[0].tag == "RB"]
        is_relative = rest[0].lower in ("which", "who", "whose", "where") or rest[0].tag == "WDT"
        if is_relative and verbs and verbs[0].is_clause and not free:
            yield "relative clause", verbs[0], rest
        elif (
            opening.lower in ORIGINS | STATES
            and opening.is_verb
            and all(word.lower in ORIGINS | STATES and not word.auxiliaries for word in verbs)
            and all(_joins_likes(word, clause) for word in rest if word.tag == "CC")
        ):
            yield "participle", opening, rest
        elif last.text == "," and rest[0].lower in ("a", "an") and clause.words[last.position - 1].is_name:
            noun, is_list = rest[0].head, any(word.text == "," or word.tag == "CC" for word in rest)
            if noun and noun in rest and not is_list and all(verb.relation == "relcl" for verb in verbs):
                yield "apposition", noun, rest


def _joins_likes(link: Word, clause: Clause) -> bool:
    """Two names, or another such participle with its agent: "written by Rees and recorded by Huw"."""
    before, *after = clause.words[link.position - 1], *clause.words[link.position + 1 :]
    after = after[bool(after) and after[0].tag == "RB" :]
    is_passive = len(after) > 1 and after[0].lower in ORIGINS | STATES and after[1].tag in ("IN", "CC")
    return is_passive or (bool(after) and before.is_name and after[0].is_name)


def _is_same_thing(noun: Word, kind: Word) -> bool:
    """As the critic and the poet are in "is a poet and critic"."""
    return noun is kind or (noun.relation == "conj" and noun.head is not None and _is_same_thing(noun.head, kind))


def _kind(word: Word, phrase: list[Word], is_set_off: bool) -> str | None:
    if word.is_clause:
        is_relative = phrase[phrase[0].tag == "IN"].lower in ("which", "who", "whom", "whose")
        is_loose = is_set_off and word.relation in ("advcl", "ccomp") and is_relative
        return "relative clause" if word.relation == "relcl" or is_loose else None
    if word.relation == "acl" or (word.relation == "amod" and word.tag in ("JJ", "VBN") and is_set_off):
        return None if word.subject else "participle"
    is_loose = word.relation == "npadvmod" and is_set_off and phrase[0].lower in ("a", "an")
    return "apposition" if word.relation == "appos" or is_loose else None


def antecedents(modifier: Word, start: int, clause: Clause) -> list[Word]:
    """The nouns whose phrase ends where the modifier starts, the nearest first."""
    nouns = []
    for word in clause.words[start - 1].lineage():
        if word.is_verb and word.relation not in ("acl", "prep"):
            break
        is_noun = word.is_noun or (word is modifier.head and not word.is_verb and word.lower in ("one", "he", "she"))
        is_part = word.relation in ("compound", "nummod", "nmod") or word.lower in DATES or _is_region(word, clause)
        is_part = is_part or _ends_joined_name(word) or clause.text_at(word.start - 1) == ":"
        if word.position < start and is_noun and not is_part:
            nouns.append(word)
    return nouns


def _ends_joined_name(word: Word) -> bool:
    """As "Stone" does in "Bread and Stone is a shop"."""
    first = word.head
    return (
        word.relation == "conj"
        and word.is_name
        and first is not None
        and first.relation.startswith("nsubj")
        and not is_plural(first)
    )


def _is_region(word: Word, clause: Clause) -> bool:
    """As Wales is in "Hay, Wales", and the Duke in "Arthur, Duke of Usk"."""
    before = clause.words[word.start - 2]
    is_after_name = word.relation == "appos" and before.is_name and not before.child("det")
    return is_after_name and word.is_name and clause.text_at(word.start - 1) == "," and not word.child("det")


def _set_off(rule: str, modifier: Word, phrase: list[Word], nouns: list[Word], clause: Clause) -> Iterator[Cut]:
    """Where it is unclear which noun is meant, "this" leaves that as open as it was."""
    main = clause.without(phrase[0].position, phrase[-1].position + 1)
    readings = {noun: said for noun in nouns if (said := _said_of(noun, rule, modifier, phrase, clause))}
    likely = _likely(list(readings), nouns, modifier, phrase, clause)
    vague = _said_of_this(rule, modifier, phrase, nouns, clause) if phrase[-1] is clause.words[-1] else None
    is_result = bool(vague) and rule == "relative clause" and (tells_result(modifier) or " in turn " in written(phrase))
    is_clear = (
        len(readings) == 1
        or (likely is not None and likely is clause.root.child("attr") and clause.text_at(likely.start) != "the")
        or ([likely] == nouns[:1] and not _is_setting(nouns[0], nouns))
    )
    if vague and rule == "relative clause" and phrase[0].lower == "which" and not (is_result or _is_remark(modifier)):
        # "This" would not do for a noun here: "had help from the state, which paid the rent".
        vague, likely = None, likely if [likely] == nouns[:1] or is_clear else None
    if vague and (is_result or not is_clear):
        likely = None
    # A graph may settle what the syntax leaves open, and never overrules it.
    for noun in [likely] if likely else [] if is_result else readings:
        if likely or not vague or noun is modifier.head:
            first, second = _ordered(main, readings[noun], noun, clause)
            is_note = first is main and noun.is_name and rule == "apposition"
            yield Cut(rule, first, second, modifier, noun, needs_graph=not likely, is_note=is_note)
    if vague and likely is None:
        yield Cut(rule, main, vague, modifier)


def _is_remark(verb: Word) -> bool:
    """Whether it only says what something is or holds, for which "this" is subject enough."""
    return lemma(verb) in _REMARKING or bool(verb.child("auxpass"))


def _likely(fitting: list[Word], nouns: list[Word], modifier: Word, phrase: list[Word], clause: Clause) -> Word | None:
    kind = clause.root.child("attr")
    if phrase[0].lower in ("who", "whom", "whose") or (modifier.is_noun and may_be_person(modifier)):
        if len(fitting) > 1 and fitting[1].lower in KIN and clause.text_at(fitting[1].position + 1) == "of":
            return None  # "the son of the mayor, who ..." may go on about either
        names = [noun for noun in fitting if noun.is_name and not _is_setting(noun, nouns)]
        if names and modifier.head not in names and not (modifier.head and modifier.head.relation.startswith("nsubj")):
            return names[0]
    elif kind in fitting and not modifier.is_clause and not modifier.is_noun and modifier.lower != "born":
        return kind
    return modifier.head if modifier.head in fitting else fitting[0] if fitting == nouns[:1] != [] else None


def _is_setting(noun: Word, nouns: list[Word]) -> bool:
    """As Hay is in "a poet from Hay"."""
    link = noun.head
    if link is None or noun is nouns[-1] or (link.lower == "of" and link.head and link.head.lower in KIN):
        return False
    return link.lower in ("in", "at", "from", "of", "on", "for")


def _restrictive(rule: str, modifier: Word, phrase: list[Word], nouns: list[Word], clause: Clause) -> Iterator[Cut]:
    """Without commas, a modifier is cut only from a noun that needs no picking out, as in "is a town that ..."."""
    root, start, end = clause.root, phrase[0].position, phrase[-1].position + 1
    kind, subject = root.child("attr"), root.subject
    if subject is None or (kind and (subject.is_supplied or (subject.lower == "it" and kind.is_name))):
        return  # "It was Ida who ..." picks her out
    if kind and any(word.lower in _FREQUENCIES for word in root.below("advmod")):
        return
    if kind and kind.lower == subject.lower and not subject.is_name:
        return  # "A barn owl is an owl" says nothing
    if kind and clause.text_at(subject.start) in ("a", "an") and not kind.below("amod", "compound", "prep"):
        return  # in "A mammal is an animal that ...", the clause is the definition
    # In "is a book of poems that sold well", the clause goes with the book if it can.
    is_after_name = bool(nouns) and nouns[0].is_name
    goes_with_kind = (
        phrase[0].lower in ("that", "which")
        or (is_after_name and (rule == "participle" or _is_setting(nouns[0], nouns)))
        or (kind is not None and bool(nouns) and _is_same_thing(nouns[0], kind))
    )
    if kind and kind in nouns[1:] and _has_rival(kind, nouns, phrase):
        return
    for noun in [one for one in (kind if goes_with_kind else None, modifier.head) if one and one in nouns]:
        is_last = end == len(clause.words) and noun.position > root.position
        is_one = noun.tag == "NN" and (is_past(root) or _is_definite(noun, clause))
        is_subject = noun is subject and (noun.is_name or is_one)
        if (
            not (is_last or is_subject)
            or not stands_without_modifier(noun)
            or (rule == "participle" and any(map(_is_caused, nouns)))
        ):
            continue
        is_action = (
            modifier.tag == "VBG"
            and not modifier.tensed
            and (noun is not kind or noun.is_name)
            and lemma(modifier) not in _STATIVE
        )
        is_vague = phrase[0].lower in ("where", "when") and not (noun.is_name or noun.lower in PLACES)
        if not (is_action or is_vague) and (said := _said_of(noun, rule, modifier, phrase, clause)):
            article = clause.text_at(noun.start)
            is_new = noun.is_name or article in ("a", "an", "another") or (is_plural(noun) and article != "the")
            is_named = any(one.is_name for one in noun.below("compound"))
            is_aside = is_named or (is_subject and rule == "participle")
            is_new = is_new or (_is_definite(noun, clause) and is_aside and modifier.tag != "VBG")
            halves = _ordered(clause.without(start, end), said, noun, clause)
            yield Cut(
                rule,
                *halves,
                modifier,
                noun,
                needs_graph=not is_new or not clause.is_long,
            )


def _is_definite(noun: Word, clause: Clause) -> bool:
    return clause.text_at(noun.start) in ("the", "this") or noun.child("poss") is not None


def _has_rival(kind: Word, nouns: list[Word], phrase: list[Word]) -> bool:
    """ "Is a character in a film that ..." and "is the coach of a team that ..." may go on about either."""
    is_work = kind.lower == "character" or any(one.is_title or one.lower in WORKS for one in nouns if one is not kind)
    return is_work or (phrase[0].lower in ("that", "which") and is_person(kind) and not _is_same_thing(nouns[0], kind))


def _is_caused(noun: Word) -> bool:
    """In "had the book printed", the participle is no modifier."""
    is_absolute = any(word.lower == "with" for word in noun.lineage())
    return is_absolute or (noun.head is not None and lemma(noun.head) in _CAUSING)


def _ordered(main: list[Word], said: list[Word], noun: Word, clause: Clause) -> tuple[list[Word], list[Word]]:
    """What is said of a subject that opens the sentence comes first, as it did in the source."""
    again = mention(noun, clause)
    if noun is not clause.root.subject or noun.start > 0 or not again or written(said[: len(again)]) != written(again):
        return main, said
    named, rest = (trimmed([word for word in main if (word.position < noun.end) == side]) for side in (True, False))
    told = said[len(again) :]
    if named[-1].position < noun.position + len(again) and told[0].is_spaced:
        return [*named, *told], [*again, *rest]
    return main, said


def _said_of(noun: Word, rule: str, modifier: Word, phrase: list[Word], clause: Clause) -> list[Word] | None:
    """A modifier as a sentence about that noun. None if the two do not agree."""
    topic = topic_of(noun, clause)
    if noun.relation == "conj" and noun.is_name and phrase[0].lower == "who" and not _is_singular(modifier):
        return None  # "by Rees and Huw, who wrote ..." may be said of both
    if topic is not noun and phrase[0].lower == "whom":
        return None  # in "Huw was the son of Rees, whom he succeeded", the subject is "he"
    is_one_of_several = noun.child("conj") and not (modifier.subject and is_plural(modifier.subject))
    if not is_specific(noun) or (is_one_of_several and (topic is noun or rule == "apposition")):
        return None
    if not (again := mention(topic, clause, pointing=topic is noun and noun is not clause.root.subject)):
        return None
    if rule == "apposition":
        return apposition_sentence(noun, modifier, phrase, again, clause)
    if rule == "relative clause":
        return relative_sentence(topic if noun.child("conj") else noun, modifier, phrase, again)
    is_in_ing = any(word.tag == "VBG" for word in (modifier, *modifier.auxiliaries))
    is_loose = not modifier.is_verb or (is_in_ing and clause.text_at(phrase[0].position - 1) == ",")
    if is_loose and topic is not clause.root.subject:
        return None  # it may as well be said of the subject, or of the whole clause
    said = with_tense(modifier, phrase, topic, clause)
    return said and [*again, *said]


def _said_of_this(
    rule: str, modifier: Word, phrase: list[Word], nouns: list[Word], clause: Clause
) -> list[Word] | None:
    if rule == "relative clause" and phrase[0].lower == "which" and phrase[0] is modifier.subject:
        is_many = is_plural(phrase[0]) or (bool(nouns) and all(map(is_plural, nouns)))
        is_many = is_many and (is_plural(phrase[0]) or not (_is_singular(modifier) or tells_result(modifier)))
        return [*supplied("these" if is_many else "this"), *phrase[1:]]
    if rule == "relative clause" and text_of(phrase[:2]) in ("after which", "for which", "following which"):
        is_whole = modifier.subject is not None and modifier.subject in phrase[2:] and phrase[2].tag != "NN"
        return [phrase[0], *supplied("this ,"), *phrase[2:]] if is_whole else None
    if (
        rule == "relative clause"
        and (pronoun := relative_pronoun(modifier, phrase))
        and pronoun.lower in ("where", "when")
    ):
        return relative_sentence(pronoun, modifier, phrase, [])
    return closing_apposition(modifier, phrase, nouns, clause) if rule == "apposition" else None


def _is_singular(verb: Word) -> bool:
    return verb.tensed is not None and (verb.tensed.tag == "VBZ" or verb.tensed.lower == "was")
