"""Parse one subject's `.stats` file, or its file of SynthSeg's volumes."""

import re
from dataclasses import dataclass, field

# Before release 7, `cvs_version` is the revision of a source file.
_RELEASES = {"mri_segstats.c,v 1.75.2.9 ": "5.3.0", "mri_segstats.c,v 1.121 ": "6.0.0"}


@dataclass
class StatsFile:
    measures: dict[str, tuple[int, str]] = field(default_factory=dict)
    """The line and text of each whole-brain measure, by its short name."""
    structures: dict[str, tuple[int, dict[str, str]]] = field(default_factory=dict)
    """The line and cells of each structure's row."""
    broken_lines: list[int] = field(default_factory=list)
    release: str | None = None


def parse_stats(text: str) -> StatsFile:
    stats = StatsFile()
    headers: list[str] = []
    for number, line in enumerate(text.splitlines(), start=1):
        if measure := re.match(r"#\s*Measure\s+[^,]*,\s*([^,]+),.*,\s*([^,\s]+)\s*,[^,]*$", line):
            stats.measures[measure[1].strip()] = (number, measure[2])
        elif line.startswith("# ColHeaders"):
            headers = line.split()[2:]
        elif line.startswith("# cvs_version"):
            stats.release = _release(line.removeprefix("# cvs_version").strip())
        elif line.strip() and not line.startswith("#"):
            cells = line.split()
            if len(cells) == len(headers) and "StructName" in headers:
                row = dict(zip(headers, cells, strict=True))
                stats.structures[row["StructName"]] = (number, row)
            else:
                stats.broken_lines.append(number)
    return stats


def parse_synthseg(text: str) -> StatsFile:
    """Read the header and the one row of `synthseg.vol.csv` as if they were the structures of an aseg.stats."""
    header, row, *_ = (line.split(",") for line in [*text.splitlines(), "", ""])
    if len(header) != len(row):
        return StatsFile(broken_lines=[2])
    return StatsFile(
        structures={name: (2, {"Volume_mm3": cell}) for name, cell in zip(header[1:], row[1:], strict=True)}
    )


def _release(version: str) -> str | None:
    if release := re.match(r"\d+\.\d+(\.\d+)?", version):
        return release[0]
    return next((release for revision, release in _RELEASES.items() if revision in version), None)
