import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import additive_chi2_kernel

from weaklabel.topics.svm import _chi_squared, _histograms


def test_the_sparse_chi_squared_distance_is_the_dense_one():
    counts = np.random.default_rng(0).poisson(0.4, (20, 50))
    counts[3] = 0
    shares = _histograms(counts := sparse.csr_array(counts))
    np.testing.assert_allclose(_chi_squared(counts, shares), -additive_chi2_kernel(shares), atol=1e-5)
