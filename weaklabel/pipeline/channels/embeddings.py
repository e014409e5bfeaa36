"""What a pretrained image model makes of whole frames. Needs the `deep` extra."""

import inspect
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from weaklabel.datatypes import TimedFeatures
from weaklabel.extras import check_installed
from weaklabel.pipeline.channels import hub
from weaklabel.pipeline.channels.base import Channel, Scan
from weaklabel.pipeline.channels.sampling import SampledScan, one_feature
from weaklabel.pipeline.settings import require_positive
from weaklabel.video import Frame


class Embeddings(Channel):
    """A vision transformer's class token, or the mean of a network that has none.

    Args:
        model: A name on the Hugging Face hub, or a folder.
        interval: Seconds between frames.
        short_side: The size at which the model sees the uncropped frame.
    """

    def __init__(
        self, *, model: str = "facebook/dinov2-small", interval: float = 0.5, short_side: int = 168
    ) -> None:
        require_positive(interval=interval, short_side=short_side)
        check_installed("torch", "torchvision", "transformers", extra="deep")
        self._model, self._interval, self._short_side = model, interval, short_side

    def side_files(self, video: Path) -> list[Path]:
        return hub.model_files(self._model)

    def scan(self, video: Path, frame_rate: float) -> Scan:
        model = hub.load(self._model, "AutoModel", "AutoImageProcessor", extra="deep")
        return SampledScan(partial(self._embed, model), self._interval, frame_rate)

    def _embed(self, model: hub.HubModel, frame: Frame) -> TimedFeatures:
        network = getattr(model.network, "vision_model", model.network)  # CLIP also has a text model.
        patch = getattr(network.config, "patch_size", 1)
        picture = Image.fromarray(frame.rgb(self._short_side))
        width, height = (max(1, round(side / patch)) * patch for side in picture.size)
        any_size = {"interpolate_pos_encoding"} & inspect.signature(network.forward).parameters.keys()
        with model.running():
            pixels = model.processor(
                picture.resize((width, height)), do_resize=False, do_center_crop=False, return_tensors="pt"
            ).pixel_values
            states = network(pixels, **dict.fromkeys(any_size, True)).last_hidden_state[0].float().numpy()
        if states.ndim == 3:
            vector = states.mean(axis=(1, 2))
        else:
            vector = states[0] if len(states) > (width // patch) * (height // patch) else states.mean(axis=0)
        return one_feature(frame.seconds, vector / np.linalg.norm(vector))
