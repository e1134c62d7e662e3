"""Whatever a model writes or a file holds, a parser soon gives a result or a SrllmError."""

import contextlib
import os
import random
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from srllm import SrllmError
from srllm.jobs.simplify.amrcoc import read_trace
from srllm.parsing.sentence_replies import is_trimmed, sentences_in
from srllm.runs.grid import load_plan
from srllm.structures.coref.chains import is_label, read_chains, repair_chains, write_linear, write_submission
from srllm.structures.coref.documents import write_sentences
from srllm.structures.coref.files import read_linear_document
from srllm.structures.english import evened, readable
from srllm.structures.registry import STRUCTURES
from srllm.tasks.answers import read_answer, read_phrase, read_text
from srllm.tasks.entities import read_entities
from srllm.tasks.spider import query_in
from tests.support.readers import CHAINS, FORMULAS, NUMBERED, OWL, READERS, TREES

#: Raise it for a longer search.
TRIALS = int(os.environ.get("SRLLM_FUZZ_TRIALS", 1))
SOURCE = "Dr. Zoë Reyes, who sails, paid $3.50 in The Hague."
ODD = [
    *"()[]{}<>\"'`\\/:;,.|#*-_=~&!?@%$ \t\n",
    *[
        "",
        "\n\n",
        "```",
        "**",
        "<think>",
        "</think>",
        "\0",
        "\x1c",
        "\u2028",
        "\ufeff",
        "\xa0",
        "（",
        "：",
        "猫",
        "İ",
        "ß",
    ],
    *["0", "-1", "²", "٣", "1e999", "9" * 5000, "null", "true", "NaN", "[]", "{}", '""', "\\ud83d", "\\u0000"],
]
RECIPE = """\
output_dir: runs/owl
data:
  builder: gen_sr
  structure: pst
  tasks:
    - {name: mine, instruction: Sort it., inputs: [text], labels: {0: no, 1: yes}, files: {train: data/*.csv}}
model: owner/name@main
train: {max_steps: 2, learning_rate: 1e-4}
eval: {mode: generate, prompting: {name: one_shot}}
grid: {seed: [1, 2]}
"""
VALUES = [
    *ODD,
    "&a [*a]",
    "!!int x",
    "!!set {a}",
    "~nobody/x",
    "a**b/*",
    '"\\0"',
    "[[1]]",
    "{a: {b: 1}}",
    "{1: 2}",
    "[null]",
]


def chains(text):
    """Chains with real labels and variables can be written in both forms, and read again."""
    found = repair_chains(text).chains
    if all(is_label(one.label) and one.variable.isalnum() for chain in found for one in chain.mentions):
        assert repair_chains(write_linear(found)).chains == found
        assert repair_chains(write_submission("p1", found)).chains == found
    read_chains(text)


def document(text):
    sentences = read_linear_document(text, "p1").sentences
    assert len(read_linear_document(write_sentences(sentences), "p1").sentences) == len(sentences)


def label(text):
    assert read_answer(text, ["yes", "no", "not_entailment"], {"1": "yes"}) in (None, "yes", "no", "not_entailment")


def entities(text):
    for entity in read_entities(text, {"PER": "person", "person": "person"}, SOURCE) or []:
        assert (entity.type, bool(entity.name.strip())) == ("person", True)


def free_text(text):
    assert "" not in (read_text(text, "German"), read_phrase(text))


def query(text):
    assert (query_in(text) or "select").lower().startswith(("select", "with"))


def simplification(text):
    found = sentences_in(text, SOURCE)
    is_trimmed(text, found)
    assert all(sentence and "\n" not in sentence for sentence in found)


def steps(text):
    assert all(step.graph is not None or step.text for step in read_trace(text).steps)


def spelling(text):
    assert "\n" not in readable(text) + evened(text, SOURCE) + evened(SOURCE, text)


def structure(name):
    def check(text):
        normal = STRUCTURES[name].extract(text)
        assert STRUCTURES[name].normalise(normal) == normal
        STRUCTURES[name].describe(normal), STRUCTURES[name].facts(normal)

    check.__name__ = name
    return check


#: Each parser, with what must hold of its result, and texts such as it is given.
PARSERS = {
    chains: [CHAINS, 'entity_1 :root(s1 :arg0(x1 / 猫)) :pro(s2 (x2 / "a b"))\nevent_2 :root(s1 (x3 / 睡-01))'],
    document: [NUMBERED, "sentence#1 x1_阿 x2_花\nCAMR#1 (x9 / cat :name (x1_x2 / name :op1 x1/阿) :poss (x3 / x9))"],
    label: ["It is not yes.\n**Final answer:** not_entailment, because no", "<answer>1</answer>"],
    entities: [
        "**People:**\n- Zoë Reyes\n1. Hague (person)",
        '```json\n{"entities": [{"type": "PER", "text": "Zoë"}]}```',
    ],
    free_text: ['Sure! Here is the translation:\n**German:** "Eulen jagen."\n\nNote: the answer is **owls**.'],
    query: [
        "Answer:\n```sql\nSELECT a, count(*) FROM t AS x -- all\nWHERE b = 'c;' ORDER BY 1;\n```\nWe select the a."
    ],
    simplification: [f"Here is the result:\n1. Dr. Zoë sails. 2. She paid.\n\n{OWL}\nNote: I split the clauses."],
    steps: [f'# Steps\ng = subgraph_at(amr, "o") => {OWL}\nprint(to_english(g)) -> `Zoë sails.`\nOutput: Zoë sails.'],
    spelling: ["`` dr. zoë -LRB- who sails -RRB- did n't pay $ 3 . 50 '' <SEP> it &apos;s 1 @,@ 000 -- &#233; ..."],
    structure("amr"): [f"The graph:\n```\n{OWL}\n```"],
    structure("pst"): [f"The tree: {TREES[0]}"],
    structure("fol"): [f"1. The formula is {FORMULAS[1]}\n{FORMULAS[0]} ∧ ¬∃y (y = Zoë)"],
}
each_parser = pytest.mark.parametrize(("check", "samples"), PARSERS.items(), ids=[check.__name__ for check in PARSERS])


