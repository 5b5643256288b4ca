"""Harmonise dementia cohorts, score people and evaluate the scores.

Plugins import only from here. Names are loaded on first use, which keeps the command line quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cohortex._api import *  # noqa: F403
else:
    from cohortex.errors import CohortexError, ModelError, PluginError, SourceError, StoreError, StudyError  # noqa: F401
    from cohortex.hookspecs import hookimpl  # noqa: F401
    from cohortex.options import format_option, seed_option, study_option  # noqa: F401

    def __getattr__(name: str) -> Any:
        api = import_module("cohortex._api") if name[0] != "_" or name == "__all__" else None
        if name == "__all__" or (api and name in api.__all__):
            return getattr(api, name)
        raise AttributeError(f"module 'cohortex' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return list(__getattr__("__all__"))
