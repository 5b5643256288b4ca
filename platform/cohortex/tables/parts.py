"""A wide and sparse table, read once and held as parts that keep only their filled rows."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from cohortex.tables.delimited import CUT_SHORT, forgive_trailing_separators
from cohortex.tables.source import Source

# How exports write an empty cell. The converter knows more spellings, but only after a cell has taken up memory.
_BLANKS = ("", "NA", ".")


class Part(Source):
    """Some columns and rows of another source, in memory."""

    def __init__(self, whole: Source, cells: pl.DataFrame) -> None:
        self.header, self.separator, self.annotations = whole.header, whole.separator, whole.annotations
        self._cells = cells

    def cells(self, positions: Sequence[int], free_text: int | None = None) -> pl.DataFrame:
        return self._cells[[*map(str, positions), "row", "surplus"]]


def split(source: Source, key: Sequence[int], groups: Sequence[Sequence[int]]) -> list[Part]:
    """Return a part for each group of columns, with the `key` columns too. See `Table.split`."""
    names = [[str(position) for position in dict.fromkeys([*key, *group])] for group in groups]
    held: list[list[pl.DataFrame]] = [[] for _ in groups]
    wanted = sorted({*key, *(position for group in groups for position in group)})
    for block in _read_ahead(source.blocks(wanted, _BLANKS)):
        held[0].append(block[[*names[0], "row", "surplus"]])
        for group, columns, blocks in list(zip(groups, names, held, strict=True))[1:]:
            blocks.append(_filled_rows(block[[*columns, "row"]], group))

    first = forgive_trailing_separators(_in_one_chunk(pl.concat(held.pop(0))))
    unusable = first.filter((pl.col("surplus") > 0) | (pl.col("surplus") == CUT_SHORT))["row"]
    parts = [Part(source, first)]
    while held:
        cells = _in_one_chunk(pl.concat(held.pop(0)))
        cells = cells.remove(pl.col("row").is_in(unusable.implode())) if len(unusable) else cells
        parts.append(Part(source, cells.with_columns(surplus=pl.lit(0, pl.Int64))))
    return parts


def _read_ahead(blocks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Parse the next block while this one is sorted into parts, which keeps only one core busy."""
    with ThreadPoolExecutor(1) as pool:
        following = pool.submit(next, blocks, None)
        while (block := following.result()) is not None:
            following = pool.submit(next, blocks, None)
            yield block


def _in_one_chunk(cells: pl.DataFrame) -> pl.DataFrame:
    """Join the blocks, since every later step costs time for each. A column at a time, so that none is held twice."""
    for index in range(cells.width):
        cells.replace_column(index, cells.to_series(index).rechunk())
    return cells


def _filled_rows(cells: pl.DataFrame, group: Sequence[int]) -> pl.DataFrame:
    columns = [column for position in set(group) if (column := cells[str(position)]).count()]
    if not columns:
        return cells.clear()
    if not all(column.has_nulls() for column in columns):
        return cells
    is_filled = pl.any_horizontal(pl.all().is_not_null())
    return cells[pl.DataFrame(columns).select(is_filled.arg_true()).to_series()]
