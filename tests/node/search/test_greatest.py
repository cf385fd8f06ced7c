"""The quick ways to find the greatest values give what a sort gives."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivenode.node.search.greatest import greatest, nth_greatest


@given(st.integers(1, 5_000), st.integers(1, 60), st.sampled_from([1, 3, 50, 10**6]), st.integers(0, 999))
def test_they_agree_with_a_sort_however_many_values_tie(size, count, distinct, seed):
    values = np.random.default_rng(seed).integers(distinct, size=size)
    order = np.argsort(-values, kind="stable")
    assert greatest(values.astype(float), count).tolist() == order[:count].tolist()
    count = min(count, size)
    assert nth_greatest(values.astype(np.uint32), count) == values[order[count - 1]]


@pytest.mark.parametrize("size", [0, 5, 200, 201, 900, 50_000])
def test_greatest_is_the_start_of_a_stable_sort(size):
    values = np.random.default_rng(size).integers(0, 300, size).astype(np.float64)
    assert greatest(values, 200).tolist() == np.argsort(-values, kind="stable")[:200].tolist()
