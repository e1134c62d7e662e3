"""Cuts at examples and lists, which become "These include ..." or "These are ..."."""

from collections.abc import Iterator

from srllm.jobs.simplify.splitting.clauses import Clause, Cut, Word, supplied, trimmed
from srllm.jobs.simplify.splitting.modifiers import antecedents
from srllm.jobs.simplify.splitting.scope import is_asserted, is_plain, is_specific
from srllm.jobs.simplify.splitting.wording import is_past, is_plural
from srllm.parsing.word_forms import CARDINALS


def examples(clause: Clause) -> Iterator[Cut]:
    """At the end of a sentence, after "including", "such as" or a colon."""
    words, root = clause.words, clause.root
    for word in words[root.position + 2 : -2] if is_plain(words) and not root.negator else ():
        is_such = word.lower == "as" and clause.text_at(word.position - 1) == "such"
        is_list = word.lower in (":", "namely") or _opens_counted_list(word, clause)
        if not (is_such or is_list or word.lower == "including") or word.is_quoted:
            continue
        main, rest = trimmed(words[: word.position - is_such]), trimmed(words[word.position + 1 :])
        nouns = antecedents(word, len(main), clause)
        first = next((one for one in rest if one.head not in rest), None)
        if not nouns or not first or not first.is_noun or not is_asserted(nouns[0], word.position):
            continue
        is_many = any(map(is_plural, nouns))
        is_bare = (
            main[-1].position + 1 == word.position - is_such
            and not is_list
            and (not clause.is_long or not nouns[0].below("amod", "nummod", "det", "compound"))
        )
        if is_bare or (not is_many and word.lower != "including") or (not is_list and word.end < len(words)):
            continue
        verbs = ("were", "are", "are") if is_list else ("included", "include", "includes")
        is_over = is_past(root) and not root.is_modal
        opening = f"{'these' if is_many else 'this'} {verbs[0 if is_over else 1 if is_many else 2]}"
        yield Cut("examples", main, [*supplied(opening), *rest], first)


def _opens_counted_list(comma: Word, clause: Clause) -> bool:
    """As in "has three halls, the Crown, the Bell and the Swan", where as many things follow as were counted."""
    counts = [CARDINALS.get(word.lower) for word in clause.words[comma.position - 1].below("nummod")]
    rest = clause.words[comma.position + 1 :]
    if comma.text not in (",", "–", "—", "--") or not counts or any(word.is_verb for word in rest):
        return False
    links = [word for word in rest if word.lower == "and" or word.text == ","]
    links = [word for word in links if clause.text_at(word.position + 1) != "and"]
    return bool(links) and links[-1].lower == "and" and counts[0] == len(links) + 1


def of_subject(clause: Clause) -> Iterator[Cut]:
    """Between the subject and its verb: "Many owls, including the barn owl, hunt by ear"."""
    root, subject, words = clause.root, clause.root.subject, clause.words
    if subject is None or not (is_plural(subject) and is_specific(subject)) or root.negator or not is_plain(words):
        return
    commas = [word.position for word in words[subject.position : root.position] if word.text == ","]
    if len(commas) < 2 or any(word.tag[:2] not in ("RB", "VB", "MD") for word in words[commas[-1] + 1 : root.position]):
        return
    start, end = commas[0] + 1, commas[-1]
    is_such = (clause.text_at(start), clause.text_at(start + 1)) == ("such", "as")
    listed = words[start + 1 + is_such : end]
    if (is_such or clause.text_at(start) == "including") and len(listed) > 2 and listed[0].tag not in ("IN", "VBG"):
        opening = supplied("these included" if is_past(root) else "these include")
        yield Cut("examples", clause.without(start, end), [*opening, *listed], listed[-1])
