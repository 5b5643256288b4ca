"""The Alzheimer's Disease Neuroimaging Initiative."""

from collections.abc import Callable

import cohortex


@cohortex.hookimpl
def register_adapters(register: Callable[["type[cohortex.Adapter]"], None]) -> None:
    from cohortex_adni.adapter import AdniAdapter

    register(AdniAdapter)
