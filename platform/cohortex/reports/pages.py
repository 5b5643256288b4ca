"""Write a report as one self-contained web page, with its tables and figures as files beside it."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

import jinja2
import polars as pl

from cohortex.presentation.formatting import brief
from cohortex.presentation.sections import Attachment, Block, DataTable, DrawnPicture, Picture
from cohortex.presentation.spreadsheets import csv_text
from cohortex.reports.length import LONG_TABLE, column_widths
from cohortex.reports.report import BANNER, STAMP, Report


def page_files(report: Report, name: str, beside: str | None = None) -> dict[str, bytes]:
    """Return the page and its files, by their paths from the page's folder.

    Parameters
    ----------
    name : str
        The name of the page's file.
    beside : str, optional
        The folder for its tables as CSV and its figures as SVG. Left out, the page is the only file.
    """
    files, taken = _Files(beside, report.simulated), _Names()
    page = (
        _environment()
        .get_template("report.html")
        .render(
            report=report,
            layout=report.layout(),
            version=version("cohortex"),
            filed=files.add,
            anchors=lambda titles: list(map(taken.unique, titles)),
        )
    )
    return {**files.contents, name: page.encode()}


def write_page(report: Report, page: Path, beside: Path | None = None) -> None:
    """Write a report's page, and under `beside` its tables as CSV and its figures as SVG."""
    folder = beside.relative_to(page.parent).as_posix() if beside else None
    for name, content in page_files(report, page.name, folder).items():
        path = page.parent / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


@dataclass
class _Names:
    taken: set[str] = field(default_factory=set)

    def unique(self, text: str, folder: str = "", suffix: str = "") -> str:
        """Return a name for a file or an anchor that has not been given before."""
        stem = re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-") or "untitled"
        while folder + stem + suffix in self.taken:
            stem += "-2"
        self.taken.add(folder + stem + suffix)
        return folder + stem + suffix


@dataclass
class _Files:
    folder: str | None
    simulated: bool
    contents: dict[str, bytes] = field(default_factory=dict)
    names: _Names = field(default_factory=_Names)

    def add(self, block: Block) -> dict[str, Any]:
        """Keep a block's file, if it has one. Return its `link`, and for a figure also its `drawing`."""
        if isinstance(block, DataTable):
            # The byte order mark lets Excel show the minus signs.
            return {"link": self._kept(block.name, "tables/", ".csv", self._csv(block).encode("utf-8-sig"))}
        if isinstance(block, Picture):
            from cohortex.reports.drawing import drawn

            block = drawn(block, simulated=self.simulated)
        if isinstance(block, DrawnPicture):
            return {"link": self._kept(block.name, "figures/", ".svg", block.svg), "drawing": block}
        if isinstance(block, Attachment):
            name = Path(block.file_name)
            return {"link": self._kept(name.stem, "", name.suffix, block.text.encode())}
        return {"link": None}

    def _csv(self, table: DataTable) -> str:
        rows = [list(map(str, row)) for row in (table.columns, *table.rows)]
        if self.simulated:
            rows.append([STAMP, *[""] * (len(table.columns) - 1)])
        return csv_text(pl.DataFrame(rows, orient="row"), include_header=False)

    def _kept(self, name: str, kind: str, suffix: str, content: bytes) -> str | None:
        if self.folder is None:
            return None
        path = PurePosixPath(self.folder, self.names.unique(name, kind, suffix)).as_posix()
        self.contents[path] = content
        return quote(path)


def svg_address(svg: bytes) -> str:
    """Return the address that holds a drawing itself."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _kind(block: Block) -> str:
    return (Picture if isinstance(block, DrawnPicture) else type(block)).__name__


def _table_classes(table: DataTable) -> Iterator[str]:
    """Say how wide a table is, so that the style sheet can wrap its cells, or on a phone stack them."""
    widths = column_widths(table)
    # Words can wrap, and numbers should not.
    least = sum(min(width, 14) for width in widths[: table.labels]) + sum(widths[table.labels :]) + 2 * len(widths)
    if least > 46:
        yield "stacked"
    if least > 105:
        yield "dense"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cohortex.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"brief": brief, "kind": _kind, "table_classes": _table_classes, "address": svg_address}
    environment.globals |= {"long_table": LONG_TABLE, "simulated_banner": BANNER}
    return environment
