"""What a harmonised cohort can tell an analysis about the evaluated people, beyond their scores."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from cohortex.analysis.evaluated import FollowUp, Source
from cohortex.dictionary.output import Output
from cohortex.errors import PluginError
from cohortex.presentation.formatting import listed
from cohortex.scoring import follow_up
from cohortex.scoring.card import Card
from cohortex.scoring.dementia_follow_up import dementia_follow_up, from_last_input, has_stated_times, hindsight_of
from cohortex.scoring.hindsight import OF_LAST_VISITS, known_later
from cohortex.scoring.rows import KEYS, CohortRows, years_ago
from cohortex.scoring.sample import EXTRA_COLUMNS, Sample
from cohortex.tables.expression import Expression
from cohortex.visits.derived import compute
from cohortex.wording import suggestion

WAS_SEEN = pl.col("role").is_in(["train", "tuning", "unknown"])
"""Whether a model may have seen the person of a row of `scores`."""
_WORSE = {"unimpaired": ("mci", "dementia"), "mci": ("dementia",)}
_BY_RECORDS = "no record of dementia to a first record"
_LAST_VISIT = (
    "each person's last visit was evaluated, and which visit is the last depends on what happened afterwards. "
    'Evaluate with `visit = "first"`'
)


@dataclass(frozen=True)
class Trained:
    """A model's card, and the inputs that it was given in a cohort whose sites were corrected."""

    card: Card
    corrected: pl.LazyFrame | None = None


@dataclass(frozen=True)
class OtherModel:
    """A model that an evaluation's `against` names, with its scores in the cohort."""

    scores: pl.LazyFrame
    output: Output
    variables: Collection[str]
    """Those that decide its scores, and who has one."""


