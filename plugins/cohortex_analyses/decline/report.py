"""The findings and the section on decline."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from cohortex import (
    LINES,
    Block,
    DataTable,
    Heading,
    Picture,
    Results,
    Section,
    colour,
    draw_band,
    interval,
    name_panel,
    p_value,
    panels,
)
from cohortex_analyses.outcomes.reporting import (
    MARK,
    claims,
    in_figures,
    label_of,
    marked_interval,
    none_survived,
    outcome_labels,
    remarks,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FAMILY, SLOPE = "mixed", "score_x_years"
PATHS, SEEN_AGAIN = "decline_paths", "seen_again"
THIRDS = ("Low scores", "Middle scores", "High scores")
_COLUMNS_OF_PANELS = 4
_FIGURE = (
    "The model's mean path at the mean score of each third of the people, with 95% bands: low scores (solid), middle "
    "(dashed) and high (dash-dotted). The model makes each path straight."
)


def decline_findings(results: Results) -> Iterator[str]:
    """Name the discoveries, and keep apart those on the score's own inputs."""
    slopes = {row["outcome"]: row for row in results.rows("effects", term=SLOPE)}
    # `claims` would call them adjusted, and the covariates leave the rate of change as it is.
    rates = {name: row | {"covariates": None} for name, row in slopes.items()}
    own = {name: row for name, row in rates.items() if results.detail(name)["is_input"]}
    others = {name: row for name, row in rates.items() if name not in own}
    subject = "the yearly changes of people with higher scores"
    yield from claims(results, others, subject)
    for claim in claims(results, own, subject):
        yield f"{claim} The score is computed from the same measurements, so this may be regression to the mean."
    if none_survived(slopes):
        yield "No difference in yearly change by the score survived."


def decline_section(results: Sequence[Results]) -> Section:
    blocks: list[Block] = []
    for each in results:
        if not each.rows("effects", term=SLOPE):
            continue
        blocks += [Heading(each.title), _table(each)]
        drawn = [outcome for outcome in outcome_labels(each) if each.curves(PATHS, outcome)]
        for number, outcomes in enumerate(in_figures(drawn), start=1):
            blocks.append(Picture(f"decline-{each.title}-{number}", _figure(each, outcomes), _FIGURE))
        blocks += remarks(each, each.rows("effects", term=SLOPE), "Not estimated")
    return Section("Decline", blocks)


def _table(results: Results) -> DataTable:
    slopes = results.rows("effects", term=SLOPE)
    rows = [
        [
            label_of(results, slope["outcome"]),
            str(slope["n"]),
            str(results.count(SEEN_AGAIN, slope["outcome"])),
            interval(results.effect(slope["outcome"], FAMILY, "years"), None),
            marked_interval(slope),
            p_value(slope["p"]),
        ]
        for slope in slopes
    ]
    columns = ["Outcome", "n", "Seen again", "Change a year at score 0", "Added for one unit of score", "P"]
    covariates = slopes[0]["covariates"]
    adjusted = f" The level, but not the rate of change, is adjusted for {covariates}." if covariates else ""
    caption = f"From the evaluated visit onwards, with 95% intervals.{adjusted} {MARK}"
    return DataTable(f"decline-{results.title}", columns, rows, caption)


def _figure(results: Results, outcomes: Sequence[str]) -> "Figure":
    columns = min(max(len(outcomes), 2), _COLUMNS_OF_PANELS)
    figure, plots = panels(len(outcomes), columns, height=1.9 if columns == _COLUMNS_OF_PANELS else 2.6)
    for axes, outcome in zip(plots, outcomes, strict=True):
        for label, points in results.curves(PATHS, outcome).items():
            third = THIRDS.index(label)
            draw_band(axes, points, colour(third), linestyle=LINES[third], linewidth=1.2, label=label)
        name_panel(axes, label_of(results, outcome), 24)
    plots[0].legend(fontsize="x-small")
    for axes in plots[-columns:]:
        axes.set_xlabel("Years from baseline")
    return figure
