"""The synthetic bars.

Figs. 3 and 4 of the VTT paper: 200 training images of 25 words, and 16 topics. The figure is the rank-2
F-measure on 500 new images, as a mean of three draws. The ceiling is the Bayes rule that knows the true
patterns and how images are made; no learner can expect to beat it. A bar counts as found if some topic has a
Bhattacharyya coefficient of 0.8 with it. This benchmark also redraws the pictures in [Topic
models](../topics.md#the-bars).
"""

from collections.abc import Iterator
from itertools import combinations

import matplotlib.figure
import numpy as np
from scipy.special import logsumexp, softmax

from benchmarks.harness import ROOT, Figure
from weaklabel.datasets.bars import SIDE, Bars, make_bars
from weaklabel.metrics import rank_f_measure
from weaklabel.topics import VTT, MultiLabelSVM

IMAGES = ROOT / "docs" / "images"
BACKGROUNDS = (0, 0.25, 0.5, 0.75)
MODELS = {
    "VTT, the paper's procedure": VTT(16, procedure="paper", n_jobs=-1, random_state=0),
    "VTT, default": VTT(n_jobs=-1, random_state=0),
    "SVM": MultiLabelSVM(random_state=0),
}


def _ceiling(bars: Bars, background: float) -> np.ndarray:
    """Each tag's posterior probability, with the background's proportions integrated out by sampling."""
    pairs = np.eye(len(bars.tag_patterns))[[*combinations(range(len(bars.tag_patterns)), 2)],].sum(axis=1)
    mixes = np.random.default_rng(0).dirichlet(np.ones(len(bars.background_patterns)), 300)
    clutter = background * mixes @ bars.background_patterns
    likelihoods = [
        logsumexp(bars.X @ np.log((1 - background) * pattern + clutter + 1e-12).T, axis=1)
        for pattern in pairs @ bars.tag_patterns / 2
    ]
    return softmax(np.transpose(likelihoods), axis=1) @ pairs


def _f_measures(background: float, seed: int) -> list[float]:
    train = make_bars(200, background=background, random_state=2 * seed)
    test = make_bars(500, background=background, random_state=2 * seed + 1)
    scores = [model.fit(train.X, train.Y).predict_proba(test.X) for model in MODELS.values()]
    return [100 * rank_f_measure(test.Y, each, 2) for each in (*scores, _ceiling(test, background))]


def _curves() -> Iterator[Figure]:
    means = np.mean([[_f_measures(share, seed) for share in BACKGROUNDS] for seed in range(3)], axis=0)
    figure = matplotlib.figure.Figure((5, 3.2), layout="constrained")
    ax = figure.subplots(subplot_kw={"xlabel": "share of background words", "ylabel": "rank-2 F (%)"})
    for name, curve, style in zip([*MODELS, "ceiling"], means.T, ["o-", "s-", "^-", "k:"], strict=True):
        ax.plot(BACKGROUNDS, curve, style, label=name)
        for share, value in zip(BACKGROUNDS, curve, strict=True):
            yield Figure(f"{name}, {share:.0%} background", value, "%")
    ax.legend()
    figure.savefig(IMAGES / "bars-background.png", dpi=90)


def _topics(case: str, n_tokens: int, varied: bool) -> Iterator[Figure]:
    bars = make_bars(n_tokens=n_tokens, varied=varied, random_state=0)
    model = VTT(16, procedure="paper", n_jobs=-1, random_state=0).fit(bars.X, bars.Y)
    topics, relevant = model.components_, model.relevant_[model.best_chain_]
    for kind, patterns, side in (
        ("bars", bars.bar_patterns, relevant),
        ("diagonals", bars.background_patterns, ~relevant),
    ):
        matches = np.sqrt(patterns) @ np.sqrt(topics).T > 0.8
        yield Figure(f"{case}: {kind} found, of {len(patterns)}", matches.any(axis=1).sum())
        yield Figure(
            f"{case}: {kind} found on the right side of the mask", matches[:, side].any(axis=1).sum()
        )
    likeness = np.corrcoef(model.tag_patterns_, bars.tag_patterns).diagonal(len(bars.tag_patterns))
    yield Figure(f"{case}: relevant topics, of 16 (12 in the paper)", relevant.sum())
    yield Figure(f"{case}: correlation of learned and true tag patterns", likeness.mean())
    rows = {
        "tags": bars.tag_patterns,
        "background": bars.background_patterns,
        "images": bars.X[:16],
        "relevant topics": topics[relevant],
        "background topics": topics[~relevant],
        "learned tags": model.tag_patterns_,
    }
    figure = matplotlib.figure.Figure((8, 2.7))
    axes = figure.subplots(len(rows), 16, gridspec_kw={"left": 0.18, "right": 1, "top": 0.99, "bottom": 0.01})
    for row, (title, patterns) in zip(axes, rows.items(), strict=True):
        row[0].text(-0.2, 0.5, title, ha="right", va="center", transform=row[0].transAxes)
        for ax in row:
            ax.axis("off")
        for ax, pattern in zip(row, patterns, strict=False):
            ax.imshow(pattern.reshape(SIDE, SIDE), cmap="gray")
    figure.savefig(IMAGES / f"bars-{n_tokens}.png", dpi=90)


def run() -> Iterator[Figure]:
    yield from _topics("25 words", 25, varied=False)
    yield from _topics("250 words, varied bars", 250, varied=True)
    yield from _curves()
