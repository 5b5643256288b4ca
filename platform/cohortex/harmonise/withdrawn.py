"""Find the people who have withdrawn their consent, and leave them out of a download."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from cohortex.errors import SourceError
from cohortex.harmonise.adapter import Adapter
from cohortex.harmonise.withdrawal_list import Entry, is_header, read_entries
from cohortex.tables.files import find_tables
from cohortex.tables.identifiers import loose
from cohortex.tables.reader import Reader
from cohortex.tables.records import Records
from cohortex.wording import counted, preview


def other_readings(cohorts: Mapping[str, Adapter], cohort: str) -> dict[str, Adapter]:
    """Return the other cohorts that take the same ids from the same download, and so hold the same people."""
    own = cohorts[cohort]
    alike = {name: other for name, other in cohorts.items() if name != cohort and _id_source(other) == _id_source(own)}
    files = _places(own) if alike else set()
    return {name: other for name, other in alike.items() if files & _places(other)}


def _id_source(adapter: Adapter) -> tuple[object, ...]:
    """Two sheets or columns of one file can number different people."""
    return adapter.name, adapter.sheet, adapter.columns.get("participant_id")


def _places(adapter: Adapter) -> set[Path]:
    """Return a cohort's paths and the tables that they name, as far as they are online."""
    places = adapter.paths()
    with suppress(SourceError):
        places += find_tables(places)
    return {place.resolve() for place in places}


def people_meant(entries: Sequence[Entry], known: pl.Series) -> list[str]:
    """Return the id that each line stands for, given the ids that a cohort has.

    A line that is someone's id as it stands means that person, whatever marks it seems to have.
    """
    exact = set(known.filter(known.is_in([entry.whole for entry in entries])))
    return [entry.whole if entry.whole in exact else entry.bare for entry in entries]


def unclear_entries(entries: Sequence[Entry], meant: Sequence[str], known: pl.Series) -> list[Entry]:
    """Return the lines that may mean someone who would stay: in another spelling, or somewhere in a remark."""
    is_meant = known.is_in(meant)
    leaving = set(known.filter(is_meant))
    # A line that was taken whole, though it could have been read as an id and a mark, needs no second look.
    settled = leaving | ({entry.whole for entry in entries if entry.bare != entry.whole} & set(meant))
    rows = [
        (place, word)
        for place, entry in enumerate(entries)
        for word in {entry.whole, *entry.words} - leaving
        if entry.whole not in settled
    ]
    words = pl.DataFrame(rows, {"place": pl.Int64, "word": pl.String}, orient="row")
    if words.is_empty():
        return []
    near = words.filter(loose(words["word"]).is_in(loose(known.filter(~is_meant)).implode()))
    return [entries[place] for place in near["place"].unique().sort()]


def without_withdrawn(
    parts: Sequence[Records], adapter: Adapter, readings: Collection[Adapter], reader: Reader
) -> list[Records]:
    """Leave out the people on a cohort's lists and on those of its other `readings`, and account for every line."""
    own = read_entries(adapter)
    entries = list(dict.fromkeys([*own, *(entry for other in readings for entry in read_entries(other))]))
    if not entries:
        return list(parts)
    present = ids_in(parts)
    withdrawn = people_meant(entries, present)
    unclear = unclear_entries(entries, withdrawn, present)
    if unclear:
        raise SourceError(
            f"The withdrawal list has {counted(len(unclear), 'id')} that the download spells in another way, as with "
            f"other leading zeros or letter case, or that a remark hides ({_lines(unclear, reader)}). Write each as "
            "the download does, alone on its line."
        )

    meant = dict(zip(entries, withdrawn, strict=True))
    leaving = set(present.filter(present.is_in(withdrawn)))
    if leaving:
        lists = dict.fromkeys(reader.name(entry.file) for entry in entries if meant[entry] in leaving)
        reader.note(f"The people listed in {preview(lists)} were left out as withdrawn.")
    if unmatched := [entry for entry in own if meant[entry] not in leaving and not is_header(entry)]:
        reader.note(
            f"The withdrawal list has {counted(len(unmatched), 'id')} of nobody in this download "
            f"({_lines(unmatched, reader)}). If the download did not already leave them out, check their spelling."
        )
    stays = ~pl.col("participant_id").is_in(withdrawn).fill_null(False)
    return [replace(part, frame=part.frame.filter(stays), findings=part.findings.filter(stays)) for part in parts]


def ids_in(parts: Iterable[Records]) -> pl.Series:
    return pl.concat([pl.Series(dtype=pl.String), *(part.frame["participant_id"] for part in parts)]).unique()


def _lines(entries: Sequence[Entry], reader: Reader) -> str:
    """Say where some lines are, since a message cannot quote them."""
    by_file: dict[Path, list[str]] = {}
    for entry in entries:
        by_file.setdefault(entry.file, []).append(str(entry.number))
    return "; ".join(f"entry {preview(numbers, 10)} of {reader.name(file)}" for file, numbers in by_file.items())
