"""Dates, read with one format for a whole column."""

import datetime as dt
import re
from dataclasses import dataclass, field
from typing import Annotated

import polars as pl
from pydantic import AfterValidator

from cohortex.errors import SourceError

EPOCHS = {"excel": dt.date(1899, 12, 30), "sas": dt.date(1960, 1, 1)}
# Written with hyphens, to which every separator is reduced first.
_FORMATS = (
    *("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%Y%m%d"),
    *("%d-%b-%Y", "%d%b%Y", "%d%b%y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y", "%d-%b-%y", "excel"),
)
_PARTIAL_FORMATS = ("%m-%Y", "%Y-%m", "%Y%m", "%b-%Y", "%b-%y", "%Y")
_DIGITS_ONLY = {"%Y%m%d": r"\d{8}", "%Y%m": r"\d{6}", "%Y": r"\d{4}", "excel": r"\d{5}", "sas": r"\d{5}"}
_ORDERS = {"%d-%m-%Y": "day", "%d-%m-%y": "day", "%m-%d-%Y": "month", "%m-%d-%y": "month"}
_SEPARATORS = r"[\s,./年月日-]+"
_TIME_OF_DAY = r"(?i)[ T:]\d{1,2}:\d\d(:\d\d(\.\d+)?)?\s*([ap]m)?\s*(z|utc|[+-]\d\d(:?\d\d)?)?$"
# As spreadsheets abbreviate them in German, French and British English.
_MONTHS = {
    "jan": "janv|jän",
    "feb": "févr",
    "mar": "mrz|märz?|mars",
    "apr": "avr",
    "may": "mai",
    "jun": "juin|juni",
    "jul": "juil|juli",
    "aug": "août",
    "sep": "sept",
    "oct": "okt",
    "nov": "nov",
    "dec": "dez|déc",
}
_YOUNGEST_YEARS = 18


def checked_format(form: str | None) -> str | None:
    """Return a format from the study file, without any time of day."""
    if form is None or form in EPOCHS:
        return form
    day = re.sub(r"[ T]?%[HI]:%M.*", "", form)
    if not re.fullmatch(r"([^%]|%[dmbByY])*", day) or "%y" not in day.lower():
        raise ValueError(f"'{form}' is not a date format. Use %d, %m, %b, %y and %Y, as in %d/%m/%Y; or excel or sas")
    return day


DateFormat = Annotated[str | None, AfterValidator(checked_format)]


def day_and_month(cell: str) -> tuple[int, int] | None:
    """Return them, in either order, from a date that may have no year."""
    tidy = _tidy(pl.Series([cell])).item()
    for number, month in enumerate(_MONTHS, start=1):
        tidy = tidy.replace(month, str(number))
    found = re.fullmatch(r"(?:\d{4}-)?(\d\d?)-(\d\d?)(?:-\d{4})?", tidy)
    has_minus = re.search(r"(^|[/|, ])-", cell)
    return (int(found[1]), int(found[2])) if found and not has_minus else None


@dataclass
class DateOrders:
    """What the columns of one download have shown about whether the day or the month comes first."""

    shown: dict[str, str] = field(default_factory=dict)
    assumed: dict[str, str] = field(default_factory=dict)
    """Each holds, for `day` or `month`, the first such column."""

    def record(self, form: str, where: str, *, is_assumed: bool) -> None:
        """Refuse to go by the cohort's custom in a download that has been saved in another."""
        if form in _ORDERS:
            (self.assumed if is_assumed else self.shown).setdefault(_ORDERS[form], where)
        for order, open_column in list(self.assumed.items()):
            if other := next((each for each in self.shown if each != order), None):
                raise SourceError(
                    f"The dates in {open_column} fit more than one format. They usually have the {order} first, but "
                    f'{self.shown[other]} has the {other} first. Set date_format = "%d/%m/%Y" or "%m/%d/%Y".'
                )


