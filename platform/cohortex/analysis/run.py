"""Run analyses on the people of one evaluation, and collect their rows into tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from cohortex.analysis.contract import Analysis
from cohortex.analysis.discovery import with_discoveries
from cohortex.analysis.evaluated import EVERYONE, Evaluated
from cohortex.analysis.results import Scope
from cohortex.analysis.rows import EFFECTS, METRICS, NOTES, STANDARD_TABLES, Record, ResultTable, Row
from cohortex.disclosure.control import AUDIT_COLUMNS
from cohortex.disclosure.groups import Priority
from cohortex.disclosure.requests import audit_columns
from cohortex.errors import PluginError


def result_tables(analyses: Iterable[Analysis | type[Analysis]]) -> dict[str, ResultTable]:
    """Return the standard tables, and those that some analyses add."""
    return {table.name: table for table in (*STANDARD_TABLES, *(own for each in analyses for own in each.tables))}


def run_analyses(analyses: Sequence[Analysis], people: Evaluated, scope: Scope) -> dict[str, pl.DataFrame]:
    """Return each table's rows, with the columns that disclosure control needs. `people.tally` hears the counts."""
    tables = result_tables(analyses)
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in tables}
    applying = [each for each in sorted(analyses, key=lambda each: each.order) if each.applies(people)]
    for done, analysis in enumerate(applying):

        def progress(share: float, done: int = done) -> None:
            people.progress((done + share) / len(applying))

        common = {"evaluation": scope.name, "role": scope.role, "analysis": analysis.name}
        for record in _records(analysis, replace(people, progress=progress)):
            if record.table.name not in tables:
                raise PluginError(f"The analysis {analysis.name} must list {record.table.name} under `tables`.")
            rows[record.table.name].append(common | _stored(record, people, scope.is_primary))
    rows[EFFECTS.name] = with_discoveries(rows[EFFECTS.name])
    return {
        name: pl.DataFrame(rows[name], {**table.schema, **AUDIT_COLUMNS}, strict=False)
        for name, table in tables.items()
    }


def _records(analysis: Analysis, people: Evaluated) -> Iterator[Record]:
    for row in analysis.run(people):
        if not isinstance(row, Row):
            raise PluginError(f"The analysis {analysis.name} must give rows such as Metric, not {type(row).__name__}.")
        yield from row.records()


def _stored(record: Record, everyone: Evaluated, is_primary: bool) -> dict[str, Any]:
    """Return a record's columns, and ask for the counts that publishing it would give away."""
    if record.table is NOTES:
        return dict(record.values)
    people = everyone if record.people is None else record.people
    priority = record.priority
    if people.subgroup != EVERYONE:
        priority = max(priority, Priority.DETAIL)
    elif not is_primary:
        priority = max(priority, Priority.FURTHER_EVALUATION)

    n = len(people) if record.values.get("n") is None else record.values["n"]
    audited = audit_columns(people, priority, () if record.for_store_only else record.counts)
    undeclared = [] if record.counts else _implied_counts(record, n)
    if n != len(people):
        # An `n` that is not that of the record's people cannot be audited, and so is never shown exactly.
        audited |= {"n": n, "people_key": None}
    elif undeclared:
        audited["count_keys"] = [audited["people_key"]]
    audited["fewest"] = min(filter(None, [n, *undeclared, audited["fewest"]]), default=0)
    if record.for_store_only:
        # Figures that might be one person's are never published.
        audited |= {"fewest": 1, "denominator": 0}
    return {"subgroup": people.subgroup, **record.values, **audited}


def _implied_counts(record: Record, n: int) -> list[int]:
    """Catch a metric that is plainly a count or a share of its people, though it does not say what it counts."""
    value = record.values.get("value") if record.table is METRICS else None
    if value is None:
        return []
    count = float(value) if isinstance(value, int | np.integer) else value * n
    is_count = 0 < count < n and abs(count - round(count)) < 1e-9
    return [round(count), n - round(count)] if is_count else []
