"""Anyone's tables, by a mapping in the study file."""

from collections.abc import Callable

import cohortex


@cohortex.hookimpl
def register_adapters(register: Callable[["type[cohortex.Adapter]"], None]) -> None:
    from cohortex_table.adapter import TableAdapter

    register(TableAdapter)
