"""How many people have each factor of a score."""

from collections.abc import Iterator, Sequence

import polars as pl

from cohortex import DASH, Analysis, Caution, DataTable, Evaluated, Headcount, Results, Row, Section


class FactorCounts(Analysis):
    """Counts the people who have each of the score's conditions, and gives the score's caution."""

    name = "risk_factors"
    order = 35
    always = True

    labels: dict[str, str]
    caution: str | None

    def applies(self, people: Evaluated) -> bool:
        return people.evaluation == "primary" and len(people) > 0

    def run(self, people: Evaluated) -> Iterator[Row]:
        for name in self.labels:
            yield Headcount(name, people.where(pl.col(f"points_{name}") != 0))
        if self.caution:
            yield Caution(self.caution)

    def section(self, results: Sequence[Results]) -> Section:
        def cell(each: Results, name: str) -> str:
            count = each.count(name)
            return DASH if count is None else count.with_percent_of(each.people)

        rows = [["People", *(str(each.people) for each in results)]]
        rows += [[label, *(cell(each, name) for each in results)] for name, label in self.labels.items()]
        table = DataTable(self.name, ["", *(each.cohort for each in results)], rows, "People who have each factor.")
        return Section("Where the score comes from", [table])
