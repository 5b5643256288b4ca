"""Keep the main text of a report within six printed pages, whatever its analyses have to say.

Heights are in inches, and follow the type sizes of templates/print.css.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from cohortex.analysis.drawing import PAGE_INCHES
from cohortex.presentation.sections import (
    Block,
    BoxPlots,
    Cell,
    DataTable,
    DrawnPicture,
    Exhibit,
    Heading,
    Picture,
    Section,
)
from cohortex.reports.rewording import text_of

_MOST_PAGES = 6
_PAGE = 9.6
"""The shorter of an A4 and a US Letter page, between its margins."""
_TITLE_AND_FOOTER = 1.8
_HEADING, _TERMS = 0.45, 0.4
_TEXT_WIDTH, _TALLEST_FIGURE = 7.1, 8.4
_LINE, _SMALL_LINE, _GAP = 0.185, 0.155, 0.08
_LETTERS, _SMALL_LETTERS, _TABLE_LETTERS = 105, 125, 135
LONG_TABLE = 16
"""A table with more rows may run over from one page to the next."""


def shortened(sections: Sequence[Section]) -> list[Section]:
    """Fold the ends of sections into their appendices, until the rest fits. The first section stays whole.

    The longest sections are first cut back to one table or figure each. Then such sections fold altogether, from the
    last, and only then is prose shortened.
    """
    heights = [[_height(block) for block in section.blocks] for section in sections]
    kept = [len(section.blocks) for section in sections]

    def length(index: int) -> float:
        return sum(heights[index][: kept[index]])

    def exhibits(index: int) -> int:
        return sum(isinstance(block, Exhibit) for block in sections[index].blocks[: kept[index]])

    later = range(1, len(sections))
    while any(kept[1:]) and _pages(sections, heights, kept) > _MOST_PAGES:
        illustrated = [index for index in later if exhibits(index)]
        crowded = [index for index in illustrated if exhibits(index) > 1]
        if illustrated and not crowded:
            kept[illustrated[-1]] = 0
        else:
            longest = max(crowded or later, key=length)
            kept[longest] = _one_less(sections[longest].blocks, kept[longest])
    return [_cut(section, count) for section, count in zip(sections, kept, strict=True)]


def with_one_exhibit(section: Section) -> Section:
    """Fold all that follows a section's first table or figure, if it has several."""
    kept = len(section.blocks)
    while sum(isinstance(block, Exhibit) for block in section.blocks[:kept]) > 1:
        kept = _one_less(section.blocks, kept)
    return _cut(section, kept)


def _pages(sections: Sequence[Section], heights: Sequence[Sequence[float]], kept: Sequence[int]) -> float:
    """Return how many pages the blocks that are kept would fill. One that cannot be split may start a new page."""
    filled = _TITLE_AND_FOOTER
    for section, own_heights, count in zip(sections, heights, kept, strict=True):
        # Headings stay with what follows them.
        headings = _HEADING
        for block, inches in zip(section.blocks[:count], own_heights, strict=False):
            if isinstance(block, Heading):
                headings += inches
                continue
            room = _PAGE - filled % _PAGE
            if _stays_whole(block) and headings + inches > room:
                filled += room
            filled, headings = filled + headings + inches, 0
        filled += _TERMS if count else 0
    return filled / _PAGE


def _stays_whole(block: Block) -> bool:
    return isinstance(block, Picture | DrawnPicture) or (isinstance(block, DataTable) and len(block.rows) <= LONG_TABLE)


def _one_less(blocks: Sequence[Block], kept: int) -> int:
    """Return how many blocks stay when the last goes. A heading goes too, unless an exhibit is left under it."""
    kept -= 1
    headings = [index for index, block in enumerate(blocks[:kept]) if isinstance(block, Heading)]
    if headings and not any(isinstance(block, Exhibit) for block in blocks[headings[-1] : kept]):
        return headings[-1]
    return kept


def _cut(section: Section, kept: int) -> Section:
    staying, folded = section.blocks[:kept], section.blocks[kept:]
    if folded and not isinstance(folded[0], Heading):
        # What is folded still needs the heading that it stood under.
        headings = [block for block in staying if isinstance(block, Heading)]
        folded = [*headings[-1:], *folded]
    return replace(section, blocks=staying, appendix=[*folded, *section.appendix])


def _height(block: Block) -> float:
    """Estimate how much of a printed page a block takes."""
    if isinstance(block, Heading):
        return 0.8 * _HEADING
    if not isinstance(block, Exhibit):
        return sum(_LINE * _lines(paragraph, _LETTERS) + _GAP for paragraph in text_of(block).splitlines())
    title_and_caption = _HEADING + _SMALL_LINE * _lines(block.caption, _SMALL_LETTERS)
    match block:
        case Picture():
            return title_and_caption + _figure_height(*block.figure.get_size_inches())
        case DrawnPicture():
            return title_and_caption + _figure_height(block.width / 72, block.height / 72)
        case BoxPlots():
            rows = sum(len(groups) + 3 for groups in block.percentiles.values())
            return title_and_caption + _SMALL_LINE * rows / 3
    return title_and_caption + _table_height(block)


def _figure_height(inches_across: float, inches_down: float) -> float:
    return min(float(inches_down * _TEXT_WIDTH / max(inches_across, PAGE_INCHES)), _TALLEST_FIGURE)


def column_widths(table: DataTable) -> list[int]:
    """Return the letters in the longest line of each column's cells, or in the longest word of its heading."""
    return [
        max(len(line) for line in (*heading.split(" "), *(line for cell in cells for line in _cell_lines(cell))))
        for heading, *cells in zip(table.columns, *table.rows, strict=False)
    ]


def _table_height(table: DataTable) -> float:
    widths = column_widths(table)
    squeeze = min((_TABLE_LETTERS - 2 * len(widths)) / max(sum(widths), 1), 1)
    room = [max(squeeze * width, 6) for width in widths]
    total = 0.0
    for row in (table.columns, *table.rows):
        lines = [sum(_lines(line, most) for line in _cell_lines(cell)) for cell, most in zip(row, room, strict=False)]
        total += _SMALL_LINE * max(lines, default=1) + 0.05
    return total


def _cell_lines(cell: str | Cell) -> list[str]:
    return [cell.text, cell.detail] if isinstance(cell, Cell) else [cell]


def _lines(text: str, letters: float) -> int:
    return math.ceil(len(text) / letters)
