"""Cuts at brackets after a noun that tell of a birth, a life, another name or what the thing is."""

import re
from collections.abc import Iterator
from dataclasses import replace

from srllm.jobs.simplify.splitting.clauses import DATES, Clause, Cut, Word, supplied
from srllm.jobs.simplify.splitting.nouns import may_be_person
from srllm.jobs.simplify.splitting.scope import is_asserted, is_plain, is_specific
from srllm.jobs.simplify.splitting.wording import ORIGINS, be, is_past, is_plural, mention

_PARTICIPLE = re.compile(
    r"(?i:(?:also|formerly|better|commonly|sometimes|often|now|originally|previously|later|usually|more) )*"
    r"(?:known (?:\w+ )?as|romani[sz]ed as|translated as|styli[sz]ed as|called|founded in|named|spelled|spelt"
    r"|written|abbreviated|referred to as|located|built in|(?:composed|made) of|based (?:in|on)|\w+ed (?:by|to be)) .+"
)
_CLAUSE = re.compile(r"(?:which|who) ((?:\w+ly |already |also |later )?(?:is|was|are|were|has|had|have|\w+ed) .+)")
_DESCRIPTION = re.compile(r"(?:(?:now|then|formerly|later) )?(?:an?|part of|one of) [^,]+ .+")
_ALIAS = re.compile(r"(?:or|also|aka|a\.k\.a\.),? (?:simply )?((?:[\w'\"-]+,? ){0,4}[\w'\"-]+)")
_OTHER_NAME = re.compile(r"(?:(now)|later|formerly|then) (?:the )?[A-Z][^,;]*")
_EXAMPLES = re.compile(r"(?:including|such as|e\.g\.,?) (.+)")
_REMARK = re.compile(
    r"(?:(?:although|though|but) )?(?:the|this|these|he|she|it|they|his|her|its|their|there) [^()]+", re.I
)
_LANGUAGE = r"[A-Z][a-z]+(?:ish|ian|ese|ic)|French|German|Dutch|Greek|Latin|Welsh|Czech|Hebrew|Hindi|Korean|Thai"
_TRANSLATION = re.compile(rf"((?:[A-Z][a-z]+ )?(?:{_LANGUAGE})): ([^:,;\[/]*\w)")
_MONTH = f"(?i:{'|'.join(sorted(DATES))})"
_DAY = rf"(?:\d\d?(?:st|nd|rd|th)? {_MONTH}|{_MONTH} \d\d?(?:st|nd|rd|th)?),? \d{{4}}"
_DATE = rf"(?:{_DAY}|(?:{_MONTH} )?\d{{4}})"
_BIRTH = re.compile(
    rf"(born|died)(?: (?!in |on )([A-Z][^\d,;]+?),?)??(?: (?:in |on )?({_DATE}))?(?:,? (?:in )?([A-Z][^\d;]+))?"
)
_LIFE = re.compile(
    rf"(?:born )?({_DATE}(?:,? (?:in )?[A-Z][^\d;–—-]+?)?) ?[-–—]+ ?(?:died )?({_DATE}(?:,? (?:in )?[A-Z][^\d;]+)?)"
)


def brackets(clause: Clause) -> Iterator[Cut]:
    """Brackets with several parts give them up one by one, from the last."""
    for word in clause.words:
        if not word.is_noun or word.at is None or word.is_quoted or not word.aside.endswith(")"):
            continue
        noun = word.head if word.relation == "pobj" and word.head and word.head.lower in ("of", "for") else None
        noun = noun.head if noun and noun.head and noun.head.is_name and word.is_name else word
        if not is_specific(noun) or not is_asserted(noun, word.position) or noun.relation in ("compound", "nmod"):
            continue
        life = _LIFE.fullmatch(word.aside.strip()[1:-1]) if noun is clause.root.subject and noun.is_name else None
        aside = f" (born {life[1]}; died {life[2]})" if life and _is_life(life, noun, clause) else word.aside
        start = max(found.end() for found in re.finditer(r"\(|; |, (?=born|also)", aside))
        told, kept = aside[start:-1], aside[:start].rstrip("(;, ")
        unclosed = kept.count("(") - kept.count(")")
        if ")" in told or unclosed > 1 or not (said := _said(told, noun, word, clause)):
            continue
        main = [replace(one, aside=kept + ")" * unclosed) if one is word else one for one in clause.words]
        predicate = Word(told, at=word.at + len(word.text) + start)
        is_subject = noun is clause.root.subject
        yield Cut("brackets", main, said, predicate, noun if is_subject else None, is_note=not is_subject)


