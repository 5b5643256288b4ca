"""Suggest the variable that an unread column holds. A wrong hint is worse than none, so every word must fit."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from cohortex.dictionary import Variable
from cohortex.dictionary.synonyms import SYNONYMS
from cohortex.tables.mapping import known_unit
from cohortex.tables.names import Header
from cohortex.wording import words_of

_FILLERS = {"of", "at", "the", "in", "score", "total", "last"}
_BRACKETED = re.compile(r"(.*?)\s*[(\[]([^()\[\]]+)[)\]]\s*")
_WITH_LAST_WORD = re.compile(r"(.*)[\s_,]+(\S+)")


class Hint(NamedTuple):
    variable: str
    unit: str | None = None
    """The column's unit, where it is not the variable's own."""

    def __str__(self) -> str:
        return f'{self.variable}, with unit = "{self.unit}"' if self.unit else self.variable


class Hints:
    """Knows some variables by the words of their names and synonyms, in any order."""

    def __init__(self, variables: Iterable[Variable]) -> None:
        self._by_words = {
            _telling_words(name): variable
            for variable in variables
            for name in (variable.name, *SYNONYMS.get(variable.name, ()))
        }

    def for_column(self, column: str, header: Header) -> Hint | None:
        for name in (column, _without_wave(column, header)):
            if variable := self._by_words.get(_telling_words(name)):
                return None if header.is_item(name) else Hint(variable.name)
        for form in (_BRACKETED, _WITH_LAST_WORD):
            parts = form.fullmatch(column)
            variable = parts and self._by_words.get(_telling_words(parts[1]))
            if parts and variable and (unit := known_unit(parts[2], variable)):
                return Hint(variable.name, None if unit == variable.unit else unit)
        return None


def _telling_words(name: str) -> frozenset[str]:
    return frozenset(words_of(name)) - _FILLERS


def _without_wave(column: str, header: Header) -> str:
    """Drop the number of a column such as MoCA2, unless it is one of several, which may be a test's items."""
    numbered = re.fullmatch(r"(.*[^\W\d_])[ _.]?(\d)", column)
    if not numbered or any(f"{numbered[1]}{digit}" in header for digit in "0123456789" if digit != numbered[2]):
        return column
    # APOE4 is no wave of APOE.
    return column if numbered[1].lower().endswith(("apoe", "_e", " e")) else numbered[1]
