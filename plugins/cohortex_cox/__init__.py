"""The absolute risk of dementia, from a Cox model for each of dementia and death."""

from collections.abc import Callable

import cohortex


@cohortex.hookimpl
def register_scorers(register: Callable[["type[cohortex.Scorer]"], None]) -> None:
    from cohortex_cox.scorer import Cox

    register(Cox)
