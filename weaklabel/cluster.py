"""Running joblib's work on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

from joblib import parallel_config

from weaklabel.errors import InputError, WeaklabelError
from weaklabel.extras import require

CONNECT_SECONDS = 15


@contextmanager
def on_cluster(scheduler: str) -> Iterator[None]:
    """Send videos, folds, chains and one-vs-all models to the Dask scheduler at this address.

    The workers must see the videos and the cache at the same absolute paths. Work with `n_jobs=1` stays here.
    """
    distributed = require("distributed", extra="dask")
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
    try:
        with client, parallel_config("dask"):
            yield
    except (distributed.KilledWorker, CancelledError) as error:
        raise WeaklabelError(f"the Dask cluster at {scheduler} gave up: {error}") from error
