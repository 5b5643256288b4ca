"""Read the tables of `aparcstats2table`, `asegstats2table`, the ENIGMA protocols and SynthSeg."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import polars as pl

from cohortex.errors import SourceError
from cohortex.freesurfer.names import shortened
from cohortex.harmonise.brain_columns import BrainColumns
from cohortex.tables.column import column
from cohortex.tables.names import Header, plain
from cohortex.tables.reader import Reader
from cohortex.tables.records import Records
from cohortex.tables.table import Table

# The export of eTIV to six figures, as in ENIGMA's tables, is no disagreement.
_ROUNDING = 1e-5
# SynthSeg may leave the header of the scans' names blank, so that one of these is its first.
_SYNTHSEG_FIRST_MEASURES = ("totalintracranial", "leftcerebralwhitematter")
_UNNAMED = "Unnamed: 0"


def open_stats_table(path: Path, reader: Reader) -> Table | None:
    return reader.recognise(path, BrainColumns.are_in, separators="\t,; ")


def read_stats_tables(paths: list[Path], root: Path, reader: Reader) -> list[Records]:
    """Return the scans of each table that is recognised by its header, with their `scan_id` as `participant_id`."""
    tables = {path: table for path in paths if (table := open_stats_table(path, reader))}
    for table in tables.values():
        if root.is_dir() and table.records({"scan_id": _first_column(table)}).frame.height == 1:
            # The file of one scan is named after its person, whom notes and reports must not name.
            table.file = f"{reader.name(root)}/*"
    found = {path: BrainColumns.of(table, reader) for path, table in tables.items()}
    has_desikan = any(brain.description.get("atlas") == "desikan" for brain in found.values())
    freesurfer, synthseg = [], {}
    for path, brain in found.items():
        if has_desikan and brain.description.get("atlas") == "dkt":
            reader.note(f"{tables[path].file} was not read: it has the DKT atlas, and there are Desikan tables.")
        elif brain.is_synthseg:
            synthseg[path] = _read(tables[path], brain, reader.name(path))
        elif brain.has_features:
            freesurfer.append(_read(tables[path], brain, reader.name(path)))

    measured = [name for part in freesurfer for name in part.frame["scan_id"].drop_nulls()]
    detail = "SynthSeg's volumes are not read for a scan that has FreeSurfer's measures"
    only_synthseg = [
        part.set_aside(pl.col("scan_id").is_in(measured), "other pipeline", detail=detail)
        for part in _named_by_place(synthseg, root)
    ]
    return [*_with_one_etiv(freesurfer), *only_synthseg]


def _read(table: Table, brain: BrainColumns, file: str) -> Records:
    scan = column(_first_column(table))
    mapping = {"participant_id": scan, "scan_id": scan, **brain.constants, **brain.measures}
    records = table.records(mapping, are_visits=False).with_columns(file=pl.lit(file))
    # A subject given to FreeSurfer as a path is written as one.
    paths = {name: name.replace("\\", "/").strip("/") for name in records.frame["scan_id"].drop_nulls()}
    short = shortened(paths.values())
    return _renamed(records, {name: short[path] for name, path in paths.items()})


def _first_column(table: Table) -> str:
    """Return the column of the scans' names, which an index of pandas or R may have pushed along."""
    names = [name for name in table.columns if name]
    first = next(
        (name for name in names if re.match(r"[lr]haparc|(measurevolume|subjid|subject)$", plain(name))), names[0]
    )
    if plain(first) in _SYNTHSEG_FIRST_MEASURES and table.has(_UNNAMED):
        return _UNNAMED
    if BrainColumns.are_in(Header([first])) or plain(first) in _SYNTHSEG_FIRST_MEASURES:
        raise SourceError(f"The column of the scans' names in {table.file} has no header. Give it one.")
    return first


def _renamed(scans: Records, names: dict[str, str]) -> Records:
    renamed = pl.col("participant_id").replace(names)
    frame = scans.frame.with_columns(renamed, scan_id=renamed)
    return replace(scans, frame=frame, findings=scans.findings.with_columns(renamed))


def _named_by_place(tables: dict[Path, Records], root: Path) -> list[Records]:
    """Name SynthSeg's files of one scan after where they lie. Their rows bear the image's name, which may be `T1`."""
    single = {path: part.frame["scan_id"][0] for path, part in tables.items() if part.frame.height == 1}
    rows, neighbours = Counter(single.values()), Counter(path.parent for path in single)
    named = dict(tables)
    for path, row in single.items():
        if row is None or not root.is_dir():
            continue
        folders = path.relative_to(root).parent.parts
        if rows[row] == 1:
            place = (*folders, row)
        elif folders and neighbours[path.parent] == 1:
            place = folders
        else:
            place = (*folders, path.stem)
        named[path] = _renamed(tables[path], {row: "/".join(place)})
    return list(named.values())


def _with_one_etiv(parts: list[Records]) -> list[Records]:
    """Give a scan's eTIV as its first table does, wherever a later table differs only by rounding."""
    stated = [part.frame.select("scan_id", "etiv").drop_nulls() for part in parts if "etiv" in part.frame]
    if len(stated) < 2:
        return parts
    firsts = pl.concat(stated).unique("scan_id", keep="first")
    first = pl.col("scan_id").replace_strict(*firsts, default=None, return_dtype=pl.Float64)
    etiv = pl.when(pl.col("etiv").is_close(first, rel_tol=_ROUNDING)).then(first).otherwise("etiv")
    return [part.with_columns(etiv=etiv) if "etiv" in part.frame else part for part in parts]
