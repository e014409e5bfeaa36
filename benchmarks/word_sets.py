"""Count matrices for the topic models: public sets, and generated ones."""

import numpy as np
from scipy import sparse

from benchmarks.harness import DATA


def counts(name: str) -> sparse.csr_array:
    return sparse.csr_array(sparse.load_npz(DATA / "words" / f"{name}.npz"))


def tagged(name: str, part: str) -> tuple[sparse.csr_array, np.ndarray]:
    return counts(f"{name}/{part}_X"), counts(f"{name}/{part}_Y").toarray().astype(float)


def generated(n_documents: int, n_tokens: int = 2000) -> tuple[sparse.csr_array, np.ndarray]:
    """2,000 words and 20 tags, three a document on average. Each tag has a topic; 12 more are background."""
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.full(2000, 0.05), 32)
    Y = rng.random((n_documents, 20)) < 0.15
    weights = rng.exponential(size=(n_documents, 32)) * np.hstack([Y, np.full((n_documents, 12), 0.25)])
    weights /= weights.sum(axis=1, keepdims=True)
    blocks = np.array_split(weights, -(-n_documents // 500))
    rows = [sparse.csr_array(rng.multinomial(n_tokens, block @ topics).astype(np.int32)) for block in blocks]
    return sparse.vstack(rows, format="csr"), Y.astype(float)
