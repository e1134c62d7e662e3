import itertools

import numpy as np
import pytest
import torch
import transformers

from srllm.parsing.encoder.decoding import predict_layouts, spanning_tree
from srllm.parsing.encoder.layout import NOTATIONS, lay_out
from srllm.parsing.encoder.network import EncoderParser
from srllm.parsing.encoder.tensors import tokenise_words
from srllm.parsing.encoder.vocabulary import Vocabulary
from srllm.structures.amr.codec import check_amr, read_amr
from srllm.structures.camr.checks import check_camr, learn_lexicon
from srllm.structures.camr.reader import read_camr
from tests.parsing.encoder.test_layout import CHINESE, ENGLISH
from tests.support.tiny import save_tiny_encoder


def is_tree(parents):
    ends = list(range(len(parents)))
    for _ in parents:
        ends = [parents[node] for node in ends]
    return len(set(ends)) == 1


@pytest.mark.parametrize("seed", range(30))
def test_the_spanning_tree_is_the_best_with_one_root(seed):
    size = 1 + seed % 5
    scores = np.random.default_rng(seed).normal(size=(size, size))
    trees = filter(is_tree, itertools.product(range(size), repeat=size))
    assert spanning_tree(scores) == list(max(trees, key=lambda parents: scores[range(size), parents].sum()))


def random_parses(folder, task, corpus, texts, seed):
    """What a network with wild weights makes of the texts."""
    notation = NOTATIONS[task]
    vocabulary = Vocabulary.learn(notation, list(map(lay_out, notation.read(list(corpus), list(corpus.values())))))
    config = transformers.AutoConfig.from_pretrained(save_tiny_encoder(folder))
    config.graph_parser = {"task": task, "vocabulary": vocabulary.record}
    torch.manual_seed(seed)
    network, tokenizer = (
        EncoderParser(config).eval().requires_grad_(False),
        transformers.AutoTokenizer.from_pretrained(folder),
    )
    for weights in network.parameters():
        weights.normal_(std=0.05 * (1 + seed) ** 2)
    sentences = [notation.words(text) for text in texts]
    layouts = predict_layouts(network, sentences, tokenise_words(tokenizer, sentences), tokenizer.pad_token_id)
    return [(notation.write(layout.graph()), words) for layout, words in zip(layouts, sentences, strict=True)]


@pytest.mark.parametrize("seed", range(4))
def test_any_weights_give_valid_connected_and_grounded_chinese_graphs(tmp_path, seed):
    texts = [*CHINESE, "。", '( x1 " : / ) </s>', "x1_猫 x3_跑", "三百 万 只 蚂蚁 搬家"]
    lexicon = learn_lexicon(read_camr(graph, text.split()) for text, graph in CHINESE.items())
    for text, words in random_parses(tmp_path, "parse_camr", CHINESE, texts, seed):
        assert not check_camr(read_camr(text, words), lexicon).findings, text


@pytest.mark.parametrize("seed", range(4))
def test_any_weights_give_valid_english_graphs(tmp_path, seed):
    texts = [*ENGLISH, "?", 'a ( b / "c" ) :d ~e.1 \\ <s>', "7", "고양이가 잔다"]
    for text, _ in random_parses(tmp_path, "parse_amr", ENGLISH, texts, seed):
        assert not check_amr(read_amr(text)).findings, text
