"""Deaths, which ADNI records in its logs of adverse events, of leaving the study and of autopsies."""

from collections.abc import Iterator, Sequence

import polars as pl

from cohortex import Layout, Records, Table, Variable, approximate_date
from cohortex_adni.fields import PERSON, VISIT_CODES, field, with_defaults

_YEAR = Variable("adni_death_year", "", (2004, 2100), kind="integer")
_DIED = Variable("adni_died", "", kind="boolean")
# These stay on the rows until all tables have been read, since one table may date a death that another only flags.
CARRIED = (_YEAR, _DIED)

_REASON = Variable("reason_for_leaving", "", kind="text")
_KEYS = {PERSON, "date", "file", "row", *(variable.name for variable in VISIT_CODES)}


def _left_by_death(code: pl.Expr, records: Records) -> Records:
    """Flag the rows that list death, under its code or its label, among the reasons for leaving."""
    reasons = pl.col(_REASON.name).str.to_lowercase()
    has_code = reasons.str.extract_all(r"-?[\d.]+").cast(pl.List(pl.Float64), strict=False).list.contains(code)
    return records.derive(_DIED.name, has_code | reasons.str.contains(r"\bdeath\b"))


def _from_study_summary(records: Records, table: Table) -> Records:
    return _left_by_death(pl.lit(1.0), records)


def _from_withdrawal_form(records: Records, table: Table) -> Records:
    # The code for death in ADNI1 means withdrawn consent in GO and 2.
    codes = {"ADNI1": 2.0, "ADNIGO": 1.0, "ADNI2": 1.0}
    return _left_by_death(pl.col("adni_phase").str.to_uppercase().replace_strict(codes, default=None), records)


# AEHDTHDT is called a date, but ADNI releases only its year.
_YEAR_OF_EVENT = field("AEHDTHDT", pattern=r"\d{4}")

LAYOUTS = (
    Layout("RECADV", "deaths in ADNI1, GO and 2", ["AEHDEATH"], {_YEAR: _YEAR_OF_EVENT, _DIED: field("AEHDEATH")}),
    Layout(
        "ADVERSE",
        "deaths in ADNI3 and 4",
        [["SAEDEATH", "AEHDTHDT"]],
        {_YEAR: _YEAR_OF_EVENT, _DIED: field("SAEDEATH")},
    ),
    Layout("NEUROPATH", "", ["NPDODYR"], {_YEAR: field("NPDODYR")}),
    Layout("STUDYSUM", "", ["SDPRIMARY"], {_REASON: field("SDPRIMARY")}, finish=_from_study_summary),
    Layout("TREATDIS", "", ["WDREASON"], {"date": (), _REASON: field("WDREASON")}, finish=_from_withdrawal_form),
)


def split_off(parts: Sequence[Records]) -> tuple[list[Records], list[Records]]:
    """Return the tables without their records of death, and those records."""
    names = [variable.name for variable in CARRIED]
    others, logs = [], []
    for part in parts:
        if set(names).isdisjoint(part.frame.columns):
            others.append(part)
            continue
        logs.append(with_defaults(part, *CARRIED))
        rest = part.drop(*names)
        # A log has many rows a person. Unless the user maps one of its columns, only its findings are of use.
        if set(rest.frame.columns) <= _KEYS:
            rest = Records(rest.frame.clear(), are_visits=False, findings=rest.findings)
        others.append(rest)
    return others, logs


def dated(logs: Sequence[Records], visits: pl.DataFrame) -> Iterator[Records]:
    """Give each person's date of death. Someone who is known to have died, but not when, becomes a finding."""
    if not logs:
        return
    year = pl.col(_YEAR.name)
    rows = pl.concat(log.frame.select(PERSON, _YEAR.name, _DIED.name, "file", "row") for log in logs)
    deaths = rows.filter(pl.col(_DIED.name) | year.is_not_null())
    deaths = deaths.filter(year.is_not_null() | year.is_null().all().over(PERSON))
    deaths = deaths.unique([PERSON, _YEAR.name], keep="first", maintain_order=True)

    last_visits = visits.group_by(PERSON).agg(last_visit=pl.col("date").max())
    deaths = deaths.join(last_visits, on=PERSON, how="left", maintain_order="left")
    frame = deaths.select(PERSON, "file", "row", death_date=approximate_date(year, after=pl.col("last_visit")))
    sources = [log.origins[_YEAR.name] for log in logs if _YEAR.name in log.origins]
    records = Records(frame, are_visits=False, origins={"death_date": "; ".join(sources)} if sources else {})
    yield records.set_aside(pl.col("death_date").is_null(), "undated death", detail="no table gives its year")
