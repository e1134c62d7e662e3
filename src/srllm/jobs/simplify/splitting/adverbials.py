"""Cuts at what is said of a whole clause: why, when, how, or in spite of what."""

from collections.abc import Iterator

from srllm.jobs.simplify.splitting.clauses import Clause, Cut, Word, length, supplied, trimmed, written
from srllm.jobs.simplify.splitting.nouns import KIN
from srllm.jobs.simplify.splitting.scope import ends_in_report, is_event, is_plain, is_specific
from srllm.jobs.simplify.splitting.wording import (
    ORIGINS,
    be,
    is_past,
    lemma,
    lowered,
    mention,
    tells_result,
    with_tense,
)
from srllm.structures.english import word_set

#: What opens the main clause when the other clause came first, and what opens that clause when it comes last.
_CONNECTIVES = {
    "although": ("however ,", "however ,"),
    "though": ("however ,", "however ,"),
    "whereas": ("in contrast ,", "in contrast ,"),
    "while": ("at the same time ,", "meanwhile ,"),
    "whilst": ("at the same time ,", "meanwhile ,"),
    "because": ("so", "this {be} because"),
    "since": ("so", "this {be} because"),
    "as": ("", "this {be} because"),
    "so": ("", "so"),
    "after": ("then", "this {be} after"),
    "before": ("", "this {be} before"),
    "when": ("at that point ,", "this {be} when"),
    "until": ("", "this lasted until"),
    "where": ("", "there ,"),
}
#: "As the name suggests, ..." gives neither a reason nor a time.
_REMARKS = word_set("say suggest imply indicate show note put write explain state see know expect mention recall")
#: "The owl woke. This was before ..." is no easier than the one sentence.
_SHORTEST_MAIN = 4
#: These describe the nearest noun as often as the subject.
_DESCRIBING = word_set("starring featuring containing consisting comprising depicting")
_TIMES = ("after", "before", "when", "until")
#: What opens the main clause after a participle that has one of these before it.
_BEFORE_PARTICIPLES = {
    "after": "then",
    "despite": "however ,",
    "although": "however ,",
    "though": "however ,",
    "while": "at the same time ,",
}


def clauses(clause: Clause) -> Iterator[Cut]:
    """A clause with a connective, whose meaning goes into the second sentence."""
    root, words = clause.root, clause.words
    for verb in root.below("advcl") if is_plain(words) else ():
        phrase, main = clause.phrase(verb), clause.without(verb.start, verb.end)
        if not verb.tensed or len(phrase) < 3 or not main:
            continue
        link, *own = phrase[written(phrase).lower().startswith("even though") :]
        before, is_first = clause.text_at(link.position - 1), verb.start == 0
        if link.lower not in _CONNECTIVES or link.relation == "prep" or own[0].lower in ("that", "well", "long"):
            continue
        if before in ("only", "just") or not (is_first or (verb.end == len(words) and not ends_in_report(main))):
            continue
        if not _is_detachable(link.lower, verb, root, is_first, is_set_off=before == ","):
            continue
        if not is_first and before != "," and length(main) < _SHORTEST_MAIN:
            continue
        if is_first and (main[0].tag == "WRB" or main[0].relation == "mark"):
            continue  # a second clause, which may belong to the first
        leading, trailing = _CONNECTIVES[link.lower]
        leading = _after_as(verb) if link.lower == "as" else leading
        # A pronoun must not come a sentence before its name.
        if is_first and leading and (_has_pronoun(root) or not _has_pronoun(verb)):
            leading = "" if main[0].lower in ("however", "yet", "then", "nevertheless") else leading
            yield Cut("adverbial clause", trimmed(own), [*supplied(leading), *lowered(main)], verb)
        elif not is_first or (
            link.lower not in ("so", "as", "while", "whilst") and (_has_pronoun(verb) or not _has_pronoun(root))
        ):
            trailing = (
                "this {be} while" if link.lower.startswith("whil") and before != "," and is_past(root) else trailing
            )
            trailing = trailing.format(be="was" if is_past(root) else "is")
            yield Cut("adverbial clause", main, [*supplied(trailing), *trimmed(own)], verb)


def _after_as(verb: Word) -> str:
    """A state gives a reason. An event may give a time too, and "as this happened" leaves that open."""
    if verb.negator or verb.is_modal or lemma(verb) in ("be", "have"):
        return "so"
    return "" if verb.auxiliaries else "as this happened ," if is_past(verb) else "as this happens ,"


def _has_pronoun(verb: Word) -> bool:
    return verb.subject is not None and (
        verb.subject.tag == "PRP" or any(word.tag == "PRP$" for word in verb.subject.children)
    )


def _is_detachable(link: str, verb: Word, root: Word, is_first: bool, is_set_off: bool) -> bool:
    if link in ("although", "though", "whereas"):
        return True
    if root.negator and not (is_first or is_set_off):
        return False  # "did not leave because it rained" may deny the reason
    if link == "after" and is_first:
        return not (root.is_modal or root.negator)
    if link in _TIMES:  # in the present, these state a rule and not an event
        is_state = link == "when" and bool(root.below("attr", "acomp"))
        is_entangled = not is_first and (root.child("cc") or any(not one.subject for one in verb.below("conj")))
        return is_event(root) and is_past(verb) and not (verb.is_modal or is_state or is_entangled)
    if link == "since":  # with a perfect, it tells the time
        return not any(word.lower in ("has", "have", "had") for word in root.auxiliaries)
    if link == "as":
        is_remark = verb.subject is None or verb.subject.position > verb.position or lemma(verb) in _REMARKS
        return (is_set_off and bool(verb.below("dobj", "attr", "acomp"))) or (is_first and not is_remark)
    if link == "where":
        return is_set_off
    return link == "because" or is_set_off or is_first or (link in ("while", "whilst") and is_event(root))


