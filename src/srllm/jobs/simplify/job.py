"""What a run needs to know of simplification."""

from srllm.core.package import shipped
from srllm.jobs.base import Job
from srllm.jobs.simplify.builder import CORPORA, Simplify
from srllm.jobs.simplify.scorer import SCORER

JOB = Job(
    card=shipped("data_cards") / "simplify.md",
    builder=Simplify,
    scorers={"simplification": SCORER},
    # Newsela is handed out under an agreement, so a corpus of that name is never the user's own.
    published_tasks=(*CORPORA, "newsela"),
)
