"""The settings and rows that the Bayesian analyses share."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from cohortex import Effect, PriorSettings
from cohortex_analyses.outcomes.battery import Adjustment, ChosenOutcome, OutcomeAnalysis, joined

if TYPE_CHECKING:
    from cohortex import stats

_PUBLISHED_PRIORS: PriorSettings = {
    **dict.fromkeys(("intercept", "slope", "sigma"), "cauchy(0, 10)"),
    "standardised": False,
}


class BayesianAnalysis(OutcomeAnalysis):
    """An analysis that draws from a posterior for each outcome."""

    priors: PriorSettings = {}
    """Such as `{ slope = "cauchy(0, 2.5)" }`."""
    draws: Annotated[int, Field(ge=1000, le=100_000)] = 4000
    """From each posterior."""

    def priors_with(self, own: PriorSettings) -> "stats.Priors":
        """Return the evaluation's priors, with an outcome's own laid over them."""
        from cohortex import stats

        is_published = self.as_published and "priors" not in self.model_fields_set
        return stats.Priors.parse((_PUBLISHED_PRIORS if is_published else self.priors) | own)


def effect_rows(
    outcome: ChosenOutcome,
    family: str,
    fit: "stats.GroupComparison | stats.PiecewiseFit",
    adjustment: Adjustment,
    *,
    counts: Sequence[str] = (),
    question: str | None = None,
) -> Iterator[Effect]:
    """Give a row for each term of a fit."""
    common: dict[str, Any] = {
        "covariates": adjustment.names,
        "note": joined(outcome.note, *fit.notes, adjustment.note) or None,
        "predictive_p": min((check.p for check in fit.checks), default=None),
        "people": outcome.people.having(outcome.name, *adjustment.names),
    }
    for effect in fit.effects:
        yield Effect(outcome.name, family, **vars(effect), **common, counts=counts, question=question)
