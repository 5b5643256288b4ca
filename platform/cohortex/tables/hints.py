"""Suggest the variable that a column's name stands for. A wrong hint is worse than none, so every word must fit."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from cohortex.dictionary import Variable
from cohortex.dictionary.synonyms import DOUBTFUL_NAMES, LOOSE_NAMES, SYNONYMS, TOPICS
from cohortex.tables.mapping import known_unit
from cohortex.tables.names import Header
from cohortex.wording import words_of

_FILLERS = {"of", "at", "the", "in", "de", "score", "total", "tot", "test", "part", "value", "result", "scale"}
_OWNERS = {"patient", "participant", "subject", "demographic", "demographics", "demo", "yn", "raw"}
_SPELLINGS = {
    word: usual
    for usual, words in {
        "number": "no nr num #",
        "patient": "pt pat",
        "subject": "subj",
        "id": "identifier",
        "date": "dt",
        "education": "ed edu educ",
        "diagnosis": "dx",
        "assessment": "assess",
        "circumference": "circ",
        "positive": "pos",
        "years": "year yr",
        "exam": "examination",
        "history": "hx",
        "pressure": "pres press",
        "hippocampus": "hippo hippocampal",
        "baseline": "bl base bsl initial init entry enrolment enrollment inclusion recruitment",
        "last": "latest",
    }.items()
    for word in words.split()
}
READING = "reading"
_READING = re.compile(r"(?i)\(?((\d(st|nd|rd|th)|first|second|third)[ _](reading|rdg)|reading[ _]?\d)\)?")
_UNIT_INSIDE = re.compile(r"(?i)(.+?)[ _](?:in[ _]|\()(\w+?)\)?[ _](at[ _].+)")
_LONGEST_NAME = 120
_OCCASIONS = ("baseline", "last")
_WITH_ASIDE = (
    re.compile(r"(.*?)\s*[(\[]([^()\[\]]+)[)\]]\s*"),
    re.compile(r"(.*?)[\s_,]*((?:/|out of )\s*\d+)"),
    re.compile(r"(.*)[\s_,.]+(\S+)"),
    re.compile(r"(.*)[\s_,.]+([^\s_.]+[\s_./]+[^\s_.]+)"),
)
_TOP_SCORE = re.compile(r"(?:/|out of|max\.?|0\s*(?:-|\u2013|to))\s*(\d+)", re.IGNORECASE)
_CHOICES = re.compile(r"(\w{1,3}|(fe)?male|left|right|never|normal|control)(\s*/\s*\w+)+", re.IGNORECASE)
_OF_THE_CELLS = re.compile(r".*=.*|[dmy]{2,4}([-/. ][dmy]{2,4}){2}", re.IGNORECASE)
_FOREIGN_UNIT = re.compile(r"mmol[/_ ]mol", re.IGNORECASE)


class Basis(IntEnum):
    """How much a name says, from most to least. `dictionary.synonyms` describes each."""

    NAME = 0
    LOOSE = 1
    TOPIC = 2
    DOUBTFUL = 3


class Hint(NamedTuple):
    variable: str
    basis: Basis = Basis.NAME
    unit: str | None = None
    """The unit that the name states, where it is not the variable's own."""
    aside: str = ""
    """What the name says of the cells: a unit, a range, the meaning of codes or a date format."""
    occasion: str = ""
    """`baseline`, `last`, `reading` or a number that may be a wave's, where the name ties the value to one."""

    def __str__(self) -> str:
        return f'{self.variable}, with unit = "{self.unit}"' if self.unit else self.variable

    @property
    def top_score(self) -> float | None:
        """The highest score, where the name gives it as "/30" or "0-30" does."""
        found = _TOP_SCORE.fullmatch(self.aside)
        return float(found[1]) if found else None


