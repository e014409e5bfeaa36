from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from weaklabel import _kernels

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=_kernels.supported)
def instruction_set(request, monkeypatch):
    """Runs the test once on each build of the kernels that this CPU supports."""
    monkeypatch.setattr(_kernels, "active", request.param)
    return request.param


@pytest.fixture(scope="session")
def real_data():
    """The folder of third-party data, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"no real data in {folder}")
    return folder
