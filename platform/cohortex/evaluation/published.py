"""An evaluation's stored rows after disclosure control, with the analyses that can put them into words."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from cohortex.analysis.contract import Analysis, Answer, Headline, Question
from cohortex.analysis.results import Results, Scope
from cohortex.analysis.rows import NotAssessed
from cohortex.analysis.run import result_tables
from cohortex.disclosure.control import Disclosure
from cohortex.evaluation.stored import EvaluationRecord, StoredEvaluations
from cohortex.presentation.formatting import spelt
from cohortex.presentation.labels import Labels

UNCONTROLLED = Disclosure(smallest=1, exact=frozenset())
"""For the terminal and the store, which have the exact figures."""


@dataclass(frozen=True)
class PublishedEvaluation:
    cohort: str
    record: EvaluationRecord
    stored: StoredEvaluations
    analyses: Sequence[Analysis]
    disclosure: Disclosure
    score_notes: Sequence[str] = ()
    """What was noted when the cohort was scored."""
    labels: Labels = field(default_factory=Labels)

    @cached_property
    def results(self) -> Results:
        tables = result_tables(self.analyses)
        results = Results.published(self.cohort, self.record.scope, self.stored.tables, tables, self.disclosure)
        own_words = {name: words for analysis in self.analyses for name, words in analysis.vocabulary.items()}
        labels = self.labels.extended(own_words)
        scope = results.scope.model_copy(update={"label": _label_in_words(results.scope, labels)})
        return replace(results, scope=scope, labels=labels)

    @cached_property
    def by_analysis(self) -> list[tuple[Analysis, Results]]:
        """Each analysis that gave any row, in their order, with its own rows."""
        ordered = sorted(self.analyses, key=lambda analysis: analysis.order)
        tables = [self.stored.tables[name] for name in self.results.tables]
        with_rows = {name for rows in tables for name in rows.filter(evaluation=self.record.scope.name)["analysis"]}
        return [(analysis, self.results.of(analysis.name)) for analysis in ordered if analysis.name in with_rows]

    @cached_property
    def headlines(self) -> dict[str, Headline]:
        """The headline of each analysis that has one, by the analysis's name, from the first in precedence."""
        given = [(analysis.name, analysis.headline(results), results) for analysis, results in self.by_analysis]
        found = [(name, _completed(headline, results)) for name, headline, results in given if headline]
        return dict(sorted(found, key=lambda pair: -pair[1].precedence))

    @property
    def headline(self) -> Headline | None:
        return next(iter(self.headlines.values()), None)

    @property
    def cautions(self) -> list[str]:
        return [*self.record.cautions, *self.results.notes("caution")]

    @property
    def not_assessed(self) -> list[str]:
        """Those of the cautions that only say why an analysis could not be made."""
        return [row["text"] for row in self.results.rows("notes", kind="caution", name=NotAssessed.name)]

    @cached_property
    def answers(self) -> list[Answer]:
        """What its analyses put on the first screen, those with a headline first and in their precedence."""
        return [answer for analysis, results in self.by_precedence for answer in analysis.answers(results)]

    @property
    def by_precedence(self) -> list[tuple[Analysis, Results]]:
        """The same as `by_analysis`, but with those that have a headline first."""
        places = {name: place for place, name in enumerate(self.headlines)}
        return sorted(self.by_analysis, key=lambda pair: places.get(pair[0].name, len(places)))

    @property
    def doubts(self) -> list[str]:
        """What should make a reader doubt its figures."""
        cautions = [caution for caution in self.cautions if caution not in self.not_assessed]
        return [*(answer.text for answer in self.answers if answer.question is Question.DOUBT), *cautions]


def _completed(headline: Headline, results: Results) -> Headline:
    """Take the interval and the people that a headline leaves out from the row which has its value."""
    rows = [*results.rows("metrics", value=headline.value), *results.rows("effects", mean=headline.value)]
    if not rows:
        return headline
    if headline.lower is None:
        headline = headline._replace(lower=rows[0]["lower"], upper=rows[0]["upper"])
    return headline._replace(people=headline.people or rows[0]["n"])


def _label_in_words(scope: Scope, labels: Labels) -> str:
    """A reference without a label of its own goes by its formula, and then by the evaluation's name in brackets."""
    reference = scope.label.removesuffix(f" ({spelt(scope.name)})")
    return labels.noun(reference) + ("" if reference == scope.label else f" ({labels.of(scope.name)})")
