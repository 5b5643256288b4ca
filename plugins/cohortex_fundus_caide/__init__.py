"""CAIDE estimated from fundus photographs, after Hua et al."""

from collections.abc import Callable

import cohortex


@cohortex.hookimpl
def register_scorers(register: Callable[["type[cohortex.Scorer]"], None]) -> None:
    from cohortex_fundus_caide.scorer import FundusCaide

    register(FundusCaide)
