import zlib

import numpy as np
import pytest

from affectboard_scoring.resampling.draws import Draws


def test_the_weights_are_fixed_for_good():
    assert next(Draws("high/test", 8).blocks())[0].tolist() == [3, 1, 1, 0, 1, 2, 0, 0]


def test_draws_that_are_too_large_to_keep_are_the_same(monkeypatch):
    (kept,) = Draws("test", 300).batches()
    monkeypatch.setattr("affectboard_scoring.resampling.draws._MOST_KEPT_CELLS", 21_000)
    draws = Draws("test", 300)
    assert len(list(draws.batches())) == 15
    assert np.array_equal(np.concatenate(list(draws.blocks())), kept)
    assert (kept.sum(axis=1) == 300).all()


@pytest.mark.parametrize("groups", [1, 2, 3, 64, 65, 563, 4097])
def test_the_draws_are_those_of_numpy_s_randint(groups):
    drawn = np.random.RandomState(zlib.crc32(b"test")).randint(groups, size=(1000, groups))
    expected = [np.bincount(row, minlength=groups) for row in drawn]
    assert np.array_equal(np.concatenate(list(Draws("test", groups).batches())), expected)
