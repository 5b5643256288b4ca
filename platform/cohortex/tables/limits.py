"""How large a table may be. Each limit is far above any cohort's, and is met before the memory is taken."""

import gzip
import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import IO, AnyStr

MOST_COLUMNS = 100_000
LONGEST_LINE = 16 << 20
MOST_UNPACKED_BYTES = 4 << 30
MOST_CELLS = 200_000_000
MOST_EXPANSION = 500
_SMALL_BYTES = 32 << 20


class LimitError(Exception):
    """Its message follows the file's name."""


def bounded_line(stream: IO[AnyStr]) -> AnyStr:
    line = stream.readline(LONGEST_LINE + 1)
    if len(line) > LONGEST_LINE:
        raise LimitError(f"has a line of over {LONGEST_LINE:,} characters. Check that it is a table")
    return line


def bounded_lines(stream: IO[str]) -> Iterator[str]:
    while line := bounded_line(stream):
        yield line


def check_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise LimitError(f"has over {MOST_COLUMNS:,} columns. Export fewer")


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(_SMALL_BYTES, MOST_EXPANSION * packed):
        raise LimitError(f"unpacks to over {MOST_EXPANSION} times its size. If that is right, unpack it yourself")


def check_gzip(path: Path) -> None:
    """Unpack a file that will be read whole, without keeping any of it."""
    with path.open("rb") as packed, gzip.open(packed) as stream:
        while stream.read(1 << 22):
            check_expansion(packed.tell(), stream.tell())
            _check_unpacked(stream.tell())


def check_workbook(archive: zipfile.ZipFile) -> None:
    _check_unpacked(sum(member.file_size for member in archive.infolist()))
    for member in archive.infolist():
        with archive.open(member) as stream:
            used = re.search(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"', stream.read(4096))
        # A sheet is read as a full grid, so one stray cell in its far corner would take all the memory.
        if used and reduce(lambda number, letter: 26 * number + letter - 64, used[1], 0) * int(used[2]) > MOST_CELLS:
            raise LimitError(
                f"has a sheet that reaches cell {(used[1] + used[2]).decode()}, which is over {MOST_CELLS:,} cells. "
                "Delete the rows and columns beyond the table"
            )


def _check_unpacked(size: int) -> None:
    if size > MOST_UNPACKED_BYTES:
        raise LimitError(f"unpacks to over {MOST_UNPACKED_BYTES >> 30} GB. Save it as CSV or Parquet")
