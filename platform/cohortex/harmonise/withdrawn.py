"""People who have withdrawn their consent."""

import json
import re
from dataclasses import replace

import polars as pl

from cohortex.errors import SourceError
from cohortex.harmonise.adapter import Adapter
from cohortex.tables.reader import find_tables
from cohortex.tables.records import Records


def read_withdrawn(adapter: Adapter) -> list[str]:
    """Return the ids on a cohort's withdrawal list. A header line does no harm, as it is nobody's id."""
    ids = []
    for path in find_tables([adapter.withdrawn] if adapter.withdrawn else []):
        content = path.read_bytes()
        text = content.decode(adapter.encoding or json.detect_encoding(content), errors="replace")
        for number, line in enumerate(text.splitlines(), start=1):
            cells = [cell for part in re.split(r"[,;\t]", line) if (cell := part.strip().strip('"'))]
            if len(cells) > 1 or re.search(r"[\0\ufffd]|^\d[.,]\d+[eE]\+\d+$", line):
                raise SourceError(
                    f"Line {number} of {path.name} is not one id. `withdrawn` takes text with an id a line."
                )
            ids += [re.sub(r"^(\d+)\.0+$", r"\1", cell) for cell in cells]
    return ids


def without(records: Records, withdrawn: list[str]) -> Records:
    stays = ~pl.col("participant_id").is_in(withdrawn).fill_null(False)
    return replace(records, frame=records.frame.filter(stays), findings=records.findings.filter(stays))
