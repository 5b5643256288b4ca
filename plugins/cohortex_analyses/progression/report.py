"""The findings and the section on progression and trial planning."""

from collections.abc import Iterator, Mapping

from cohortex import (
    DASH,
    FEWEST_PEOPLE,
    LINES,
    WITHHELD,
    Block,
    DataTable,
    Heading,
    Note,
    Picture,
    Points,
    Results,
    Shown,
    StoredRow,
    colour,
    draw_band,
    fixed,
    interval,
    listed,
    name_panel,
    p_value,
    panels,
    spelt,
)
from cohortex_analyses.followed import NO_DEATHS, from_baseline
from cohortex_analyses.progression.risks import FIGURE, GROUPS

# Ten for each term of the Cox model.
_COMFORTABLE_EVENTS = 30


def findings(results: Results) -> Iterator[str]:
    """Say who progressed, and how well the score foretold it."""
    output = results.scope.output
    wordings = {
        "score_sd": f"for a score one SD {output.worse}",
        "score_positive": f"for a score of {output.positive_range(results.scope.thresholds[0])}",
    }
    for followed in results.rows("transitions"):
        transition = followed["transition"]
        events = _events(results, transition)
        if _are_too_few(events) and results.detail("has_reference"):
            continue
        yield (
            f"Of {followed['n']} people followed in {results.cohort}{_for_how_long(followed)}, "
            f"{events} went from {spelt(transition)}."
        )
        rows = {words: results.effect(transition, "cox", term) for term, words in wordings.items()}
        ratios = [f"{interval(row)} {words}" for words, row in rows.items() if row and not row["reason"]]
        if not ratios:
            yield "No hazard ratio could be estimated."
            continue
        yield f"The hazard ratio was {', and '.join(ratios)}{adjustment(next(filter(None, rows.values())))}."


def adjustment(ratio: StoredRow) -> str:
    """Say what a hazard ratio is adjusted for. Given age, a score that is mostly age has a ratio near 1."""
    return f", given {listed(map(spelt, ratio['covariates'].split(', ')))}" if ratio["covariates"] else ""


def blocks(results: Results) -> Iterator[Block]:
    for followed in results.rows("transitions"):
        transition = followed["transition"]
        events = _events(results, transition)
        yield Heading(f"{results.title}: {spelt(transition)}")
        yield f"Of {followed['n']} people followed{_for_how_long(followed)}, {events} progressed."
        if _are_too_few(events):
            yield "That is too few to show a risk or a hazard ratio."
            continue
        if events.people and events.people < _COMFORTABLE_EVENTS:
            yield Note(f"All below rests on only {events} events. Read the intervals, and not the estimates.")
        if not followed["knows_deaths"]:
            yield Note(NO_DEATHS)
        if curves := results.curves(FIGURE, transition):
            yield _picture(results, transition, curves)
        yield _hazard_table(results, transition)
        yield _trial_table(results, transition, followed["n"])
    yield from map(Note, results.notes("caution") if results.rows("transitions") else ())


def _events(results: Results, transition: str) -> Shown:
    (row,) = results.rows("counts", name="progressed", part=transition)
    events: Shown = row["n"]
    return events


def _are_too_few(events: Shown) -> bool:
    return events.people is None or events.people < FEWEST_PEOPLE


def _for_how_long(followed: StoredRow) -> str:
    years = followed["median_years"]
    return "" if years is None else f" for a median of {fixed(years, 1)} years"


def _picture(results: Results, transition: str, curves: Mapping[str, Points]) -> Picture:
    figure, (axes,) = panels(1, 2, height=2.6)
    for name, points in curves.items():
        index = int(GROUPS[name])
        draw_band(axes, from_baseline(points), colour(index), linestyle=LINES[index], label=name)
    axes.set(xlabel="Years from baseline", ylabel="Share who progressed", ylim=(0, None))
    axes.legend(loc="upper left")
    name_panel(axes, results.title)
    caption = (
        "Cumulative incidence with 95% bands, at half years that lie enough events apart. A group with under "
        f"{FEWEST_PEOPLE} events is not drawn."
    )
    return Picture(f"progression-{results.title}-{transition}", figure, caption)


def _hazard_table(results: Results, transition: str) -> DataTable:
    labels = {
        "score_positive": "Score-positive against score-negative",
        "score_sd": f"For a score one SD {results.scope.output.worse}",
    }
    ratios = results.rows("effects", outcome=transition)
    return DataTable(
        f"hazards-{results.title}-{transition}",
        ["", "n", "Hazard ratio", "P"],
        [[labels[row["term"]], str(row["n"]), _ratio(row), p_value(row["p"])] for row in ratios],
        f"Cause-specific Cox model, adjusted for {ratios[0]['covariates'] or 'nothing'}.",
    )


def _ratio(row: StoredRow) -> str:
    return interval(row) if row["reason"] in (None, WITHHELD) else f"not estimated: {row['reason']}"


def _trial_table(results: Results, transition: str, followed: Shown) -> Block:
    trial, stored = results.detail("trial"), results.rows("trials", transition=transition)
    if not any(row["enrol"] for row in stored):
        reason = stored[0]["reason"]
        why = "its figures would give away a small count" if reason == WITHHELD else reason
        return f"No {trial['years']:g}-year trial could be sized: {why}."
    caption = (
        f"To detect a hazard ratio of {trial['hazard_ratio']:g} over {trial['years']:g} years with "
        f"{trial['power']:.0%} power. The range of the number to enrol follows from the 95% interval of the risk."
    )
    columns = ["Enrolling", "Eligible", "Events", "Risk", "Enrol", "Screen"]
    rows = [_trial_row(results, row, followed) for row in stored]
    return DataTable(f"trial-{results.title}-{transition}", columns, rows, caption)


def _trial_row(results: Results, row: StoredRow, followed: Shown) -> list[str]:
    threshold = row["threshold"]
    who = "Everyone" if threshold is None else f"Score of {results.scope.output.positive_range(threshold)}"
    eligible = row["n"].percent_of(followed) or f"{row['n']} people"
    events = DASH if row["events"] is None else f"{row['events']:,}"
    risk = interval(row | {"value": row["risk"]})
    if row["enrol"] is None:
        return [who, eligible, events, risk, DASH, DASH]
    enrol = f"{row['enrol']:,} ({row['enrol_lower']:,} to {row['enrol_upper']:,})"
    # With the number eligible, the number to screen gives the number who were followed.
    screen = f"{row['screen']:,}" if followed.is_exact else WITHHELD
    return [who, eligible, events, risk, enrol, screen]
