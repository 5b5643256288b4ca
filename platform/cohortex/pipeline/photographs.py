"""Digest photographs by their contents, for the steps whose scorer opens them."""

import os
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from cohortex.errors import SourceError
from cohortex.pipeline.fingerprints import file_digests
from cohortex.scoring.rows import CohortRows

_PATHS = "image_path"
_ABSENT = "absent"


def photograph_digests(cohort: CohortRows, memory: Path) -> dict[str, str]:
    """Return the digest of each of a cohort's photographs, by the path that a scorer is given."""
    paths = cohort.select([_PATHS]).select(pl.col(_PATHS).explode().drop_nulls()).collect().to_series().to_list()
    readable = {path: Path(path) for path in paths if os.access(path, os.R_OK)}
    if paths and not readable:
        raise SourceError(f"None of the photographs of {cohort.name} can be opened. Is their drive connected?")
    digests = file_digests(readable.values(), memory)
    return {path: digests[readable[path]] if path in readable else _ABSENT for path in paths}


def with_contents(rows: pl.DataFrame, digests: Mapping[str, str]) -> pl.DataFrame:
    """Put each photograph's digest in place of its path, which changes when a study is moved."""
    if _PATHS not in rows.columns:
        return rows
    contents = pl.element().replace_strict(dict(digests), default=_ABSENT, return_dtype=pl.String)
    return rows.with_columns(pl.col(_PATHS).list.eval(contents))
