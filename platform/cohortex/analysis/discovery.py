"""Mark the rows of `effects` that survive control of the false discovery rate across an evaluation's outcomes."""

from collections.abc import Mapping, Sequence
from typing import Any

# A p value, its outcome and its question.
_Test = tuple[float, str, str]

METHOD = (
    "An effect is a discovery if it survived control of the false discovery rate at 5% (Benjamini and Hochberg) twice: "
    "its outcome among all the evaluation's outcomes, each with its tests combined by Simes's method, and the effect "
    "itself among the same effects on the other outcomes. Intervals and P values are not corrected."
)


def with_discoveries(rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Return the rows with `discovery`, which is false for any that has no `p`.

    Beside its stored columns, a row may give `ordinary_p`, a second p value that it must also pass, and `question`,
    under which it is ranked with other outcomes' rows. Rows that restate one test count once.
    """
    tests = [_test(row) for row in rows]
    distinct = list(dict.fromkeys(filter(None, tests)))
    found: dict[_Test | None, bool] = {}
    if distinct:
        from cohortex import stats

        p, outcomes, questions = zip(*distinct, strict=True)
        found = dict(zip(distinct, stats.discoveries(p, outcomes, questions).tolist(), strict=True))
    return [{**row, "discovery": found.get(test, False)} for row, test in zip(rows, tests, strict=True)]


def _test(row: Mapping[str, Any]) -> _Test | None:
    if row.get("p") is None:
        return None
    p = max(row["p"], row.get("ordinary_p") or 0)
    return p, row["outcome"], row.get("question") or f"{row['family']} {row['term']}"
