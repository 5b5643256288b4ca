"""Put the sections of an evaluation report in order."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version

import polars as pl

from cohortex.formatting import SMALLEST_COUNT
from cohortex.reports.accuracy import calibration_section, discrimination_section, subgroup_section
from cohortex.reports.evaluated import Evaluated
from cohortex.reports.findings import findings_section
from cohortex.reports.gradients import association_section, piecewise_section
from cohortex.reports.groups import check_section, group_section
from cohortex.reports.participants import participant_section
from cohortex.reports.progression import progression_section
from cohortex.reports.tripod import tripod_section
from cohortex.reports.uncertainty import uncertainty_section
from cohortex.sections import Attachment, Block, DataTable, Section
from cohortex.spreadsheets import csv_text

_LIBRARIES = ("cohortex", "polars", "numpy", "scipy", "statsmodels", "arviz-stats")


@dataclass(frozen=True)
class Subject:
    """What a report can say of the score beyond its evaluations. For a score from any table, that is little."""

    title: str
    opening: Sequence[Block] = ()
    training: Sequence[Block] = ()
    methods: Sequence[str] = ()
    sections: Sequence[Section] = ()
    provenance: Sequence[Block] = ()
    settings: Mapping[str, object] = field(default_factory=dict)


def evaluation_sections(subject: Subject, evaluations: Sequence[Evaluated]) -> list[Section]:
    sections = [
        findings_section(evaluations, subject.opening),
        participant_section(evaluations, subject.title, subject.training),
        discrimination_section(evaluations),
        calibration_section(evaluations),
        subgroup_section(evaluations),
        uncertainty_section(evaluations, subject.title),
        *subject.sections,
        group_section(evaluations),
        piecewise_section(evaluations, subject.title),
        association_section(evaluations),
        progression_section(evaluations),
        Section("Methods", [*subject.methods, *_methods(evaluations)]),
        check_section(evaluations),
        Section("Provenance", [*subject.provenance, *_settings(subject.settings), *_full_tables(evaluations)]),
    ]
    present = [section.title for section in sections if section.blocks]
    return [*sections, tripod_section(present, knows_the_model=bool(subject.methods))]


def _methods(evaluations: Sequence[Evaluated]) -> list[str]:
    """Give each paragraph once, saying where it applies."""
    places: dict[str, list[str]] = {}
    for each in evaluations:
        for method in each.results.methods:
            places.setdefault(method, []).append(each.title)
    return [
        method if len(evaluations) == 1 else f"{method} ({'; '.join(titles)}.)" for method, titles in places.items()
    ]


def _settings(settings: Mapping[str, object]) -> list[Block]:
    rows = [[name, json.dumps(value, ensure_ascii=False)] for name, value in settings.items()]
    software = "Software: " + ", ".join(f"{name} {version(name)}" for name in _LIBRARIES) + "."
    return [DataTable("settings", ["Of", "Settings"], rows, labels=2), software]


def _full_tables(evaluations: Sequence[Evaluated]) -> list[Block]:
    blocks: list[Block] = []
    for name in ("metrics", "effects"):
        tables = [getattr(each, name).select(pl.lit(each.cohort).alias("cohort"), pl.all()) for each in evaluations]
        if any(table.height for table in tables):
            rows = pl.concat(tables).with_columns(pl.when(~pl.col("n").is_between(1, SMALLEST_COUNT - 1)).then("n"))
            blocks.append(Attachment(f"{name}.csv", csv_text(rows), f"Every row of {name}, at full precision"))
    return blocks
