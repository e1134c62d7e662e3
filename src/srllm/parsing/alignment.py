"""Putting each node of an AMR graph on the word that it comes from.

Nodes are placed in rounds, from the surest evidence to the weakest: names, spelling, trigger words, the shape of the
graph, what the other graphs suggest, and at last the word of a neighbour.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations, islice
from os.path import commonprefix
from typing import Any

import penman

from srllm.parsing.triggers import FUNCTION_WORDS, HEAD_ROLES, TRIGGERS, UNIT_ROLES
from srllm.parsing.word_forms import CARDINALS, is_negation_of, lemmas, long_numbers, tokenize, word_forms
from srllm.structures.brackets import without_sense

__all__ = ["align_words", "tokenize", "word_forms"]

_MARK = re.compile(r"~(?:[a-zA-Z]\.?)?\d+(?:,\d+)*$")
_NUMBER = re.compile(r"-?\d[\d.:/]*")
_ABSTRACT = re.compile(r"(have|be|amr)-.*|.*-(entity|quantity|interval)|multi-sentence")
_PRONOUNS = ("i", "you", "he", "she", "we", "they")
#: These are more often implied than said in other words.
_NEVER_SYNONYMS = FUNCTION_WORDS | {"person", "thing", "cause", "mean", "now", "before"}
#: How much of a word's score one step of distance from the node's neighbours takes away.
_DISTANCE_COST = 0.02
#: How many nodes compete at once for words. It bounds the work on a very long graph.
_RIVALS = 16
#: A concept and a word are learnt as a pair from this many graphs, and this Dice coefficient.
_LEAST_PAIRS, _LEAST_DICE = 3, 0.1

#: The positions of the words that a node may stand on, each with a score of at most 1.
_Scores = dict[int, float]


def align_words(trees: Sequence[penman.Tree], sentences: Sequence[Sequence[str]]) -> list[penman.Tree]:
    """Copies of the trees with a mark ``~e.N`` on each concept and constant, N being its word's position from 0.

    A node that no word expresses takes the word of its subgraph, or else of its parent. ``:wiki`` values have no mark,
    nor has a graph that shares nothing with its sentence. Earlier marks are replaced. Pairs of a concept and a word
    that recur among the graphs are learnt, so a graph may be aligned better in company than alone.

    >>> tree = penman.parse("(g / go-02 :polarity - :ARG0 (s / she))")
    >>> penman.format(align_words([tree], [["She", "never", "went"]])[0], indent=None)
    '(g / go-02~e.2 :polarity -~e.1 :ARG0 (s / she~e.0))'
    """
    alignments = [_Alignment(tree, words) for tree, words in zip(trees, sentences, strict=True)]
    for alignment in alignments:
        alignment.place_by_rule()
    learnt = _recurring_pairs(alignments)
    for alignment in alignments:
        alignment.place_the_rest(learnt)
    return [alignment.marked() for alignment in alignments]


@dataclass(eq=False, slots=True)
class _Node:
    """A concept or a constant. ``text`` is its label in lower case, with no sense number or quotation marks."""

    text: str
    role: str
    parent: "_Node | None"
    is_constant: bool
    is_frame: bool = False
    children: list["_Node"] = field(default_factory=list)
    #: Its parent and its children, and with less weight the nodes that a re-entrancy joins it to.
    neighbours: list[tuple["_Node", float]] = field(default_factory=list)
    word: int | None = None

    def under(self, *roles: str) -> list["_Node"]:
        return [child for role in roles for child in self.children if child.role == role]

    def join(self, other: "_Node", weight: float) -> None:
        self.neighbours.append((other, weight))
        other.neighbours.append((self, weight))

    def distance(self, word: int) -> float:
        """How far a word is from the words of the node's neighbours. Far neighbours count for little more than near."""
        return sum(weight * abs(word - node.word) ** 0.5 for node, weight in self.neighbours if node.word is not None)

    @property
    def is_name(self) -> bool:
        return self.text == "name" and not self.is_frame and any(child.is_constant for child in self.children)

    @property
    def is_abstract(self) -> bool:
        """Whether its label is AMR's own, and not the sentence's."""
        return self.is_name or self.role == ":mode" or bool(self.under(":name") or _ABSTRACT.fullmatch(self.text))

    @property
    def is_name_part(self) -> bool:
        return self.is_constant and self.parent is not None and self.parent.text == "name" and self.role[:3] == ":op"


