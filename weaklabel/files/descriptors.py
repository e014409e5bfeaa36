"""Writing local descriptors as they are found: as an original program's text, or as .npz."""

import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Protocol

import numpy as np

from weaklabel import _kernels
from weaklabel.errors import InputError
from weaklabel.files.atomic import replacing
from weaklabel.files.text import STANDARD_OUTPUT, FilePath

# Bounds the text that is held at once.
VALUES_AT_ONCE = 1 << 16
MAX_DECIMALS = 8


class Writer(Protocol):
    def __call__(self, info: np.ndarray, descriptors: np.ndarray, heading: str = "") -> None:
        """Append rows. Text gets the `heading` before them."""


@dataclass(frozen=True)
class TextLayout:
    """How an original program prints a feature.

    Attributes:
        decimals: For each column, header and then descriptor, the digits after the point: 0 to 8.
        separator: One character between columns.
        terminated: Whether the last column is followed by it too.
        preamble: Text before the first feature.
    """

    decimals: Sequence[int]
    separator: str = " "
    terminated: bool = False
    preamble: str = ""


def descriptor_writer(path: FilePath, layout: TextLayout) -> AbstractContextManager[Writer]:
    """A function that appends `info` and `descriptors` to `path`, which appears if the block succeeds.

    The extension chooses between .npz and text, and "-" is standard output. Call it at least once.
    """
    suffix = Path(path).suffix.lower()
    if suffix == ".npz":
        return _array_writer(path)
    if suffix in (".txt", ""):
        return _text_writer(path, layout)
    raise InputError(
        f"cannot write descriptors to {path}: name a .npz or .txt file, or - for standard output"
    )


@contextmanager
def _byte_stream(path: FilePath) -> Iterator[BinaryIO]:
    if path == STANDARD_OUTPUT:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with replacing(path) as scratch, scratch.open("wb") as file:
            yield file


@contextmanager
def _text_writer(path: FilePath, layout: TextLayout) -> Iterator[Writer]:
    decimals = np.array(layout.decimals, np.uint8)
    if decimals.max() > MAX_DECIMALS:
        raise InputError(f"a column can have at most {MAX_DECIMALS} decimals")
    step = VALUES_AT_ONCE // len(decimals) + 1

    def write(info: np.ndarray, descriptors: np.ndarray, heading: str = "") -> None:
        file.write(heading.encode(errors="surrogateescape"))
        for start in range(0, len(info), step):
            rows = np.hstack(
                [info[start : start + step], descriptors[start : start + step]], dtype=np.float32
            )
            if rows.shape[1] != len(decimals):
                raise InputError(f"the layout has {len(decimals)} columns, but the rows have {rows.shape[1]}")
            rows = np.ascontiguousarray(rows)
            file.write(
                _kernels.decimals.format_rows(rows, decimals, ord(layout.separator), layout.terminated).data
            )

    with _byte_stream(path) as file:
        file.write(layout.preamble.encode())
        yield write


@contextmanager
def _array_writer(path: FilePath) -> Iterator[Writer]:
    """An array's header states its length, so the rows wait beside the output until that is known."""
    shapes = {"info": (0, 0), "descriptors": (0, 0)}

    def write(info: np.ndarray, descriptors: np.ndarray, heading: str = "") -> None:
        for name, array in zip(shapes, (info, descriptors), strict=True):
            spools[name].write(np.ascontiguousarray(array, "<f4").data)
            shapes[name] = (shapes[name][0] + len(array), array.shape[1])

    with replacing(path) as scratch, ExitStack() as stack:
        spools = {name: stack.enter_context(tempfile.TemporaryFile(dir=scratch.parent)) for name in shapes}
        yield write
        with zipfile.ZipFile(scratch, "w") as archive:
            for name, spool in spools.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    header = {"descr": "<f4", "fortran_order": False, "shape": shapes[name]}
                    np.lib.format.write_array_header_1_0(member, header)
                    spool.seek(0)
                    shutil.copyfileobj(spool, member, 1 << 20)
