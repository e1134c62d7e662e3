"""Splitting Chinese text into words as a given corpus would.

jieba proposes the words. A logistic regression over the gaps between characters, fitted to the corpus, then learns
where the corpus disagrees.
"""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from srllm.core.errors import InputError
from srllm.core.writing import read_record, write_record

#: The segmenter's name in a dataset folder or a model folder.
SEGMENTER_FILE = "segmenter.json"
_WIDE = "\u2014\u2018-\u2026\u3000-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
#: A space after a comma or a stop is a typist's habit, and no sign that the words are split.
_SPACED = re.compile(f"(?![，。！？；：、])[{_WIDE}] [{_WIDE}]")
_RUNNING = re.compile(f"[{_WIDE}]{{6}}|[\u3400-\u9fff][，。！？；]")
_INSIDE_LATIN = re.compile(r"(?<=[A-Za-z0-9])(?=[A-Za-z0-9])|(?<=[0-9])(?=[.:][0-9])|(?<=[0-9][.:])(?=[0-9])")
#: jieba's own opinion, which is all that a segmenter has before it has learnt anything.
_PRIOR = {"jieba=True": 2.0, "jieba=False": -2.0}
_WORDS_OF_A_CLAUSE = 3
_PENALTY = 0.1
_LEAST_WEIGHT = 0.02


@dataclass(frozen=True)
class Segmenter:
    """``weights`` has each feature's vote for a boundary. Without any, it gives jieba's words."""

    weights: Mapping[str, float] = field(default_factory=dict)

    def sentences(self, sentences: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
        """The words of each. Among sentences that are mostly split already, a short one is taken for a single word."""
        are_split = 2 * sum(bool(_SPACED.search(" ".join(tokens))) for tokens in sentences) >= len(sentences)
        return [
            tuple(tokens) if are_split and not _RUNNING.search(" ".join(tokens)) else self.words(tokens)
            for tokens in sentences
        ]

    def words(self, tokens: Sequence[str]) -> tuple[str, ...]:
        """A sentence's words, given what stood between its spaces. One that is already split into words stays as it is.

        Running text may have spaces too, round a Latin word or after a heading. Those stay, and the rest is split.
        """
        text = " ".join(tokens)
        if len(tokens) > 1 and not _is_mostly_clauses(tokens) and (_SPACED.search(text) or not _RUNNING.search(text)):
            return tuple(tokens)
        return tuple(word for token in tokens for word in self._split(token))

    def _split(self, text: str) -> list[str]:
        inside = {found.start() for found in _INSIDE_LATIN.finditer(text)}
        cuts = [
            at
            for at, features in enumerate(_gaps(text), 1)
            if at not in inside and sum(self.weights.get(name, 0) + _PRIOR.get(name, 0) for name in features) > 0
        ]
        return [text[start:end] for start, end in itertools.pairwise([0, *cuts, len(text)])]


def _is_mostly_clauses(tokens: Sequence[str]) -> bool:
    """A corpus has long words too, but they are numbers, or names and idioms in which jieba finds few others."""
    import rjieba

    long = [token for token in tokens if _RUNNING.search(token) and not token.isnumeric()]
    clauses = [token for token in long if len(rjieba.cut(token)) >= _WORDS_OF_A_CLAUSE]
    return 2 * sum(map(len, clauses)) > sum(map(len, tokens))


def learn_segmenter(sentences: Iterable[Sequence[str]]) -> Segmenter:
    """``sentences`` are lists of words. The same ones give the same weights."""
    import numpy as np
    from scipy import optimize, sparse, special

    columns: dict[str, int] = {}
    cells, ends, priors, signs = list[int](), [0], [], []
    for words in dict.fromkeys(map(tuple, sentences)):
        cuts = set(itertools.accumulate(map(len, words)))
        for at, features in enumerate(_gaps("".join(words)), 1):
            cells += [columns.setdefault(name, len(columns)) for name in features]
            ends.append(len(cells))
            priors.append(sum(_PRIOR.get(name, 0) for name in features))
            signs.append(1.0 if at in cuts else -1.0)
    if not cells:
        return Segmenter()
    gaps, prior, sign = sparse.csr_array((np.ones(len(cells)), cells, ends)), np.array(priors), np.array(signs)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins = sign * (gaps @ weights + prior)
        slope = gaps.T @ (-sign * special.expit(-margins)) + _PENALTY * weights
        return -special.log_expit(margins).sum() + _PENALTY * (weights @ weights) / 2, slope

    found = optimize.minimize(loss, np.zeros(len(columns)), jac=True, method="L-BFGS-B", options={"maxiter": 100}).x
    weights = zip(columns, found.round(2).tolist(), strict=True)
    return Segmenter({name: weight for name, weight in weights if abs(weight) >= _LEAST_WEIGHT})


def save_segmenter(segmenter: Segmenter, path: Path) -> None:
    write_record(path, {"weights": dict(segmenter.weights)})


def load_segmenter(path: Path | None) -> Segmenter:
    """Without a file, jieba's words."""
    weights = read_record(path).get("weights", {}) if path else {}
    if not isinstance(weights, dict) or not all(isinstance(weight, float) for weight in weights.values()):
        raise InputError('is not a segmenter: "weights" must map each feature to a number.', path)
    return Segmenter(weights)


def _gaps(text: str) -> list[list[str]]:
    """The features of each gap between two characters."""
    import rjieba

    words, known = rjieba.tag(text), set(itertools.accumulate(map(len, rjieba.cut(text, False))))
    places = [(word, tag, offset) for word, tag in words for offset in range(len(word))]
    padded, gaps = f"^^{text}$$", []
    for at, ((before, tag_before, _), (word, tag, offset)) in enumerate(itertools.pairwise(places), 1):
        far, left, right, beyond = list(padded[at : at + 4])
        is_cut = not offset
        features = [
            f"jieba={is_cut}",
            f"dictionary={is_cut} {at in known}",
            f"same={is_cut} {left == right} {far == right}",
        ]
        features += [f"left={is_cut} {left}", f"right={is_cut} {right}", f"across={left}{right}"]
        features += [f"before={far}{left}", f"after={right}{beyond}"]
        if is_cut:
            features += [f"ends={before}", f"starts={word}", f"tags={tag_before} {tag}"]
            features += [f"sizes={min(len(before), 3)} {min(len(word), 3)}", f"ends,tag={before} {tag}"]
            features += [f"tag,starts={tag_before} {word}"]
        else:
            place = f"{min(offset, 3)} {min(len(word) - offset, 3)}"
            features += [f"head={word[:offset]}", f"tail={word[offset:]}", f"in={word} {offset}"]
            features += [f"place={place}", f"tag={tag} {place}"]
        gaps.append(features)
    return gaps
