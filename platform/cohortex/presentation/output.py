"""Write a table of results for a terminal, a program or a spreadsheet."""

import json
import re
import sys
from collections.abc import Mapping
from pathlib import Path

import click
import polars as pl

from cohortex.errors import CohortexError
from cohortex.presentation.formatting import listed
from cohortex.presentation.spreadsheets import csv_text, flattened
from cohortex.presentation.statistics_files import LABELLED, ColumnLabel, write_labelled

_SUFFIXES = (".csv", ".xlsx", ".parquet", *LABELLED)
_SHOWN_ROWS = 1_000


def show(frame: pl.DataFrame, form: str) -> None:
    """Print a frame to standard output as a `table`, `csv` or `json`."""
    if form == "json":
        click.echo(
            json.dumps(json.loads(frame.with_columns(pl.col(pl.Decimal).cast(pl.Float64)).write_json()), indent=2)
        )
    elif form == "csv":
        click.echo(csv_text(frame), nl=False)
    else:
        _show_table(frame)


def _show_table(frame: pl.DataFrame) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: object) -> Text:
        text = "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
        return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text))

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, dtype in frame.schema.items():
        table.add_column(Text(name), justify="right" if dtype.is_numeric() else "left", overflow="fold")
    for row in flattened(frame.head(_SHOWN_ROWS)).iter_rows():
        table.add_row(*map(cell, row))
    # Too many columns for the terminal run off its edge, where squeezing them would break numbers apart.
    fits = sys.stdout.isatty() and frame.width <= 8
    Console(width=None if fits else 1_000_000).print(table)
    if frame.height > _SHOWN_ROWS:
        click.echo(f"The first {_SHOWN_ROWS:,} of {frame.height:,} rows. Use --format csv for them all.", err=True)


def write(frame: pl.DataFrame, path: Path, labels: Mapping[str, ColumnLabel]) -> None:
    """Write a file in the format that its name asks for. Only those of Stata and SPSS hold the `labels`."""
    from cohortex.store.files import replacing

    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise CohortexError(f"Cannot tell the format of {path.name}. End its name with {listed(_SUFFIXES, 'or')}.")
    with replacing(path) as draft:
        if suffix == ".csv":
            draft.write_text(csv_text(frame), encoding="utf-8", newline="")
        elif suffix == ".parquet":
            frame.write_parquet(draft)
        elif suffix in LABELLED:
            for loss in write_labelled(frame, labels, draft, suffix):
                click.echo(loss, err=True)
        else:
            from cohortex.presentation.workbook import write_workbook

            write_workbook(frame, draft)
