"""Norms that turn a raw RAVLT score into a z-score."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self, get_args

import polars as pl

from cohortex.dictionary import Variable
from cohortex.errors import SourceError
from cohortex.tables.files import one_table
from cohortex.tables.reader import Reader

Measure = Literal["immediate", "short_delay", "long_delay"]
MEASURES: tuple[Measure, ...] = get_args(Measure)
BUILT_IN_NORMS = ("mayo_extended", "mayo", "age_bands")
DEFAULT_NORMS = "mayo_extended"
FIRST_DEFAULT_NORMS = "age_bands"
"""The default of release 0.1.0, under which its stores and bundles were made."""


@dataclass(frozen=True)
class Band:
    """The mean and SD from one age to another, in completed years."""

    measure: str
    age_from: float
    age_to: float
    mean: float
    sd: float
    sex: str | None = None


@dataclass(frozen=True)
class Regression:
    """A raw score becomes a scaled score, which is compared with the one expected for age, sex and education."""

    scaled_scores: Mapping[int, int]
    """By the least raw score that earns each."""
    coefficients: tuple[float, float, float, float, float]
    """A constant, age, age squared, male, and years of education."""
    residual_sd: float
    ages: tuple[int, int] = (30, 91)

    def z(self, raw: pl.Expr, age: pl.Expr, sex: pl.Expr, education: pl.Expr) -> pl.Expr:
        """Return the z-score, or null for someone whom the regression does not cover."""
        is_male = (sex == "male").cast(float)
        return pl.when(age.floor().is_between(*self.ages)).then(self._z(raw, age, is_male, education))

    def _z(self, raw: pl.Expr, age: pl.Expr, is_male: pl.Expr, education: pl.Expr) -> pl.Expr:
        steps = sorted(self.scaled_scores.items(), reverse=True)
        scaled = pl.coalesce(pl.when(raw >= least).then(score) for least, score in steps)
        constant, linear, square, male, schooling = self.coefficients
        expected = constant + linear * age + square * age**2 + male * is_male + schooling * education
        return (scaled - expected) / self.residual_sd


@dataclass(frozen=True)
class ExtendedRegression(Regression):
    """The same regression for everyone from `youngest` on, whether or not their sex and education are known.

    Someone outside its ages is compared with people of the nearest age, and someone of unknown sex with the mean of
    women and men.
    """

    youngest: int = 16
    usual_education: int = 14
    """The years to compare with where a person's own are unknown: midway between high school and a first degree."""

    def z(self, raw: pl.Expr, age: pl.Expr, sex: pl.Expr, education: pl.Expr) -> pl.Expr:
        """Return the z-score, or null for a child or someone of unknown age."""
        first, last = self.ages
        nearest_age = age.clip(first, last + 1)
        is_male = (sex == "male").cast(float).fill_null(0.5)
        z = self._z(raw, nearest_age, is_male, education.fill_null(self.usual_education))
        return pl.when(age >= self.youngest).then(z)


# Attributed to Schmidt (1996), and not checked against the book. A band, then each measure's mean and SD.
_AGE_BANDS = (
    ((16, 19), (53.9, 6.7), (11.4, 2.4), (11.7, 2.2)),
    ((20, 29), (56.1, 7.3), (11.5, 2.3), (11.3, 2.5)),
    ((30, 39), (53.6, 8.3), (11.2, 2.7), (11.1, 2.8)),
    ((40, 49), (51.1, 8.6), (10.4, 2.6), (10.2, 2.8)),
    ((50, 59), (47.6, 8.1), (9.9, 2.8), (9.9, 3.2)),
    ((60, 69), (43.4, 7.7), (9.3, 2.9), (8.8, 3.0)),
    ((70, 79), (37.1, 7.5), (8.1, 3.0), (7.0, 2.4)),
    ((80, 120), (37.1, 7.5), (7.7, 3.4), (7.0, 2.4)),
)
# Stricker et al. 2021, J Int Neuropsychol Soc 27:211.
_MAYO = {
    "immediate": Regression(
        {
            raw: scaled
            for scaled, raw in enumerate(
                (0, 15, 18, 21, 24, 26, 28, 31, 34, 37, 41, 44, 48, 51, 55, 58, 62, 64, 66, 68, 69)
            )
        },
        (10.2048820335, 0.0696731708, -0.001441012, -2.0691847063, 0.2076286782),
        2.3569807,
    ),
    "short_delay": Regression(
        {0: 2, 1: 4, 3: 5, 4: 6, 5: 7, 6: 8, 7: 9, 8: 10, 9: 11, 11: 12, 12: 13, 13: 14, 14: 15, 15: 17},
        (11.7981182251, 0.0154689603, -0.000851734, -1.6396477808, 0.1436500033),
        2.5404381,
    ),
    "long_delay": Regression(
        {0: 3, 1: 4, 2: 5, 3: 6, 4: 7, 5: 8, 7: 9, 8: 10, 9: 11, 10: 12, 12: 13, 13: 14, 14: 15, 15: 17},
        (12.4118437425, -0.0016432817, -0.0007027918, -1.8612455591, 0.1380628944),
        2.5299505,
    ),
}


