import numpy as np
import pytest

from weaklabel import _kernels
from weaklabel.crf.bags import aligned_copy, aligned_zeros


@pytest.mark.parametrize(
    ("n", "width", "m"), [(0, 16, 2), (1, 3, 1), (5, 40, 2), (33, 64, 3), (102, 200, 14)]
)
def test_products_agree_with_numpy(instruction_set, n, width, m):
    rng = np.random.default_rng(0)
    rows, weights = aligned_copy(rng.normal(size=(n, width))), aligned_copy(rng.normal(size=(m, width)))
    scores, gradient = np.ones((n, m + 1)), aligned_zeros(m, width)
    _kernels.products.forward(rows, weights, scores[:, 1:])
    np.testing.assert_allclose(scores[:, 1:], 1 + rows @ weights.T, atol=1e-4)
    assert (scores[:, 0] == 1).all()
    _kernels.products.backward(rows, scores[:, 1:], gradient)
    np.testing.assert_allclose(gradient, scores[:, 1:].T @ rows, atol=1e-3)
