"""The Australian Imaging, Biomarkers and Lifestyle study."""

from collections.abc import Callable

import cohortex


@cohortex.hookimpl
def register_adapters(register: Callable[["type[cohortex.Adapter]"], None]) -> None:
    from cohortex_aibl.adapter import AiblAdapter

    register(AiblAdapter)
