"""The words for AMR's roles, and for the numbered arguments of its frames.

A role is worded as a noun ("has X as purpose", "is the purpose of X"), or as a verb phrase with a slot for X.
"""

import re

from srllm.structures.amr.frames import Argument, Frames
from srllm.structures.english import NEGATIONS, word_set

# Roles that are missing here, such as :purpose and :instrument, are their own nouns.
_NOUNS = {
    # PropBank's prototypical agent and patient. What a higher number means differs from frame to frame.
    "arg0": "agent",
    "arg1": "theme",
    "accompanier": "companion",
    "dayperiod": "time of day",
    "li": "list number",
    "location": "place",
    "ord": "rank",
    "quant": "quantity",
    "timezone": "time zone",
    "weekday": "day of the week",
    "year2": "closing year",
}

# From the source to the target, and back.
_VERBS = {
    "cause": ("is caused by {}", "causes {}"),
    "compared-to": ("is compared to {}", "is the standard of comparison for {}"),
    "concession": ("holds despite {}", "does not prevent {}"),
    "condition": ("holds on condition of {}", "is the condition for {}"),
    "consist-of": ("consists of {}", "makes up {}"),
    "domain": ("is said of {}", "is described as {}"),
    "example": ("has {} as an example", "is an example of {}"),
    "meaning": ("means {}", "is the meaning of {}"),
    "mod": ("is modified by {}", "modifies {}"),
    "name": ("is named {}", "is the name of {}"),
    "part": ("has {} as a part", "is part of {}"),
    "poss": ("belongs to {}", "possesses {}"),
    "subevent": ("has {} as a subevent", "happens as part of {}"),
    "subset": ("includes {}", "is among {}"),
    "superset": ("is among {}", "includes {}"),
    "topic": ("is about {}", "is the topic of {}"),
}

# A role with its constant, or with the concept of its leaf.
MARKS = {
    ("polarity", "-"): "is negated",
    ("polarity", "+"): "is affirmed",
    ("polarity", "amr-unknown"): "is asked as a yes-no question",
    ("mode", "interrogative"): "is asked as a question",
    ("mode", "imperative"): "is a command or request",
    ("mode", "expressive"): "is an exclamation",
    ("polite", "+"): "is polite",
    ("polite", "-"): "is impolite",
}

# What amr-unknown asks in each role, or in a numbered argument that has this name.
_QUESTIONS = {
    "amount": "how many or much?",
    "degree": "how much?",
    "destination": "where to?",
    "direction": "which way?",
    "duration": "how long?",
    "end point": "where to?",
    "extent": "how much?",
    "frequency": "how often?",
    "location": "where?",
    "manner": "how?",
    "mod": "which?",
    "place": "where?",
    "poss": "whose?",
    "price": "how much?",
    "purpose": "what for?",
    "quant": "how many or much?",
    "quantity": "how many or much?",
    "reason": "why?",
    "source": "where from?",
    "start point": "where from?",
    "starting point": "where from?",
    "time": "when?",
}

# The verb before a preposition that fills the role, as in :time (b / before :op1 ...).
PLACINGS = {"time": "occurs", "location": "is located", "direction": "is directed", "path": "goes", "duration": "lasts"}
PREPOSITIONS = word_set(
    "about above across after against along amid among around before behind below beneath beside between beyond by "
    "down during from in-front-of inside into near next-to off on onto out-of outside over past since through "
    "throughout toward towards under until up up-to upon within"
)

# Each reification of a role, with the arguments that stand for the role's source and target.
REIFICATIONS = {
    "accompany-01": ("accompanier", "arg1", "arg0"),
    "age-01": ("age", "arg1", "arg2"),
    "be-destined-for-91": ("destination", "arg1", "arg2"),
    "be-from-91": ("source", "arg1", "arg2"),
    "be-located-at-91": ("location", "arg1", "arg2"),
    "be-polite-91": ("polite", "arg1", "arg2"),
    "be-temporally-at-91": ("time", "arg1", "arg2"),
    "cause-01": ("cause", "arg1", "arg0"),
    "have-concession-91": ("concession", "arg1", "arg2"),
    "have-condition-91": ("condition", "arg1", "arg2"),
    "have-extent-91": ("extent", "arg1", "arg2"),
    "have-frequency-91": ("frequency", "arg1", "arg2"),
    "have-instrument-91": ("instrument", "arg1", "arg2"),
    "have-li-91": ("li", "arg1", "arg2"),
    "have-manner-91": ("manner", "arg1", "arg2"),
    "have-mod-91": ("mod", "arg1", "arg2"),
    "have-mode-91": ("mode", "arg1", "arg2"),
    "have-name-91": ("name", "arg1", "arg2"),
    "have-ord-91": ("ord", "arg1", "arg2"),
    "have-part-91": ("part", "arg1", "arg2"),
    "have-polarity-91": ("polarity", "arg1", "arg2"),
    "have-purpose-91": ("purpose", "arg1", "arg2"),
    "have-subevent-91": ("subevent", "arg1", "arg2"),
    "have-value-91": ("value", "arg1", "arg2"),
    "include-91": ("superset", "arg1", "arg2"),
    "mean-01": ("meaning", "arg1", "arg2"),
}

