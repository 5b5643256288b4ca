"""Write invented people as an export in any header dialect, with an APOE file beside it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from cohortex_ukb.invented import Field, draw, fields

_SEVERAL_ANSWERS = (6138, 6150, 20107, 20110)


@dataclass(frozen=True)
class Dialect:
    file: str
    eid: str
    header: str
    """Takes the field, instance and array. Without the last two, `_i` and `_a` follow where the field has them."""
    labels: bool = False
    answers: tuple[str, str] | None = None
    """The frame and the joint of several answers in one cell."""
    separator: str = ","
    missing: str = ""
    quoting: Literal["always", "necessary"] = "necessary"


DIALECTS = {
    "rap": Dialect("participant.csv", "eid", "p{0}", labels=True, answers=("{}", "|")),
    "rap_codes": Dialect("participant.csv", "eid", "p{0}", answers=("{}", "|")),
    "dx": Dialect("participant.csv", "participant.eid", "participant.p{0}", answers=("[{}]", ",")),
    "ukbconv": Dialect("ukb40001.csv", "eid", "{0}-{1}.{2}", quoting="always"),
    "ukbconv_r": Dialect("ukb40001.tab", "f.eid", "f.{0}.{1}.{2}", separator="\t", missing="NA"),
    "stata": Dialect("ukb40001.csv", "n_eid", "n_{0}_{1}_{2}", missing="."),
    "r": Dialect("ukb40001.csv", "eid", "X{0}.{1}.{2}", missing="NA"),
    "ukbtools": Dialect("ukb40001.csv", "eid", "field_f{0}_{1}_{2}", labels=True, missing="NA"),
}


def simulate(folder: Path, people: int, seed: int, dialect: str) -> None:
    style = DIALECTS[dialect]
    drawn = draw(people, seed)
    export(drawn, fields(), style).write_csv(
        folder / style.file, separator=style.separator, null_value=style.missing, quote_style=style.quoting
    )
    genotype = pl.col("apoe_genotype").str
    drawn.filter(pl.col("lot_11") > 0.03).select(
        FID="eid",
        IID="eid",
        PAT=0,
        MAT=0,
        SEX=pl.when(pl.col("sex") == "male").then(1).otherwise(2),
        PHENOTYPE=-9,
        rs429358_C=genotype.count_matches("4"),
        rs7412_T=genotype.count_matches("2"),
    ).write_csv(folder / "apoe.raw", separator=" ")


def export(drawn: pl.DataFrame, exported: Iterable[Field], style: Dialect) -> pl.DataFrame:
    ordered = sorted(exported, key=lambda field: field.number)
    return drawn.select(pl.col("eid").alias(style.eid), *(cells for field in ordered for cells in _cells(field, style)))


def _cells(field: Field, style: Dialect) -> Iterator[pl.Expr]:
    arrays: dict[int | None, pl.Expr] = (
        dict(field.values.items()) if isinstance(field.values, dict) else {None: field.values}
    )
    if style.labels and field.labels:
        labels = {str(code): label for code, label in field.labels.items()}
        arrays = {array: value.cast(pl.String).replace(labels) for array, value in arrays.items()}
    if style.answers and field.number in _SEVERAL_ANSWERS:
        frame, joint = style.answers
        answers = pl.concat_str(arrays.values(), separator=joint, ignore_nulls=True)
        arrays = {None: pl.when(answers != "").then(pl.format(frame, answers))}
    for array, value in arrays.items():
        yield value.alias(column_name(style, field.number, field.instance, array))


def column_name(style: Dialect, number: int, instance: int | None, array: int | None) -> str:
    name = style.header.format(number, instance or 0, array or 0)
    if "{1}" in style.header:
        return name
    return name + "".join(f"_{mark}{at}" for mark, at in (("i", instance), ("a", array)) if at is not None)
