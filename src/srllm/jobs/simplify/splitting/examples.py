"""Cuts at examples and lists, which become "These include ..." or "These are ..."."""

from collections.abc import Iterator

from srllm.jobs.simplify.splitting.clauses import Clause, Cut, supplied, trimmed
from srllm.jobs.simplify.splitting.modifiers import antecedents
from srllm.jobs.simplify.splitting.scope import is_asserted, is_plain, is_specific
from srllm.jobs.simplify.splitting.wording import is_past, is_plural


def examples(clause: Clause) -> Iterator[Cut]:
    """At the end of a sentence, after "including", "such as" or a colon."""
    words, root = clause.words, clause.root
    for word in words[root.position + 2 : -2] if is_plain(words) and not root.negator else ():
        is_such = word.lower == "as" and clause.text_at(word.position - 1) == "such"
        if not (is_such or word.lower in ("including", ":", "namely")) or word.is_quoted:
            continue
        main, rest = trimmed(words[: word.position - is_such]), trimmed(words[word.position + 1 :])
        nouns = antecedents(word, len(main), clause)
        is_list = word.lower in (":", "namely")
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
