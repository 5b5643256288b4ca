"""The `mcsa` adapter."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar, Literal, Self

import polars as pl
from pydantic import model_validator

from cohortex import ColumnSpec, Download, Layout, Reader, Records, Table, plain
from cohortex_mcsa import pet, simulator
from cohortex_mcsa.columns import COLUMNS, KEYS


class McsaAdapter(Download):
    """The Mayo Clinic Study of Aging: one wide table with a row a visit."""

    name = "mcsa"
    customary_date_format = "%m/%d/%Y"
    demo_size = 700
    paper_size = 1723
    simulated_columns: ClassVar[dict[str, str]] = simulator.INVENTED_COLUMNS
    keys = KEYS

    positivity: Literal["flag", "suvr"] = "flag"
    """What makes a PiB scan positive: the file's own flag, or the paper's SUVR above 1.42."""

    @model_validator(mode="after")
    def _one_positivity_rule(self) -> Self:
        if self.positivity == "suvr" and "amyloid_positive" in self.columns:
            raise ValueError('positivity = "suvr" and amyloid_positive under columns are two rules. Remove one.')
        return self

    def layouts(self) -> Sequence[Layout]:
        # The keys are no mark: a file of further columns has them too, and is not another download of this table.
        mapped = [way for name in ("age", "sex") for way in self.columns.get(name, ()) if way.inputs]
        marks: list[ColumnSpec] = [["calc_age_vis", "Male", "FCOGIMPR", *mapped]]
        return [Layout("MCSA_Data", "visits, diagnoses, APOE and amyloid PET", marks, COLUMNS, are_visits=True)]

    def why_skipped(self, table: Table) -> str | None:
        return "it is the data dictionary" if "dictionary" in Path(table.file).name.lower() else None

    def read(self, reader: Reader) -> Iterator[Records]:
        parts = list(super().read(reader))
        self._note_gaps(reader, {name for part in parts for name in part.frame.columns})
        if any((part.frame["date"].dt.year() == 1950).any() for part in parts if "date" in part.frame.columns):
            reader.note("MCSA moves each person's first visit to 1950. Intervals are real; calendar dates are not.")
        return (self._with_pet(self._with_recall_source(part, reader)) for part in parts)

    def _with_pet(self, records: Records) -> Records:
        if self.positivity == "suvr":
            records = pet.judged_by_suvr(records)
        is_own_flag = self.positivity == "flag" and "amyloid_positive" not in self.columns
        return pet.with_scans(
            records, "MCSA's abnormal PiB flag" if is_own_flag else _source(records, "amyloid_positive")
        )

    def _with_recall_source(self, records: Records, reader: Reader) -> Records:
        if "pzmemory" not in plain(_source(records, "recall_z")):
            return records
        reader.note(
            "recall_z is mapped to pzmemory, a composite that is probably not normed for age. "
            "It is not the paper's measure, and a model that also takes age may count age twice."
        )
        if "recall_test" in self.columns:
            return records
        return records.derive("recall_test", pl.when(pl.col("recall_z").is_not_null()).then(pl.lit("pzmemory")))

    def _note_gaps(self, reader: Reader, given: set[str]) -> None:
        if not any(name == "recall_z" or name.startswith(("ravlt_", "cvlt_")) for name in given):
            key = self.columns.get("participant_id") or self.keys["participant_id"]
            tables = [reader.open(reader.folder / found.file, key) for found in reader.inventory.found]
            reader.note(
                "No recall column is mapped, so the amyloid trees lack their recall score. MCSA's name for it is not "
                'known: add ravlt_immediate = "COLUMN" to the cohort\'s columns table. '
                + " ".join(f"{table.file} has: {', '.join(table.columns)}." for table in tables)
            )
        if not given & {"scd", "ecog_self", "ecog_informant"}:
            reader.note(
                "No ECog column is mapped, so subjective decline is unknown. Look up whose mean each one holds in the "
                "data dictionary, and map it as ecog_self or ecog_informant in the cohort's columns table."
            )
        if self.positivity == "flag" and "suvr" in given and "amyloid_positive" not in given:
            reader.note(
                'The SUVRs come with no positivity flag. Set positivity = "suvr" to apply the paper\'s cut-off.'
            )
        if self.positivity == "suvr" and "suvr" not in given:
            reader.note('positivity = "suvr" found no SUVR column, so amyloid status is unknown. Map suvr.')

    @classmethod
    def simulate(cls, folder: Path, people: int, seed: int, year: simulator.Year = 2026) -> None:
        simulator.simulate(folder, people, seed, year)


def _source(records: Records, variable: str) -> str:
    return records.origins.get(variable, "").rpartition(": ")[2]
