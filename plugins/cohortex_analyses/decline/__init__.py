"""How fast cognition changes after the evaluated visit, by the score at that visit."""

from cohortex_analyses.decline.analysis import Decline

__all__ = ["Decline"]
