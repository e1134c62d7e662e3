"""What a run needs to know of Gen-SR."""

from srllm.core.package import shipped
from srllm.jobs.base import Job, NewRows
from srllm.jobs.gen_sr.builder import GenSr
from srllm.jobs.gen_sr.inference import check_prompting
from srllm.jobs.gen_sr.new_rows import answer_rows, expected_columns
from srllm.jobs.gen_sr.scorers import SCORERS
from srllm.jobs.gen_sr.wording import plain_input
from srllm.tasks.config import builtin_tasks

JOB = Job(
    card=shipped("data_cards") / "gen_sr.md",
    builder=GenSr,
    scorers=SCORERS,
    new_rows=NewRows(expected_columns, answer_rows),
    check_prompting=check_prompting,
    plain_input=plain_input,
    compares_structures=True,
    greedy_ignores_seed=True,
    published_tasks=builtin_tasks(),
)
