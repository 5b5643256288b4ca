"""People who have withdrawn their consent."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from cohortex.errors import SourceError
from cohortex.harmonise.adapter import Adapter
from cohortex.tables.identifiers import loose, read_ids
from cohortex.tables.reader import find_tables
from cohortex.tables.records import Records
from cohortex.wording import counted


def withdrawal_lists(adapter: Adapter) -> list[Path]:
    """Return the lists that a cohort's `withdrawn` setting names, and those in its download."""
    named = find_tables([adapter.withdrawn] if adapter.withdrawn else [])
    return list(dict.fromkeys([*named, *adapter.withdrawal_lists()]))


def read_withdrawn(adapter: Adapter) -> list[str]:
    """Return the ids on a cohort's withdrawal lists."""
    lists = withdrawal_lists(adapter)
    return [adapter.stored_id(person) for path in lists for person in read_ids(path, adapter.encoding)]


def require_same_spelling(withdrawn: list[str], present: pl.Series) -> None:
    """Refuse a list that would leave someone in, because their id is written in another way or with a remark."""
    listed = pl.Series(withdrawn, dtype=pl.String)
    unmatched, staying = listed.filter(~listed.is_in(present.implode())), present.filter(~present.is_in(withdrawn))
    words = (
        unmatched.filter(~unmatched.str.starts_with("# "))
        .str.extract_all(r"""[^\s#'"=\p{Cf}]+""")
        .explode()
        .drop_nulls()
    )
    if near := loose(pl.concat([unmatched, words]).unique()).is_in(loose(staying).implode()).sum():
        raise SourceError(
            f"The withdrawal list has {counted(int(near), 'id')} that the download spells in another way, as with "
            "other leading zeros or letter case. Write each as the download does, alone on its line."
        )


def without(records: Records, withdrawn: list[str]) -> Records:
    stays = ~pl.col("participant_id").is_in(withdrawn).fill_null(False)
    return replace(records, frame=records.frame.filter(stays), findings=records.findings.filter(stays))
