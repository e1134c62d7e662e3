"""Every reader of a user's file, each with a small clean file and the layouts in which people also save that file."""

import csv
import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from srllm.core.tables import read_table
from srllm.jobs.camr.parser import sentences_to_parse
from srllm.jobs.gen_sr import synthesis
from srllm.jobs.simplify import mining
from srllm.jobs.simplify.builder import read_corpus
from srllm.jobs.simplify.files import read_sources
from srllm.metrics import texts
from srllm.parsing.files import read_texts
from srllm.runs.recipe import read_recipe
from srllm.structures.amr.codec import read_amr
from srllm.structures.camr.checks import load_lexicon
from srllm.structures.camr.reader import HEADER, read_camr
from srllm.structures.camr.sentences import read_lengths
from srllm.structures.coref.files import read_chain_file, read_documents
from srllm.structures.graph_files import read_items
from srllm.structures.registry import STRUCTURES
from srllm.tasks.config import TaskConfig
from srllm.tasks.loading import TaskReader
from srllm.tasks.spider import read_schemas

#: Text that is not ASCII, and text that looks like something else. Every reader must give each back as it is.
KEPT = ("Zoë", "小猫", "NA", "null", "007")
TITLE = "Field notes, second export\n\n"


@dataclass(frozen=True)
class Reader:
    read: Callable
    file: str
    clean: str
    #: By name, the same content laid out in another way.
    layouts: dict[str, str] = field(default_factory=dict)
    #: Files that it finds beside the first.
    partners: dict[str, str] = field(default_factory=dict)


def separated(rows, separator=",", **options):
    csv.writer(stream := io.StringIO(), delimiter=separator, lineterminator="\n", **options).writerows(rows)
    return stream.getvalue()


def spaced(text, gap=""):
    return f"{gap}\n" + text.replace("\n", f"\n{gap}\n")


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def json_layouts(records):
    return {
        "json lines": jsonl(records),
        "json lines, blank rows": spaced(jsonl(records)),
        "json lines, upper-case keys": jsonl({key.upper(): one[key] for key in one} for one in records),
        "json lines below comments": f"# exported\n// by hand\n{jsonl(records)}",
        "json lines in a fence": f"```json\n{jsonl(records)}```\n",
        "json array": json.dumps(records),
        "json array in a fence": f"```json\n{json.dumps(records, indent=2)}\n```\n",
        "indented json objects": "\n".join(json.dumps(record, indent=2) for record in records),
    }


def table(read, header, rows, **more):
    """The file has no suffix, so the reader has only the content to go by."""
    clean = separated([header, *rows])
    layouts = {
        **{f"separator {sign!r}": separated([header, *rows], sign) for sign in "\t;|"},
        "all quoted": separated([header, *rows], quoting=csv.QUOTE_ALL),
        "empty last column": clean.replace("\n", ",\n"),
        "blank rows": spaced(clean),
        "rows of separators": spaced(clean, "," * (len(header) - 1)),
        "title": TITLE + clean,
        "title and tabs": TITLE + separated([header, *rows], "\t"),
        "sep= line": "sep=;\n" + separated([header, *rows], ";"),
        "in a fence": f"```csv\n{clean}```\n",
        "upper-case header": separated([[name.upper() for name in header], *rows]),
        **json_layouts([dict(zip(header, row, strict=True)) for row in rows]),
        **more.pop("layouts", {}),
    }
    return Reader(read, "rows", clean, layouts, **more)


def texts_table(read, column, texts=(*KEPT, 'Well, "so" it goes; or not')):
    return table(read, ["id", column], [[f"{at:03}", text] for at, text in enumerate(texts, 7)])


def blocks(read, clean, **more):
    layouts = {
        "blank rows": "\n" + clean.replace("\n\n", "\n\n \n\n") + "\n\n",
        "title": TITLE + clean,
        "upper-case keys": re.sub(r"::\w+", lambda key: key[0].upper(), clean),
        "colour codes": re.sub(r"(?m)^.+$", "\x1b[1;32m\\g<0>\x1b[0m", clean),
    }
    return Reader(read, "graphs.txt", clean, layouts, **more)


def pairs(read):
    return lambda path: [(entry.id, entry.text) for entry in read(path)]


