import random
import re
from pathlib import Path

import pytest

from srllm.jobs.simplify.guard import faults
from srllm.jobs.simplify.splitting.clauses import Clause, Word
from srllm.jobs.simplify.splitting.reading import _mend_second_subject
from srllm.jobs.simplify.splitting.splitter import MAX_WORDS, Splitter, by_syntax
from srllm.structures.english import readable
from tests.support.cards import ROOT

pytest.importorskip("en_core_web_sm")

PAGE = (ROOT / "docs/reference/splitting.md").read_text("utf-8")
ROWS = re.findall(r"^\| (.*\.) \| (.*\.) \|$", PAGE, re.MULTILINE)
CUTS = [pair.splitlines() for pair in Path(__file__).with_name("cuts.txt").read_text("utf-8").split("\n\n")]
MISPARSED = [("Ida", "NNP"), ("left", "VBD"), ("and", "CC"), (",", ","), ("has", "VBZ"), ("release", "NN")]


def split(*texts):
    return [" ".join(sentences) for sentences in Splitter().split(texts, [by_syntax] * len(texts))]


@pytest.mark.parametrize(("source", "short"), [*ROWS, *CUTS])
def test_each_rule_words_its_cut(source, short):
    assert split(source) == [short]


@pytest.mark.parametrize(
    "source",
    [
        "If the river freezes, the children will skate to the island and build a fire.",
        "She did not leave and shut the door.",
        "He also works as a clerk to Sheikh Ahmed bin Said Al Harthy, the mayor of Sur.",
        "He said that Tom left and Mary stayed.",
        "He can swim to the island or he can take the ferry.",
        "Few students passed the exam and got a job.",
        "Students who fail the exam in June must sit it again in September.",
        "It is not true that the mayor resigned and the council was dissolved.",
        "She denied that Tom, who is a doctor, took the money.",
        "The police believe the suspect fled the country and is hiding in Spain.",
        "The mill will close and the town will shrink if the river dries up.",
        "Had it rained, the match would have stopped and we would have left.",
        "She did not leave because she was angry.",
        '"You shall have the mill tomorrow," the owner answered at last.',
        "After reading the report, the plan was dropped.",
        "Based on this advice, the council closed the bridge.",
        "She is the coach of a team that plays in the second division.",
        "She was both the unpaid coach and a player for the county team.",
        "The choir gets most of its money from the council, which paid for the new organ.",
        "This is the list of Welsh towns that have hosted the summer festival.",
        "She denied the rumour, suggesting that a rival had started it.",
        "He was signed by Wrexham in the summer of 1990, reuniting him with his brother.",
        "The play was written by Ida Rees and Huw Price, who later founded a theatre.",
        "The first season of the long-running farm drama premiered on 3 May 1990.",
        "Anna Berg, the daughter of Karl Berg, who died in 1990, runs the farm.",
        "Few of the students, who were tired, passed the exam.",
        "Ida met the brother of the mayor, who had resigned in May.",
        "The revolt was crushed and the song banned.",
        "Although his farm was failing, Rees decided to buy a second tractor.",
        "The old mill is said to have burnt to the ground on the night of 3 May 1890.",
        "They only sold the mill because the river had moved.",
        "The office collects, sorts, and prints reports from every farm.",
        "When the dog was happy, he carried a blanket around the yard.",
        "Games that are stopped by rain are played again on the next dry Sunday.",
        "There are even some old farms that are still worked with horses and carts.",
        "Ida Rees, commonly known as Nan, (born 3 May 1950) is a singer.",
        "The trust has raised a total of nine million pounds for the school since 1992.",
        "Rees hopes to save the mill by opening a shop in it, thus bringing visitors to the town.",
        "The cave was first found when a sheep fell through its roof.",
        "The Soviet Union (30 December 1922 – 26 December 1991) was a federal state.",
        "Queen Victoria (1837 – 1901) was a British monarch.",
        "He sold the mill, and his brother, who had no money, left.",
        "She rarely visited her old mother during the long years of the war.",
        "He was wrongly believed to have died in the Battle of Loos in 1915.",
        "Tarn is not a board game that was invented by a Welsh teacher.",
        "She thinks Capel is a small village in the far north of Powys.",
        "Rees is the only poet who has won the county prize three times.",
        "The company refused to sell the old mill to the council in 1990.",
        "The road connects the old town of Hay and the new port of Usk.",
        "The family moved to the Powys district of Wales in the spring.",
        "In 1982 she moved to the town of Hay, and in 1995 to Usk.",
        "He is the lead guitarist and songwriter of the band Slate.",
        "The museum moved into a new building located in the park in 1976.",
        "The senator has an office near the river in Washington, D.C.",
        "The town has old inns, the Crown, the Bell and the Swan.",
        "When the tank is empty, the pump stops and a warning appears on the display.",
        "A mammal is an animal that feeds its young with milk.",
        "Norse sailors probably visited the small island during the eleventh century.",
        "She later joined the band as a bassist and keyboard player.",
        "He wants to buy a car and drive to Rome.",
        "Did she come early and did he go home?",
        "She bought a kettle, a lamp, a rug and a chair.",
        "我们明天去北京, 他们 留在 上海 and 好。",
        "a b c d , , , ; ; and and",
        "The owl woke and the vole ran" + " very" * MAX_WORDS + " fast.",
    ],
)
def test_what_is_not_asserted_or_not_understood_stays_whole(source):
    assert split(source) == [source]


