"""Cuts at what is said of a whole clause: why, when, how, or in spite of what."""

from collections.abc import Iterator

from srllm.jobs.simplify.splitting.clauses import Clause, Cut, Word, supplied, trimmed, written
from srllm.jobs.simplify.splitting.scope import ends_in_report, is_plain, is_specific
from srllm.jobs.simplify.splitting.wording import RESULTS, be, is_past, lemma, lowered, mention, with_tense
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
    "where": ("", "there ,"),
}
_TIMES = ("after", "before", "when")
#: Phrases that open so can follow "This is" or "This was".
_REASONS = ("because of ", "due to ", "despite ", "in spite of ", "in order to ", "as a result of ", "in response to ")
_OCCASIONS = ("during ", "after ", "before ", "prior to ", "shortly after ", "following ", "as part of ", "at the age ")
_MONTHS = word_set("january february march april may june july august september october november december century")
#: A shorter sentence keeps its phrases, which are no burden there.
LONG = 12


def clauses(clause: Clause) -> Iterator[Cut]:
    """A clause with a connective, whose meaning goes into the second sentence."""
    root, words = clause.root, clause.words
    for verb in root.below("advcl") if is_plain(words) else ():
        phrase, main = clause.phrase(verb), clause.without(verb.start, verb.end)
        link, *own = phrase[written(phrase).lower().startswith("even though") :]
        is_first, is_set_off = verb.start == 0, clause.text_at(phrase[0].position - 1) == ","
        if (
            link.lower not in _CONNECTIVES
            or not verb.tensed
            or link.relation == "prep"
            or not own
            or own[0].lower in ("that", "well", "long")
        ):
            continue
        if not (is_first or (verb.end == len(words) and not ends_in_report(main))):
            continue
        connective = _CONNECTIVES[link.lower][not is_first].format(be="was" if is_past(root) else "is")
        first, second = (trimmed(own), main) if is_first else (main, trimmed(own))
        if connective and _is_detachable(link.lower, verb, root, is_first, is_set_off):
            is_linked = second[0].lower in ("however", "yet", "then", "nevertheless")
            yield Cut("adverbial clause", first, [*supplied("" if is_linked else connective), *lowered(second)], verb)


def _is_detachable(link: str, verb: Word, root: Word, is_first: bool, is_set_off: bool) -> bool:
    if is_first and verb.subject and verb.subject.tag == "PRP" and root.subject and root.subject.tag != "PRP":
        return False  # the pronoun would come a sentence before its name
    if link in ("although", "though", "whereas"):
        return True
    if root.negator and not (is_first or is_set_off):
        return False  # "did not leave because it rained" may deny the reason
    if link in _TIMES:  # in the present, these state a rule and not an event
        return _is_event(root) and is_past(verb) and not verb.is_modal
    if link == "since":  # with a perfect, it tells the time
        return not any(word.lower in ("has", "have", "had") for word in root.auxiliaries)
    if link == "as":
        return is_set_off and bool(verb.below("dobj", "attr", "acomp"))
    return link == "because" or is_set_off or is_first or (link in ("while", "whilst") and not root.is_modal)


def _is_event(root: Word) -> bool:
    return is_past(root) and not root.is_modal and not root.negator


def participles(clause: Clause) -> Iterator[Cut]:
    """A participle that is said of the subject, before the main clause or after a comma."""
    root, subject, words = clause.root, clause.root.subject, clause.words
    if subject is None or subject.relation == "expl" or not is_plain(words) or not is_specific(subject):
        return
    for top in words:
        if top.head is None or top.relation not in ("advcl", "prep", "dep", "xcomp", "npadvmod", "ccomp", "acl"):
            continue
        link = top.lower if top.lower in ("after", "before") else ""
        verb = top.child("pcomp") if link else top
        if verb is None or verb.subject or verb.child("mark") or not clause.phrase(top):
            continue
        if not top.head.is_verb and (top.tag != "VBG" or top.relation != "acl"):
            continue
        if top.start == 0 and top.head is root and clause.text_at(subject.start - 1) == "," and link != "before":
            yield from _opening_participle(clause, verb, subject, "then" if link else "")
        elif top.end == len(words) and link != "after" and _is_last_said(top, clause, has_link=bool(link)):
            is_result = not link and verb.tag == "VBG" and lemma(verb) in RESULTS
            again = supplied("this") if is_result else mention(subject, clause)
            shared = None if is_result else subject
            if (
                again
                and (said := with_tense(verb, clause.phrase(verb), shared, clause))
                and (is_result or not root.is_modal)
            ):
                opening = supplied("then" if link else "")
                yield Cut("participle", clause.without(top.start, top.end), [*opening, *again, *said], verb, shared)


