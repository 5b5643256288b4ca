"""The files that a path in the study file names."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path

from cohortex.errors import SourceError
from cohortex.tables import binary
from cohortex.tables.statistics_files import STATISTICS_SUFFIXES
from cohortex.wording import nearest

SIMULATED_MARKER = "SIMULATED.txt"
TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", *binary.WORKBOOK_SUFFIXES, *binary.PARQUET_SUFFIXES}
TABLE_SUFFIXES |= set(STATISTICS_SUFFIXES)
_ANNOTATION_SUFFIXES = (".json", ".sas7bcat")


def format_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def find_tables(places: Iterable[Path], *, recursive: bool = False) -> list[Path]:
    """List the files that some paths name. Each is a file, a folder of tables, or a pattern with `*` in it."""
    found: list[Path] = []
    for place in places:
        if place.is_dir():
            inside = place.rglob("*") if recursive else place.iterdir()
            files = [path for path in inside if format_suffix(path) in TABLE_SUFFIXES and _is_data(path, place)]
        elif not place.exists() and "*" in str(place):
            root = next(parent for parent in place.parents if parent.is_dir() or "*" not in str(parent))
            pattern = "*".join(map(glob.escape, place.relative_to(root).as_posix().split("*")))
            matches = root.glob(re.sub(r"(?<=[^/])\*\*+|\*\*+(?!/)", "*", pattern))
            files = [path for path in matches if _is_data(path, root) and path.suffix not in _ANNOTATION_SUFFIXES]
        else:
            files = [place] if place.exists() else []
        if not files:
            raise SourceError(_absence(place))
        found += sorted(files)
    return list(dict.fromkeys(found))


def one_table(place: Path) -> Path:
    """Return the file that a path names, where only one can be read."""
    first, *others = find_tables([place])
    if others:
        raise SourceError(f"{place} holds {len(others) + 1} tables. Name one file.")
    return first


def _is_data(path: Path, folder: Path) -> bool:
    """Leave out hidden files, the lock files of open workbooks and the litter of archives made on a Mac."""
    return (
        path.is_file()
        and path.name != SIMULATED_MARKER
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts)
    )


def _absence(place: Path) -> str:
    if place.is_dir():
        return f"{place} holds no table. Unpack the download there, or correct the path in cohortex.toml."
    if not str(place).isprintable():
        return f"{str(place)!r} does not exist. In cohortex.toml, put a path with backslashes in single quotes."
    near = nearest(place.name, (path.name for path in place.parent.iterdir()), 1) if place.parent.is_dir() else []
    hint = f" Did you mean '{near[0]}'?" if near else ""
    return f"{place} does not exist.{hint} Paths in cohortex.toml start from its own folder."
