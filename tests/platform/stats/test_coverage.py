"""A short run of benchmarks/interval_coverage.py: enough to catch an interval that is badly placed or too narrow."""

import importlib

import pytest

import cohortex.stats as stats
from shared import ROOT


@pytest.fixture
def coverage(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("interval_coverage").coverage


@pytest.mark.parametrize("model", [*stats.FAMILIES, "piecewise_free", "groups, spread ratio 3, 10 positive"])
def test_credible_intervals_cover_the_truth(coverage, model):
    # A sound interval misses more than 6 of 36 about twice in a thousand runs.
    assert min(coverage(model, 36, draws=1000).values()) >= 100 * 30 / 36


@pytest.mark.parametrize("model", ["classification", "regression"])
def test_confidence_intervals_cover_the_truth(coverage, model):
    assert all(91 <= percentage <= 99 for percentage in coverage(model, 300).values())
