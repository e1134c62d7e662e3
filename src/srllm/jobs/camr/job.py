"""What a run needs to know of Chinese AMR."""

from srllm.core.package import shipped
from srllm.jobs.base import Job
from srllm.jobs.camr.builder import Camr
from srllm.jobs.camr.scorer import SCORER
from srllm.jobs.camr.submission import Submission

JOB = Job(
    card=shipped("data_cards") / "camr.md",
    builder=Camr,
    scorers={"align_smatch": SCORER},
    predictor=Submission,
    parses={"parse_camr": "camr"},
    language="zh",
    is_annotated=True,
)