@dataclass(frozen=True)
class RecallNorms:
    """Age-band norms, regression norms, or the user's own table of bands."""

    name: str
    bands: tuple[Band, ...] = ()
    regressions: Mapping[str, Regression] = field(default_factory=dict)

    @classmethod
    def named(cls, name: str) -> Self:
        """Return the built-in norms `mayo_extended`, `mayo` or `age_bands`."""
        if name == "mayo_extended":
            return cls(name, regressions={measure: ExtendedRegression(**vars(each)) for measure, each in _MAYO.items()})
        if name == "mayo":
            return cls(name, regressions=_MAYO)
        if name != "age_bands":
            choices = ", ".join(BUILT_IN_NORMS)
            raise SourceError(f"There are no norms called '{name}'. Use {choices}, or the name of a table.")
        bands = (
            Band(measure, *ages, *norm)
            for ages, *norms in _AGE_BANDS
            for measure, norm in zip(MEASURES, norms, strict=True)
        )
        return cls(name, tuple(bands))

    @classmethod
    def from_table(cls, path: Path) -> Self:
        """Read a table with the columns `measure`, `age_from`, `age_to`, `mean`, `sd` and, if it matters, `sex`."""
        table = Reader(path.parent).open(one_table(path), "measure")
        columns = [
            Variable(
                "measure",
                "",
                kind="category",
                categories=MEASURES,
                spellings={name.replace("_", " "): name for name in MEASURES},
            ),
            *(Variable(name, "", (0, 120)) for name in ("age_from", "age_to", "mean")),
            Variable("sd", "", (0.01, 50)),
        ]
        records = table.records({column: column.name for column in columns} | table.available({"sex": "sex"}))
        rows = records.frame.drop("file")
        if rows.is_empty():
            raise SourceError(f"{path.name} has no bands of norms.")
        is_wrong = pl.any_horizontal(pl.exclude("sex").is_null(), pl.col("age_from") > pl.col("age_to"))
        if wrong := [*records.findings["row"], *rows.filter(is_wrong)["row"]]:
            raise SourceError(
                f"Row {min(wrong)} of {path.name} is not a band of norms. Measures: {', '.join(MEASURES)}."
            )
        bands = tuple(Band(**row) for row in rows.drop("row").to_dicts())
        for index, band in enumerate(bands):
            alike = [
                other
                for other in bands[:index]
                if other.measure == band.measure and {other.sex, band.sex} != {"female", "male"}
            ]
            if any(other.age_from <= band.age_to and band.age_from <= other.age_to for other in alike):
                raise SourceError(f"Row {rows['row'][index]} of {path.name} overlaps an earlier band. Both ends count.")
        return cls(path.name, bands)

    def z(self, measure: Measure, raw: pl.Expr, age: pl.Expr, sex: pl.Expr, education: pl.Expr) -> pl.Expr:
        """Return the z-score, or null for someone whom the norms do not cover."""
        if regression := self.regressions.get(measure):
            return regression.z(raw, age, sex, education)
        years = age.floor()
        in_band = [
            pl.when(years.is_between(band.age_from, band.age_to), sex == band.sex if band.sex else True).then(
                (raw - band.mean) / band.sd
            )
            for band in self.bands
            if band.measure == measure
        ]
        return pl.coalesce(*in_band, pl.lit(None, pl.Float64))
