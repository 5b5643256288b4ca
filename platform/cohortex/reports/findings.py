"""The opening section: what was found, in plain sentences."""

from collections.abc import Iterator, Sequence

from cohortex.analysis.contract import Analysis
from cohortex.analysis.results import Results
from cohortex.evaluation.published import PublishedEvaluation
from cohortex.presentation.sections import Block, Bullets, Note, Section


def findings_section(evaluations: Sequence[PublishedEvaluation], opening: Sequence[Block] = ()) -> Section:
    said: dict[str, list[str]] = {}
    for each in evaluations:
        results, sentences = each.results, list(_sentences(each))
        # Findings on outcomes make a paragraph of their own, so that nobody takes them for the primary evaluation's.
        if not results.is_primary and _has_outcomes(each):
            said[results.title] = [f"In {results.title} ({results.people} people):", *sentences]
        else:
            said.setdefault(each.cohort, []).extend(sentences)
    paragraphs = [" ".join(sentences) for sentences in said.values() if sentences]

    places: dict[str, list[str]] = {}
    for each in evaluations:
        for caution in [*(each.score_notes if each.results.is_primary else ()), *each.cautions]:
            places.setdefault(caution, []).append(each.results.title)
    cautions = [f"{'; '.join(titles)}: {caution}" for caution, titles in places.items()]
    return Section("Findings", [*opening, Bullets(paragraphs), *map(Note, cautions)])


def _sentences(evaluation: PublishedEvaluation) -> Iterator[str]:
    """Give the findings of analyses with a headline first. Before any claim, say how many outcomes were tried."""
    leading = list(evaluation.headlines)

    def position(pair: tuple[Analysis, Results]) -> tuple[bool, int]:
        name = pair[0].name
        return _is_on_outcomes(*pair), leading.index(name) if name in leading else len(leading)

    has_said_tried = False
    for analysis, results in sorted(evaluation.by_analysis, key=position):
        if _is_on_outcomes(analysis, results) and not has_said_tried:
            has_said_tried = True
            yield _outcomes_tried(evaluation.results)
        yield from analysis.findings(results)


def _is_on_outcomes(analysis: Analysis, results: Results) -> bool:
    """Tell whether an analysis searches among outcomes, and does not answer one question with a headline."""
    return bool(results.rows("effects")) and type(analysis).headline is Analysis.headline


def _has_outcomes(evaluation: PublishedEvaluation) -> bool:
    return any(_is_on_outcomes(*pair) for pair in evaluation.by_analysis)


def _outcomes_tried(results: Results) -> str:
    effects = results.rows("effects")
    tried = {row["outcome"] for row in effects}
    untested = tried - {row["outcome"] for row in effects if row["p"] is not None}
    count = "1 outcome was tried" if len(tried) == 1 else f"{len(tried)} outcomes were tried"
    aside = f" ({len(untested)} could not be estimated)" if untested else ""
    return f"{count}{aside}, and only effects that survive control of the false discovery rate at 5% are claimed here."
