"""People who have withdrawn their consent."""

import json
import re
import unicodedata
from dataclasses import replace

import polars as pl

from cohortex.errors import SourceError
from cohortex.harmonise.adapter import Adapter
from cohortex.tables.names import loose_ids
from cohortex.tables.reader import find_tables
from cohortex.tables.records import Records
from cohortex.wording import counted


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
            ids += [re.sub(r"^(\d+)\.0+$", r"\1", unicodedata.normalize("NFC", cell)) for cell in cells]
    return ids


def require_same_spelling(withdrawn: list[str], present: pl.Series) -> None:
    """Refuse a list that would leave someone in, because a spreadsheet has changed their id in one of the files."""
    listed = pl.Series(withdrawn, dtype=pl.String)
    unmatched, staying = listed.filter(~listed.is_in(present.implode())), present.filter(~present.is_in(withdrawn))
    if near := loose_ids(unmatched).is_in(loose_ids(staying).implode()).sum():
        raise SourceError(
            f"The withdrawal list has {counted(int(near), 'id')} that the download spells with other leading zeros or "
            "letter case. Write each as the download does."
        )


def without(records: Records, withdrawn: list[str]) -> Records:
    stays = ~pl.col("participant_id").is_in(withdrawn).fill_null(False)
    return replace(records, frame=records.frame.filter(stays), findings=records.findings.filter(stays))
