"""Read withdrawal lists, which are often typed by hand."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cohortex.errors import SourceError
from cohortex.harmonise.adapter import Adapter
from cohortex.tables.files import find_tables
from cohortex.tables.identifiers import read_ids

_HEADER = re.compile(r"\D*(id|subject|participant|patient|withdr)\D*", re.IGNORECASE)
_WORD = re.compile(r"[^\W_](?:[\w.-]*[^\W_])?")
# A question mark is no mere mark, and a leading # may mean that the line was struck out.
_MARKED = re.compile(
    rf"""(?:[*•·"'(\[ ]|[-\u2013] )*(?P<id>{_WORD.pattern})[*†‡!.:"')\] ]*(?P<remark>(?<= ).*|[#(].*)?"""
)
_PLAIN_REMARK = re.compile(r"[#(\[]")
_REMARK = re.compile(r"[-\u2013\u2014#(\[]|[^\W\d_]{3}")
# A shorter number before some words may count the lines, or be the day of a date.
_SHORTEST_SURE_NUMBER = 5


@dataclass(frozen=True)
class Entry:
    """One line of a list. Except in `written`, its ids are spelt as the store spells them."""

    file: Path
    number: int
    """Its place among the list's lines that are not empty."""
    written: str
    whole: str
    bare: str
    """The id without the marks or the remark beside it, or else the whole line."""
    words: frozenset[str]
    """Everything on the line that could be an id."""


def withdrawal_lists(adapter: Adapter) -> list[Path]:
    """Return the lists that a cohort's `withdrawn` setting names, and those in its download."""
    lists = find_tables([adapter.withdrawn] if adapter.withdrawn else [])
    # A download that is offline fails when it is read. Until then, the named lists still count.
    with suppress(SourceError):
        lists += adapter.withdrawal_lists()
    return list({path.resolve(): path for path in lists}.values())


def read_entries(adapter: Adapter) -> list[Entry]:
    """Return the lines of a cohort's lists, without comments."""
    return [
        Entry(
            path,
            number,
            written=_bare(line),
            whole=adapter.stored_id(line),
            bare=adapter.stored_id(_bare(line)),
            words=frozenset(map(adapter.stored_id, _WORD.findall(line))),
        )
        for path in withdrawal_lists(adapter)
        for number, line in enumerate(read_ids(path, adapter.encoding), start=1)
        if not line.startswith("# ")
    ]


def is_header(entry: Entry) -> bool:
    """Tell whether a line that is nobody's id is the list's heading."""
    return entry.number == 1 and bool(_HEADER.fullmatch(entry.whole))


def _bare(line: str) -> str:
    marked = _MARKED.fullmatch(line)
    if not marked:
        return line
    person, remark = marked["id"], marked["remark"]
    if not remark or _PLAIN_REMARK.match(remark):
        return person
    is_short_number = person.isdigit() and len(person) < _SHORTEST_SURE_NUMBER
    is_surely_an_id = any(map(str.isdigit, person)) and not is_short_number
    return person if is_surely_an_id and _REMARK.match(remark) else line
