"""The section on group differences."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from cohortex import (
    DASH,
    GREY,
    Block,
    DataTable,
    Heading,
    Picture,
    Results,
    Section,
    StoredRow,
    brief,
    colour,
    in_words,
    name_panel,
    panels,
)
from cohortex_analyses.outcomes.reporting import MARK, in_figures, label_of, marked_interval, remarks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

POSITIVES, POSTERIOR = "positives", "posterior"
_POSTERIORS = (
    "The posterior of each difference, with its mean and 95% interval below. The shaded band is the region of "
    "practical equivalence."
)


def graded_effects(results: Results) -> dict[str, StoredRow]:
    """Return each outcome's group effect, on the scale on which it is graded."""
    return {row["outcome"]: row for row in results.rows("effects", term="positive") if row["scale"] != "link"}


def group_section(results: Sequence[Results]) -> Section:
    blocks: list[Block] = []
    for each in results:
        domains: dict[str, dict[str, StoredRow]] = {}
        for outcome, row in graded_effects(each).items():
            domains.setdefault(each.detail(outcome)["domain"], {})[outcome] = row
        for domain, effects in domains.items():
            name = f"{each.title}-{domain}"
            blocks += [Heading(f"{each.title}: {domain}"), _table(each, effects, name)]
            blocks += remarks(each, list(effects.values()), "Not estimated")
            drawn = [outcome for outcome, row in effects.items() if row["mean"] is not None]
            for part in in_figures(drawn):
                blocks.append(Picture(f"posteriors-{name}", _posteriors(each, effects, part), _POSTERIORS))
    return Section("Group differences", blocks)


def _table(results: Results, effects: Mapping[str, StoredRow], name: str) -> DataTable:
    rows = []
    for outcome, row in effects.items():
        described = results.detail(outcome)
        label = described["label"]
        if described["boundary"]:
            label += ", above " + described["boundary"].partition("|")[0].replace("_", " ")
        if row["scale"] == "probability":
            label += " (probability)"
        rows.append(
            [
                label,
                row["family"].replace("_", " "),
                str(row["n"]),
                str(results.count(POSITIVES, outcome)),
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


def _posteriors(results: Results, effects: Mapping[str, StoredRow], outcomes: Sequence[str]) -> "Figure":
    figure, plots = panels(len(outcomes), 4, height=1.55)
    for axes, outcome in zip(plots, outcomes, strict=True):
        row = effects[outcome]
        if row["rope_upper"] is not None:
            axes.axvspan(row["rope_lower"], row["rope_upper"], color=GREY, alpha=0.25, linewidth=0)
        for density in results.curves(POSTERIOR, outcome).values():
            axes.fill_between(density.x, density.y, color=colour(0), alpha=0.75, linewidth=0)
        axes.plot([row["lower"], row["upper"]], [-0.15, -0.15], color="black", linewidth=1.2)
        axes.plot(row["mean"], -0.15, "o", color="black", markersize=3)
        axes.set(yticks=[], ylim=(-0.3, 1.05))
        axes.spines["left"].set_visible(False)
        axes.locator_params("x", nbins=3)
        name_panel(axes, label_of(results, outcome), 24)
    return figure
