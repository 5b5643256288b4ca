"""Find columns whatever their case, spaces and punctuation."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence


def plain(name: str) -> str:
    """Reduce a column name to its lower-case letters and digits."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


class Header:
    """A table's column names, in order."""

    def __init__(self, names: Sequence[str | None]) -> None:
        self.names = [(name or "").strip() for name in names]
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(self.names):
            if plain(name):
                self._positions[plain(name)].append(position)

    def positions(self, name: str) -> list[int]:
        """Return where `name` stands. An exact spelling hides the looser matches."""
        loose = self._positions.get(plain(name), [])
        return [position for position in loose if self.names[position] == name] or loose

    def __contains__(self, name: str) -> bool:
        return plain(name) in self._positions
