"""The opening section: what was found, in plain sentences."""

from collections.abc import Iterator, Sequence

from cohortex.formatting import SMALLEST_COUNT, count_and_share, interval, masked
from cohortex.reports.discoveries import outcomes_tried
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
    cautions = [f"{each.cohort}: {note}" for each in evaluations if each.is_primary for note in _cautions(each)]
    return Section("Findings", [*opening, Bullets(sentences), *map(Note, cautions)])


def _cautions(each: Evaluated) -> list[str]:
    return [*each.notes, *(found.caution for found in each.results.progression.values() if found.caution)]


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
            yield "That is no better than chance." if auc["upper"] >= 0.5 else "Higher scores went with controls."
        sensitivity, specificity = (interval(each.metric(name)) for name in ("sensitivity", "specificity"))
        yield f"At {results.thresholds[0]:g}, sensitivity was {sensitivity} and specificity {specificity}."
        if (intercept := each.metric("calibration_intercept")) and (direction := _direction(intercept)):
            yield f"Read as a probability, the score {'understated' if direction > 0 else 'overstated'} the risk."
    elif r2 and r2["value"] is not None:
        error = interval(each.metric("mae"), None)
        yield f"In {each.title} ({people}), R\u00b2 for {results.label} was {interval(r2)}."
        yield f"The mean absolute error was {error}."
    elif each.is_primary and results.flow.included >= SMALLEST_COUNT:
        positives = count_and_share(results.positives, results.flow.included)
        yield f"In {each.cohort}, {positives} of {results.flow.included:,} scored {results.thresholds[0]:g} or more."
        if auc or r2:
            yield "There were too few cases or controls to judge the score."
        elif not results.judged and not results.progression:
            yield "There is no reference to judge the score against."
    elif each.is_primary:
        yield f"In {each.cohort}, too few people could be evaluated."


def _direction(row: Row) -> int:
    return 0 if row["lower"] is None else (row["lower"] > 0) - (row["upper"] < 0)


def _outcomes(each: Evaluated) -> list[str]:
    return [*outcomes_tried(each), *group_findings(each), *association_findings(each)]
