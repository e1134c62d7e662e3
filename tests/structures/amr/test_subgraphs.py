import random

import penman
import pytest
from penman.models.amr import model

from srllm import InputError
from srllm.structures.amr.codec import read_amr, without_mark, write_amr
from srllm.structures.amr.subgraphs import Rules, split_graph
from srllm.structures.graph_files import read_items

GIVE = "(g / give-01 :ARG0 (o / owl) :ARG1 (m / mouse) :ARG2 (c / chick))"
NAME = ':name (n / name :op1 "Tyto")'
HOOT, HUNT = "(h / hoot-01 :ARG0 (w / wren))", "(u / hunt-01 :ARG0 (f / fox))"
EVERY_RULES = [Rules(), Rules(rule3=False), Rules(sigma=0), Rules(sigma=1, min_descendants=4, keep_scope=True)]


def split(graph, **rules):
    return [write_amr(part.tree, one_line=True) for part in split_graph(read_amr(graph), Rules(**rules))]


def test_the_papers_river_gives_its_two_subgraphs():
    flow = '(z1 / flow-01 :ARG1 (z2 / it) :path (z3 / town :name (z4 / name :op1 "Yeovil")))'
    join = '(z5 / join-01 :ARG1 {} :ARG2 (z6 / river :name (z7 / name :op1 "River" :op2 "Parrett")))'
    for rule3 in (True, False):
        assert split(f"(z0 / and :op1 {flow} :op2 {join.format('z2')})", rule3=rule3) == [
            flow,
            join.format("(z2 / it)"),
        ]


def test_rule_1_needs_more_than_sigma_relations_and_spares_the_root():
    graph = f"(s / see-01 :ARG0 (i / i) :ARG1 {GIVE})"
    assert split(graph) == ["(s / see-01 :ARG0 (i / i) :ARG1 (g / give-01))", GIVE]
    assert split(graph, sigma=3) == [graph]
    assert split(GIVE, sigma=0) == [GIVE]


def test_rule_1_counts_no_constants_and_splits_no_entity():
    graph = "(s / see-01 :ARG1 (h / hunt-01 :polarity - :ARG0 (o / owl :mod (a / old) :mod (b / big) :poss (i / i))))"
    assert split(graph, sigma=1) == [graph]


def test_what_stays_of_a_split_predicate_is_still_negated():
    negated = GIVE.replace("give-01", "give-01 :polarity -")
    assert split(f"(s / see-01 :ARG1 {negated})") == ["(s / see-01 :ARG1 (g / give-01 :polarity -))", negated]


def test_rule_2_keeps_names_and_dates_and_drops_arguments_and_clauses():
    owl, date = f"(o / owl {NAME} :ARG0-of (f / fly-01))", "(d / date-entity :year 1999 :weekday (m / monday))"
    hoot = f"(h / hoot-01 :ARG0 {owl} :time {date})"
    graph = f"(a / and :op1 {hoot} :op2 (r / regret-01 :ARG0 o :ARG1 (s / sleep-01 :time d)))"
    assert split(graph, rule3=False)[1] == f"(r / regret-01 :ARG0 (o / owl {NAME}) :ARG1 (s / sleep-01 :time {date}))"
    graph = "(a / and :op1 (s / see-01 :ARG1 (h / hoot-01 :polarity - :ARG0 (o / owl))) :op2 (r / regret-01 :ARG1 h))"
    assert split(graph)[1] == "(r / regret-01 :ARG1 (h / hoot-01 :polarity -))"


def test_rule_3_turns_a_relative_clause_round():
    graph = f"(s / sleep-01 :ARG0 (o / owl {NAME} :ARG0-of~e.3 (h / hunt-01~e.4 :ARG1 (m / mouse))))"
    assert split(graph) == [
        f"(s / sleep-01 :ARG0 (o / owl {NAME}))",
        f"(h / hunt-01~e.4 :ARG0~e.3 (o / owl {NAME}) :ARG1 (m / mouse))",
    ]
    assert split(graph, rule3=False) == split(graph, min_descendants=2) == [graph]
    assert len(split(graph, min_descendants=1)) == 2


@pytest.mark.parametrize("role", [":consist-of", ":prep-on-behalf-of", ":prep-out-of"])
def test_roles_that_only_look_inverse(role):
    graph = f"(n / nest {role} {HOOT})"
    assert split(graph) == [graph]


def test_rule_3_leaves_an_owner_in_place():
    graph = "(s / see-01 :ARG0 (o / owl) :instrument (e / eye :part-of o))"
    assert split(graph) == [graph]


def test_without_rule_3_a_split_relative_clause_takes_its_noun():
    graph = "(o / owl :ARG0-of (g / give-01 :ARG1 (m / mouse) :ARG2 (c / chick) :time (d / dusk)))"
    assert split(graph, rule3=False) == ["(o / owl :ARG0-of (g / give-01))", GIVE[:-1] + " :time (d / dusk))"]


def test_members_come_in_order_each_followed_by_its_parts():
    graph = f"(x / multi-sentence :snt10 {HUNT} :snt2 (a / and :op1 (s / see-01 :ARG1 {GIVE}) :op2 {HOOT}))"
    assert split(graph) == ["(s / see-01 :ARG1 (g / give-01))", GIVE, HOOT, HUNT]


def test_each_member_gets_the_whole_of_a_conjunctions_modifiers():
    shared = " :condition (r / rise-01 :ARG1 (m / moon)) :mode imperative)"
    assert split(f"(a / and :op1 {HOOT} :op2 {HUNT}{shared}") == [HOOT[:-1] + shared, HUNT[:-1] + shared]


