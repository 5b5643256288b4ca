"""Find the files that a table's cells name."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from cohortex_checkup.owners import bare_name


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/").casefold()).parts


class FileIndex:
    """A cell may hold a file's name, with or without its suffix, or a path, even one from another computer."""

    def __init__(self, files: Iterable[PurePosixPath]) -> None:
        self._whole: dict[tuple[str, ...], list[PurePosixPath]] = defaultdict(list)
        self._endings: dict[tuple[str, ...], list[PurePosixPath]] = defaultdict(list)
        for file in files:
            for parts in {_parts(str(file)), _parts(str(bare_name(file)))}:
                self._whole[parts].append(file)
                for start in range(1, len(parts)):
                    self._endings[parts[start:]].append(file)

    def matches(self, cell: str) -> list[PurePosixPath]:
        """One path must end with the whole of the other, so 13/left.jpg is never taken for 12/left.jpg."""
        parts = _parts(cell)
        shortened = (self._whole.get(parts[start:]) for start in range(1, len(parts)))
        return self._whole.get(parts) or self._endings.get(parts) or next(filter(None, shortened), [])
