"""Made-up rows of every built-in task, both in its makers' files and in the columns of its Hub dataset."""

import json
from dataclasses import dataclass, field

from srllm.core.config import dump_yaml, load_yaml
from srllm.tasks.config import builtin_tasks

A, B, C = "The kettle isn't warm.", "Nobody filled it, I think.", "The tea was cold."
STORY = "Ada Byrne sailed to Oslo. Ada slept."
TRUTH = {"label": ["False", "True"]}
TAGS = ["O", "B-PER", "I-PER", "B-ORG", "I-ORG", "B-LOC", "I-LOC", "B-MISC", "I-MISC"]
SHOP = {
    "db_id": "shop",
    "table_names_original": ["item"],
    "column_names_original": [[-1, "*"], [0, "id"], [0, "price"]],
    "column_types": ["text", "number", "number"],
    "primary_keys": [1],
    "foreign_keys": [],
}


@dataclass(frozen=True)
class Corpus:
    #: By name. The first is the one that a recipe names.
    files: dict
    hub_rows: list | None
    #: The rows that have a label: each one's inputs, then its answer.
    expected: list
    #: The names of the Hub's class columns.
    classes: dict = field(default_factory=dict)


def jsonl(*records):
    return {"rows.jsonl": "".join(json.dumps(record) + "\n" for record in records)}


def labelled(inputs, labels, names, answers):
    """A flat SuperGLUE task: a row for each label, and one whose label is hidden."""
    files = jsonl(*(inputs | {"label": label} for label in labels), inputs)
    hub_rows = [inputs | {"label": number} for number in [*range(len(labels)), -1]]
    return Corpus(files, hub_rows, [[*inputs.values(), answer] for answer in answers], {"label": names})


_PAIR = {"premise": A, "hypothesis": B}
_SENSES = {"word": "warm", "sentence1": A, "sentence2": 'A "warm" hand-shake costs $5.'}
_COPA = {"premise": C, "question": "cause", "choice1": A, "choice2": B}
_SPANS = {"span1_text": "the cup", "span1_index": 3, "span2_text": "it", "span2_index": 9}
_WINOGRAD = "Jo said it, and the cup fell because it was wet and slick today."
_QUERY = {"db_id": "shop", "question": "How many items?", "query": "SELECT count(*) FROM item"}
_CLOZE = "@placeholder was tired."

