"""The section on progression and trial planning."""

from collections.abc import Iterator, Sequence

import numpy as np

from cohortex.evaluation.results import Progression
from cohortex.formatting import DASH, SMALLEST_COUNT, fixed, interval, masked, p_value, share, spelt
from cohortex.reports.drawing import LINES, colour, name_panel, panels
from cohortex.reports.evaluated import Evaluated, Row
from cohortex.scoring.output import Output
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


def progression_findings(each: Evaluated) -> Iterator[str]:
    """Say who progressed in the primary evaluation, and how well the score foretold it."""
    if not each.is_primary:
        return
    for transition, found in each.results.progression.items():
        if found.events < SMALLEST_COUNT and each.results.judged:
            continue
        yield (
            f"Of {found.people:,} people followed in {each.cohort} for a median of {fixed(found.median_years, 1)} "
            f"years, {masked(found.events)} went from {spelt(transition)}."
        )
        wordings = {
            "score_sd": f"for a score one SD {each.results.output.worse}",
            "score_positive": f"for a score of {each.results.output.positive_range(each.results.thresholds[0])}",
        }
        rows = {words: each.effect(transition, "cox", term) for term, words in wordings.items()}
        ratios = [f"{interval(row)} {words}" for words, row in rows.items() if row and not row["reason"]]
        yield f"The hazard ratio was {', and '.join(ratios)}." if ratios else "No hazard ratio could be estimated."


def _blocks(each: Evaluated, transition: str, found: Progression) -> Iterator[Block]:
    name = f"{each.title}-{transition}"
    yield Heading(f"{each.title}: {spelt(transition)}")
    years = fixed(found.median_years, 1)
    yield f"Of {found.people:,} people followed for a median of {years} years, {masked(found.events)} progressed."
    if found.caution:
        yield Note(found.caution)
    if found.events < SMALLEST_COUNT:
        yield "That is too few to estimate a risk or a hazard ratio."
        return
    if found.events < _COMFORTABLE_EVENTS:
        yield Note(f"All below rests on only {found.events} events. Read the intervals, and not the estimates.")
    if not found.knows_deaths:
        yield Note(
            "No deaths could be dated, so anyone who died counts as censored. That overstates the risk in the old."
        )
    if found.curves:
        yield _picture(f"progression-{name}", each.title, found)

    terms = {
        "score_positive": "Score-positive against score-negative",
        "score_sd": f"For a score one SD {each.results.output.worse}",
    }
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
        f"Cause-specific Cox model, adjusted for {ratios[0][1]['covariates'] or 'nothing'}.",
    )

    trials = each.trials.filter(transition=transition).to_dicts()
    if any(row["enrol"] for row in trials):
        trial = found.trial
        caption = (
            f"To detect a hazard ratio of {trial.hazard_ratio:g} over {trial.years:g} years with "
            f"{trial.power:.0%} power. The range of the number to enrol follows from the 95% interval of the risk."
        )
        columns = ["Enrolling", "Eligible", "Events", "Risk", "Enrol", "Screen"]
        rows = [_trial_row(row, found.people, each.results.output) for row in trials]
        yield DataTable(f"trial-{name}", columns, rows, caption)
    else:
        yield f"No {found.trial.years:g}-year trial could be sized: {trials[0]['reason']}."


def _picture(name: str, title: str, found: Progression) -> Picture:
    figure, (axes,) = panels(1, 2, height=2.6)
    for label, curve in found.curves.items():
        index = int(label == "score-positive")
        # The curve starts at its first event, and the risk was still 0 half a year before that.
        years = [0, curve.x[0] - 0.5, *curve.x]
        risk, lower, upper = (np.array([0, 0, *part], float) for part in (curve.y, curve.lower, curve.upper))
        axes.plot(years, risk, color=colour(index), linestyle=LINES[index], label=label)
        axes.fill_between(years, lower, upper, color=colour(index), alpha=0.15, linewidth=0)
    axes.set(xlabel="Years from baseline", ylabel="Share who progressed", ylim=(0, None))
    axes.legend(loc="upper left")
    name_panel(axes, title)
    caption = "Cumulative incidence each half year, with 95% bands. A group with under 5 events is not drawn."
    return Picture(name, figure, caption)


def _trial_row(row: Row, people: int, output: Output) -> list[str]:
    who = "Everyone" if row["threshold"] is None else f"Score of {output.positive_range(row['threshold'])}"
    counts = [who, share(row["n"], people), masked(row["events"])]
    if row["enrol"] is None:
        return [*counts, "not estimated", DASH, DASH]
    enrol = f"{row['enrol']:,} ({row['enrol_lower']:,} to {row['enrol_upper']:,})"
    return [*counts, interval(row | {"value": row["risk"]}), enrol, f"{row['screen']:,}"]
