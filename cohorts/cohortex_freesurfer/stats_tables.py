"""Read the tables that `aparcstats2table` and `asegstats2table` write."""

import re
from collections.abc import Iterator
from pathlib import Path

import cohortex
from cohortex import Column, Header, Reader, Records, SourceError, Table, plain

_COLUMNS = {variable: cohortex.column(*names) for variable, names in cohortex.FREESURFER_NAMES.items()}
_FEATURE_NAMES = [name for variable in cohortex.BRAIN_FEATURES for name in cohortex.FREESURFER_NAMES[variable]]
_ATLASES = {"": "desikan", "dktatlas": "dkt", "dktatlas40": "dkt", "dktatlasmapped": "dkt"}


def read_stats_tables(paths: list[Path], reader: Reader) -> Iterator[Records]:
    """Give the scans of each table that is recognised by its header, with their `scan_id` as `participant_id`."""
    opened = [reader.recognise(path, _has_features, separators="\t,; ") for path in paths]
    tables = [(table, _describe(table)) for table in opened if table]
    has_desikan = any(described.get("atlas") == "desikan" for _, described in tables if described)
    for table, described in tables:
        if described is None:
            reader.note(
                f"{table.file} was not read: it has other measures than thickness and volume, or another atlas."
            )
        elif has_desikan and described.get("atlas") == "dkt":
            reader.note(f"{table.file} was not read: it has the DKT atlas, and there are Desikan tables.")
        else:
            # A subject given to FreeSurfer as a path is written as one.
            scan = cohortex.column(_first_column(table), pattern=r"([^/\\]+)[/\\]*$")
            constants = {name: Column(value=value) for name, value in described.items()}
            mapping = {"participant_id": scan, "scan_id": scan, **constants, **table.available(_COLUMNS)}
            yield table.records(mapping, are_visits=False)


def _has_features(header: Header) -> bool:
    return any(name in header for name in _FEATURE_NAMES)


def _first_column(table: Table) -> str:
    """Return the column of the scans' names, which an index of pandas or R may have pushed along."""
    names = [name for name in table.columns if name]
    first = next((name for name in names if re.match(r"[lr]haparc|measure(volume|mean|std)$", plain(name))), names[0])
    if first in Header(_FEATURE_NAMES):
        raise SourceError(f"The column of the scans' names in {table.file} has no header. Give it one.")
    return first


def _describe(table: Table) -> dict[str, str] | None:
    """Return what the first header says of the pipeline and atlas, or None if the numbers are not the ones wanted.

    Tables of pial measures and of mean intensity have the same column names as those of thickness and volume.
    """
    first = plain(_first_column(table))
    if aparc := re.fullmatch(r"[lr]haparc(.*?)(thickness|volume)", first):
        pipeline = "fastsurfer" if aparc[1].endswith("mapped") else "freesurfer"
        return {"pipeline": pipeline, "atlas": _ATLASES[aparc[1]]} if aparc[1] in _ATLASES else None
    return None if first.startswith("measure") and first != "measurevolume" else {}
