"""The imports that a released manual shows keep working."""

import pkgutil

import pytest

SHOWN = [
    "srllm.structures.spelling:evened",
    "srllm.structures.coref.document_files:read_linear_document",
    "srllm.structures.coref.chain_text:read_chains",
    "srllm.metrics.sql_match:judge",
    "srllm.metrics.sql_schema:Column",
    "srllm.metrics.sql_schema:Schema",
    "srllm.metrics.sql_schema:Table",
    "srllm.tasks.spider_answers:query_in",
    "srllm.structures.coref.documents:write_sentences",
    "srllm.structures.coref.chains:write_linear",
    "srllm.structures.coref.chains:write_submission",
]


@pytest.mark.parametrize("place", SHOWN)
def test_a_name_is_where_the_manual_had_it(place):
    assert callable(pkgutil.resolve_name(place))