@pytest.mark.parametrize(
    "graph",
    [
        f"(a / or :op1 {GIVE} :op2 {HOOT})",
        f"(s / see-01 :ARG1 (a / or :op1 {GIVE} :op2 {HOOT}))",
        f"(a / and :polarity - :op1 {GIVE} :op2 {HOOT})",
        f"(a / and :op1 {GIVE} :op2 {HOOT} :ARG1-of (p / possible-01))",
        f"(p / possible-01 :ARG1 (a / and :op1 {HUNT} :op2 {HOOT}))",
        "(a / and :op1 (o / owl) :op2 (w / wren))",
        f'(a / and :op1 {HOOT} :op2 "etc")',
        "(a / and :op1 (h / hoot-01 :ARG1 a) :op2 (u / hunt-01))",
        "(a / and)",
    ],
)
def test_connectives_that_stay_whole(graph):
    assert split(graph) == [graph]


@pytest.mark.parametrize(
    ("graph", "under"),
    [
        (f"(w / want-01 :ARG1 {GIVE})", "want-01 :ARG1"),
        (f"(s / say-01 :ARG1 (a / and :op1 {GIVE} :op2 {HOOT}))", "say-01 :ARG1"),
        (f"(t / true-01 :polarity - :ARG1 {GIVE})", "true-01 :polarity"),
        (f"(s / sleep-01 :purpose {GIVE})", ":purpose"),
        (f"(s / sleep-01 :condition {GIVE})", "sleep-01 :condition"),
        ("(h / have-03 :polarity - :ARG1 (o / owl :ARG0-of (s / sing-01)))", "have-03 :polarity"),
        ("(s / sing-01 :ARG1-of (p / possible-01))", "sing-01 :ARG1-of"),
        (f"(r / rain-01 :condition-of {HOOT})", "rain-01 :condition-of"),
        (f"(e / eat-01 :purpose-of {HUNT})", "eat-01 :purpose-of"),
        (f"(t / thing :purpose-of {HUNT})", None),
        (f"(x / cause-01 :ARG0 {GIVE})", None),
        (f"(s / sleep-01 :time {GIVE})", None),
        ("(w / want-01 :ARG0 (o / owl :ARG0-of (s / sing-01)))", None),
    ],
)
def test_a_split_that_may_change_the_meaning_is_marked_or_not_made(graph, under):
    assert [part.under for part in split_graph(read_amr(graph), Rules())] == [None, under]
    assert split(graph, keep_scope=True) == ([graph] if under else split(graph))


def test_a_cycle_ends():
    graph = "(a / cause-01 :ARG0 (b / cause-01 :ARG0 a))"
    assert split(graph, sigma=0) == ["(a / cause-01 :ARG0 (b / cause-01))", "(b / cause-01 :ARG0 (a / cause-01))"]


def test_a_chain_of_references_too_deep_to_write_is_refused():
    links = " ".join(f":mod (n{n} / link :mod n{n + 1})" for n in range(600))
    with pytest.raises(InputError, match="levels"):
        split(f"(c / chain {links} :mod (n600 / link))")


def triples(tree):
    graph = penman.interpret(penman.Tree(tree.node), model)
    return {(source, role, without_mark(target)) for source, role, target in graph.triples}


def check_nothing_is_lost_or_invented(tree, rules):
    whole, kept = triples(tree), set()
    for part in split_graph(tree, rules):
        text = write_amr(part.tree)
        assert read_amr(text).node == penman.parse(text).node == part.tree.node
        own = triples(part.tree)
        variables = {variable for variable, _ in part.tree.nodes()}
        assert {triple for triple in whole if triple[0] in variables and triple[1] == ":polarity"} <= own
        assert {target for _, role, target in own if role != ":instance"} & dict(tree.nodes()).keys() <= variables
        kept |= own
    gone = {source for source, role, concept in whole - kept if role == ":instance"}
    assert {concept for source, role, concept in whole if role == ":instance" and source in gone} <= {
        "and",
        "multi-sentence",
    }
    assert all(source in gone for source, _, _ in whole - kept)
    modifiers = {(role, target) for source, role, target in whole if source in gone}
    assert all((role, target) in modifiers for _, role, target in kept - whole)
    assert not any(role == ":polarity" for role, _ in modifiers)


def random_graph(chance):
    size = chance.randint(1, 10)
    concepts = ["and", "and", "or", "multi-sentence", "owl", "want-01", "go-02", "go-02"]
    roles = [":ARG0", ":ARG1", ":ARG0-of", ":ARG1-of", ":op1", ":op2", ":op3", ":time", ":part-of", ":name"]
    nodes = [(f"v{n}", [("/", chance.choice(concepts))]) for n in range(size)]
    for n in range(1, size):
        nodes[chance.randrange(n)][1].append((chance.choice(roles), nodes[n]))
    for _ in range(chance.randint(0, 3)):
        chance.choice(nodes)[1].append(
            chance.choice([(chance.choice(roles), chance.choice(nodes)[0]), (":polarity", "-")])
        )
    return penman.Tree(nodes[0])


@pytest.mark.parametrize("rules", EVERY_RULES)
def test_random_graphs_with_cycles_lose_nothing(rules):
    chance = random.Random(0)
    for _ in range(400):
        check_nothing_is_lost_or_invented(random_graph(chance), rules)


@pytest.mark.slow
@pytest.mark.parametrize("rule3", [True, False])
def test_real_graphs_lose_nothing(shared, rule3):
    files = [*shared.glob("data/amr-little-prince/*.txt"), *shared.glob("data/amr-bio/*.txt")]
    trees = [read_amr(item) for file in files for item in read_items(file)]
    assert len(trees) > 1900
    for tree in trees:
        check_nothing_is_lost_or_invented(tree, Rules(rule3=rule3))