class _Alignment:
    """One graph and its sentence, while the nodes are placed."""

    def __init__(self, tree: penman.Tree, words: Sequence[str]) -> None:
        self.tree = tree
        self.words = [word.lower().replace("’", "'") for word in words]
        self.spelt: dict[str, _Scores] = defaultdict(dict)
        for position, word in enumerate(self.words):
            for form, score in _scored_forms(word):
                self.spelt[form][position] = score
        self.taken: set[int] = set()
        self.variables = {variable for variable, _ in tree.nodes()}
        self.nodes: list[_Node] = []
        defined: dict[str, _Node] = {}
        references: list[tuple[_Node, str]] = []
        self._read(tree.node, "", None, defined, references)
        for node, variable in references:
            node.join(defined[variable], 0.3)

    def _read(
        self,
        branch: Any,
        role: str,
        parent: _Node | None,
        defined: dict[str, _Node],
        references: list[tuple[_Node, str]],
    ) -> None:
        variable, edges = branch
        concept = next((_bare(target) for name, target in edges if name == "/" and target), "")
        node = defined[variable] = self._add(concept, role, parent, is_constant=False)
        for name, target in edges:
            if isinstance(target, tuple):
                self._read(target, _bare(name), node, defined, references)
            elif self._is_constant(name, target):
                self._add(_bare(target), _bare(name), node, is_constant=True)
            elif name != "/" and _bare(target) in self.variables:
                references.append((node, _bare(target)))

    def _is_constant(self, role: str, target: Any) -> bool:
        return target is not None and _bare(role) not in ("/", ":wiki") and _bare(target) not in self.variables

    def _add(self, label: str, role: str, parent: _Node | None, *, is_constant: bool) -> _Node:
        text = label if is_constant else without_sense(label)
        node = _Node(text.strip('"').lower(), role, parent, is_constant, is_frame=text != label)
        if parent:
            parent.children.append(node)
            parent.join(node, 1.0)
        self.nodes.append(node)
        return node

    def marked(self) -> penman.Tree:
        return penman.Tree(self._marked(self.tree.node, iter(self.nodes)), dict(self.tree.metadata))

    def _marked(self, branch: Any, nodes: Iterator[_Node]) -> Any:
        variable, edges = branch
        node, marked = next(nodes), []
        for role, target in edges:
            if isinstance(target, tuple):
                target = self._marked(target, nodes)
            elif target is not None:
                word = node.word if role == "/" else next(nodes).word if self._is_constant(role, target) else None
                target = _bare(target) + ("" if word is None else f"~e.{word}")
            marked.append((_bare(role), target))
        return variable, marked

    def place_by_rule(self) -> None:
        self._place_names()
        self._place_long_numbers()
        self._place(self._by_spelling)
        self._place(self._by_value)
        self._place(self._by_likeness)
        self._follow(self._within_word)
        self._follow(lambda node: _first_word(node.under(":unit")))
        self._place(self._by_trigger)
        self._follow(self._by_shape)

    def place_the_rest(self, learnt: dict[str, dict[str, float]]) -> None:
        self._place(lambda node: self._by_company(learnt.get(node.text, {})))
        self._follow(self._repeated)
        self._place(self._by_elimination)
        self._follow(self._by_shape)
        self._follow(lambda node: _first_word(node.children, min))
        for node in self.nodes:
            if node.word is None and node.parent:
                node.word = node.parent.word

    def unplaced(self) -> list[_Node]:
        return [node for node in self.nodes if node.word is None]

    def free_words(self) -> Iterator[tuple[int, str]]:
        return ((position, word) for position, word in enumerate(self.words) if position not in self.taken)

    def _place(self, scores_of: Callable[[_Node], _Scores]) -> None:
        """Give nodes a free word each. The clearest choices go first, and draw their neighbours after them."""
        options = {node: scores for node in self.unplaced() if (scores := scores_of(node))}
        wanted = Counter(word for scores in options.values() for word in scores)
        contested = []
        for node, scores in options.items():
            word = next(iter(scores))
            if len(scores) == 1 and wanted[word] == 1 and word not in self.taken:
                self._put(node, word)
            else:
                contested.append(node)
        waiting = list(contested)
        while choices := list(islice(filter(None, (self._best_word(n, options[n]) for n in waiting)), _RIVALS)):
            _, word, node = max(choices, key=lambda choice: choice[0])
            self._put(node, word)
            waiting.remove(node)
        self._untangle([node for node in contested if node.word is not None], options)

    def _best_word(self, node: _Node, scores: _Scores) -> tuple[float, int, _Node] | None:
        weight = sum(weight for other, weight in node.neighbours if other.word is not None)
        worth = [
            (score - _DISTANCE_COST * (node.distance(word) / weight if weight else 4), -word)
            for word, score in scores.items()
            if word not in self.taken
        ]
        return (max(worth)[0], -max(worth)[1], node) if worth else None

    def _untangle(self, nodes: list[_Node], options: dict[_Node, _Scores]) -> None:
        """Swap the words of two nodes wherever that brings them nearer to their neighbours."""
        for first, second in combinations(nodes, 2):
            one, other = first.word, second.word
            if first.text == second.text and one is not None and other is not None and other in options[first]:
                before = first.distance(one) + second.distance(other)
                first.word, second.word = other, one
                if first.distance(other) + second.distance(one) >= before:
                    first.word, second.word = one, other

    def _put(self, node: _Node, word: int) -> None:
        """The later words of a name or of a concept such as ``give-up-07`` are taken with the first."""
        node.word = word
        self.taken.add(word)
        if not node.is_name:
            self.taken.update(self._phrase(_parts(node.text), word, gap=0 if node.is_constant else 3))
            return
        for part in (child for child in node.children if child.is_name_part):
            if found := self._phrase(_parts(part.text), word, gap=0) or self._phrase(
                _parts(part.text), word + 1, gap=0
            ):
                part.word, word = found[0], found[-1] + 1
                self.taken.update(found)

    def _follow(self, word_of: Callable[[_Node], int | None]) -> None:
        """Let nodes share a word that another has, children before their parents."""
        for node in reversed(self.unplaced()):
            node.word = word_of(node)

    def _phrase(self, parts: Sequence[str], start: int, gap: int) -> list[int]:
        """The positions of these words in order from ``start``, or none. Punctuation may come between them."""
        if not parts or start not in self.spelt.get(parts[0], ()):
            return []
        found = [start]
        for part in parts[1:]:
            later = min((word for word in self.spelt.get(part, ()) if word > found[-1]), default=None)
            if later is None or sum(word.isalnum() for word in self.words[found[-1] + 1 : later]) > gap:
                return []
            found.append(later)
        return found

    def _starts(self, parts: Sequence[str], gap: int) -> _Scores:
        first = self.spelt.get(parts[0], {}) if parts else {}
        return {word: score for word, score in first.items() if self._phrase(parts, word, gap)}

    def _place_names(self) -> None:
        """Whole names go first, and longer before shorter, since one may be a part of another."""

        def whole(node: _Node) -> _Scores:
            parts = [part for child in node.children if child.is_name_part for part in _parts(child.text)]
            return {word: score + len(parts) for word, score in self._starts(parts, gap=0).items()}

        def initials(node: _Node) -> _Scores:
            parts = [
                child.text for child in node.children if child.is_name_part and child.text not in ("", "of", "and")
            ]
            return self.spelt.get("".join(part[0] for part in parts), {}) if len(parts) > 1 else {}

        self._place(whole)
        self._place(initials)

    def _place_long_numbers(self) -> None:
        for span, value in long_numbers(self.words):
            written = f"{value:f}".rstrip("0").rstrip(".")
            node = next((node for node in self.unplaced() if node.is_constant and node.text == written), None)
            if node and self.taken.isdisjoint(span):
                node.word = span[0]
                self.taken.update(span)

    def _by_spelling(self, node: _Node) -> _Scores:
        if node.is_name or node.text in ("-", "+") or node.role == ":mode":
            return {}
        parts = _parts(node.text)
        scores = self._starts(parts, gap=3) | self.spelt.get("".join(parts), {}) | self.spelt.get(node.text, {})
        if scores and node.text in _PRONOUNS and sum(other.text == node.text for other in self.nodes) == 1:
            return {min(scores): 1.0}  # the later mentions are its re-entrancies
        bonus = 0.1 * (len(parts) > 1) - 0.1 * bool(node.under(":name"))
        return {word: score + bonus for word, score in scores.items()}

    def _by_value(self, node: _Node) -> _Scores:
        """Numbers that are written otherwise in the sentence: "two hundred", "2.5 million", "4 pm" for 16:00."""
        if not (node.is_constant and _NUMBER.fullmatch(node.text)):
            return {}
        if ":" in node.text and (hour := node.text.partition(":")[0]).isdecimal():
            hours = {str(int(hour)), str(int(hour) % 12 or 12)}
            return {at: 1.0 for at, word in self.free_words() if re.split("[:.]", word_forms(word)[0])[0] in hours}
        digits, scores = node.text.replace(".", "").strip("-0"), {}
        for position, word in self.free_words():
            if word in CARDINALS or word[:1].isdigit():
                written = word_forms(word)[0].replace(".", "").strip("0")
                scores[position] = 1.0 if digits.startswith(written) else 0.7 if digits in written else 0.4
        return scores

    def _by_likeness(self, node: _Node) -> _Scores:
        if node.is_abstract:
            return {}
        if node.text in TRIGGERS and self._by_trigger(node).keys() - self.taken:
            return {}
        stem = _letters(max(_parts(node.text), key=len, default=""))
        scores = {position: _likeness(stem, _letters(word)) for position, word in self.free_words()}
        return {position: score for position, score in scores.items() if score}

    def _within_word(self, node: _Node) -> int | None:
        """What an affix of the parent's word expresses: "unhappy", "taller", "tallest"."""
        if node.parent is None:
            return None
        host = node.parent
        if host.text == "have-degree":
            host = host.parent if host.parent and host.role == ":ARG2-of" else next(iter(host.under(":ARG2")), host)
        if host.word is None:
            return None
        word = self.words[host.word]
        negated = node.role == ":polarity" and node.text == "-" and is_negation_of(word, host.text)
        compared = word != host.text and word.endswith({"more": ("er", "worse"), "most": ("st",)}.get(node.text, ()))
        return host.word if negated or compared else None

    def _by_trigger(self, node: _Node) -> _Scores:
        if node.text in ("person", "thing") and self._by_shape(node) is not None:
            return self._starts(["what"], gap=0) if node.text == "thing" and node.under(":ARG1-of") else {}
        scores: _Scores = {}
        for rank, trigger in enumerate(TRIGGERS.get(node.text, ())):
            for word in self._starts(trigger.split("_"), gap=0):
                scores.setdefault(word, 1.0 if node.text in ("-", "amr-unknown") else 1 - 0.01 * rank)
        if node.text == "1":
            return {word: 1.0 for word in scores if node.parent and 0 < (node.parent.word or 0) - word <= 2}
        if node.text == "multi-sentence":
            scores.pop(len(self.words) - 1, None)
        if node.text in ("and", "multi-sentence") and (words := [c.word for c in node.children if c.word is not None]):
            return {word: score for word, score in scores.items() if min(words) < word < max(words)}
        if node.text == "amr-unknown" and (node.role == ":polarity" or not scores):
            return self.spelt.get("?", {})
        return scores

    def _by_shape(self, node: _Node) -> int | None:
        """The word of the node that heads this one's subgraph: a name, a unit, the verb within "teacher"."""
        if node.is_name:
            return _first_word(node.children)
        if node.text.endswith(("-entity", "-quantity")):
            return _first_word([*node.under(*UNIT_ROLES), *node.children])
        heads = node.under(":name", *HEAD_ROLES.get(node.text, ()))
        if node.text in ("person", "thing") or node.text.endswith("organization"):
            heads += [child for child in node.children if child.role.endswith("-of")] + node.under(":mod")
        return _first_word(heads)

    def _by_company(self, partners: dict[str, float]) -> _Scores:
        return {at: partners[lemmas(word)[0]] for at, word in self.free_words() if lemmas(word)[0] in partners}

    def _repeated(self, node: _Node) -> int | None:
        """A word that is said once for two nodes, as in "red and blue cars" or "never" for ``ever`` and ``-``."""
        if node.text == "you" and node.parent and node.parent.under(":mode"):
            return None
        scores = self._by_spelling(node) or {
            word: 1.0 for word in self._by_trigger(node) if node.text in ("-", "ever", "now", "cause", "amr-unknown")
        }
        return min(scores, key=node.distance, default=None)

    def _by_elimination(self, node: _Node) -> _Scores:
        """A word with a meaning that no node has claimed, beside a neighbour's word, is likely to be a synonym."""
        if node.is_constant or node.is_abstract or node.text in _NEVER_SYNONYMS:
            return {}
        near = [other.word for other, _ in node.neighbours if other.word is not None]
        return {
            position: 1.0
            for position, word in self.free_words()
            if word.isalnum() and word not in FUNCTION_WORDS and any(abs(position - other) <= 4 for other in near)
        }


