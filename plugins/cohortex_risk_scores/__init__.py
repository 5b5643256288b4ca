"""Dementia risk scores with published weights: UKBDRS, LIBRA and BDSI."""

from collections.abc import Callable

import cohortex


@cohortex.hookimpl
def register_scorers(register: Callable[["type[cohortex.Scorer]"], None]) -> None:
    from cohortex_risk_scores.bdsi import Bdsi
    from cohortex_risk_scores.libra import Libra
    from cohortex_risk_scores.ukbdrs import Ukbdrs

    for scorer in (Ukbdrs, Libra, Bdsi):
        register(scorer)
