"""Each algorithm's accuracy by cohort and by threshold: the paper's Figure 3 and Table 2."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from cohortex import COLOURS, DataTable, Evidence, Heading, Picture, Section, interval, masked
from cohortex_amyloid_trees.algorithm import LABELS
from cohortex_amyloid_trees.draws import Plan, strata_of
from cohortex_amyloid_trees.figures import FIGURES, figures, spread
from cohortex_amyloid_trees.report.judged import PAGE_INCHES, Judged, judged
from cohortex_amyloid_trees.scorer import AmyloidTrees

_RESAMPLES = 1000
_SMALLEST_RESAMPLE = 20
_AT_A_THRESHOLD = {name: label for name, label in FIGURES.items() if name != "auc"} | {
    "lr_positive": "Likelihood ratio",
    "balanced_accuracy": "Balanced accuracy",
}

Resampled = tuple[int, dict[str, dict[str, Any]]]


def validation_section(scorer: AmyloidTrees, evidence: Evidence) -> Section:
    by_cohort = judged(scorer, evidence)
    evaluations = [each for cohort in by_cohort.values() for each in cohort]
    blocks: list[Heading | DataTable | Picture] = []
    if evaluations:
        resampled = [_resampled(scorer, each) for each in evaluations]
        caption = "Dots and lines: everyone evaluated, with 95% intervals. Bars: the middle 95% of the resamples."
        blocks += [
            Picture("algorithms", _figure(evaluations, resampled, scorer.threshold), caption),
            _table(scorer, evaluations, resampled),
        ]
    blocks += [Heading("Single trees"), _single_trees(scorer)]
    for cohort, algorithms in by_cohort.items():
        blocks += [Heading(f"Thresholds in {cohort}"), _thresholds(cohort, algorithms)]
    return Section("Validation of each algorithm", blocks)


def _resampled(scorer: AmyloidTrees, each: Judged) -> Resampled:
    plan = Plan.of(strata_of(each.people), scorer.draw_size, scorer.target_mix)
    if plan.size < _SMALLEST_RESAMPLE:
        return 0, {}
    drawn = plan.draw(_RESAMPLES, np.random.default_rng(scorer.seed))
    is_positive, scores = (each.people[name].to_numpy()[drawn] for name in ("truth", "score"))
    return plan.size, {name: spread(values) for name, values in figures(is_positive, scores, scorer.threshold).items()}


def _table(scorer: AmyloidTrees, evaluations: Sequence[Judged], resampled: Sequence[Resampled]) -> DataTable:
    rows = []
    for each, (size, spreads) in zip(evaluations, resampled, strict=True):
        whole = [interval(each.metric(name, scorer.threshold)) for name in FIGURES]
        rows.append([each.cohort, each.label, masked(each.people.height), *whole])
        if size:
            rows.append([each.cohort, f"{each.label}, resampled", masked(size), *map(interval, spreads.values())])
    caption = (
        f"Resampled: the median and middle 95% of {_RESAMPLES:,} draws without replacement, as near to the training "
        "draws' mix of age and MCI as the cohort allows. That spread is not a confidence interval."
    )
    return DataTable("algorithms", ["Cohort", "Algorithm", "n", *FIGURES.values()], rows, caption, labels=2)


def _figure(evaluations: Sequence[Judged], resampled: Sequence[Resampled], threshold: float) -> Figure:
    figure = Figure((PAGE_INCHES, 0.9 + 0.27 * len(evaluations)), layout="constrained")
    plots = figure.subplots(1, len(FIGURES), sharey=True)
    for axes, (name, label) in zip(plots, FIGURES.items(), strict=True):
        for row, (each, (_, spreads)) in enumerate(zip(evaluations, resampled, strict=True)):
            colour = COLOURS[list(LABELS).index(each.algorithm)]
            if (bar := spreads.get(name)) and bar["value"] is not None:
                axes.hlines(row, bar["lower"], bar["upper"], color=colour, linewidth=8, alpha=0.25)
            if (point := each.metric(name, threshold)) and point["value"] is not None:
                axes.plot([point["lower"], point["upper"]], [row, row], color=colour, linewidth=1)
                axes.plot(point["value"], row, "o", color=colour, markersize=3.5)
        axes.set(title=label, xlim=(0, 1), xticks=[0, 0.25, 0.5, 0.75, 1], xticklabels=["0", "", "0.5", "", "1"])
        axes.grid(axis="x", linewidth=0.3)
    plots[len(plots) // 2].set_xlabel(f"At a threshold of {threshold:g}")
    plots[0].set_yticks(range(len(evaluations)), [f"{each.cohort}, {each.label}" for each in evaluations])
    plots[0].set_ylim(len(evaluations) - 0.5, -0.5)
    return figure


def _single_trees(scorer: AmyloidTrees) -> DataTable:
    rows = [
        [LABELS[name], masked(each.facts.draw_size), *(interval(each.facts.single_trees[figure]) for figure in FIGURES)]
        for name, each in scorer.algorithms.items()
    ]
    threshold = next(iter(scorer.algorithms.values())).facts.threshold
    caption = (
        f"Each tree alone, judged at {threshold:g} on the training people outside its draw: the median and middle 95% "
        "of the trees."
    )
    return DataTable("single-trees", ["Algorithm", "Draw", *FIGURES.values()], rows, caption)


def _thresholds(cohort: str, algorithms: Sequence[Judged]) -> DataTable:
    def rows() -> Iterator[list[str]]:
        for each in algorithms:
            for name, label in _AT_A_THRESHOLD.items():
                yield [each.label, label, *(interval(each.metric(name, threshold)) for threshold in thresholds)]

    thresholds = sorted({threshold for each in algorithms for threshold in each.thresholds})
    columns = ["Algorithm", "", *(f"\u2265 {threshold:g}" for threshold in thresholds)]
    caption = "With 95% intervals. Balanced accuracy is what Table 2 of Maserejian et al. calls the AUC."
    return DataTable(f"thresholds-{cohort}", columns, list(rows()), caption, labels=2)
