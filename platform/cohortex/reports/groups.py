"""The sections on group differences, and on whether their models fit."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from cohortex.evaluation.results import Predictive
from cohortex.formatting import DASH, brief, fixed, in_words, is_small, masked, total
from cohortex.reports.drawing import GREY, colour, name_panel, panels
from cohortex.reports.effects import MARK, claims, marked_interval, none_survived, remarks
from cohortex.reports.evaluated import Evaluated, Row
from cohortex.sections import Block, DataTable, Heading, Picture, Section

_PANELS_A_FIGURE = 16
_POSTERIORS = (
    "The posterior of each difference, with its mean and 95% interval below. The shaded band is the region of "
    "practical equivalence."
)
_PREDICTIVE = (
    "Posterior predictive checks: the observed share of people in each level or bin, from low to high (points), "
    "against the 95% range of the model's replicates (bands). Score-negative people are blue circles, score-positive "
    "ones orange triangles. Shares of 1 to 4 people are left out."
)


def group_section(evaluations: Sequence[Evaluated]) -> Section:
    blocks: list[Block] = []
    for each in evaluations:
        domains: dict[str, dict[str, Row]] = {}
        for name, row in each.group_effects.items():
            domains.setdefault(each.results.outcomes[name].domain, {})[name] = row
        for domain, effects in domains.items():
            name = f"{each.title}-{domain}"
            blocks += [Heading(f"{each.title}: {domain}"), _table(each, effects, name)]
            headlines = pl.col("outcome").is_in(list(effects)) & (pl.col("term") == "positive")
            blocks += remarks(each, headlines & (pl.col("scale") != "link"), "Not estimated")
            drawn = [outcome for outcome in effects if each.results.outcomes[outcome].posterior]
            blocks += [Picture(f"posteriors-{name}", _posteriors(each, part), _POSTERIORS) for part in _in_parts(drawn)]
    return Section("Group differences", blocks)


def group_findings(each: Evaluated) -> Iterator[str]:
    """Name the outcomes on which the groups differ, keeping apart the differences that are too small to matter."""
    slight = {name: row for name, row in each.group_effects.items() if row["evidence"] == "no_difference"}
    others = {name: row for name, row in each.group_effects.items() if name not in slight}
    yield from claims(each, others, "score-positive people")
    yield from claims(each, slight, "score-positive people", ", though by too little to matter in practice,")
    if none_survived(each.group_effects):
        yield "No difference between score-positive and score-negative people survived."


def _in_parts(names: list[str]) -> list[list[str]]:
    return [names[start : start + _PANELS_A_FIGURE] for start in range(0, len(names), _PANELS_A_FIGURE)]


def _table(each: Evaluated, effects: Mapping[str, Row], name: str) -> DataTable:
    rows = []
    for outcome, row in effects.items():
        described = each.results.outcomes[outcome]
        above = f", above {described.boundary.partition('|')[0].replace('_', ' ')}" if described.boundary else ""
        groups = (described.positives, row["n"] - described.positives)
        rows.append(
            [
                described.label + above + (" (probability)" if row["scale"] == "probability" else ""),
                row["family"].replace("_", " "),
                total(row["n"], groups),
                DASH if is_small(groups[1]) else masked(groups[0]),
                marked_interval(row),
                DASH if row["rope_upper"] is None else "\u00b1" + brief(row["rope_upper"], 2),
                in_words(row["evidence"]) if row["evidence"] else DASH,
            ]
        )
    covariates = next(iter(effects.values()))["covariates"]
    adjusted = f", adjusted for {covariates}" if covariates else ""
    caption = f"Score-positive minus score-negative{adjusted}: posterior mean (95% interval). {MARK}"
    columns = ["Outcome", "Family", "n", "Positive", "Difference", "ROPE", "Evidence"]
    return DataTable(f"groups-{name}", columns, rows, caption, labels=2)


def _posteriors(each: Evaluated, outcomes: Sequence[str]) -> Figure:
    figure, plots = panels(len(outcomes), 4, height=1.55)
    for axes, name in zip(plots, outcomes, strict=True):
        row, outcome = each.group_effects[name], each.results.outcomes[name]
        axes.axvspan(row["rope_lower"], row["rope_upper"], color=GREY, alpha=0.25, linewidth=0)
        if outcome.posterior:
            axes.fill_between(
                outcome.posterior.x, np.array(outcome.posterior.y, float), color=colour(0), alpha=0.75, linewidth=0
            )
        axes.plot([row["lower"], row["upper"]], [-0.15, -0.15], color="black", linewidth=1.2)
        axes.plot(row["mean"], -0.15, "o", color="black", markersize=3)
        axes.set(yticks=[], ylim=(-0.3, 1.05))
        axes.spines["left"].set_visible(False)
        axes.locator_params("x", nbins=3)
        name_panel(axes, outcome.label, 24)
    return figure


def check_section(evaluations: Sequence[Evaluated]) -> Section:
    blocks: list[Block] = []
    for each in evaluations:
        outcomes = each.results.outcomes
        fits = each.effects.drop_nulls("pareto_k").unique(["outcome", "family"], keep="first", maintain_order=True)
        rows = [
            [
                outcomes[row["outcome"]].label,
                row["family"].replace("_", " "),
                fixed(row["pareto_k"]),
                fixed(row["ess"], 0),
                DASH if row["predictive_p"] is None else fixed(row["predictive_p"]),
            ]
            for row in fits.iter_rows(named=True)
        ]
        if not rows:
            continue
        caption = (
            "A fit is accepted with Pareto k under 0.5 and an effective sample over half its draws. A predictive P "
            "near 0 means that the family does not reproduce the outcome's shape, as is usual for a coarse score in a "
            "large sample."
        )
        columns = ["Outcome", "Model", "Pareto k", "Effective draws", "Predictive P"]
        blocks += [Heading(each.title), DataTable(f"convergence-{each.title}", columns, rows, caption, labels=2)]
        checks = {outcome.label: outcome.predictive for outcome in outcomes.values() if outcome.predictive}
        checks |= {
            f"{outcome.label}, piecewise": outcome.piecewise_predictive
            for outcome in outcomes.values()
            if outcome.piecewise_predictive
        }
        for part in _in_parts(list(checks)):
            blocks.append(
                Picture(f"predictive-{each.title}", _predictive({label: checks[label] for label in part}), _PREDICTIVE)
            )
    return Section("Model checks", blocks)


def _predictive(checks: Mapping[str, Mapping[str, Predictive]]) -> Figure:
    figure, plots = panels(len(checks), 4, height=1.6)
    for axes, (label, groups) in zip(plots, checks.items(), strict=True):
        for index, check in enumerate(groups.values()):
            places = np.arange(len(check.labels)) + 0.36 * index
            axes.vlines(places, check.lower, check.upper, color=colour(index), alpha=0.35, linewidth=3.5)
            axes.plot(places, np.array(check.observed, float), "o^"[index % 2], color=colour(index), markersize=2.5)
        axes.set(xticks=[], ylim=(0, None))
        axes.locator_params("y", nbins=2)
        name_panel(axes, label, 24)
    return figure
