"""Cuts at what stands beside a name: a description, as in "the Welsh poet Ida Rees", or another name."""

import itertools
from collections.abc import Iterator

from srllm.jobs.simplify.splitting.clauses import DATES, PARTICLES, Clause, Cut, Word, supplied, written
from srllm.jobs.simplify.splitting.nouns import PLACES, RELATIONS, WORKS, is_person, is_place
from srllm.jobs.simplify.splitting.scope import is_asserted, is_ranked
from srllm.jobs.simplify.splitting.wording import article, be, is_past, lowered, repeated
from srllm.structures.english import word_set

_BEFORE_PLACES = word_set("lake mount fort port cape county")
_WITH_ARTICLE = ("UK", "US", "USA", "U.S.", "United Kingdom", "United States", "Netherlands", "Philippines")
_BODIES = word_set(
    "band company firm magazine newspaper label publisher manufacturer group club team duo station network channel "
    "ship cruiser destroyer airline developer website program programme show track"
)
_NAMED_WITH_OF = word_set("city town village state island suburb port county province hamlet")
#: These describe a person only beside someone else, or at that moment.
_RELATIVE = word_set("fellow then late new main current future nearby neighbouring neighboring")


def titles(clause: Clause) -> Iterator[Cut]:
    """A description of two words or more, with no comma between it and the name of a person, a work or a place."""
    words = clause.words
    for noun in words[1:-1] if clause.is_long else ():
        has_of = noun.lower in _NAMED_WITH_OF and clause.text_at(noun.position + 1) == "of"
        name = _name_at(noun.position + 1 + has_of, clause)
        if noun.tag != "NN" or not noun.text.islower() or noun.aside or noun.is_quoted or not name:
            continue
        is_work = has_of or name[0].is_title or (noun.lower in WORKS | _BODIES and _is_closed(name, clause))
        is_someone = (is_person(noun) or noun.lower in RELATIONS) and (len(name) > 1 or _is_closed(name, clause))
        if not (is_work or is_someone):
            continue
        head = noun if has_of or any(word.head is noun and word.relation == "appos" for word in name) else noun.head
        if head is None or (head is not noun and (head not in name or noun.relation not in ("compound", "nmod"))):
            continue
        start = head.start
        said = _as_predicate(words[start : noun.position + 1])
        # "The Shirak province of Armenia" lies in Armenia, and "the Dutch province of Utrecht" is Utrecht.
        is_part = has_of and any(
            one.tag not in ("DT", "JJ") and one.text != "U.S." for one in words[start : noun.position]
        )
        if said and not is_part and _stands_for_phrase(head, name, clause) and is_asserted(head, start):
            # A book is still a book, whatever happened to it.
            verb = supplied("was" if is_past(clause.root) and not is_work else "is")
            again = repeated(name, name[-1])
            main = [*words[:start], *words[name[0].position :]]
            yield Cut("name", main, [*again, *verb, *said], noun, is_note=True)


def places(clause: Clause) -> Iterator[Cut]:
    """Where a named place lies: "at Hay College in Powys", and "in Hay, Powys"."""
    words = clause.words
    for link in words[clause.root.position + 3 : -1] if clause.is_long else ():
        last = words[link.position - 1]
        is_link = link.lower in ("in", ",") and last.is_name and not (last.aside or link.is_quoted)
        if not (is_link and (region := _region_at(link.position + 1, clause))):
            continue
        owner = last.head.head if last.head and last.head.lower == "of" else None
        noun = owner if owner and owner.is_name else last
        name = words[noun.start : link.position]
        is_name = all(word.is_name or word.lower in ("the", "of") or word.tag == "POS" for word in name)
        if not name or not is_name or any(word.is_title or word.lower in DATES for word in name):
            continue
        before = clause.text_at(noun.start - 1)
        is_somewhere, is_a_place = before in ("in", "near"), noun.lower in PLACES or name[0].lower in _BEFORE_PLACES
        if region[-1].aside or region[0].text in ("D.C.", "DC"):
            continue  # the brackets may be the place's, as "D.C." is
        region = [*supplied("the" if written(region) in _WITH_ARTICLE else ""), *region]
        if (is_a_place and before != "and") or (is_somewhere and (link.text == "," or is_place(region[-1]))):
            again = repeated(name, noun)
            main = [*words[: link.position], *_past_comma(region[-1].position + 1, clause)]
            yield Cut(
                "place", main, [*again, *be(None, past=False), *supplied("in"), *region], region[-1], is_note=True
            )


def _region_at(start: int, clause: Clause) -> list[Word]:
    """Names with commas between them, unless they are a list or a date, or go on in other words."""
    words, end = clause.words, start + (clause.text_at(start) == "the" and clause.text_at(start - 1) == "in")
    while name := _name_at(end, clause):
        end = name[-1].position + 1
        if clause.text_at(end) != "," or not _name_at(end + 1, clause):
            break
        end += 1
    after = _past_comma(end, clause)[:1]
    is_closed = all(word.tag in ("IN", "TO") and word.lower != "of" for word in after)
    is_named = end > start and words[end - 1].is_name and not any(word.is_title for word in words[start:end])
    return words[start:end] if is_named and is_closed else []


def _past_comma(start: int, clause: Clause) -> list[Word]:
    return clause.words[start + (clause.text_at(start) == ",") :]


def _name_at(start: int, clause: Clause) -> list[Word]:
    """The name that starts there, with any "van" or "de" inside it."""
    end = start
    for word in clause.words[start:]:
        if word.is_title or (word.text[0].isupper() and word.is_noun and word.lower not in DATES):
            end = word.position + 1
        elif word.lower not in PARTICLES or end == start:
            break
        if word.is_title or word.aside:
            break
    return clause.words[start:end]


def _is_closed(name: list[Word], clause: Clause) -> bool:
    """Whether no small word after it could carry the name on, as in "Gone with the Wind"."""
    return all(word.text == "," or word.tensed for word in clause.words[name[-1].position + 1 :][:1])


def _stands_for_phrase(head: Word, name: list[Word], clause: Clause) -> bool:
    """Whether the name could take the phrase's place, and is whole."""
    for after in clause.words[name[-1].position + 1 :][:1]:
        if after.tag in ("POS", "CD", "CC") or after.is_noun or after.lower in ("of", ":") or after.is_quoted:
            return False
    if any(word.below("conj", "cc") for word in (head, *name)):
        return False
    before = clause.words[head.start - 1]
    is_object = head.relation in ("dobj", "pobj") and before.tag[:2] in ("IN", "TO", "VB") and before.lower != "as"
    return is_object or head.relation.startswith("nsubj")


def _as_predicate(described: list[Word]) -> list[Word] | None:
    is_owned = any(word.tag in ("POS", "PRP$") for word in described)
    own = described[described[0].lower == "the" and not is_owned :]
    if any(word.is_name and after.tag == "CC" for word, after in itertools.pairwise(own)):
        return None
    if own[-1].lower in RELATIONS and not is_owned:
        return None
    is_simple = not any(
        word.tag in ("IN", "TO", ",", "SYM")
        or (word.tag == "DT" and not is_owned)
        or word.is_quoted
        or word.is_title
        or word.aside
        or word.lower in _RELATIVE
        or ((word.lower in ("debut", "lead") or is_ranked(word)) and not is_owned)
        for word in own
    )
    return [*([] if is_owned else article(own)), *lowered(own)] if is_simple and len(own) > 1 + is_owned else None
