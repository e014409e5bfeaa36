"""Self-paced training on noisy bag labels

Of the training bags, 15% are a clean seed and the rest are the pool. For each label, 30% of the pool's
positives trade labels with as many negatives. The baseline trains on the seed and the whole pool. Both use
default settings and are scored on held-out bags with true labels, over five folds: by mAP on the four
multi-label sets, and by AUC on the five binary ones.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold

from benchmarks.bag_sets import BINARY, MULTI_LABEL, load
from benchmarks.harness import Figure
from benchmarks.planted import seed_and_pool
from weaklabel.crf import ActionRoleCRF, select_labels


def results(name: str, wrong: float = 0.3, seed_share: float = 0.15, shuffle: int = 100) -> np.ndarray:
    """The scores of the whole pool, of the same with self-paced bag weights, and of self-paced training."""
    bags, Y, _ = load(name)
    rng, crf, scores = np.random.default_rng(shuffle), ActionRoleCRF(random_state=0), []
    for train, test in KFold(5, shuffle=True, random_state=shuffle).split(Y):
        seed, pool = seed_and_pool(Y[train], rng, seed_share, wrong)
        whole, selection = np.fmax(seed, pool), select_labels(crf, bags[train], seed, pool)
        for labels in ((whole,), (whole, None, selection.sample_weight), selection):
            crf.fit(bags[train], *labels)
            binary = name in BINARY
            scores.append(
                roc_auc_score(Y[test], crf.decision_function(bags[test]))
                if binary
                else crf.score(bags[test], Y[test])
            )
    return 100 * np.reshape(scores, (-1, 3)).mean(axis=0)


def run() -> Iterator[Figure]:
    for names, measure in ((MULTI_LABEL, "multi-label mAP"), (BINARY, "binary AUC")):
        whole, weighted, paced = np.mean([results(name) for name in names], axis=0)
        yield Figure(f"{measure}, whole pool", whole, "%")
        yield Figure(f"{measure}, whole pool with its bags weighted 0.3", weighted, "%")
        yield Figure(f"{measure}, self-paced", paced, "%")
        yield Figure(f"{measure}, gain over the whole pool", paced - whole, "points", at_least=4)
        whole, _, paced = np.mean([results(name, wrong=0) for name in names], axis=0)
        yield Figure(f"{measure}, change when the pool has no wrong label", paced - whole, "points")
