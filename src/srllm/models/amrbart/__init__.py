"""AMRBART v2 (Bai et al., 2022) on plain transformers: a stock BART whose ids spell graphs in a way of its own."""

from srllm.models.amrbart.format import AmrBartFormat
from srllm.models.amrbart.vocabulary import is_amrbart

__all__ = ["AmrBartFormat", "is_amrbart"]
