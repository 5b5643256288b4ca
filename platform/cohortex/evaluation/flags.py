"""The flags on the scores of the people who are evaluated."""

import polars as pl

from cohortex.analysis.evaluated import Evaluated


def flagged(people: Evaluated) -> dict[str, Evaluated]:
    """Return the people who have each flag."""
    flags = people["flags"].explode().drop_nulls().unique().sort() if "flags" in people.score_columns else ()
    return {flag: people.where(pl.col("flags").list.contains(flag)) for flag in flags}


def flag_cautions(people: Evaluated, *, has_outcomes: bool) -> list[str]:
    """Warn of any flag that most of a figure's own people have."""
    of_headline = _on_most(people.having("truth") if people.truth.count() else people)
    of_outcomes = [flag for flag in _on_most(people) if has_outcomes and flag not in of_headline]
    return [
        *(f"Most scores are flagged {flag}." for flag in of_headline),
        *(f"In the analyses of outcomes, most scores are flagged {flag}." for flag in of_outcomes),
    ]


def _on_most(people: Evaluated) -> list[str]:
    # A corrected site is what the user asked for, and no cause for caution.
    return [flag for flag, part in flagged(people).items() if 2 * len(part) > len(people) and flag != "site_corrected"]
