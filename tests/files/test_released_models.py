"""Model files that a release wrote must open and predict alike for ever. Never rewrite them; add new ones.

`python -m tests.files.test_released_models FOLDER` writes a folder of them, with a generated video.
"""

import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

import weaklabel
from weaklabel.datasets import make_action_videos
from weaklabel.files import read_labels

MODELS = sorted((Path(__file__).parent / "models").glob("*/*.weaklabel"))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_model_predicts_as_it_did(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    tagger = weaklabel.load(path)
    assert tagger.classes_ == list(expected)
    # Other CPUs round the flow differently, which changes a few tracks.
    np.testing.assert_allclose(
        tagger.predict_proba(path.parent / "video.mp4")[0], [*expected.values()], atol=0.03
    )


def test_the_present_format_has_models():
    assert f"format-{weaklabel.files.model.FORMAT}" in {path.parent.name for path in MODELS}


def write_models(folder):
    fisher = {"encoder": {"n_components": 2, "n_axes": 6}}
    words = {"encoder": {"n_words": 30}}
    channels = {
        "default": {"motion": fisher},
        "vtt": {"motion": words},
        "crf": {"motion": fisher, "look": fisher},
    }
    folder.mkdir(parents=True)
    with TemporaryDirectory(dir=folder) as scratch:
        cast = {"size": (128, 96), "seconds": 4, "roles": True, "events": True}
        made = make_action_videos(scratch, 49, **cast)
        table = read_labels(made.folder / "labels.csv")
        shutil.copyfile(made.videos[0], video := folder / "video.mp4")
        for name, changes in channels.items():
            tagger = weaklabel.VideoTagger({"base": name, "video": {"short_side": 96}, "channels": changes})
            more = {"roles": table.roles, "events": table.events} if name == "crf" else {}
            tagger.fit(table.videos, table.tags, **more).save(folder / f"{name}.weaklabel")
            scores = dict(zip(tagger.classes_, tagger.predict_proba(video)[0].round(4).tolist(), strict=True))
            (folder / f"{name}.json").write_text(json.dumps(scores, indent=1) + "\n")


if __name__ == "__main__":
    write_models(Path(sys.argv[1]))
