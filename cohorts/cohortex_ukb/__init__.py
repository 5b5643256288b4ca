"""UK Biobank."""

from collections.abc import Callable

import cohortex


@cohortex.hookimpl
def register_adapters(register: Callable[["type[cohortex.Adapter]"], None]) -> None:
    from cohortex_ukb.adapter import UkbAdapter

    register(UkbAdapter)
