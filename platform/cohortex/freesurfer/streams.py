"""Keep one result for each session, where it went through both the cross-sectional and the longitudinal stream."""

from typing import Literal

import polars as pl

from cohortex.freesurfer.names import ScanName, parse_names, sessions_by_base
from cohortex.freesurfer.subjects import BASE
from cohortex.tables.reader import Reader
from cohortex.tables.records import Records

Stream = Literal["cross-sectional", "longitudinal"]

_LONGITUDINAL = "longitudinal stream"
_CROSS_SECTIONAL = "cross-sectional stream"
_DETAILS = {
    _LONGITUDINAL: "another result for this session was read; see the setting stream",
    _CROSS_SECTIONAL: "the longitudinal result for this session was read; see the setting stream",
    BASE: "a base is an average of a person's scans",
}


def in_one_stream(parts: list[Records], preferred: Stream, reader: Reader) -> list[Records]:
    """Set aside the bases and each session's further results, and mark the longitudinal scans in their `pipeline`."""
    names = parse_names(name for part in parts for name in part.frame["scan_id"].drop_nulls())
    if not any(name.base for name in names.values()):
        return parts
    unused = _unused(names, preferred)
    kept = names.keys() - unused.keys()
    longitudinal = [name for name in kept if names[name].base]
    if 0 < len(longitudinal) < len(kept):
        reader.note(
            "Some scans are from FreeSurfer's longitudinal stream, and the others from its cross-sectional stream. "
            "Their measures differ a little, and `pipeline` tells them apart."
        )

    # A table of subcortical volumes does not say whether FreeSurfer or FastSurfer made it.
    stated = [part.frame["pipeline"] for part in parts if "pipeline" in part.frame]
    usual = "fastsurfer" if any((pipeline == "fastsurfer").any() for pipeline in stated) else "freesurfer"
    chosen = []
    for part in parts:
        scans = part
        for reason, detail in _DETAILS.items():
            is_unused = pl.col("scan_id").is_in([name for name, why in unused.items() if why == reason])
            scans = scans.set_aside(is_unused, reason, detail=detail)
        pipeline = pl.col("pipeline") if "pipeline" in scans.frame else pl.lit(None, pl.String)
        marked = pl.when(pl.col("scan_id").is_in(longitudinal)).then(pipeline.fill_null(usual) + "-long")
        chosen.append(scans.with_columns(pipeline=marked.otherwise(pipeline)))
    return chosen


def _unused(names: dict[str, ScanName], preferred: Stream) -> dict[str, str]:
    """Return why each scan that is not to be read is left out. All the sessions of a base come from one stream."""
    cross = {name.session: full for full, name in names.items() if name.base is None}
    by_base = sessions_by_base(names)
    unused = {cross[base]: BASE for base in by_base if base in cross}
    taken: set[str] = set()
    for sessions in by_base.values():
        is_read = preferred == "longitudinal" or not sessions.keys() <= cross.keys()
        for session, full in sessions.items():
            if not is_read or session in taken:
                unused[full] = _LONGITUDINAL
            elif session in cross:
                unused[cross[session]] = _CROSS_SECTIONAL
            taken.add(session)
    return unused
