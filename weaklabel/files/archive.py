"""Named arrays in an uncompressed zip file, as in .npz: checksummed, reproducible and free of pickle."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from weaklabel.errors import WeaklabelError
from weaklabel.state import Arrays


class DamagedArchiveError(WeaklabelError):
    """An archive that fails its checks."""


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zipfile and NumPy raise a dozen kinds on malformed input.
        raise DamagedArchiveError(str(error) or type(error).__name__) from error


class ArchiveWriter(zipfile.ZipFile):
    """Adds arrays one at a time, so that they need not all be in memory."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w")

    def add(self, arrays: Mapping[str, np.ndarray]) -> None:
        for name, array in arrays.items():
            with self.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


class ArchiveReader:
    """Reads arrays from an open file, each after its checksum has passed."""

    def __init__(self, file: IO[bytes]) -> None:
        with _reporting_damage():
            self._zip = zipfile.ZipFile(file)
        # Stored members cannot unpack to more than the file's own size.
        if any(member.compress_type != zipfile.ZIP_STORED for member in self._zip.infolist()):
            raise DamagedArchiveError("it is compressed")
        self.names = [name.removesuffix(".npy") for name in self._zip.namelist()]

    def read(self, name: str) -> np.ndarray:
        with _reporting_damage():
            return np.lib.format.read_array(io.BytesIO(self._zip.read(f"{name}.npy")), allow_pickle=False)

    def read_all(self) -> Arrays:
        return {name: self.read(name) for name in self.names}
