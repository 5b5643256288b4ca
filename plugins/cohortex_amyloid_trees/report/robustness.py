"""Each algorithm in subgroups, in the secondary samples, and with another recall measure."""

from collections.abc import Iterator, Sequence

import polars as pl

from cohortex import DataTable, Evidence, Heading, Section, interval, masked, stats
from cohortex_amyloid_trees.algorithm import LABELS
from cohortex_amyloid_trees.figures import FIGURES
from cohortex_amyloid_trees.report.judged import Judged, judged
from cohortex_amyloid_trees.samples import HIGHER_EDUCATION, MCI, SECONDARY
from cohortex_amyloid_trees.scorer import SUBSTITUTES, AmyloidTrees

_FEWEST = 5
_SUBGROUPS = {
    f"{MCI}=yes": "MCI",
    f"{MCI}=no": "No MCI",
    f"{HIGHER_EDUCATION}=yes": "Education: 16 years or more",
    f"{HIGHER_EDUCATION}=no": "Education: under 16 years",
}


def robustness_section(scorer: AmyloidTrees, evidence: Evidence) -> Section:
    by_cohort = judged(scorer, evidence)
    caption = f"At a threshold of {scorer.threshold:g}, with 95% intervals."
    tables = {
        f"Subgroups in {cohort}": DataTable(
            f"algorithm-subgroups-{cohort}",
            ["Subgroup", "Algorithm", "n", *FIGURES.values()],
            list(_subgroups(algorithms, scorer.threshold)),
            f"{caption} Subgroups with under {_FEWEST} positive or negative people are left out.",
            labels=2,
        )
        for cohort, algorithms in by_cohort.items()
    }
    tables["Secondary samples"] = DataTable(
        "secondary-samples",
        ["Sample", "Algorithm", "n", *FIGURES.values()],
        list(_secondary_samples(scorer, evidence)),
        f"{caption} A figure needs {_FEWEST} people in each class that it rests on.",
        labels=2,
    )
    tables["Substitution of recall tests"] = DataTable(
        "recall-substitution",
        ["Algorithm", "Recall", "n", "AUC", "Change in AUC", "PPV", "NPV"],
        [
            row
            for algorithms in by_cohort.values()
            for each in algorithms
            for row in _substituted(each, scorer.threshold)
        ],
        f"{caption} The same trees are given a delayed recall z-score in place of the immediate one. The change is "
        "from immediate recall in the same people (DeLong).",
        labels=2,
    )
    blocks = [block for title, table in tables.items() if table.rows for block in (Heading(title), table)]
    return Section("Robustness of each algorithm", blocks)


def _subgroups(algorithms: Sequence[Judged], threshold: float) -> Iterator[list[str]]:
    names = pl.concat(each.metrics["subgroup"] for each in algorithms).unique(maintain_order=True)
    for subgroup in names.filter(names != "all"):
        label = _SUBGROUPS.get(subgroup, ": ".join(subgroup.rsplit("=", 1)).capitalize())
        for each in algorithms:
            if (auc := each.metric("auc", threshold, subgroup)) and auc["value"] is not None:
                cells = [interval(each.metric(name, threshold, subgroup)) for name in FIGURES]
                yield [label, each.label, masked(auc["n"]), *cells]


def _secondary_samples(scorer: AmyloidTrees, evidence: Evidence) -> Iterator[list[str]]:
    for sample, label in SECONDARY.items():
        for cohort in (cohort for cohort in evidence.cohorts if evidence.metric(cohort, "auc", sample)):
            everyone = evidence.people(cohort, sample, [])
            for name in scorer.algorithms:
                people = everyone.drop_nulls(["truth", f"score_{name}"])
                if people.height:
                    cells = _figures(people["truth"], people[f"score_{name}"], scorer.threshold)
                    yield [f"{cohort}: {label}", LABELS[name], masked(people.height), *cells.values()]


def _substituted(each: Judged, threshold: float) -> Iterator[list[str]]:
    rows = []
    for delay in SUBSTITUTES:
        column = f"score_{each.algorithm}_{delay}"
        people = each.people.drop_nulls(column) if column in each.people.columns else each.people.clear()
        if _smaller_class(people["truth"]) >= _FEWEST:
            change = stats.delong_paired(people["truth"], people[column], people["score"]).difference
            rows.append((delay.replace("_", " "), people, column, interval(vars(change))))
    for recall, people, column, change_in_auc in [("immediate", each.people, "score", ""), *rows] if rows else []:
        cells = _figures(people["truth"], people[column], threshold)
        algorithm = f"{each.cohort}, {each.label}"
        yield [algorithm, recall, masked(people.height), cells["auc"], change_in_auc, cells["ppv"], cells["npv"]]


def _figures(truth: pl.Series, score: pl.Series, threshold: float) -> dict[str, str]:
    """Nearly everyone with dementia is positive, so a sample can support its sensitivity and nothing else."""
    estimates = {"auc": stats.auc(truth, score), **stats.threshold_metrics(truth, score, threshold)}
    classes = {"sensitivity": truth.sum(), "specificity": (~truth).sum()}
    return {
        name: interval(vars(estimates[name]) if classes.get(name, _smaller_class(truth)) >= _FEWEST else None)
        for name in FIGURES
    }


def _smaller_class(truth: pl.Series) -> int:
    return int(min(truth.sum(), (~truth).sum()))