def remarks(clause: Clause) -> Iterator[Cut]:
    """Brackets that close the sentence, and hold examples or a sentence of their own."""
    last = clause.words[-1]
    told, main = last.aside.strip()[1:-1], [*clause.words[:-1], replace(last, aside="")]
    if last.at is None or last.is_quoted or not last.aside.endswith(")") or "(" in told or not is_plain(clause.words):
        return
    predicate = Word(told, at=last.at + len(last.text) + 2)
    if (found := _EXAMPLES.fullmatch(told)) and is_plural(last) and is_asserted(last, last.position):
        opening = "these included" if is_past(clause.root) else "these include"
        yield Cut("brackets", main, supplied(f"{opening} {found[1]}"), predicate)
    elif _REMARK.fullmatch(told) and len(told.split()) > 4 and not re.search(r" of wh(?:om|ich) ", told):
        yield Cut("brackets", main, supplied(re.sub(r"^(?:al)?though ", "but ", told.rstrip("."))), predicate)


def _said(told: str, noun: Word, last: Word, clause: Clause) -> list[Word] | None:
    is_subject, past = noun is clause.root.subject, is_past(clause.root)
    if not (noun.is_name or is_subject) or noun.below("conj") or not (again := mention(noun, clause)):
        return None
    # In "Ida Rees, OBE (born 1950)" and "Hay, Wales (a town)", the brackets are not about the last name.
    start = again[0].position
    if clause.text_at(last.position + 1) == "in" and is_subject and told.startswith("born"):
        return None  # the place has slipped out of the brackets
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
    if is_subject and ((found := _ALIAS.fullmatch(told)) or _is_acronym(told, again)):
        return [*again, *be(noun, past=past), *supplied(f"also called {found[1] if found else told}")]
    # In "the Crown in Hay (formerly the Bell)", the brackets are not about the town.
    is_setting = clause.text_at(start - 1) == "in" and clause.words[start - 2].is_name
    if noun.is_name and not is_setting and (found := _OTHER_NAME.fullmatch(told)):
        return [*again, *be(noun, past=not found[1]), *supplied(told)]
    if _DESCRIPTION.fullmatch(told) and noun.is_name and noun.relation != "appos":
        return [*again, *be(noun, past=past and not told.startswith("now")), *supplied(told)]
    return None


def _is_acronym(told: str, name: list[Word]) -> bool:
    initials = "".join(
        word.text[0] for word in name if word.lower not in ("the", "a", "an", "of", "and", "for")
    ).upper()
    return len(told) > 1 and told.replace(".", "") == initials


def _is_life(dates: re.Match[str], name: Word, clause: Clause) -> bool:
    """They may be a state's or a reign's, so two things must speak for a life: the kind, the span, or exact days."""
    kind = clause.root.child("attr")
    birth, death = (int(re.findall(r"\d{4}", date)[0]) for date in dates.groups())
    has_days = all(re.match(_DAY, date) for date in dates.groups())
    is_ruler = clause.text_at(name.start) in ("king", "queen", "emperor", "empress", "pope", "president")
    if name.child("det") or (kind and not may_be_person(kind)) or (is_ruler and not has_days):
        return False
    return sum((kind is not None, 30 < death - birth < 105, has_days)) > 1
