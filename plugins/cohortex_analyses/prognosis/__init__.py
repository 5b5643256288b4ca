"""How well a score foretells dementia by a horizon."""

from cohortex_analyses.prognosis.analysis import Prognosis

__all__ = ["Prognosis"]
