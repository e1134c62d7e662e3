import random
import re
from collections import Counter

import penman
import pytest

from srllm.structures.amr.describe import describe_graph
from srllm.structures.amr.frames import Argument, load_frames
from srllm.structures.base import Facts
from srllm.structures.english import NEGATIONS
from srllm.structures.registry import STRUCTURES

AMR = STRUCTURES["amr"]


def test_a_whole_description():
    graph = """(w / want-01 :polarity - :ARG0 (k / keeper :mod (o / old))
        :ARG1 (s / sell-01 :ARG0 k :ARG1 (b / boat :poss k)))"""
    assert AMR.describe(graph) == (
        'The main concept, "want", is negated, and has "old keeper" as agent and "sell" as theme. '
        '"sell" has the same "old keeper" as agent and "boat" as theme. "boat" belongs to the same "old keeper".'
    )


@pytest.mark.parametrize(
    ("edges", "said"),
    [
        (':ARG0 (p / person :wiki "Q1" :name (n / name :op2 "Reyes" :op1 "Ines"))', 'the person "Ines Reyes" as agent'),
        (":ARG2 (h / he)", 'has "he" as argument 2'),
        (":time (d / date-entity :year 2031 :month 5 :day 3 :weekday (s / saturday))", '"Saturday 3 May 2031"'),
        (":time (d / date-entity :century 19)", '"19th century"'),
        (":time (d / date-entity :month 13)", '"month 13"'),
        (":time (b / before :op1 (s / storm))", 'occurs before "storm"'),
        (":time (d / date-entity :month 5 :year 12)", '"May year 12"'),
        (':time (d / date-entity :year 50 :era "BC")', '"50 BC"'),
        (":location (n / near :op1 (o / or :op1 (b / barn) :op2 (t / tree)))", 'is located near "barn" or "tree"'),
        (":duration (t / temporal-quantity :quant 3 :unit (d / day))", 'the time span "3 days" as duration'),
        (":quant (m / more-than :op1 5)", '"more than 5" as quantity'),
        (":extent (p / percentage-entity :value 40)", 'the percentage "40%"'),
        (":ord (o / ordinal-entity :value -2)", '"2nd from last"'),
        (":ARG0 (a / and :op1 (o / owl) :op2 (o2 / owl))", '"owl" #1 and "owl" #2 as agent'),
        (":ARG0 (a / or :op1 (o / owl) :op2 (b / bat))", '"owl" or "bat" as agent'),
        (":ARG0 (a / and :polarity - :op1 (o / owl) :op2 (b / bat))", "The conjunction is negated, and joins"),
        (":location (a / amr-unknown)", "the unknown (where?) as place"),
        (":polarity (a / amr-unknown)", "is asked as a yes-no question"),
        (":mode imperative :polite +", "is a command or request, and is polite"),
        (":ARG1-of (c / cause-01 :ARG0 (s / storm))", 'is caused by "storm"'),
        (":ARG0-of (c / cause-01 :ARG1 (s / storm))", 'causes "storm"'),
        (":ARG1-of (c / cause-01 :polarity - :ARG0 (s / storm))", 'is the result of "cause", which is negated'),
        (":ARG1-of (b / be-located-at-91 :ARG2 (q / quay))", 'has "quay" as place'),
        (":ARG1-of (h / have-polarity-91 :ARG2 -)", "marks its theme as negated"),
        (":ARG0 (p / person :ARG0-of (h / have-rel-role-91 :ARG1 (i / i) :ARG2 (a / aunt)))", '"my aunt" as'),
        (":ARG0 (p / person :ARG0-of (h / have-rel-role-91 :ARG1 (k / king) :ARG2 (a / aunt)))", '"aunt" of "king"'),
        (":ARG1 (g / go-02 :ARG4 (a / amr-unknown))", "the unknown (where to?) as destination"),
        (":ARG1 (g / give-01 :ARG2 (h / he))", '"he" as recipient'),
        (":ARG1-of (c / cause-01 :ARG0 (a / amr-unknown))", "the unknown (why?)"),
        (":ARG1 (b / byline-91 :ARG0 (g / gazette) :ARG1 (c / clerk))", '"gazette" as publisher and "clerk" as author'),
        (":ARG1 (b / boat :ARG1-of (r / red-02))", '"boat" is "red".'),
        (":ARG1-of (s / slow-05 :polarity -)", 'is the theme of "slow", which is negated'),
        (":ARG1-of (s / slow-01)", 'is the theme of "slow".'),
        (":consist-of (s / step)", 'consists of "step"'),
        (":consist-of-of (s / step)", 'makes up "step"'),
        (":prep-on-behalf-of (c / crew)", 'is linked by "on behalf of" to "crew"'),
        (":purpose-of (t / trip)", 'is the purpose of "trip"'),
        (":made-up-role (t / trip)", 'has "trip" as made up role'),
    ],
)
def test_wording(edges, said):
    assert said in AMR.describe(f"(x / sail-01 {edges})")


