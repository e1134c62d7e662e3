"""Scoring a model's raw completions against their references, for a trainer that is not ours.

Completions are read as a run reads them. One that cannot be read is wrong; a reference that cannot be read raises.
"""

import functools
import itertools
import operator
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from srllm.core.errors import InputError
from srllm.core.logging import warn
from srllm.core.registry import Registry
from srllm.metrics import answers
from srllm.metrics.base import METRICS
from srllm.structures.camr.checks import is_chinese
from srllm.structures.camr.reader import read_camr
from srllm.structures.items import as_item, read_tokens
from srllm.tasks.answers import read_answer, read_phrase, read_text
from srllm.tasks.entities import NONE, read_entities
from srllm.tasks.labels import label_key
from srllm.tasks.numbers import gold_number, read_number

#: Gives the scores of some completions together. The first is the one to reward.
Judge: TypeAlias = Callable[..., dict[str, float]]
#: How the Gen-SR builder's system message ends.
_LISTED = re.compile(r"(?:Answer with one of|The types are): (.*)\.$", re.MULTILINE)
_NUMBERED_TOKENS = re.compile(r"(?<!\S)x1_.*")
#: CAMR anchors these English concepts to a mark or a particle.
_MOODS = ("interrogative", "imperative", "expressive")


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    reference: str
    #: The contents of the prompt's messages, if they are known.
    prompt: tuple[str, ...] = ()
    other_references: tuple[str, ...] = ()
    #: Spider's ``db_id``.
    database: str | None = None

    @property
    def question(self) -> str:
        return self.prompt[-1] if self.prompt else ""

    @property
    def accepted(self) -> list[str]:
        """The short answers that are right. A builder writes several as the lines of one reference."""
        return [*self.reference.split("\n"), *self.other_references]

    @property
    def listed_labels(self) -> list[str]:
        found = _LISTED.search(self.prompt[0]) if self.prompt else None
        return found[1].split(", ") if found else []


def _graph_scores(metric: str, rows: Sequence[Completion], **options: Any) -> dict[str, float]:
    result = METRICS[metric].compute([row.text for row in rows], [row.reference for row in rows], **options)
    return {key: result[key] for key in ("f1", "precision", "recall", "unreadable", "skipped")}


def smatch(rows: Sequence[Completion], *, time_limit: float = 1.0, skip_broken: bool = False) -> dict[str, float]:
    """``time_limit`` is short, since a trainer waits for it."""
    return _graph_scores("smatch", rows, time_limit=time_limit, skip_broken=skip_broken)


def align_smatch(rows: Sequence[Completion], *, time_limit: float = 1.0, skip_broken: bool = False) -> dict[str, float]:
    lengths = list(map(_sentence_length, rows))
    return _graph_scores("align_smatch", rows, lengths=lengths, time_limit=time_limit, skip_broken=skip_broken)


def _sentence_length(row: Completion) -> int:
    """A node whose number is past the sentence's end is abstract, and has no anchor to score."""
    numbered = _NUMBERED_TOKENS.search(row.question)
    if tokens := as_item(row.reference).tokens or (numbered and read_tokens(numbered[0])):
        return len(tokens)
    warn(
        "align_smatch was not given the sentences, so it estimates their lengths from the references. Number the "
        "prompts' tokens (x1_...), and give a Seq2SeqTrainer `include_for_metrics=['inputs']`.",
        once=True,
    )
    try:
        nodes = read_camr(row.reference).nodes
    except InputError:
        return 0
    last = {node: max(map(int, re.findall(r"x(\d+)", node.anchor))) for node in nodes}
    words = [at for node, at in last.items() if is_chinese(node.concept) or node.concept in _MOODS]
    words += [at for node, at in last.items() if not node.concept[:1].isalpha()]
    end = max(words, default=0)
    return min((at - 1 for at in last.values() if at > end), default=end + 1)


def camr_coref(rows: Sequence[Completion]) -> dict[str, float]:
    result = METRICS["camr_coref"].compute([row.text for row in rows], [row.reference for row in rows])
    scores = {key: result[key] for key in ("labelled_f1", "unlabelled_f1", "conll_f1", "unreadable")}
    is_said = not result["unreadable"] and all(row.text.strip() for row in rows)
    if is_said and not result["labelled_gold"] + result["labelled_predicted"]:  # it rightly says that there are none
        scores |= {"labelled_f1": 1.0, "unlabelled_f1": 1.0, "conll_f1": 1.0}
    return scores


