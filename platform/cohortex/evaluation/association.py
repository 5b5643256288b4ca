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
    robust = not analysis.settings.as_published

    def record(
        term: str, found: stats.Coefficient | stats.JointTest, covariates: Mapping[str, pl.Series], **figures: object
    ) -> None:
        note = " ".join(filter(None, [measure.note, analysis.input_note(covariates)])) or None
        test = {"p": found.p, "ordinary_p": found.ordinary_p, "n": found.n, "reason": found.reason}
        ledger.effect(measure, FAMILY, covariates, term=term, note=note, **test, **figures)

    def coefficient(term: str, found: stats.Coefficient, covariates: Mapping[str, pl.Series]) -> None:
        figures = {"mean": found.value, "lower": found.lower, "upper": found.upper, "sd": found.se}
        record(term, found, covariates, scale="outcome", **figures)

    def test(term: str, found: stats.JointTest, covariates: Mapping[str, pl.Series]) -> None:
        record(term, found, covariates, scale="f", mean=found.statistic)

    models = {"crude": dict[str, pl.Series]()} | ({"adjusted": dict(adjustment)} if adjustment else {})
    for model, covariates in models.items():
        slope = stats.linear_association(outcome, score, covariates, robust=robust).slope
        coefficient(f"{model}_slope", slope, covariates)
        quartiles = stats.quartile_ancova(outcome, score, covariates, robust=robust)
        for number, difference in enumerate(quartiles.differences, start=2):
            coefficient(f"{model}_quartile_{number}", difference, covariates)
        coefficient(f"{model}_trend", quartiles.trend, covariates)
        test(f"{model}_quartiles", quartiles.test, covariates)

    for grouping, labels in analysis.interactions.items():
        interaction = stats.interaction(outcome, score, labels, adjustment, robust=robust)
        for label, slope in interaction.slopes.items():
            coefficient(f"slope[{grouping}={label}]", slope, adjustment)
        test(f"interaction[{grouping}]", interaction.test, adjustment)


def association_method(analysis: Analysis) -> str:
    adjusted = (
        f", crude and adjusted for {listed(analysis.association_covariates)}" if analysis.association_covariates else ""
    )
    interactions = f" Interactions with {listed(analysis.interactions)} were tested." if analysis.interactions else ""
    errors = "ordinary" if analysis.settings.as_published else "HC3"
    method = (
        f"Outcomes were regressed on the score by least squares{adjusted}, and compared between its quartiles by "
        f"analysis of covariance, with a test for trend.{interactions} Standard errors were {errors}."
    )
    return " ".join(filter(None, [method, analysis.input_note(analysis.association_covariates)]))
