"""Pretrained models from the Hugging Face hub or a folder, shared by a process's threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from weaklabel.errors import InputError
from weaklabel.extras import require

_loading = threading.Lock()


class HubModel:
    """A `network` and the `processor` of its input. Weights are safetensors, and no remote code runs."""

    def __init__(self, name: str, network_class: str, processor_class: str, extra: str) -> None:
        self._torch = torch = require("torch", extra=extra)
        transformers = require("transformers", extra=extra)
        try:
            with _quiet(transformers.logging):
                self.processor = getattr(transformers, processor_class).from_pretrained(
                    name, trust_remote_code=False
                )
                self.network, report = getattr(transformers, network_class).from_pretrained(
                    name,
                    trust_remote_code=False,
                    use_safetensors=True,
                    output_loading_info=True,
                    dtype=torch.float32,
                )
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"cannot load the model {name!r}: {error}") from error
        # A classifier's checkpoint has no pooler, and no channel uses one.
        if missing := [key for key in report["missing_keys"] if "pooler" not in key]:
            raise InputError(
                f"the model {name!r} lacks {len(missing)} of its weights, such as {min(missing)}"
            )
        self._bfloat16 = torch.cpu._is_avx512_bf16_supported()
        if self._bfloat16:
            # Autocast would otherwise convert these on every call.
            for layer in self.network.modules():
                if isinstance(layer, torch.nn.Linear):
                    layer.to(torch.bfloat16)

    @contextmanager
    def running(self, *, exact: bool = False) -> Iterator[None]:
        """On one thread, so that sums round alike; unless `exact`, in bfloat16 where the CPU has it."""
        if self._torch.get_num_threads() != 1:
            self._torch.set_num_threads(1)
        with self._torch.inference_mode(), self._torch.autocast("cpu", enabled=self._bfloat16 and not exact):
            yield


@contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@cache
def _loaded(name: str, network_class: str, processor_class: str, extra: str, saved: float) -> HubModel:
    return HubModel(name, network_class, processor_class, extra)


def load(name: str, network_class: str, processor_class: str, *, extra: str) -> HubModel:
    """The model, loaded by the two named classes of transformers: once, unless its folder changes."""
    saved = max((path.stat().st_mtime for path in model_files(name)), default=0.0)
    with _loading:
        return _loaded(name, network_class, processor_class, extra, saved)


def model_files(name: str) -> list[Path]:
    """The settings and weights of a model in a folder; nothing for a name on the hub."""
    return sorted([*Path(name).glob("*.json"), *Path(name).glob("*.safetensors")])
