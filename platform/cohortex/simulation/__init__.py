"""Invented people with a planted truth, for simulators to write in their cohort's layout."""

from cohortex.simulation.population import Population

__all__ = ["Population"]
