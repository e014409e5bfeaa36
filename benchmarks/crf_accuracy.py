"""Accuracy of the CRF on arrays

**Instances.** Default settings, trained on bag labels alone, over five folds of bags and three shuffles. A
held-out instance is named by its likeliest class, and counts if it is annotated. The baseline copies each
bag's labels to its instances and fits logistic regression on a Nyström map. The defaults (`gamma`, the
squashing of features, `tol`) were chosen on these same data sets, with other shuffles.

**Links.** Generated bags of two people and some background, where an action has its usual role nine times in
ten and roles are hard to see. Means over three seeds, on new bags.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, RepeatedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.bag_sets import BINARY, MULTI_LABEL, load
from benchmarks.harness import Figure
from benchmarks.planted import LINKED_ROLE, linked_people
from weaklabel.crf import ActionRoleCRF

FOLDS = RepeatedKFold(n_splits=5, n_repeats=3, random_state=100)


def accuracy(scores: np.ndarray, truth: np.ndarray) -> float:
    return 100 * np.mean((scores.argmax(axis=1) == truth)[truth >= 0])


def instance_results(name: str) -> tuple[float, float]:
    """Instance accuracy and bag mAP."""
    bags, Y, classes = load(name)
    scores, truth, precisions = [], [], []
    for train, test in FOLDS.split(Y):
        crf = ActionRoleCRF(random_state=0).fit(bags[train], Y[train])
        scores += crf.predict_instances(bags[test])
        truth += list(classes[test])
        precisions.append(crf.score(bags[test], Y[test]))
    return accuracy(np.concatenate(scores), np.concatenate(truth)), 100 * np.mean(precisions)


def copied_labels_accuracy(name: str) -> float:
    bags, Y, classes = load(name)
    scores, truth = [], []
    for train, test in KFold(5, shuffle=True, random_state=100).split(Y):
        features = make_pipeline(StandardScaler(), Nystroem(n_components=300, random_state=0))
        seen = features.fit_transform(np.concatenate(bags[train]))
        new = features.transform(np.concatenate(bags[test]))
        copied = np.repeat(Y[train], [len(bag) for bag in bags[train]], axis=0)
        fold = np.full((len(new), Y.shape[1]), -np.inf)
        for label in np.flatnonzero(copied.any(axis=0)):
            fold[:, label] = LogisticRegression(C=30).fit(seen, copied[:, label]).decision_function(new)
        scores.append(fold)
        truth += list(classes[test])
    return accuracy(np.concatenate(scores), np.concatenate(truth))


def binary_auc(name: str) -> float:
    bags, Y, _ = load(name)
    models = (
        (ActionRoleCRF(random_state=0).fit(bags[train], Y[train]), test) for train, test in FOLDS.split(Y)
    )
    return 100 * np.mean([roc_auc_score(Y[test], crf.decision_function(bags[test])) for crf, test in models])


def link_results(seed: int, **settings: bool) -> tuple[float, float, float]:
    """Action accuracy, role accuracy, and the share of actions whose heaviest role is the planted one."""
    train, test = linked_people(300, seed), linked_people(500, seed + 1000)
    crf = ActionRoleCRF(random_state=0, **settings).fit(train.bags, train.Y, train.roles)
    return (
        accuracy(np.concatenate(crf.predict_instances(test.bags)), test.instance_actions),
        accuracy(np.concatenate(crf.predict_instances(test.bags, "role")), test.instance_roles),
        100 * np.mean(crf.interaction_weights_.argmax(axis=1) == LINKED_ROLE),
    )


def run() -> Iterator[Figure]:
    results = np.array([instance_results(name) for name in MULTI_LABEL])
    for name, (instances, _) in zip(MULTI_LABEL, results, strict=True):
        yield Figure(f"instance accuracy, {name}", instances, "%")
    yield Figure("instance accuracy, mean", results[:, 0].mean(), "%", at_least=69)
    yield Figure(
        "the same with copied labels", np.mean([copied_labels_accuracy(n) for n in MULTI_LABEL]), "%"
    )
    yield Figure("bag mAP, mean of those four", results[:, 1].mean(), "%")
    yield Figure(f"bag AUC, mean of {', '.join(BINARY)}", np.mean([binary_auc(n) for n in BINARY]), "%")
    for one_vs_all, model in ((False, "joint model"), (True, "one-vs-all")):
        full, simple = (
            np.mean(
                [link_results(seed, one_vs_all=one_vs_all, interaction=on) for seed in (10, 11, 12)], axis=0
            )
            for on in (True, False)
        )
        yield Figure(f"links, {model}: action accuracy", full[0], "%")
        yield Figure(f"links, {model}: role accuracy", full[1], "%")
        yield Figure(
            f"links, {model}: role accuracy gained by the action × role term",
            full[1] - simple[1],
            "points",
            at_least=2,
        )
        yield Figure(f"links, {model}: planted links recovered", full[2], "%", at_least=100)