@dataclass(frozen=True)
class DateReader:
    """Reads the date columns of a download.

    Parameters
    ----------
    stated : str or None
        The cohort's `date_format`. A column in which it fits no cell is read without it.
    customary : str or None
        The format of the cohort's own downloads. It settles a tie.
    """

    stated: str | None
    customary: str | None
    orders: DateOrders

    def read(self, text: pl.Series, where: str, own_format: str | None, *, of_birth: bool) -> pl.Series:
        """Return the dates, with null for each cell that does not fit the column's format.

        A birth date may be a month or a year, and is then its middle.
        """
        distinct = text.drop_nulls().unique()
        tidy = _tidy(distinct)
        dates = _parse(tidy, _hyphenated(own_format), of_birth) if own_format else None
        if dates is None or not dates.count():
            dates = self._likeliest(distinct, tidy, where, of_birth)
        return text.replace_strict(distinct, dates, default=None, return_dtype=pl.Date)

    def _likeliest(self, cells: pl.Series, tidy: pl.Series, where: str, of_birth: bool) -> pl.Series:
        readings = _readings(tidy, of_birth)
        _refuse_half_converted(readings, where)
        most = max(reading.count() for reading in readings.values())
        best = {form: reading for form, reading in readings.items() if reading.count() == most}
        form, dates = next(iter(best.items()))
        are_years = form == "%Y" and most * 2 > len(tidy)
        if self.stated and not are_years and (as_stated := _parse(tidy, _hyphenated(self.stated), of_birth)).count():
            if as_stated.count() < most:
                raise SourceError(
                    f"More of the dates in {where} fit {_slashed(form)} than fit date_format. Correct that, or give "
                    "the column's mapping a `format`."
                )
            return as_stated
        if form == "excel" and most and not of_birth and (dates.dt.year() < 1970).all():
            raise SourceError(f'{where} counts days from some origin. Set date_format = "sas" (Stata too) or "excel".')
        if all(dates.equals(reading) for reading in best.values()):
            if most and len(best) == 1:
                self.orders.record(form, where, is_assumed=False)
            return dates
        custom = _hyphenated(self.customary or "")
        # No cohort writes 03.04.2015: a spreadsheet did, in its own order.
        if custom not in best or cells.str.contains(r"^\d+\.\d+\.").any():
            choices = " or ".join(f'date_format = "{_slashed(each)}"' for each in best)
            raise SourceError(f"The dates in {where} fit more than one format. Set {choices} for this cohort.")
        self.orders.record(custom, where, is_assumed=True)
        return best[custom]


def _readings(tidy: pl.Series, of_birth: bool) -> dict[str, pl.Series]:
    readings = {form: _parse(tidy, form, of_birth) for form in _FORMATS + (_PARTIAL_FORMATS if of_birth else ())}
    # Most dates such as 21/03/04 also fit year first. The last days of a month give that away, as years a century back.
    year_first = _parse(tidy, "%y-%m-%d", of_birth=False)
    if (_parse(tidy, "%d-%m-%y", of_birth=False).dt.year() < 2000).any() and not (year_first.dt.year() < 2000).any():
        readings["%y-%m-%d"] = year_first
    return readings


def _refuse_half_converted(readings: dict[str, pl.Series], where: str) -> None:
    """A spreadsheet of another country swaps day and month where it can, and leaves the other cells as text."""
    days = readings["%Y-%m-%d"].drop_nulls().dt.day()
    for form in _ORDERS if days.n_unique() > 1 and (days <= 12).all() else ():
        if readings[form].count() and (readings[form].dt.day() > 12).all():
            raise SourceError(
                f"A spreadsheet seems to have made dates of only some cells in {where}, with day and month swapped. "
                "Use the original file."
            )


def _tidy(cells: pl.Series) -> pl.Series:
    text = cells.str.replace(_TIME_OF_DAY, "").str.replace(r"^(\d+)[.,]0+$|^(\d{5})[.,]\d+$", "$1$2")
    if text.str.contains(r"[A-Za-z]").any():
        for month, spellings in _MONTHS.items():
            text = text.str.replace(rf"(?i)\b({spellings})\b", month)
    hyphenated = text.str.replace_all(_SEPARATORS, "-").str.strip_chars("-")
    # A day before SAS's origin has a sign, which is no separator.
    return text.zip_with(text.str.contains(r"^-\d+$"), hyphenated)


def _hyphenated(form: str) -> str:
    return re.sub(_SEPARATORS, "-", form).strip("-")


def _slashed(form: str) -> str:
    return form.replace("-", "/")


def _parse(text: pl.Series, form: str, of_birth: bool) -> pl.Series:
    cell = pl.first()
    if form in _DIGITS_ONLY:
        # Births lie on both sides of SAS's origin. Elsewhere a short number is a code.
        digits = r"-?\d{2,5}" if form == "sas" and of_birth else _DIGITS_ONLY[form]
        cell = cell.str.extract(f"^({digits})$")
    if form in EPOCHS:
        date = pl.lit(EPOCHS[form]) + pl.duration(days=cell.cast(pl.Int64))
    elif "%d" in form:
        date = cell.str.to_date(form, strict=False)
    elif any(month in form for month in ("%m", "%b", "%B")):
        date = (cell + " 15").str.to_date(form + " %d", strict=False)
    else:
        date = (cell + " 07-01").str.to_date(form + " %m-%d", strict=False)
    if "%y" in form:
        # Nobody was seen in the future, and someone born in '25 is a hundred sooner than a child.
        latest = pl.lit(dt.date.today()).dt.offset_by(f"-{_YOUNGEST_YEARS if of_birth else 0}y")
        date = pl.when(date > latest).then(date.dt.offset_by("-100y")).otherwise(date)
    return text.to_frame().select(pl.when(date.dt.year().is_between(1850, 2100)).then(date)).to_series()
