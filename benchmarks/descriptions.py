"""Labels from descriptions.

`DescriptionLabeler` reads ActivityNet's 14,357 descriptions and 200 class names, and no labels. The val split
is scored. mAP rates the ranking of descriptions for a name; F1 rates the labels marked present, averaged over
names, with 0 for a name that is reported as unrelated. The Wikipedia baseline has 4,604 shortened articles.

"Five joined" makes each description of five at random. The small collections are drawn from the val split and
fitted alone, and their figures are means of ten draws. In "common classes" a description joins one or two of
four classes. The design of the default took val scores into account, so its figures may be a little
optimistic.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks import activitynet
from benchmarks.activitynet import Corpus
from benchmarks.harness import Figure
from weaklabel import metrics
from weaklabel.text import DescriptionLabeler
from weaklabel.text.texts import Texts
from weaklabel.text.words import Analyzer

SMALL = {
    "Common classes": {"classes": 4, "size": 150, "most": 2},
    "150 descriptions, 10 classes": {"classes": 10, "size": 150},
    "150 descriptions, 5 of 20 classes named": {"classes": 20, "named": 5, "size": 150},
}


def _measured(corpus: Corpus, /, **settings: object) -> np.ndarray:
    """mAP, F1, and the share of true labels that are marked absent."""
    labeler = DescriptionLabeler(corpus.names, n_jobs=-1, random_state=0, **settings).fit(corpus.descriptions)
    truth, scores, labels = (each[corpus.scored] for each in (corpus.truth, labeler.scores_, labeler.labels_))
    ranking = metrics.mean_average_precision(truth, np.nan_to_num(scores, nan=-np.inf))
    return 100 * np.array([ranking, metrics.f_measure(truth.T, labels.T == 1), (labels[truth] == 0).mean()])


def _tfidf(corpus: Corpus) -> float:
    stems = Analyzer("english")
    texts = Texts([*map(stems, corpus.descriptions)], [*map(stems, corpus.names)], [])
    cosine = (texts.tfidf(texts.descriptions) @ texts.tfidf(texts.phrases).T).toarray()
    return 100 * metrics.mean_average_precision(corpus.truth[corpus.scored], cosine[corpus.scored])


def _figures(
    case: str, values: np.ndarray, ranking: float | None = None, f1: float | None = None
) -> Iterator[Figure]:
    yield Figure(f"{case}: mAP", values[0], "%", at_least=ranking)
    yield Figure(f"{case}: F1", values[1], "%", at_least=f1)
    yield Figure(f"{case}: true labels marked absent", values[2], "%")


def run() -> Iterator[Figure]:
    whole = activitynet.whole("val")
    articles = [row["text"] for row in activitynet.read_table("wikipedia/articles.csv.gz")]
    yield from _figures("`fusion`, the default", _measured(whole), 72, 60)
    yield from _figures("`embeddings`", _measured(whole, measure="embeddings"), 76, 60)
    yield from _figures("`topics`", _measured(whole, measure="topics"))
    yield from _figures("`wikipedia`", _measured(whole, measure="wikipedia", corpus=articles))
    yield from _figures("`crude`", _measured(whole, measure="crude"))
    yield Figure("TF-IDF cosine: mAP", _tfidf(whole), "%")

    joined = activitynet.joined(whole)
    baseline = _tfidf(joined)
    yield from _figures("Five joined", _measured(joined), round(baseline + 7, 1))
    yield Figure("Five joined: TF-IDF's mAP", baseline, "%")
    for case, shape in SMALL.items():
        draws = [activitynet.sample(whole, seed, **shape) for seed in range(10)]
        baseline = np.mean([*map(_tfidf, draws)])
        yield from _figures(case, np.mean([*map(_measured, draws)], axis=0), round(baseline, 1))
        yield Figure(f"{case}: TF-IDF's mAP", baseline, "%")
