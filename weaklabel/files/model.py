"""The model file: a JSON header and named arrays. It knows nothing of what they mean."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from weaklabel.errors import InputError, ModelFileError
from weaklabel.files.archive import ArchiveReader, ArchiveWriter, DamagedArchiveError
from weaklabel.files.atomic import replacing
from weaklabel.state import Arrays

FORMAT = 1
MAX_BYTES = 2 * 1024**3


def write_model(
    path: str | os.PathLike[str], header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> None:
    text = json.dumps({"weaklabel_format": FORMAT, **header, "arrays": list(arrays)})
    with replacing(path) as scratch:
        with ArchiveWriter(scratch) as archive:
            archive.add({"header": np.frombuffer(text.encode(), np.uint8), **arrays})
        if scratch.stat().st_size > MAX_BYTES:
            raise InputError(f"the model is past the limit of {MAX_BYTES >> 30} GB; use smaller encodings")


def read_model(path: str | os.PathLike[str]) -> tuple[dict[str, Any], Arrays]:
    path = Path(path)
    if not path.is_file():
        raise ModelFileError(f"{path}: no such model file")
    if path.stat().st_size > MAX_BYTES:
        raise ModelFileError(f"{path}: past the limit of {MAX_BYTES >> 30} GB for a model file")
    try:
        with path.open("rb") as file:
            archive = ArchiveReader(file)
            header = json.loads(archive.read("header").tobytes())
            if (version := header["weaklabel_format"]) != FORMAT:
                raise ModelFileError(
                    f"{path} has format {version}, and this weaklabel reads {FORMAT}: upgrade it"
                )
            return header, {name: archive.read(name) for name in header["arrays"]}
    except (DamagedArchiveError, ValueError, KeyError, TypeError) as error:
        raise ModelFileError(f"{path}: damaged, or not a weaklabel model ({error})") from error
