"""Finding the new sentences in a chat model's reply, among lead-ins, lists, fences, graphs, code and remarks."""

import itertools
import re
from collections.abc import Iterator

from srllm.core.reading import FENCE
from srllm.structures.english import word_set
from srllm.structures.model_output import answer_part, bracketed
from srllm.structures.words import stems, words

_GRAPH = re.compile(r"\(\s*+[a-z]\w{0,4}+(?:\s++/\s|/[\w-]++\s++:\w)")
_CODE = re.compile(
    r"^[ \t]*+(?:(?:def|class|for|if|while|else)\b.*:[ \t]*+$|(?:import|return) .*[^.\s]$|from \w+ import |print\(|"
    r"[a-z_]\w*+(?:\.\w++\(| \+?= )|=>|.*\b(?:subgraph_at|to_english)\b).*",
    re.MULTILINE,
)
_PROGRAM = re.compile(rf"{FENCE}(?:python|py)\b.*?(?:{FENCE}|\Z)", re.DOTALL)
_LETTER = re.compile(r"[^\W_]")
_MARKER = re.compile(r"(?:(?:[-*•–>]|\(?\d{1,2}[.)]|(?i:sentence|statement) \d{1,2}[.:])(?:\s++|$))++")
_INNER_NUMBER = re.compile(r"(?<=[.!?])\s++\d{1,2}[.)]\s")
_LABEL = re.compile(r"#++([^:]*+):?|([^:]*+):(?!\S)")
_SENTENCE_END = re.compile(r"""([\w.]{0,12}?)(?<![.!?])([.!?]++)["'”’)]*+\s++(?=["'“‘(]*+[A-Z0-9À-Þ])""")
_ABBREVIATION = re.compile(
    r"(?:\w++\.)*+[A-Z]|(?:\w\.)++\w|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Col|Lt|Capt|Rev|Gov|Sen|Rep|Hon|Sgt|Maj|No|Vol|Fig|"
    r"vs|ca?|pp?|[bdr]|fl|Sens|Reps|Cmdr|Brig|Adm|Corp|Inc|Co|Bros|al|cf|fig|ref|"
    r"Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec"
)
_CLOSED = re.compile(r"""[.!?…。][\s"'”’)\]]*+\Z""")
_QUOTED = re.compile(r'["“]([^"“”]*+)["”]\.?')

#: What stands below a label with one of these words is the answer, or is something else.
_ANSWER = word_set("rewritten rewrite revised simplified simple simpler short shorter new output answer result here")
_OTHER = word_set("original input note notes explanation changes steps functions program graph graphs amr")
_NEUTRAL = word_set("text paragraph sentence sentences version entities predicates")
_REMARK = re.compile(
    r"\A(?:sure|certainly|of course|okay|ok)\W*+\Z|\A\W*+note(?: that\b|:)|\b(?:let me know|i hope (?:this|that) helps|"
    r"feel free to|as an ai|rewrit(?:e|ten|ing)|simplified|clauses?|conjunctions?|amr|entit(?:y|ies)|predicates?|"
    r"(?:short|shorter|simple|new|original) (?:sentences?|text))\b|\Ahere(?:['’]s| is| are)\b.*\bsentences?\b",
    re.IGNORECASE,
)


def sentences_in(reply: str, source: str) -> list[str]:
    """The first passage that rewords ``source``; failing that, the first that there is. Empty if there is none.

    A word that the source itself has is never a sign of chatter.
    """
    passages = [found for lines in _sections(_prose(reply, source), source) if (found := _sentences(lines, source))]

    def rank(sentences: list[str]) -> tuple[bool, bool]:
        text = " ".join(sentences)
        return not stems(text) & stems(source), words(text) == words(source)

    return min(passages, key=rank, default=[])


