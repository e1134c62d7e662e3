"""One completion's reward: its metric, less a share if it is a graph that is invalid or ungrounded.

The metrics mend a graph before they score it, so without that share nothing would teach a model to close its brackets.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import penman

from srllm.core.errors import RecipeError
from srllm.data.dataset import Task
from srllm.scoring.completions import JUDGES, Completion
from srllm.structures.amr.codec import repair_amr
from srllm.structures.brackets import walk
from srllm.structures.camr.checks import ungrounded
from srllm.structures.camr.reader import repair_reply
from srllm.structures.items import as_item, read_tokens

#: The metrics of tasks that a trainer knows by another name.
_JUDGED_AS = {"amr_bleu": "bleu", "multirc": "classification"}
_NUMBERED_TOKENS = re.compile(r"(?<!\S)x1_.*")


def _amr_faults(text: str, row: Completion) -> set[str]:
    """A name is grounded if the prompt has each of its words."""
    reading = repair_amr(text)
    words = _name_words(reading.graph) if reading.graph and row.question else []
    invented = {word for word in words if word not in row.question.casefold()}
    return {repair.problem for repair in reading.repairs} | invented


def _name_words(tree: penman.Tree) -> list[str]:
    names = (node[1] for node in walk(tree.node) if ("/", "name") in node[1])
    parts = (value for branches in names for role, value in branches if role.startswith(":op"))
    return [part.strip('"').casefold() for part in parts if isinstance(part, str)]


def _camr_faults(text: str, row: Completion) -> set[str]:
    numbered = _NUMBERED_TOKENS.search(row.question)
    reading = repair_reply(text, as_item(row.reference).tokens or (read_tokens(numbered[0]) if numbered else ()))
    findings = ungrounded(reading.graph) if reading.graph else []
    return {repair.problem for repair in reading.repairs} | {finding.problem for finding in findings}


#: By metric, what had to be mended in a graph, and what it says that its sentence does not.
FAULTS: dict[str, Callable[[str, Completion], set[str]]] = {"smatch": _amr_faults, "align_smatch": _camr_faults}


@dataclass(frozen=True)
class Reward:
    """From 0 to 1. Raises :class:`InputError` for a reference that cannot be read."""

    #: A name in ``JUDGES``, whose judge is given the ``options``.
    metric: str
    options: dict[str, Any] = field(default_factory=dict)
    #: The share of its score that a graph loses if it has a fault which the reference lacks.
    fault_penalty: float = 0.0

    @classmethod
    def of(cls, name: str, task: Task, assets: Path, fault_penalty: float) -> Self:
        """The reward of a built dataset's task. ``assets`` is the dataset's folder."""
        scored_by: str = task["metric"]
        metric = _JUDGED_AS.get(scored_by, scored_by)
        if metric not in JUDGES:
            raise RecipeError(f"grpo: {name} is scored by {metric}, which gives no reward. Remove the section.")
        options: dict[str, Any] = {}
        if labels := task.get("labels" if metric == "classification" else "types"):
            options["labels"] = labels
        if metric == "sql_match":
            options["schemas"] = assets / task["schemas"]
        return cls(metric, options, fault_penalty)

    def __call__(self, row: Completion) -> float:
        score = float(next(iter(JUDGES[self.metric]([row], **self.options).values())))
        faults = FAULTS.get(self.metric)
        if score and self.fault_penalty and faults and faults(row.text, row) - faults(row.reference, row):
            return score * (1 - self.fault_penalty)
        return score
