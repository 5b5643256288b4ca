"""The files of SAS, Stata and SPSS, with their dates, their value labels and their short numbers."""

import datetime as dt
import io
import math
import re
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from cohortex.tables.binary import Typed, contents
from cohortex.tables.dates import EPOCHS
from cohortex.tables.labels import annotation_file, labelled
from cohortex.tables.source import IsHeader, Source

_SECONDS_A_DAY = 86_400


class _Package(NamedTuple):
    epoch: dt.date
    units_a_day: dict[str, float]
    """For each kind of display format, as a regular expression, what the number underneath counts."""


_SAS = _Package(
    EPOCHS["sas"],
    {
        r"DATETIME|DATEAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|([BE]|IS)8601(D[NTXZ]|LX)|MDYAMPM|NLDATM\w*"
        r"|EURDFDT": _SECONDS_A_DAY,
        r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|([BE]|IS)8601DA|JULIAN|MONYY|YYMON|YEAR|MINGUO|NENGO"
        r"|W(EEK|ORD)DAT[EX]|NLDATE\w*|EURDF(DD|DE|MY|WDX|WKX)": 1,
    },
)
_STATA = _Package(EPOCHS["sas"], {r"%-?t[cC].*": 1000 * _SECONDS_A_DAY, r"%-?t?d.*": 1, r"%-?tw.*": 52 / 365.25})
_SPSS = _Package(dt.date(1582, 10, 14), {r"[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR": _SECONDS_A_DAY})
_READERS = {
    ".xpt": ("read_xport", _SAS),
    ".sas7bdat": ("read_sas7bdat", _SAS),
    ".dta": ("read_dta", _STATA),
    ".sav": ("read_sav", _SPSS),
    ".zsav": ("read_sav", _SPSS),
}
STATISTICS_SUFFIXES = tuple(_READERS)


def open_statistics_file(path: Path, suffix: str, is_header: IsHeader, encoding: str | None) -> Source:
    import pyreadstat

    reader, package = _READERS[suffix]
    # pyreadstat knows only the plainest date formats, and leaves the others as numbers.
    frame, description = getattr(pyreadstat, reader)(
        io.BytesIO(contents(path)), output_format="polars", encoding=encoding, disable_datetime_conversion=True
    )
    formats = {name: form or "" for name, form in description.original_variable_types.items()}
    widths = description.variable_storage_width if package is _SAS else {}
    frame = frame.with_columns(
        _as_displayed(pl.nth(position), formats[name], widths.get(name, 8), package).alias(name)
        for position, (name, dtype) in enumerate(frame.schema.items())
        if dtype.is_numeric()
    )
    labels = description.variable_value_labels or _catalogue_labels(path, formats)
    titles = description.column_names_to_labels
    annotations = {name: labelled(labels.get(name, {}), title=titles.get(name) or "") for name in frame.columns}
    return Typed(frame.lazy(), is_header, annotations)


def _as_displayed(number: pl.Expr, form: str, stored_bytes: int, package: _Package) -> pl.Expr:
    for kind, units_a_day in package.units_a_day.items():
        if re.fullmatch(rf"({kind})[\d.]*", form, re.IGNORECASE):
            days = (number / units_a_day).floor().cast(pl.Int64, strict=False)
            return pl.lit(package.epoch) + pl.duration(days=pl.when(days.abs() < 1_000_000).then(days))
    if re.match(r"%-?tm", form):
        months = number.cast(pl.Int64, strict=False)
        return pl.format("{}-{}", package.epoch.year + months // 12, (months % 12 + 1).cast(pl.String).str.zfill(2))
    if 3 <= stored_bytes < 8:
        # SAS shortens a number by cutting off its last bits, which leaves 1.31 as 1.3099995.
        digits = math.floor((8 * stored_bytes - 12) * math.log10(2))
        return pl.when(number == number.round()).then(number).otherwise(number.round_sig_figs(digits))
    return number


def _catalogue_labels(path: Path, formats: dict[str, str]) -> dict[str, Any]:
    """Return the value labels of a SAS file, which names its formats and keeps them in a catalogue beside it."""
    import pyreadstat

    if not (catalogue := annotation_file(path)):
        return {}
    _, description = pyreadstat.read_sas7bcat(io.BytesIO(catalogue.read_bytes()), output_format="polars")
    by_format = {name.upper(): labels for name, labels in description.value_labels.items()}
    return {name: by_format.get(form.upper().rstrip("0123456789."), {}) for name, form in formats.items()}
