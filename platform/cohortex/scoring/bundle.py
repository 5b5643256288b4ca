"""A trained model in one file: a zip archive of data, with a versioned and checksummed manifest."""

import datetime as dt
import hashlib
import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from cohortex.errors import ModelError
from cohortex.scoring.card import Card

FORMAT = 1
MOST_BYTES = 4 << 30
MOST_FILES = 1_000
_MANIFEST, _SEAL = "bundle.json", "bundle.sha256"
_MOST_MANIFEST_BYTES = 16 << 20


class Bundle(BaseModel):
    """What a bundle says of itself. It holds no participant's id or row."""

    format: int = FORMAT
    release: str
    created: dt.date
    settings: dict[str, Any]
    card: Card
    notes: list[str] = []
    training_files: list[str] = []
    """The SHA-256 of the training cohort's files, by which a study that has the same data is recognised."""
    validation: list[dict[str, Any]] = []
    checksums: dict[str, str] = {}


def write_bundle(path: Path, bundle: Bundle, files: Mapping[str, bytes]) -> None:
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    manifest = bundle.model_copy(update={"checksums": checksums}).model_dump_json(indent=2).encode()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {
            _MANIFEST: manifest,
            _SEAL: hashlib.sha256(manifest).hexdigest().encode(),
            **files,
        }.items():
            archive.writestr(name, content)


def read_bundle(path: Path) -> Bundle:
    with _opened(path) as (bundle, _):
        return bundle


def unpack_bundle(path: Path, folder: Path) -> Bundle:
    """Write a bundle's files under `folder`, checking each. The model is then in its `model` folder."""
    with _opened(path) as (bundle, archive):
        (folder / "model").mkdir(parents=True, exist_ok=True)
        for name, checksum in bundle.checksums.items():
            with Path(archive.extract(name, folder)).open("rb") as written:
                if hashlib.file_digest(written, "sha256").hexdigest() != checksum:
                    raise ValueError(name)
        return bundle


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Bundle, zipfile.ZipFile]]:
    if not path.is_file():
        raise ModelError(f"The bundle {path} does not exist.")
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            if len(entries) > MOST_FILES or sum(entry.file_size for entry in entries) > MOST_BYTES:
                raise ModelError(
                    f"{path.name} is past the limit of {MOST_BYTES >> 30} GiB unpacked or {MOST_FILES:,} files."
                )
            with archive.open(_MANIFEST) as stream:
                manifest = stream.read(_MOST_MANIFEST_BYTES)
            if (version := json.loads(manifest)["format"]) > FORMAT:
                raise ModelError(f"{path.name} is in bundle format {version}, newer than {FORMAT}. Upgrade cohortex.")
            with archive.open(_SEAL) as stream:
                if stream.read(64).decode() != hashlib.sha256(manifest).hexdigest():
                    raise ValueError(_MANIFEST)
            bundle = Bundle.model_validate_json(manifest)
            if not all(re.fullmatch(r"MODEL_CARD\.md|model(/\w[\w.-]*)+", name) for name in bundle.checksums):
                raise ValueError("a file outside the model")
            yield bundle, archive
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        TypeError,
        ValueError,
        ValidationError,
        NotImplementedError,
        RuntimeError,
    ):
        raise ModelError(f"{path.name} is damaged, or is not a cohortex bundle. Get another copy.") from None
