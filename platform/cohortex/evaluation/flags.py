"""The flags on the scores of the people who are evaluated."""

import polars as pl

from cohortex.evaluation.analysis import Analysis, in_headline
from cohortex.evaluation.results import Results


def report_flags(analysis: Analysis, results: Results) -> None:
    """Count each flag among the people included, and warn of any that most of a figure's own people have."""
    flags = analysis.flags
    if flags is None:
        return
    results.flags = _counts(flags)
    of_headline = _on_most(flags if analysis.truth is None else flags.filter(in_headline(analysis.truth)))
    results.cautions += [f"Most scores are flagged {flag}." for flag in of_headline]
    if analysis.outcomes:
        of_outcomes = [flag for flag in _on_most(flags) if flag not in of_headline]
        results.cautions += [f"In the analyses of outcomes, most scores are flagged {flag}." for flag in of_outcomes]


def _counts(flags: pl.Series) -> dict[str, int]:
    return dict(sorted(flags.explode().drop_nulls().value_counts().rows()))


def _on_most(flags: pl.Series) -> list[str]:
    # A corrected site is what the user asked for, and no cause for caution.
    return [flag for flag, count in _counts(flags).items() if 2 * count > len(flags) and flag != "site_corrected"]
