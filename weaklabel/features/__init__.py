"""Local video descriptors, and the vocabularies that turn them into vectors."""

from importlib import import_module
from typing import TYPE_CHECKING

# Loaded on first use, so that extracting never pays for scikit-learn or SciPy.
_MODULES = {
    "Codebook": "codebook",
    "DenseTrajectories": "trajectories",
    "FisherVector": "fisher",
    "Hog3d": "gradient_volumes",
    "InterestPoints": "interest_points",
    "LocalFeatures": "base",
    "Trajectories": "trajectories",
    "dense_trajectories": "trajectories",
    "hog3d": "gradient_volumes",
    "draw_features": "drawing",
    "improved_trajectories": "trajectories",
    "stip": "interest_points",
    "stream": "base",
}
__all__ = sorted(_MODULES)

if TYPE_CHECKING:
    from weaklabel.features.base import LocalFeatures as LocalFeatures
    from weaklabel.features.base import stream as stream
    from weaklabel.features.codebook import Codebook as Codebook
    from weaklabel.features.drawing import draw_features as draw_features
    from weaklabel.features.fisher import FisherVector as FisherVector
    from weaklabel.features.gradient_volumes import Hog3d as Hog3d
    from weaklabel.features.gradient_volumes import hog3d as hog3d
    from weaklabel.features.interest_points import InterestPoints as InterestPoints
    from weaklabel.features.interest_points import stip as stip
    from weaklabel.features.trajectories import DenseTrajectories as DenseTrajectories
    from weaklabel.features.trajectories import Trajectories as Trajectories
    from weaklabel.features.trajectories import dense_trajectories as dense_trajectories
    from weaklabel.features.trajectories import improved_trajectories as improved_trajectories
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
