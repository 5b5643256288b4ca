"""The base of everything that the study file can set."""

import os
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    SerializationInfo,
    ValidationInfo,
    model_validator,
)

from cohortex.wording import suggestion

T = TypeVar("T")


class Settings(BaseModel):
    """Typed, immutable settings. An unknown key is an error that suggests the right one."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict) and (unknown := [key for key in given if key not in cls.model_fields]):
            raise ValueError(" ".join(f"unknown key '{key}'. {suggestion(key, cls.model_fields)}" for key in unknown))
        return given


def _from_study(path: Path, info: ValidationInfo) -> Path:
    # A study file written on Windows serves on any system.
    portable = Path(str(path).replace("\\", "/"))
    return Path((info.context or {}).get("folder", "")) / portable.expanduser()


def _to_study(path: Path, info: SerializationInfo) -> str:
    return relative_name(path, (info.context or {}).get("folder", Path()))


def relative_name(path: Path, folder: Path) -> str:
    """Name a path from the study folder, so that nothing stored depends on where the study lies."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:
        # On Windows, no relative path leads to another drive.
        return path.as_posix()


StudyPath = Annotated[Path, AfterValidator(_from_study), PlainSerializer(_to_study, when_used="json")]
"""A path that the study file gives relative to itself."""

OneOrMore = Annotated[
    tuple[T, ...], BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
]
"""A list, which may be written without brackets where it has one item."""
