"""Write a table as an Excel workbook."""

from pathlib import Path

import polars as pl
import xlsxwriter

from cohortex.errors import CohortexError
from cohortex.presentation.spreadsheets import flattened

_MOST_ROWS = 1_048_575
_MOST_COLUMNS = 16_384
_MOST_CHARACTERS = 32_767
_OPTIONS = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True, "remove_timezone": True}
_TIME_FORMATS: dict[type[pl.DataType], str] = {
    pl.Date: "yyyy-mm-dd",
    pl.Datetime: "yyyy-mm-dd hh:mm:ss",
    pl.Time: "hh:mm:ss",
    pl.Duration: "[h]:mm:ss",
}


def write_workbook(frame: pl.DataFrame, path: Path) -> None:
    """Write one worksheet. Only its filled cells are written, which takes half the time of Polars's `write_excel`."""
    frame = flattened(frame)
    _require_room(frame)
    with xlsxwriter.Workbook(path, _OPTIONS) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, frame.height, frame.width - 1)
        for position, column in enumerate(frame):
            style = book.add_format({"num_format": shown}) if (shown := _number_format(column.dtype)) else None
            rows = column.is_not_null().arg_true() + 1
            for row, value in zip(rows.to_list(), column.drop_nulls().to_list(), strict=True):
                sheet.write(row, position, value, style)
            sheet.set_column(position, position, max(len(column.name) + 3, len(shown or "") + 1, 10))


def _number_format(dtype: pl.DataType) -> str | None:
    """Excel would show a long whole number, such as an id, as 1.2E+11, and a date as a count of days."""
    return "0" if dtype.is_integer() else _TIME_FORMATS.get(type(dtype))


def _require_room(frame: pl.DataFrame) -> None:
    instead = "Export to .csv or .parquet."
    if frame.height > _MOST_ROWS:
        raise CohortexError(f"{frame.height:,} rows do not fit in a worksheet. {instead}")
    if frame.width > _MOST_COLUMNS:
        raise CohortexError(f"{frame.width:,} columns do not fit in a worksheet. {instead}")
    if any((text.str.len_chars() > _MOST_CHARACTERS).any() for text in frame.select(pl.col(pl.String))):
        raise CohortexError(f"A worksheet's cell holds {_MOST_CHARACTERS:,} characters. {instead}")
