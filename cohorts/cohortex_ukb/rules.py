"""The variables that follow from several columns."""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from cohortex import Column, Variable, approximate_date, column
from cohortex_ukb import codings
from cohortex_ukb.codings import meaning, spellings
from cohortex_ukb.fields import FIELDS, NO_ANSWER
from cohortex_ukb.histories import ANSWERS, joined_answers

Cells = Sequence[pl.Expr]

_NUMBER, _TEXT = Variable("number", "A number"), Variable("text", "A code or label", kind="text")
_SECONDS = Variable("seconds", "A time", unit="s")
_SCHOOL_STARTS_AT = 5
_YEARS_WITH_A_DEGREE = 20
_YEARS_WITHOUT_QUALIFICATION = 7
_YEARS_OF_QUALIFICATION = meaning(
    codings.QUALIFICATIONS, _YEARS_WITH_A_DEGREE, 13, 10, 10, 19, 15, _YEARS_WITHOUT_QUALIFICATION
)


@dataclass(frozen=True)
class Input:
    """A field that a rule reads, typed and checked as `variable`, or else as the rule's own variable."""

    way: Column
    variable: Variable | None = None
    choices: tuple[str, ...] = ()
    """What a cell may list, where it can hold several answers. Anything else becomes a finding."""


@dataclass(frozen=True)
class Rule:
    """How a variable is made.

    `value` is given each input's columns: all its arrays, and for a person's own variable all its instances too.
    """

    inputs: Sequence[Input]
    value: Callable[..., pl.Expr]
    needs_all: bool = False
    """Whether only one kind of answer could be given from some of the fields, which would bias the variable."""


def listed(cell: pl.Expr) -> pl.Expr:
    """Split `[1,2]`, `1|2` or labels joined by a bar. Labels hold commas, so only a list of codes is split on those."""
    bare = cell.str.replace_all(r"\.0+\b", "")
    codes = bare.str.replace_all(r"[\[\]\s'\"]", "").str.replace_all(",", "|", literal=True)
    return pl.when(cell.str.starts_with("[")).then(codes).otherwise(bare).str.to_lowercase().str.split("|")


def _fields(*fields: int) -> list[Input]:
    return [Input(column(str(field))) for field in fields]


def _first(*inputs: Cells) -> pl.Expr:
    return pl.coalesce(cell for cells in inputs for cell in cells)


def _mean(*inputs: Cells) -> pl.Expr:
    return pl.mean_horizontal(cell for cells in inputs for cell in cells)


def _pressure(automated: Cells, manual: Cells) -> pl.Expr:
    return pl.coalesce(_mean(automated), _mean(manual))


def _earliest(*inputs: Cells) -> pl.Expr:
    false_dates = [dt.date.fromisoformat(date) for date in codings.FALSE_DATES]
    return pl.min_horizontal(pl.when(~cell.is_in(false_dates)).then(cell) for cells in inputs for cell in cells)


def _born(year: Cells, month: Cells) -> pl.Expr:
    return approximate_date(_first(year), _first(month))


def _centre(centre: Cells) -> pl.Expr:
    return _first(centre).replace({label: str(code) for code, label in codings.CENTRES.items()})


def _inactive(moderate: Cells, vigorous: Cells) -> pl.Expr:
    days = _first(moderate), _first(vigorous)
    return pl.when(pl.sum_horizontal(days) >= 2).then(False).otherwise(days[0] + days[1] < 2)


def _trail_errors(errors: Cells, time: Cells) -> pl.Expr:
    return pl.when((_first(errors) > 0) | (_first(time) > 0)).then(_first(errors))


def _is_any(cells: Cells, coding: codings.Coding) -> pl.Expr:
    texts = [form for text in spellings(coding) for form in (text, text.lower(), text.capitalize(), f"{text}.0")]
    return pl.any_horizontal(cell.is_in(texts) for cell in cells).fill_null(False)


