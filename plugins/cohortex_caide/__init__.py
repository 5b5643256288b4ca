"""The CAIDE dementia risk score of Kivipelto et al."""

from collections.abc import Callable

import cohortex


@cohortex.hookimpl
def register_scorers(register: Callable[["type[cohortex.Scorer]"], None]) -> None:
    from cohortex_caide.scorer import Caide

    register(Caide)
