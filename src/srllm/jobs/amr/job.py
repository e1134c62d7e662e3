"""What a run needs to know of English AMR."""

from srllm.core.package import shipped
from srllm.jobs.amr.builder import Amr
from srllm.jobs.amr.scorers import GENERATION, PARSING
from srllm.jobs.base import Job

JOB = Job(
    card=shipped("data_cards") / "amr.md",
    builder=Amr,
    scorers={"smatch": PARSING, "amr_bleu": GENERATION},
    parses={"parse_amr": "amr"},
    language="en",
    is_annotated=True,
)
