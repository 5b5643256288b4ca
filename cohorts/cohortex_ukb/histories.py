"""Medical and family history: what a person reported at a visit, and what linked records held by its date."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from cohortex_ukb import codings
from cohortex_ukb.codings import Coding, spellings


def _answers_to(field: int) -> str:
    return f"field_{field}_answers"


ANSWERS = {_answers_to(field): field for field in (20002, 6150, 2443, 4041, 20107, 20110)}
"""Working columns, each with all of one field's answers at a visit. Several histories share a field, read once."""


class History(NamedTuple):
    """How a condition is told from the `ANSWERS`, of which those that no export has are null."""

    reported: pl.Expr
    first_record: str | None = None
    """The person's variable that dates the condition in linked records."""
    needs_all: bool = False
    """As in a `Rule`."""

    @property
    def fields(self) -> list[int]:
        return [ANSWERS[name] for name in self.reported.meta.root_names()]


def joined_answers(cells: Sequence[pl.Expr]) -> pl.Expr:
    """Put a field's arrays in one cell, as Table Exporter does. Someone with no answer gets an empty text."""
    return pl.concat_str(cells, separator="|", ignore_nulls=True)


def _lists(field: int, coding: Coding, *codes: int) -> pl.Expr:
    """Tell whether a field's answers include any of some codes, or their labels."""
    texts = "|".join(map(re.escape, spellings({code: coding[code] for code in codes})))
    answer = rf"""(?i)(^|[|\[,])[ '"]*({texts})(\.0+)?[ '"]*($|[|\],])"""
    return pl.col(_answers_to(field)).str.contains(answer)


def _answer(field: int, coding: Coding, yes: Sequence[int]) -> pl.Expr:
    """Tell whether a question had one of some answers. It is null without any answer that the coding has."""
    return pl.when(_lists(field, coding, *coding)).then(_lists(field, coding, *yes))


def _illness(*codes: int) -> pl.Expr:
    return _lists(20002, codings.ILLNESSES, *codes)


def _vascular(*codes: int) -> pl.Expr:
    return _answer(6150, codings.VASCULAR, codes)


def _parent_had_dementia(field: int) -> pl.Expr:
    return _answer(field, codings.ILLNESSES_OF_A_PARENT, [10])


_TOLD_OF_DIABETES = _answer(2443, codings.NO_YES, [1])
_ONLY_IN_PREGNANCY = _lists(4041, codings.NO_YES, 1).fill_null(False)

# The maximum is true if any source says so, and false if the rest are silent.
HISTORIES = {
    "diabetes": History(
        pl.max_horizontal(_illness(1220, 1222, 1223), _TOLD_OF_DIABETES & ~_ONLY_IN_PREGNANCY), "diabetes_date"
    ),
    "stroke": History(pl.max_horizontal(_illness(1081, 1086, 1491, 1583), _vascular(3)), "stroke_date"),
    "tia": History(_illness(1082), "tia_date"),
    "hypertension": History(pl.max_horizontal(_illness(1065, 1072), _vascular(4)), "hypertension_date"),
    "coronary_heart_disease": History(
        pl.max_horizontal(_illness(1074, 1075), _vascular(1, 2)), "coronary_heart_disease_date"
    ),
    "kidney_disease": History(_illness(1192, 1193, 1194), "kidney_disease_date"),
    "depression": History(_illness(1286), "depression_date"),
    "high_cholesterol": History(_illness(1473)),
    "reports_dementia": History(_illness(1263)),
    "parental_dementia": History(_parent_had_dementia(20107) | _parent_had_dementia(20110), needs_all=True),
}
FIRST_RECORDS = [history.first_record for history in HISTORIES.values() if history.first_record]


def histories(columns: Sequence[str]) -> dict[str, pl.Expr]:
    """Return each history that some columns can give: any of the `ANSWERS`, the visit's `date` and `FIRST_RECORDS`."""
    found = {}
    for name, history in HISTORIES.items():
        is_there = [_answers_to(field) in columns for field in history.fields]
        if not (all(is_there) if history.needs_all else any(is_there)):
            continue
        found[name] = history.reported
        if history.first_record and history.first_record in columns and "date" in columns:
            # Records run on after the visit, and a later one would let a score see the future.
            is_recorded = pl.col(history.first_record) <= pl.col("date")
            found[name] = pl.when(is_recorded).then(True).otherwise(history.reported)
    return found