def test_the_manual_s_table_was_found():
    assert len(ROWS) == 3


@pytest.mark.parametrize(
    ("source", "short"),
    [
        ("Rees was born in Hay and raised in Usk.", "Rees was born in Hay. Rees was raised in Usk."),
        ("Rees was born in Hay and moved to Usk.", "Rees was born in Hay. Rees moved to Usk."),
        ("A stranger opened the gate and fed the horses.", "A stranger opened the gate. The stranger fed the horses."),
        ("The pumps can lift water and drive a wheel.", "The pumps can lift water. They can drive a wheel."),
        ("The mill (see map) closed, and the town shrank.", "The mill (see map) closed. The town shrank."),
        ("She moved to the U.S., and he stayed in Wales.", "She moved to the U.S. He stayed in Wales."),
        ("Tyto, who hunts mice, woke and hooted at dusk.", "Tyto hunts mice. Tyto woke and hooted at dusk."),
        (
            "It rained all day. The mill closed, and the town shrank.",
            "It rained all day. The mill closed. The town shrank.",
        ),
    ],
)
def test_voice_articles_and_marks_come_out_right(source, short):
    assert split(source) == [short]


def test_real_sentences_keep_their_facts_and_jumbled_ones_do_no_harm(shared):
    lines = (shared / "data/wikisplit/test.tsv").read_text("utf-8").splitlines()[::10]
    sources = [readable(line.split("\t")[0]) for line in lines]
    changed = [(old, new) for old, new in zip(sources, split(*sources), strict=True) if old != new]
    assert len(changed) > 50 and not [new for old, new in changed if faults(old, [new])]
    jumbled = [" ".join(random.Random(0).sample(words, len(words))) for words in map(str.split, sources)]
    assert all(split(*jumbled))


def test_a_noun_that_is_parsed_as_a_second_verb_does_not_become_its_own_subject():
    words = [Word(text, tag=tag, position=at) for at, (text, tag) in enumerate(MISPARSED)]
    ida, left, link, comma, has, release = words
    for word, relation, head in [
        (ida, "nsubj", left),
        (link, "cc", left),
        (comma, "punct", release),
        (has, "aux", release),
        (release, "conj", left),
    ]:
        word.relation, word.head = relation, head
    _mend_second_subject(Clause(words, left))
    assert release.head is left


def test_a_reign_s_abbreviation_ends_no_sentence():
    text = "Henry VIII (r. 1509–1547) was a king."
    assert Splitter().split([text], [by_syntax]) == [[text]]
