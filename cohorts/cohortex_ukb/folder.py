"""What lies in a download's folder."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import cohortex

PHOTOGRAPH = r"(?:^|/)(?P<participant_id>\d+)_(?P<field>2101[56])_(?P<visit_id>\d+)_\d+\.(?i:png)$"

# As in w12345_20220222.csv and withdraw12345_100_20240101.txt.
_WITHDRAWALS = re.compile(r"(w|withdraw)\d+_\d.*", re.IGNORECASE)
_RELEASE = re.compile(r"(?<![a-z\d])(20\d\d)[._-]?(0\d|1[0-2])[._-]?([0-3]\d)(?!\d)|ukb(\d+)", re.IGNORECASE)


@dataclass
class Contents:
    tables: list[Path] = field(default_factory=list)
    withdrawals: list[Path] = field(default_factory=list)
    subject_folders: list[Path] = field(default_factory=list)
    """The folders that hold FreeSurfer subjects."""
    photographs: list[str] = field(default_factory=list)
    """From the download's folder. There can be too many to make a `Path` of each."""


def list_contents(download: Path) -> Contents:
    """Sort the files under a download into tables, withdrawal lists, FreeSurfer subjects and photographs."""
    if not download.is_dir():
        return Contents(cohortex.find_tables([download]))
    contents = Contents()
    is_photograph = re.compile(PHOTOGRAPH).match
    for place, folders, names in os.walk(download, followlinks=True):
        folder = Path(place)
        subjects = {name for name in folders if _is_subject(folder / name)}
        if subjects:
            contents.subject_folders.append(folder)
        folders[:] = sorted(name for name in folders if name not in subjects and not name.startswith((".", "__MACOSX")))
        inside = "".join(f"{part}/" for part in folder.relative_to(download).parts)
        others = {name for name in names if not is_photograph(name)}
        contents.photographs += [inside + name for name in sorted(names) if name not in others]
        for path in _tables(folder, others):
            if _WITHDRAWALS.fullmatch(path.name):
                contents.withdrawals.append(path)
            else:
                contents.tables.append(path)
    return contents


def _tables(folder: Path, names: set[str]) -> list[Path]:
    genotypes = [folder / name for name in sorted(names) if name.endswith(".raw") and not name.startswith(".")]
    try:
        return cohortex.find_tables([folder] if names else []) + genotypes
    except cohortex.SourceError:
        return genotypes


def _is_subject(folder: Path) -> bool:
    return any((folder / "stats").glob("*.stats"))


def release(path: Path) -> tuple[str, int]:
    """Order exports by the date in their names, and then by basket number, as in ukb45678.csv."""
    found = _RELEASE.findall(path.name)
    dates = ("".join(parts[:3]) for parts in found)
    return max(dates, default=""), max((int(parts[3] or 0) for parts in found), default=0)
