"""Least-squares associations of an outcome with the score (Hua et al., Tables 2 and 3)."""

from collections.abc import Mapping

import polars as pl

from cohortex import stats
from cohortex.evaluation.analysis import Analysis, Ledger, Measure
from cohortex.formatting import listed

FAMILY = "least_squares"


def associate(analysis: Analysis, measure: Measure, ledger: Ledger) -> None:
    ledger.outcome(measure)
    outcome, score, adjustment = measure.values, analysis.score, analysis.association_covariates

    def coefficient(term: str, found: stats.Coefficient, covariates: Mapping[str, pl.Series]) -> None:
        columns = {"mean": found.value, "lower": found.lower, "upper": found.upper, "sd": found.se, "p": found.p}
        ledger.effect(
            measure, FAMILY, covariates, term=term, scale="outcome", n=found.n, reason=found.reason, **columns
        )

    def test(term: str, found: stats.HypothesisTest, covariates: Mapping[str, pl.Series]) -> None:
        columns = {"mean": found.statistic, "p": found.p, "n": found.n, "reason": found.reason}
        ledger.effect(measure, FAMILY, covariates, term=term, scale="f", **columns)

    models = {"crude": dict[str, pl.Series]()} | ({"adjusted": dict(adjustment)} if adjustment else {})
    for model, covariates in models.items():
        coefficient(f"{model}_slope", stats.linear_association(outcome, score, covariates).slope, covariates)
        quartiles = stats.quartile_ancova(outcome, score, covariates)
        for number, difference in enumerate(quartiles.differences, start=2):
            coefficient(f"{model}_quartile_{number}", difference, covariates)
        coefficient(f"{model}_trend", quartiles.trend, covariates)
        test(f"{model}_quartiles", quartiles.test, covariates)

    for grouping, labels in analysis.interactions.items():
        interaction = stats.interaction(outcome, score, labels, adjustment)
        for label, slope in interaction.slopes.items():
            coefficient(f"slope[{grouping}={label}]", slope, adjustment)
        test(f"interaction[{grouping}]", interaction.test, adjustment)


def association_method(analysis: Analysis) -> str:
    adjusted = (
        f", crude and adjusted for {listed(analysis.association_covariates)}" if analysis.association_covariates else ""
    )
    interactions = f" Interactions with {listed(analysis.interactions)} were tested." if analysis.interactions else ""
    return (
        f"Outcomes were regressed on the score by least squares{adjusted}, and compared between its quartiles by "
        f"analysis of covariance, with a test for trend.{interactions} P values are not corrected for multiplicity."
    )