def pieces_of(text):
    return re.findall(r"\w+|\W", text)


def damaged(text, chance):
    """With a few stretches left out, repeated, moved or replaced, as typing and sampling do."""
    pieces = pieces_of(text)
    for _ in range(chance.randint(1, 4)):
        start, other = chance.randint(0, len(pieces)), chance.randint(0, len(pieces))
        end = start + chance.choice([0, 1, 1, 2, 8, 60])
        instead = [[], [chance.choice(ODD)], [chance.choice(ODD)], pieces[start:end] * 2, pieces[other : other + 5]]
        pieces[start:end] = chance.choice(instead)
    return "".join(pieces)


def survives(check, *given):
    try:
        with contextlib.suppress(SrllmError):
            check(*given)
    except Exception as error:
        error.add_note(f"Given {given!r:.1000}")
        raise


@each_parser
@settings(max_examples=25 * TRIALS, derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
@given(data=st.data())
def test_any_text(check, samples, data):
    pieces = st.sampled_from([*dict.fromkeys(pieces_of(" ".join(samples))), *ODD]) | st.text(max_size=3)
    survives(check, "".join(data.draw(st.lists(pieces, max_size=30))))


@each_parser
def test_a_damaged_reply(check, samples):
    for sample in samples:
        check(sample)
    chance = random.Random(0)
    for _ in range(150 * TRIALS):
        survives(check, damaged(chance.choice(samples), chance))


@pytest.mark.parametrize(("check", "text"), [(chains, 'entity_1 :root(s2 (x2 / "a"b))'), (entities, "People: *\xa0*")])
def test_what_a_longer_search_found(check, text):
    survives(check, text)


@each_parser
def test_a_reply_that_loops(check, samples):
    """Nothing is timed, but a pattern that backtracks would take minutes over these."""
    middle = len(samples[0]) // 2
    for unit in (" ", "\n", "*", "(", samples[0][middle : middle + 7]):
        survives(check, samples[0][:middle] + unit * (30_000 // len(unit)) + samples[0][middle:])


def test_a_phrase_that_a_model_repeats_thousands_of_times_is_described():
    assert STRUCTURES["pst"].describe(f"(S {'(NP (NNS owls)) ' * 2000}(VP (VBP hunt)))").count("as subject") == 1


@pytest.mark.parametrize("reader", READERS.values(), ids=READERS)
def test_a_damaged_file(tmp_path, reader):
    for name, text in reader.partners.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    chance, path = random.Random(0), tmp_path / reader.file
    for _ in range(15 * TRIALS):
        text = damaged(chance.choice([reader.clean, *reader.layouts.values()]), chance)
        path.write_bytes(text.encode(chance.choice(["utf-8"] * 8 + ["gb18030", "utf-16-le"])))
        survives(lambda _: reader.read(path), text)


def test_a_damaged_recipe_or_any_override(tmp_path):
    (path := tmp_path / "recipe.yaml").write_text(RECIPE)
    assert load_plan(str(path)).cells
    keys = [*re.findall(r"(?m)^\w+", RECIPE), "seed", "hub", "predict", "data.builder", "data.tasks", "data.parser"]
    keys += [f"data.tasks.0.{key}" for key in ("name", "inputs", "labels", "columns", "files.train", "dataset")]
    keys += ["train.max_steps", "eval.prompting", "eval.prompting.name", "grid.seed", "grid.a.b.seed", "data.tasks.²"]
    for found in ("model=~nobody/x", "model=" + "a" * 300, "output_dir=~nobody", f"data.tasks.{'9' * 5000}=1"):
        survives(load_plan, str(path), [found])
    for pattern in ("~nobody/x", "a**b/*", "a" * 300):
        survives(load_plan, str(path), [f"data.tasks.0.files.train={pattern}"])
    chance = random.Random(0)
    for _ in range(60 * TRIALS):
        survives(load_plan, str(path), [f"{chance.choice(keys)}={chance.choice(VALUES)}"])
    for _ in range(40 * TRIALS):
        path.write_text(text := damaged(RECIPE, chance), encoding="utf-8")
        survives(lambda _: load_plan(str(path)), text)
