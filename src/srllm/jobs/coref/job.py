"""What a run needs to know of document coreference."""

from srllm.core.package import shipped
from srllm.jobs.base import Job
from srllm.jobs.coref.builder import Coref
from srllm.jobs.coref.scorer import SCORER

JOB = Job(
    card=shipped("data_cards") / "coref.md",
    builder=Coref,
    scorers={"camr_coref": SCORER},
    parses={"coref": "coref"},
    language="zh",
    is_annotated=True,
)
