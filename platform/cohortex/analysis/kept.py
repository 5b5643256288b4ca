"""Keep what each analysis, or each part of one, has found, so that an evaluation runs only those that have changed."""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import polars as pl

from cohortex.analysis.contract import Analysis
from cohortex.disclosure.groups import Tally
from cohortex.store.files import replacing

_TALLY = "tally"


@dataclass(frozen=True)
class Piece:
    """The work of one task: a whole analysis, or one of its parts."""

    analysis: Analysis
    part: str | None = None


@dataclass(frozen=True)
class Found:
    """The rows of one task by table, and the counts that it made. It holds nothing of any one person."""

    tables: dict[str, pl.DataFrame]
    tally: Tally

    def save(self, path: Path) -> None:
        with replacing(path, durable=False) as draft, zipfile.ZipFile(draft, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_TALLY), self.tally.to_bytes())
            for name, rows in self.tables.items():
                archive.writestr(zipfile.ZipInfo(name), rows.write_ipc_stream(None, compression="lz4").getvalue())

    @classmethod
    def load(cls, path: Path, cohort: str) -> Self:
        """Read a file, whose checksums show any damage."""
        with zipfile.ZipFile(path) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        tally = Tally.from_bytes(cohort, files.pop(_TALLY))
        return cls({name: pl.read_ipc_stream(io.BytesIO(rows)) for name, rows in files.items()}, tally)


@dataclass(frozen=True)
class Kept:
    """A folder of results, each under a digest of all that it depends on.

    Parameters
    ----------
    identify : callable
        Returns, for an analysis, all that decides its rows, as values that JSON can hold.
    used : set of Path
        The files that have been asked for.
    """

    folder: Path
    identify: Callable[[Analysis], Any]
    used: set[Path] = field(default_factory=set)

    def find(self, piece: Piece, cohort: str) -> Found | None:
        try:
            return Found.load(self._file(piece), cohort)
        except Exception:
            # Whether it is absent or damaged, it is made again.
            return None

    def keep(self, piece: Piece, found: Found) -> None:
        # It only saves time, so a full disk does without it.
        with suppress(OSError):
            found.save(self._file(piece))

    def _file(self, piece: Piece) -> Path:
        identity = json.dumps([self.identify(piece.analysis), piece.part], sort_keys=True)
        file = self.folder / f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}.zip"
        self.used.add(file)
        return file
