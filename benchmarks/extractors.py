"""Each extractor's accuracy.

The default pipeline with only its `features` changed, one seed, measured as in [accuracy](accuracy.md) and,
for `interactions`, as in [harder footage](hard_footage.md). [Command speed](command_speed.md) gives their
costs.
"""

from collections.abc import Iterator

from benchmarks.harness import DATA, Figure
from benchmarks.videos import clip_accuracy, figures, measured, trained

FEATURES = {
    "dense trajectories": {},
    "improved trajectories": {"stabilize": True},
    "HOG3D": {"type": "hog3d"},
    "STIP": {"type": "stip"},
}
CONFIGS = {name: {"channels": {"motion": {"features": features}}} for name, features in FEATURES.items()}


def run() -> Iterator[Figure]:
    for name, config in CONFIGS.items():
        yield from figures(
            f"{name}, `workout`", measured(trained(DATA / "workout", config), DATA / "workout")
        )
        yield Figure(f"{name}, `interactions`: accuracy", clip_accuracy(config), "%")
