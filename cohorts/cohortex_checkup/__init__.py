"""Health check-ups with fundus photographs."""

from collections.abc import Callable

import cohortex


@cohortex.hookimpl
def register_adapters(register: Callable[["type[cohortex.Adapter]"], None]) -> None:
    from cohortex_checkup.adapter import CheckupAdapter

    register(CheckupAdapter)
