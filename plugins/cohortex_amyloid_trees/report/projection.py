"""The confirmation tests that a population would need: the paper's Table 3."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from cohortex import DataTable, Evidence, Heading, Section
from cohortex_amyloid_trees.report.judged import Judged, judged
from cohortex_amyloid_trees.scorer import AmyloidTrees

_FEWEST = 5
_COLUMNS = ("Who is tested", "Tests", "Confirmed", "Not confirmed", "More confirmed", "Negative tests avoided")


@dataclass(frozen=True)
class Tests:
    confirmed: float
    not_confirmed: float


def project(truth: pl.Series, is_tested: pl.Series, population: int) -> Tests:
    """Scale a sample's true and false positives up to a population like it."""
    confirmed, not_confirmed = (population * (is_tested & result).sum() / len(truth) for result in (truth, ~truth))
    return Tests(float(confirmed), float(not_confirmed))


def usual_referral(scorer: AmyloidTrees) -> Tests:
    tested = scorer.population * scorer.usual_tested_share
    return Tests(tested * scorer.usual_confirmed_share, tested * (1 - scorer.usual_confirmed_share))


def projection_section(scorer: AmyloidTrees, evidence: Evidence) -> Section:
    blocks: list[str | Heading | DataTable] = []
    unit = "In millions. " if _in_millions(scorer.population) else ""
    caption = f"{unit}The last two columns compare with usual referral. Rows that rest on 1 to 4 people are withheld."
    for cohort, algorithms in judged(scorer, evidence).items():
        rows = list(_rows(scorer, algorithms))
        blocks += [Heading(f"At the rates of {cohort}"), DataTable(f"projection-{cohort}", _COLUMNS, rows, caption)]
    opening = (
        f"For {scorer.population:,} people like those evaluated, with the same share of amyloid. Usual referral, with "
        f"no algorithm, is taken to test {scorer.usual_tested_share:.0%} of them and to confirm amyloid in "
        f"{scorer.usual_confirmed_share:.0%} of the tests. That is assumed, and was not measured in these cohorts."
    )
    return Section("Projected confirmation tests", [opening, *blocks] if blocks else [])


def _rows(scorer: AmyloidTrees, algorithms: Sequence[Judged]) -> Iterator[list[str]]:
    usual = usual_referral(scorer)

    def written(people: float) -> str:
        scale, decimals = (1e6, 2) if _in_millions(scorer.population) else (1, 0)
        return f"{round(people / scale, decimals) + 0.0:,.{decimals}f}".replace("-", "\u2212")

    def cells(tests: Tests) -> list[str]:
        gains = (tests.confirmed - usual.confirmed, usual.not_confirmed - tests.not_confirmed)
        counts = (tests.confirmed + tests.not_confirmed, tests.confirmed, tests.not_confirmed, *gains)
        return list(map(written, counts))

    everyone = algorithms[0].people["truth"]
    yield ["No algorithm: usual referral", *cells(usual)[:3], "", ""]
    yield ["No algorithm: everyone", *cells(project(everyone, everyone.is_not_null(), scorer.population))]
    for each in algorithms:
        for threshold in each.thresholds:
            people = each.people.select("truth", is_tested=pl.col("score") >= threshold)
            figures = cells(project(people["truth"], people["is_tested"], scorer.population))
            is_revealing = (people.group_by(pl.all()).len()["len"] < _FEWEST).any()
            yield [f"\u2265 {threshold:g}, {each.label}", *(["withheld"] * len(figures) if is_revealing else figures)]


def _in_millions(population: int) -> bool:
    return population >= 5_000_000
