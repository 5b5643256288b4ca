"""A report as plain data, and its layout, which a web page and a manuscript share."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from cohortex.disclosure.control import SMALLEST_COUNT
from cohortex.errors import PluginError
from cohortex.presentation.labels import Labels
from cohortex.presentation.sections import Block, DataTable, Exhibit, Heading, Section
from cohortex.reports.length import shortened
from cohortex.reports.rewording import reworded
from cohortex.reports.terms import Glossary

STAMP = "Simulated people"
BANNER = f"{STAMP}. These figures show how the software works and are not a scientific result."


@dataclass(frozen=True)
class Part:
    """A section as the reader gets it."""

    title: str
    blocks: Sequence[tuple[str, Block]]
    """Each block after its number, such as "Table 2" or "Figure A1". Only tables and figures have one."""


@dataclass(frozen=True)
class Layout:
    """A report in the reader's words, with its tables and figures numbered and its terms explained."""

    main: Sequence[Part]
    appendix: Sequence[Part]
    provenance: Part | None
    """The last part of the appendix, which alone keeps the names of variables and settings as they are typed."""


@dataclass(frozen=True)
class Report:
    """All that a page says.

    Parameters
    ----------
    title : str
    sections : sequence of Section
        The first holds the page's conclusion.
    simulated : bool
    subtitle : str
    provenance : sequence of blocks
    labels : Labels
    glossary : mapping
        Terms of art beyond the built-in ones, with their explanations.
    warning : str
        What must be said above all else, such as that the page holds participant data.
    smallest_count : int
        With 1, the page says nothing of disclosure control.
    exact_figures : str
        Where a reader with access to the data finds what the page withholds.
    """

    title: str
    sections: Sequence[Section]
    simulated: bool = False
    subtitle: str = ""
    provenance: Sequence[Block] = ()
    labels: Labels = field(default_factory=Labels)
    glossary: Mapping[str, str] = field(default_factory=dict)
    warning: str = ""
    smallest_count: int = SMALLEST_COUNT
    exact_figures: str = "the study's store"

    def layout(self) -> Layout:
        """Lay the report out. What does not fit into six printed pages joins the appendix."""
        sections = shortened([self.in_words(section.folded()) for section in self.sections])
        glossary = Glossary(self.glossary)
        main = [(each.title, glossary.explained(each.blocks)) for each in sections if each.blocks]
        appendix = [(each.title, glossary.explained(each.appendix)) for each in sections if each.appendix]
        if appendix and glossary.used.meanings:
            appendix.append(("Terms", [glossary.used]))
        folded = list(numbered([*appendix, ("Provenance", self.provenance)], "A"))
        return Layout(list(numbered(main, "")), folded[:-1], folded[-1] if self.provenance else None)

    def in_words(self, section: Section) -> Section:
        """Return a section in the reader's words, with a title on each exhibit."""

        def prepared(blocks: Sequence[Block]) -> list[Block]:
            return [reworded(block, self.labels) for block in _without_echoes(list(_titled(blocks, section.title)))]

        return Section(
            self.labels.reworded(section.title), prepared(section.blocks), appendix=prepared(section.appendix)
        )


def _titled(blocks: Sequence[Block], section_title: str) -> Iterator[Block]:
    """Give a table or a figure that has no title that of its section, and of the heading above it."""
    title = section_title
    for block in blocks:
        if not isinstance(block, Block):
            raise PluginError(f"A report section cannot hold a {type(block).__name__}.")
        if isinstance(block, Heading):
            title = f"{section_title} ({block.text})"
        yield replace(block, title=title) if isinstance(block, Exhibit) and not block.title else block


def _without_echoes(blocks: Sequence[Block]) -> Iterator[Block]:
    """Leave out a heading that has only tables and figures under it, all of whose titles repeat it."""
    for index, block in enumerate(blocks):
        if isinstance(block, Heading):
            under = takewhile(lambda later: not isinstance(later, Heading), blocks[index + 1 :])
            echoes = [isinstance(each, Exhibit) and block.text in each.title for each in under]
            if echoes and all(echoes):
                continue
        yield block


def numbered(sections: Sequence[tuple[str, Sequence[Block]]], prefix: str) -> Iterator[Part]:
    """Give each titled list of blocks as a part, with its tables and figures numbered after a prefix."""
    so_far: Counter[str] = Counter()

    def number(block: Block) -> str:
        if not isinstance(block, Exhibit):
            return ""
        kind = "Table" if isinstance(block, DataTable) else "Figure"
        so_far[kind] += 1
        return f"{kind} {prefix}{so_far[kind]}"

    for title, blocks in sections:
        yield Part(title, [(number(block), block) for block in blocks])
