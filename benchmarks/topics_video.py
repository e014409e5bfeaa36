"""The topic models on video.

Trained on the tags of `workout`'s training part and measured on its test part, with one seed. The `vtt`
configuration's settings were chosen by cross-validation on the training part.

The side-by-side rows follow the VTT paper: a video is one document, and the measures are taken on each
model's own probabilities. Every model has its default settings and the same counts: the `vtt` configuration's
words, thinned to 3,000 tokens a video.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks import videos
from benchmarks.harness import DATA, Figure
from weaklabel import metrics
from weaklabel.files import read_labels
from weaklabel.files.cache import Cache
from weaklabel.pipeline.batch import Batch
from weaklabel.pipeline.config import Config
from weaklabel.pipeline.featurizer import Featurizer
from weaklabel.pipeline.learners.topics import thinned
from weaklabel.topics import VTT, CorrLDA, MultiLabelSVM

FOLDER = DATA / "workout"
MODELS = {
    "`VTT`": VTT(),
    "`VTT`, the paper's procedure": VTT(procedure="paper"),
    "`CorrLDA`": CorrLDA(),
    "`MultiLabelSVM`": MultiLabelSVM(),
}
TITLES = ("rank-2 F", "rank-2 accuracy", "area under F", "area under accuracy", "area under retrieval F")


def _side_by_side() -> Iterator[Figure]:
    train, test = (read_labels(FOLDER / f"{part}.csv") for part in ("train", "test"))
    batch, rng = Batch(Cache(None), -1, False), np.random.default_rng(0)
    featurizer = Featurizer(Config.load("vtt")).fit(train.videos, batch, 0)

    def document(video: str) -> np.ndarray:
        # Neighbouring snippets overlap by half.
        snippets = featurizer.bag(batch.cache, video).features["motion"][::2]
        return thinned(snippets.sum(axis=0).astype(int), 3000, rng)

    X, new = (np.array([*map(document, table.videos)]) for table in (train, test))
    truth = test.tags.aligned(train.tags.names).matrix
    for name, model in MODELS.items():
        scores = model.set_params(n_jobs=-1, random_state=0).fit(X, train.tags.matrix).predict_proba(new)
        yield Figure(f"{name}: tag mAP", 100 * metrics.mean_average_precision(truth, scores), "%")
        for title, value in zip(TITLES, metrics.annotation_measures(truth, scores, 2).values(), strict=True):
            yield Figure(f"{name}: {title}", 100 * value, "%")


def run() -> Iterator[Figure]:
    yield from videos.figures(
        "`--config vtt`", videos.measured(videos.trained(FOLDER, "vtt"), FOLDER), 72, 55
    )
    yield from _side_by_side()
