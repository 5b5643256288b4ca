"""Workbooks, Parquet and the statistics packages' files."""

import gzip
import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from cohortex.errors import SourceError
from cohortex.tables.dates import EPOCHS
from cohortex.tables.limits import check_columns, check_gzip, check_workbook
from cohortex.tables.names import Header
from cohortex.tables.source import HEADER_SEARCH_ROWS, IsHeader, NoHeaderError, Source, numbered
from cohortex.wording import preview, suggestion

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
STATISTICS_READERS = {
    ".xpt": "read_xport",
    ".sas7bdat": "read_sas7bdat",
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
}
_DAY_FORMAT = re.compile(r"%-?t?d|(WORDDAT[EX]|WEEKDAT[EX]|NLDATE|DATE|MONYY|(MMDDYY|DDMMYY|YYMMDD)[BCDNPS]?)[\d.]*$")


class Workbook(Source):
    def __init__(self, path: Path, is_header: IsHeader, sheet: str | None) -> None:
        import fastexcel

        contents = _contents(path)
        if zipfile.is_zipfile(io.BytesIO(contents)):
            check_workbook(zipfile.ZipFile(io.BytesIO(contents)))
        book = fastexcel.read_excel(contents)
        if sheet is not None and sheet not in book.sheet_names:
            raise SourceError(f"{path.name} has no sheet '{sheet}'. {suggestion(sheet, book.sheet_names)}")
        fitting: dict[str, tuple[pl.DataFrame, int]] = {}
        likeliest: list[str] = []
        for name in [sheet] if sheet else book.sheet_names:
            grid = pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string"))
            for number, row in enumerate(grid.head(HEADER_SEARCH_ROWS).iter_rows()):
                if is_header(Header(row)):
                    fitting[name] = grid, number
                    break
                likeliest = max(likeliest, [cell for cell in row if cell], key=len)
        if not fitting:
            raise NoHeaderError(likeliest)
        if len(fitting) > 1:
            raise SourceError(f'{path.name} has several sheets that fit ({preview(fitting)}). Set sheet = "NAME".')
        ((self._grid, self._header_row),) = fitting.values()
        self.header = Header(self._grid.row(self._header_row))

    def cells(self, positions: Sequence[int], free_text: int | None = None) -> pl.DataFrame:
        return numbered(_as_text(self._grid.slice(self._header_row + 1).lazy(), positions), self._header_row + 2)


class Typed(Source):
    """A file that names its columns itself. Its rows are numbered from 1."""

    def __init__(self, frame: pl.LazyFrame, is_header: IsHeader, labels: Mapping[str, Mapping[object, str]]) -> None:
        self._frame = frame
        self._labels = labels
        check_columns(frame.collect_schema().len())
        self.header = Header(frame.collect_schema().names())
        if not is_header(self.header):
            raise NoHeaderError(self.header.names)

    def cells(self, positions: Sequence[int], free_text: int | None = None) -> pl.DataFrame:
        return numbered(_as_text(self._frame, positions), 1)

    def labels(self, position: int) -> Mapping[str, str]:
        return {str(code): label for code, label in self._labels.get(self.header.names[position], {}).items()}


def open_parquet(path: Path, is_header: IsHeader) -> Source:
    return Typed(pl.scan_parquet(path, glob=False, hive_partitioning=False), is_header, {})


def open_statistics_file(path: Path, suffix: str, is_header: IsHeader, encoding: str | None) -> Source:
    import pyreadstat

    read = getattr(pyreadstat, STATISTICS_READERS[suffix])
    frame, description = read(io.BytesIO(_contents(path)), output_format="polars", encoding=encoding)
    # pyreadstat leaves a date as a count of days unless its format is one of the plainest.
    formats = description.original_variable_types
    days = [
        name for name, dtype in frame.schema.items() if dtype.is_numeric() and _DAY_FORMAT.match(formats[name] or "")
    ]
    if suffix not in (".sav", ".zsav"):
        frame = frame.with_columns(
            (pl.lit(EPOCHS["sas"]) + pl.duration(days=pl.col(name).cast(pl.Int64))).alias(name) for name in days
        )
    return Typed(frame.lazy(), is_header, description.variable_value_labels)


def _contents(path: Path) -> bytes:
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    check_gzip(path)
    return gzip.decompress(path.read_bytes())


def _as_text(frame: pl.LazyFrame, positions: Sequence[int]) -> pl.DataFrame:
    return frame.select(pl.nth(position).cast(pl.String).alias(str(position)) for position in positions).collect()
