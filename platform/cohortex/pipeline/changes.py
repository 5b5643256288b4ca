"""What differs between two versions of a store."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import polars as pl

from cohortex.errors import StoreError
from cohortex.evaluation.stored import records_of
from cohortex.formatting import masked
from cohortex.pipeline.step import names_in
from cohortex.scoring.output import Output
from cohortex.sections import Section
from cohortex.store.documents import Version
from cohortex.store.snapshots import Snapshot, Store
from cohortex.wording import preview

_TEXT = ("cohort", "model", "change", "table", "participant_id", "item", "variable", "before", "after")
CHANGES = pl.Schema(dict.fromkeys(_TEXT, pl.String()))

_KEYS = {
    "participants": [],
    "visits": ["visit_id"],
    "scans": ["scan_id"],
    "pet": ["visit_id", "date", "tracer"],
    "images": ["path"],
}
# These follow from the rows around them, and say nothing new of their own row.
_FOLLOWING = ("visit_number",)
_FIGURE = ["evaluation", "subgroup", "metric", "threshold"]
_TERM = ["evaluation", "outcome", "family", "term", "scale"]
SMALLEST_MOVE = 0.0005


def chosen_versions(store: Store, earlier: int | None, later: int | None) -> tuple[Version, Version]:
    """Return two versions: by default the latest, and the last complete one before it."""
    kept = {version.number: version for version in store.versions()}
    for number in (earlier, later):
        if number is not None and number not in kept:
            raise StoreError(f"The store has no version {number}. `cohortex history` lists those that are kept.")
    last = later or max(kept, default=0)
    before = [version for number, version in kept.items() if number < last]
    if earlier is None and not before:
        raise StoreError("There is no earlier version to compare with. One appears when a run changes the store.")
    return kept[earlier] if earlier else max(before, key=lambda version: (version.is_complete, version.number)), kept[
        last
    ]


def changes(store: Store, earlier: Version, later: Version) -> pl.DataFrame:
    """Return a row for each change."""
    found = [CHANGES.to_frame()]
    for key in dict.fromkeys([*later.snapshots, *earlier.snapshots]):
        kind = key.partition("/")[0]
        prints = [version.snapshots.get(key) for version in (earlier, later)]
        if prints[0] == prints[1] or kind not in ("cohorts", "models", "scores", "evaluations"):
            continue
        before, after = (store.find(key, fingerprint) if fingerprint else None for fingerprint in prints)
        if kind == "models" and all(prints):
            parts = [pl.DataFrame({"change": ["model changed"]})]
        elif before and after:
            parts = list(_between(store, kind, before, after, later))
        else:
            noun = {"cohorts": "cohort", "models": "model", "scores": "scoring"}.get(kind)
            parts = [pl.DataFrame({"change": [f"{noun} {'added' if prints[1] else 'gone'}"]})] if noun else []
        found += [
            part.with_columns(**{name: pl.lit(value) for name, value in names_in(key).items()}).cast(pl.String)
            for part in parts
            if part.height
        ]
    return pl.concat(found, how="diagonal")


def _between(store: Store, kind: str, before: Snapshot, after: Snapshot, later: Version) -> Iterator[pl.DataFrame]:
    if kind == "cohorts":
        stayed = before.read("participants", ["participant_id"]).join(
            after.read("participants", ["participant_id"]), on="participant_id"
        )
        for table in _KEYS:
            yield from (
                part.with_columns(table=pl.lit(table))
                for part in _of_table(table, before.read(table), after.read(table), stayed)
            )
    elif kind == "scores":
        key = after.manifest.key.replace("scores/", "evaluations/", 1)
        if evaluation := store.find(key, later.snapshots.get(key, "none")):
            output = next((record.scope.output for record in records_of(evaluation)), Output())
            threshold = evaluation.manifest.settings["threshold"]
            yield from _of_scores(before.read("scores"), after.read("scores"), output, threshold)
    else:
        metrics = _paired(before.read("metrics"), after.read("metrics"), _FIGURE, "value", "full")
        moved = (
            (pl.col("before") - pl.col("after"))
            .abs()
            .ge(SMALLEST_MOVE)
            .fill_null(pl.col("before").ne_missing(pl.col("after")))
        )
        yield _described(metrics.filter(moved), "metric moved", ["evaluation", "subgroup", "threshold"], "metric")
        grades = _paired(before.read("effects"), after.read("effects"), _TERM, "evidence", "full")
        yield _described(
            grades.filter(pl.col("before").ne_missing(pl.col("after"))),
            "evidence changed",
            ["evaluation", "term"],
            "outcome",
        )


def _paired(
    before: pl.DataFrame, after: pl.DataFrame, keys: Sequence[str], value: str, how: Literal["inner", "full"] = "inner"
) -> pl.DataFrame:
    return before.select(*keys, before=value).join(
        after.select(*keys, after=value), on=keys, how=how, coalesce=True, nulls_equal=True, maintain_order="right"
    )


def _described(rows: pl.DataFrame, change: str, item: Sequence[str], variable: str | None = None) -> pl.DataFrame:
    named = pl.concat_str(item, separator=", ", ignore_nulls=True) if item else pl.lit(None)
    described = rows.with_columns(
        change=pl.lit(change), item=named, variable=pl.col(variable) if variable else pl.lit(None)
    )
    return described.select(name for name in CHANGES if name in described.columns)


def _of_table(table: str, before: pl.DataFrame, after: pl.DataFrame, stayed: pl.DataFrame) -> Iterator[pl.DataFrame]:
    had, has = ({column.name for column in rows if column.count()} for rows in (before, after))
    keys = ["participant_id", *_KEYS[table]]
    before, after = (
        rows.with_columns(pl.lit(None, pl.String).alias(key) for key in keys if key not in rows.columns)
        for rows in (before, after)
    )
    for word, rows, others, columns in (("added", after, before, has - had), ("gone", before, after, had - has)):
        alone = rows.select(keys).join(others, on=keys, how="anti", nulls_equal=True, maintain_order="left")
        # The visits and scans of someone who came or went are not changes of their own.
        alone = alone if table == "participants" else alone.join(stayed, on="participant_id", how="semi")
        yield _described(alone, f"{'person' if table == 'participants' else 'row'} {word}", _KEYS[table])
        if others.height and rows.height:
            yield pl.DataFrame({"variable": sorted(columns)}, {"variable": pl.String}).with_columns(
                change=pl.lit("column new" if word == "added" else "column lost")
            )

    both = before.join(after, on=keys, suffix=" after", nulls_equal=True, maintain_order="right")
    for name in (name for name in after.columns if name in had & has and name not in (*keys, *_FOLLOWING)):
        old, new = pl.col(name), pl.col(f"{name} after")
        differs = (
            (~old.is_close(new, rel_tol=1e-9)).fill_null(old.ne_missing(new))
            if after[name].dtype.is_float()
            else old.ne_missing(new)
        )
        changed = both.select(*keys, before=old, after=new, differs=differs).filter("differs")
        yield _described(
            changed, "diagnosis changed" if name == "diagnosis" else "value changed", _KEYS[table]
        ).with_columns(variable=pl.lit(name))


def _of_scores(before: pl.DataFrame, after: pl.DataFrame, output: Output, threshold: float) -> Iterator[pl.DataFrame]:
    scores = _paired(before, after, ["participant_id", "visit_id"], "score")
    was, now = (output.is_positive(pl.col(when), threshold) for when in ("before", "after"))
    kinds = {
        "score became positive": ~was & now,
        "score became negative": was & ~now,
        "score gained": was.is_null() & now.is_not_null(),
        "score lost": was.is_not_null() & now.is_null(),
    }
    for change, condition in kinds.items():
        yield _described(scores.filter(condition), change, ["visit_id"])


def stale_caution(*compared: Version) -> str | None:
    """Say which results in some versions were out of date, since their figures have not moved with the rest."""
    cautions = [f"Stale in version {each.number}: {preview(each.stale)}." for each in compared if each.stale]
    return " ".join(cautions) or None


def write_changes(store: Store, first: Version, last: Version, found: pl.DataFrame) -> Path:
    """Write the page on the changes that were found between two versions, and return its path."""
    from cohortex.reports.changes_page import change_sections, change_tables
    from cohortex.reports.pages import Report

    cohorts = (store.find(*entry) for entry in last.snapshots.items() if entry[0].startswith("cohorts/"))
    simulated = any(cohort and cohort.summary["details"]["simulated"] for cohort in cohorts)
    title = f"Changes from version {first.number} ({first.created:%Y-%m-%d}) to {last.number} ({last.created:%Y-%m-%d})"
    sections = change_sections(change_tables(found, masked))
    if caution := stale_caution(first, last):
        sections = [Section("Stale results", [caution]), *sections]
    page = store.folder.parent / "reports" / f"changes-{first.number}-to-{last.number}.html"
    Report(title, sections, simulated, "index.html").write(page, page.with_suffix(".files"))
    return page
