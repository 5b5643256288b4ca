"""The section on progression and trial planning."""

from collections.abc import Iterator, Sequence

import numpy as np

from cohortex.evaluation.results import Progression
from cohortex.formatting import DASH, fixed, interval, masked, p_value, share, spelt
from cohortex.reports.drawing import LINES, colour, name_panel, panels
from cohortex.reports.evaluated import Evaluated, Row
from cohortex.sections import Block, DataTable, Heading, Note, Picture, Section

# Ten for each term of the Cox model.
_COMFORTABLE_EVENTS = 30


def progression_section(evaluations: Sequence[Evaluated]) -> Section:
    blocks = [
        block
        for each in evaluations
        for name, found in each.results.progression.items()
        for block in _blocks(each, name, found)
    ]
    return Section("Progression and trials", blocks)


def _blocks(each: Evaluated, transition: str, found: Progression) -> Iterator[Block]:
    name = f"{each.title}-{transition}"
    yield Heading(f"{each.title}: {spelt(transition)}")
    years = fixed(found.median_years, 1)
    yield f"Of {found.people:,} people followed for a median of {years} years, {masked(found.events)} progressed."
    if found.events < _COMFORTABLE_EVENTS:
        yield Note(f"All below rests on only {masked(found.events)} events. Read the intervals, and not the estimates.")
    if found.curves:
        figure, (axes,) = panels(1, 2, height=2.6)
        for label, curve in found.curves.items():
            index = int(label == "score-positive")
            axes.step(
                [0, *curve.x],
                np.array([0, *curve.y], float),
                where="post",
                color=colour(index),
                linestyle=LINES[index],
                label=label,
            )
            axes.fill_between(
                curve.x,
                np.array(curve.lower, float),
                np.array(curve.upper, float),
                step="post",
                color=colour(index),
                alpha=0.15,
                linewidth=0,
            )
        axes.set(xlabel="Years from baseline", ylabel="Share who progressed", ylim=(0, None))
        axes.legend(loc="upper left")
        name_panel(axes, each.title)
        yield Picture(
            f"progression-{name}",
            figure,
            "Kaplan-Meier estimates each half year, with 95% bands. A group with under 5 events is not drawn.",
        )

    terms = {"score_positive": "Score-positive against score-negative", "score_sd": "For one SD of score"}
    ratios = [(label, row) for term, label in terms.items() if (row := each.effect(transition, "cox", term))]
    rows = [
        [
            label,
            masked(row["n"]),
            f"not estimated: {row['reason']}" if row["reason"] else interval(row),
            p_value(row["p"]),
        ]
        for label, row in ratios
    ]
    yield DataTable(
        f"hazards-{name}",
        ["", "n", "Hazard ratio", "P"],
        rows,
        f"Cox model, adjusted for {ratios[0][1]['covariates'] or 'nothing'}.",
    )

    trials = each.trials.filter(transition=transition).to_dicts()
    if any(row["enrol"] for row in trials):
        trial = found.trial
        caption = (
            f"To detect a hazard ratio of {trial.hazard_ratio:g} over {trial.years:g} years with "
            f"{trial.power:.0%} power. The range of the number to enrol follows from the 95% interval of the risk."
        )
        columns = ["Enrolling", "Eligible", "Events", "Risk", "Enrol", "Screen"]
        yield DataTable(f"trial-{name}", columns, [_trial_row(row, found.people) for row in trials], caption)
    else:
        yield f"No {found.trial.years:g}-year trial could be sized: {trials[0]['reason']}."


def _trial_row(row: Row, people: int) -> list[str]:
    who = "Everyone" if row["threshold"] is None else f"Score of {row['threshold']:g} or more"
    counts = [who, share(row["n"], people), masked(row["events"])]
    if row["enrol"] is None:
        return [*counts, "not estimated", DASH, DASH]
    enrol = f"{row['enrol']:,} ({row['enrol_lower']:,} to {row['enrol_upper']:,})"
    return [*counts, interval(row | {"value": row["risk"]}), enrol, f"{row['screen']:,}"]
