"""How two scores agree, in the people whom both models' primary evaluations are about."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from cohortex.disclosure.groups import Group, Priority, Tally
from cohortex.disclosure.requests import audit_columns
from cohortex.evaluation.scored_cohort import ScoredCohort
from cohortex.presentation.formatting import FEWEST_PEOPLE
from cohortex.scoring.dementia_follow_up import dementia_follow_up
from cohortex.scoring.evaluation import Evaluation
from cohortex.scoring.rows import KEYS
from cohortex.scoring.sample import Reference, Sample
from cohortex.wording import in_years

FIGURES = ("value", "lower", "upper", "p")
COMPARISONS = pl.Schema(
    dict.fromkeys(("cohort", "model", "other_model", "reference", "metric"), pl.String())
    | dict.fromkeys(("horizon", *FIGURES), pl.Float64())
    | {"n": pl.Int64(), "reason": pl.String()}
)
_FEWEST = 20


@dataclass(frozen=True)
class Compared:
    """One side of a comparison: a model's scores in a cohort, and its primary evaluation there."""

    scored: ScoredCohort
    primary: Evaluation
    horizons: Collection[float] = ()
    """Those at which that evaluation has an AUC."""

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


def compare(first: Compared, second: Compared, tally: Tally) -> Iterator[dict[str, Any]]:
    """Give rows of `comparisons`, from one visit a person that lies in both samples and that neither model saw."""
    visits = first.visits("first").join(second.visits("second"), on=[*KEYS, "visit_number"])
    one_visit = Sample(visit="last" if first.takes_last_visit and second.takes_last_visit else "first")
    rows = visits.filter(one_visit.is_chosen_among(pl.lit(True)))
    if rows.height < _FEWEST or min(rows["first"].n_unique(), rows["second"].n_unique()) < 2:
        return
    people = Group.of(rows, rows["participant_id"], tally)
    yield from _agreement(people)

    references = {
        each.reference.formula: (each.reference.label, truth)
        for each, truth in ((first, "first_truth"), (second, "second_truth"))
        if each.reference
    }
    for label, truth in references.values():
        judged = people.where(pl.col(truth).is_not_null())
        for row in _paired_aucs(*judged.select(truth, "first", "second")):
            yield {"reference": label, **row, **audit_columns(judged, Priority.DETAIL)}
    if first.horizons and second.horizons:
        yield from _by_horizon(first, second, people)


def _by_horizon(first: Compared, second: Compared, people: Group) -> Iterator[dict[str, Any]]:
    """Contrast the AUCs at either's horizons, and the Brier scores of two risks that have the same horizon."""
    from cohortex import stats

    inputs = [*first.scored.inputs, *second.scored.inputs]
    follow_up = dementia_follow_up(people.select(*KEYS), first.scored.cohort, inputs)
    if follow_up is None or follow_up.reason:
        return
    followed = people.with_columns(**follow_up.rows.to_dict()).where(pl.col("years").is_not_null())
    if len(followed) < _FEWEST:
        return
    years, event, window, *scores = followed.select("years", "event", "window", "first", "second")
    own_horizons = {each.scored.output(each.primary).years for each in (first, second)}
    for horizon in sorted({*first.horizons, *second.horizons}):
        contrasts = {"auc": stats.auc_contrast} | ({"brier": stats.brier_contrast} if own_horizons == {horizon} else {})
        place = {"reference": f"dementia within {in_years(horizon)}", "horizon": horizon}
        for name, contrast in contrasts.items():
            found = contrast(years, event, scores[0], scores[1], horizon, window)
            figures = {name: found.first, f"other_{name}": found.second, f"{name}_difference": found.difference}
            for metric, figure in figures.items():
                yield {"metric": metric, **place, **vars(figure), **audit_columns(followed, Priority.DETAIL)}


def _agreement(people: Group) -> Iterator[dict[str, Any]]:
    from scipy.special import betainc

    from cohortex import stats
    from cohortex.stats.estimate import Z_95

    rho = np.corrcoef(people["first"].rank(), people["second"].rank())[0, 1]
    # This is the two-sided p value of its t statistic.
    p = betainc(len(people) / 2 - 1, 0.5, 1 - rho**2)
    # Bonett and Wright's standard error, on Fisher's scale.
    reach = Z_95 * np.sqrt((1 + rho**2 / 2) / (len(people) - 3))
    lower, upper = np.tanh(np.arctanh(np.clip(rho, -1 + 1e-12, 1 - 1e-12)) + np.array([-reach, reach]))
    figures = {"value": rho, "lower": lower, "upper": upper, "p": p}
    yield {"metric": "spearman", **figures, **audit_columns(people, Priority.DETAIL)}

    # With each model's number of positives, kappa gives how many are positive by both.
    positives = ("first_is_positive", "second_is_positive")
    kappa = stats.kappa(*people.select(*positives))
    yield {"metric": "kappa", **vars(kappa), **audit_columns(people, Priority.DETAIL, positives, is_share=True)}


def _paired_aucs(truth: pl.Series, first: pl.Series, second: pl.Series) -> Iterator[dict[str, Any]]:
    from cohortex import stats

    if truth.dtype != pl.Boolean or min(int(truth.sum()), int((~truth).sum())) < FEWEST_PEOPLE:
        return
    compared = stats.delong_paired(truth, first, second)
    yield {"metric": "auc", **vars(stats.auc(truth, first))}
    yield {"metric": "other_auc", **vars(stats.auc(truth, second))}
    yield {"metric": "auc_difference", **vars(compared.difference), "p": compared.test.p}