# What ARG0, ARG1 and so on are, separated by |. An empty entry keeps the general word.
_ARGUMENTS = {
    "accompany-01": "companion|one accompanied",
    "age-01": "||age",
    "benefit-01": "benefit|beneficiary",
    "byline-91": "publisher|author",
    "cause-01": "reason|result",
    "concern-02": "|topic",
    "contrast-01": "|first side|opposing side",
    "correlate-91": "|first quantity|second quantity",
    "cost-01": "|item|price|buyer",
    "course-91": "|name|number",
    "distribution-range-91": "|centre|lower bound|upper bound|radius|confidence|deviation|kind of distribution",
    "exemplify-01": "example|thing exemplified",
    "have-concession-91": "|outcome|conceded fact",
    "have-condition-91": "|consequence|condition",
    "have-degree-91": "|thing measured|attribute|degree|standard of comparison|superset|consequence",
    "have-degree-of-resemblance-91": "|first thing|its counterpart|second thing|the latter's counterpart|degree",
    "have-org-role-91": "office holder|organisation|title|responsibility",
    "have-part-91": "|whole|part",
    "have-quant-91": "|thing counted|quantity|degree|standard of comparison|superset|consequence",
    "have-rel-role-91": "first party|second party|first party's role|second party's role|basis",
    "hyperlink-91": "|link text|address",
    "include-91": "|subset|superset|share",
    "instead-of-91": "|substitute|thing replaced",
    "last-01": "||duration",
    "mean-01": "|expression|meaning",
    "obligate-01": "source of the obligation|one obliged",
    "publication-91": "author|title|abstract|text|venue|issue|pages|identifier|editors",
    "rate-entity-91": "|quantity|reference quantity|interval|occasion",
    "regardless-91": "|outcome|irrelevant factor",
    "request-confirmation-91": "|thing to confirm",
    "say-01": "speaker|content|hearer",
    "score-on-scale-91": "|score|worst score|best score",
    "statistical-test-91": "|finding|p-value|R-squared|test|standard deviation",
    "street-address-91": "|house number|street|unit|city|state|postcode",
}

# The arguments from ARG2 on of everyday frames, for those who have no copy of PropBank.
_EVERYDAY = {
    "addressee": "ask-01 ask-02 explain-01 reveal-01 question-01 speak-01 talk-01 tell-01",
    "answer": "answer-01 reply-01",
    "action asked for": "advise-01 beg-01 command-02 dare-01 force-01 order-01 persuade-01 urge-01",
    "audience": "show-01",
    "beneficiary": "do-02 draw-01 good-04 write-01",
    "counterpart": "compare-01 differ-02 equal-01 relate-01 resemble-01 same-01",
    "description": "define-01 describe-01",
    "destination": "bring-01 get-05 move-01 put-01 send-01 throw-01",
    "extent|starting point|destination": "arrive-01 come-01 go-01 go-02 return-01",
    "extent|starting point|end point": "decrease-01 drop-01 fall-01 grow-01 increase-01 reduce-01 rise-01",
    "name": "call-01 name-01 title-01",
    "new state": "become-01",
    "new state|former state": "change-01 convert-01 turn-02",
    "perceiver": "seem-01",
    "place": "lay-01 lie-07 sit-01 stand-01",
    "point of reference": "close-10 distant-02 far-01 near-02",
    "purpose": "prepare-02 ready-02 use-01",
    "recipient": "give-01 lend-01 pay-01 provide-01 recommend-01 sell-01 teach-01",
    "seller|price|beneficiary": "buy-01",
    "source": "get-01 hear-01 learn-01 receive-01 remove-01",
    "source|destination": "take-01",
    "thing awaited": "wait-01",
    "value": "price-01 rate-01 value-01 worth-01",
}
_ARGUMENTS |= {frame: f"||{names}" for names, frames in _EVERYDAY.items() for frame in frames.split()}

