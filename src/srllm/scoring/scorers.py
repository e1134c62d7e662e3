"""The scorer for each ``metric`` that a dataset's task can name."""

from srllm.scoring import camr, classification
from srllm.scoring.base import Scorer

SCORERS: dict[str, Scorer] = {"classification": classification, "align_smatch": camr}
