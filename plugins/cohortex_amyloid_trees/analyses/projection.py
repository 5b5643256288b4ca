"""The confirmation tests that a population would need: the paper's Table 3."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from cohortex import (
    WITHHELD,
    Block,
    DataTable,
    Evaluated,
    Heading,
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
        everyone = {"tested": "everyone", **self._projected(people, among=people)}
        yield Record(PROJECTED_TESTS, everyone, people=people, counts=["truth"])
        for threshold in self.thresholds(people):
            is_positive = people.positive_at(threshold)
            figures = self._projected(people.where(is_positive), among=people)
            values = {"tested": "positive", "threshold": threshold, **figures}
            yield Record(PROJECTED_TESTS, values, people=people, counts=["truth", is_positive])

    def _usual_referral(self) -> Tests:
        tested, share = self.settings.population * self.settings.usual_tested_share, self.settings.usual_confirmed_share
        return Tests(tested * share, tested * (1 - share))

    def _projected(self, tested: Evaluated, among: Evaluated) -> dict[str, float]:
        scale = self.settings.population / len(among)
        cases = int(tested.truth.sum())
        tests, usual = Tests(scale * cases, scale * (len(tested) - cases)), self._usual_referral()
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
            [label, *self._cells(row)]
            for tested, label in _WITHOUT_AN_ALGORITHM.items()
            for row in algorithms[0].rows(PROJECTED_TESTS.name, tested=tested)
        ]
        rows += [
            [f"\u2265 {row['threshold']:g}, {LABELS[each.scope.name]}", *self._cells(row)]
            for each in algorithms
            for row in each.rows(PROJECTED_TESTS.name, tested="positive")
        ]
        unit = "In millions. " if self._is_in_millions else ""
        caption = f"{unit}The last two columns compare with usual referral."
        return DataTable(f"projection-{cohort}", ["Who is tested", *_FIGURES.values()], rows, caption)

    def _cells(self, row: StoredRow) -> list[str]:
        if row["reason"] == WITHHELD:
            return [WITHHELD] * len(_FIGURES)
        scale, decimals = (1e6, 2) if self._is_in_millions else (1, 0)
        return ["" if row[name] is None else fixed(row[name] / scale, decimals) for name in _FIGURES]

    @property
    def _is_in_millions(self) -> bool:
        return self.settings.population >= _WRITTEN_IN_MILLIONS_FROM
