"""Harmonise one cohort."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from cohortex.dictionary import Dictionary
from cohortex.errors import SourceError
from cohortex.harmonise.adapter import Adapter
from cohortex.harmonise.assemble import assemble
from cohortex.harmonise.checks import checked
from cohortex.tables.reader import Reader
from cohortex.wording import preview


@dataclass(frozen=True)
class Cohort:
    """A cohort's harmonised tables, and what there is to say about them."""

    tables: dict[str, pl.DataFrame]
    origins: dict[str, list[str]]
    notes: list[str]
    files_read: list[str]


def harmonise(adapter: Adapter, folder: Path, dictionary: Dictionary) -> Cohort:
    """Read a cohort through its adapter, check it, and match its rows to people and visits."""
    reader = Reader(folder, dictionary, adapter, adapter.customary_date_format)
    parts = [checked(part, dictionary, adapter.name) for part in adapter.read(reader)]
    if not any(part.frame.height for part in parts):
        raise SourceError(f"The adapter {adapter.name} found nobody: no row of its files has a participant id.")
    tables = assemble(parts, dictionary, adapter.window_days)

    origins: dict[str, list[str]] = {}
    for part in parts:
        for name, origin in part.origins.items():
            origins.setdefault(name, []).append(origin)
    notes = [*reader.notes, *_lost_variables(tables), *_ids_that_may_have_lost_zeros(tables["participants"])]
    return Cohort(tables, origins, notes, sorted(reader.opened))


def _lost_variables(tables: dict[str, pl.DataFrame]) -> list[str]:
    """Point out the variables that lost more values than they kept, which is a fault of the mapping as a rule."""
    kept = {name: table[name].count() for key, table in tables.items() if key != "findings" for name in table.columns}
    lost = tables["findings"].filter(pl.col("reason") != "superseded").drop_nulls("variable")
    counts = lost.group_by("variable", "reason", "detail").len().sort("variable", "reason", "detail")
    mostly = counts.filter(pl.col("len") > pl.col("variable").replace_strict(kept, default=0))
    return [
        f"Most values of {preview(group['variable'])} were set aside: {reason}"
        + (f" ({group['detail'][0]})." if group["detail"][0] else ".")
        + (" Check the unit." if reason == "out of range" else "")
        for (reason,), group in mostly.group_by("reason", maintain_order=True)
    ]


def _ids_that_may_have_lost_zeros(participants: pl.DataFrame) -> list[str]:
    if not participants["participant_id"].str.strip_chars_start("0").str.to_lowercase().is_duplicated().any():
        return []
    return [
        "Some participant ids differ only by leading zeros or letter case, and count as different people. "
        "A spreadsheet may have changed them in one of the files."
    ]