CORPORA = {
    "paws": Corpus(
        {"rows.tsv": f'id\tsentence1\tsentence2\tlabel\r\n1\t" {A}\t{B}\t0\r\n2\t{B}\t{C}\t1\r\n'},
        [{"sentence1": f'" {A}', "sentence2": B, "label": 0}, {"sentence1": B, "sentence2": C, "label": 1}],
        [[f'" {A}', B, "no"], [B, C, "yes"]],
        {"label": ["0", "1"]},
    ),
    "snli": Corpus(
        jsonl(*({"sentence1": A, "sentence2": B, "gold_label": one} for one in ("neutral", "-", "contradiction"))),
        [_PAIR | {"label": number} for number in (1, -1, 2)],
        [[A, B, "neutral"], [A, B, "contradiction"]],
        {"label": ["entailment", "neutral", "contradiction"]},
    ),
    "sst2": Corpus(
        {"rows.tsv": f"sentence\tlabel\n{A} \t0\n{B} \t1\n"},
        [{"sentence": f"{A} ", "label": 0}, {"sentence": f"{B} ", "label": 1}, {"sentence": C, "label": -1}],
        [[A, "negative"], [B, "positive"]],
        {"label": ["negative", "positive"]},
    ),
    "ag_news": Corpus(
        {"rows.csv": f'"1","A ""title""","{B}"\n"4","Chips","{C}"\n'},
        [{"text": f'A "title" {B}', "label": 0}, {"text": f"Chips {C}", "label": 3}],
        [[f'A "title" {B}', "World"], [f"Chips {C}", "Sci/Tech"]],
        {"label": ["World", "Sports", "Business", "Sci/Tech"]},
    ),
    "wmt16": Corpus(
        {"rows.en": f"{A}\n{C}\n", "rows.de": "\nDer Tee war kalt.\n"},
        [{"translation": {"de": "", "en": A}}, {"translation": {"de": "Der Tee war kalt.", "en": C}}],
        [[C, "Der Tee war kalt."]],
    ),
    "conll2003": Corpus(
        {
            "rows": "-DOCSTART- -X- O O\n\nAda NNP I-NP I-PER\nByrne NNP I-NP I-PER\nKim NNP I-NP B-PER\n"
            "left VBD I-VP O\nOslo NNP I-NP I-LOC\n\nRain NN I-NP O\n"
        },
        [
            {"tokens": ["Ada", "Byrne", "Kim", "left", "Oslo"], "ner_tags": [1, 2, 1, 0, 5]},
            {"tokens": ["Rain"], "ner_tags": [0]},
            {"tokens": ["Hidden"], "ner_tags": [-1]},
        ],
        [["Ada Byrne Kim left Oslo", "person: Ada Byrne\nperson: Kim\nlocation: Oslo"], ["Rain", "none"]],
        {"ner_tags": TAGS},
    ),
    "logic": Corpus(
        {"rows.csv": f',Unnamed: 0,source_article,updated_label\n0,7,"{A}\n{B}",false causality\n'},
        [
            {"config": "edu", "source_article": f"{A}\n{B}", "logical_fallacies": "false causality"},
            {"config": "climate", "source_article": C, "logical_fallacies": "intentional"},
        ],
        [[f"{A}\n{B}", "false causality"]],
    ),
    "pubmed45": Corpus(
        {
            "rows.json": json.dumps(
                [
                    {"path": "a", "interaction_tuple": parts, "label": label, "sentence": "Kin1 binds Sub2."}
                    for label, parts in enumerate(
                        [["cleave", None, "Sub2"], ["bind", "Kin1", "Sub2"], ["bind", "Sub2", "Kin1"]]
                    )
                ]
            )
        },
        None,
        [
            ["Kin1 binds Sub2.", "cleave(none, Sub2)", "invalid"],
            ["Kin1 binds Sub2.", "bind(Kin1, Sub2)", "valid"],
            ["Kin1 binds Sub2.", "bind(Sub2, Kin1)", "swapped"],
        ],
    ),
    "wic": Corpus(
        {
            "rows.data.txt": 'warm\tN\t4-2\tThe kettle is n\'t warm .\tA " warm " hand - shake costs $ 5 .\n' * 2,
            "rows.gold.txt": "F\nT\n",
        },
        [_SENSES | {"label": number} for number in (0, 1, -1)],
        [[*_SENSES.values(), "no"], [*_SENSES.values(), "yes"]],
        TRUTH,
    ),
    "spider": Corpus(
        {"rows.json": json.dumps([_QUERY | {"sql": {"limit": None}}], indent=4), "tables.json": json.dumps([SHOP])},
        [_QUERY],
        [["item(id number primary key, price number)", "How many items?", "SELECT count(*) FROM item"]],
    ),
    "boolq": labelled({"passage": A, "question": "is it warm"}, [False, True], TRUTH["label"], ["no", "yes"]),
    "cb": labelled(_PAIR, *[["entailment", "contradiction", "neutral"]] * 3),
    "copa": labelled(_COPA, [0, 1], *[["choice1", "choice2"]] * 2),
    "rte": labelled(_PAIR, *[["entailment", "not_entailment"]] * 3),
    "superglue_wic": labelled(_SENSES, [False, True], TRUTH["label"], ["no", "yes"]),
    "multirc": Corpus(
        jsonl(
            {
                "idx": 0,
                "passage": {
                    "text": STORY,
                    "questions": [
                        {
                            "idx": 4,
                            "question": "Who slept?",
                            "answers": [{"text": "Ada", "label": 1}, {"text": "Kim", "label": 0}, {"text": "Jo"}],
                        }
                    ],
                },
            }
        ),
        [
            {"paragraph": STORY, "question": "Who slept?", "answer": name, "label": label}
            | {"idx": {"paragraph": 0, "question": 4, "answer": at}}
            for at, (name, label) in enumerate([("Ada", 1), ("Kim", 0), ("Jo", -1)])
        ],
        [[STORY, "Who slept?", "Ada", "yes"], [STORY, "Who slept?", "Kim", "no"]],
        TRUTH,
    ),
    "record": Corpus(
        jsonl(
            {
                "passage": {
                    "text": STORY,
                    "entities": [{"start": 0, "end": 8}, {"start": 20, "end": 23}, {"start": 26, "end": 28}],
                },
                "qas": [{"query": _CLOZE, "answers": [{"text": "Ada Byrne"}, {"text": "Ada"}]}, {"query": _CLOZE}],
            }
        ),
        [
            {"passage": STORY, "query": _CLOZE, "entities": ["Oslo", "Ada", "Ada Byrne"], "answers": answers}
            for answers in (["Ada", "Ada Byrne"], [])
        ],
        [[STORY, "Ada\nAda Byrne\nOslo", _CLOZE, "Ada\nAda Byrne"]],
    ),
    "wsc": Corpus(
        jsonl({"text": _WINOGRAD, "target": _SPANS, "label": True}, {"text": _WINOGRAD, "target": _SPANS}),
        [{"text": _WINOGRAD, **_SPANS, "label": number} for number in (1, -1)],
        [[_WINOGRAD, "cup fell because [it] was wet and", "the cup", "yes"]],
        TRUTH,
    ),
}


def from_files(name, folder):
    """Write the makers' files, and return the task that tests on them."""
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in CORPORA[name].files.items():
        (folder / file).write_bytes(text.encode())
    task = {"name": name, "files": {"test": str(folder / next(iter(CORPORA[name].files)))}}
    return task | ({"schemas": str(folder / "tables.json")} if name == "spider" else {})


def from_hub(name, folder):
    """Write a dataset with the Hub's config and columns and the one split that is scored, and return its task."""
    import datasets

    corpus, hub = CORPORA[name], load_yaml(builtin_tasks()[name].read_text(encoding="utf-8"))["dataset"]
    hub = hub if isinstance(hub, dict) else {}
    rows = datasets.Dataset.from_list(corpus.hub_rows)
    features = rows.features.copy()
    for column, names in corpus.classes.items():
        kind = datasets.ClassLabel(names=names)
        features[column] = datasets.List(kind) if column == "ner_tags" else kind
    task = from_files(name, folder)
    datasets.Dataset.from_list(corpus.hub_rows, features).to_parquet(folder / "rows.parquet")
    split = hub.get("splits", {}).get("test", "test")
    config = {"config_name": hub.get("name", "default"), "data_files": [{"split": split, "path": "rows.parquet"}]}
    (folder / "README.md").write_text(f"---\n{dump_yaml({'configs': [config]})}---\n")
    return task | {"files": None, "dataset": hub | {"path": str(folder), "splits": {"test": split}}}
