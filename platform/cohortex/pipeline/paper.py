"""Write the draft of an article on a model, from the results that its report was drawn from."""

from dataclasses import dataclass
from pathlib import Path

from cohortex.errors import CohortexError, StudyError
from cohortex.manuscript.draft import draft
from cohortex.manuscript.word import DOCUMENT, file_names, manuscript_files
from cohortex.pipeline.plan import check_freshness, plan, with_needs
from cohortex.pipeline.report_step import ReportStep
from cohortex.reports.drawing import house_style
from cohortex.reports.evaluation_report import evaluation_report
from cohortex.reports.unaudited import masking
from cohortex.store.files import replacing
from cohortex.study import StudyFile
from cohortex.wording import preview


@dataclass(frozen=True)
class Paper:
    document: Path
    left_over: list[str]
    """Files among its figures that it did not write, such as those of an earlier draft."""


def write_paper(study: StudyFile, model: str, folder: Path, *, force: bool) -> Paper:
    """Write the document and its figures. The report must be up to date, so that both hide the same counts."""
    study.require(models=[model])
    step = ReportStep(study, model)
    if not step.cohorts:
        raise StudyError(f"{model} is evaluated in no cohort. Add one to its `score` list, and run the study.")
    if not force:
        _require_room(folder, [DOCUMENT])
    steps = plan(study)
    freshness = check_freshness(steps, study.store.current_snapshots())
    freshness.require(study.store, *with_needs(steps, [*step.shown_upstream, step.key]))
    upstream = step.upstream(freshness.current)

    with house_style(), masking(study.smallest_count):
        score, evaluations = step.described(upstream, step.disclosure(freshness.current))
        report = evaluation_report(score, evaluations, step.labels, study.smallest_count, keeps_figures=True)
        manuscript = draft(report, score, evaluations, step.entry.scorer.citations)
        if not force:
            _require_room(folder, file_names(manuscript))
        files = manuscript_files(manuscript)
    for name, content in files.items():
        with replacing(folder / name, durable=False) as path:
            path.write_bytes(content)
    figures = [path.relative_to(folder).as_posix() for path in sorted(folder.glob("figures/figure-*"))]
    return Paper(folder / DOCUMENT, [name for name in figures if name not in files])


def _require_room(folder: Path, names: list[str]) -> None:
    if existing := [name for name in names if (folder / name).exists()]:
        raise CohortexError(f"{folder} already has {preview(existing, 3)}. Choose another folder, or add --force.")
