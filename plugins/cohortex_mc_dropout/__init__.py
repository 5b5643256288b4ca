"""The Monte Carlo dropout AD score of Azevedo et al."""

from collections.abc import Callable

import cohortex


@cohortex.hookimpl
def register_scorers(register: Callable[["type[cohortex.Scorer]"], None]) -> None:
    from cohortex_mc_dropout.scorer import McDropout

    register(McDropout)
