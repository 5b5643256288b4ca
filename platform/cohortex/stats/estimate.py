"""The shapes that results share, and the way a calculation declines to give one."""

from dataclasses import dataclass
from typing import Self

from scipy.special import ndtri, stdtrit

TAILS = (0.025, 0.975)
Z_95 = float(ndtri(TAILS[1]))
SMALLEST_GROUP = 5
SMALLEST_SAMPLE = 20


class NotEstimableError(Exception):
    """The data cannot support a figure. Public functions catch this and return its message as the `reason`."""


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval.

    Attributes
    ----------
    value : float or None
        None when the data cannot support the figure.
    lower, upper : float or None
        None without a value, and where the data give a value but no measure of its uncertainty.
    n : int
        Rows used.
    reason : str or None
        Why `value` is None.
    """

    value: float | None
    lower: float | None
    upper: float | None
    n: int
    reason: str | None = None

    @classmethod
    def not_estimated(cls, n: int, reason: object) -> Self:
        """Return a result that holds a cause and no number."""
        return cls(None, None, None, n, str(reason))


@dataclass(frozen=True)
class HypothesisTest:
    """The result of a significance test.

    Attributes
    ----------
    statistic, p : float or None
        None when the test cannot be made.
    df : float or None
        Degrees of freedom (the numerator's, for an F test); None for a z test.
    n : int
        Rows used.
    reason : str or None
        Why `p` is None.
    """

    statistic: float | None
    p: float | None
    df: float | None
    n: int
    reason: str | None = None

    @classmethod
    def not_estimated(cls, n: int, reason: object) -> Self:
        """Return a result that holds a cause and no number."""
        return cls(None, None, None, n, str(reason))


def require_sample(n: int, parameters: int = 0) -> None:
    """Decline a model of this many parameters on too few rows."""
    needed = max(SMALLEST_SAMPLE, 2 * parameters)
    if n < needed:
        raise NotEstimableError(f"the sample is too small: at least {needed} complete rows are needed")


def t_95(df: float) -> float:
    """Return the half-width of a 95% t interval, in standard errors."""
    return float(stdtrit(df, TAILS[1]))


def proportion(count: int, total: int, *, n: int, if_empty: str) -> Estimate:
    """Return `count / total` with Wilson's score interval, which keeps its width at 0 and 1."""
    if total == 0:
        return Estimate.not_estimated(n, if_empty)
    return Estimate(count / total, *wilson_interval(count / total, total), n)


def wilson_interval(share: float, total: int) -> tuple[float, float]:
    """Return the ends of Wilson's score interval for a share of so many people."""
    shrinkage = 1 + Z_95**2 / total
    centre = (share + Z_95**2 / (2 * total)) / shrinkage
    half_width = Z_95 * (share * (1 - share) / total + (Z_95 / (2 * total)) ** 2) ** 0.5 / shrinkage
    return centre - half_width if share else 0.0, centre + half_width if share < 1 else 1.0
