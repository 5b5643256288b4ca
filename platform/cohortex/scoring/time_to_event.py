"""The target of a scorer that learns from follow-up: the time to dementia, with death competing."""

import polars as pl

from cohortex.analysis.evaluated import FollowUp
from cohortex.errors import ModelError
from cohortex.scoring.card import Card
from cohortex.scoring.dementia_follow_up import dementia_follow_up
from cohortex.scoring.rows import CohortRows
from cohortex.scoring.sample import Reference

REFERENCE = Reference("TRUE", "time to dementia")
"""It rules out no visit, since who has follow-up is known only once each person's baseline has been chosen."""
NOT_FOLLOWED = "no follow-up while free of dementia"
COLUMNS = {name: f"{name} of follow-up" for name in ("years", "event", "window")}
"""What a training set calls each column of follow-up. No variable can have these names."""
SOURCES = "years_to_event and event, date and dementia_date, or diagnosis at later visits"
_NO_DEATHS = "The training cohort records no deaths, so the risk is that of someone who does not die first."


def followed(baseline: pl.DataFrame, cohort: CohortRows, card: Card) -> tuple[pl.DataFrame, list[str]]:
    """Follow each person from their baseline visit, or raise a ModelError that says why the cohort cannot.

    Returns
    -------
    people : DataFrame
        The visits with the `COLUMNS`, and a `target` that is true for dementia and null without follow-up.
    notes : list of str
        What a reader must be told about the follow-up.
    """
    found = dementia_follow_up(baseline, cohort, card.inputs)
    if found is None:
        raise ModelError(
            f"{card.scorer} cannot be trained on {cohort.name}, which has no follow-up. "
            f"Under [cohorts.{cohort.name}.columns], map {SOURCES}."
        )
    if found.reason:
        raise ModelError(f"{card.scorer} cannot be trained on {cohort.name}: {found.reason}.")
    people = baseline.hstack(found.rows.rename(COLUMNS))
    people = people.with_columns(target=pl.col(COLUMNS["event"]) == FollowUp.ONSET)
    notes = [found.caution, None if found.knows_deaths else _NO_DEATHS]
    return people, [note for note in notes if note]


def follow_up_in(people: pl.DataFrame) -> pl.DataFrame:
    """Return the follow-up of a training set under its plain names. It is empty for any other kind of target."""
    return people.select(pl.col(column).alias(name) for name, column in COLUMNS.items() if column in people.columns)
