"""Small made-up documents with their chains."""

from dataclasses import replace

from srllm.jobs.coref.windows import ByteCounter, PromptLayout, WindowSettings
from srllm.structures.coref.chains import read_chains
from srllm.structures.coref.files import read_linear_document

STORY = """\
# ::doc p0007
# ::snt 阿 花 在 院子 醒 了
(x5 / 醒-01
    :arg0() (x9 / animal :name() (x1_x2 / name :op1 x1/阿 :op2 x2/花 ))
    :location(x3/在) (x4 / 院子))

# ::snt 它 想 吃 鱼
(x2 / 想-02 :arg0() (x1 / 它) :arg1() (x3 / 吃-01 :arg0() (x8 / x1) :arg1() (x4 / 鱼)))

# ::snt 阿花 叫
(x2 / 叫-01 :arg0() (x5 / animal :name() (x1 / name :op1 x1/阿花 )))
"""
STORY_CHAINS = """\
p0007_r1_entity
\t:root()  s1_:arg0_x9 / animal（阿花）
\t:pro()  s2_:arg0_x1 / 它
\t:zero()  s2_:arg0_x8 / x1
\t:homo()  s3_:arg0_x5 / animal
"""
UMR = """\
################
# :: snt1
Index: 1 2
Words: 阿花   醒

# sentence level graph:
(s1x / 醒-01
    :ARG0 (s1a / animal :name (s1n / name :op1 "阿花"))
    :aspect performance)

# alignment:
s1x: 2-2

# document level annotation:
(s1s0 / sentence)

################
# :: snt2
Words: 它 醒 得 早

# sentence level graph:
(s2x / 醒-01 :ARG0 (s2t / thing :refer-person 3rd) :manner (s2x2 / 早))

# document level annotation:
(s2s0 / sentence
    :coref ((s1a :same-entity s2t) (s2x :same-event s1x) (s1a :subset-of s2x2)))

################
# :: snt3
Words: 猫 叫

# sentence level graph:
(s3x / 叫-01 :ARG0 (s3x2 / 猫))

# document level annotation:
(s3s0 / sentence :coref ((s2t :same-entity s3x2)))
"""


def save(folder, name, text):
    (file := folder / name).write_text(text, encoding="utf-8")
    return str(file)


def noun(number):
    return chr(0x4E00 + number)


def parade(length, subjects=(), name="parade"):
    """In each sentence something runs. ``subjects`` gives a noun its sentences, which make one chain."""
    words = {number: word for word, numbers in dict(subjects).items() for number in numbers}
    lines = [
        f"sentence#{at} x1_{word} x2_跑\nCAMR#{at} (x2 / run-01 :arg0(x1 / {word}))"
        for at in range(1, length + 1)
        for word in [words.get(at, noun(at))]
    ]
    chains = [
        f"entity_1 :root(s{first} :arg0(x1 / {word}))" + "".join(f" :homo(s{at} :arg0(x1 / {word}))" for at in rest)
        for word, (first, *rest) in dict(subjects).items()
    ]
    return replace(read_linear_document("\n".join(lines), name), chains=tuple(read_chains("\n".join(chains)).chains))


def layout(**settings):
    """A sentence of a parade takes about 60 bytes."""
    return PromptLayout(WindowSettings(**settings), ByteCounter(), "Link.", ["homo", "pro", "zero"])


def marks(chains):
    return [[(one.label, one.sentence, one.variable) for one in chain.mentions] for chain in chains]