# For an argument that PropBank describes in no words that fit a sentence, by its function tag.
_FUNCTIONS = {
    "CAU": "reason",
    "COM": "companion",
    "DIR": "source or direction",
    "EXT": "extent",
    "GOL": "goal",
    "LOC": "place",
    "MNR": "means",
    "PAG": "second agent",
    "PPT": "second theme",
    "PRD": "attribute",
    "PRP": "purpose",
    "SRC": "source",
    "TMP": "time",
}
# PropBank's commonest terms of art.
_PLAIN = {
    "attributive": "attribute",
    "benefactive": "beneficiary",
    "comitative": "companion",
    "instrumental": "instrument",
}
_LONGEST_NAME = 4
_LINKS = word_set("about against as at by for from in into of off on onto over through to with")
_UNFIT = word_set("arg args ext mnr what whom who where which how why it if is explicit") | NEGATIONS

# Arguments that read better as verb phrases.
_ARGUMENT_VERBS = {
    ("likely-01", "arg1"): ("applies to {}", "is what {} applies to"),
    ("obligate-01", "arg2"): ("applies to {}", "is what {} applies to"),
    ("possible-01", "arg1"): ("applies to {}", "is what {} applies to"),
}

# Frames that one verb phrase says whole: by frame, the argument that is the subject, and the other arguments.
IDIOMS = {
    ("contrast-01", "arg1", ("arg2",)): "contrasts with {arg2}",
    ("contrast-01", "arg2", ("arg1",)): "contrasts with {arg1}",
    ("describe-01", "arg1", ("arg0",)): "is described by {arg0}",
    ("have-org-role-91", "arg0", ("arg1",)): "has a role in {arg1}",
    ("have-org-role-91", "arg0", ("arg2",)): "has the role {arg2}",
    ("have-org-role-91", "arg0", ("arg1", "arg2")): "has the role {arg2} in {arg1}",
    ("have-rel-role-91", "arg0", ("arg2",)): "is someone's {arg2}",
    ("have-rel-role-91", "arg0", ("arg1", "arg2")): "is the {arg2} of {arg1}",
    ("instead-of-91", "arg1", ("arg2",)): "stands instead of {arg2}",
    ("likely-01", "arg1", ()): "is likely",
    ("possible-01", "arg1", ()): "is possible",
    ("regardless-91", "arg1", ("arg2",)): "holds regardless of {arg2}",
    ("resemble-01", "arg1", ("arg2",)): "resembles {arg2}",
}
# Senses that are adjectives: a face is "red", and not the theme of it. "clean" or "present" alone might be a verb.
_QUALITIES = word_set(
    "actual-02 appropriate-02 bad-07 beautiful-02 broad-02 bulky-02 clear-06 complete-02 cool-06 deep-02 direct-02 "
    "easy-05 efficient-01 empty-02 extensive-03 fast-02 fat-03 firm-03 fresh-04 full-09 general-02 good-02 green-02 "
    "high-02 important-01 local-02 long-03 low-04 major-02 minimal-02 moral-02 new-01 normal-02 obvious-01 pale-03 "
    "perfect-02 public-02 quick-02 quiet-04 real-04 reasonable-02 red-02 remarkable-02 right-02 rough-04 sad-02 "
    "serious-02 sharp-02 short-07 significant-02 simple-02 single-02 slow-05 special-02 specific-02 speedy-03 "
    "stable-03 strong-02 sweet-04 terrible-01 thin-03 true-01 weak-02 white-03 wide-02 wonderful-03 wrong-02"
)
IDIOMS |= {(frame, "arg1", ()): f'is "{frame[:-3]}"' for frame in _QUALITIES}

