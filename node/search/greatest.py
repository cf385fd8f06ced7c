"""Picks the few greatest of many values. Scores often tie, and `np.partition` is slow with ties."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# With fewer values than this for each one that is wanted, a sample saves no time.
_WORTH_SAMPLING = 16


def nth_greatest(values: NDArray[Any], count: int) -> Any:
    """The least of the `count` greatest values. There must be that many."""
    if len(values) >= _WORTH_SAMPLING * count:
        # The greatest of a sample set a floor that few values pass.
        floor = np.partition(values[:: int((len(values) / count) ** 0.5)], -count)[-count]
        if len(values := values[values > floor]) < count:
            return floor
    return np.partition(values, -count)[-count]


def greatest(values: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """The places of the greatest values, best first. Of equal values, the earlier is the better."""
    if not 0 < count < len(values):
        return np.argsort(-values, kind="stable")[:count]
    places = np.flatnonzero(values >= nth_greatest(values, count))
    return places[np.argsort(-values[places], kind="stable")[:count]]
