"""Read the files that come with an export: FreeSurfer's own output and fundus photographs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from cohortex import Reader, Records
from cohortex.freesurfer import read_freesurfer
from cohortex_ukb.export import PERSON
from cohortex_ukb.folder import PHOTOGRAPH
from cohortex_ukb.joining import scan_name

_EYES = {"21015": "left", "21016": "right"}
_FIRST_IMAGING = "2"
_SCAN_NAME = r"(?i)(?:^|\D)(?P<participant_id>\d{7})(?:_\d{5}_|[_-](?:ses-|i)?0?|\b|$)(?P<visit_id>\d\b|\d_)?"


def read_photographs(paths: Sequence[str]) -> Records:
    """Take the person, the eye and the instance of each photograph from its file's name."""
    named = pl.DataFrame({"image_path": paths}).with_columns(
        pl.col("image_path").str.extract_groups(PHOTOGRAPH).alias("name")
    )
    frame = named.unnest("name").with_columns(eye=pl.col("field").replace_strict(_EYES), file="image_path")
    origins = dict.fromkeys(("eye", "image_path"), "photographs: their names")
    return Records(frame.drop("field"), are_visits=False, origins=origins)


def read_scans(folders: Sequence[Path], exported: pl.DataFrame, reader: Reader) -> Iterator[Records]:
    """Give FreeSurfer's own output, named so that it completes the `exported` scan of the same person and instance."""
    # Unpacked bulk files are a folder a scan, so that there may be thousands of parts.
    parts = [_named_by_folder(part, folder) for folder in folders for part in read_freesurfer(folder, reader)]
    if not parts:
        return
    frame = pl.concat((part.frame for part in parts), how="diagonal_relaxed")
    owner = pl.col(PERSON).str.extract_groups(_SCAN_NAME)
    person = pl.coalesce(owner.struct[PERSON], PERSON)
    found = pl.concat(part.findings for part in parts).with_columns(person)
    frame = frame.with_columns(person, visit_id=owner.struct["visit_id"].str.head(1))

    instances = exported.group_by(PERSON).agg(only=pl.col("visit_id").first(), scans=pl.col("visit_id").n_unique())
    frame = frame.join(instances, on=PERSON, how="left", maintain_order="left")
    assumed = pl.when(pl.col("scans").fill_null(1) == 1).then(pl.col("only").fill_null(_FIRST_IMAGING))
    frame = frame.with_columns(visit_id=pl.coalesce("visit_id", assumed)).drop("only", "scans")
    origins = {name: origin for part in parts for name, origin in part.origins.items()}
    records = Records(frame, are_visits=False, priority=-1, findings=found, origins=origins)
    detail = "the person has two scans, so the name needs the instance, as in EID_2"
    yield _matched_to_export(records.set_aside(pl.col("visit_id").is_null(), "no visit", detail=detail), exported)


def _named_by_folder(scans: Records, folder: Path) -> Records:
    """Every bulk file unpacks to a subject called FreeSurfer, which only the folder around it tells apart."""
    named = pl.col(PERSON).replace("FreeSurfer", folder.name)
    frame = scans.frame.with_columns(named, scan_id=named)
    return replace(scans, frame=frame, findings=scans.findings.with_columns(named))


def _matched_to_export(scans: Records, exported: pl.DataFrame) -> Records:
    """Give scans the ids, and the rounded eTIV, that they have in the export, so that the two are merged."""
    name = scan_name(pl.col(PERSON), pl.col("visit_id"))
    if "atlas" in scans.frame:
        # Another atlas or pipeline measures other things under the same names, so it stays a scan of its own.
        name = pl.when(pl.col("atlas") != "desikan").then(pl.format("{}_{}", name, "atlas")).otherwise(name)
    if "pipeline" in scans.frame:
        is_other = ~pl.col("pipeline").is_in(["freesurfer", "fastsurfer"])
        name = pl.when(is_other).then(pl.format("{}_{}", name, "pipeline")).otherwise(name)
    scans = scans.with_columns(scan_id=name)
    if "etiv" not in scans.frame or "etiv" not in exported:
        return scans
    # The export has eTIV to six figures, which is no disagreement.
    volumes = exported.select("scan_id", rounded="etiv").drop_nulls().unique("scan_id")
    rounded = scans.frame.select("scan_id").join(volumes, on="scan_id", how="left", maintain_order="left")["rounded"]
    is_same = pl.col("etiv").is_close(pl.lit(rounded), rel_tol=1e-5)
    return scans.with_columns(etiv=pl.when(is_same).then(rounded).otherwise("etiv"))