# Concepts that belong to AMR's own vocabulary, and so are not quoted like words of the text.
TERMS = {
    "amr-choice": "choice",
    "amr-empty": "empty text",
    "amr-unintelligible": "unintelligible passage",
    "and": "conjunction",
    "be-destined-for-91": "destination relation",
    "be-from-91": "origin relation",
    "be-located-at-91": "location relation",
    "be-polite-91": "politeness relation",
    "be-temporally-at-91": "time relation",
    "contrast-01": "contrast",
    "correlate-91": "correlation",
    "date-entity": "date",
    "email-address-entity": "email address",
    "have-concession-91": "concession",
    "have-condition-91": "conditional",
    "have-li-91": "list-number relation",
    "have-mod-91": "modifier relation",
    "have-ord-91": "rank relation",
    "have-org-role-91": "organisational role",
    "have-quant-91": "quantity relation",
    "have-rel-role-91": "personal relationship",
    "include-91": "inclusion",
    "instead-of-91": "substitution",
    "monetary-quantity": "sum of money",
    "multi-sentence": "sequence of sentences",
    "or": "disjunction",
    "ordinal-entity": "ordinal",
    "percentage-entity": "percentage",
    "phone-number-entity": "phone number",
    "rate-entity-91": "rate",
    "regardless-91": '"regardless" relation',
    "request-confirmation-91": "request for confirmation",
    "score-entity": "score",
    "string-entity": "string",
    "temporal-quantity": "time span",
    "truth-value": "truth value (whether)",
    "url-entity": "web address",
}


def term(concept: str) -> str | None:
    """The common noun for one of AMR's own concepts; None for a word of the text."""
    if concept in TERMS:
        return TERMS[concept]
    if match := re.fullmatch(r"have-(.+)-91", concept):
        return f"{match[1].replace('-', ' ')} relation"
    match = re.fullmatch(r"(.+)-(?:91|quantity)|((?:date|value)-interval|relative-position)", concept)
    return (match[1] or match[2]).replace("-", " ") if match else None


def wording(frame: str, role: str, inverse: bool, frames: Frames) -> str:
    """A verb phrase with a slot for the other end. ``frame`` is the concept at the role's source."""
    verbs = _ARGUMENT_VERBS.get((frame, role)) or _VERBS.get(role)
    if verbs:
        return verbs[inverse]
    if match := re.fullmatch(r"(?:prep|conj)-(.+)", role):
        link = match[1].replace("-", " ")
        return f'is linked by "{link}" {"from" if inverse else "to"} {{}}'
    noun = _noun(frame, role, frames)
    if not inverse:
        return f"has {{}} as {noun}"
    if noun[-1:].isdigit():
        return f"is {noun} of {{}}"
    return f"is the {noun} {'in' if ' of ' in noun or noun.rpartition(' ')[2] in _LINKS else 'of'} {{}}"


def question(frame: str, role: str, frames: Frames) -> str:
    """What amr-unknown asks in a role."""
    return _QUESTIONS.get(role) or _QUESTIONS.get(_noun(frame, role, frames), "who or what?")


def _noun(frame: str, role: str, frames: Frames) -> str:
    match = re.fullmatch(r"(arg|op|snt)(\d{1,4})", role)
    if not match:
        return _NOUNS.get(role, role.replace("-", " "))
    fixed = dict(enumerate(_ARGUMENTS.get(frame, "").split("|")))
    if match[1] == "arg" and fixed.get(int(match[2])):
        return fixed[int(match[2])]
    if frame in REIFICATIONS and role == REIFICATIONS[frame][2]:
        reified = REIFICATIONS[frame][0]
        return {"mod": "modifier", "polite": "politeness"}.get(reified) or _noun("", reified, frames)
    numbered = f"{ {'arg': 'argument', 'op': 'item', 'snt': 'sentence'}[match[1]] } {match[2]}"
    argument = frames.get(frame, {}).get(role)
    return _NOUNS.get(role) or (argument and _argument_name(argument)) or numbered


def _argument_name(argument: Argument) -> str | None:
    """The first short noun phrase among the editors' notes: "destination" for "put where? destination, if any"."""
    notes = re.sub(r"\(.*?(\)|$)", "", argument.description.lower())
    for note in re.split(r"[,;:/?.]| - |--| or | if ", notes):
        words = re.sub(r"\b(of|for) arg ?\d.*", "", note).replace("-", " ").split()
        if words and words[0] in ("the", "a", "an"):
            words = words[1:]
        if len(words) == 2 and words[1] in _LINKS:  # "removed from"
            words = ["thing", *words] if words[0].endswith("ed") else words[:1] * words[0].endswith("ion")
        words = [word for word in words if word not in ("itself", "themselves", "more", "specific", "particular")]
        if len(words) > _LONGEST_NAME and "of" in words:
            words = words[: words.index("of")]
        is_fit = all(word.isalpha() and word not in _UNFIT for word in words)
        if 0 < len(words) <= _LONGEST_NAME and is_fit and words[0] not in _LINKS:
            return _PLAIN.get(name := " ".join(words), name)
    return _FUNCTIONS.get(argument.function.strip())
