"""The confirmation tests that a population would need: the paper's Table 3."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from cohortex import (
    WITHHELD,
    Block,
    DataTable,
    Evaluated,
    Headcount,
    Heading,
    Priority,
    Record,
    Results,
    ResultTable,
    Row,
    Section,
    StoredRow,
    fixed,
)
from cohortex_amyloid_trees.algorithm import LABELS
from cohortex_amyloid_trees.analyses.base import AmyloidAnalysis
from cohortex_amyloid_trees.analyses.metrics import by_cohort

_FIGURES = {
    "tests": "Tests",
    "confirmed": "Confirmed",
    "not_confirmed": "Not confirmed",
    "more_confirmed": "More confirmed",
    "negative_tests_avoided": "Negative tests avoided",
}
PROJECTED_TESTS = ResultTable(
    "projected_tests", {"tested": pl.String(), "threshold": pl.Float64()}, dict.fromkeys(_FIGURES, pl.Float64())
)
_WITHOUT_AN_ALGORITHM = {"usual_referral": "No algorithm: usual referral", "everyone": "No algorithm: everyone"}
_RESULTS = {"true_positives": True, "false_positives": False}
_WRITTEN_IN_MILLIONS_FROM = 5_000_000


class Tests(NamedTuple):
    """How many of a population's tests would confirm amyloid, and how many would not."""

    confirmed: float
    not_confirmed: float

    def figures(self) -> dict[str, float]:
        return {"tests": self.confirmed + self.not_confirmed, **self._asdict()}


class ProjectedTests(AmyloidAnalysis):
    """Scales a sample's true and false positives up to a population like it."""

    name = "projected_tests"
    tables = (PROJECTED_TESTS,)

    def applies(self, people: Evaluated) -> bool:
        return self.evaluates_an_algorithm(people)

    def run(self, people: Evaluated) -> Iterator[Row]:
        people = people.having("truth")
        usual = {"tested": "usual_referral", **self._usual_referral().figures()}
        yield Record(PROJECTED_TESTS, usual, people=people.nobody)
        everyone = {"tested": "everyone", **self._projected(people, len(people))}
        yield Record(PROJECTED_TESTS, everyone, people=people, counts=["truth"])
        for threshold in self.thresholds(people):
            is_positive = people.positive_at(threshold)
            tested = people.where(is_positive)
            values = {"tested": "positive", "threshold": threshold, **self._projected(tested, len(people))}
            yield Record(PROJECTED_TESTS, values, people=people, counts=["truth", is_positive])
            for name, truth in _RESULTS.items():
                yield Headcount(name, tested.where("truth", truth), level=f"{threshold:g}", priority=Priority.COHORT)

    def _usual_referral(self) -> Tests:
        tested, share = self.settings.population * self.settings.usual_tested_share, self.settings.usual_confirmed_share
        return Tests(tested * share, tested * (1 - share))

    def _projected(self, tested: Evaluated, among: int) -> dict[str, float]:
        cases = int(tested.truth.sum())
        return self._scaled(cases, len(tested) - cases, among)

    def _scaled(self, cases: int, controls: int, among: int) -> dict[str, float]:
        scale = self.settings.population / among
        tests, usual = Tests(scale * cases, scale * controls), self._usual_referral()
        return tests.figures() | {
            "more_confirmed": tests.confirmed - usual.confirmed,
            "negative_tests_avoided": usual.not_confirmed - tests.not_confirmed,
        }

    def section(self, results: Sequence[Results]) -> Section:
        settings = self.settings
        blocks: list[Block] = [
            f"For {settings.population:,} people like those evaluated, with the same share of amyloid. Usual referral, "
            f"with no algorithm, is taken to test {settings.usual_tested_share:.0%} of them and to confirm amyloid in "
            f"{settings.usual_confirmed_share:.0%} of the tests. That is assumed, and was not measured in these "
            "cohorts."
        ]
        for cohort, algorithms in by_cohort(results).items():
            blocks += [Heading(f"At the rates of {cohort}"), self._table(cohort, algorithms)]
        return Section("Projected confirmation tests", blocks)

    def _table(self, cohort: str, algorithms: Sequence[Results]) -> DataTable:
        rows = [
            [label, *self._cells(row, algorithms[0])]
            for tested, label in _WITHOUT_AN_ALGORITHM.items()
            for row in algorithms[0].rows(PROJECTED_TESTS.name, tested=tested)
        ]
        rows += [
            [f"\u2265 {row['threshold']:g}, {LABELS[each.scope.name]}", *self._cells(row, each)]
            for each in algorithms
            for row in each.rows(PROJECTED_TESTS.name, tested="positive")
        ]
        unit = "In millions. " if self._is_in_millions else ""
        caption = f"{unit}The last two columns compare with usual referral."
        if any(row[1].startswith("about") for row in rows):
            caption += " A rough row is from counts that were rounded so as to give away no small one."
        return DataTable(f"projection-{cohort}", ["Who is tested", *_FIGURES.values()], rows, caption)

    def _cells(self, row: StoredRow, results: Results) -> list[str]:
        scale, decimals = (1e6, 2) if self._is_in_millions else (1, 0)
        if row["reason"] != WITHHELD:
            return ["" if row[name] is None else fixed(row[name] / scale, decimals) for name in _FIGURES]
        rough = self._from_published_counts(row, results)
        if rough is None:
            return [WITHHELD] * len(_FIGURES)
        # To about a hundredth of the population, which is 100,000 in the paper's.
        places = -math.floor(math.log10(self.settings.population / 100 / scale))
        return [f"about {fixed(round(rough[name] / scale, places), max(places, 0))}" for name in _FIGURES]

    def _from_published_counts(self, row: StoredRow, results: Results) -> dict[str, float] | None:
        """Scale up the rounded counts of a withheld row, unless they are too few to say much."""
        if row["threshold"] is None:
            return None
        cases, controls = (
            results.rows("counts", name=name, level=f"{row['threshold']:g}")[0]["n"] for name in _RESULTS
        )
        if cases.people is None or controls.people is None or not cases.percent_of(row["n"]):
            return None
        return self._scaled(cases.people, controls.people, row["n"].people)

    @property
    def _is_in_millions(self) -> bool:
        return self.settings.population >= _WRITTEN_IN_MILLIONS_FROM
