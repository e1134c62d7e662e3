import itertools

import pytest

from srllm.parsing.segmentation import Segmenter, learn_segmenter, load_segmenter, save_segmenter
from srllm.structures.graph_files import read_items


def test_the_corpus_decides_where_it_disagrees_with_jieba(tmp_path):
    corpus = [["我", "有", "一", "个", noun] for noun in ("朋友", "苹果", "问题", "杯子")]
    save_segmenter(learn_segmenter(corpus), tmp_path / "segmenter.json")
    assert Segmenter().words(["她有一个妹妹"]) == ("她", "有", "一个", "妹妹")
    assert load_segmenter(tmp_path / "segmenter.json").words(["她有一个妹妹"]) == ("她", "有", "一", "个", "妹妹")


@pytest.mark.parametrize(
    "text",
    [
        "小猫 在 窗台上 睡觉。",
        "中华人民共和国 万岁",
        "三亿二千六百万零七十一 颗",
        "北京天安门 B612 小行星",
        "owls hunt",
    ],
)
def test_text_that_is_split_keeps_its_words(text):
    assert Segmenter().words(text.split()) == tuple(text.split())


def test_running_text_keeps_its_spaces_and_its_latin_words():
    words = Segmenter().words("我用 Python 3.11 写程序，它在2024年运行。".split())  # noqa: SIM905
    assert {"Python", "3.11", "2024", "程序", "，"} <= set(words)


@pytest.mark.parametrize("text", ["小猫在窗台上睡觉 。", "第一章 小猫在窗台上睡觉。", "小猫在 窗台上睡觉。"])
def test_a_stray_space_does_not_stop_the_splitting(text):
    assert "睡觉" in Segmenter().sentences([text.split()])[0]


def test_a_clock_time_is_one_word():
    assert "10:30" in Segmenter().words(["会议在10:30开始。"])


def test_among_split_sentences_a_short_one_is_one_word_and_a_long_one_is_split():
    split = [("猫", "跑"), ("狗", "叫")]
    found = Segmenter().sentences([*split, ("我爱你",), ("小猫在窗台上睡觉",)])
    assert found[:3] == [*split, ("我爱你",)] and len(found[3]) > 3
    assert len(Segmenter().sentences([("我爱你们",)])[0]) > 1


def test_word_f1_on_a_real_corpus(shared):
    train, dev = (
        [item.tokens for item in read_items(shared / f"data/camr-little-prince/blj_{split}.txt")]
        for split in ("train", "dev")
    )

    def spans(words):
        return set(itertools.pairwise([0, *itertools.accumulate(map(len, words))]))

    found = learn_segmenter(train).sentences([["".join(words)] for words in dev])
    pairs = [(spans(ours), spans(theirs)) for ours, theirs in zip(found, dev, strict=True)]
    assert 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs) >= 0.92


def test_a_space_after_a_comma_does_not_stop_the_splitting():
    assert Segmenter().words(["你好，", "我是老师。"]) == ("你好", "，", "我", "是", "老师", "。")
