"""CSV and its relatives, read a block at a time so that memory follows the wanted columns and not the file."""

import codecs
import csv
import gzip
import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TextIO

import polars as pl

from cohortex.tables.headers import ROWS_COMPARED, settle_header
from cohortex.tables.limits import bounded_line, bounded_lines, check_columns, check_expansion
from cohortex.tables.names import Header
from cohortex.tables.source import HEADER_SEARCH_ROWS, INVISIBLE, IsHeader, NoHeaderError, Source, encoding_of, numbered

SEPARATORS = ",\t;|"
CUT_SHORT = -(2**31)
"""The `surplus` of a line of remarks, or of a last row that stops part-way, as after a broken download."""

_BLOCK_CHARACTERS = 16 << 20
_SAMPLE_BYTES = 1 << 16
_END = "\x1f"


class Delimited(Source):
    separator: str

    def __init__(self, path: Path, is_header: IsHeader, encoding: str | None, separators: str) -> None:
        self._path = path
        self._encoding = encoding
        with self._open() as text:
            titles, self.separator, lines = _find_header(bounded_lines(text), is_header, separators)
            rows, line_counts = _top_rows(lines, self.separator)
        self.header, taken = settle_header(rows, is_header)
        self._lines_above, self._rows_above = titles + line_counts[taken - 1], titles + taken

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        with gzip.open(self._path) if self._path.suffix.lower() == ".gz" else self._path.open("rb") as stream:
            # Undecodable bytes matter only in a wanted cell, where the table refuses their replacement character.
            yield io.TextIOWrapper(stream, encoding_of(stream.peek(4), self._encoding), errors="replace")

    def cells(self, positions: Sequence[int], free_text: int | None = None) -> pl.DataFrame:
        return forgive_trailing_separators(pl.concat(self.blocks(positions, (), free_text)))

    def blocks(
        self, positions: Sequence[int], blanks: Sequence[str], free_text: int | None = None
    ) -> Iterator[pl.DataFrame]:
        yield self._parse_irregular("", iter(()), positions, 0, None)
        blocks, pending = self._utf8_blocks(), io.BytesIO()

        def following_lines() -> Iterator[str]:
            """Serve a quoted cell that runs on beyond its block. What it leaves of the next one stays pending."""
            nonlocal pending
            for pending in map(io.BytesIO, blocks):
                yield from (line.decode(errors="replace") for line in pending)

        row = self._rows_above + 1
        while block := pending.read() or next(blocks, b""):
            if (cells := self._parse_regular(block, positions, row, blanks)) is None:
                text = block.decode(errors="replace")
                cells = self._parse_irregular(text, following_lines(), positions, row, free_text)
            row += cells.height
            yield cells

    def _utf8_blocks(self) -> Iterator[bytes]:
        """Give whole lines from below the header. UTF-8 is not decoded, which would take a third of the time."""
        above = self._lines_above
        with self._open() as text:
            stream: IO[Any] = text.buffer if codecs.lookup(text.encoding).name.startswith("utf-8") else text
            while read := stream.read(_BLOCK_CHARACTERS) + bounded_line(stream):
                check_expansion(os.lseek(text.fileno(), 0, os.SEEK_CUR), text.buffer.tell())
                block = read if isinstance(read, bytes) else read.encode()
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block
                while above and block:
                    above, block = above - 1, block.partition(b"\n")[2]
                if block:
                    yield _visible(block)

    def _parse_regular(
        self, block: bytes, positions: Sequence[int], first_row: int, blanks: Sequence[str]
    ) -> pl.DataFrame | None:
        """Parse a block in which each line is one row with all its fields, or return None.

        Polars does not count the fields that it skips, so a stray separator would shift a row's values unnoticed.
        A mark appended to every line shows whether the row ends where the header does.
        """
        lines = block if block.endswith(b"\n") else block + b"\n"
        marked = lines.replace(b"\n", f"{self.separator}{_END}\n".encode())
        # Testing every cell for blanks is slow, so only those that the first rows use are sought.
        top = block[:_SAMPLE_BYTES].decode(errors="replace")
        written = {blank: self.separator + (blank or '""') + self.separator for blank in blanks}
        width = len(self.header.names)
        try:
            cells = pl.read_csv(
                marked,
                encoding="utf8-lossy",
                has_header=False,
                separator=self.separator,
                schema={str(position): pl.String for position in range(width + 1)},
                columns=[*positions, width],
                null_values=[blank for blank in blanks if written[blank] in top] or None,
            )
        except pl.exceptions.PolarsError:
            return None
        whole_rows = cells.drop_in_place(str(width)).eq_missing(_END).sum()
        return numbered(cells, first_row) if whole_rows == cells.height == (len(marked) - len(lines)) // 2 else None

    def _parse_irregular(
        self, block: str, rest: Iterator[str], positions: Sequence[int], first_row: int, free_text: int | None
    ) -> pl.DataFrame:
        """Parse a block with ragged rows, blank lines, stray quotes or line breaks inside cells."""
        lines = io.StringIO(block).readlines()
        reader = csv.reader(chain(lines, rest), delimiter=self.separator, strict=True)
        width = len(self.header.names)
        rows: list[list[str | int | None]] = []
        while reader.line_num < len(lines):
            try:
                fields = next(reader)
            except csv.Error as error:
                raise csv.Error(f"row {first_row + len(rows)} has a misplaced or unclosed quotation mark") from error
            if self.separator == "\t" and any("\n" in field and field.count("\t") >= width - 1 for field in fields):
                raise csv.Error(f"row {first_row + len(rows)} has a lone quotation mark, which swallows the next row")
            fields = fields if any(map(str.strip, fields)) else []
            if len(fields) == 1 and len(unquoted := _first_record(fields, self.separator)) == width:
                fields = unquoted
            if free_text is not None and len(fields) > width:
                spilt = slice(free_text, free_text + len(fields) - width + 1)
                fields[spilt] = [self.separator.join(fields[spilt])]
            surplus = len(fields) - width if fields else 0
            is_unfinished = reader.line_num == len(lines) and not block.endswith("\n")
            if surplus < 0 and (is_unfinished or len(fields) == 1):
                surplus = CUT_SHORT
            wanted = [fields[position] or None if position < len(fields) else None for position in positions]
            rows.append([*wanted, first_row + len(rows), surplus if any(fields[width:]) or surplus < 1 else None])
        schema = {**{str(position): pl.String for position in positions}, "row": pl.Int64, "surplus": pl.Int64}
        return pl.DataFrame(rows, schema=schema, orient="row")


