"""Reach every text of a block, to read it or to put it in the reader's words."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from cohortex.presentation.labels import Labels
from cohortex.presentation.sections import (
    Attachment,
    Block,
    BoxPlots,
    Bullets,
    Cell,
    DataTable,
    DrawnPicture,
    Exhibit,
    Picture,
    Terms,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def reworded(block: Block, labels: Labels) -> Block:
    """Return a block in which no internal name is left. A figure is changed in place."""
    if isinstance(block, Picture):
        reword_figure(block.figure, labels)
    return _with_each_text(block, labels.reworded)


def text_of(block: Block) -> str:
    """Return all that a block says outside a drawing."""
    texts = []

    def noted(text: str) -> str:
        texts.append(text)
        return text

    _with_each_text(block, noted)
    return "\n".join(texts)


def _with_each_text(block: Block, change: Callable[[str], str]) -> Block:
    if isinstance(block, Exhibit):
        block = replace(block, title=change(block.title), caption=change(block.caption))
    match block:
        case str():
            return change(block)
        case Bullets():
            return Bullets([change(item) for item in block.items])
        case DataTable():
            rows = [[_changed_cell(cell, change) for cell in row] for row in block.rows]
            return replace(block, columns=[change(column) for column in block.columns], rows=rows)
        case BoxPlots():
            percentiles = {
                change(panel): {change(group): values for group, values in groups.items()}
                for panel, groups in block.percentiles.items()
            }
            return replace(block, percentiles=percentiles)
        case Attachment():
            return replace(block, link=change(block.link))
        case Picture() | DrawnPicture() | Terms():
            return block
    return replace(block, text=change(block.text))


def _changed_cell(cell: str | Cell, change: Callable[[str], str]) -> str | Cell:
    if isinstance(cell, Cell):
        return replace(cell, text=change(cell.text), detail=change(cell.detail))
    return change(str(cell))


def reword_figure(figure: "Figure", labels: Labels) -> None:
    from matplotlib.axis import Axis
    from matplotlib.category import StrCategoryFormatter
    from matplotlib.text import Text
    from matplotlib.ticker import FixedFormatter, FuncFormatter

    # Ticks are made when they are first asked for, which is slow, so an axis is not searched like the other artists.
    artists = list(figure.get_children())
    while artists:
        artist = artists.pop()
        if isinstance(artist, Text):
            artist.set_text(labels.reworded(artist.get_text()))
        elif isinstance(artist, Axis):
            artists.append(artist.label)
            if isinstance(artist.get_major_formatter(), FixedFormatter | FuncFormatter | StrCategoryFormatter):
                ticks = list(artist.get_majorticklocs())
                written = artist.get_major_formatter().format_ticks(ticks)
                words = [labels.reworded(text) for text in written]
                if words != written:
                    artist.set_ticks(ticks, words)
        else:
            artists += artist.get_children()
