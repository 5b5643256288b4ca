"""Cox's proportional hazards model with Efron's ties, and the test of its assumption."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import chdtrc, ndtr

from cohortex.stats.design import require_independent
from cohortex.stats.estimate import Z_95, HypothesisTest, NotEstimableError
from cohortex.stats.inputs import Bools, Floats
from cohortex.stats.least_squares import Coefficient
from cohortex.stats.timeline import Timeline, from_here_on

_MOST_STEPS = 50
_TOLERANCE = 1e-9
# A log hazard ratio for one SD that is less certain than this is bounded by nothing but rounding.
_LARGEST_SE = 5


@dataclass(frozen=True)
class CoxFit:
    """A Cox model of one cause.

    Attributes
    ----------
    coefficients : mapping of str to Coefficient
        The log hazard ratio for one unit of each term, with its model-based standard error. Empty with a `reason`.
    proportional_hazards : mapping of str to HypothesisTest
        For each term, the score test that its Schoenfeld residuals have no trend in Kaplan-Meier time, as R's
        `cox.zph` makes it. A small `p` says that the term's effect changes during follow-up.
    proportional_hazards_overall : HypothesisTest or None
        The same test of all the terms together.
    log_likelihood : float or None
        The partial log likelihood.
    n, events : int
        Rows used, and the events among them.
    reason : str or None
        Why there is no fit.
    """

    n: int
    events: int
    coefficients: Mapping[str, Coefficient] = field(default_factory=dict)
    proportional_hazards: Mapping[str, HypothesisTest] = field(default_factory=dict)
    proportional_hazards_overall: HypothesisTest | None = None
    log_likelihood: float | None = None
    reason: str | None = None

    @property
    def hazard_ratios(self) -> dict[str, Coefficient]:
        """The hazard ratio for one unit of each term. `se` is that of its logarithm."""
        ratios = {}
        for term, each in self.coefficients.items():
            with np.errstate(over="ignore"):
                value, lower, upper = np.exp(np.array([each.value, each.lower, each.upper])).tolist()
            ratios[term] = replace(each, value=value, lower=lower, upper=upper)
        return ratios


def fit_cox(times: Floats, is_event: Bools, terms: Mapping[str, Floats], fewest_events: int) -> CoxFit:
    """Fit a model to complete rows, or say why not."""
    n, events = len(times), int(is_event.sum())
    try:
        if events < fewest_events:
            raise NotEstimableError(f"too few events: fewer than {fewest_events}")
        if not terms:
            raise NotEstimableError("no predictor varies")
        require_independent(terms)
        design = np.array(list(terms.values()))
        spread = design.std(axis=1)
        design = (design - design.mean(axis=1, keepdims=True)) / spread[:, None]
        ties = Ties(Timeline(times, is_event.astype(np.float64), np.zeros(n)), is_event)
        estimates, best = _maximise(ties, design, list(terms))
    except NotEstimableError as cause:
        return CoxFit(n, events, reason=str(cause))

    errors = np.sqrt(np.diag(np.linalg.inv(best.information())))
    coefficients = {
        term: wald(float(estimate), float(se), n)
        for term, estimate, se in zip(terms, estimates / spread, errors / spread, strict=True)
    }
    *by_term, overall = _schoenfeld_tests(best)
    return CoxFit(n, events, coefficients, dict(zip(terms, by_term, strict=True)), overall, best.log_likelihood)


def wald(value: float, se: float, n: int) -> Coefficient:
    """Return an estimate with its normal interval and its z test against zero. Without an error there is neither."""
    if not se > 0:
        return Coefficient(value, None, None, n, se=se)
    return Coefficient(value, value - Z_95 * se, value + Z_95 * se, n, se=se, p=float(2 * ndtr(-abs(value) / se)))


class Ties:
    """The events of one cause in order of time, each with the share of its tied events that left before it."""

    def __init__(self, timeline: Timeline, is_event: Bools) -> None:
        self.timeline = timeline
        rows = np.flatnonzero(is_event)
        self.rows = rows[np.argsort(timeline.step[rows], kind="stable")]
        self.step, self.weight = timeline.step[self.rows], timeline.weight[self.rows]
        place_in_tie = np.arange(len(rows)) - np.searchsorted(self.step, self.step)
        self.share_gone = place_in_tie / np.bincount(self.step)[self.step]

    def by_step(self, values: Floats) -> Floats:
        """Add up a value of each event at each step."""
        totals = np.bincount(self.step, self.weight * values, minlength=len(self.timeline.times))
        return np.asarray(totals, dtype=np.float64)

    def over_risk_sets(self, values: Floats) -> Floats:
        """Add up a value of each part over those at risk of each event."""
        at_risk = from_here_on(self.timeline.by_step(values))
        return at_risk[self.step] - self.share_gone * self.by_step(values[self.rows])[self.step]

    def over_events(self, values: Floats) -> Floats:
        """Add up a value of each event over the events that each part was at risk of."""
        totals = np.cumsum(self.by_step(values))[self.timeline.step]
        totals[self.rows] -= self.by_step(self.share_gone * values)[self.step]
        return totals


class PartialLikelihood:
    """The likelihood at one set of coefficients. The design has a row for each term and a column for each part.

    Attributes
    ----------
    relative_hazard : array
        Of each part.
    total_hazard, expected : arrays
        For each event, the relative hazard of all who were at risk of it, and each term's mean weighted by that hazard.
    """

    def __init__(self, ties: Ties, design: Floats, coefficients: Floats) -> None:
        self.ties, self.design = ties, design
        linear = coefficients @ design
        self.relative_hazard = np.exp(linear)
        self.total_hazard = ties.over_risk_sets(self.relative_hazard)
        self.expected = np.empty((len(design), len(ties.rows)))
        for index, term in enumerate(design):
            self.expected[index] = ties.over_risk_sets(self.relative_hazard * term) / self.total_hazard
        self.log_likelihood = float(ties.weight @ (linear[ties.rows] - np.log(self.total_hazard)))

    def schoenfeld_residuals(self) -> Floats:
        """Return each term of whoever had each event, less what was expected."""
        return self.design[:, self.ties.rows] - self.expected

    def information(self, weights: Floats | float = 1) -> Floats:
        """Return the terms' covariance in each event's risk set, summed over the events with these weights."""
        exposure = self.relative_hazard * self.ties.over_events(weights / self.total_hazard)
        squares = (self.design * (self.ties.timeline.weight * exposure)) @ self.design.T
        return squares - (self.expected * (self.ties.weight * weights)) @ self.expected.T


def _maximise(ties: Ties, design: Floats, terms: list[str]) -> tuple[Floats, PartialLikelihood]:
    """Climb by Newton's method, halving any step that overshoots. Under separation the steps never shrink."""
    estimates = np.zeros(len(design))
    best = PartialLikelihood(ties, design, estimates)
    with np.errstate(all="ignore"):
        for _ in range(_MOST_STEPS):
            information = best.information()
            if not np.isfinite(information).all():
                break
            curvatures, directions = np.linalg.eigh(information)
            unbounded = np.abs(directions[:, 0]).argmax()
            if not curvatures[0] > _TOLERANCE:
                break
            covariance = (directions / curvatures) @ directions.T
            step = covariance @ best.schoenfeld_residuals().sum(axis=1)
            if np.abs(step).max() < _TOLERANCE:
                if np.diag(covariance).max() < _LARGEST_SE**2:
                    return estimates, best
                break
            least = best.log_likelihood - _TOLERANCE * abs(best.log_likelihood)
            trial = PartialLikelihood(ties, design, estimates + step)
            while not (least <= trial.log_likelihood < math.inf and np.isfinite(trial.expected).all()):
                step /= 2
                trial = PartialLikelihood(ties, design, estimates + step)
            estimates, best = estimates + step, trial
    raise NotEstimableError(
        f"separation: the events are all on one side of {terms[unbounded]}, so its hazard ratio has no bound"
    )


def _schoenfeld_tests(best: PartialLikelihood) -> list[HypothesisTest]:
    """Return the test of each term, and then that of all of them (Grambsch and Therneau, 1994)."""
    ties, terms = best.ties, len(best.design)
    n = ties.timeline.people
    hazard = ties.by_step(np.ones(len(ties.rows))) / ties.timeline.at_risk
    clock = -np.cumulative_prod(1 - hazard, include_initial=True, dtype=np.float64)[ties.step]
    clock -= clock.mean()

    trend = best.schoenfeld_residuals() @ clock
    shared = best.information(clock)
    variance = best.information(clock * clock) - shared @ np.linalg.solve(best.information(), shared)
    if not np.linalg.eigvalsh(variance)[0] > _TOLERANCE**2 + _TOLERANCE * np.trace(variance):
        return [HypothesisTest.not_estimated(n, "the events are at too few distinct times")] * (terms + 1)
    statistics = [*(trend**2 / np.diag(variance)), trend @ np.linalg.solve(variance, trend)]
    return [
        HypothesisTest(float(statistic), float(chdtrc(df, statistic)), df, n)
        for statistic, df in zip(statistics, [1] * terms + [terms], strict=True)
    ]
