"""The rules for analyses."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import polars as pl
from polars.testing import assert_frame_equal

from cohortex.analysis.contract import Analysis
from cohortex.dictionary.output import Output
from cohortex.disclosure.control import SMALLEST_COUNT, Disclosure
from cohortex.disclosure.groups import Tally
from cohortex.evaluation.evaluate import PreparedEvaluation
from cohortex.evaluation.published import PublishedEvaluation
from cohortex.evaluation.scored_cohort import ScoredCohort
from cohortex.evaluation.stored import StoredEvaluations
from cohortex.harmonise.adapter import Adapter
from cohortex.harmonise.cohort import harmonise
from cohortex.scoring.evaluation import Evaluation
from cohortex.scoring.rows import KEYS, CohortRows
from cohortex.scoring.sample import Sample
from cohortex.scoring.scorer import Scorer
from cohortex.simulation import Population
from cohortex.tables.reader import Reader
from cohortex.tables.records import Records
from cohortex.testing.cohorts import dictionary, scratch_folder

_PEOPLE = 317
_CONDITION = "diagnosis = 'dementia'"
_OTHER_EVALUATIONS = (
    Evaluation(),
    Evaluation(target="mmse"),
    Evaluation(target=_CONDITION, sample=Sample(where=f"NOT {_CONDITION}")),
    Evaluation(target=_CONDITION, sample=Sample(where="age < 58")),
    Evaluation(target=_CONDITION, sample=Sample(where="age < 0")),
)


def gives_rows_and_a_report(analysis: Analysis) -> None:
    """For simulated people with a probability, a reference and follow-up, it gives rows that make a report."""
    prepared = _prepared(Evaluation(target=_CONDITION))
    stored = prepared.run([analysis])
    assert any(rows.height for rows in stored.tables.values()), f"{analysis.name} gave no row."
    _write_report(analysis, stored, Disclosure.audited([prepared.people.tally]))


def repeats_when_run_again(analysis: Analysis) -> None:
    """The same people give the same rows. Anything random is drawn from `people.seed`."""
    first, second = (_prepared(Evaluation(target=_CONDITION)).run([analysis]) for _ in range(2))
    for name, rows in first.tables.items():
        assert_frame_equal(rows, second.tables[name])


def copes_with_any_people(analysis: Analysis) -> None:
    """It runs, or does not apply, with no reference, a numeric one, no cases, a handful of people, and nobody."""
    for settings in _OTHER_EVALUATIONS:
        prepared = _prepared(settings)
        stored = prepared.run([analysis])
        _write_report(analysis, stored, Disclosure.audited([prepared.people.tally]))


def draws_what_is_withheld(analysis: Analysis) -> None:
    """Its findings and section cope where counts are rough or masked, and figures are withheld."""
    stored = _prepared(Evaluation(target=_CONDITION)).run([analysis])
    for smallest in (SMALLEST_COUNT, 10 * _PEOPLE):
        _write_report(analysis, stored, Disclosure(smallest, exact=frozenset()))


def keeps_people_out_of_text(analysis: Analysis) -> None:
    """Texts, which are published as they are, hold no count of people, and no curve holds a person's score."""
    prepared = _prepared(Evaluation(target=_CONDITION))
    people, stored = prepared.people, prepared.run([analysis])
    counts = "|".join(str(len(part)) for part in (people, people.where("is_positive"), people.where("truth")))
    for name, rows in stored.tables.items():
        for texts in rows.select(pl.col(pl.String)):
            has_count = texts.str.contains(rf"(^|[^\d.])({counts})($|[^\d%])").any()
            assert not has_count, f"{name}.{texts.name} holds a count of people. Give a Headcount row instead."
    points = pl.concat(stored.tables["curves"].select("x", "y"))
    assert not points.is_in(people.score.implode()).any(), "A curve holds someone's own score. Use round values."


def names_real_tripod_items(analysis: Analysis) -> None:
    """The items that it claims to answer are in TRIPOD+AI."""
    from cohortex.reports.tripod import is_item

    unknown = [item for item in analysis.tripod if not is_item(item)]
    assert not unknown, f"TRIPOD+AI has no item {unknown[0]}."


class _Followed(Adapter):
    name = "followed"

    def read(self, reader: Reader) -> Iterator[Records]:
        visits = Population(stages={"unimpaired": 0.4, "mci": 0.35, "dementia": 0.25}, most_visits=6).draw(_PEOPLE, 0)
        visits = visits.with_columns(
            participant_id=pl.format("SIMULATED{}", "person"), visit_id=pl.col("visit").cast(pl.String)
        )
        yield Records(visits.select(name for name in visits.columns if name in reader.dictionary))


class _FromMmse(Scorer):
    name = "from_mmse"
    output = Output.probability()
    requires = ("mmse", "age")

    def predict(self, rows: pl.DataFrame) -> pl.DataFrame:
        score = 1 / (1 + (pl.col("mmse") / 2 - pl.col("age") / 6).exp())
        return rows.select(score=score, sd=score * (1 - score) / 4)


@cache
def _scored_cohort() -> ScoredCohort:
    tables = harmonise(_Followed(path=scratch_folder()), Path.cwd(), dictionary()).tables
    cohort = CohortRows("sample", {name: rows.lazy() for name, rows in tables.items()}, dictionary())
    scorer, visits = _FromMmse(), cohort.select(_FromMmse.requires).collect()
    scores = visits.select(KEYS).hstack(scorer.predict(visits))
    scores = scores.with_columns(
        role=pl.lit("external"), flags=pl.lit([], pl.List(pl.String)), reason=pl.lit(None, pl.String)
    )
    return ScoredCohort(scorer, cohort, scores, is_training_cohort=False)


def _prepared(settings: Evaluation) -> PreparedEvaluation:
    scored = _scored_cohort()
    primary = scored.evaluations({"primary": settings})["primary"]
    return scored.prepare("primary", primary, Tally("sample"), lambda share: None)


def _write_report(analysis: Analysis, stored: StoredEvaluations, disclosure: Disclosure) -> None:
    from cohortex.reports.evaluation_report import ScoreDescription, evaluation_report
    from cohortex.reports.pages import write_page

    evaluation = PublishedEvaluation("sample", stored.records[0], stored, [analysis], disclosure)
    page = scratch_folder() / "report.html"
    report = evaluation_report(ScoreDescription("Score"), [evaluation], evaluation.labels, disclosure.smallest)
    write_page(report, page, page.parent)
    printed = re.search(r"[> (](None|nan)[<., )]", page.read_text(encoding="utf-8"))
    assert not printed, f"The report of {analysis.name} shows '{printed[1]}'. Write figures with cohortex.interval."


ANALYSIS_RULES: dict[str, Callable[..., None]] = {
    rule.__name__: rule
    for rule in (
        gives_rows_and_a_report,
        repeats_when_run_again,
        copes_with_any_people,
        draws_what_is_withheld,
        keeps_people_out_of_text,
        names_real_tripod_items,
    )
}
