"""The Mayo Clinic Study of Aging."""

from collections.abc import Callable

import cohortex


@cohortex.hookimpl
def register_adapters(register: Callable[["type[cohortex.Adapter]"], None]) -> None:
    from cohortex_mcsa.adapter import McsaAdapter

    register(McsaAdapter)