def structures(kind):
    return lambda path: [STRUCTURES[kind].normalise(entry.text) for entry in STRUCTURES[kind].read(path)]


def task(name, **keys):
    def read(path):
        reader = TaskReader(TaskConfig.model_validate({"name": name, "files": {"test": str(path)}, **keys}))
        return [([one.cells[name] for name in reader.inputs], one.answer) for one in reader.examples("test")]

    return read


def amr_graphs(path):
    return [(item.id, item.tokens, read_amr(item).node) for item in read_items(path)]


def camr_graphs(path):
    return [(item.id, read_camr(item)) for item in read_items(path)]


def sentences(path):
    return [(sentence.id, sentence.tokens) for sentence in sentences_to_parse(path)]


def documents(path):
    return [(one.id, one.chains, [(s.words, s.graph) for s in one.sentences]) for one in read_documents(path)]


def chains(path):
    return read_chain_file(path, reference=True).documents


def corpus(path):
    return read_corpus(str(path), [], {}, repeats=False).examples


def paragraphs(path):
    return [text for _, text in mining._paragraphs_of(path, None)]


def scored_texts(path):
    return texts.read_texts(path, texts.PREDICTION_COLUMNS)


WORDS = " ".join(KEPT)
LINES = "".join(f"{text}\n" for text in KEPT)
OWL, CAT = '(o / owl :name (n / name :op1 "Zoë" :op2 "小猫"))', "(n / null :mod (n2 / NA) :quant 007)"
AMR = f"# ::id 007\n# ::snt Zoë 小猫\n{OWL.replace(' :name', chr(10) + '  :name')}\n\n# ::id NA\n# ::snt null\n{CAT}\n"
GRAPH = "(x1 / Zoë\n  :arg0() (x2 / 小猫)\n  :mod(x5/007) (x3 / NA :mod() (x4 / null)))"
CAMR = f"# ::id 007\n# ::snt {WORDS}\n{GRAPH}\n\n# ::id 8\n# ::snt 小猫\n(x1 / 小猫)\n"
TUPLES = (
    "007 x0 root - :top - - x1 Zoë -\n007 x1 Zoë - :arg0 x3 NA x2 小猫 -\n\n8 x0 root - :top - - x1 null -\n\n"
).replace(" ", "\t")
NUMBERED = f"sentence#1 x1_Zoë x2_小猫 x3_NA x4_null x5_007\nCAMR#1 {GRAPH}\nsentence#2 x1_它\nCAMR#2 (x1 / 它)\n"
UMR = (
    f"# :: snt1\nWords: {WORDS}\n\n# sentence level graph:\n(s1a / Zoë :mod (s1b / 小猫))\n\n# alignment:\ns1a: 1-1\n\n"
    "# :: snt2\nWords: 它\n\n# sentence level graph:\n(s2a / 它)\n\n"
    "# document level annotation:\n(s2s0 / sentence :coref ((s1b :same-entity s2a)))\n"
)
CHAINS = (
    "007_r1_entity:\n\t:root() s1_x1 / Zoë\n\t:pro() s2_:arg0_x2 / 小猫（它）\n\n"
    "007_r2_event:\n\t:root() s1_x3 / NA\n\t:homo() s2_x4 / null\n"
)
TREES = ["(S (NP (NNP Zoë) (NNP 小猫)) (VP (VBZ is) (NP (CD 007))))", "(NP (NNP NA) (NN null))"]
FORMULAS = ["Sees(Zoë, 小猫)", "∀x (NA(x) → null(x, 007))"]
NEWS = [["2", "Zoë, 小猫", "NA"], ["4", "null", "007"]]
CONLL = "Zoë B-PER\n小猫 I-PER\nNA O\n\nnull O\n007 B-MISC\n"
WIC = "NA\tN\t0-0\tNA Zoë\tNA 小猫\nnull\tN\t1-1\t007 null\ta null\n"
LENGTHS = "".join(f"{name}\t{length}\n" for length, name in enumerate(KEPT, 3))
WITH_IDS = f"007\t{WORDS}\n8\t小猫\n"
SPLITS = "Zoë and 小猫 met.\tZoë met. 小猫 met.\nNA is null.\t007 is not.\n"
SCHEMA = {
    "db_id": "007",
    "table_names_original": ["小猫"],
    "column_names_original": [[-1, "*"], [0, "Zoë"], [0, "NA"], [0, "null"]],
    "column_types": ["text"] * 4,
    "primary_keys": [1],
    "foreign_keys": [],
}
QUESTION = {"idx": 0, "question": "NA", "answers": [{"text": "null", "label": 1}, {"text": "007", "label": 0}]}
NESTED = [{"idx": 7, "passage": {"text": "Zoë 小猫", "questions": [QUESTION]}}]
LABELLED = [[text, label] for text, label in zip(KEPT, ["NA", "null", "007", "NA", "null"], strict=True)]
RECIPE = "output_dir: 小猫\ndata:\n  credit: Zoë\n  labels: [NA, 'null', 007]\n"
LEXICON = {"format": 1, "concepts": {text: [text] for text in KEPT}}

