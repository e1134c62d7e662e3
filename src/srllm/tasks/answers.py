"""Finding the answer in what a model writes."""

import json
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from srllm.core.reading import well_formed
from srllm.structures.model_output import answer_part, without_thinking

_MARK = re.compile(
    r"(?:^[ \t#>*-]*+|(?<=[.!?] )\**+)(?:(?:so|therefore|thus),? )?(?:the |my )?(?:final |correct )?"
    r"answer(?: is)?\**+:(?:\*+(?=\s))?|<answer>",
    re.IGNORECASE | re.MULTILINE,
)
_SAID = re.compile(
    r"(?:\b(?:the|my) (?:final |correct )?answer is|@placeholder\W? (?:is|stands for|refers to)):?\s", re.I
)
_BOX = re.compile(r"\\(?:boxed|fbox)\s*+\{")
_LATEX_TEXT = re.compile(r"\\(?:text|textbf|textit|mathrm|mathbf|mbox)\s*+\{([^{}]*+)\}")
#: GSM8K's mark, on the last line. Higher up it opens a Markdown heading.
_HASHES = re.compile(r"(?<!#)####[ \t]*+([^#\n]++)\Z")
_JSON_KEY = re.compile(r'"(?:(?:final|correct)[ _]?)?(?:answer|label|result|choice|option)"\s*+:\s*+', re.IGNORECASE)
_LEAD_IN = re.compile(
    r"\A[^\n]{0,160}:\**+[ \t]*+\n"
    r"|\A\**(?:(?:sure|certainly)\W++)?(?:here is |here's )?(?:the )?"
    r"(?:\w++ )?(?:translation|summary)(?: (?:\(|(?:is|of|in|into|to|from|for|would)\b)[^\n:]{0,80})?\**:\**",
    re.IGNORECASE,
)
_SIGN_OFF = re.compile(r"\n[ \t]*+\n[*(]*(?:note\b|explanation\b|let me know|i hope|this translation)", re.IGNORECASE)
_QUOTED = re.compile(r'["“„«]([^"“”„«»]*+)["”“»]\.?')
_BOLD = re.compile(r"\*\*([^*]++)\*\*")
_MARKED = re.compile(r"['‘*]([^*]+)['’*]\.?")
_ANYTHING = re.compile(r"\S")
_NOT_DENIED = "".join(
    rf"(?<!{denial} )"
    for denial in (r"\bnot", "n't", r"\bnot a", r"\bnot an", "not very", r"\bno", "neither", r"\bnor")
)
_GOES_ON = "because|since|as|and|or|but|for|is|it|they|the|this|there"
#: As in "the answer is a guess" and "the answer is no longer sure", which answer neither A nor no.
_NOT_AN_IDIOM = rf"(?!a (?!(?:{_GOES_ON})\b)[a-z]|no (?:longer|doubt)\b)"
_STATING = r"(?:answer|label|output|(?:correct|right|best) (?:option|choice|one))"
_IS_RIGHT = r"is (?:the )?(?:correct|right|best)(?: (?:answer|option|choice|one))?\**(?:[.,!\n]| (?:because|as)\b|$)"
#: What comes before a statement that is only supposed, or is one of two.
_UNSURE = re.compile(r"\b(?:if|whether|or|nor)\W+(?:(?:the|option|choice)\W+)?\Z")
#: As in "there is no link", which does not answer no.
_DETERMINER = re.compile(rf"no (?!(?:{_GOES_ON})\b)[a-z]")


def after_reasoning(reply: str) -> str:
    """What follows the last "Answer:", or else the whole reply."""
    return _MARK.split(without_thinking(reply))[-1].partition("</answer>")[0]


def final_answer(reply: str) -> str:
    """What comes :func:`after_reasoning`, or its fenced blocks if it has any."""
    return answer_part(after_reasoning(reply), _ANYTHING).strip()


def marked_answer(reply: str) -> str | None:
    r"""What stands in the last ``\boxed{}``, in a JSON field such as ``answer``, or after a closing ``####``."""
    text = after_reasoning(reply).strip()
    marked = _boxed(text) or _json_field(text)
    if marked is None and (hashes := _HASHES.search(text)):
        marked = hashes[1].strip()
    return marked


def stated_answer(reply: str) -> str | None:
    """The :func:`marked_answer`, or else what follows the last "Answer:" or "the answer is"."""
    text = after_reasoning(reply)
    said = _SAID.split(text)
    return marked_answer(reply) or (said[-1] if said[1:] or _MARK.search(without_thinking(reply)) else None)


def _boxed(text: str) -> str | None:
    *before, rest = _BOX.split(text)
    depth = 1
    for brace in re.finditer(r"(?<!\\)[{}]", rest) if before else ():
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return _LATEX_TEXT.sub(r"\1", rest[: brace.start()]).replace("\\ ", " ").strip() or None
    return None


def _json_field(text: str) -> str | None:
    """The object round the field need not be valid: a model often leaves a quote unescaped in its reasoning."""
    keys = list(_JSON_KEY.finditer(text))
    for key in ([key for key in keys if "answer" in key[0].lower()] or keys)[-1:]:
        with suppress(ValueError, RecursionError):
            value, _ = json.JSONDecoder(parse_float=str, parse_int=str).raw_decode(text, key.end())
            value = value[0] if isinstance(value, list) and len(value) == 1 else value
            if isinstance(value, str | bool):
                return well_formed(value).strip() or None if isinstance(value, str) else json.dumps(value)
    return None


