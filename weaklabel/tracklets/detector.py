"""People found by a pretrained object detector. Needs the `detector` extra."""

import numpy as np

from weaklabel.datatypes import TimedFeatures
from weaklabel.errors import InputError
from weaklabel.extras import require
from weaklabel.tracklets.boxes import detections

DEFAULT_MODEL = "facebook/detr-resnet-50"


class PersonDetector:
    """Finds the people in a picture.

    Args:
        model: An object detector with a "person" class: a name on the Hugging Face hub, or a folder.
    """

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self._torch = require("torch", extra="detector")
        require("timm", extra="detector")
        transformers = require("transformers", extra="detector")
        verbosity = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity_error()  # Its loading report is checked below instead.
        try:
            self._processor = transformers.AutoImageProcessor.from_pretrained(model)
            self._network, loading = transformers.AutoModelForObjectDetection.from_pretrained(
                model, use_safetensors=True, output_loading_info=True, dtype=self._torch.float32
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"cannot load the detector {model!r}: {error}") from error
        finally:
            transformers.logging.set_verbosity(verbosity)
        if missing := loading["missing_keys"]:
            raise InputError(
                f"the detector {model!r} lacks {len(missing)} of its weights, such as {min(missing)}, "
                "so its boxes would be random"
            )
        names = self._network.config.id2label
        self._people = [number for number, name in names.items() if name.lower() == "person"]
        if not self._people:
            raise InputError(f"the detector {model!r} has no class named 'person'")

    def detect(self, rgb: np.ndarray, seconds: float = 0.0, min_score: float = 0.7) -> TimedFeatures:
        """The people in a (height, width, 3) uint8 picture, which is searched at the size that it has."""
        with self._torch.inference_mode():
            outputs = self._network(**self._processor(images=rgb, do_resize=False, return_tensors="pt"))
            found = self._processor.post_process_object_detection(outputs, threshold=min_score)[0]
        people = np.isin(found["labels"].numpy(), self._people)
        return detections(seconds, found["boxes"].numpy()[people], found["scores"].numpy()[people])
