"""The opening section: what was found, in plain sentences."""

from collections.abc import Iterator, Sequence

from cohortex.formatting import SMALLEST_COUNT, count_and_share, interval, listed, masked
from cohortex.reports.effects import outcomes_tried
from cohortex.reports.evaluated import Evaluated, Row
from cohortex.reports.gradients import association_findings
from cohortex.reports.groups import group_findings
from cohortex.reports.progression import progression_findings
from cohortex.sections import Block, Bullets, Note, Section

_WHO = {
    "held_out": ", each scored by a model that had not seen them",
    "external": ", an external sample",
    "unknown": "",
}


def findings_section(evaluations: Sequence[Evaluated], opening: Sequence[Block] = ()) -> Section:
    said: dict[str, list[str]] = {}
    for each in evaluations:
        outcomes = _outcomes(each)
        # Findings on outcomes make a paragraph of their own, so that nobody takes them for the primary evaluation's.
        if outcomes and not each.is_primary:
            opening_words = f"In {each.title} ({masked(each.results.flow.included)} people):"
            said[each.title] = [opening_words, *_headline(each), *outcomes]
        else:
            said.setdefault(each.cohort, []).extend([*_headline(each), *outcomes])
    sentences = [" ".join(cohort) for cohort in said.values() if cohort]
    places: dict[str, list[str]] = {}
    for each in evaluations:
        for caution in _cautions(each):
            places.setdefault(caution, []).append(each.title)
    cautions = [f"{'; '.join(titles)}: {caution}" for caution, titles in places.items()]
    return Section("Findings", [*opening, Bullets(sentences), *map(Note, cautions)])


def _cautions(each: Evaluated) -> list[str]:
    if not each.is_primary:
        return each.results.cautions
    of_follow_up = [found.caution for found in each.results.progression.values() if found.caution]
    return [*each.notes, *each.results.cautions, *of_follow_up]


def _headline(each: Evaluated) -> list[str]:
    """A declared risk is judged by its follow-up first, and any other score by its reference."""
    accuracy, follow_up = list(_accuracy(each)), list(progression_findings(each))
    return [*follow_up, *accuracy] if each.results.output.kind == "risk" else [*accuracy, *follow_up]


def _accuracy(each: Evaluated) -> Iterator[str]:
    results, auc, r2 = each.results, each.metric("auc"), each.metric("r2")
    people = f"{masked(results.judged)} people{_WHO[results.role]}"
    if auc and auc["value"] is not None and not each.is_primary:
        yield f"For {results.label}, the AUC was {interval(auc)} in {masked(results.judged)} people."
    elif auc and auc["value"] is not None:
        yield f"In {each.cohort} ({people}), the AUC for {results.label} was {interval(auc)}."
        if auc["lower"] is not None and auc["lower"] <= 0.5:
            reversed_ = f"{results.output.worse.capitalize()} scores went with controls."
            yield "That is no better than chance." if auc["upper"] >= 0.5 else reversed_
        yield from _at_threshold(each)
        if (intercept := each.metric("calibration_intercept")) and (direction := _direction(intercept)):
            yield f"The score {'understated' if direction > 0 else 'overstated'} the risk."
    elif r2 and r2["value"] is not None:
        error = interval(each.metric("mae"), None)
        yield f"In {each.title} ({people}), R\u00b2 for {results.label} was {interval(r2)}."
        yield f"The mean absolute error was {error}."
    elif each.is_primary and results.flow.included >= SMALLEST_COUNT:
        positives = count_and_share(results.positives, results.flow.included)
        positive = results.output.positive_range(results.thresholds[0])
        yield f"In {each.cohort}, {positives} of {results.flow.included:,} scored {positive}."
        if auc:
            yield from _at_threshold(each)
            yield "There were too few cases or controls for an AUC."
        elif (linear := each.metric("r2_linear")) and linear["value"] is not None:
            yield f"The squared correlation with {results.label} was {interval(linear)} in {people}."
        elif r2:
            yield f"Agreement with {results.label} was not estimated ({r2['reason']})."
        elif not results.judged and not results.progression:
            yield "There is no reference to judge the score against."
    elif each.is_primary:
        yield f"In {each.cohort}, too few people could be evaluated."


def _at_threshold(each: Evaluated) -> Iterator[str]:
    rows = {name: each.metric(name) for name in ("sensitivity", "specificity")}
    figures = [f"{name} was {interval(row)}" for name, row in rows.items() if row and row["value"] is not None]
    if figures:
        yield f"At {each.results.output.positive_range(each.results.thresholds[0])}, {listed(figures)}."


def _direction(row: Row) -> int:
    return 0 if row["lower"] is None else (row["lower"] > 0) - (row["upper"] < 0)


def _outcomes(each: Evaluated) -> list[str]:
    return [*outcomes_tried(each), *group_findings(each), *association_findings(each)]
