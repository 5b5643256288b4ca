"""Find the photographs of a folder, and read what their DICOM tags say."""

import contextlib
import datetime as dt
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path

import cohortex

SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".dcm", ".dicom"}
_OTHER_SUFFIXES = {".bmp", ".gif", ".heic", ".j2k", ".jp2", ".jxl", ".ppm", ".webp", ".e2e", ".fda", ".fds"}
_DATES = ("AcquisitionDateTime", "AcquisitionDate", "ContentDate", "StudyDate")
_SAMPLED_BYTES = 4096
_SIDES = {"L": "left", "R": "right"}


@dataclass(frozen=True)
class Clue:
    """What one source says of a photograph."""

    participant_id: str | None = None
    eye: str | None = None
    visit_id: str | None = None
    date: dt.date | None = None


def find_pictures(root: Path) -> tuple[list[Path], set[str]]:
    """Return the photographs at any depth, and the suffixes of the pictures that are in a format which is not read."""
    files = [folder / name for folder, _, names in cohortex.walk_folders(root) for name in names]
    photographs = [path for path in files if path.suffix.lower() in SUFFIXES or is_dicom(path)]
    return sorted(photographs), {path.suffix.lower() for path in files} & _OTHER_SUFFIXES


def signature(path: Path) -> str:
    """Give away a file that was replaced, by its size, start and middle, without reading terabytes at every run."""
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            start = file.read(_SAMPLED_BYTES)
            file.seek(size // 2)
            return f"{size} {zlib.crc32(start + file.read(_SAMPLED_BYTES))}"
    except OSError:
        return "unreadable"


def is_dicom(path: Path) -> bool:
    """Archives often give DICOM files no suffix, or name them by a dotted number."""
    if path.suffix.lower() in (".dcm", ".dicom"):
        return True
    if path.suffix[1:].isalpha() or path.name.upper() == "DICOMDIR":
        return False
    with contextlib.suppress(OSError), path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"
    return False


def tags_of(path: Path) -> Clue:
    """A damaged file has no tags. It keeps its row if its name tells whose it is, and a scorer says what is wrong."""
    if not is_dicom(path):
        return Clue()
    import pydicom

    # pydicom's warnings quote the values of tags.
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        tags = pydicom.dcmread(path, stop_before_pixels=True)
        side = tags.get("ImageLaterality") or tags.get("Laterality") or ""
        date = next(filter(None, (calendar_date(str(tags.get(name) or "")[:8]) for name in _DATES)), None)
        return Clue(str(tags.get("PatientID") or "").strip() or None, _SIDES.get(side), date=date)
    return Clue()


def calendar_date(text: str) -> dt.date | None:
    """Read 20200131 or 2020-01-31."""
    try:
        return dt.date.fromisoformat(text.replace("_", "-").replace(".", "-"))
    except ValueError:
        return None
