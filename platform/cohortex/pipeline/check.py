"""Read a study's cohorts without writing anything, and say all that is wrong or worth knowing."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

import polars as pl

from cohortex.errors import CohortexError
from cohortex.harmonise.cohort import Cohort, harmonise, reader_for
from cohortex.scoring.card import Card
from cohortex.scoring.rows import TABLES, CohortRows
from cohortex.scoring.sample import lacking
from cohortex.scoring.scorer import Scorer, reads_pictures, reference_of
from cohortex.scoring.training_set import training_set
from cohortex.study import StudyFile
from cohortex.tables.reader import Reader
from cohortex.wording import counted, nearest, preview

Level = Literal["ok", "note", "warning", "error"]


@dataclass(frozen=True)
class Remark:
    cohort: str
    level: Level
    subject: str
    message: str


def check_cohort(study: StudyFile, name: str, scorers: Collection[Scorer]) -> Iterator[Remark]:
    """Give the remarks on one cohort: its tables, their columns, its findings, and what it can feed."""
    adapter = study.cohorts[name]
    reader = reader_for(adapter, study.folder, study.dictionary)
    try:
        adapter.files()
        cohort = harmonise(adapter, study.folder, study.dictionary, reader, study.recall_norms)
    except CohortexError as error:
        remarks = list(_tables(reader))
        remarks += [("error", "reading", line) for line in str(error).splitlines()]
    else:
        rows = CohortRows(
            name, {table: cohort.tables[table].lazy() for table in TABLES}, study.dictionary, study.folder
        )
        remarks = [*_tables(reader, rows.measured), *_near_misses(reader, rows, adapter.columns), *_contents(cohort)]
        remarks += [_feeds(scorer, rows) for scorer in scorers]
        remarks += _models(study, rows)
    return (Remark(name, *remark) for remark in remarks)


def _tables(reader: Reader, measured: Collection[str] = ()) -> Iterator[tuple[Level, str, str]]:
    inventory = reader.inventory
    for found in inventory.found:
        yield "ok", found.table, found.file
        absent = [f"{columns} for {name}" for name, columns in found.lacking.items() if name not in measured]
        if absent:
            yield "note", found.table, f"no column {preview(absent, 8)}"
    if not inventory.found:
        for table in reader.opened:
            yield "ok", "table", f"{table.file} ({len(table.used)} of {counted(len(table.columns), 'column')} read)"
    for name, gives in inventory.missing.items():
        yield "note", name, f"not in the download; it gives {gives}"
    for file, why in inventory.unrecognised.items():
        yield "warning" if why.startswith("it looks like") else "note", "not read", f"{file}: {why}"


def _near_misses(reader: Reader, rows: CohortRows, mapped: Collection[str]) -> Iterator[tuple[Level, str, str]]:
    """For the user's own tables, name the unread columns, and the variables that they resemble."""
    unmeasured = lacking(rows.dictionary, {*rows.measured, *mapped})
    for table in reader.opened if not reader.inventory.found else ():
        unread = [column for column in table.columns if column and column not in table.used]
        near = {column: nearest(column, unmeasured, 1) if len(column) > 2 else [] for column in unread[:200]}
        named = [
            f"{column} (is it {like[0]}?)" if like else column
            for column, like in sorted(near.items(), key=lambda entry: not entry[1])
        ]
        if named:
            yield "note", "columns not read", f"{table.file}: {preview([*named, *unread[200:]], 8)}"


def _contents(cohort: Cohort) -> Iterator[tuple[Level, str, str]]:
    sizes = [f"{name} {table.height:,}" for name, table in cohort.tables.items() if table.height and name != "findings"]
    yield "ok", "rows", ", ".join(sizes)
    for note in cohort.notes:
        yield "warning", "reading", note
    by_reason = cohort.tables["findings"].group_by("reason", maintain_order=True)
    for (reason,), found in by_reason:
        first = found.row(0, named=True)
        variables = preview(found["variable"].drop_nulls().unique().sort()) or "whole rows"
        place = f"; the first is row {first['row']} of {first['file']}" if first["row"] else ""
        yield "warning", "findings", f"{reason}: {found.height:,} ({variables}){place}"


def _feeds(scorer: Scorer, rows: CohortRows) -> tuple[Level, str, str]:
    features = [name for name in scorer.imputable() if name in rows.measured]
    absent = lacking(scorer.required(), rows.measured)
    if scorer.most_imputed < 1 and scorer.imputable() and not features:
        absent.append(f"its {len(scorer.imputable())} features")
    if absent:
        return "note", scorer.name, f"cannot be fed: the cohort lacks {preview(absent)}"
    card = Card.of(scorer, rows.dictionary).model_copy(update={"imputable": features})
    usable = card.visits(rows).filter(card.obstacle().is_null())
    people = usable.select(pl.col("participant_id").n_unique()).collect().item()
    message = f"can score {counted(people, 'person', 'people')}"
    message += f", with {len(features)} of its {len(scorer.imputable())} features" if scorer.imputable() else ""
    if scorer.is_trained() and (reference := reference_of(scorer, rows.measured)):
        unknown = [name for name in lacking(reference.variables, rows.measured) if name in rows.dictionary]
        message += f"; cannot be trained or judged here without {preview(unknown)}" if unknown else ""
    return "ok", scorer.name, message


def _models(study: StudyFile, rows: CohortRows) -> Iterator[tuple[Level, str, str]]:
    for name, entry in study.models.items():
        # Other models' scores, and a look at each photograph, take a run.
        if entry.train == rows.name and not entry.uses and not reads_pictures(entry.scorer):
            try:
                people = training_set(entry.scorer, rows).people
            except CohortexError as error:
                yield "error", f"models.{name}", str(error)
            else:
                yield "ok", f"models.{name}", f"would be trained on {counted(people.height, 'person', 'people')}"
