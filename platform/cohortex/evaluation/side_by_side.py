"""How two scores agree, in the people whom both models' primary evaluations are about."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import spearmanr

from cohortex import stats
from cohortex.evaluation.discrimination import has_both_classes
from cohortex.evaluation.of_cohort import ScoredCohort
from cohortex.scoring.evaluation import Evaluation
from cohortex.scoring.rows import KEYS
from cohortex.scoring.sample import Reference, Sample
from cohortex.stats.estimate import Z_95

_FEWEST = 20


@dataclass(frozen=True)
class Compared:
    """One side of a comparison: a model's scores in a cohort, and its primary evaluation there."""

    scored: ScoredCohort
    primary: Evaluation

    @property
    def reference(self) -> Reference | None:
        return self.scored.reference(self.primary)

    @property
    def takes_last_visit(self) -> bool:
        return self.primary.sample is not None and self.primary.sample.visit == "last"

    def visits(self, side: str) -> pl.DataFrame:
        """Return the visits in its sample, with the score turned so that higher is worse."""
        output, score = self.scored.output(self.primary), pl.col("score")
        return self.scored.usable_visits(self.primary).select(
            *KEYS,
            "visit_number",
            output.oriented(score).alias(side),
            output.is_positive(score, self.primary.thresholds[0]).alias(f"{side}_is_positive"),
            pl.col("truth").alias(f"{side}_truth"),
        )


def compare(first: Compared, second: Compared) -> Iterator[dict[str, Any]]:
    """Give rows of `comparisons`, from one visit a person that lies in both samples and that neither model saw."""
    visits = first.visits("first").join(second.visits("second"), on=[*KEYS, "visit_number"])
    one_visit = Sample(visit="last" if first.takes_last_visit and second.takes_last_visit else "first")
    people = visits.filter(one_visit.is_chosen_among(pl.lit(True)))
    if people.height < _FEWEST or min(people["first"].n_unique(), people["second"].n_unique()) < 2:
        return

    rho, p = spearmanr(people["first"], people["second"])
    # Bonett and Wright's standard error, on Fisher's scale.
    reach = Z_95 * np.sqrt((1 + rho**2 / 2) / (people.height - 3))
    lower, upper = np.tanh(np.arctanh(np.clip(rho, -1 + 1e-12, 1 - 1e-12)) + np.array([-reach, reach]))
    yield {"metric": "spearman", "value": rho, "lower": lower, "upper": upper, "p": p, "n": people.height}
    yield {"metric": "kappa", **vars(stats.kappa(people["first_is_positive"], people["second_is_positive"]))}

    references = {
        each.reference.formula: (each.reference.label, truth)
        for each, truth in ((first, "first_truth"), (second, "second_truth"))
        if each.reference
    }
    for label, truth in references.values():
        for row in _paired_aucs(*people.drop_nulls(truth)[truth, "first", "second"]):
            yield {"reference": label, **row}


def _paired_aucs(truth: pl.Series, first: pl.Series, second: pl.Series) -> Iterator[dict[str, Any]]:
    if truth.dtype != pl.Boolean or not has_both_classes(truth):
        return
    compared = stats.delong_paired(truth, first, second)
    yield {"metric": "auc", **vars(stats.auc(truth, first))}
    yield {"metric": "other_auc", **vars(stats.auc(truth, second))}
    yield {"metric": "auc_difference", **vars(compared.difference), "p": compared.test.p}
