"""Prior distributions, and the set of them that a model uses."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from math import isfinite
from typing import Any, Self

import numpy as np

from cohortex.stats.inputs import Floats, StatsInputError

ARGUMENTS = {
    "normal": ("location", "scale"),
    "cauchy": ("location", "scale"),
    "student_t": ("df", "location", "scale"),
    "gamma": ("shape", "rate"),
    "flat": (),
}
_FORMS = ", ".join(f"{name}({', '.join(arguments)})" for name, arguments in ARGUMENTS.items())


@dataclass(frozen=True)
class Prior:
    """A distribution for one kind of parameter, written as in Stan. It is cut off where the parameter cannot go.

    Parameters
    ----------
    distribution : {"normal", "cauchy", "student_t", "gamma", "flat"}
    arguments : tuple of float
        Location and scale; `student_t` takes its degrees of freedom first, and `gamma` a shape and a rate.
    """

    distribution: str
    arguments: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        names = ARGUMENTS.get(self.distribution)
        if names is None or len(names) != len(self.arguments):
            raise StatsInputError(f"'{self}' is not a prior. Write one of: {_FORMS}.")
        for name, value in zip(names, self.arguments, strict=True):
            if not isfinite(value) or (name != "location" and value <= 0):
                raise StatsInputError(f"The prior '{self}' cannot have a {name} of {value:g}.")

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a prior from text such as "cauchy(0, 2.5)"."""
        unreadable = StatsInputError(f"{text!r} is not a prior. Write one of: {_FORMS}.")
        match = re.fullmatch(r"\s*(\w+)\s*(?:\(\s*(.*?)\s*\))?\s*", text.lower())
        if match is None:
            raise unreadable
        try:
            arguments = tuple(map(float, match[2].split(","))) if match[2] else ()
        except ValueError:
            raise unreadable from None
        return cls(match[1], arguments)

    def __str__(self) -> str:
        return f"{self.distribution}({', '.join(f'{value:.15g}' for value in self.arguments)})"

    def log_density(self, values: Floats) -> Floats:
        """Return the log density, up to a constant."""
        match self.distribution, self.arguments:
            case "normal", (location, scale):
                return -0.5 * ((values - location) / scale) ** 2
            case "cauchy", (location, scale):
                return -np.log1p(((values - location) / scale) ** 2)
            case "student_t", (df, location, scale):
                return -(df + 1) / 2 * np.log1p(((values - location) / scale) ** 2 / df)
            case "gamma", (shape, rate):
                return (shape - 1) * np.log(values) - rate * values
            case _:
                return np.zeros_like(values)


_WEAK = Prior("student_t", (3, 0, 2.5))
_SLOPE = Prior("normal", (0, 2.5))
_SKEW = Prior("normal", (0, 4))
_TAIL_WEIGHT = Prior("gamma", (2, 0.1))


@dataclass(frozen=True)
class Priors:
    """The priors of a model.

    Parameters
    ----------
    intercept : Prior, default="student_t(3, 0, 2.5)"
        Also for each threshold of an ordered outcome.
    slope : Prior, default="normal(0, 2.5)"
        For the group effect, the slopes on the score, and each covariate.
    sigma : Prior, default="student_t(3, 0, 2.5)"
        For each residual scale.
    alpha : Prior, default="normal(0, 4)"
        For the shape of the skew normal.
    nu : Prior, default="gamma(2, 0.1)"
        For the degrees of freedom of Student's t, which are above 1.
    standardised : bool, default=True
        If true, the priors apply with a continuous outcome, the score and the covariates z-scored; the group stays
        0 or 1, and a two-valued covariate is only centred. If false, they apply to the columns as they are given.
    """

    intercept: Prior = _WEAK
    slope: Prior = _SLOPE
    sigma: Prior = _WEAK
    alpha: Prior = _SKEW
    nu: Prior = _TAIL_WEIGHT
    standardised: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.standardised, bool):
            raise StatsInputError(f"standardised must be true or false, not {self.standardised!r}.")
        for name in ("intercept", "slope", "sigma", "alpha", "nu"):
            prior = getattr(self, name)
            if not isinstance(prior, Prior):
                raise StatsInputError(f"{name} must be a Prior, not {prior!r}. Priors.parse reads them from text.")
            if prior.distribution == "gamma" and name not in ("sigma", "nu"):
                raise StatsInputError(f"{name} can be negative, so it cannot have a gamma prior.")
            if prior.distribution == "flat" and name in ("alpha", "nu"):
                raise StatsInputError(f"A flat prior on {name} leaves no proper posterior.")

    @classmethod
    def parse(cls, settings: Mapping[str, object]) -> Self:
        """Read priors from a table of settings such as `{"slope": "cauchy(0, 2.5)", "standardised": False}`."""
        known = [each.name for each in fields(cls)]
        parsed: dict[str, Any] = {}
        for name, value in settings.items():
            if name not in known:
                raise StatsInputError(f"There is no prior setting {name!r}. Choose from: {', '.join(known)}.")
            parsed[name] = Prior.parse(value) if isinstance(value, str) and name != "standardised" else value
        return cls(**parsed)
