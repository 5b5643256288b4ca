"""Put an evaluation report together from its analyses' findings, sections and methods."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from cohortex.analysis.contract import Analysis
from cohortex.analysis.forest import ForestRow
from cohortex.analysis.results import Results
from cohortex.analysis.rows import EFFECTS, METRICS, ResultTable
from cohortex.disclosure.control import PUBLISHED_DIGITS
from cohortex.errors import PluginError
from cohortex.evaluation.published import PublishedEvaluation
from cohortex.presentation.labels import Labels
from cohortex.presentation.sections import Attachment, Block, Section
from cohortex.presentation.spreadsheets import csv_text
from cohortex.reports.findings import findings_section
from cohortex.reports.first_screen import first_screen
from cohortex.reports.flow import participants_section
from cohortex.reports.methods import methods_of
from cohortex.reports.provenance import settings_blocks
from cohortex.reports.report import Report
from cohortex.reports.section_tasks import SectionMaker, SectionTasks
from cohortex.reports.tripod import tripod_section

_SCORERS_ORDER = 35
"""Where the sections of `Scorer.sections` stand among the analyses'."""


@dataclass(frozen=True)
class ScoreDescription:
    """What a report can say of the score beyond its evaluations. For a score from any table, that is little."""

    title: str
    subtitle: str = ""
    opening: str = ""
    """What was trained on whom."""
    doubts: Sequence[str] = ()
    """Those that hold in every cohort."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """How each cohort stands to the model, in words."""
    training: Sequence[Block] = ()
    methods: Sequence[str] = ()
    sections: Sequence[SectionMaker] = ()
    pooled: Mapping[str, Sequence[ForestRow]] = field(default_factory=dict)
    """Rows for the foot of the first screen's forest plot, by the name of the headline that they pool."""
    glossary: Mapping[str, str] = field(default_factory=dict)
    provenance: Sequence[Block] = ()
    settings: Mapping[str, object] = field(default_factory=dict)
    simulated: bool = False
    """Whether it was trained on invented people, or is evaluated in any."""


def evaluation_report(
    score: ScoreDescription,
    evaluations: Sequence[PublishedEvaluation],
    labels: Labels,
    smallest_count: int,
    *,
    keeps_figures: bool = False,
    progress: Callable[[float], None] | None = None,
) -> Report:
    """Return the report on a score, given its evaluations with each cohort's primary one first.

    Its figures are drawn, by the run's workers if it has any, unless it `keeps_figures` as Matplotlib's.
    """
    glossary = dict(score.glossary)
    for analysis in (analysis for each in evaluations for analysis in each.analyses):
        labels = labels.extended(analysis.vocabulary)
        glossary |= analysis.glossary
    simulated = score.simulated or any(each.record.scope.simulated for each in evaluations)
    tasks = SectionTasks(labels, smallest_count, simulated, keeps_figures, progress)
    return Report(
        score.title,
        evaluation_sections(score, evaluations, tasks),
        simulated=simulated,
        subtitle=score.subtitle,
        provenance=[*score.provenance, *settings_blocks(score.settings)],
        labels=labels,
        glossary=glossary,
        smallest_count=smallest_count,
    )


def evaluation_sections(
    score: ScoreDescription, evaluations: Sequence[PublishedEvaluation], tasks: SectionTasks
) -> list[Section]:
    analysed = _results_by_analysis(evaluations)
    makers: list[SectionMaker] = [*score.sections, *(partial(sections_of, *each) for each in analysed)]
    *made, (opening, findings, participants, *closing) = tasks.run([*makers, partial(_frame, score, evaluations)])
    of_scorer, of_analyses = made[: len(score.sections)], made[len(score.sections) :]
    drawn = [(analysis, sections) for (analysis, _), sections in zip(analysed, of_analyses, strict=True)]

    ordered = [(analysis.order, section) for analysis, sections in drawn for section in sections]
    ordered += [(_SCORERS_ORDER, section) for sections in of_scorer for section in sections]
    ordered.sort(key=lambda pair: pair[0])
    early = [section for order, section in ordered if order < 0]
    late = [section for order, section in ordered if order >= 0]
    sections = _merged([opening, *early, findings, participants, *late, *closing])
    answers = [answer for analysis, own in drawn for answer in _tripod_answers(analysis, own)]
    present = [*(section.title for section in sections if section.blocks or section.appendix), "Provenance"]
    return [*sections, tripod_section(present, answers, knows_the_model=bool(score.methods))]


def sections_of(analysis: Analysis, results: Sequence[Results]) -> list[Section]:
    """Return those of an analysis's sections that have anything in them."""
    given = analysis.section(results)
    sections = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(section, Section) for section in sections):
        raise PluginError(f"The `section` of the analysis {analysis.name} must return a Section, or a list of them.")
    return [section for section in sections if section.blocks or section.appendix]


def _frame(score: ScoreDescription, evaluations: Sequence[PublishedEvaluation]) -> list[Section]:
    """Return the sections that every report has."""
    of_analyses = list(methods_of([each.results for each in evaluations]))
    return [
        first_screen(score.opening, evaluations, score.roles, score.pooled, score.doubts),
        findings_section(evaluations),
        participants_section(evaluations, score.training),
        Section("Methods", score.methods, appendix=of_analyses) if score.methods else Section("Methods", of_analyses),
        Section("Results as files", list(_full_tables(evaluations)), is_appendix=True),
    ]


def _results_by_analysis(evaluations: Sequence[PublishedEvaluation]) -> list[tuple[Analysis, list[Results]]]:
    """An analysis has the settings of the first evaluation in which it gave rows."""
    found: dict[str, tuple[Analysis, list[Results]]] = {}
    for each in evaluations:
        for analysis, results in each.by_analysis:
            found.setdefault(analysis.name, (analysis, []))[1].append(results)
    return list(found.values())


def _merged(sections: Iterable[Section]) -> list[Section]:
    """Make one section of those that have the same title."""
    merged: dict[str, Section] = {}
    for section in map(Section.folded, sections):
        earlier = merged.get(section.title, Section(section.title, []))
        appendix = [*earlier.appendix, *section.appendix]
        merged[section.title] = Section(section.title, [*earlier.blocks, *section.blocks], appendix=appendix)
    return list(merged.values())


def _tripod_answers(analysis: Analysis, sections: Sequence[Section]) -> list[tuple[str, str]]:
    if isinstance(analysis.tripod, Mapping):
        return list(analysis.tripod.items())
    return [(item, section.title) for item in analysis.tripod for section in sections[:1]]


def _full_tables(evaluations: Sequence[PublishedEvaluation]) -> Iterator[Block]:
    for table in (METRICS, EFFECTS):
        rows = _published_rows(table, evaluations)
        if rows.height:
            link = f"{table.name}.csv: every row, to {PUBLISHED_DIGITS} significant digits"
            yield Attachment(f"{table.name}.csv", csv_text(rows), link)


def _published_rows(table: ResultTable, evaluations: Sequence[PublishedEvaluation]) -> pl.DataFrame:
    """Return a table's rows in every evaluation. `n` is given where it is exact, and `people` as pages show it."""
    rows = [
        row | {"cohort": each.cohort, "n": row["n"].people if row["n"].is_exact else None, "people": str(row["n"])}
        for each in evaluations
        for row in each.results.rows(table.name)
    ]
    numbers = [name for name, dtype in table.figures.items() if dtype.is_float()]
    published = pl.DataFrame(rows, {"cohort": pl.String, **table.schema, "people": pl.String})
    return published.with_columns(pl.col(numbers).round_sig_figs(PUBLISHED_DIGITS))
