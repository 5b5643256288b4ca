"""Find columns whatever their case, spaces and punctuation."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

_IGNORED = re.compile(r"[^\w<>+±≤≥∆]+|_+")
_KEPT_AS_WORDS = (
    # REDCap names a checkbox FIELD___CODE, and writes a minus sign in the code as a fourth underscore.
    (re.compile(r"____(?=[^\W_]+$)"), "boxminus"),
    (re.compile(r"___(?=[^\W_]+$)"), "box"),
    # Item 1_1 is not item 11.
    (re.compile(r"(?<=\d)(?:[^\w<>+]|_)+(?=\d)"), "dot"),
    (re.compile(r"^-(?=\w)|(?<=\w)-$"), "minus"),
    (re.compile(r"(?<=[<>])="), "equal"),
    (re.compile(r"%"), "percent"),
)


def plain(name: str) -> str:
    """Reduce a column name to its lower-case letters and digits."""
    return re.sub(r"[\W_]+", "", _folded(name))


@lru_cache(maxsize=4096)
def matching_key(name: str) -> str:
    """Reduce a column name to what tells it from another: its letters, its digits and the marks that mean something."""
    key = _folded(name).strip()
    for marks, word in _KEPT_AS_WORDS:
        key = marks.sub(word, key)
    return _IGNORED.sub("", key)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().replace("\u2212", "-")


class Header:
    """A table's column names, in order.

    Parameters
    ----------
    names : sequence of str or None
    aliases : iterable of (str, int), optional
        Further names, each with its column's position, as a header on two rows gives them. They are tried last.
    """

    def __init__(self, names: Sequence[str | None], aliases: Iterable[tuple[str, int]] = ()) -> None:
        self.names = [(name or "").strip() for name in names]
        named = ((name, position) for position, name in enumerate(self.names))
        # R and pandas write row names under an empty first header. It answers to the name that pandas gives it.
        row_names = [("Unnamed: 0", 0)] if len(self.names) > 1 and not self.names[0] and all(self.names[1:]) else []
        self._positions = _by_key([*row_names, *aliases]) | _by_key(named)

    def positions(self, name: str) -> list[int]:
        """Return where `name` stands. An exact spelling hides the looser matches."""
        loose = self._positions.get(matching_key(name), [])
        return [position for position in loose if self.names[position] == name] or loose

    def __contains__(self, name: str) -> bool:
        return matching_key(name) in self._positions

    def is_item(self, name: str) -> bool:
        """Tell whether a name ends a numbered run of columns, as `cesd10` does after `cesd9`."""
        numbered = re.fullmatch(r"(.*\D)(\d+)", name)
        return numbered is not None and f"{numbered[1]}{int(numbered[2]) - 1}" in self


def _by_key(named: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for name, position in named:
        if key := matching_key(name):
            positions[key].append(position)
    return dict(positions)
