"""A grammar for linear chains, in llguidance's Lark syntax. Every mention in them is one of the given nodes."""

from collections.abc import Iterable

from srllm.structures.camr.grammar import choice
from srllm.structures.coref.chains import ENTITY, EVENT, NO_CHAINS, ROOT, linear_mention
from srllm.structures.coref.documents import Node

_SYNTAX = rf"""
start: "{NO_CHAINS}" | chain ("\n" chain)*
chain: HEADER MENTION (LABEL MENTION)+
HEADER: /({ENTITY}|{EVENT})_[1-9][0-9]{{0,3}}/ " :{ROOT}("
"""


def chain_grammar(nodes: Iterable[Node], labels: Iterable[str]) -> str:
    """``labels`` are those of the mentions after a chain's root."""
    mentions = [f"{linear_mention(node.mention())})" for node in nodes]
    if len(mentions) < 2:
        return f'start: "{NO_CHAINS}"\n'
    return f"{_SYNTAX}LABEL: {choice(f' :{label}(' for label in labels)}\nMENTION: {choice(mentions)}\n"
