"""Progression by baseline score, and how large a trial would have to be."""

from cohortex_analyses.progression.analysis import Progression

__all__ = ["Progression"]