def participles(clause: Clause) -> Iterator[Cut]:
    """A participle that is said of the subject, before the main clause or after it."""
    root, subject, words = clause.root, clause.root.subject, clause.words
    if subject is None or subject.relation == "expl" or not is_plain(words) or not is_specific(subject):
        return
    for top in words:
        if top.head is None or top.relation not in ("advcl", "prep", "dep", "xcomp", "npadvmod", "ccomp", "acl"):
            continue
        verb, mark = top.child("pcomp") or top, top.child("mark")
        link = top.lower if verb is not top else mark.lower if mark else ""
        phrase = [word for word in clause.phrase(verb) if word is not mark]
        if (
            verb.subject
            or not phrase
            or not (top.head.is_verb or (top.tag == "VBG" and top.head is root.child("attr", "oprd")))
        ):
            continue
        if top.start == 0 and top.head is root and clause.text_at(subject.start - 1) == ",":
            if not link or (link in _BEFORE_PARTICIPLES and not (link and (root.is_modal or root.negator))):
                yield from _opening_participle(clause, verb, phrase, subject, _BEFORE_PARTICIPLES.get(link, ""))
        elif top.end == len(words) and link in ("", "before") and _is_last_said(top, clause, has_link=bool(link)):
            is_result = not link and tells_result(verb)
            again = supplied("this") if is_result else mention(subject, clause)
            shared = None if is_result else subject
            if (
                again
                and (said := with_tense(verb, phrase, shared, clause))
                and (is_result or is_past(root) or not root.is_modal)
            ):
                opening = supplied("then" if link else "")
                yield Cut("participle", clause.without(top.start, top.end), [*opening, *again, *said], verb, shared)


def _is_last_said(top: Word, clause: Clause, *, has_link: bool) -> bool:
    """Whether a phrase at the end is set off, and follows no other clause than the main one."""
    start, root = clause.phrase(top)[0].position, clause.root
    is_rivalled = any(word.is_clause for word in clause.words[root.position + 1 : start])
    is_in_list = any(
        (word.relation == "advcl" and word.tag in ("VBG", "VBN"))
        or (word.relation == "appos" and any(one.child("det") for one in (word, word.head or word)))
        for word in clause.words[root.position : start]
    )
    is_rivalled = is_rivalled or (top.tag == "VBG" and root.child("agent") is not None and not tells_result(top))
    is_rivalled = is_rivalled or (top.lower == "using" and root.child("auxpass") is not None)
    is_rivalled = is_rivalled or ((top.tag == "JJ" or top.lower in _DESCRIBING) and lemma(root) != "be")
    is_rivalled = is_rivalled or (
        top.tag in ("VBN", "VBD") and root.child("dobj") is not None and not tells_result(top)
    )
    return (has_link or clause.text_at(start - 1) == ",") and not (root.negator or is_rivalled or is_in_list)


def _opening_participle(clause: Clause, verb: Word, phrase: list[Word], subject: Word, link: str) -> Iterator[Cut]:
    """Or an opening description: "A poet of note, Rees ..."."""
    again = mention(subject, clause)
    opening = phrase[phrase[0].tag == "RB" and len(phrase) > 1]
    if verb.is_noun and (opening.lower in ("a", "an") or verb.lower in KIN):
        said: list[Word] | None = [
            *be(subject, past=is_past(clause.root) or phrase[0].lower in ORIGINS),
            *lowered(phrase),
        ]
    else:
        said = with_tense(verb, phrase, subject, clause)
    between = trimmed(clause.words[phrase[-1].position + 1 : subject.start])
    if (
        again
        and said
        and subject.tag != "DT"
        and not subject.child("poss")  # in "Starting a band, his fame grew", it is not the fame that started it
        and not between
        and not subject.below("relcl", "acl")
        and "," not in written(clause.phrase(subject))
    ):
        rest = [*supplied(link), *again, *clause.words[subject.end :]]
        yield Cut("participle", [*clause.phrase(subject), *said], rest, verb, subject)


def absolutes(clause: Clause) -> Iterator[Cut]:
    """A participle with a subject of its own, at the end: "..., with the hosts winning the last game"."""
    words = clause.words
    for link in words[clause.root.position :] if is_plain(words) and not clause.root.is_modal else ():
        if link.lower != "with" or clause.text_at(link.position - 1) != "," or ends_in_report(words[: link.position]):
            continue
        verb = link.child("pcomp") or link.head
        noun = link.child("pobj")
        if noun is not None:
            verb = next((word for word in noun.below("acl") if word.tag == "VBG"), None)
        subject = noun or (verb and verb.subject)
        if verb is None or subject is None or verb.tensed or verb.end < len(words) or subject.position < link.position:
            continue
        start = verb.start if noun else subject.end
        if said := with_tense(verb, words[start:], subject, clause):
            own = [*words[link.position + 1 : start], *said]
            yield Cut("participle", trimmed(words[: link.position]), own, verb)
