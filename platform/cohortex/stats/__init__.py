"""The statistics behind every evaluation, for use on any arrays."""

from cohortex.stats.estimate import Estimate, HypothesisTest
from cohortex.stats.inputs import StatsInputError
from cohortex.stats.roc import (
    AucComparison,
    RocCurve,
    YoudenPoint,
    auc,
    delong_paired,
    delong_unpaired,
    roc_curve,
    youden_point,
)
from cohortex.stats.thresholds import threshold_metrics

__all__ = [
    "AucComparison",
    "Estimate",
    "HypothesisTest",
    "RocCurve",
    "StatsInputError",
    "YoudenPoint",
    "auc",
    "delong_paired",
    "delong_unpaired",
    "roc_curve",
    "threshold_metrics",
    "youden_point",
]
