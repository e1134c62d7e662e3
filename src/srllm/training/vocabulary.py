"""Giving an encoder-decoder one token for each of a dataset's symbols. T5 spells ``:ARG1-of`` in seven otherwise."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from transformers import AddedToken


def add_symbols(tokenizer: Any, symbols: Sequence[str]) -> dict[int, list[int]]:
    """Add the symbols, each with the space before it. Gives each new token with the tokens that spelt it until now."""
    known = tokenizer.get_vocab()
    spellings = {
        f" {symbol}": tokenizer(symbol.lstrip(":"), add_special_tokens=False)["input_ids"]
        for symbol in symbols
        if f" {symbol}" not in known
    }
    tokenizer.add_tokens([AddedToken(symbol, normalized=False) for symbol in spellings])
    return {tokenizer.convert_tokens_to_ids(symbol): pieces for symbol, pieces in spellings.items()}


@torch.no_grad()
def grow_embeddings(network: Any, pieces: Mapping[int, list[int]]) -> None:
    """A new token starts as the mean of the tokens that spelt it."""
    if not pieces:
        return
    head = network.get_output_embeddings().weight
    own_head = None if head is network.get_input_embeddings().weight else head.clone()
    size = max(len(head), max(pieces) + 1)
    network.resize_token_embeddings(size, mean_resizing=False)
    if own_head is not None:  # Flan-T5's config says that its head is tied, so resizing replaces it with the embeddings
        rows = torch.cat([own_head, own_head.new_zeros(size - len(own_head), own_head.shape[1])])
        network.get_output_embeddings().weight = torch.nn.Parameter(rows)
    for table in (network.get_input_embeddings().weight, network.get_output_embeddings().weight):
        for token, spelling in pieces.items():
            table[token] = table[spelling].mean(0)