def _visible(block: bytes) -> bytes:
    is_plain = block.isascii() and b"\0" not in block
    return block if is_plain else re.sub(INVISIBLE, "", block.decode(errors="replace")).encode()


def forgive_trailing_separators(cells: pl.DataFrame) -> pl.DataFrame:
    """Settle the rows whose extra fields are all empty, which have a null `surplus` so far.

    Where most rows end so, it is the writer's habit. A lone one may have been shifted by a stray separator.
    """
    empty, filled = cells["surplus"].null_count(), (cells["surplus"] == 1).sum()
    if (empty + filled) * 2 > cells.height and filled * 10 > empty:
        raise csv.Error(
            "most rows have one more field than the header, as with R's row names or unquoted decimal commas"
        )
    is_habit = empty * 2 > cells.height
    return cells.with_columns(pl.col("surplus").fill_null(0 if is_habit else 1))


def _find_header(text: Iterator[str], is_header: IsHeader, separators: str) -> tuple[int, str, Iterator[str]]:
    """Return how many lines stand above the first that passes for a header, its separator, and the lines from it on."""
    likeliest: list[str] = []
    lines = list(islice(text, 1))
    for number in range(HEADER_SEARCH_ROWS):
        if number >= len(lines):
            break
        # A header cell may hold a line break, so the reader is given the next few lines too.
        lines += islice(text, number + 5 - len(lines))
        check_columns(max(map(lines[number].count, separators)) + 1)
        readings = {mark: _unquoted(_first_record(lines[number:], mark), mark) for mark in separators}
        for separator, names in sorted(readings.items(), key=lambda reading: -_filled(reading[1])):
            if is_header(Header(names)):
                return number, separator, chain(lines[number:], text)
            if _filled(names) > _filled(likeliest):
                likeliest = names
    raise NoHeaderError(likeliest)


def _top_rows(lines: Iterator[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """Return the first rows, and how many lines have been read at the end of each."""
    reader = csv.reader(lines, delimiter=separator)
    rows, line_counts = [], []
    # A row that cannot be parsed is reported with its number when the cells are read.
    with suppress(csv.Error):
        for fields in islice(reader, ROWS_COMPARED):
            rows.append(_unquoted(fields, separator))
            line_counts.append(reader.line_num)
    return rows, line_counts


def _unquoted(fields: list[str], separator: str) -> list[str]:
    """Split a line that is quoted whole, as a spreadsheet saves a file that it has opened as one column."""
    return _first_record(fields, separator) if len(fields) == 1 and separator != " " else fields


def _filled(names: Sequence[str]) -> int:
    return sum(bool(name.strip(SEPARATORS + " ")) for name in names)


def _first_record(lines: list[str], separator: str) -> list[str]:
    try:
        return next(csv.reader(lines, delimiter=separator))
    except csv.Error:
        return []