def _education(qualifications: Cells, age_left: Cells, answer: Cells) -> pl.Expr:
    years_of = {text.lower(): years for text, years in _YEARS_OF_QUALIFICATION.items()}
    years = pl.element().str.strip_chars().replace_strict(years_of, default=None, return_dtype=pl.Float64)
    highest = pl.max_horizontal(listed(cell.cast(pl.String)).list.eval(years).list.max() for cell in qualifications)
    unschooled = _is_any(answer, codings.NO_SCHOOL) & (highest.fill_null(0) <= _YEARS_WITHOUT_QUALIFICATION)
    # Graduates are not asked when they left. Anyone who has both answers took the degree after giving the age.
    of_a_graduate = pl.when(highest == _YEARS_WITH_A_DEGREE).then(highest)
    years_at_school = _first(age_left) - _SCHOOL_STARTS_AT
    return pl.when(unschooled).then(0.0).otherwise(pl.coalesce(of_a_graduate, years_at_school, highest))


def _days_a_week(field: str) -> Input:
    return Input(column(field, missing=NO_ANSWER, valid=(0, 7)), _NUMBER)


RULES = {
    "birth_date": Rule(
        [
            Input(column("34", valid=(1900, 2000)), _NUMBER),
            Input(column("52", codes=meaning(codings.MONTHS, *codings.MONTHS)), _NUMBER),
        ],
        _born,
    ),
    "education_years": Rule(
        [
            Input(column("6138"), _TEXT, choices=(*spellings(codings.QUALIFICATIONS), *NO_ANSWER)),
            Input(column("845", missing=spellings(codings.NO_ANSWER, codings.NO_SCHOOL), valid=(5, 41)), _NUMBER),
            Input(column("845"), _TEXT),
        ],
        _education,
    ),
    "dementia_date": Rule(_fields(42018, 42020, 42022, 42024, 130836, 130838, 130840, 130842, 131036), _earliest),
    "alzheimers_date": Rule(_fields(42020, 130836, 131036), _earliest),
    "diabetes_date": Rule(_fields(130706, 130708), _earliest),
    "coronary_heart_disease_date": Rule(_fields(131298, 131306), _earliest),
    "stroke_date": Rule(_fields(42006), _earliest),
    "tia_date": Rule(_fields(131056), _earliest),
    "hypertension_date": Rule(_fields(131286), _earliest),
    "kidney_disease_date": Rule(_fields(132032), _earliest),
    "depression_date": Rule(_fields(130894, 130896), _earliest),
    "townsend_index": Rule(_fields(22189, 189), _first),
    "lives_alone": Rule(
        [Input(column("709", missing=NO_ANSWER, valid=(1, 100)), _NUMBER)], lambda household: _first(household) == 1
    ),
    # Field 21022 has no instances, so it serves the recruitment visit alone.
    "age": Rule(_fields(21003, 21022), _first),
    "site": Rule(_fields(54), _centre),
    "bmi": Rule(_fields(21001, 23104), _first),
    "systolic_mmhg": Rule(_fields(4080, 93), _pressure),
    "diastolic_mmhg": Rule(_fields(4079, 94), _pressure),
    "grip_kg": Rule(_fields(46, 47), _mean),
    "ever_smoked": Rule(
        [*_fields(20160), Input(column("20116", codes=meaning(codings.SMOKING, False, True, True), missing=NO_ANSWER))],
        _first,
    ),
    "physically_inactive": Rule([_days_a_week("884"), _days_a_week("904")], _inactive, needs_all=True),
    "trails_b_errors": Rule([*_fields(6351), Input(FIELDS["trails_b_s"], _SECONDS)], _trail_errors, needs_all=True),
}
ANSWER_RULES = {name: Rule([Input(column(str(field)), _TEXT)], joined_answers) for name, field in ANSWERS.items()}
"""These give the working columns from which `histories` are told."""
