"""Workbooks, and files with typed columns such as Parquet."""

import gzip
import io
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from cohortex.errors import SourceError
from cohortex.tables.headers import ROWS_COMPARED, settle_header
from cohortex.tables.labels import Annotation
from cohortex.tables.limits import check_columns, check_gzip, check_workbook
from cohortex.tables.names import Header
from cohortex.tables.source import HEADER_SEARCH_ROWS, INVISIBLE, IsHeader, NoHeaderError, Source, numbered
from cohortex.wording import preview, suggestion

if TYPE_CHECKING:
    from fastexcel import ExcelReader

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")


def open_workbook(path: Path) -> "ExcelReader":
    import fastexcel

    unpacked = contents(path)
    if zipfile.is_zipfile(io.BytesIO(unpacked)):
        check_workbook(zipfile.ZipFile(io.BytesIO(unpacked)))
    return fastexcel.read_excel(unpacked)


class Workbook(Source):
    def __init__(self, path: Path, is_header: IsHeader, sheet: str | None) -> None:
        book = open_workbook(path)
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
        ((self._grid, first),) = fitting.values()
        self.header, taken = settle_header(self._grid.slice(first, ROWS_COMPARED).rows(), is_header)
        self._rows_above = first + taken

    def cells(self, positions: Sequence[int], free_text: int | None = None) -> pl.DataFrame:
        return numbered(_as_text(self._grid.slice(self._rows_above).lazy(), positions), self._rows_above + 1)


class Typed(Source):
    """A file that names its columns itself. Its rows are numbered from 1."""

    def __init__(self, frame: pl.LazyFrame, is_header: IsHeader, annotations: Mapping[str, Annotation]) -> None:
        self._frame = frame
        self.annotations = annotations
        check_columns(frame.collect_schema().len())
        self.header = Header(frame.collect_schema().names())
        if not is_header(self.header):
            raise NoHeaderError(self.header.names)

    def cells(self, positions: Sequence[int], free_text: int | None = None) -> pl.DataFrame:
        return numbered(_as_text(self._frame, positions), 1)


def open_parquet(path: Path, is_header: IsHeader) -> Source:
    return Typed(pl.scan_parquet(path, glob=False, hive_partitioning=False), is_header, {})


def contents(path: Path) -> bytes:
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    check_gzip(path)
    return gzip.decompress(path.read_bytes())


def _as_text(frame: pl.LazyFrame, positions: Sequence[int]) -> pl.DataFrame:
    dtypes = frame.collect_schema().dtypes()
    return frame.select(
        _text(pl.nth(position), dtypes[position]).alias(str(position)) for position in positions
    ).collect()


def _text(cells: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if isinstance(dtype, pl.List):
        return cells.cast(pl.List(pl.String)).list.join("|")
    return cells.cast(pl.String) if dtype.is_numeric() else cells.cast(pl.String).str.replace_all(INVISIBLE, "")
