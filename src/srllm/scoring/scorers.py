"""The scorer for each ``metric`` that a dataset's task can name."""

import importlib
from typing import cast

from srllm.scoring.base import Scorer, Task

#: Each is a module of this package, and is imported only when a task needs it.
_MODULES = {
    "align_smatch": "camr",
    "amr_bleu": "amr_generation",
    "bleu": "free_text",
    "camr_coref": "coref",
    "classification": "classification",
    "entity_f1": "entities",
    "exact_match": "short_answers",
    "multirc": "classification",
    "record": "short_answers",
    "simplification": "simplification",
    "smatch": "amr_parsing",
    "sql_match": "sql",
}


def scorer_of(task: Task) -> Scorer:
    return cast(Scorer, importlib.import_module(f"srllm.scoring.{_MODULES[task['metric']]}"))
