"""Cuts at brackets after a noun that tell of a birth, a life, another name or what the thing is."""

import re
from collections.abc import Iterator
from dataclasses import replace

from srllm.jobs.simplify.splitting.clauses import Clause, Cut, Word, supplied
from srllm.jobs.simplify.splitting.nouns import DATES, may_be_person
from srllm.jobs.simplify.splitting.scope import is_asserted, is_specific
from srllm.jobs.simplify.splitting.wording import ORIGINS, be, is_past, mention

_PARTICIPLE = re.compile(
    r"(?:(?:also|formerly|better|commonly|sometimes|often|now|originally|previously|later|usually|more) )*"
    r"(?:known as|called|founded in|named|spelled|spelt|written|abbreviated|referred to as|located|built in) .+"
)
_CLAUSE = re.compile(r"(?:which|who) ((?:\w+ly |already |also |later )?(?:is|was|are|were|has|had|have|\w+ed) .+)")
_DESCRIPTION = re.compile(r"(?:(?:now|then|formerly|later) )?(?:an?|part of|one of) [^,]+ .+")
_LANGUAGE = r"[A-Z][a-z]+(?:ish|ian|ese|ic)|French|German|Dutch|Greek|Latin|Welsh|Czech|Hebrew|Hindi|Korean|Thai"
_TRANSLATION = re.compile(rf"((?:[A-Z][a-z]+ )?(?:{_LANGUAGE})): ([^:,;\[/]*\w)")
_MONTH = f"(?i:{'|'.join(sorted(DATES))})"
_DAY = rf"(?:\d\d?(?:st|nd|rd|th)? {_MONTH}|{_MONTH} \d\d?(?:st|nd|rd|th)?),? \d{{4}}"
_DATE = rf"(?:{_DAY}|(?:{_MONTH} )?\d{{4}})"
_BIRTH = re.compile(
    rf"(born|died)(?: (?!in |on )([A-Z][^\d,;]+?),?)??(?: (?:in |on )?({_DATE}))?(?:,? (?:in )?([A-Z][^\d;]+))?"
)
_LIFE = re.compile(rf"({_DATE}) ?[-–—]+ ?({_DATE})")


def brackets(clause: Clause) -> Iterator[Cut]:
    """Brackets with several parts give them up one by one, from the last."""
    for word in clause.words:
        if not word.is_noun or word.at is None or word.is_quoted or not word.aside.endswith(")"):
            continue
        noun = word.head if word.relation == "pobj" and word.head and word.head.lower in ("of", "for") else None
        noun = noun.head if noun and noun.head and noun.head.is_name and word.is_name else word
        if not is_specific(noun) or not is_asserted(noun, word.position) or noun.relation in ("compound", "nmod"):
            continue
        start = max(found.end() for found in re.finditer(r"\(|; |, (?=born|also)", word.aside))
        told, kept = word.aside[start:-1], word.aside[:start].rstrip("(;, ")
        unclosed = kept.count("(") - kept.count(")")
        if ")" in told or unclosed > 1 or not (said := _said(told, noun, word, clause)):
            continue
        main = [replace(one, aside=kept + ")" * unclosed) if one is word else one for one in clause.words]
        predicate = Word(told, at=word.at + len(word.text) + start)
        is_subject = noun is clause.root.subject
        yield Cut("brackets", main, said, predicate, noun if is_subject else None, is_note=not is_subject)


def _said(told: str, noun: Word, last: Word, clause: Clause) -> list[Word] | None:
    is_subject, past = noun is clause.root.subject, is_past(clause.root)
    if not (noun.is_name or is_subject) or noun.below("conj") or not (again := mention(noun, clause)):
        return None
    # In "Ida Rees, OBE (born 1950)" and "Hay, Wales (a town)", the brackets are not about the last name.
    start = again[0].position
    if again[-1].at != last.at or (clause.text_at(start - 1) == "," and clause.words[start - 2].is_name):
        return None
    if (found := _BIRTH.fullmatch(told)) and (found[3] or " in " in told):
        when = found[3] and f"{'on' if re.fullmatch(_DAY, found[3]) else 'in'} {found[3]}"
        parts = ["was born" if found[1] == "born" else "died", found[2], when, found[4] and f"in {found[4]}"]
        return [*again, *supplied(" ".join(filter(None, parts)))]
    if _PARTICIPLE.fullmatch(told):
        is_origin = bool(ORIGINS & set(told.split()[:2]))
        return [*again, *be(noun, past=is_origin or (past and not told.startswith(("now", "also")))), *supplied(told)]
    if (found := _TRANSLATION.fullmatch(told)) and is_subject:
        return [*again, *be(noun, past=past), *supplied(f"called {found[2]} in {found[1]}")]
    if found := _CLAUSE.fullmatch(told):
        return [*again, *supplied(found[1])]
    if (found := _LIFE.fullmatch(told)) and noun.is_name and is_subject and _is_life(found, clause):
        return [*again, *supplied(f"lived from {found[1]} to {found[2]}")]
    if _DESCRIPTION.fullmatch(told) and noun.is_name and noun.relation != "appos":
        return [*again, *be(noun, past=past and not told.startswith("now")), *supplied(told)]
    return None


def _is_life(dates: re.Match[str], clause: Clause) -> bool:
    """Bare years may be those of a reign or a firm, so they must lie far apart and belong to a person."""
    kind = clause.root.child("attr")
    is_lifelong = not dates[1].isdigit() or 30 < int(dates[2][-4:]) - int(dates[1]) < 105
    return kind is not None and may_be_person(kind) and is_lifelong
