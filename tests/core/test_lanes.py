import jax
import numpy as np
import pytest

from prism_jax.core import lanes

LENGTHS = [1, 5, 17, 65, 523]


@pytest.mark.parametrize("n", LENGTHS)
def test_sums_agree_with_numpy(n):
    x = np.random.default_rng(n).integers(-9, 9, (n, 16), np.int32)
    np.testing.assert_array_equal(jax.jit(lanes.total)(x), x.sum(0))
    np.testing.assert_array_equal(jax.jit(lanes.sums_before)(x), x.cumsum(0) - x)


@pytest.mark.parametrize("n", LENGTHS)
def test_locate_is_a_search_of_the_running_sum(n):
    rng = np.random.default_rng(n)
    weights = rng.integers(0, 3, (n, 500)).astype(np.float32)  # Zeros, and points on the edges.
    point = rng.integers(0, weights.sum(0) + 2).astype(np.float32)
    row, _ = jax.jit(lanes.locate)(weights, point)
    np.testing.assert_array_equal(np.minimum(row, n), (weights.cumsum(0) <= point).sum(0))


@pytest.mark.parametrize(("n", "k"), [(1, 1), (17, 5), (65, 1), (128, 128), (200, 70)])
def test_set_rows_lists_a_masks_entries(n, k):
    mask = np.random.default_rng(n).random((n, 300)).argsort(0) < k
    rows = jax.jit(lanes.set_rows, static_argnums=1)(np.int32(mask.cumsum(0) - mask), k)
    np.testing.assert_array_equal(rows.T, mask.T.nonzero()[1].reshape(300, k))
