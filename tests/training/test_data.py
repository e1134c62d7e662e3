import numpy as np

from srllm.training.data import LengthBuckets

LENGTHS = np.array([30, 200] * 101) + np.arange(202) % 7


def order(epoch):
    sampler = LengthBuckets(LENGTHS, batch_size=8, seed=0)
    sampler.epoch = epoch
    return list(sampler)


def test_each_epoch_has_every_row_once_in_an_order_of_its_own():
    assert sorted(order(0)) == list(range(202))
    assert order(0) == order(0) != order(1)


def test_batches_hold_little_padding_and_long_ones_are_spread_over_the_epoch():
    batches = LENGTHS[order(0)[:200]].reshape(-1, 8)
    assert batches.sum() / (8 * batches.max(axis=1).sum()) > 0.93
    assert 3 <= (batches[:12, 0] > 100).sum() <= 9
