"""Keep prepared pictures and features on disk, under a digest of everything that made them."""

import contextlib
import hashlib
import uuid
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohortex_fundus_caide.field import Pixels
from cohortex_fundus_caide.preparation import Preparation
from cohortex_fundus_caide.reading import UnusableError

UNREADABLE = "the file is absent or cannot be opened"
_PREPARING_CODE = ("reading", "dicom", "field", "gate", "colour", "preparation")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Shelf:
    """Arrays by key. Without a folder it keeps nothing."""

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
        draft = self.folder / key[:2] / f"{uuid.uuid4().hex}.part"
        # A full disk makes the next run slower, and need not stop this one.
        with contextlib.suppress(OSError):
            draft.parent.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("wb") as file:
                    np.save(file, array)
                draft.replace(draft.with_name(key))
            finally:
                draft.unlink(missing_ok=True)


@dataclass(frozen=True)
class Photograph:
    """A file that has been looked at: its `pixels`, or else the `reason` that it has none."""

    key: str = ""
    pixels: Pixels | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Pictures:
    """Prepares each photograph once. The key follows the file's contents, so a replaced file is never mistaken."""

    preparation: Preparation
    shelf: Shelf

    def open(self, path: str, key: str | None = None) -> Photograph:
        """A `key` from earlier in the same fit saves reading the file again."""
        try:
            key = key or digest(_contents(Path(path)), self.preparation, _code())
        except OSError:
            return Photograph(reason=UNREADABLE)
        if (kept := self.shelf.get(key)) is None:
            try:
                kept = self.preparation(Path(path))
            except UnusableError as refusal:
                # A refusal is not kept: installing a decoder, say, may lift it.
                return Photograph(key, reason=str(refusal))
            self.shelf.put(key, kept)
        return Photograph(key, kept)


def _contents(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _code() -> list[str]:
    return [_contents(Path(__file__).with_name(f"{name}.py")) for name in _PREPARING_CODE]
