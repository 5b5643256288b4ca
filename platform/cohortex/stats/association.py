"""Linear associations between a score and an outcome: slopes, quartiles and interactions."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from cohortex.stats.design import categories, complete_with, expand, label, require_variation
from cohortex.stats.estimate import SMALLEST_GROUP, NotEstimableError, require_sample
from cohortex.stats.inputs import Covariates, column, numbers
from cohortex.stats.least_squares import Coefficient, JointTest, LeastSquares


@dataclass(frozen=True)
class Association:
    """The change in the outcome for one unit of score, and the model that it comes from."""

    slope: Coefficient
    n: int
    adjusted_r2: float | None = None
    coefficients: dict[str, Coefficient] = field(default_factory=dict)
    reason: str | None = None


@dataclass(frozen=True)
class QuartileAncova:
    """The outcome by quartile of the score. The tuples are empty when `reason` is set.

    Attributes
    ----------
    test : JointTest
        The F test that the quartiles do not differ.
    trend : Coefficient
        The change from one quartile to the next, with the quartile's number as a slope.
    cuts : tuple of float
        The three scores that divide the quartiles. A score equal to a cut belongs to the lower quartile.
    counts : tuple of int
        People in each quartile.
    adjusted_means : tuple of Coefficient
        The mean in each quartile at the sample's average covariates.
    differences : tuple of Coefficient
        Quartiles 2, 3 and 4 against the first.
    """

    test: JointTest
    trend: Coefficient
    n: int
    cuts: tuple[float, ...] = ()
    counts: tuple[int, ...] = ()
    adjusted_means: tuple[Coefficient, ...] = ()
    differences: tuple[Coefficient, ...] = ()
    reason: str | None = None


@dataclass(frozen=True)
class Interaction:
    """Whether the slope on the score depends on a grouping. The dicts are empty when `reason` is set.

    Attributes
    ----------
    test : JointTest
        The F test that all groups share one slope.
    slopes : dict of str to Coefficient
        The slope in each group, from the one joint model. Its `n` counts that group.
    differences : dict of str to Coefficient
        Each later group's slope minus that of the first, in sorted order.
    """

    test: JointTest
    n: int
    slopes: dict[str, Coefficient] = field(default_factory=dict)
    differences: dict[str, Coefficient] = field(default_factory=dict)
    reason: str | None = None


def linear_association(
    outcome: ArrayLike, score: ArrayLike, covariates: Covariates | None = None, *, robust: bool = True
) -> Association:
    """Regress the outcome on the score: the crude slope without covariates, the adjusted slope with them.

    Parameters
    ----------
    outcome, score : array-like
        Numbers.
    covariates : mapping of str to array-like, optional
        What to adjust for. A text column is a set of categories.
    robust : bool, default=True
        Use HC3 standard errors, which hold when the outcome's spread is unequal. If false, use the ordinary ones.
    """
    (values, scores), others = complete_with(covariates, numbers("outcome", outcome), numbers("score", score))
    n = len(values)
    try:
        require_sample(n)
        require_variation("score", scores)
        fit = LeastSquares(values, {"score": scores, **expand(others)}, robust=robust)
    except NotEstimableError as cause:
        return Association(Coefficient.not_estimated(n, cause), n, reason=str(cause))
    return Association(fit.coefficient("score"), n, fit.adjusted_r2, fit.coefficients())


def quartile_ancova(
    outcome: ArrayLike, score: ArrayLike, covariates: Covariates | None = None, *, robust: bool = True
) -> QuartileAncova:
    """Compare the outcome between quartiles of the score, and test for a linear trend across them.

    Parameters
    ----------
    outcome, score, covariates, robust
        As for `linear_association`.
    """
    (values, scores), others = complete_with(covariates, numbers("outcome", outcome), numbers("score", score))
    n = len(values)
    try:
        require_sample(n)
        cuts = np.quantile(scores, [0.25, 0.5, 0.75])
        quartile = np.searchsorted(cuts, scores, "left")
        counts = np.bincount(quartile, minlength=4)
        if counts.min() < SMALLEST_GROUP:
            raise NotEstimableError(f"tied scores leave a quartile with fewer than {SMALLEST_GROUP} people")
        adjustment = {name: each - each.mean() for name, each in expand(others).items()}
        indicators = {f"quartile {number + 1}": (quartile == number).astype(np.float64) for number in (1, 2, 3)}
        fit = LeastSquares(values, indicators | adjustment, robust=robust)
        trend = LeastSquares(values, {"quartile": quartile.astype(np.float64), **adjustment}, robust=robust)
    except NotEstimableError as cause:
        return QuartileAncova(
            JointTest.not_estimated(n, cause), Coefficient.not_estimated(n, cause), n, reason=str(cause)
        )
    return QuartileAncova(
        test=fit.joint_test(list(indicators)),
        trend=trend.coefficient("quartile"),
        n=n,
        cuts=tuple(cuts.tolist()),
        counts=tuple(counts.tolist()),
        adjusted_means=tuple(fit.combination({"intercept": 1, term: 1}) for term in ["intercept", *indicators]),
        differences=tuple(fit.coefficient(term) for term in indicators),
    )


def interaction(
    outcome: ArrayLike,
    score: ArrayLike,
    grouping: ArrayLike,
    covariates: Covariates | None = None,
    *,
    robust: bool = True,
) -> Interaction:
    """Test whether the slope on the score differs between groups, such as the sexes or age bands.

    Parameters
    ----------
    outcome, score, covariates, robust
        As for `linear_association`. The grouping may be among the covariates; it is adjusted for once.
    grouping : array-like
        Each distinct value, number or text, is a group.
    """
    (values, scores, groups), others = complete_with(
        covariates, numbers("outcome", outcome), numbers("score", score), column("grouping", grouping)
    )
    n = len(values)
    try:
        require_sample(n)
        require_variation("score", scores)
        members = {label(level): groups == level for level in categories("the grouping", groups).tolist()}
        if len(members) < 2:
            raise NotEstimableError("everyone is in one group")
        if min(rows.sum() for rows in members.values()) < SMALLEST_GROUP:
            raise NotEstimableError(f"a group has fewer than {SMALLEST_GROUP} people")
        first, *later = members
        not_absorbed = {
            name: each
            for name, each in others.items()
            if any(len(np.unique(each[rows])) > 1 for rows in members.values())
        }
        levels = {f"group[{name}]": members[name].astype(np.float64) for name in later}
        products = {f"score x group[{name}]": scores * members[name] for name in later}
        fit = LeastSquares(values, {"score": scores} | levels | products | expand(not_absorbed), robust=robust)
    except NotEstimableError as cause:
        return Interaction(JointTest.not_estimated(n, cause), n, reason=str(cause))
    extra_slope = dict(zip(later, products, strict=True))
    slopes = {name: fit.combination({"score": 1, term: 1}) for name, term in ({first: "score"} | extra_slope).items()}
    return Interaction(
        test=fit.joint_test(list(products)),
        n=n,
        slopes={name: replace(slope, n=int(members[name].sum())) for name, slope in slopes.items()},
        differences={name: fit.coefficient(term) for name, term in extra_slope.items()},
    )
