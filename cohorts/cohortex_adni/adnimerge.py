"""The legacy ADNIMERGE table, which fills in what the raw tables do not give."""

from collections.abc import Iterator, Sequence

import polars as pl

from cohortex import Column, Layout, Records, Table, Variable, column
from cohortex_adni.amyloid import CUT_OFFS
from cohortex_adni.fields import PERSON, SITE, VISIT_CODES, field, timed, with_defaults

PRIORITY = -2
# A row can hold several tracers, so these stay on it until it is split into scans.
SUVRS = {tracer: Variable(f"suvr_{tracer}", "", (0.3, 5)) for tracer in ("florbetapir", "florbetaben", "pib")}

_STAGES = {"NL": "unimpaired", "MCI": "mci", "Dementia": "dementia"}
_DIAGNOSES = _STAGES | {f"{before} to {after}": stage for before in _STAGES for after, stage in _STAGES.items()}
_ENTRY_STAGE = Variable("dx_bl", "", kind="text")
_AT_ENTRY = {"CN": "unimpaired", "SMC": "unimpaired", "EMCI": "mci", "LMCI": "mci", "MCI": "mci", "AD": "dementia"}


def _with_entry_diagnosis(records: Records, table: Table) -> Records:
    records = with_defaults(records, Variable("diagnosis", "", kind="text"))
    at_baseline = pl.when(pl.col("viscode") == "bl").then("dx_bl")
    records = records.derive("diagnosis", pl.coalesce("diagnosis", at_baseline), "DX, else DX_bl at baseline")
    # The table gives no cause for a dementia that began during the study.
    entered_with_ad = (pl.col("diagnosis") == "dementia") & (pl.col("dx_bl") == "dementia")
    return records.derive("cause", pl.when(entered_with_ad).then(pl.lit("ad")), "DX_bl").derive("site", SITE)


LAYOUT = Layout(
    "ADNIMERGE",
    "mPACC, which no raw table has",
    ["DX_bl"],
    {
        "age": Column(expr="AGE + Years_bl"),
        "sex": field("PTGENDER", codes={1: "male", 2: "female"}),
        "education_years": field("PTEDUCAT"),
        "apoe4_count": field("APOE4"),
        "diagnosis": field("DX", codes=_DIAGNOSES),
        _ENTRY_STAGE: field("DX_bl", codes=_AT_ENTRY),
        "mmse": field("MMSE"),
        "moca": field("MOCA"),
        "cdr_sum": field("CDRSB"),
        "mpacc_trails_b": column("mPACCtrailsB"),
        "ravlt_immediate": field("RAVLT_immediate"),
        "ravlt_percent_forgetting": column("RAVLT_perc_forgetting"),
        "logical_memory_delayed": field("LDELTOTAL"),
        "digit_symbol": field("DIGITSCOR"),
        "trails_b_s": timed("TRABSCOR", 300),
        "ecog_self": field("EcogPtTotal"),
        "ecog_informant": field("EcogSPTotal"),
        SUVRS["florbetapir"]: field("AV45"),
        SUVRS["florbetaben"]: field("FBB"),
        SUVRS["pib"]: field("PIB"),
    },
    finish=_with_entry_diagnosis,
    are_visits=True,
    priority=PRIORITY,
)


def without_ages_known_to(raw: Sequence[Records], merged: Records) -> Records:
    """Leave the age to follow from the birth date, for those who have one."""
    born = [part.frame.drop_nulls("birth_date")[PERSON] for part in raw if "birth_date" in part.frame.columns]
    if not born or "age" not in merged.frame.columns:
        return merged
    return merged.with_columns(age=pl.when(~pl.col(PERSON).is_in(pl.concat(born).implode())).then("age"))


def pet_scans(merged: Records, raw: Sequence[Records], window_days: int) -> Iterator[Records]:
    """Give each tracer's scans, apart from those that a PET table has."""
    for tracer, variable in SUVRS.items():
        if variable.name in merged.frame.columns and merged.frame[variable.name].count():
            scans = _scans(merged, tracer)
            repeated = pl.col("row").is_in(_rows_known_to(raw, scans, window_days).implode())
            yield scans.set_aside(repeated, "superseded", detail="a PET table has this scan")


def _scans(merged: Records, tracer: str) -> Records:
    name = SUVRS[tracer].name
    keys = [PERSON, "visit_id", "date", "file", "row", *(variable.name for variable in VISIT_CODES)]
    frame = merged.frame.drop_nulls(name).select(*(key for key in keys if key in merged.frame.columns), suvr=name)
    if tracer == "pib":
        cut_off = CUT_OFFS["florbetapir"]
        positive, rule = 0.67 * pl.col("suvr") + 0.15 >= cut_off, f"0.67 x SUVR + 0.15 >= {cut_off}"
    else:
        positive, rule = pl.col("suvr") >= CUT_OFFS[tracer], f"SUVR >= {CUT_OFFS[tracer]}"
    scans = Records(frame, are_visits=False, priority=PRIORITY, origins={"suvr": merged.origins[name]})
    return scans.derive("amyloid_positive", positive).with_columns(tracer=pl.lit(tracer), pet_rule=pl.lit(rule))


def _rows_known_to(raw: Sequence[Records], scans: Records, window_days: int) -> pl.Series:
    """ADNIMERGE dates a scan by its visit, so the same scan in a PET table is only near in date."""
    keys = [PERSON, "tracer", "date"]
    known = [part.frame.select(keys) for part in raw if set(keys) <= set(part.frame.columns)]
    if not known or "date" not in scans.frame.columns:
        return pl.Series(dtype=pl.Int64)
    pairs = scans.frame.join(pl.concat(known), on=[PERSON, "tracer"])
    return pairs.filter((pl.col("date") - pl.col("date_right")).dt.total_days().abs() <= window_days)["row"]
