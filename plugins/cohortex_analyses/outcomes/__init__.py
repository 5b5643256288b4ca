"""The analyses that relate a score to a battery of outcomes: group comparisons, breakpoints and slopes."""

from cohortex_analyses.outcomes.association import Association
from cohortex_analyses.outcomes.groups import Groups
from cohortex_analyses.outcomes.piecewise import Piecewise

__all__ = ["Association", "Groups", "Piecewise"]
