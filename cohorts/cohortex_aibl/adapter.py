"""The Australian Imaging, Biomarkers and Lifestyle study, from CSIRO's export or LONI's release."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import polars as pl

from cohortex import Download, Layout, MissingCodes, Reader, Records, SourceError, Table, column
from cohortex_aibl import csiro, loni, simulator

_KEYS = {"participant_id": column(csiro.ID, "RID"), **loni.KEYS}
_RECALL_SCORES = ("cvlt_immediate_t", "cvlt_short_delay_z", "cvlt_long_delay_z", "recall_z")
# What the LONI release lacks, and the variables whose mapping shows that the user has supplied it.
_GAPS = {
    "word-list recall or amyloid result, so it cannot feed the amyloid trees": _RECALL_SCORES,
    "FreeSurfer measures, so it cannot feed the AD score": ("etiv",),
    "education, blood pressure or BMI, so it cannot feed CAIDE": ("systolic_mmhg",),
}


class AiblAdapter(Download):
    """AIBL: the CSIRO export or the LONI release."""

    name = "aibl"
    customary_date_format = "%m/%d/%Y"
    demo_size = 260
    paper_size = 260
    keys = _KEYS
    has_numeric_ids = True

    source: Literal["csiro", "loni"] | None = None
    """Which release to read. By default the CSIRO export, if the folder has one."""

    def layouts(self) -> Sequence[Layout]:
        return [csiro.LAYOUT] if self.source == "csiro" else [csiro.LAYOUT, *loni.LAYOUTS]

    def missing_codes(self) -> MissingCodes:
        return MissingCodes((csiro.MISSING,) if self.source == "csiro" else loni.MISSING)

    def why_skipped(self, table: Table) -> str | None:
        if "aibl" not in Path(table.file).name.lower() and table.has(["PHASE", "COLPROT", "VISCODE2", "PTID"]):
            return "with PHASE, PTID or VISCODE2, it looks like a table of ADNI"
        # The two are not joined, because an AIBL ID is not known to be the same person's RID.
        if self.source == "csiro" and table.has("RID") and not table.has(csiro.ID):
            return 'it belongs to the LONI release, which source = "loni" reads'
        if self.source == "loni" and csiro.LAYOUT.fits(table):
            return 'it is the CSIRO export, which source = "csiro" reads'
        return None

    def read(self, reader: Reader) -> Iterator[Records]:
        if self.source is None:
            yield from self.model_copy(update={"source": self._source_found(reader)}).read(reader)
        elif self.source == "csiro":
            yield from map(self._with_true_rule, super().read(replace(reader, customary_date_format="%d/%m/%Y")))
            if any("LONI" in why for why in reader.inventory.unrecognised.values()):
                reader.note("The CSIRO export was read and the LONI tables were not: their ids are not known to match.")
        else:
            yield from super().read(reader)
            for gap, variables in _GAPS.items():
                if self.columns.keys().isdisjoint(variables):
                    reader.note(f"AIBL's LONI release has no {gap}.")

    def _source_found(self, reader: Reader) -> str:
        for path in self.files():
            # A file that cannot be opened is reported later, together with every other problem.
            with contextlib.suppress(SourceError):
                if (table := reader.find(path, csiro.ID)) and csiro.LAYOUT.fits(table):
                    return "csiro"
        return "loni"

    def _with_true_rule(self, part: Records) -> Records:
        if "amyloid_positive" not in self.columns or "pet_rule" in self.columns:
            return part
        judged = pl.col("tracer").is_not_null() & pl.col("amyloid_positive").is_not_null()
        return part.drop("pet_rule").derive("pet_rule", pl.when(judged).then(pl.lit("as mapped in the study file")))

    @classmethod
    def simulate(cls, folder: Path, people: int, seed: int, dialect: simulator.Dialect = "csiro") -> None:
        simulator.write_download(folder, people, seed, dialect)
