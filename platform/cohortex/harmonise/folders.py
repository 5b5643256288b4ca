"""Go through a download's folders without missing any."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from cohortex.errors import SourceError

_LITTER = re.compile(r"\.|__MACOSX|lost\+found|\$RECYCLE\.BIN|System Volume Information")


def walk_folders(root: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Give each folder with the sorted names of its subfolders and files, as `os.walk` does.

    Links are followed, and what is hidden or belongs to the file system is left out. Remove a name from the list of
    subfolders to skip it.

    Raises
    ------
    SourceError
        If a folder cannot be opened.
    """

    def refuse(error: OSError) -> None:
        # The folder is not named, since it may bear a participant's id.
        raise SourceError(f"A folder in {root} cannot be opened: {error.strerror}. Correct its permissions.")

    for place, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        folder = Path(place)
        folders[:] = [name for name in sorted(folders) if not _LITTER.match(name) and not _leads_back(folder / name)]
        yield folder, folders, [name for name in sorted(files) if not _LITTER.match(name)]


def _leads_back(folder: Path) -> bool:
    """Tell whether a link points to a folder above it, which would be walked for ever."""
    if not folder.is_symlink():
        return False
    target = folder.resolve()
    return any(above.resolve().is_relative_to(target) for above in folder.parents)