def _recurring_pairs(alignments: Sequence[_Alignment]) -> dict[str, dict[str, float]]:
    """For each concept that the rules leave over, the lemmas that are often left over with it, and how closely."""
    concepts: Counter[str] = Counter()
    words: Counter[str] = Counter()
    pairs: Counter[tuple[str, str]] = Counter()
    for alignment in alignments:
        unplaced = {node.text for node in alignment.unplaced() if node.role != ":mode" and not node.is_name}
        free = {lemmas(word)[0] for _, word in alignment.free_words() if word.isalnum() and word not in FUNCTION_WORDS}
        concepts.update(unplaced)
        words.update(free)
        pairs.update((concept, word) for concept in unplaced for word in free)
    learnt: dict[str, dict[str, float]] = defaultdict(dict)
    for (concept, word), count in pairs.items():
        if count >= _LEAST_PAIRS and (dice := 2 * count / (concepts[concept] + words[word])) >= _LEAST_DICE:
            learnt[concept][word] = dice
    return learnt


def _first_word(nodes: Iterable[_Node], pick: Callable[[list[int]], int] = lambda words: words[0]) -> int | None:
    words = [node.word for node in nodes if node.word is not None]
    return pick(words) if words else None


def _bare(label: object) -> str:
    return _MARK.sub("", str(label))


