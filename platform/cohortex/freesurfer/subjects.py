"""Read the stats files of subject folders."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import polars as pl

from cohortex.dictionary.brain import BRAIN_FEATURES
from cohortex.dictionary.freesurfer_names import FREESURFER_NAMES
from cohortex.freesurfer.stats_file import StatsFile, parse_stats, parse_synthseg
from cohortex.tables.findings import findings
from cohortex.tables.names import plain
from cohortex.tables.reader import Reader
from cohortex.tables.records import Records

BASE = "longitudinal base"

# In order of preference. FastSurfer writes both aseg files, and aseg.stats is the one comparable with FreeSurfer's.
_ASEG = ("aseg.stats", "aseg+DKT.stats")
_APARC = {"desikan": "{}.aparc.stats", "dkt": "{}.aparc.DKTatlas.mapped.stats"}
_SYNTHSEG = "synthseg.vol.csv"
_CLINICAL_LOG = "recon-all-clinical.log"
# In their plain spelling, FreeSurfer's names for the structures are SynthSeg's too.
_VARIABLES = {plain(name): variable for variable, names in FREESURFER_NAMES.items() for name in names}
_VARIABLES[plain("total intracranial")] = "etiv"
_MEASURES = ("etiv", *BRAIN_FEATURES)
_DESCRIPTION = ("scan_id", "file", "pipeline", "pipeline_version", "atlas", "unused")
_PROBLEM = {"scan_id": pl.String, "file": pl.String, "row": pl.Int64, "variable": pl.String, "value": pl.String}


@dataclass(frozen=True)
class Subject:
    folder: Path
    name: str
    """Its path from the cohort's folder."""

    def _present(self, subfolder: str, *names: str) -> list[Path]:
        return [path for name in names if (path := self.folder / subfolder / name).is_file()]

    @cached_property
    def aparc(self) -> tuple[str | None, dict[str, Path]]:
        """The atlas, and its file for each hemisphere."""
        for atlas, name in _APARC.items():
            if present := {side: path for side in ("lh", "rh") for path in self._present("stats", name.format(side))}:
                return atlas, present
        return None, {}

    @cached_property
    def pipeline(self) -> str:
        if self._present("scripts", _CLINICAL_LOG):
            return "recon-all-clinical"
        if self._fastsurfer_signs:
            return "fastsurfer"
        # From release 8, recon-all writes SynthSeg's volumes too, long before its own.
        is_recon_all = self._present("stats", *_ASEG) or self._present("scripts", "recon-all.log")
        if is_recon_all or not self._present("stats", _SYNTHSEG):
            return "freesurfer"
        return "recon-all-clinical" if self.aparc[1] else "synthseg"

    @property
    def _fastsurfer_signs(self) -> list[Path]:
        return self._present("stats", _ASEG[1], _APARC["dkt"].format("lh"))

    @cached_property
    def sources(self) -> dict[str, Path]:
        """The file of each hemisphere's cortex, and under an empty name that of the subcortical volumes."""
        names = _ASEG if self.pipeline in ("freesurfer", "fastsurfer") else (*_ASEG, _SYNTHSEG)
        volumes = self._present("stats", *names)
        return self.aparc[1] | ({"": volumes[0]} if volumes else {})

    @property
    def has_stats(self) -> bool:
        return (self.folder / "stats").is_dir() and bool(self.sources)

    @property
    def was_started(self) -> bool:
        """Whether a pipeline made this folder, though it may have left no measures."""
        stats = self.folder / "stats"
        holds_tables = any(path.suffix != ".stats" for path in stats.glob("*"))
        return (self.folder / "mri").is_dir() or (stats.is_dir() and not holds_tables)

    @property
    def stamp(self) -> Path:
        return self.folder / "scripts" / "build-stamp.txt"

    @property
    def _timepoint_lists(self) -> list[Path]:
        return self._present("", "base-tps", "base-tps.fastsurfer")

    @property
    def files(self) -> list[Path]:
        signs = [*self._present("scripts", self.stamp.name), *self._timepoint_lists, *self._fastsurfer_signs]
        return [*self.sources.values(), *signs]

    @property
    def why_unused(self) -> str | None:
        if self._timepoint_lists and ".long." not in self.folder.name:
            return BASE
        return None if self.sources else "no stats files"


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
    name = subject.name
    scan: dict[str, Any] = {
        "scan_id": name,
        "file": reader.name(subject.folder / "stats"),
        "unused": subject.why_unused,
    }
    if scan["unused"]:
        return scan
    scan["atlas"], scan["pipeline"] = subject.aparc[0], subject.pipeline
    for side, path in subject.sources.items():
        parse = parse_synthseg if path.name == _SYNTHSEG else parse_stats
        stats = parse(path.read_text(encoding="utf-8-sig", errors="replace"))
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


@cache
def _variable(name: str) -> str | None:
    return _VARIABLES.get(plain(name))


def _cells(stats: StatsFile, side: str) -> Iterator[tuple[str, int, str]]:
    if etiv := stats.measures.get("eTIV") or stats.measures.get("ICV"):
        yield "etiv", *etiv
    for structure, (line, row) in stats.structures.items():
        names = {f"{side}_{structure}_thickness": "ThickAvg", f"{side}_{structure}_volume": "GrayVol"}
        for name, header in (names if side else {structure: "Volume_mm3"}).items():
            if header in row and (variable := _variable(name)):
                yield variable, line, row[header]
