"""Keep prepared pictures and features on disk, under a digest of everything that made them."""

import contextlib
import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohortex import file_digest, replacing
from cohortex_fundus_caide.field import Pixels
from cohortex_fundus_caide.preparation import Preparation
from cohortex_fundus_caide.reading import UnusableError

UNREADABLE = "the file is absent or cannot be opened"
_PREPARING_CODE = ("reading", "dicom", "field", "gate", "colour", "preparation")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class ArrayCache:
    """Stores arrays on disk by key. Without a folder, it stores nothing."""

    folder: Path | None

    def get(self, key: str) -> NDArray[Any] | None:
        if self.folder is None:
            return None
        try:
            return np.asarray(np.load(self.folder / key[:2] / key))
        except (OSError, ValueError, EOFError):
            return None

    def put(self, key: str, array: NDArray[Any]) -> None:
        if self.folder is None:
            return
        # A full disk makes the next run slower, and need not stop this one.
        with (
            contextlib.suppress(OSError),
            replacing(self.folder / key[:2] / key, durable=False) as draft,
            draft.open("wb") as file,
        ):
            np.save(file, array)


@dataclass(frozen=True)
class Photograph:
    """The prepared `pixels` of a file with their `key` in the cache, or else the `reason` that it is unusable."""

    key: str = ""
    pixels: Pixels | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Pictures:
    """Prepares each photograph once. The key follows the file's contents, so a replaced file is never mistaken."""

    preparation: Preparation
    cache: ArrayCache

    def open(self, path: str, key: str | None = None) -> Photograph:
        """Return a prepared photograph. A `key` from earlier in the same fit saves reading the file again."""
        try:
            key = key or digest(file_digest(Path(path)), self.preparation, _code_digests())
        except OSError:
            return Photograph(reason=UNREADABLE)
        pixels = self.cache.get(key)
        if pixels is None:
            try:
                pixels = self.preparation(Path(path))
            except UnusableError as refusal:
                # A refusal is not kept: installing a decoder, say, may lift it.
                return Photograph(key, reason=str(refusal))
            self.cache.put(key, pixels)
        return Photograph(key, pixels)


@functools.cache
def _code_digests() -> list[str]:
    return [file_digest(Path(__file__).with_name(f"{name}.py")) for name in _PREPARING_CODE]