READERS = {
    "table": texts_table(lambda path: [row.values for row in read_table(path, ["text"])], "text"),
    "recipe": Reader(lambda path: read_recipe(str(path)).values, "a.yaml", RECIPE, {"blank rows": spaced(RECIPE)}),
    # Graphs, trees and formulas
    "AMR": blocks(amr_graphs, AMR),
    "AMR lines": Reader(amr_graphs, "a.txt", f"{OWL}\n{CAT}\n", {"blank rows": spaced(f"{OWL}\n{CAT}\n")}),
    "AMR table": texts_table(amr_graphs, "graph", [OWL, CAT]),
    "AMR to describe": blocks(structures("amr"), AMR),
    "AMR table to describe": texts_table(structures("amr"), "amr", [OWL, CAT]),
    "AMR to simplify": blocks(lambda path: [source[1:] for source in read_sources(path)], AMR),
    "trees": Reader(structures("pst"), "a", "\n".join([*TREES, ""]), {"blank rows": spaced("\n".join(TREES))}),
    "tree table": texts_table(structures("pst"), "tree", TREES),
    "formulas": Reader(structures("fol"), "a", "\n".join([*FORMULAS, ""]), {"blank rows": spaced("\n".join(FORMULAS))}),
    "formula table": texts_table(structures("fol"), "fol", FORMULAS),
    # Chinese AMR
    "CAMR": blocks(camr_graphs, CAMR),
    "tuples": Reader(
        camr_graphs,
        "a.tuples",
        HEADER + TUPLES,
        {
            "no header": TUPLES,
            "blank rows": spaced(HEADER + TUPLES, "\t" * 9),
            "title": TITLE + HEADER + TUPLES,
            "upper-case header": HEADER.upper() + TUPLES.replace(":top", ":TOP"),
        },
    ),
    "tokenised lines": Reader(sentences, "a.txt", f"{WORDS}\n小猫\n", {"blank end": f"{WORDS}\n小猫\n\n\n"}),
    "tokenised lines with ids": Reader(
        sentences,
        "a.tsv",
        WITH_IDS,
        {
            "blank rows": spaced(WITH_IDS),
            "title and header": f"{TITLE}SID\tSentence\n{WITH_IDS}",
            "commas": "007,x1_Zoë x2_小猫 x3_NA x4_null x5_007\n8,x1_小猫\n",
            "semicolons": WITH_IDS.replace("\t", ";"),
            "all quoted": re.sub(r"(.+)\t(.+)", r'"\1","\2"', WITH_IDS),
            "in a fence": f"```\n{WITH_IDS}```\n",
            "corpus": CAMR,
        },
    ),
    "tokenised table": texts_table(sentences, "sentence", [WORDS, "小猫 , 睡"]),
    "dependency trees": Reader(
        sentences, "a.txt", "#7\n" + "".join(f"{at}\t{word}" + "\t_" * 8 + "\n" for at, word in enumerate(KEPT, 1))
    ),
    "max_len": Reader(
        read_lengths,
        "max_len.txt",
        LENGTHS,
        {
            **{f"separator {sign!r}": LENGTHS.replace("\t", sign) for sign in " ,;|"},
            "all quoted": re.sub(r"(.+)\t(.+)", r'"\1","\2.0",', LENGTHS),
            "blank rows": spaced(LENGTHS, ",,"),
            "in a fence": f"```\n{LENGTHS}```\n",
            "title and header": f"{TITLE}SID\tLength\n{LENGTHS}",
        },
    ),
    "lexicon": Reader(load_lexicon, "a.json", jsonl([LEXICON]), {"indented": spaced(json.dumps(LEXICON, indent=2))}),
    "lexicon from a corpus": blocks(load_lexicon, CAMR),
    # Coreference
    "CAMR document": blocks(documents, CAMR),
    "numbered document": Reader(
        documents, "a.txt", NUMBERED, {"blank rows": spaced(NUMBERED), "lower case": NUMBERED.replace("CAMR", "camr")}
    ),
    "UMR document": Reader(
        documents,
        "a.umr",
        UMR,
        {
            "blank rows": spaced(UMR),
            "title": TITLE + UMR,
            "upper-case headings": re.sub(r"(?m)^#.*|Words", lambda found: found[0].upper(), UMR),
        },
    ),
    "UMR graphs": Reader(
        amr_graphs,
        "a.umr",
        UMR,
        {"title": TITLE + UMR, "upper-case headings": re.sub(r"(?m)^#.*|Words", lambda found: found[0].upper(), UMR)},
    ),
    "chains": Reader(
        chains,
        "a.txt",
        CHAINS,
        {
            "blank rows": spaced(CHAINS),
            "upper-case labels": re.sub(r"root|pro|homo|entity|event", lambda found: found[0].upper(), CHAINS),
            **json_layouts([{"id": "007", "chains": CHAINS}]),
        },
    ),
    # Texts
    "lines to parse": Reader(pairs(read_texts), "a.txt", LINES, {"in a fence": f"```\n{LINES}```"}),
    "table to parse": texts_table(pairs(read_texts), "text"),
    "table to simplify": texts_table(pairs(read_sources), "text"),
    "lines to score": Reader(pairs(scored_texts), "a.txt", LINES),
    "table to score": texts_table(pairs(scored_texts), "prediction"),
    "lines to mine": Reader(
        paragraphs, "a.txt", f"{WORDS}.\nIt rained.\n", {"blank rows": f"\n{WORDS}.\n\nIt rained."}
    ),
    "table to mine": texts_table(paragraphs, "body"),
    "split pairs": Reader(corpus, "a.tsv", SPLITS, {"blank end": f"{SPLITS}\t\n\n"}),
    "split table": table(corpus, ["complex", "simple"], [line.split("\t") for line in SPLITS.splitlines()]),
    "themes": Reader(synthesis.read_themes, "a.txt", LINES, {"blank rows": spaced(LINES)}),
    "arguments to exclude": texts_table(synthesis.read_arguments, "source_article"),
    # Tasks
    "task": table(
        task("mine", instruction="Sort it.", inputs="text", labels=["NA", "null", "007"]),
        ["text", "label"],
        LABELLED,
        layouts={"labels in another case": "text,label\n" + separated([[a, b.swapcase()] for a, b in LABELLED])},
    ),
    "AG News": Reader(
        task("ag_news"),
        "a.csv",
        separated(NEWS),
        {
            **{f"separator {sign!r}": separated(NEWS, sign) for sign in "\t;|"},
            "blank rows": spaced(separated(NEWS), ",,"),
            "title and header": TITLE + separated([["CLASS INDEX", "Title", "Description"], *NEWS], ";"),
        },
    ),
    "CoNLL": Reader(
        task("conll2003"),
        "a.txt",
        CONLL,
        {
            "tabs": CONLL.replace(" ", "\t"),
            "blank rows": "\n" + CONLL.replace("\n\n", "\n \n\n") + "\n",
            "lower-case tags": re.sub(r"(?m) .+", lambda tag: tag[0].lower(), CONLL),
        },
    ),
    "WiC": Reader(task("wic"), "a.data.txt", WIC, {"blank rows": spaced(WIC)}, {"a.gold.txt": "t\nF\n"}),
    "parallel files": Reader(task("wmt16"), "a.en", LINES, {"blank end": f"{LINES}\n\n"}, {"a.de": LINES.upper()}),
    "parallel table": table(task("wmt16"), ["en", "de"], [[text, text] for text in KEPT]),
    "nested records": Reader(task("multirc"), "a", jsonl(NESTED), json_layouts(NESTED)),
    "Spider schemas": Reader(read_schemas, "tables.json", jsonl([[SCHEMA]]), json_layouts([SCHEMA])),
}
