"""What a harmonised cohort can tell an analysis about the evaluated people, beyond their scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from cohortex.analysis.evaluated import FollowUp, Source
from cohortex.errors import PluginError
from cohortex.evaluation import follow_up
from cohortex.scoring.card import Card
from cohortex.scoring.rows import KEYS, CohortRows, years_ago
from cohortex.scoring.sample import EXTRA_COLUMNS
from cohortex.visits.derived import compute
from cohortex.wording import suggestion

_WORSE = {"unimpaired": ("mci", "dementia"), "mci": ("dementia",)}
_BY_RECORDS = "no record of dementia to a first record"
_VISITS_METHOD = (
    "In follow-up by visits, progression was a worse diagnosis at a later visit. Its onset was spread evenly over the "
    "time since the visit before, and put at the midpoint in Cox models. Others were followed to their last diagnosis. "
    f"A death competed, as of the last visit, if it came within {follow_up.OVERDUE:g} times the upper quartile of the "
    "gaps between visits."
)
_RECORDS_METHOD = (
    "In follow-up by records, progression was a first record of dementia. Others were followed to death, to loss or to "
    "the end of the records."
)
_NO_RECORDS_END = (
    "The cohort states no `records_end`, the date up to which its records of dementia are complete. So follow-up was "
    f"ended early, at the first of the latest {follow_up.LATE_SHARE:.0%} of those records (at least "
    f"{follow_up.FEWEST_LATE}), and is too long if more than that came late. State the date to use all of it."
)


@dataclass(frozen=True)
class Trained:
    """A model's card, and the inputs that it was given in a cohort whose sites were corrected."""

    card: Card
    corrected: pl.LazyFrame | None = None


@dataclass(frozen=True)
class CohortSource(Source):
    cohort: CohortRows
    keys: pl.DataFrame
    """The evaluated visit of each person, in their order."""
    trained: Trained | None = None
    """Given where the cohort is not the one that the model was trained on."""

    def variables(self, names: Sequence[str]) -> pl.DataFrame:
        """Return some variables at the evaluated visits."""
        self._require(names)
        return self._at_evaluated_visits(self.cohort.select(names, at_scan=True)).select(names)

    def follow_up(self) -> Mapping[str, FollowUp]:
        knows_deaths = {"death_date", "date"} <= self.cohort.measured
        found = {}
        for transition, followed, method, caution in self._transitions():
            rows = self._at_evaluated_visits(followed.lazy()).select("years", "event", "window")
            found[transition] = FollowUp(rows, knows_deaths, method, caution)
        return found

    def carried(self, variable: str, most_years: float) -> tuple[pl.Series, pl.Series]:
        self._require([variable])
        earlier = self._at_evaluated_visits(self.cohort.select([], carry={variable: most_years}))
        return earlier[variable], earlier[years_ago(variable)]

    def standardised_inputs(self) -> Mapping[str, pl.LazyFrame]:
        if self.trained is None or not self.trained.card.spread.moments:
            return {}
        card, corrected = self.trained.card, self.trained.corrected
        inputs = {"measured": self._numbered().join(card.visits(self.cohort), on=KEYS)}
        if corrected is not None:
            with_corrected = inputs["measured"].update(corrected, on=KEYS, include_nulls=True)
            inputs["corrected"] = compute(with_corrected, card.inputs, card.definitions)
        return {name: rows.select("person", *card.spread.z_scores()) for name, rows in inputs.items()}

    def visits(self, variables: Sequence[str]) -> pl.DataFrame:
        self._require(variables)
        visits = self.cohort.select([*follow_up.CLOCKS, *variables])
        evaluated = self._numbered().join(visits, on=KEYS).select("person", "participant_id", *follow_up.CLOCKS)
        paired = visits.join(evaluated, on="participant_id", suffix=follow_up.AT_BASELINE)
        timed = paired.with_columns(years=follow_up.years_from_baseline()).sort("person", "visit_number")
        return timed.select("person", "years", *variables).collect()

    def _transitions(self) -> Iterator[tuple[str, pl.DataFrame, str, str | None]]:
        cohort = self.cohort
        if "diagnosis" in cohort.measured:
            diagnosis = self.variables(["diagnosis"]).to_series()
            for stage, worse in _WORSE.items():
                followed = follow_up.from_visits(self.keys.filter(diagnosis == stage), cohort, worse)
                yield f"{stage} to {' or '.join(worse)}", followed, _VISITS_METHOD, None
        if "dementia_date" in cohort.measured:
            caution = None if cohort.records_end else _NO_RECORDS_END
            yield _BY_RECORDS, follow_up.from_records(self.keys, cohort), _RECORDS_METHOD, caution

    def _numbered(self) -> pl.LazyFrame:
        return self.keys.lazy().with_columns(person=pl.int_range(pl.len()))

    def _at_evaluated_visits(self, rows: pl.LazyFrame) -> pl.DataFrame:
        return self.keys.lazy().join(rows, on=KEYS, how="left", maintain_order="left").collect()

    def _require(self, names: Sequence[str]) -> None:
        named = (*self.cohort.dictionary, *self.cohort.scores, *EXTRA_COLUMNS)
        known = [name for name in named if name not in self.cohort.dictionary.identifying]
        for name in names:
            if name not in known:
                raise PluginError(f"An analysis asked for '{name}', which it cannot have. {suggestion(name, known)}")
