"""FreeSurfer and FastSurfer output."""

from collections.abc import Callable

import cohortex


@cohortex.hookimpl
def register_adapters(register: Callable[["type[cohortex.Adapter]"], None]) -> None:
    from cohortex_freesurfer.adapter import FreeSurferAdapter

    register(FreeSurferAdapter)