def test_a_relative_keeps_its_modifier_and_its_pronoun_stays_where_it_has_another_role():
    tie = "(p / person :ARG0-of (h / have-rel-role-91 :ARG1 s :ARG2 (f / friend :mod (o / old))))"
    said = AMR.describe(f"(v / visit-01 :ARG0 (s / she) :ARG1 {tie})")
    assert said == 'The main concept, "visit", has "she" as agent and "her old friend" as theme.'


def test_a_possessive_is_not_used_where_it_could_mean_two_people():
    tie = "(p / person :ARG0-of (r / have-rel-role-91 :ARG1 (h2 / he) :ARG2 (f / friend)))"
    assert 'is the "friend" of "he" #2' in AMR.describe(f"(v / visit-01 :ARG0 (h / he) :ARG1 {tie})")


@pytest.mark.parametrize(
    ("description", "function", "said"),
    [
        ("Harbour, if separate from arg1", "LOC", 'has "quay" as harbour'),
        ("moored where? the berth (rare)", "LOC", 'has "quay" as berth'),
        ("tied to", "GOL", 'has "quay" as thing tied to'),
        ("benefactive", "GOL", 'has "quay" as beneficiary'),
        ("side of arg1", "PPT", 'has "quay" as side'),
        ("not moored to what?", "GOL", 'has "quay" as goal'),
        ("{}", "VSP", 'has "quay" as argument 2'),
    ],
)
def test_propbank_names_an_argument(description, function, said):
    frames = {"moor-01": {"arg2": Argument(description, function)}}
    assert said in describe_graph(penman.parse("(m / moor-01 :ARG2 (q / quay))"), frames)[0]


def test_with_propbank_few_descriptions_number_an_argument(shared):
    frames = load_frames(shared / "data/propbank/propbank-frames.tar.gz")
    files = (shared / "data/amr-little-prince").glob("amr-*.txt")
    said = [describe_graph(penman.parse(entry.text), frames)[0] for file in files for entry in AMR.read(file)]
    assert len(said) == 1419
    assert sum(bool(re.search(r"argument \d", text)) for text in said) < 0.02 * len(said)


def test_each_role_and_its_inverse_is_worded_differently():
    roles = [
        "ARG0",
        "ARG1",
        "ARG2",
        "ARG5",
        "accompanier",
        "age",
        "beneficiary",
        "compared-to",
        "concession",
        "condition",
        "consist-of",
        "degree",
        "destination",
        "direction",
        "domain",
        "duration",
        "example",
        "extent",
        "frequency",
        "instrument",
        "li",
        "location",
        "manner",
        "medium",
        "mod",
        "ord",
        "part",
        "path",
        "poss",
        "purpose",
        "quant",
        "range",
        "scale",
        "source",
        "subevent",
        "time",
        "topic",
        "unit",
        "value",
        "calendar",
        "dayperiod",
        "timezone",
        "year2",
        "prep-against",
        "conj-as-if",
    ]
    said = {AMR.describe(f"(x / sail-01 :{role}{end} (y / tow-01))") for role in roles for end in ("", "-of")}
    assert len(said) == 2 * len(roles)
    assert not [text for text in said if re.search(r"ARG|:|-of|\b(poss|quant|mod|ord|li|prep|conj)\b", text)]


def test_sentences_of_one_graph_share_their_things():
    graph = "(m / multi-sentence :snt1 (s / sink-01 :ARG1 (b / boat)) :snt2 (r / rust-01 :ARG1 b))"
    assert AMR.describe(graph).endswith('The main concept of sentence 2, "rust", has the same "boat" as theme.')


def test_a_sentence_may_be_a_bare_conjunction():
    graph = "(m / multi-sentence :snt1 (a / and :op1 (w / wind) :op2 (r / rain)))"
    assert AMR.describe(graph) == 'The main concept of sentence 1 is a conjunction that joins "wind" and "rain".'


def test_facts():
    graph = """(b / buy-01 :polarity - :ARG0 (p / person :name (n / name :op1 "Ines" :op2 "Reyes"))
        :ARG1 (o / oar :quant 4) :time (d / date-entity :month 5 :year 2031))"""
    facts = AMR.facts(graph)
    assert Facts(facts.names, tuple(sorted(facts.numbers)), facts.negations) == Facts(
        ("Ines Reyes", "May"), ("2031", "4"), 1
    )


def test_a_negative_concept_is_a_fact():
    assert AMR.facts("(s / see-01 :ARG0 (o / owl :mod (n / no)) :ARG1 (n2 / nothing) :time (n3 / noon))").negations == 2


def test_the_deepest_graph_that_is_read_is_described():
    graph = "".join(f"(v{at} / tow-01 :ARG1 " for at in range(199)) + "(b / boat" + ")" * 200
    assert '"tow" #199' in AMR.describe(graph)
    assert AMR.normalise(graph) == graph


