"""Codes, labels and the many ways to write "nothing"."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from enum import Enum

import polars as pl

from cohortex.dictionary import Variable
from cohortex.tables.column import Column, Scalar
from cohortex.tables.dates import day_and_month
from cohortex.tables.numbers import SAS_ZERO

_BLANKS = {"", ".", "-", "--", "\u2013", "\u2014", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none"}
_BLANK = rf"(?i)^\s*({'|'.join(map(pl.escape_regex, sorted(_BLANKS)))})\s*$"
_YES = ("1", "yes", "y", "true", "t", "checked", "positive", "present", "wahr", "ja", "vrai", "oui", "是")
_NO = ("0", "no", "n", "false", "f", "unchecked", "negative", "absent", "falsch", "nein", "faux", "non", "否")
_TRUTHS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
# A space must follow a hyphen, or the date that a spreadsheet makes of 3.4 (4-Mar) would be read as 4.
_CODE_AND_LABEL = re.compile(r"\s*(-?\d+(?:\.\d+)?)\s*(?:[-\u2013:)]\s+|=\s*)([^\W\d_].*)")
_NO_VALUE = re.compile(
    r"""(i\ |(participant|patient|subject|respondent)\ )?(
        refus(ed|al)|declined|unknown|missing|skipped|inapplicable|n/?a|dk|(don.?t|do\ not|does\ not)\ know
        |no\ (answer|response|data|information)|prefers?\ not|unable\ to\ (answer|complete|assess)
        |not\ (known|applicable|available|done|assessed|administered|answered|asked|recorded|collected|measured
            |tested|completed|stated|reported|given)
    )(\s*($|[/,;:(.-]|(or|to|by|data|value|values)\b).*)""",
    re.IGNORECASE | re.VERBOSE,
)
_MOST_CODES = 1000
_LIST_SEPARATORS = (r"\|", ";", ":", r",|\.\s", r"\s+")


class NoValue(Enum):
    MISSING = "the cell says that there is none"
    UNKNOWN = "the cell's meaning is not known"


def canonical(code: Scalar) -> str:
    """Spell a code so that 1, 1.0 and 01 are one code, as are Male and MALE."""
    text = " ".join(unicodedata.normalize("NFKC", str(code)).replace("\u2212", "-").casefold().split()).strip('"')
    if re.fullmatch(SAS_ZERO, text):
        return "0"
    return format(float(text.replace(",", ".")) + 0.0, ".15g") if _NUMBER.fullmatch(text) else text


def is_number(code: Scalar) -> bool:
    return bool(_NUMBER.fullmatch(canonical(code)))


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in _BLANKS


def split_labelled(cell: str) -> tuple[str, str] | None:
    """Return the code and the label of a cell that has both, such as "2- Questionable" or "1 = Yes"."""
    both = _CODE_AND_LABEL.fullmatch(cell)
    return (both[1], both[2].strip()) if both else None


def means_missing(label: str) -> bool:
    """Tell whether a code's label says that there is no value, as "Refused" does."""
    _, words = split_labelled(label) or ("", label)
    return bool(_NO_VALUE.fullmatch(words))


def is_absent(text: pl.Series, missing: Iterable[Scalar]) -> pl.Series:
    """Mark the cells that are empty, say so in words, or hold one of the column's missing codes."""
    declared = {canonical(code) for code in missing}
    cells = text.drop_nulls().unique()
    absent = cells.filter(cells.str.contains(_BLANK)).to_list()
    absent += [cell for cell in cells if canonical(cell) in declared] if declared else []
    return text.is_in(absent).fill_null(True) if absent else text.is_null()


def meanings(variable: Variable) -> dict[str, Scalar]:
    """Return what each spelling that needs no mapping stands for."""
    if variable.kind == "boolean":
        return dict(_TRUTHS)
    return {canonical(category): category for category in variable.categories} | dict(variable.spellings)


def typed(value: Scalar, variable: Variable) -> Scalar | None:
    """Return a value from the study file as the variable's type, or None where it cannot be one."""
    if variable.is_numeric:
        return float(canonical(value)) if is_number(value) else None
    if variable.kind in ("boolean", "category"):
        return meanings(variable).get(canonical(value))
    return str(value)


class CodeBook:
    """What the cells of one column stand for: by the mapping's `codes`, else by the file's labels, else in words."""

    def __init__(self, way: Column, variable: Variable, labels: Mapping[str, str]) -> None:
        self._variable = variable
        self._labels = labels
        self._codes = {canonical(code): typed(meaning, variable) for code, meaning in way.codes.items()}
        self._missing = {canonical(code) for code in way.missing}
        self._words = meanings(variable)
        self._has_codes = bool(way.codes) or not all(map(means_missing, labels.values()))
        if self._has_codes:
            # Once numbers are codes, 0 and 1 no longer mean no and yes.
            self._words = {word: meaning for word, meaning in self._words.items() if not is_number(word)}

    def decode(self, text: pl.Series) -> tuple[pl.Series, pl.Series]:
        """Return the values, and a mark on each cell whose meaning is unknown."""
        cells = text.drop_nulls().unique()
        distinct = len(cells)
        if distinct > _MOST_CODES:
            # Measurements, which are sifted here at once: looking each up would take minutes in a large table.
            known = [
                float(code) for code in (*self._codes, *self._missing, *self._words, *self._labels) if is_number(code)
            ]
            numbers = cells.cast(pl.Float64, strict=False).fill_nan(None).round(15)
            cells = cells.filter(numbers.is_null() | numbers.is_in(known))
        meant = [self._meaning(cell) for cell in cells]
        dtype = pl.Float64 if self._variable.is_numeric else self._variable.dtype
        values = pl.Series([None if isinstance(each, NoValue) else each for each in meant], dtype=dtype)
        understood = cells.filter(pl.Series([each is not NoValue.UNKNOWN for each in meant], dtype=pl.Boolean))
        decoded = text.replace_strict(cells, values, default=None, return_dtype=dtype)
        is_unknown = pl.zeros(len(text), pl.Boolean, eager=True)
        if len(understood) < distinct:
            is_unknown = ~text.is_in(understood.implode()).fill_null(True)
        return decoded, is_unknown

    def _meaning(self, cell: str) -> Scalar | NoValue:
        for reading in (self._of_answer, self._of_list, self._of_spoilt_genotype):
            if (meaning := reading(cell)) is not NoValue.UNKNOWN:
                return meaning
        return NoValue.UNKNOWN

    def _of_answer(self, cell: str) -> Scalar | NoValue:
        label = self._labels.get(canonical(cell))
        # A label may open with a code, and so may a cell that was saved with its label.
        code, words = split_labelled(label or cell) or (cell, label)
        spellings = [canonical(each) for each in (cell, label, words, cell if label else code) if each is not None]
        if self._missing.intersection(spellings):
            return NoValue.MISSING
        for spelling in spellings:
            if (stated := self._codes.get(spelling)) is not None:
                return stated
        if words and (meaning := meanings(self._variable).get(canonical(words))) is not None:
            return meaning
        if canonical(cell) in self._words:
            return self._words[canonical(cell)]
        return NoValue.MISSING if is_blank(cell) or (words and means_missing(words)) else NoValue.UNKNOWN

    def _of_list(self, cell: str) -> Scalar | NoValue:
        """Read the answers to a multiple-choice question, written [1,3] or 1|3. A condition is true if any says so."""
        for separator in _LIST_SEPARATORS if self._has_codes else ():
            parts = re.split(separator, cell.strip().removeprefix("[").removesuffix("]"))
            answers = {self._of_answer(part.strip(" '\"")) for part in parts}
            if NoValue.UNKNOWN not in answers:
                given = answers - {NoValue.MISSING} or answers
                if len(given) == 1:
                    return given.pop()
                return True if self._variable.kind == "boolean" else NoValue.UNKNOWN
        return NoValue.UNKNOWN

    def _of_spoilt_genotype(self, cell: str) -> Scalar | NoValue:
        """A spreadsheet makes a date of the genotype 3/4. It can be undone, since 4/3 means the same."""
        numbers = day_and_month(canonical(cell)) if "3/4" in self._words | self._codes else None
        if not numbers:
            return NoValue.UNKNOWN
        either_way = {self._of_answer(f"{first}/{second}") for first, second in (numbers, numbers[::-1])}
        return either_way.pop() if len(either_way) == 1 else NoValue.UNKNOWN
