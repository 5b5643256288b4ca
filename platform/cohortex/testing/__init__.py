"""Conformance checks for plugins: one named pytest test for each rule.

Examples
--------
>>> @cohortex.testing.scorer_checks([MyScorer()])  # doctest: +SKIP
... def test_meets_the_contract(scorer, check):
...     check(scorer)
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from cohortex.analysis.contract import Analysis
from cohortex.harmonise.adapter import Adapter
from cohortex.scoring.scorer import Scorer
from cohortex.testing.adapters import ADAPTER_RULES
from cohortex.testing.analyses import ANALYSIS_RULES
from cohortex.testing.scorers import SCORER_RULES

__all__ = ["ADAPTER_RULES", "ANALYSIS_RULES", "SCORER_RULES", "adapter_checks", "analysis_checks", "scorer_checks"]


def adapter_checks(adapters: Sequence[Adapter | type[Adapter]], *, expected_failures: Mapping[str, str] = {}) -> Any:
    """Parametrize a test by `adapter` and `check`.

    Parameters
    ----------
    adapters : sequence
        Each an adapter whose settings point to sample files, or a class, which is tried on what its simulator writes.
    expected_failures : mapping, optional
        The reason why each rule named here does not hold.
    """
    return _parametrized("adapter", adapters, ADAPTER_RULES, expected_failures)


def scorer_checks(
    scorers: Sequence[Scorer],
    *,
    cohort: Adapter | type[Adapter] | None = None,
    expected_failures: Mapping[str, str] = {},
) -> Any:
    """Parametrize a test by `scorer` and `check`.

    Parameters
    ----------
    scorers : sequence of Scorer
        With settings that train quickly.
    cohort : Adapter or its class, optional
        Whom to train on and score. By default, simulated people with MRI, cognition and risk factors.
    expected_failures : mapping, optional
        The reason why each rule named here does not hold.
    """
    rules = {name: partial(rule, cohort=cohort) for name, rule in SCORER_RULES.items()}
    return _parametrized("scorer", scorers, rules, expected_failures)


def analysis_checks(analyses: Sequence[Analysis], *, expected_failures: Mapping[str, str] = {}) -> Any:
    """Parametrize a test by `analysis` and `check`. Each is tried on simulated people who were seen several times.

    Parameters
    ----------
    analyses : sequence of Analysis
        With settings that run quickly.
    expected_failures : mapping, optional
        The reason why each rule named here does not hold.
    """
    return _parametrized("analysis", analyses, ANALYSIS_RULES, expected_failures)


def _parametrized(
    kind: str, subjects: Sequence[Any], rules: Mapping[str, Callable[..., None]], failures: Mapping[str, str]
) -> Any:
    import pytest

    if unknown := set(failures) - set(rules):
        raise ValueError(f"There is no rule {', '.join(unknown)}. The rules: {', '.join(rules)}.")
    cases = [
        pytest.param(
            subject,
            rule,
            id=f"{subject.name}-{name}",
            marks=[pytest.mark.xfail(reason=failures[name], strict=True)] if name in failures else [],
        )
        for subject in subjects
        for name, rule in rules.items()
    ]
    return pytest.mark.parametrize((kind, "check"), cases)
