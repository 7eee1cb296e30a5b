"""Connected components, on arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def components(
    count: int, left: NDArray[np.integer[Any]], right: NDArray[np.integer[Any]]
) -> NDArray[np.uint32]:
    """For each of `count` rows, the lowest row that the edges connect it to."""
    labels = np.arange(count, dtype=np.uint32)
    while len(left):
        low, high = np.minimum(left, right).astype(np.uint32), np.maximum(left, right)
        np.minimum.at(labels, high, low)
        # Each jump halves every path, so a long chain takes few rounds.
        while not np.array_equal(jumped := labels[labels], labels):
            labels = jumped
        left, right = labels[low], labels[high]
        apart = left != right
        left, right = left[apart], right[apart]
    return labels
