"""Cuts at a clause that is said of another: why, when, or in spite of what."""

from collections.abc import Iterator

from srllm.jobs.simplify.splitting.adjuncts import is_date
from srllm.jobs.simplify.splitting.clauses import Clause, Cut, Word, length, supplied, trimmed, written
from srllm.jobs.simplify.splitting.scope import ends_in_report, is_event, is_plain, is_wished, tells_aim
from srllm.jobs.simplify.splitting.wording import is_past, lemma, lowered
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
_STATES = word_set("be have believe know want need lack contain own depend")
_TIMES = ("after", "before", "when", "until")


def clauses(clause: Clause) -> Iterator[Cut]:
    """A clause with a connective, whose meaning goes into the second sentence."""
    root, words = clause.root, clause.words
    for verb in filter(_is_of_main_clause, words) if is_plain(words) else ():
        phrase, main = clause.phrase(verb), clause.without(verb.start, verb.end)
        # "But when it rained, we left" keeps its "But" in front.
        kept = words[: verb.start] if written(words[: verb.start]).lower() == "but" else []
        main = trimmed(words[verb.end :]) if kept else main
        if not verb.tensed or len(phrase) < 3 or not main:
            continue
        link, *own = phrase[written(phrase).lower().startswith("even though") :]
        before, is_first = clause.text_at(link.position - 1), verb.start == len(kept)
        if link.lower not in _CONNECTIVES or link.relation == "prep" or own[0].lower in ("that", "well", "long"):
            continue
        is_limited = before in ("only", "just") or any(word.lower == "only" for word in root.below("advmod"))
        if is_limited or not (is_first or (verb.end == len(words) and not ends_in_report(main))):
            continue
        if not _is_detachable(link.lower, verb, root, is_first, is_set_off=before == ","):
            continue
        if not is_first and before != "," and (length(main) < _SHORTEST_MAIN or main[-1] is root):
            continue
        if is_first and verb.child("conj") and "," not in (clause.text_at(verb.end - 1), clause.text_at(verb.end)):
            continue  # its end is in doubt
        if is_first and (main[0].tag == "WRB" or main[0].relation == "mark"):
            continue  # a second clause, which may belong to the first
        leading, trailing = _CONNECTIVES[link.lower]
        leading = _after_as(verb) if link.lower == "as" else leading
        # A pronoun must not come a sentence before its name.
        if is_first and "though" in link.lower and (swapped := _with_subjects_swapped(verb, own, main, clause)):
            yield Cut("adverbial clause", [*kept, *swapped[0]], [*supplied(leading), *swapped[1]], verb)
        elif is_first and leading and (_has_pronoun(root) or not _has_pronoun(verb)):
            leading = "" if main[0].lower in ("however", "yet", "then", "nevertheless") else leading
            yield Cut("adverbial clause", [*kept, *trimmed(own)], [*supplied(leading), *lowered(main)], verb)
        elif not is_first or (
            link.lower in ("because", "since", *_TIMES) and (_has_pronoun(verb) or not _has_pronoun(root))
        ):
            trailing = (
                "this {be} while" if link.lower.startswith("whil") and before != "," and is_past(root) else trailing
            )
            trailing = trailing.format(be="was" if is_past(root) else "is")
            yield Cut("adverbial clause", [*kept, *main], [*supplied(trailing), *trimmed(own)], verb)


def _is_of_main_clause(verb: Word) -> bool:
    """The parser may hang it on an infinitive, a name or a date that follows the main verb."""
    *above, root = list(verb.lineage())[1:] or [verb]
    if not above:
        return verb.relation == "advcl"
    is_when = verb.relation == "relcl" and any(word.lower == "when" for word in verb.children)
    is_adverbial = verb.relation == "advcl" or (is_when and (above[0].is_name or is_date(above[0])))
    is_late = verb.position > above[-1].position > root.position
    return is_adverbial and is_late and not (any(word.is_verb and word.subject for word in above) or is_wished(verb))


def _with_subjects_swapped(
    verb: Word, own: list[Word], main: list[Word], clause: Clause
) -> tuple[list[Word], list[Word]] | None:
    """ "Although she won, Rees left" gives "Rees won" and "she left"."""
    pronoun, name = verb.subject, clause.root.subject
    if pronoun is not own[0] or pronoun.lower not in ("he", "she") or name is None or not name.is_name:
        return None
    phrase = clause.phrase(name)
    if phrase[0] is not main[0] or not all(word.is_name for word in phrase) or pronoun.child("conj"):
        return None
    is_other_meant = any(word.lower in ("him", "her") and word.tag == "PRP" for word in main)
    return None if is_other_meant else ([*phrase, *own[1:]], [pronoun, *main[len(phrase) :]])


def _after_as(verb: Word) -> str:
    """A state gives a reason. An event may give a time too, and "as this happened" leaves that open."""
    if verb.negator or verb.is_modal or lemma(verb) in _STATES:
        return "so"
    if verb.child("auxpass") and verb.child("xcomp"):
        return "so"
    return (
        "so"
        if verb.child("auxpass")
        else ""
        if verb.auxiliaries
        else "as this happened ,"
        if is_past(verb)
        else "as this happens ,"
    )


def _has_pronoun(verb: Word) -> bool:
    return verb.subject is not None and (
        verb.subject.tag == "PRP" or any(word.tag == "PRP$" for word in verb.subject.children)
    )


def _is_someone(subject: Word) -> bool:
    return subject.lower in ("he", "she") or (subject.is_name and not subject.child("det") and subject.text.istitle())


def _is_detachable(link: str, verb: Word, root: Word, is_first: bool, is_set_off: bool) -> bool:
    if link in ("although", "though", "whereas"):
        return True
    if root.negator and not (is_first or is_set_off):
        return False  # "did not leave because it rained" may deny the reason
    if link == "after" and is_first:
        return not (verb.is_present_perfect or root.is_modal or root.negator or lemma(root) in ("be", "seem"))
    if link in _TIMES:  # in the present, these state a rule and not an event
        is_state = link == "when" and bool(root.below("attr", "acomp") or (is_first and verb.child("acomp")))
        is_entangled = not is_first and (root.child("cc") or any(not one.subject for one in verb.below("conj")))
        # In a story, which names its people, the present tells events too.
        is_story = all(one.subject and _is_someone(one.subject) for one in (root, verb)) and lemma(root) != "be"
        is_story = is_story and link != "until" and not (root.is_modal or root.negator or is_past(root))
        return (is_story or (is_event(root) and is_past(verb))) and not (verb.is_modal or is_state or is_entangled)
    if link == "since":  # with a perfect, it tells the time
        return not any(word.lower in ("has", "have", "had") for word in root.auxiliaries)
    if link == "as":
        is_remark = verb.subject is None or verb.subject.position > verb.position or lemma(verb) in _REMARKS
        return (is_set_off and bool(verb.below("dobj", "attr", "acomp"))) or (is_first and not is_remark)
    if tells_aim(link, verb):
        return False
    if link == "where":
        return is_set_off
    return link == "because" or is_set_off or is_first or (link in ("while", "whilst") and is_event(root))
