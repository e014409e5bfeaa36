import shutil
from pathlib import Path

import numpy as np
import pytest

import weaklabel
from tests.clips import flat_frames, noise_frames, write_clip
from weaklabel import VideoTagger, metrics
from weaklabel.errors import InputError
from weaklabel.labels import Labels
from weaklabel.pipeline import store


def test_it_learns_what_and_when_from_tags(tagger, clips):
    test = clips[1]
    truth = Labels.from_lists(test.tags).aligned(tagger.classes_).matrix
    analysis = tagger.analyze(test.videos)
    assert metrics.mean_average_precision(truth, analysis.scores.values) > 0.9
    assert metrics.hamming_accuracy(truth, analysis.scores.predicted) > 0.8
    assert metrics.segment_map(test.segments, analysis.candidates, 0.3) > 0.6
    assert 0 < len(analysis.segments) < len(analysis.candidates)
    assert set(analysis.segments) < set(analysis.candidates)
    assert all(quality.average_precision > quality.chance + 0.2 for quality in tagger.quality_)


def test_shuffled_tags_are_rated_near_chance(clips, small_config):
    tags = [clips[0].tags[i] for i in np.random.default_rng(0).permutation(len(clips[0].tags))]
    qualities = VideoTagger(small_config).fit(clips[0].videos, tags).quality_
    assert np.mean([quality.average_precision - quality.chance for quality in qualities]) < 0.25


def test_the_model_is_the_same_for_any_worker_count_and_cache(clips, small_config, model_file, tmp_path):
    fresh = VideoTagger(small_config, n_jobs=1, cache=tmp_path / "cache")
    fresh.fit(clips[0].videos, clips[0].tags).save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == model_file.read_bytes()


def test_scores_survive_saving_and_do_not_depend_on_the_batch(tagger, clips, model_file, tmp_path):
    videos = clips[1].videos
    loaded = weaklabel.load(model_file, cache=tmp_path, n_jobs=1)
    assert np.array_equal(loaded.predict_proba([videos[3], videos[1]]), tagger.predict_proba(videos)[[3, 1]])
    assert loaded.localize(videos[1], weak=True) == tagger.localize([videos[1]], weak=True)
    assert loaded.quality_ == tagger.quality_


def test_a_second_run_decodes_nothing_even_under_another_name(
    tagger, clips, small_config, tmp_path, monkeypatch
):
    scores = tagger.predict_proba(clips[1].videos[:1])
    monkeypatch.setattr(store, "read_video", None)
    assert np.array_equal(tagger.predict_proba([shutil.copy(clips[1].videos[0], tmp_path / "b.mp4")]), scores)
    VideoTagger(small_config, random_state=1).fit(clips[0].videos, clips[0].tags)


def test_a_changed_video_is_read_again(tagger, clips, tmp_path):
    path = tmp_path / "video.mp4"
    for video in clips[1].videos[:2]:
        shutil.copy(video, path)
        assert np.array_equal(tagger.predict_proba([path]), tagger.predict_proba([video]))


def test_an_unreadable_video_costs_only_itself(tagger, clips, tmp_path, caplog):
    (bad := tmp_path / "bad.mp4").write_text("not a video")
    still = write_clip(tmp_path / "still.mp4", noise_frames(1) * 60)
    short = write_clip(tmp_path / "short.mp4", flat_frames([5]))
    analysis = tagger.analyze([bad, still, short, tmp_path / "missing.mp4", clips[1].videos[0]])
    assert np.isnan(analysis.scores.values).any(axis=1).tolist() == [True, False, False, True, False]
    assert not analysis.scores.predicted[:4].any()
    assert [Path(video).name for video in analysis.failures] == ["bad.mp4", "missing.mp4"]
    assert "bad.mp4" in caplog.text


def test_fit_leaves_out_an_unreadable_video(tagger, clips, small_config, tmp_path):
    (bad := tmp_path / "bad.mp4").write_text("not a video")
    other = VideoTagger(small_config).fit([bad, *clips[0].videos], [["juggle"], *clips[0].tags])
    assert list(other.failures_) == [str(bad)]
    assert other.classes_ == tagger.classes_
    assert np.array_equal(other.predict_proba(clips[1].videos), tagger.predict_proba(clips[1].videos))


def test_one_tag_with_unknown_labels(clips, small_config):
    tags = [None if i % 6 == 0 else [t for t in each if t == "jump"] for i, each in enumerate(clips[0].tags)]
    scores = VideoTagger(small_config).fit(clips[0].videos, tags).predict_proba(clips[1].videos)
    assert metrics.mean_average_precision([["jump" in each] for each in clips[1].tags], scores) > 0.9


def test_search_ranks_by_the_query(tagger, clips):
    tags = dict(zip(clips[1].videos, clips[1].tags, strict=True))
    hits = tagger.search("somebody Jumping", clips[1].folder)
    assert [hit.score for hit in hits] == sorted(tagger.predict_proba(clips[1].videos)[:, 0], reverse=True)
    assert hits[0].segments[0].tag == "jump"
    assert "jump" in tags[hits[0].video]
    assert "jump" not in tags[tagger.search("not jump", clips[1].videos)[0].video]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"tags": [["a"]]}, "2 videos, but 1"),
        ({"tags": [[], []]}, "nothing to learn"),
        ({}, "nothing to learn"),
        ({"tags": [["a"], ["a"]]}, "nothing to tell apart"),
        ({"tags": [["a"], ["b"]], "groups": [1]}, "1 groups"),
        ({"tags": [["a"], ["b"]], "groups": [1, 1]}, "two groups"),
        ({"descriptions": ["a", "b"]}, "--actions"),
        ({"tags": [["a"], ["b"]]}, "none of the training videos could be read"),
    ],
)
def test_bad_training_input_is_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        VideoTagger().fit(["a.mp4", "b.mp4"], **arguments)


def test_an_unfitted_tagger_says_so():
    with pytest.raises(InputError, match="not fitted"):
        VideoTagger().predict(["a.mp4"])


def test_without_roles_a_channel_for_roles_is_never_read(clips, small_config):
    missing_files = {"features": "npy", "encoder": "mean", "use": "role"}
    config = small_config | {"channels": small_config["channels"] | {"look": missing_files}}
    assert not VideoTagger(config).fit(clips[0].videos, clips[0].tags).failures_
