"""Join each visit to its person and to its selected records."""

from collections.abc import Collection, Mapping

import polars as pl

from cohortex.dictionary import Dictionary, RecordKind
from cohortex.dictionary.record_kinds import SCANS

_VISIT = ("participant_id", "visit_id")
# A scan has an age and a site of its own, which the view holds in these columns.
_OF_THE_SCAN = {"age": "age at the scan", "site": "site of the scan"}


def visit_view(
    tables: Mapping[str, pl.LazyFrame], dictionary: Dictionary, names: Collection[str], *, with_scan: bool = False
) -> pl.LazyFrame:
    """Return a row for each visit, in order, that has the named variables. They are null where the cohort lacks them.

    The selected scan is joined if one of its variables or `gap_days` is named, or if `with_scan` is set. Names that
    are not variables, such as `gap_days`, are taken from that scan if it has them.
    """
    variables = [dictionary[name] for name in dict.fromkeys([*names, *_OF_THE_SCAN]) if name in dictionary]
    wanted_tables = {variable.table for variable in variables}
    if with_scan or "gap_days" in names:
        wanted_tables.add(SCANS.name)

    rows, people = tables["visits"], tables["participants"]
    if set(names) & (set(people.collect_schema()) - {"participant_id"}):
        rows = rows.join(people, on="participant_id", how="left", maintain_order="left")
    for kind in dictionary.kinds.values():
        if kind.selects and kind.name in wanted_tables and kind.name in tables:
            own = [variable.name for variable in variables if variable.table == kind.name]
            own += [dictionary.censoring[name] for name in own if name in dictionary.censoring]
            if kind.name == SCANS.name:
                own += [name for name in names if name not in dictionary]
            rows = rows.join(_selected(kind, tables[kind.name], own), on=_VISIT, how="left", maintain_order="left")
    present = rows.collect_schema()
    absent = [variable for variable in variables if variable.name not in present]
    return rows.with_columns(pl.lit(None, variable.dtype).alias(variable.name) for variable in absent)


def at_the_scan(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Replace each visit's age and site with those of its selected scan, where the rows have one."""
    present = rows.collect_schema()
    known = {name: column for name, column in _OF_THE_SCAN.items() if column in present}
    return rows.with_columns(pl.coalesce(column, name).alias(name) for name, column in known.items())


def selected_rows(records: pl.LazyFrame) -> pl.LazyFrame:
    """Return the selected records. Release 0.1.0 selected no PET scan."""
    return records.filter("selected" if "selected" in records.collect_schema() else False)


def _selected(kind: RecordKind, records: pl.LazyFrame, names: Collection[str]) -> pl.LazyFrame:
    """Return what each visit's selected records hold, with the named variables and columns under their own names."""
    stored_as = {name: kind.column(name) for name in names}
    if kind.name == SCANS.name:
        stored_as |= {column: name for name, column in _OF_THE_SCAN.items()}
    present = records.collect_schema()
    columns = {name: pl.col(column) for name, column in stored_as.items() if column in present}
    selected = selected_rows(records).select(*_VISIT, **columns)
    if kind.has_assays:
        # No two selected rows of a visit have the same analyte. Of their dates, this keeps the latest.
        return selected.group_by(_VISIT).last(ignore_nulls=True)
    return selected
