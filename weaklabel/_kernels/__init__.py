"""The compiled kernels. ``_kernels.NAME`` is ``_ext/NAME.pyx``, built for the active instruction set."""

import os
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from weaklabel._kernels.baseline.cpu import instruction_sets
from weaklabel.errors import InputError

supported = instruction_sets()
active = os.environ.get("WEAKLABEL_SIMD", "").lower() or supported[-1]
if active not in supported:
    raise InputError(f"WEAKLABEL_SIMD is {active!r}, but this CPU runs only: {', '.join(supported)}")

if TYPE_CHECKING:
    from weaklabel._kernels import decimals as decimals
    from weaklabel._kernels import estep as estep
    from weaklabel._kernels import harris3d as harris3d
    from weaklabel._kernels import hog3d as hog3d
    from weaklabel._kernels import products as products
    from weaklabel._kernels import trajectories as trajectories
    from weaklabel._kernels.baseline import cpu as cpu
    from weaklabel._kernels.baseline import foldin as foldin
    from weaklabel._kernels.baseline import gibbs as gibbs
else:

    def __getattr__(name: str) -> ModuleType:
        try:
            return import_module(f"{__name__}.{active}.{name}")
        except ModuleNotFoundError as error:
            raise AttributeError(f"no kernel {name!r} was built for {active}") from error
