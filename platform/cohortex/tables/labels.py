"""What a file says of its own values: the labels of Stata, SPSS and SAS, and the JSON file beside a BIDS table."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from cohortex.dictionary import Variable
from cohortex.errors import SourceError
from cohortex.tables.codes import canonical, is_number, means_missing, split_labelled

_SENTINEL = re.compile(r"-\d+|(9{2,}|8{2,}|7{2,}|6{3,})|9+[5-8]")
"""Numbers that surveys keep for answers that are no measurement: -9, 88, 99, 997."""


@dataclass(frozen=True)
class Annotation:
    """The labels of a column's codes, by their canonical spelling, the column's unit, and its name in words."""

    labels: Mapping[str, str] = field(default_factory=dict)
    unit: str | None = None
    title: str = ""


def labelled(labels: Mapping[Any, Any], unit: str | None = None, title: str = "") -> Annotation:
    return Annotation(
        {canonical(code): str(label).strip() for code, label in labels.items() if str(label).strip()}, unit, title
    )


def annotation_files(tables: Iterable[Path]) -> list[Path]:
    """Return the files that annotate these tables: a BIDS table's JSON file, or a SAS file's catalogue of formats."""
    return [found for table in tables if (found := annotation_file(table))]


def annotation_file(table: Path) -> Path | None:
    stem, suffix = table.stem, table.suffix.lower()
    if suffix == ".tsv":
        candidates = [table.with_name(f"{stem}.json")]
    elif suffix in (".sas7bdat", ".xpt"):
        candidates = [table.with_name(f"{name}.sas7bcat") for name in (stem, "formats")]
    else:
        return None
    return next((path for path in candidates if path.is_file()), None)


def read_bids_sidecar(path: Path) -> dict[str, Annotation]:
    """Return each column's `Levels`, `Units` and `LongName`."""
    try:
        columns = json.loads(path.read_bytes())
    except ValueError:
        raise SourceError(f"{path.name}, which says what a table's codes mean, is not JSON. Correct it.") from None
    annotations = {}
    for name, entry in columns.items() if isinstance(columns, dict) else ():
        if isinstance(entry, dict):
            levels = entry["Levels"] if isinstance(entry.get("Levels"), dict) else {}
            labels = {
                code: level.get("Description", "") if isinstance(level, dict) else level
                for code, level in levels.items()
            }
            annotations[name] = labelled(labels, str(entry.get("Units", "")) or None, str(entry.get("LongName", "")))
    return annotations


def as_shown(text: pl.Series, labels: Mapping[str, str]) -> pl.Series:
    """Give labelled numbers as their labels, which is what the file's user sees. `encode` makes such ids."""
    shown = {cell: label for cell, label in _label_of_cells(text, labels).items() if is_number(cell)}
    return _replaced(text, {cell: None if means_missing(label) else label for cell, label in shown.items()})


def as_numbers(text: pl.Series, labels: Mapping[str, str]) -> pl.Series:
    """Give the cells of a numeric column as their labels would have them.

    A label that is a number is the value, and one such as "Refused" leaves none. A code such as 999 among unlabelled
    measurements becomes its label, and so a finding. Other labels, such as "No impairment" for 0, change nothing.
    """
    label_of = _label_of_cells(text, labels)
    has_measurements = len(label_of) < text.drop_nulls().n_unique()
    changes: dict[str, str | None] = {}
    for cell, label in label_of.items():
        is_special = has_measurements and _SENTINEL.fullmatch(canonical(cell)) and not _restates(label, cell)
        if means_missing(label):
            changes[cell] = None
        elif is_special or is_number(label) or split_labelled(label):
            changes[cell] = label
    return _replaced(text, changes)


def are_categories(text: pl.Series, labels: Mapping[str, str], variable: Variable) -> bool:
    """Tell whether a column numbers a few named groups (1 primary, 2 secondary) where a measurement is wanted."""
    cells = text.drop_nulls().unique()
    named = [cell for cell, label in _label_of_cells(cells, labels).items() if not _restates(label, cell)]
    if not variable.plausible or len(named) < max(len(cells), 2):
        return False
    least, greatest = variable.plausible
    return greatest - least > 2 * len(labels)


def codes_in_cells(text: pl.Series) -> dict[str, str | None]:
    """Return the number that each cell such as "2- Questionable" stands for, or None if its words say there is none."""
    cells = text.drop_nulls().unique()
    with_both = {
        cell: both for cell in cells.filter(cells.str.contains(r"\d.*\p{L}")) if (both := split_labelled(cell))
    }
    return {cell: None if means_missing(words) else code for cell, (code, words) in with_both.items()}


def _label_of_cells(text: pl.Series, labels: Mapping[str, str]) -> dict[str, str]:
    cells = text.drop_nulls().unique() if labels else ()
    return {cell: labels[code] for cell in cells if (code := canonical(cell)) in labels}


def _restates(label: str, cell: str) -> bool:
    """Tell whether a label gives the cell's own number, as "12 years" or "90 or older" does."""
    return canonical(cell) in map(canonical, re.findall(r"-?\d+(?:\.\d+)?", label))


def _replaced(text: pl.Series, changes: Mapping[str, str | None]) -> pl.Series:
    return text.replace(list(changes), pl.Series(changes.values(), dtype=pl.String)) if changes else text
