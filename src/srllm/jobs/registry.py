"""The jobs that a recipe can name as its ``data.builder``."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from srllm.core.config import SettingError
from srllm.core.errors import InputError
from srllm.core.registry import Registry
from srllm.data.builder import Builder
from srllm.data.dataset import Task
from srllm.jobs.base import Job, Predictor
from srllm.scoring.scorer import Scorer

JOBS: Registry[Job] = Registry(
    "builder",
    gen_sr="srllm.jobs.gen_sr.job:JOB",
    amr="srllm.jobs.amr.job:JOB",
    camr="srllm.jobs.camr.job:JOB",
    coref="srllm.jobs.coref.job:JOB",
    simplify="srllm.jobs.simplify.job:JOB",
)


def scorer_of(task: Task) -> Scorer:
    """The scorer of the ``metric`` in a task's description."""
    for job in JOBS.values():
        if task["metric"] in job.scorers:
            return job.scorers[task["metric"]]
    raise InputError(f"no job scores by {task['metric']!r}, which the dataset names. Upgrade srllm.")


def _named_builder(section: Any, info: ValidationInfo) -> Builder:
    if not isinstance(section, dict) or "builder" not in section:
        raise ValueError(f"needs a `builder`: one of {', '.join(JOBS)}.")
    if (name := str(section["builder"])) not in JOBS:
        raise SettingError("builder", JOBS.unknown(name))
    return JOBS[name].builder.model_validate(section, context=info.context)


def _predictor(section: Any, info: ValidationInfo) -> Predictor:
    if "data" not in info.data:
        raise ValueError("needs a valid `data` section.")
    if (predictor := JOBS[info.data["data"].builder].predictor) is None:
        able = " or ".join(f"`data.builder: {name}`" for name, job in JOBS.items() if job.predictor)
        raise ValueError(f"needs {able}. Remove it.")
    return predictor.model_validate(section, context=info.context)


DataSection = Annotated[SerializeAsAny[Builder], BeforeValidator(_named_builder)]
PredictSection = Annotated[SerializeAsAny[Predictor], BeforeValidator(_predictor)]
