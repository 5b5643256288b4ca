"""Whether site predicts the reference, in which case a score can look good by telling sites apart."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import polars as pl

from cohortex import FEWEST_PEOPLE, Caution, Evaluated, Method, Metric, Row, plain, stats
from cohortex_analyses.reference import has_both_classes, is_condition, oriented_score

_SHUFFLES = 200
# Site must do at least this well: as an AUC for a condition, and as a share of the variance of a number.
_LEAST_AUC = 0.65
_LEAST_VARIANCE = 0.1
_CAUTION = Caution("Site predicts the reference, so the score may partly tell sites apart.")


def rows(everyone: Evaluated) -> Iterator[Row]:
    """Give `auc_within_site`, and a caution for the headline where site predicts the reference."""
    site = next((name for name in everyone.variables if plain(name) == "site"), None)
    if site is None:
        return
    people = everyone.having("truth", site)
    if people[site].n_unique() < 2:
        return
    sites = pl.DataFrame({"site": people[site], "truth": people.truth})
    if not is_condition(people):
        if _variance_beyond_chance(sites, people.seed) >= _LEAST_VARIANCE:
            yield _CAUTION
    elif has_both_classes(people):
        yield _auc_within_site(people, site)
        yield Method("The AUC within sites compares only pairs of a case and a control from one site.")
        share_of_cases = sites.select(pl.col("truth").mean().over("site")).to_series()
        by_site_alone = stats.auc(people.truth, share_of_cases).value or 0
        if by_site_alone >= _LEAST_AUC and _variance_beyond_chance(sites, people.seed):
            yield _CAUTION


def _auc_within_site(people: Evaluated, site: str) -> Metric:
    truth = pl.col("truth")
    mixed = people.where((truth.any() & ~truth.all()).over(site))
    if not has_both_classes(mixed):
        reason = f"fewer than {FEWEST_PEOPLE} cases or controls at sites that have both"
        return Metric("auc_within_site", stats.Estimate.not_estimated(len(people), reason), people=people)
    within = stats.auc_within_site(mixed.truth, oriented_score(mixed), mixed[site])
    return Metric("auc_within_site", within, people=mixed)


def _variance_beyond_chance(people: pl.DataFrame, seed: int) -> float:
    """Return the share of the reference's variance that sites explain over chance, or 0 if chance could explain it.

    Many small sites seem to predict anything, so chance is measured by dealing the people out to the sites afresh.
    """
    people = people.sort("site", "truth")
    sites, truth = people["site"].rle_id().to_numpy(), people["truth"].cast(pl.Float64).to_numpy()
    if not np.ptp(truth):
        return 0
    centred, sizes, rng = truth - truth.mean(), np.bincount(sites), np.random.default_rng(seed)
    orders = chain([centred], (rng.permutation(centred) for _ in range(_SHUFFLES)))
    found, *by_chance = (np.sum(np.bincount(sites, values) ** 2 / sizes) / (centred @ centred) for values in orders)
    return float(found - np.mean(by_chance)) if found > np.quantile(by_chance, 0.99) else 0
