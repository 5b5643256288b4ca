"""Whether site predicts the reference, in which case a score can look good by telling sites apart."""

import numpy as np
import polars as pl

from cohortex import stats
from cohortex.evaluation.analysis import Analysis, Ledger
from cohortex.evaluation.discrimination import has_both_classes
from cohortex.formatting import SMALLEST_COUNT, interval

_SHUFFLES = 200
# Site must do at least this well: as an AUC for a condition, and as a share of the variance of a number.
_LEAST_AUC = 0.65
_LEAST_VARIANCE = 0.1


def assess_sites(analysis: Analysis, truth: pl.Series, ledger: Ledger) -> None:
    """Give `auc_within_site`, and a caution for the headline where site predicts the reference."""
    if analysis.site is None:
        return
    oriented = analysis.output.oriented(analysis.score)
    people = pl.DataFrame({"truth": truth, "score": oriented, "site": analysis.site}).drop_nulls()
    if people["site"].n_unique() < 2:
        return
    if truth.dtype != pl.Boolean:
        _of_number(people, ledger, analysis.seed)
    elif has_both_classes(people["truth"]):
        _of_condition(people, ledger, analysis.seed)


def _of_condition(people: pl.DataFrame, ledger: Ledger, seed: int) -> None:
    truth = pl.col("truth")
    mixed = people.filter((truth.any() & ~truth.all()).over("site"))
    if has_both_classes(mixed["truth"]):
        within = stats.auc_within_site(*mixed["truth", "score", "site"])
        finding = f"Within sites the AUC was {interval(vars(within))}."
    else:
        reason = f"fewer than {SMALLEST_COUNT} cases or controls at sites that have both"
        within = stats.Estimate.not_estimated(people.height, reason)
        finding = "Too few cases and controls share a site to judge it within sites."
    ledger.metric("auc_within_site", within)
    ledger.results.methods.append("The AUC within sites compares only pairs of a case and a control from one site.")

    of_site = stats.auc(people["truth"], people.select(truth.mean().over("site")).to_series()).value or 0
    if of_site >= _LEAST_AUC and _variance_beyond_chance(people, seed):
        ledger.results.cautions.append(
            f"Site predicts the reference (AUC {of_site:.2f} by site alone), so the score may partly tell sites apart. "
            + finding
        )


def _of_number(people: pl.DataFrame, ledger: Ledger, seed: int) -> None:
    if (share := _variance_beyond_chance(people, seed)) >= _LEAST_VARIANCE:
        ledger.results.cautions.append(
            f"Site predicts the reference ({share:.0%} of its variance), so the score may partly tell sites apart."
        )


def _variance_beyond_chance(people: pl.DataFrame, seed: int) -> float:
    """Return the share of the reference's variance that sites explain over chance, or 0 if chance could explain it.

    Many small sites seem to predict anything, so chance is measured by dealing the people out to the sites afresh.
    """
    people = people.sort("site", "truth")
    sites, truth = people["site"].rle_id().to_numpy(), people["truth"].cast(pl.Float64).to_numpy()
    if not np.ptp(truth):
        return 0
    centred, sizes, rng = truth - truth.mean(), np.bincount(sites), np.random.default_rng(seed)
    dealt = (rng.permutation(centred) if deal else centred for deal in range(1 + _SHUFFLES))
    found, *by_chance = (np.sum(np.bincount(sites, values) ** 2 / sizes) / (centred @ centred) for values in dealt)
    return float(found - np.mean(by_chance)) if found > np.quantile(by_chance, 0.99) else 0