# AMR's own concepts are paraphrased. Each pattern is what must then be found.
PARAPHRASES = {
    "amr-unknown": "unknown|question",
    "and": " and |conjunction",
    "be-located-at-91": "location|place",
    "be-temporally-at-91": "time",
    "cause-01": "caus",
    "date-entity": 'date|"',
    "have-concession-91": "concession|despite|prevent",
    "have-org-role-91": "role",
    "have-rel-role-91": "relationship| of |someone's|\"(my|your|his|her|its|our|their) ",
    "include-91": "inclu|among",
    "instead-of-91": "instead of|substitution",
    "multi-sentence": "sentence",
    "name": '"',
    "or": " or |disjunction",
    "rate-entity-91": "rate",
    "temporal-quantity": "time span",
}
POSSESSIVES = {"i": "my", "you": "your", "he": "his", "she": "her", "it": "its", "we": "our", "they": "their"}


def losses(graph):
    """What the description of a graph lacks, going by penman's own reading of it."""
    text = AMR.describe(graph).lower()
    triples = set(penman.decode(graph).triples)
    variables = {source for source, _, _ in triples}
    concepts = Counter(target for _, role, target in triples if role == ":instance")
    lost = []
    if "have-rel-role-91" in concepts:
        for pronoun, possessive in POSSESSIVES.items():
            text = text.replace(f'"{possessive} ', f'"{possessive} person of {pronoun} ')
    for concept, count in concepts.items():
        stem = re.sub(r"^have-(?=.*-91)|(?<=.)-(\d\d|entity|quantity)$", "", concept).lower()
        pattern = PARAPHRASES.get(concept) or r"(?<!\w)" + "[- ]".join(map(re.escape, stem.split("-")))
        if len(re.findall(pattern, text)) < (1 if concept in PARAPHRASES else count):
            lost.append(concept)
    for _, role, target in triples:
        is_spelt = role not in (":instance", ":wiki", ":polarity", ":mode", ":polite", ":month")
        target = "last" if (role, target.strip('"')) == (":value", "-1") else target
        if is_spelt and target not in variables and target != "-" and target.strip('"').lower() not in text:
            lost.append(target)
    negated = {source for source, role, target in triples if role in (":polarity", ":ARG2") and target == "-"}
    facts = AMR.facts(graph)
    negative = sum(count * len(NEGATIONS.intersection(concept.split("-"))) for concept, count in concepts.items())
    if not len(negated) == text.count(" negated") == facts.negations - negative:
        lost.append("a negation")
    return lost + [fact for fact in facts.names + facts.numbers if fact.lower() not in text]


def test_random_graphs_lose_nothing():
    chance = random.Random(0)
    roles = [
        "ARG0",
        "ARG1",
        "ARG2",
        "ARG0-of",
        "ARG1-of",
        "ARG2-of",
        "op1",
        "op2",
        "mod",
        "degree",
        "time",
        "location",
        "quant",
        "unit",
        "name",
        "value",
    ]
    special = [
        "and",
        "or",
        "name",
        "before",
        "cause-01",
        "contrast-01",
        "possible-01",
        "include-91",
        "date-entity",
        "mass-quantity",
    ]

    def node(variables, depth):
        variable = f"v{len(variables)}"
        variables.append(variable)
        concept = chance.choice([f"word{variable}z", f"verb{variable}z-01", chance.choice(special)])
        edges = [":polarity -"] * (chance.random() < 0.2)
        for role in chance.sample(roles, chance.randint(0, 3) if depth < 3 else 0):
            constant = [] if role.endswith("-of") else [str(chance.randrange(1000, 9999))]
            target = chance.choice([None, None, None, chance.choice(variables), *constant])
            edges.append(f":{role} {target or node(variables, depth + 1)}")
        return f"({variable} / {concept} {' '.join(edges)})"

    graphs = [node([], 0) for _ in range(1000)]
    assert {graph: lost for graph in graphs if (lost := losses(graph))} == {}


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("amr-little-prince/amr-bank-struct-v1.6-training.txt", 1274),
        ("amr-little-prince/amr-bank-struct-v1.6-dev.txt", 145),
        ("amr-bio/amr-release-dev-bio.txt", 500),
    ],
)
def test_the_corpora_lose_no_concept_constant_or_negation(shared, name, count):
    entries = list(AMR.read(shared / "data" / name))
    assert len(entries) == count
    assert {entry.id: lost for entry in entries if (lost := losses(entry.text))} == {}


def test_aligned_graphs_lose_nothing_either(shared):
    entries = list(AMR.read(shared / "data/amr-bio/alignment-release-dev-bio.txt"))
    assert len(entries) == 500
    for entry in entries:
        unmarked = re.sub(r"~e\.[\d,]+", "", entry.text)
        assert AMR.describe(entry.text) == AMR.describe(unmarked)
        assert losses(unmarked) == []
