"""Whether the model's own spread knows when the model is wrong (Azevedo et al., Figure 2)."""

import polars as pl

from cohortex import stats
from cohortex.evaluation.analysis import Analysis, Ledger, bins_for, estimates_curve
from cohortex.evaluation.results import Curve, Uncertainty
from cohortex.formatting import SMALLEST_COUNT


def assess_uncertainty(analysis: Analysis, sd: pl.Series, ledger: Ledger) -> None:
    score, truth = analysis.score, analysis.truth
    bins = [
        each for each in stats.uncertainty_by_score(score, sd, 2 * bins_for(len(score))) if each.sd.n >= SMALLEST_COUNT
    ]
    if not bins:
        return
    y, lower, upper = ([getattr(each.sd, part) for each in bins] for part in ("median", "q25", "q75"))
    found = Uncertainty(by_score=Curve(x=[each.score for each in bins], y=y, lower=lower, upper=upper))
    ledger.results.uncertainty = found
    if truth is None or ledger.results.roc is None:
        return

    output = analysis.output
    oriented, threshold = output.oriented(score), output.oriented(analysis.threshold)
    by_result = stats.uncertainty_by_result(truth, oriented, sd, threshold)
    for result, spread in by_result.groups.items():
        if (
            spread.n >= SMALLEST_COUNT
            and spread.q25 is not None
            and spread.median is not None
            and spread.q75 is not None
        ):
            found.by_result[result] = [spread.q25, spread.median, spread.q75]
            ledger.metric(
                f"median_sd_{result.lower()}",
                stats.Estimate(spread.median, None, None, spread.n),
                threshold=analysis.threshold,
            )
    test = by_result.test
    statistic = stats.Estimate(test.statistic, None, None, test.n, test.reason)
    ledger.metric("sd_kruskal_wallis", statistic, threshold=analysis.threshold, p=test.p)
    retained = stats.accuracy_by_certainty(truth, oriented, sd, threshold)
    found.accuracy = estimates_curve((step.share, step.accuracy) for step in retained)
    ledger.results.methods.append(
        "The model's SD was compared between true and false positives and negatives by the Kruskal-Wallis test."
    )

    if analysis.single_pass is not None:
        single_pass = output.oriented(analysis.single_pass)
        compared = stats.delong_paired(truth, oriented, single_pass)
        ledger.metric("single_pass_auc", stats.auc(truth, single_pass))
        ledger.metric("auc_gain_over_single_pass", compared.difference, p=compared.test.p)
        accuracy = stats.threshold_metrics(truth, single_pass, threshold)["accuracy"]
        ledger.metric("single_pass_accuracy", accuracy, threshold=analysis.threshold)
        if output.kind == "probability":
            probability = output.probability_of_case(analysis.single_pass)
            ledger.metric("single_pass_brier", stats.calibration(truth, probability).brier)
