import numpy as np
import pytest

import weaklabel
from weaklabel import VideoTagger, metrics
from weaklabel.errors import InputError
from weaklabel.labels import Labels
from weaklabel.pipeline.bags import Region, Supervision, VideoBag
from weaklabel.pipeline.config import Config
from weaklabel.pipeline.learners.base import Run

# Pattern i is words 6 i to 6 i + 5. The first two are tags and the third is background.
PATTERNS = np.repeat(np.eye(3), 6, axis=1)
LEARNERS = {
    "vtt": {},
    "paper": {"procedure": "paper", "n_topics": 4, "documents": "videos"},
    "corrlda": {"type": "corrlda", "n_topics": 4, "n_sweeps": 30},
    "svm": {"type": "svm", "costs": [10]},
}


def build(**settings):
    config = Config.load({"base": "vtt", "learner": settings})
    return config.learner.build(config.channels)


def bag_of(counts, step=1.0):
    regions = [Region(step * i, step * i + 1) for i in range(len(counts))]
    features = {"motion": np.reshape(counts, (-1, 18)).astype(np.float32)}
    return VideoBag(step * max(len(counts) - 1, 0) + 1, (4, 3), regions, features, {}, np.empty((0, 1)))


def fitted(learner, bags, labels):
    return learner.fit(bags, Supervision(np.array(labels, float), 2, np.ones(len(bags))), {}, Run(0, 1))


@pytest.mark.parametrize("name", LEARNERS)
def test_it_finds_the_instances_that_show_each_tag(name):
    rng = np.random.default_rng(0)
    shown = rng.choice(3, (30, 4), p=[0.2, 0.2, 0.6])
    bags = [*(bag_of(rng.poisson(5 * PATTERNS[row])) for row in shown), bag_of([])]
    labels = [*([0 in row, 1 in row] for row in shown), [0, np.nan]]
    learner = fitted(build(**LEARNERS[name]), bags, labels)
    video, instances = learner.score(new := bag_of(5 * np.vstack([PATTERNS[[2, 1, 2]], np.zeros(18)])))
    assert video[1] > video[0]
    assert instances[:, 1].argmax() == 1
    assert not instances[3].any()
    copy = build(**LEARNERS[name]).restore(learner.to_arrays())
    np.testing.assert_array_equal(copy.score(new).instances, instances)
    assert (copy.score(bag_of([])).video < video.min()).all()


@pytest.mark.parametrize(("documents", "n_documents"), [("instances", 6), ("videos", 2)])
@pytest.mark.parametrize(("rate", "n_tokens"), [(None, 360), (10, 60)])
def test_overlapping_snippets_count_once_up_to_the_rate(documents, n_documents, rate, n_tokens):
    bags = [bag_of([10 * PATTERNS[tag]] * 5, step=0.5) for tag in range(2)]
    learner = build(documents=documents, tokens_per_second=rate, n_sweeps=1, n_chains=1, penalty=1)
    model = fitted(learner, bags, np.eye(2)).model
    assert (model.document_topics_.shape[1], model.word_counts_.sum()) == (n_documents, n_tokens)


def test_context_lends_a_doubtful_instance_the_probability_of_its_like():
    bags = [bag_of([5 * PATTERNS[tag], 5 * PATTERNS[2]]) for tag in [0, 1] * 6]
    new = bag_of(np.array([[0, 0, 9], [0, 0, 9], [9, 0, 0], [3, 2, 0], [9, 0, 0]]) @ PATTERNS)
    alone, blended = (
        fitted(build(context=seconds, n_chains=1), bags, [*np.eye(2)] * 6).score(new).instances[:, 0]
        for seconds in (0, 1.5)
    )
    assert blended[3] > alone[3] + 0.02
    assert blended[1] == pytest.approx(alone[1])


def test_a_fold_without_tags_finds_nothing():
    bag = bag_of(PATTERNS)
    assert not fitted(build(), [bag], [[0, 0]]).score(bag).instances.any()


def test_features_that_are_not_counts_are_refused_before_any_video_is_read():
    with pytest.raises(InputError, match=r"channels\.motion needs .*counts: true"):
        VideoTagger({"learner": {"type": "vtt"}}).fit(["a.mp4", "b.mp4"], [["run"], []])


@pytest.mark.parametrize(
    ("base", "learner"),
    [("vtt", {"n_chains": 1}), ("paper-vtt", {"n_chains": 1, "n_sweeps": 20, "n_topics": 8})],
)
def test_the_built_in_configurations_learn_from_video(clips, small_config, tmp_path, base, learner):
    channels = {"motion": {"encoder": {"n_words": 60, "sample_size": 5000}}}
    config = {"base": base, "video": small_config["video"], "channels": channels, "learner": learner}
    train, test = clips
    VideoTagger(config).fit(train.videos, train.tags).save(tmp_path / "model")
    tagger = weaklabel.load(tmp_path / "model")
    analysis = tagger.analyze(test.videos)
    truth = Labels.from_lists(test.tags).aligned(tagger.classes_).matrix
    assert metrics.mean_average_precision(truth, analysis.scores.values) > 0.8
    assert metrics.segment_map(test.segments, analysis.candidates, 0.3) > 0.4