def read_text(reply: str, heading: str = "", *, quoted_input: bool = False) -> str | None:
    """A free text without its lead-in, its ``heading`` and closing remarks.

    Quotes round the whole of it go too, unless they may come from the input.
    """
    text = _SIGN_OFF.split(final_answer(reply))[0]
    text = _LEAD_IN.sub("", text, count=1).strip()
    if heading:
        text = re.sub(rf"(?i)\A\**{re.escape(heading)}\**:\**\s*", "", text)
    for wrapping in (_BOLD,) if quoted_input else (_BOLD, _QUOTED):
        if found := wrapping.fullmatch(text):
            text = found[1].strip()
    return text or None


def read_phrase(reply: str) -> str | None:
    """A short answer: what is marked as one, or else one line, or what that line says the answer is."""
    text = marked_answer(reply) or _SAID.split(read_text(reply) or "")[-1].strip().partition("\n")[0]
    if found := _BOLD.match(text) or _QUOTED.fullmatch(text) or _MARKED.fullmatch(text):
        text = found[1]
    return text.strip("` \t") or None


def read_answer(reply: str, answers: Sequence[str], aliases: Mapping[str, str] | None = None) -> str | None:
    """The one answer that a reply gives, or ``None`` if it gives none or hedges between several.

    A :func:`marked_answer`, or else what follows the last "Answer:", is read alone. An alias counts only where nothing
    else is said, since a number may as well open a list.
    """
    if answers and all(re.fullmatch(r"\([^\W_]\)", answer) for answer in answers):  # (B) may be answered as B
        letter = read_answer(reply, [answer[1] for answer in answers])
        return f"({letter})" if letter else _by_alias(reply, aliases)
    reply = marked_answer(reply) or reply
    answer = _named(_spaced(after_reasoning(reply)), answers) or _named(_spaced(final_answer(reply)), answers)
    return answer or _by_alias(reply, aliases)


def _by_alias(reply: str, aliases: Mapping[str, str] | None) -> str | None:
    text = _spaced(final_answer(reply))
    alone = re.fullmatch(r"[^\w-]*+(?:(?:the )?(?:answer|label|output|class)(?: is)?[^\w-]*+)?(-?\w++)\W*+", text)
    return {_spaced(alias): named for alias, named in (aliases or {}).items()}.get(alone[1]) if alone else None


def _named(text: str, answers: Sequence[str]) -> str | None:
    """An answer that is stated as one counts first, then one that stands alone at the start, then the only one that is
    set apart, then the only one at all.
    """
    by_key = {_spaced(answer): answer for answer in answers}
    text = _respelt(text, by_key)
    choice = "|".join(map(re.escape, sorted(by_key, key=len, reverse=True)))
    idiom = "" if any(key.startswith(("a ", "no ")) for key in by_key) else _NOT_AN_IDIOM
    named = rf"(?<![\w-])(?<!\d\.){_NOT_DENIED}{idiom}({choice})(?![\w-]|\.\d|: (?:no|false)\.?$)"
    hedge = rf"(?!\W*(?:or|and|/)\W*(?:{choice})(?!\w)|, (?:{choice})(?:[.,\n]|$))"
    statements = (
        rf"\b{_STATING}(?: is)?(?:\.\.\.)?[^\w.!?]*?(?:(?:option|choice)[^\w.!?]+?)??{named}{hedge}",
        rf"{named}[^\w\s.!?,]*+ {_IS_RIGHT}",
    )
    said = sorted((found for pattern in statements for found in re.finditer(pattern, text)), key=re.Match.end)
    stated = [found[1] for found in said if not _UNSURE.search(text[max(0, found.start() - 24) : found.start()])]
    # A reply that goes through the choices, a line for each, has not chosen the first.
    weighing = re.compile(rf"^[^\w\n]*?({choice})\**:.*", re.MULTILINE)
    if len(set(weighing.findall(text))) > 1:
        text = weighing.sub("", text)
    opening = re.findall(rf"^\W*?{named}{hedge}[^\w\s]*?(?:[.,:;!\n]| [(–—-]| because\b|$)", text)
    apart = {*re.findall(rf"(?m)^[^\w\n]*?{named}[^\w\n]*+$", text), *re.findall(rf"(?<!not )\*\*{named}\.?\*\*", text)}
    mentioned = {
        one[1] for one in re.finditer(named, text) if one[1] != "no" or not _DETERMINER.match(text, one.start())
    }
    found = stated[-1:] or opening or next((list(some) for some in (apart, mentioned) if len(some) == 1), [])
    return by_key[found[0]] if found else None


def _respelt(text: str, names: Collection[str]) -> str:
    """``ad-hominem`` becomes ``ad hominem`` and ``sci-tech`` ``sci/tech``, if those are among the names."""
    for name in names:
        if len(words := re.split(r"(?<=[a-z])[ /-](?=[a-z])", name)) > 1:
            for spelling in set(re.findall("[ /-]".join(map(re.escape, words)), text)).difference(names):
                text = text.replace(spelling, name)
    return text


def _spaced(text: str) -> str:
    """``Choice 1`` is ``choice1``, ``not_entailment`` is ``not entailment``, and British spelling is American."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'").replace("isation", "ization")
    text = re.sub(r"(?<![\w)])[−–](?=\d)", "-", text)  # a typeset minus sign
    return re.sub(r"[ \t_]+|(?<=[a-z]{3})(?=\d)", " ", text).strip()
