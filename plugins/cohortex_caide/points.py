"""The points and risks of Kivipelto et al., Lancet Neurology 2006;5:735-41."""

from dataclasses import dataclass

import polars as pl

DEVELOPED_AT_AGES = (39, 64)
OUTSIDE_AGES = "age_outside_{}_to_{}".format(*DEVELOPED_AT_AGES)
"""The flag of a score at any other age."""
_INACTIVE_BMI = 24


@dataclass(frozen=True)
class Table:
    """One of the two models.

    Parameters
    ----------
    age : (int, int)
        From 47 to 53, and over 53.
    education : (int, int)
        Up to 6 years, and from 7 to 9.
    risks : dict
        The risk of dementia within 20 years, from each number of points upwards.
    """

    age: tuple[int, int]
    education: tuple[int, int]
    cholesterol: int
    apoe4: int
    risks: dict[int, float]

    def items(self) -> dict[str, pl.Expr]:
        """Return the points for each item, which are null where it was not measured."""
        # The bands are written for completed years.
        age, schooling = _measured("age").floor(), _measured("education_years").floor()
        items = {
            "age": age.is_between(47, 53) * self.age[0] + (age > 53) * self.age[1],
            "education": (schooling <= 6) * self.education[0] + schooling.is_between(7, 9) * self.education[1],
            "sex": pl.col("sex") == "male",
            "systolic": (_measured("systolic_mmhg") > 140) * 2,
            "bmi": (_measured("bmi") > 30) * 2,
            "cholesterol": (_measured("cholesterol_mmol_l") > 6.5) * self.cholesterol,
            "inactivity": pl.col("physically_inactive"),
        }
        items |= {"apoe4": pl.col("apoe4_carrier") * self.apoe4} if self.apoe4 else {}
        return {item: points.cast(pl.Float64) for item, points in items.items()}

    def risk(self, points: pl.Expr) -> pl.Expr:
        return pl.coalesce(pl.when(points >= least).then(risk) for least, risk in reversed(self.risks.items()))


MODELS = {
    1: Table((3, 4), (3, 2), cholesterol=2, apoe4=0, risks={0: 0.010, 6: 0.019, 8: 0.042, 10: 0.074, 12: 0.164}),
    2: Table((3, 5), (4, 3), cholesterol=1, apoe4=2, risks={0: 0.003, 6: 0.017, 9: 0.046, 11: 0.044, 13: 0.163}),
}


def inactivity_from_bmi() -> pl.Expr:
    """Hua et al.'s stand-in. Unlike the items, it includes its boundary."""
    return (_measured("bmi") >= _INACTIVE_BMI).cast(pl.Float64)


def _measured(name: str) -> pl.Expr:
    """86.7 kg at 170 cm is a BMI of exactly 30, which arithmetic in floats would carry over the boundary."""
    return pl.col(name).cast(pl.Float64).round(6)
