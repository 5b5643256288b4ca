"""Codes, labels and the many ways to write "nothing"."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

import polars as pl

from cohortex.dictionary import Variable
from cohortex.tables.column import Column, Scalar
from cohortex.tables.dates import day_and_month

_BLANKS = {"", ".", "-", "--", "\u2013", "\u2014", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none"}
_BLANK = rf"(?i)^\s*({'|'.join(map(pl.escape_regex, sorted(_BLANKS)))})\s*$"
_YES = ("1", "yes", "y", "true", "t", "wahr", "ja", "vrai", "oui", "是")
_NO = ("0", "no", "n", "false", "f", "falsch", "nein", "faux", "non", "否")
_TRUTHS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")


def canonical(code: Scalar) -> str:
    """Spell a code so that 1, 1.0 and 01 are one code, as are Male and MALE."""
    text = " ".join(unicodedata.normalize("NFKC", str(code)).replace("\u2212", "-").casefold().split()).strip('"')
    return format(float(text.replace(",", ".")) + 0.0, ".15g") if _NUMBER.fullmatch(text) else text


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
        return float(canonical(value)) if _NUMBER.fullmatch(canonical(value)) else None
    if variable.kind in ("boolean", "category"):
        return meanings(variable).get(canonical(value))
    return str(value)


def decode(text: pl.Series, way: Column, variable: Variable, labels: Mapping[str, str]) -> pl.Series:
    """Look up each cell, giving null where its meaning is unknown."""
    known: dict[str, Scalar | None] = dict(meanings(variable))
    if (
        way.codes
        or any(typed(label, variable) is not None for label in labels.values())
        or set(map(canonical, labels)) & set(known)
    ):
        # Once numbers are codes, 0 and 1 no longer mean no and yes.
        words = {spelling: meaning for spelling, meaning in known.items() if not _NUMBER.fullmatch(spelling)}
        known = words | {canonical(code): typed(meaning, variable) for code, meaning in (way.codes or labels).items()}
    cells = text.drop_nulls().unique()
    dtype = pl.Float64 if variable.is_numeric else variable.dtype
    decoded = pl.Series([_looked_up(canonical(cell), known) for cell in cells], dtype=dtype)
    return text.replace_strict(cells, decoded, default=None, return_dtype=dtype)


def _looked_up(cell: str, known: Mapping[str, Scalar | None]) -> Scalar | None:
    """A spreadsheet makes a date of the genotype 3/4. It can be undone, since 4/3 means the same."""
    if cell in known or "3/4" not in known or not (numbers := day_and_month(cell)):
        return known.get(cell)
    either_way = {known.get(f"{first}/{second}") for first, second in (numbers, numbers[::-1])}
    return either_way.pop() if len(either_way) == 1 else None
