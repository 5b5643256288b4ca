"""A summary of what changed between two versions, with no participant in it."""

from collections.abc import Callable

import polars as pl

from cohortex.dictionary import BUILT_IN
from cohortex.presentation.formatting import DASH, brief, in_words, spelt
from cohortex.presentation.sections import DataTable, Section
from cohortex.wording import preview

OF_RESULTS = ("metric moved", "evidence changed")
_NOUNS = {"visits": "visit"} | {name: kind.noun for name, kind in BUILT_IN.kinds.items()}


def change_tables(changes: pl.DataFrame, write_count: Callable[[int], str]) -> list[DataTable]:
    """Return the changes to people and scores as counts, then the overall figures and grades that moved."""
    of_people = changes.filter(~pl.col("change").is_in(OF_RESULTS))
    shift = pl.format("{} to {}", pl.col("before").fill_null("none"), pl.col("after").fill_null("none"))
    grouped = of_people.with_columns(shift=pl.when(change="diagnosis changed").then(shift)).group_by(
        "cohort", "model", "change", "table", "shift", maintain_order=True
    )
    counts = [
        [
            cohort or "",
            model or "",
            in_words(_named(change, table)),
            spelt(shift) if shift else preview(rows["variable"].drop_nulls().unique(maintain_order=True), 8),
            write_count(rows.height) if rows["participant_id"].count() else "",
        ]
        for (cohort, model, change, table, shift), rows in grouped
    ]
    overall = changes.filter(pl.col("item").str.contains(r"^[^,]+, all(,|$)"), change="metric moved")
    metrics = [
        [
            row["cohort"],
            row["model"],
            row["item"].replace(", all", ""),
            row["variable"],
            *(_number(row[side]) for side in ("before", "after")),
        ]
        for row in overall.iter_rows(named=True)
    ]
    grades = [
        [
            row["cohort"],
            row["model"],
            row["item"],
            row["variable"],
            *(spelt(row[side] or DASH) for side in ("before", "after")),
        ]
        for row in changes.filter(change="evidence changed").iter_rows(named=True)
    ]
    tables = [
        DataTable("People, values and scores", ["Cohort", "Model", "Change", "Of", "n"], counts, labels=4),
        DataTable("Figures", ["Cohort", "Model", "Evaluation", "Metric", "Before", "After"], metrics, labels=4),
        DataTable("Evidence grades", ["Cohort", "Model", "Term", "Outcome", "Before", "After"], grades, labels=6),
    ]
    return [table for table in tables if table.rows]


def change_sections(tables: list[DataTable]) -> list[Section]:
    return [Section(table.name, [table]) for table in tables] or [Section("Changes", ["Nothing changed."])]


def _named(change: str, table: str | None) -> str:
    if table in (None, "participants"):
        return change
    noun = _NOUNS.get(str(table), f"{table} record")
    return change.replace("row", noun).replace("value", f"{noun} value")


def _number(text: str | None) -> str:
    return DASH if text is None else brief(float(text))
