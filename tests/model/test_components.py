import numpy as np
import pytest

from semhub.model.components import components


@pytest.mark.parametrize("seed", range(5))
def test_each_row_gets_the_lowest_row_that_it_is_connected_to(seed):
    left, right = np.random.default_rng(seed).integers(0, 200, (2, 130))
    groups = [{row} for row in range(200)]
    for one, other in zip(left, right, strict=True):
        for row in (joined := groups[one] | groups[other]):
            groups[row] = joined
    assert components(200, left, right).tolist() == [min(group) for group in groups]


def test_a_long_shuffled_chain_is_one_component():
    rows = np.random.default_rng(0).permutation(100_000)
    assert not components(len(rows), rows[1:], rows[:-1]).any()