def is_trimmed(reply: str, sentences: list[str]) -> bool:
    """Whether the reply has words that the sentences lack. The numbers of a list are no words."""
    whole, kept = ([word for word in words(text) if not word.isdigit()] for text in (reply, " ".join(sentences)))
    return len(kept) < len(whole)


def as_sentence(text: str) -> str:
    """On one line, with a capital and a full stop, so that it stays a sentence beside others. ``p53`` stays as is."""
    text = " ".join(text.split()).rstrip(",;: ")
    if re.match(r"[a-z]++(?!\w)", text):
        text = text[0].upper() + text[1:]
    return text if _CLOSED.search(text) else f"{text}."


def _prose(reply: str, source: str) -> str:
    for graph in list(bracketed(reply, _GRAPH, strings=True)):
        if graph not in source:
            # A graph that is never closed ends with its paragraph.
            reply = reply.replace(re.split(rf"\n[ \t]*+\n|{FENCE}", graph)[0], "")
    reply = _CODE.sub(lambda line: line[0] if line[0].strip() in source else "", _PROGRAM.sub("", reply))
    text = answer_part(reply, _LETTER)
    return text if "**" in source else text.replace("**", "")


def _sections(text: str, source: str) -> Iterator[list[str]]:
    """The lines before the first label and below each later one, unless that label announces something else."""
    lines: list[str] = []
    is_wanted, own = True, set(words(source))
    for line in map(str.strip, text.splitlines()):
        label = _LABEL.match(line)
        signs = set(words(label[0])) - own if label and not _MARKER.match(line) else set()
        if label and (line.startswith("# ") or signs & (_ANSWER | _OTHER | _NEUTRAL)):
            yield lines
            # "Here is the original text in short sentences:" has words of both kinds.
            lines, line = [], line[label.end() :].strip()
            is_wanted = not signs & _OTHER or bool(signs & _ANSWER and not signs & {"changes", "explanation"})
        if is_wanted:
            lines.append(line)
    yield lines


def _sentences(lines: list[str], source: str) -> list[str]:
    """Remarks before the answer are skipped, and the first one after it ends it."""
    own = " " + " ".join(words(source))

    def is_remark(sentence: str) -> bool:
        # A sign is cut short, so that "clause" in the source excuses "clauses".
        return any(f" {' '.join(words(sign[0]))[:5]}" not in own for sign in _REMARK.finditer(sentence))

    found = (sentence for item in _items(lines) for sentence in split_sentences(_unquoted(item, source)))
    answer = itertools.dropwhile(is_remark, filter(_LETTER.search, found))
    return [as_sentence(sentence) for sentence in itertools.takewhile(lambda one: not is_remark(one), answer)]


def _items(lines: list[str]) -> list[str]:
    """The paragraphs and list items, without their markers. A line that was only wrapped is joined again."""
    items = [""]
    for line in lines:
        if marker := _MARKER.match(line):
            items += _INNER_NUMBER.split(line[marker.end() :]) if line.startswith("1") else [line[marker.end() :]]
        elif items[-1] and line[:1].islower() and not _CLOSED.search(items[-1]):
            items[-1] += f" {line}"
        else:
            items.append(line)
    return items


def _unquoted(item: str, source: str) -> str:
    quoted = _QUOTED.fullmatch(item)
    return quoted[1] if quoted and not source.lstrip().startswith(('"', "“")) else item


def split_sentences(text: str, *, any_case: bool = False) -> Iterator[str]:
    """A sentence ends at a stop before a capital or a digit, unless the stop is an abbreviation's.

    With ``any_case``, it also ends before a small letter, if the text has no capitals at all.
    """
    start = 0
    cased = re.sub(r"\b[a-z]", lambda first: first[0].upper(), text) if any_case and text.islower() else text
    for end in _SENTENCE_END.finditer(cased):
        if end[2] != "." or not _ABBREVIATION.fullmatch(end[1]):
            yield text[start : end.end()].strip()
            start = end.end()
    yield text[start:]
