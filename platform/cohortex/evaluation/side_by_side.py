"""How two scores agree in the people who have both."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import spearmanr
from statsmodels.stats.inter_rater import cohens_kappa

from cohortex import stats
from cohortex.evaluation.of_cohort import ScoredCohort
from cohortex.formatting import SMALLEST_COUNT
from cohortex.scoring.rows import KEYS
from cohortex.scoring.sample import Sample
from cohortex.scoring.scorer import output_of, reference_of

_FEWEST = 20


def compare(first: ScoredCohort, second: ScoredCohort) -> Iterator[dict[str, Any]]:
    """Give rows of `comparisons`, from each person's first visit with both scores, by models that never saw them."""
    cohort = first.cohort
    unseen = pl.col("role").is_in(["held_out", "external"]) & pl.col("score").is_not_null()
    ours, theirs = (
        each.scores.filter(unseen).select(*KEYS, pl.col("score").alias(name))
        for each, name in ((first, "first"), (second, "second"))
    )
    references = {
        each.formula: (each, scored)
        for scored in (first, second)
        if (each := reference_of(scored.scorer, cohort.measured))
    }
    names = [name for reference, _ in references.values() for name in reference.variables]
    visits = cohort.select(names).collect().join(ours, on=KEYS).join(theirs, on=KEYS)
    people = visits.filter(Sample().is_chosen_among(pl.lit(True)))
    if people.height < _FEWEST or min(people["first"].n_unique(), people["second"].n_unique()) < 2:
        return

    rho, p = spearmanr(people["first"], people["second"])
    # Bonett and Wright's standard error, on Fisher's scale.
    reach = 1.959964 * np.sqrt((1 + rho**2 / 2) / (people.height - 3))
    lower, upper = np.tanh(np.arctanh(np.clip(rho, -1 + 1e-12, 1 - 1e-12)) + np.array([-reach, reach]))
    yield {"metric": "spearman", "value": rho, "lower": lower, "upper": upper, "p": p, "n": people.height}

    sides = [
        output_of(each.scorer).is_positive(people[name], each.scorer.threshold).to_numpy()
        for each, name in ((first, "first"), (second, "second"))
    ]
    if all(SMALLEST_COUNT <= side.sum() <= len(side) - SMALLEST_COUNT for side in sides):
        kappa = cohens_kappa(np.bincount(2 * sides[0] + sides[1], minlength=4).reshape(2, 2))
        yield {
            "metric": "kappa",
            "value": kappa.kappa,
            "lower": kappa.kappa_low,
            "upper": kappa.kappa_upp,
            "n": people.height,
        }

    for reference, scored in references.values():
        judged = people.with_columns(truth=scored.truth(reference, visits)).drop_nulls("truth")
        truth = judged["truth"]
        if truth.dtype == pl.Boolean and SMALLEST_COUNT <= truth.sum() <= len(truth) - SMALLEST_COUNT:
            compared = stats.delong_paired(truth, judged["first"], judged["second"])
            for metric, score in (("auc", "first"), ("other_auc", "second")):
                yield {"reference": reference.label, "metric": metric, **vars(stats.auc(truth, judged[score]))}
            yield {
                "reference": reference.label,
                "metric": "auc_difference",
                **vars(compared.difference),
                "p": compared.test.p,
            }
