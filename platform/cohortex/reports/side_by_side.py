"""The page that sets scores side by side."""

import polars as pl

from cohortex.formatting import interval, masked, p_value
from cohortex.sections import Block, DataTable, Section

_PAIR = ("cohort", "model", "other_model")


def comparison_sections(comparisons: pl.DataFrame) -> list[Section]:
    agreement, judged = [], []
    for (cohort, model, other, reference), rows in comparisons.group_by(*_PAIR, "reference", maintain_order=True):
        found = {row["metric"]: row for row in rows.iter_rows(named=True)}
        pair = [cohort, model, other]
        if reference is None:
            agreement.append([*pair, masked(rows["n"][0]), interval(found["spearman"]), interval(found.get("kappa"))])
        else:
            aucs = [interval(found[metric]) for metric in ("auc", "other_auc", "auc_difference")]
            judged.append([*pair, reference, masked(rows["n"][0]), *aucs, p_value(found["auc_difference"]["p"])])
    opening: list[Block] = [
        "Each person counts once, at their first visit with both scores. No score comes from a model that saw them.",
        "Everyone with both scores counts, whatever the evaluations' samples and targets, so these AUCs can differ "
        "from those in the models' own reports.",
    ]
    names = ["Cohort", "First", "Second"]
    tables = {
        "Agreement": DataTable(
            "agreement",
            [*names, "n", "Spearman's rho", "Kappa"],
            agreement,
            "With 95% intervals. Kappa compares the sides of each model's threshold.",
            3,
        ),
        "Paired comparisons": DataTable(
            "paired",
            [*names, "Reference", "n", "AUC of first", "AUC of second", "Difference", "P"],
            judged,
            "DeLong's paired test, against each model's own reference.",
            4,
        ),
    }
    found_any = [Section(title, [table]) for title, table in tables.items() if table.rows]
    return [
        Section("People", opening if found_any else ["No cohort has 20 people with two scores at one visit."]),
        *found_any,
    ]
