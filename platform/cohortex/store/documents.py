"""The JSON files of a store: each snapshot's manifest, `current.json`, and the versions in `history/`."""

import datetime as dt
import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from cohortex.errors import StoreError
from cohortex.store.files import replace_text

FORMAT = 1
MANIFEST = "manifest.json"
Document = TypeVar("Document", bound=BaseModel)


def _now() -> dt.datetime:
    return dt.datetime.now(dt.UTC).replace(microsecond=0)


class Manifest(BaseModel):
    """What a snapshot was made from. It holds no participant's data, and its paths start from the study folder."""

    format: int = FORMAT
    key: str
    fingerprint: str
    created: dt.datetime = Field(default_factory=_now)
    version: str
    code: str
    code_parts: dict[str, str] = {}
    """A digest of the code that it ran from each package or plugin file. Release 0.1.0 recorded none."""
    libraries: dict[str, str] = {}
    """The versions of the numerical libraries."""
    first_upstream: dict[str, str] = {}
    """What it was really made from, if it was later found to hold for the snapshots in `upstream` too."""
    first_sources: list[str] = []
    """The digests of the files behind `first_upstream`."""
    settings: dict[str, Any]
    inputs: dict[str, str]
    upstream: dict[str, str]
    """The fingerprint of each snapshot that it was made from."""
    upstream_contents: dict[str, str] = {}
    """A digest of each one's files, since a model that is trained twice need not come out the same."""
    decisions: str = ""
    """For a page, a digest of `smallest_count` and of which of its counts could be exact."""
    summary: dict[str, Any]
    checksums: dict[str, str] = {}
    """The SHA-256 of each of its own files. Release 0.1.0 recorded none."""
    outgoing_checksums: dict[str, str] = {}
    """While a withdrawal replaces files, the checksums that they had before. A file may match either."""
    people_withdrawn: int = 0
    """How many people were removed afterwards. Such a snapshot is kept as history, and never reused."""


class Current(BaseModel):
    """The contents of `current.json`."""

    format: int = FORMAT
    snapshots: dict[str, str] = {}
    """The fingerprint of each step's latest result."""
    published: dict[str, str] | None = {}
    """The snapshots that `store.duckdb` and the reports were last built from."""
    stale: list[str] = []
    """The keys of those among them that were out of date."""
    failures: dict[str, str] = {}
    """The message of each step that failed when it was last executed."""
    earlier_pages: dict[str, str] = {}
    """The fingerprint of each page that is kept beside its replacement, because that leaves out stale results."""
    published_digest: str = ""
    """A digest of all that was published, or empty if it must be published again."""
    database_tables: list[str] = []
    report_files: list[str] = []


class Version(BaseModel):
    """The snapshots that the store showed after one run."""

    format: int = FORMAT
    number: int
    run: str = ""
    """The id of the run that made it."""
    created: dt.datetime = Field(default_factory=_now)
    is_complete: bool
    """Whether every step of the study was up to date."""
    snapshots: dict[str, str]
    stale: list[str] = []
    """The keys of those snapshots that were out of date."""


def read_document(kind: type[Document], path: Path) -> Document:
    try:
        document = json.loads(path.read_bytes())
        if document["format"] > FORMAT:
            raise StoreError(f"{path} is in store format {document['format']}, newer than {FORMAT}. Upgrade cohortex.")
        return kind.model_validate(document)
    except (ValueError, ValidationError, KeyError, TypeError):
        # Without their manifest, a snapshot's tables would be out of a withdrawal's reach.
        what = "its folder" if path.name == MANIFEST else "it"
        raise StoreError(
            f"{path} is damaged. Restore it, or delete {what} and run again: every result that is intact is reused."
        ) from None


def write_document(document: BaseModel, path: Path) -> None:
    replace_text(path, document.model_dump_json(indent=2))
