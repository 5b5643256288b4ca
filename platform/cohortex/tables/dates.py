"""Dates, read with one format for a whole column."""

import datetime as dt

import polars as pl

from cohortex.errors import SourceError

_SERIAL = "spreadsheet serial number"
# Written with hyphens, to which every separator is reduced first.
_FORMATS = (
    *("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%Y%m%d"),
    *("%d-%b-%Y", "%d%b%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y", "%d-%b-%y", _SERIAL),
)
_PARTIAL_FORMATS = ("%m-%Y", "%Y-%m", "%Y%m", "%b-%Y", "%b-%y", "%Y")
_DIGITS_ONLY = {"%Y%m%d": 8, "%Y%m": 6, "%Y": 4, _SERIAL: 5}
_TIME_OF_DAY = r"(?i)[ T:]\d{1,2}:\d\d(:\d\d(\.\d+)?)?\s*([ap]m)?\s*(z|utc|[+-]\d\d(:?\d\d)?)?$"


def read_dates(
    text: pl.Series, *, where: str, stated: str | None, customary: str | None, allow_partial: bool
) -> pl.Series:
    """Return the dates, with null for each cell that does not fit the column's format.

    Parameters
    ----------
    where : str
        The column and file, for the message.
    stated : str or None
        The format that the user gave. It is used if it fits any cell.
    customary : str or None
        The format of the cohort's own downloads. It settles a tie.
    allow_partial : bool
        Also accept a month or a year, and take its middle.
    """
    distinct = text.drop_nulls().unique()
    tidy = _hyphenated(distinct.str.replace(_TIME_OF_DAY, "").str.replace(r"^(\d+)\.0+$", "$1"))
    stated, customary = (form and _hyphenated(pl.Series([form])).item() for form in (stated, customary))

    dates = _parse(tidy, stated) if stated else None
    if dates is None or not dates.count():
        readings = {form: _parse(tidy, form) for form in _FORMATS + (_PARTIAL_FORMATS if allow_partial else ())}
        if _seems_to_start_with_the_year(year_first := _parse(tidy, "%y-%m-%d"), readings["%d-%m-%y"]):
            readings["%y-%m-%d"] = year_first
        most = max(reading.count() for reading in readings.values())
        best = {form: reading for form, reading in readings.items() if reading.count() == most}
        dates = best.get(customary or "", next(iter(best.values())))
        if customary not in best and not all(dates.equals(reading) for reading in best.values()):
            choices = " or ".join(f'date_format = "{form.replace("-", "/")}"' for form in best)
            raise SourceError(f"The dates in {where} fit more than one format. Set {choices} for this cohort.")
    return text.replace_strict(distinct, dates, default=None, return_dtype=pl.Date)


def _seems_to_start_with_the_year(year_first: pl.Series, day_first: pl.Series) -> bool:
    """Most dates such as 21/03/04 fit both ways. The last days of a month give it away, as years a century back."""
    return bool((day_first.dt.year() < 2000).any()) and not (year_first.dt.year() < 2000).any()


def _hyphenated(text: pl.Series) -> pl.Series:
    return text.str.replace_all(r"[\s,./年月日-]+", "-").str.strip_chars("-")


def _parse(text: pl.Series, form: str) -> pl.Series:
    cell = pl.first()
    if form in _DIGITS_ONLY:
        cell = cell.str.extract(rf"^(\d{{{_DIGITS_ONLY[form]}}})$")
    if form == _SERIAL:
        date = pl.lit(dt.date(1899, 12, 30)) + pl.duration(days=cell.cast(pl.Int64))
    elif "%d" in form:
        date = cell.str.to_date(form, strict=False)
    elif any(month in form for month in ("%m", "%b", "%B")):
        date = (cell + " 15").str.to_date(form + " %d", strict=False)
    else:
        date = (cell + " 07-01").str.to_date(form + " %m-%d", strict=False)
    if "%y" in form:
        # Nobody was seen, or born, in the future.
        date = pl.when(date > dt.date.today()).then(date.dt.offset_by("-100y")).otherwise(date)
    return text.to_frame().select(pl.when(date.dt.year().is_between(1850, 2100)).then(date)).to_series()
