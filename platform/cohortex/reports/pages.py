"""The template environment, and the writing of a report from its sections."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import polars as pl

from cohortex.disclosure.control import SMALLEST_COUNT
from cohortex.errors import PluginError
from cohortex.presentation import formatting
from cohortex.presentation.sections import Attachment, Block, DataTable, Picture, Section
from cohortex.presentation.spreadsheets import csv_text
from cohortex.wording import preview


def render(template: str, smallest_count: int = SMALLEST_COUNT, **context: Any) -> str:
    page = _environment().get_template(template)
    return page.render(version=version("cohortex"), smallest_count=smallest_count, **context)


@dataclass(frozen=True)
class Report:
    title: str
    sections: Sequence[Section]
    simulated: bool = False
    index: str | None = None
    """The address of the study's index page, if there is one."""
    smallest_count: int = SMALLEST_COUNT
    exact_figures: str = "the study's store"
    """Where a reader with access to the data finds what the page withholds."""

    def write(self, page: Path, beside: Path) -> None:
        """Write one self-contained page, and under `beside` its tables as CSV and its figures as SVG."""
        page.parent.mkdir(parents=True, exist_ok=True)
        files = _Files(beside, beside.relative_to(page.parent), self.simulated)
        sections = [
            (section.title, [(type(block).__name__, block, files.write(block)) for block in section.blocks])
            for section in self.sections
            if section.blocks
        ]
        context: dict[str, Any] = vars(self) | {"sections": sections}
        text = render("report.html", **context)
        page.write_text(text, encoding="utf-8")


@dataclass
class _Files:
    folder: Path
    link_prefix: Path
    simulated: bool

    def __post_init__(self) -> None:
        self._written: set[str] = set()

    def write(self, block: Block) -> dict[str, str]:
        """Write a block's file, if it has one. Return its `link`, and for a figure also its `source` for the page."""
        if isinstance(block, DataTable):
            rows = [list(block.columns), *map(list, block.rows)]
            rows += [["Simulated people", *[""] * (len(block.columns) - 1)]] if self.simulated else []
            # The byte order mark lets Excel show the minus signs.
            text = csv_text(pl.DataFrame(rows, orient="row"), include_header=False)
            return self._saved("tables", block.name, ".csv", text.encode("utf-8-sig"))
        if isinstance(block, Picture):
            from cohortex.reports.drawing import as_svg, embedded

            svg = as_svg(block.figure, "Simulated people" if self.simulated else None)
            return self._saved("figures", block.name, ".svg", svg) | {"source": embedded(svg)}
        if isinstance(block, Attachment):
            name = Path(block.file_name)
            return self._saved("", name.stem, name.suffix, block.text.encode())
        if not isinstance(block, Block):
            raise PluginError(f"A report section cannot hold a {type(block).__name__}.")
        return {}

    def _saved(self, kind: str, name: str, suffix: str, content: bytes) -> dict[str, str]:
        relative = Path(kind, slug(name) + suffix)
        while relative.as_posix() in self._written:
            relative = relative.with_stem(relative.stem + "-2")
        self._written.add(relative.as_posix())
        (self.folder / kind).mkdir(parents=True, exist_ok=True)
        (self.folder / relative).write_bytes(content)
        return {"link": quote((self.link_prefix / relative).as_posix())}


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-") or "untitled"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cohortex.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {name: getattr(formatting, name) for name in ("brief", "interval")}
    environment.filters |= {"preview": preview, "slug": slug}
    return environment
