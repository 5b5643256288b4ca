"""Whether the Bayesian models converged and fit: the rows of their predictive checks, and the section on both."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import polars as pl

from cohortex import (
    DASH,
    Block,
    Curve,
    DataTable,
    Evaluated,
    Headcount,
    Heading,
    Picture,
    Priority,
    Results,
    Row,
    Section,
    Shown,
    colour,
    fixed,
    name_panel,
    panels,
)
from cohortex_analyses.outcomes.reporting import in_figures, label_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cohortex import stats

_PREDICTIVE = "predictive"
_GROUPS = ("negative", "positive")
_CONVERGENCE = (
    "A fit is accepted with Pareto k under 0.5 and an effective sample over half its draws. A predictive P near 0 "
    "means that the family does not reproduce the outcome's shape, as is usual for a coarse score in a large sample."
)


def predictive_rows(
    outcome: str, checks: Sequence["stats.PredictiveCheck"], people: Evaluated, values: pl.Expr, is_positive: pl.Expr
) -> Iterator[Row]:
    """Give the range of the replicates in each level or bin, and how many people were seen in it.

    `values` and `is_positive` are the outcome and the groups as the model had them. What was seen is stored as
    counts and not as shares, so that the platform controls each one.
    """
    for check in checks:
        group = people.where(is_positive, check.group == "positive")
        place = f"{_PREDICTIVE} {check.group}"
        yield Headcount(place, group, part=outcome)
        for position, cell in group.by(_position(values, check)):
            yield Headcount(place, cell, part=outcome, level=check.labels[position], priority=Priority.CURVE)
        yield Curve(
            _PREDICTIVE,
            range(len(check.labels)),
            check.predicted.tolist(),
            lower=check.lower.tolist(),
            upper=check.upper.tolist(),
            labels=check.labels,
            panel=outcome,
            series=check.group,
            people=group,
        )


def _position(values: pl.Expr, check: "stats.PredictiveCheck") -> pl.Expr:
    """Return the place of each person's level or bin among the check's labels."""
    if check.cuts:
        return pl.sum_horizontal(values >= cut for cut in check.cuts)
    label = values.cast(pl.String).str.strip_suffix(".0")
    # A condition's levels are 0 and 1.
    positions = {"false": 0, "true": 1} | {
        level.removesuffix(".0"): position for position, level in enumerate(check.labels)
    }
    return label.replace_strict(positions, default=None)


def check_section(results: Sequence[Results], models: str, legend: str) -> Section:
    """`models` says which models these are, and `legend` who the blue and the orange people are."""
    caption = (
        "Posterior predictive checks: the observed share of people in each level or bin, from low to high (points), "
        f"against the 95% range of the model's replicates (bands). {legend} Shares that would give away a small count "
        "are left out."
    )
    blocks: list[Block] = []
    for each in results:
        table = _convergence(each, f"convergence-{models}-{each.title}")
        if not table.rows:
            continue
        blocks += [Heading(f"{each.title}: {models}"), table]
        seen = {(row["name"], row["part"], row["level"]): row["n"] for row in each.rows("counts")}
        outcomes = list(dict.fromkeys(row["panel"] for row in each.rows("curves", figure=_PREDICTIVE)))
        for part in in_figures(outcomes):
            blocks.append(Picture(f"predictive-{models}-{each.title}", _figure(each, part, seen), caption))
    return Section("Model checks", blocks, is_appendix=True)


def _convergence(results: Results, name: str) -> DataTable:
    fits = {(row["outcome"], row["family"]): row for row in results.rows("effects") if row["pareto_k"] is not None}
    rows = [
        [
            label_of(results, outcome),
            family.replace("_", " "),
            fixed(row["pareto_k"]),
            fixed(row["ess"], 0),
            DASH if row["predictive_p"] is None else fixed(row["predictive_p"]),
        ]
        for (outcome, family), row in fits.items()
    ]
    columns = ["Outcome", "Model", "Pareto k", "Effective draws", "Predictive P"]
    return DataTable(name, columns, rows, _CONVERGENCE, labels=2)


def _figure(results: Results, outcomes: Sequence[str], seen: Mapping[tuple[str, str, str | None], Shown]) -> "Figure":
    figure, plots = panels(len(outcomes), 4, height=1.6)
    for axes, outcome in zip(plots, outcomes, strict=True):
        for group, points in results.curves(_PREDICTIVE, outcome).items():
            index, place = _GROUPS.index(group), f"{_PREDICTIVE} {group}"
            x = points.x + 0.36 * index
            shares = [_share(seen.get((place, outcome, label)), seen[place, outcome, ""]) for label in points.labels]
            axes.vlines(x, points.lower, points.upper, color=colour(index), alpha=0.35, linewidth=3.5)
            axes.plot(x, shares, "o^"[index], color=colour(index), markersize=2.5)
        axes.set(xticks=[], ylim=(0, None))
        axes.locator_params("y", nbins=2)
        name_panel(axes, label_of(results, outcome), 24)
    return figure


def _share(part: Shown | None, whole: Shown) -> float:
    """Return the share that the published counts give, or NaN if they give none. A level that nobody has is no row."""
    if part is None:
        return 0.0
    if part.people is None or not whole.people or part.percent_of(whole) is None:
        return float("nan")
    return part.people / whole.people
