"""What an adapter hands to the platform."""

from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from cohortex.tables.findings import findings, gathered


@dataclass(frozen=True)
class Records:
    """Rows of harmonised variables from one source table.

    The platform sends each variable to its own table, so one row may hold a person's sex, their MMSE and a scan.

    Parameters
    ----------
    frame : DataFrame
        `participant_id` and any other variables of the dictionary, with `file` and `row` for the findings.
    are_visits : bool, default=True
        Whether each row is a visit. Otherwise it is a form or a scan, which joins the visit that its `visit_id`
        names, or else the nearest in date.
    priority : int, default=0
        Where two sources disagree, the higher priority wins. At equal priority neither value is kept.
    findings : DataFrame
        What was set aside on the way here.
    origins : dict
        For each variable, the file and column that it came from.
    """

    frame: pl.DataFrame
    are_visits: bool = True
    priority: int = 0
    findings: pl.DataFrame = field(default_factory=lambda: gathered([]))
    origins: dict[str, str] = field(default_factory=dict)

    def with_columns(self, **columns: pl.Expr | pl.Series) -> Self:
        return replace(self, frame=self.frame.with_columns(**columns))

    def derive(self, name: str, value: pl.Expr, origin: str | None = None) -> Self:
        """Set a variable from others, if the records have all of those. `origin` says how, for the reports."""
        inputs = value.meta.root_names()
        if not set(inputs) <= set(self.frame.columns):
            return self
        sources = dict.fromkeys(self.origins[source].partition(": ")[2] for source in inputs if source in self.origins)
        described = f"{self.frame['file'].first()!s}: {origin or 'from ' + ', '.join(sources)}"
        return replace(self.with_columns(**{name: value}), origins=self.origins | {name: described})

    def drop(self, *names: str) -> Self:
        origins = {name: origin for name, origin in self.origins.items() if name not in names}
        return replace(self, frame=self.frame.drop(names, strict=False), origins=origins)

    def set_aside(self, where: pl.Expr, reason: str, *, variable: str | None = None, detail: str | None = None) -> Self:
        """Remove whole rows, or one variable's values, and record each as a finding."""
        # As a column, since Polars cannot filter a tall frame by a condition that is constant.
        chosen = self.frame.with_columns(where=where.fill_null(False))["where"]
        if variable is None:
            rows, kept = self.frame.filter(chosen), self.frame.filter(~chosen)
        else:
            rows = self.frame.filter(chosen).drop_nulls(variable)
            kept = self.frame.with_columns(pl.when(~chosen).then(pl.col(variable)).alias(variable))
        found = findings(rows, reason, variable=variable, value=variable, detail=detail)
        return replace(self, frame=kept, findings=gathered([self.findings, found]))
