"""Invented people in the layout of AIBL's two releases."""

from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from cohortex import Population
from cohortex_aibl.csiro import MONTHS_APART, TRACERS

Dialect = Literal["csiro", "loni"]

POPULATION = Population(
    stages={"unimpaired": 0.42, "mci": 0.53, "dementia": 0.05}, due_to_ad=0.7, most_visits=2, years_apart=1.5
)
_LONI_FORMS = {"PIB_NAV": "pibmeta", "Florbetapir": "av45meta", "Flutemetamol": "flutemeta"}
_FIRST = pl.col("visit") == 0


def write_download(folder: Path, people: int, seed: int, dialect: Dialect) -> None:
    visits = _invented_visits(people, seed)
    if dialect == "csiro":
        _export(visits).write_csv(folder / "aibl-ids-6.0.0-201712010300.txt", separator="\t")
        return
    for name, table in _loni_tables(visits).items():
        # Never quoted, which is how a comma in free text comes to add a field.
        table.write_csv(folder / f"aibl_{name}_01-Jun-2018.csv", null_value="-4", quote_style="never")


def _invented_visits(people: int, seed: int) -> pl.DataFrame:
    visits = POPULATION.draw(people, seed)
    random = np.random.default_rng([seed, 1])
    dice = pl.DataFrame(random.random((visits.height, 4)), schema=["genotyped", "tested", "scanned", "delay"])
    return visits.hstack(dice).with_columns(
        pl.col("birth_date").first().over("person"),
        pl.when(pl.col("genotyped").first().over("person") < 0.96).then("apoe_genotype"),
        pl.when(pl.col("tested") < 0.98).then(pl.col("^cvlt_.*$")).name.keep(),
        # Most of the unimpaired have come with a complaint.
        (pl.col("iqcode") + 0.3).clip(1, 5).round(2),
        id=pl.col("person") + 1,
        section=(pl.col("person") % len(TRACERS)).replace_strict(dict(enumerate(TRACERS))),
        pet_date=pl.when(pl.col("scanned") < 0.95).then(
            pl.col("date") + pl.duration(days=(60 * pl.col("delay")).cast(pl.Int64))
        ),
    )


def _export(visits: pl.DataFrame) -> pl.DataFrame:
    def day_first(name: str) -> pl.Expr:
        return pl.col(name).dt.strftime("%d/%m/%Y")

    stage = pl.col("diagnosis")
    complainer = pl.when(pl.col("iqcode") >= 3.3).then(pl.lit("Memory")).otherwise(pl.lit("Non-Memory"))
    columns = {
        "AIBL ID": pl.col("id"),
        "Collection": pl.col("visit") + 1,
        "Progress Summary.Date of NP assessment": day_first("date"),
        "Demographic.YearMonthOfBirth": pl.col("birth_date").dt.strftime("%Y%m"),
        "Demographic.Sex": pl.col("sex").str.to_titlecase(),
        "Demographic.ApoE genotype": pl.col("apoe_genotype").str.replace(r"(\d)/(\d)", "E$2/E$1").fill_null("NI"),
        "Demographic.Years of Education Exact": pl.col("education_years").cast(pl.Int64),
        "Neuropsych.Simple Classification": stage.replace({"unimpaired": "HC", "mci": "MCI", "dementia": "AD"}),
        "Neuropsych.Confirmed Classification": pl.when(stage == "unimpaired").then(
            complainer + " Complainer (Healthy control)"
        ),
        "Neuropsych.MMSE": pl.col("mmse").cast(pl.Int64),
        "Neuropsych.CDR score": pl.col("cdr_global"),
        "Neuropsych.CDR Sum of Boxes": pl.col("cdr_sum"),
        "Neuropsych.List A 1-5 RAW": pl.col("cvlt_immediate").cast(pl.Int64),
        "Neuropsych.List A 1-5 T score": pl.col("cvlt_immediate_t").cast(pl.Int64),
        "Neuropsych.List A T6 Retention (Z score)": pl.col("cvlt_short_delay_z"),
        "Neuropsych.List A Delayed Recall (Z score)": pl.col("cvlt_long_delay_z"),
        "IQCode.TotalScore": pl.col("iqcode"),
    }
    scan = {
        "Status": pl.col("amyloid_positive").replace_strict({True: "Positive", False: "Negative"}),
        "SUVR": (1.05 + pl.col("centiloid") / 120).round(3),
        "ScanDate": day_first("pet_date"),
    }
    for section in TRACERS:
        scanned = (pl.col("section") == section) & pl.col("pet_date").is_not_null()
        columns |= {f"Image.PET.Amyloid.{section}.{name}": pl.when(scanned).then(cell) for name, cell in scan.items()}
    return visits.select(**columns)


def _loni_tables(visits: pl.DataFrame) -> dict[str, pl.DataFrame]:
    def table(where: pl.Expr | bool = True, **columns: str | pl.Expr) -> pl.DataFrame:
        code = pl.when(_FIRST).then(pl.lit("bl")).otherwise(pl.format("m{}", MONTHS_APART * pl.col("visit")))
        return visits.filter(where).select(RID="id", SITEID=pl.col("person") % 2 + 1, VISCODE=code, **columns)

    date, genotype = pl.col("date").dt.strftime("%m/%d/%Y"), pl.col("apoe_genotype")
    tables = {
        "ptdemog": table(
            _FIRST,
            PTGENDER=pl.col("sex").replace_strict({"male": 1, "female": 2}),
            PTDOB=pl.col("birth_date").dt.strftime("/%Y"),
        ),
        "pdxconv": table(DXCURREN=pl.col("diagnosis").replace_strict({"unimpaired": 1, "mci": 2, "dementia": 3})),
        "apoeres": table(_FIRST, APGEN1=genotype.str.tail(1), APGEN2=genotype.str.head(1)),
        "mmse": table(EXAMDATE=date, MMSCORE=pl.col("mmse").cast(pl.Int64)),
        "cdr": table(EXAMDATE=date, CDGLOBAL="cdr_global"),
        "neurobat": table(EXAMDATE=date, LDELTOTAL=pl.col("logical_memory_delayed").cast(pl.Int64)),
        "labdata": table(RCT20=(pl.col("cholesterol_mmol_l") * 38.67).round(1)),
    }
    correction = pl.when(pl.col("person") % 5 == 0).then(pl.lit("measured, low-dose CT")).otherwise(pl.lit("measured"))
    for section, name in _LONI_FORMS.items():
        tables[name] = table(
            (pl.col("section") == section) & pl.col("pet_date").is_not_null(),
            PBCONDCT=pl.lit(1),
            EXAMDATE=pl.col("pet_date").dt.strftime("%m/%d/%Y"),
            PBMATTEN=correction,
            PBTRSNFR=pl.lit(1),
        )
    return tables
