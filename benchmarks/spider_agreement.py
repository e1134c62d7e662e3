"""Where our exact set match differs from Spider's 2018 example results, and from the makers' evaluator as it is now.

    python benchmarks/spider_agreement.py [SPIDER_CHECKOUT]

The checkout is of github.com/taoyds/spider. Its evaluator needs nltk. Without one, the evaluator is left out.
"""

import functools
import importlib
import sys

from _corpora import corpora

from srllm.core.reading import read_text
from srllm.metrics.sql import exact_set_match
from srllm.tasks.spider import read_schemas

FOLDER = corpora() / "data" / "spider"


def makers_evaluator(checkout):
    import nltk

    sys.path.insert(0, checkout)
    parser, evaluation = map(importlib.import_module, ("process_sql", "evaluation"))
    # A query is one sentence, so nltk's sentence splitter need not be downloaded.
    parser.word_tokenize = functools.partial(nltk.word_tokenize, preserve_line=True)
    keys = evaluation.build_foreign_key_map_from_json(FOLDER / "tables.json")

    def prepared(query, schema):
        names = parser.Schema({table: list(columns) for table, columns in schema.identities.items()})
        parsed = parser.get_sql(names, query)
        columns = evaluation.build_valid_col_units(parsed["from"]["table_units"], names)
        return evaluation.rebuild_sql_col(columns, evaluation.rebuild_sql_val(parsed), keys[schema.name])

    def matches(prediction, gold, schema):
        try:
            predicted = prepared(prediction, schema)
        except Exception:  # the evaluator scores any failure to parse as a miss
            return False
        return bool(evaluation.Evaluator().eval_exact_match(predicted, prepared(gold, schema)))

    return matches


def main(checkout=None):
    schemas = read_schemas(FOLDER / "tables.json")
    predictions, golds, expected = (
        read_text(FOLDER / name).splitlines()
        for name in ("pred_example.txt", "gold_example.txt", "expected_exact_match.txt")
    )
    golds = [line.rsplit("\t", 1) for line in golds]
    cases = [(query, gold, schemas[name]) for query, (gold, name) in zip(predictions, golds, strict=True)]
    verdicts = {
        "srllm": [exact_set_match(*case) for case in cases],
        "the 2018 results": [line == "1" for line in expected],
    }
    if checkout:
        theirs = makers_evaluator(checkout)
        verdicts["the makers' evaluator"] = [theirs(*case) for case in cases]
    for position, (name, own) in enumerate(verdicts.items(), 1):
        print(f"{name}: {sum(own)} of {len(own)} match")
        for other, others in list(verdicts.items())[position:]:
            lines = [line for line, (a, b) in enumerate(zip(own, others, strict=True), 1) if a != b]
            print(f"  agrees with {other} on {1 - len(lines) / len(own):.1%}; differs on lines {lines}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
