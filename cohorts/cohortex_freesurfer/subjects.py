"""Read a SUBJECTS_DIR."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from cohortex import BRAIN_FEATURES, FREESURFER_NAMES, Reader, Records, findings
from cohortex_freesurfer.stats_file import StatsFile, parse_stats

# In order of preference. FastSurfer writes both aseg files, and aseg.stats is the one comparable with FreeSurfer's.
_ASEG = ("aseg.stats", "aseg+DKT.stats")
_APARC = {"desikan": "{}.aparc.stats", "dkt": "{}.aparc.DKTatlas.mapped.stats"}
_VARIABLES = {name: variable for variable, names in FREESURFER_NAMES.items() for name in names}
_MEASURES = ("etiv", *BRAIN_FEATURES)
_DESCRIPTION = ("scan_id", "file", "pipeline", "pipeline_version", "atlas", "unused")
_PROBLEM = {"scan_id": pl.String, "file": pl.String, "row": pl.Int64, "variable": pl.String, "value": pl.String}


@dataclass(frozen=True)
class Subject:
    folder: Path

    @property
    def aseg(self) -> Path | None:
        return next((path for name in _ASEG if (path := self.folder / "stats" / name).is_file()), None)

    @property
    def aparc(self) -> tuple[str | None, dict[str, Path]]:
        """The atlas, and its file for each hemisphere."""
        for atlas, name in _APARC.items():
            paths = {side: self.folder / "stats" / name.format(side) for side in ("lh", "rh")}
            if present := {side: path for side, path in paths.items() if path.is_file()}:
                return atlas, present
        return None, {}

    @property
    def stamp(self) -> Path:
        return self.folder / "scripts" / "build-stamp.txt"

    @property
    def fastsurfer_signs(self) -> list[Path]:
        names = (_ASEG[1], _APARC["dkt"].format("lh"))
        return [path for name in names if (path := self.folder / "stats" / name).is_file()]

    @property
    def files(self) -> list[Path]:
        optional = [self.aseg, self.stamp, self.folder / "base-tps"]
        return [
            *(path for path in optional if path and path.is_file()),
            *self.aparc[1].values(),
            *self.fastsurfer_signs,
        ]

    @property
    def why_unused(self) -> str | None:
        if ".long." in self.folder.name or (self.folder / "base-tps").exists():
            return "longitudinal stream"
        return None if self.aseg or self.aparc[1] else "no stats files"


def find_subjects(folder: Path) -> list[Subject]:
    """Return the subjects in a folder, or the folder itself if it is one. FreeSurfer's own templates are not."""
    candidates = [folder] if (folder / "stats").is_dir() else sorted(folder.iterdir()) if folder.is_dir() else []
    return [
        Subject(candidate)
        for candidate in candidates
        if any((candidate / part).is_dir() for part in ("stats", "mri"))
        and not re.match(r"\.|fsaverage|cvs_avg35|[lr]h\.EC_average", candidate.name)
    ]


def read_subjects(subjects: list[Subject], reader: Reader) -> Records:
    """Return a row for each subject, under its `scan_id`. The findings have it as their `participant_id`."""
    problems: list[tuple[str, str, int, str | None, str | None]] = []
    scans = [_read_subject(subject, reader, problems) for subject in subjects]
    frame = pl.DataFrame(scans, dict.fromkeys(_DESCRIPTION, pl.String) | dict.fromkeys(_MEASURES, pl.Float64))
    frame = frame.drop(name for name in _MEASURES if not frame[name].count()).with_columns(participant_id="scan_id")

    listed = pl.DataFrame(problems, _PROBLEM, orient="row").rename({"scan_id": "participant_id"})
    found = findings(listed, "unreadable line", value="value").with_columns(listed["variable"])
    records = Records(frame, are_visits=False, findings=found, origins=dict.fromkeys(_MEASURES, "stats files"))
    for why in frame["unused"].drop_nulls().unique().sort():
        records = records.set_aside(pl.col("unused") == why, why)
    return records.drop("unused")


def _read_subject(subject: Subject, reader: Reader, problems: list[Any]) -> dict[str, Any]:
    name = subject.folder.name
    scan: dict[str, Any] = {
        "scan_id": name,
        "file": reader.name(subject.folder / "stats"),
        "unused": subject.why_unused,
    }
    if scan["unused"]:
        return scan
    scan["atlas"], aparc = subject.aparc
    scan["pipeline"] = "fastsurfer" if subject.fastsurfer_signs else "freesurfer"
    sources = [*aparc.items(), *([("", subject.aseg)] if subject.aseg else [])]
    for side, path in sources:
        stats = parse_stats(path.read_text(encoding="utf-8-sig", errors="replace"))
        scan["pipeline_version"] = stats.release or scan.get("pipeline_version")
        broken = stats.broken_lines if stats.structures else stats.broken_lines[:1] or [1]
        problems += [(name, reader.name(path), line, None, None) for line in broken]
        for variable, line, text in _cells(stats, side):
            try:
                scan[variable] = float(text)
            except ValueError:
                problems.append((name, reader.name(path), line, variable, text))
    if subject.stamp.is_file() and (release := re.search(r"-v?(\d+\.\d+\.\d+)", subject.stamp.read_text("latin-1"))):
        scan["pipeline_version"] = release[1]
    return scan


def _cells(stats: StatsFile, side: str) -> Iterator[tuple[str, int, str]]:
    if etiv := stats.measures.get("eTIV") or stats.measures.get("ICV"):
        yield "etiv", *etiv
    for structure, (line, row) in stats.structures.items():
        names = {f"{side}_{structure}_thickness": "ThickAvg", f"{side}_{structure}_volume": "GrayVol"}
        for name, header in (names if side else {structure: "Volume_mm3"}).items():
            if name in _VARIABLES and header in row:
                yield _VARIABLES[name], line, row[header]
