"""The National Alzheimer's Coordinating Center."""

from collections.abc import Callable

import cohortex


@cohortex.hookimpl
def register_adapters(register: Callable[["type[cohortex.Adapter]"], None]) -> None:
    from cohortex_nacc.adapter import NaccAdapter

    register(NaccAdapter)
