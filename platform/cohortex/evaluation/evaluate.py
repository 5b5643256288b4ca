"""Evaluate one model's scores in one cohort."""

from typing import Any

import numpy as np
import polars as pl

from cohortex import stats
from cohortex.evaluation.results import METRICS, SMALLEST_COUNT, Curve, Histogram, Results
from cohortex.scoring.flow import choose
from cohortex.scoring.rows import KEYS, CohortRows
from cohortex.scoring.sample import Reference, Sample

_SEEN = {"the model saw them in training": pl.col("role").is_in(["train", "tuning", "unknown"])}


def evaluate(
    scores: pl.DataFrame, cohort: CohortRows, sample: Sample, reference: Reference | None, threshold: float
) -> tuple[Results, pl.DataFrame]:
    """Return what the report draws, and the rows of `metrics`. Each person counts once."""
    names = [*sample.variables, *(reference.variables if reference else ())]
    visits = cohort.select(names, at_scan=True).collect().join(scores.select(*KEYS, "score", "role", "reason"), on=KEYS)
    people, flow = choose(visits, sample, _SEEN)
    people = people.with_columns(truth=reference.value if reference else pl.lit(None, pl.Boolean))
    role = "held_out" if (scores["role"] != "external").all() else "external"
    results = Results(
        name="primary", role=role, reference=reference and reference.label, threshold=threshold, flow=flow
    )
    if people.height >= SMALLEST_COUNT:
        results.histogram = _histogram(people)

    judged = people.drop_nulls("truth")
    rows: list[dict[str, Any]] = []
    if judged.height and judged["truth"].dtype == pl.Boolean:
        truth, score = judged["truth"], judged["score"]
        results.cases, results.controls = int(truth.sum()), int((~truth).sum())
        results.notes += [reference.note] if reference and reference.note else []
        if min(results.cases, results.controls) >= SMALLEST_COUNT:
            curve = stats.roc_curve(truth, score)
            results.roc = Curve(x=curve.false_positive_rate.tolist(), y=curve.sensitivity.tolist())
            rows.append({"metric": "auc", **vars(stats.auc(truth, score))})
            rows += [
                {"metric": metric, "threshold": threshold, **vars(estimate)}
                for metric, estimate in stats.threshold_metrics(truth, score, threshold).items()
            ]
    common = {"evaluation": results.name, "role": role, "subgroup": "all"}
    return results, pl.DataFrame([common | row for row in rows], METRICS)


def _histogram(people: pl.DataFrame) -> Histogram:
    score = people["score"].to_numpy()
    bounds = (0, 1) if score.min() >= 0 and score.max() <= 1 else None
    edges = np.histogram_bin_edges(score, 20 if people.height > 1000 else 10, bounds)
    group = people["truth"].cast(pl.Boolean).replace_strict({True: "cases", False: "controls"}, default="others")
    return Histogram(
        edges=edges.tolist(),
        counts={name: np.histogram(score[group == name], edges)[0].tolist() for name in sorted(group.unique())},
    )