def classification(rows: Sequence[Completion], *, labels: Sequence[Any] | None = None) -> dict[str, float]:
    """Without all the labels, a hedge between them could not be told, so only the bare answer counts."""
    given, references = list(map(str, labels or ())), [row.reference.strip() for row in rows]
    found = []
    for row, reference in zip(rows, references, strict=True):
        choices = {label_key(label): label for label in given or row.listed_labels}
        if given and label_key(reference) not in choices:
            raise InputError(f"the reference {reference!r} is not among `labels`. Add it.")
        if label_key(reference) in choices:
            answer = read_answer(row.text, list(choices.values()))
        else:
            answer = (phrase := read_phrase(row.text)) and phrase.removesuffix(".")
        found.append(answer and label_key(answer))
    gold = list(map(label_key, references))
    totals = answers.label_counts(found, gold, sorted({*gold, *map(label_key, given)})).sum(axis=0, keepdims=True)
    scores = {"accuracy": answers.accuracy, "macro_f1": answers.macro_f1}
    return {name: float(score(totals)[0]) for name, score in scores.items()} | {"unreadable": found.count(None)}


def entity_f1(rows: Sequence[Completion], *, labels: Sequence[str] | None = None) -> dict[str, float]:
    counts = []
    for row in rows:
        lines = [] if row.reference.strip() == NONE else row.reference.strip().split("\n")
        gold = [(kind, name) for kind, _, name in (line.partition(": ") for line in lines)]
        if not all(name for _, name in gold):
            raise InputError(f"the reference {row.reference!r} is neither `type: name` lines nor {NONE}.")
        # Where the types are not known, any that the completion names can be a wrong one.
        types = labels or row.listed_labels or re.findall(r"(?m)^(\w+): \S", row.text)
        known = {kind: kind for kind in [*types, *(kind for kind, _ in gold)]}
        counts.append(answers.entity_counts(read_entities(row.text, known, row.question), gold, row.question))
    matched, predicted, wanted = map(sum, zip(*counts, strict=True))
    if not predicted + wanted:  # it rightly says that there are none
        return {"entity_f1": 1.0, "precision": 1.0, "recall": 1.0}
    shares = {"precision": matched / max(predicted, 1), "recall": matched / max(wanted, 1)}
    return {"entity_f1": 2 * matched / (predicted + wanted), **shares}


def exact_match(rows: Sequence[Completion]) -> dict[str, float]:
    right = [answers.exact_match(read_phrase(row.text), row.accepted) for row in rows]
    return {"exact_match": float(np.mean(right))}


def numeric(rows: Sequence[Completion]) -> dict[str, float]:
    gold = [gold_number(row.reference) for row in rows]
    if None in gold:
        raise InputError(f"the reference {rows[gold.index(None)].reference!r} gives no number.")
    found = [read_number(row.text) for row in rows]
    return {"accuracy": float(np.mean(list(map(operator.eq, found, gold)))), "unreadable": found.count(None)}


def record(rows: Sequence[Completion]) -> dict[str, float]:
    scores = [answers.record_scores(read_phrase(row.text), row.accepted) for row in rows]
    return dict(zip(("token_f1", "exact_match"), np.mean(scores, axis=0).tolist(), strict=True))


def bleu(rows: Sequence[Completion]) -> dict[str, float]:
    """One row alone gets sentence BLEU, since corpus BLEU gives nothing to a right one of under four tokens."""
    from sacrebleu.metrics.bleu import BLEU

    texts = [read_text(row.text, quoted_input=bool(re.search('["“”„«»]', row.reference))) or "" for row in rows]
    references = list(itertools.zip_longest(*((row.reference, *row.other_references) for row in rows)))
    found = BLEU(effective_order=len(rows) == 1, force=True).corpus_score(texts, references)
    return {"bleu": min(found.score / 100, 1.0)}


def sql_match(rows: Sequence[Completion], *, schemas: str | os.PathLike[str]) -> dict[str, float]:
    from srllm.metrics.sql import exact_set_match
    from srllm.tasks.spider import query_in

    known, right = _schemas(os.fspath(schemas)), []
    for row in rows:
        if row.database not in known:
            raise InputError(f"`schemas` has no database {row.database!r}. Give each row its `db_id`.")
        right.append(exact_set_match(query_in(row.text) or "", row.reference, known[row.database]))
    return {"exact_set_match": float(np.mean(right))}


@functools.lru_cache(maxsize=1)
def _schemas(path: str) -> dict[Any, Any]:
    from srllm.tasks.spider import read_schemas

    return read_schemas(path)


JUDGES: Registry[Judge] = Registry(
    "metric",
    accuracy="srllm.scoring.completions:classification",
    align_smatch="srllm.scoring.completions:align_smatch",
    bleu="srllm.scoring.completions:bleu",
    camr_coref="srllm.scoring.completions:camr_coref",
    classification="srllm.scoring.completions:classification",
    entity_f1="srllm.scoring.completions:entity_f1",
    exact_match="srllm.scoring.completions:exact_match",
    numeric="srllm.scoring.completions:numeric",
    record="srllm.scoring.completions:record",
    smatch="srllm.scoring.completions:smatch",
    sql_match="srllm.scoring.completions:sql_match",
)