@lru_cache(maxsize=100_000)
def _parts(text: str) -> tuple[str, ...]:
    return tuple(token for token in tokenize(text.replace("’", "'")) if any(map(str.isalnum, token)))


@lru_cache(maxsize=100_000)
def _scored_forms(word: str) -> tuple[tuple[str, float], ...]:
    """A word as written or as its lemma is better evidence than a word that it derives from."""
    scores = dict.fromkeys(word_forms(word), 0.85) | dict.fromkeys((word, *lemmas(word), word_forms(word)[0]), 1.0)
    parts = _parts(word)
    return tuple((dict.fromkeys(("".join(parts), *parts), 0.8) | scores).items())


@lru_cache(maxsize=100_000)
def _letters(text: str) -> str:
    """With no accents, and with Hangul syllables as letters, since an ending changes a stem's last syllable."""
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if letter.isalnum())


def _likeness(stem: str, word: str) -> float:
    """How alike a concept and a word are spelt, or 0 if they do not seem related."""
    if not stem or not word or word in FUNCTION_WORDS:
        return 0.0
    least = 4 if stem.isascii() else 2
    shared = len(commonprefix([stem, word])) if stem[0] == word[0] else 0  # noqa: RUF071
    if (shared >= least and 2 * shared >= min(len(stem), len(word))) or shared == len(stem) >= least - 1:
        return 0.5 + shared / (len(stem) + len(word))
    is_abbreviation = shared == len(word) >= least - 1
    return (
        0.5 if is_abbreviation or (len(stem) >= least and stem in word) or (len(word) > least and word in stem) else 0.0
    )