def _is_last_said(top: Word, clause: Clause, *, has_link: bool) -> bool:
    """Whether a phrase at the end is set off, and follows no other clause than the main one."""
    start, root = clause.phrase(top)[0].position, clause.root
    is_rivalled = any(word.is_clause for word in clause.words[root.position + 1 : start])
    is_in_list = any(
        word.relation == "advcl" and word.tag in ("VBG", "VBN") for word in clause.words[root.position : start]
    )
    return (has_link or clause.text_at(start - 1) == ",") and not (root.negator or is_rivalled or is_in_list)


def _opening_participle(clause: Clause, verb: Word, subject: Word, link: str) -> Iterator[Cut]:
    """Or an opening description: "A poet of note, Rees ..."."""
    phrase, again = clause.phrase(verb), mention(subject, clause)
    if verb.is_noun and phrase[0].lower in ("a", "an"):
        said: list[Word] | None = [*be(subject, past=is_past(clause.root)), *lowered(phrase)]
    else:
        said = with_tense(verb, phrase, subject, clause)
    between = trimmed(clause.words[phrase[-1].position + 1 : subject.start])
    if (
        again
        and said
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


def phrases(clause: Clause) -> Iterator[Cut]:
    """In a long sentence, a phrase at either end that gives a reason, an aim, a means or an occasion."""
    root, subject, words = clause.root, clause.root.subject, clause.words
    if len(words) < LONG or subject is None or root.negator or not is_plain(words) or not is_specific(subject):
        return
    # The parser often hangs a last phrase on the noun before it, where these can only be the verb's.
    strays = [
        word
        for word in words[root.position :]
        if word.lower in ("because", "despite", "due")
        and word.head is not root
        and not any(one.is_verb for one in list(word.lineage())[1:-1])
    ]
    for top in [*strays, *root.below("prep", "advcl", "npadvmod")[::-1]]:
        phrase, main = clause.phrase(top), clause.without(top.start, top.end)
        is_first = (top.start == 0 and subject.tag != "PRP") or (
            top.start == 0 and not any(word.is_name and word.lower not in _MONTHS for word in phrase)
        )
        is_last = top.end == len(words) and not any(word.is_clause for word in words[root.position + 1 : top.start])
        if len(phrase) < 4 or len(main) < 6 or not (is_first or is_last) or top.tensed or main[-1] is root:
            continue
        if opening := _opening(top, phrase, clause):
            yield Cut("phrase", main, [*opening, *lowered(phrase)], top.child("pobj", "pcomp") or top)


def _opening(top: Word, phrase: list[Word], clause: Clause) -> list[Word] | None:
    """The words that make a sentence of the phrase."""
    root, text = clause.root, written(phrase).lower()
    this = supplied("this was" if is_past(root) else "this is")
    is_aim = (
        text.startswith("to ") and top.relation == "advcl" and (top.start == 0 or bool(root.below("dobj", "auxpass")))
    )
    if text.startswith(_REASONS):
        return this
    if (
        not _is_event(root)
        or root.below("attr", "acomp", "xcomp", "ccomp")
        or any(w.lower == "had" for w in root.auxiliaries)
    ):
        return None
    is_date = text.startswith(("in ", "on ")) and any(word.lower in _MONTHS for word in phrase[:4])
    if text.startswith(_OCCASIONS) or is_date or (is_aim and clause.words[top.start - 1] is not root):
        return this
    means = top.child("pcomp")
    if (
        top.lower == "by"
        and means
        and not root.child("auxpass")
        and root.subject
        and (again := mention(root.subject, clause))
    ):
        return [*again, *supplied("did this")]
    return None
