"""The page that sets scores side by side."""

from collections.abc import Sequence

from cohortex.analysis.results import StoredRow
from cohortex.presentation.formatting import interval, p_value
from cohortex.presentation.sections import Block, DataTable, Section

_BY_HORIZON = {"auc": "AUC", "brier": "Brier score"}


def comparison_sections(comparisons: Sequence[StoredRow]) -> list[Section]:
    """Return the page's sections, given the rows of `comparisons` as they may be published."""
    by_pair: dict[tuple[str, ...], dict[str, StoredRow]] = {}
    for row in comparisons:
        place = tuple(row[name] for name in ("cohort", "model", "other_model", "reference"))
        by_pair.setdefault(place, {})[row["metric"]] = row
    agreement: list[list[str]] = []
    judged: list[list[str]] = []
    foretold: list[list[str]] = []
    for (*pair, reference), found in by_pair.items():
        people = str(next(iter(found.values()))["n"])
        if reference is None:
            agreement.append([*pair, people, interval(found["spearman"]), interval(found["kappa"])])
        elif horizon := found["auc"]["horizon"]:
            for name in (name for name in _BY_HORIZON if name in found):
                figures = [interval(found[metric], None) for metric in (name, f"other_{name}", f"{name}_difference")]
                p = p_value(found[f"{name}_difference"]["p"])
                foretold.append([*pair, f"{horizon:g}-year {_BY_HORIZON[name]}", people, *figures, p])
        else:
            aucs = [interval(found[metric]) for metric in ("auc", "other_auc", "auc_difference")]
            judged.append([*pair, reference, people, *aucs, p_value(found["auc_difference"]["p"])])
    opening: list[Block] = [
        "Two models are compared in the people who have both scores and lie in the samples of both primary "
        "evaluations. Where that leaves fewer than a model's own report has, its AUC can differ from the one there.",
        "Each person counts once, at their first such visit, or their last if both evaluations take the last. No score "
        "comes from a model that saw them.",
    ]
    names = ["Cohort", "First", "Second"]
    tables = {
        "Agreement": DataTable(
            "agreement",
            [*names, "n", "Spearman's rho", "Kappa"],
            agreement,
            "With 95% intervals. Rho is above 0 where both agree on who is worse. Kappa compares who is positive.",
            3,
        ),
        "Paired comparisons": DataTable(
            "paired",
            [*names, "Reference", "n", "AUC of first", "AUC of second", "Difference", "P"],
            judged,
            "Against each model's own reference. P is DeLong's paired test; the interval also allows for few cases.",
            4,
        ),
        "Dementia by a horizon": DataTable(
            "by-horizon",
            [*names, "Measure", "n", "Of first", "Of second", "Difference", "P"],
            foretold,
            "In those free of dementia, weighted for censoring and with death competing. P is a paired z test. Brier "
            "scores are compared where both models give a risk by that horizon, and the lower is the better.",
            4,
        ),
    }
    found_any = [Section(title, [table]) for title, table in tables.items() if table.rows]
    return [
        Section("People", opening if found_any else ["No cohort has 20 people in two models' samples at one visit."]),
        *found_any,
    ]