@dataclass(frozen=True)
class CohortSource(Source):
    cohort: CohortRows
    keys: pl.DataFrame
    """The evaluated visit of each person, in their order."""
    trained: Trained | None = None
    """Given where the cohort is not the one that the model was trained on."""
    inputs: Collection[str] = ()
    """The variables that the score is computed from."""
    sample: Sample = field(default_factory=Sample)
    """How the people and their visits were chosen."""
    score_sample: Sample = field(default_factory=Sample)
    """How those who have a score were chosen."""
    others: Mapping[str, OtherModel] = field(default_factory=dict)
    tables: Mapping[str, pl.LazyFrame] = field(default_factory=dict)
    """The scorer's own `tables`."""
    _carried: dict[tuple[str, float], pl.DataFrame] = field(default_factory=dict, init=False, compare=False, repr=False)
    """What `carried` has found, which each analysis of an outcome asks for several times."""
    _at_visits: dict[str, pl.Series] = field(default_factory=dict, init=False, compare=False, repr=False)
    """Likewise the columns that `visits` has given."""

    def variables(self, names: Sequence[str]) -> pl.DataFrame:
        """Return some variables at the evaluated visits."""
        self._require(names)
        return self._at_evaluated_visits(self.cohort.select(names, at_scan=True)).select(names)

    def follow_up(self) -> Mapping[str, FollowUp]:
        cohort, found = self.cohort, {}
        if "diagnosis" in cohort.measured:
            for stage, worse in _WORSE.items():
                found[f"{stage} to {' or '.join(worse)}"] = follow_up.by_visits(self.keys, cohort, worse, stage)
        if "dementia_date" in cohort.measured:
            found[_BY_RECORDS] = follow_up.by_records(self.keys, cohort)
        found = {
            name: self._unless_hindsight(from_last_input(each, self.keys, cohort, self.inputs))
            for name, each in found.items()
        }
        if has_stated_times(cohort) and self._to_dementia:
            found[FollowUp.TO_DEMENTIA] = self._to_dementia
        return found

    def hindsight(self) -> str | None:
        if "last" in (self.sample.visit, self.score_sample.visit) and self._has_earlier_visits():
            return _LAST_VISIT
        if later := self._known_later([*self.sample.variables, *self.score_sample.variables]):
            return (
                f"the sample uses {listed(later)}, which is known only after baseline. Those who already have "
                "dementia are left out without it"
            )
        return hindsight_of(self.inputs, self.cohort)

    def hindsight_in(self, names: Collection[str]) -> str | None:
        for name in names:
            other = self.others.get(name)
            if self._known_later(other.variables if other else Expression(name).names):
                return f"`{name}` rests on what happened after baseline"
        return None

    def other_score(self, name: str) -> pl.Series | None:
        if name not in self.others:
            return None
        other = self.others[name]
        unseen = other.scores.filter(~WAS_SEEN).select(*KEYS, "score")
        return other.output.oriented(self._at_evaluated_visits(unseen)["score"])

    def dementia_follow_up(self) -> FollowUp | None:
        return self._to_dementia

    def carried(self, variable: str, most_years: float) -> tuple[pl.Series, pl.Series]:
        self._require([variable])
        if (variable, most_years) not in self._carried:
            rows = self._at_evaluated_visits(self.cohort.select([], carry={variable: most_years}))
            self._carried[variable, most_years] = rows.select(variable, years_ago(variable))
        earlier = self._carried[variable, most_years]
        return earlier[variable], earlier[years_ago(variable)]

    def standardised_inputs(self) -> Mapping[str, pl.LazyFrame]:
        if self.trained is None or not self.trained.card.spread.moments:
            return {}
        card, corrected = self.trained.card, self.trained.corrected
        inputs = {"measured": self._numbered().join(card.visits(self.cohort), on=KEYS, maintain_order="left")}
        if corrected is not None:
            with_corrected = inputs["measured"].update(corrected, on=KEYS, include_nulls=True)
            inputs["corrected"] = compute(with_corrected, card.inputs, card.definitions)
        return {name: rows.select("person", *card.spread.z_scores()) for name, rows in inputs.items()}

    def scorer_table(self, name: str) -> pl.DataFrame | None:
        return self.tables[name].drop(*KEYS, "path", strict=False).collect() if name in self.tables else None

    def visits(self, variables: Sequence[str]) -> pl.DataFrame:
        self._require(variables)
        wanted = ["person", "years", *variables]
        if not self._at_visits.keys() >= set(wanted):
            self._at_visits.update(self._timed_visits(variables).to_dict())
        return pl.DataFrame([self._at_visits[name] for name in wanted])

    def _timed_visits(self, variables: Sequence[str]) -> pl.DataFrame:
        visits = self.cohort.select([*follow_up.CLOCKS, *variables])
        evaluated = self._numbered().join(visits, on=KEYS).select("person", "participant_id", *follow_up.CLOCKS)
        paired = visits.join(evaluated, on="participant_id", suffix=follow_up.AT_BASELINE)
        timed = paired.with_columns(years=follow_up.years_from_baseline()).sort("person", "visit_number")
        return timed.select("person", "years", *variables).collect()

    @cached_property
    def _to_dementia(self) -> FollowUp | None:
        found = dementia_follow_up(self.keys, self.cohort, self.inputs)
        return None if found is None else self._unless_hindsight(found)

    def _known_later(self, names: Collection[str]) -> list[str]:
        later = known_later(names, self.cohort.dictionary, self.cohort.behind_scores)
        return [name for name in later if name != OF_LAST_VISITS or self._has_repeated_visits()]

    def _unless_hindsight(self, found: FollowUp) -> FollowUp:
        return replace(found, reason=found.reason or self.hindsight())

    def _has_earlier_visits(self) -> bool:
        is_later = pl.col("visit_number") > pl.col("visit_number").min().over("participant_id")
        return self._at_evaluated_visits(self.cohort.select([]).select(*KEYS, is_later=is_later))["is_later"].any()

    def _has_repeated_visits(self) -> bool:
        return bool(
            self.cohort.tables["visits"].select(pl.col("participant_id").is_duplicated().any()).collect().item()
        )

    def _numbered(self) -> pl.LazyFrame:
        return self.keys.lazy().with_columns(person=pl.int_range(pl.len()))

    def _at_evaluated_visits(self, rows: pl.LazyFrame) -> pl.DataFrame:
        return follow_up.aligned(rows, self.keys)

    def _require(self, names: Sequence[str]) -> None:
        named = (*self.cohort.dictionary, *self.cohort.scores, *EXTRA_COLUMNS)
        known = [name for name in named if name not in self.cohort.dictionary.identifying]
        for name in names:
            if name not in known:
                raise PluginError(f"An analysis asked for '{name}', which it cannot have. {suggestion(name, known)}")