class Hints:
    """Knows some variables by the words of their names and synonyms, in any order or run together."""

    def __init__(self, variables: Iterable[Variable]) -> None:
        self._variables = {variable.name: variable for variable in variables}
        self._known: dict[frozenset[str] | str, list[Hint]] = defaultdict(list)
        for variable in self._variables:
            names = [(variable, *SYNONYMS.get(variable, ()))]
            names += [listed.get(variable, ()) for listed in (LOOSE_NAMES, TOPICS, DOUBTFUL_NAMES)]
            for basis in Basis:
                for key in {key for name in names[basis] for key in _keys(name)}:
                    self._known[key].append(Hint(variable, basis))

    def for_column(self, column: str, header: Header) -> Hint | None:
        """Return the variable that the name alone points to, if the column is no copy or one of a numbered run."""
        for hint in self.candidates(column):
            is_one_of_several = header.is_item(column) or (hint.occasion.isdigit() and _has_siblings(column, header))
            if hint.basis is Basis.NAME and hint.occasion != "baseline" and not is_one_of_several:
                return hint
        return None

    def candidates(self, column: str) -> list[Hint]:
        """Return every variable that the column may hold, the likeliest first."""
        if len(column) > _LONGEST_NAME:
            return []
        column = column.strip(" :?*").replace("**", "^")
        if _READING.search(column):
            return [hint._replace(occasion=READING) for hint in self.candidates(_READING.sub("", column))]
        if parts := _UNIT_INSIDE.fullmatch(column):
            column = f"{parts[1]} {parts[3]} ({parts[2]})"
        return sorted(self._read(column, most_asides=2), key=lambda hint: hint.basis)

    def _named(self, name: str) -> list[Hint]:
        words = _words(name)
        occasion = next((word for word in words if word in _OCCASIONS), "")
        for tied_to, kept in (("", words), (occasion, [word for word in words if word != occasion])):
            for telling in (kept, [word for word in kept if word not in _OWNERS]):
                if hints := self._known.get(frozenset(telling)) or self._known.get("".join(telling)):
                    return [hint._replace(occasion=tied_to) for hint in hints]
        return []

    def _read(self, name: str, most_asides: int) -> list[Hint]:
        """Read a name, which may be followed by a unit or by something else that leaves its meaning alone."""
        if hints := self._named(name):
            return hints
        for form in _WITH_ASIDE if most_asides else ():
            if parts := form.fullmatch(name):
                described = (self._described(hint, parts[2].strip()) for hint in self._read(parts[1], most_asides - 1))
                if hints := [hint for hint in described if hint]:
                    return hints
        return self._numbered(name)

    def _described(self, hint: Hint, aside: str) -> Hint | None:
        variable = self._variables[hint.variable]
        if unit := known_unit(re.sub(r"(?<=\w)[_. ](?=\w)", "/", aside), variable) or known_unit(aside, variable):
            return hint._replace(unit=None if unit == variable.unit else unit, aside=unit)
        if any(form.fullmatch(aside) for form in (_TOP_SCORE, _OF_THE_CELLS, _FOREIGN_UNIT)):
            return hint._replace(aside=aside)
        if variable.kind in ("boolean", "category") and _CHOICES.fullmatch(aside):
            return hint
        is_said_twice = any(other[:2] == hint[:2] and not other.occasion for other in self._named(aside))
        return hint if is_said_twice else None

    def _numbered(self, column: str) -> list[Hint]:
        """Read a name such as MoCA2 or SBP_v1, whose number may be that of a wave, a reading or an item."""
        numbered = re.fullmatch(r"(?i)(.*?[^\W\d_])(?:[ _.](?:v|t|visit))?[ _.]?(\d)", column)
        return [hint._replace(occasion=numbered[2]) for hint in self._named(numbered[1])] if numbered else []


def _words(name: str) -> list[str]:
    """Split a name into the words that tell it from others, each in one spelling and without accents."""
    decomposed = unicodedata.normalize("NFKD", name.replace("ε", "e").replace("β", "beta"))
    bare = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    bare = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", bare)
    bare = re.sub(r"['\u2019]s\b", "", bare)
    bare = re.sub(r"(?i)apo[ _.-]?e(?:[ _.-]*e(?=4))?", "apoe ", bare)
    return [_SPELLINGS.get(word, word) for word in words_of(bare) if word not in _FILLERS]


@cache
def _keys(name: str) -> list[frozenset[str] | str]:
    """Give a name's words in any order, and the ways in which a header may run them together."""
    words = _words(name)
    run_together = "".join(words)
    return [frozenset(words), run_together, "".join(words_of(name)), f"{run_together}score", f"{run_together}total"]


def _has_siblings(column: str, header: Header) -> bool:
    return any(column[:-1] + digit in header for digit in "0123456789" if digit != column[-1])
