"""Harmonise a cohort."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl

from cohortex.dictionary import BUILT_IN
from cohortex.harmonise.cohort import Cohort, harmonise
from cohortex.pipeline.fingerprints import code_digest, digest, file_digests
from cohortex.pipeline.step import Check, Step, Summary, Work, summary_of
from cohortex.scoring.rows import CohortRows
from cohortex.settings import relative_name
from cohortex.store.snapshots import Snapshot
from cohortex.study import Study
from cohortex.wording import counted

_NOUNS = {"visits": "visit", "scans": "MRI scan", "pet": "PET scan", "images": "photograph", "findings": "finding"}


def cohort_key(cohort: str) -> str:
    return f"cohorts/{cohort}"


def cohort_rows(study: Study, cohort: str, upstream: Mapping[str, Snapshot]) -> CohortRows:
    snapshot = upstream[cohort_key(cohort)]
    participants, visits, scans = (snapshot.scan(table) for table in ("participants", "visits", "scans"))
    return CohortRows(cohort, participants, visits, scans, study.dictionary, summary_of(snapshot).details["simulated"])


@dataclass(frozen=True)
class CohortStep(Step):
    cohort: str

    checks: ClassVar[Mapping[str, str]] = {
        "values_accepted": "No value or row was set aside. The findings table lists those that were.",
        "ages_known": "Every visit has an age.",
    }

    @property
    def key(self) -> str:
        return cohort_key(self.cohort)

    @property
    def description(self) -> str:
        return (
            f"{self.cohort}, read by the {self.study.cohorts[self.cohort].name} adapter, checked and matched to visits."
        )

    def settings(self) -> dict[str, Any]:
        adapter = self.study.cohorts[self.cohort]
        added = [repr(variable) for name, variable in self.study.dictionary.items() if name not in BUILT_IN]
        return {"adapter": adapter.name, **self._dumped(adapter, exclude_defaults=True), "added_variables": added}

    def code(self) -> str:
        return code_digest(self.study.cohorts[self.cohort])

    def inputs(self) -> dict[str, str]:
        adapter = self.study.cohorts[self.cohort]
        digests = file_digests(adapter.files(), self.study.scratch / "hashes")
        named = {relative_name(path, self.study.folder): value for path, value in digests.items()}
        return named | ({"simulated": digest(True)} if adapter.is_simulated() else {})

    def make(self, work: Work) -> Summary:
        adapter = self.study.cohorts[self.cohort]
        cohort = harmonise(adapter, self.study.folder, self.study.dictionary)
        for name, table in cohort.tables.items():
            table.write_parquet(work.folder / f"{name}.parquet")
        origins = [(name, origin) for name, listed in cohort.origins.items() for origin in listed]
        pl.DataFrame(origins, {"variable": pl.String, "origin": pl.String}, orient="row").write_parquet(
            work.folder / "origins.parquet"
        )
        return _summary(cohort, adapter.is_simulated())


def _summary(cohort: Cohort, simulated: bool) -> Summary:
    counts = {name: table.height for name, table in cohort.tables.items()}
    found = cohort.tables["findings"].group_by("reason").len().sort("len", "reason", descending=[True, False])
    ageless = cohort.tables["visits"]["age"].null_count()
    people = counted(
        counts["participants"],
        "simulated person" if simulated else "person",
        "simulated people" if simulated else "people",
    )
    return Summary(
        headline=", ".join([people, *(counted(counts[name], noun) for name, noun in _NOUNS.items() if counts[name])]),
        notes=cohort.notes,
        counts=dict(counts),
        checks={
            "values_accepted": Check(
                passed=found.is_empty(), detail="; ".join(f"{why}: {n:,}" for why, n in found.rows()) or "No findings."
            ),
            "ages_known": Check(passed=not ageless, detail=f"{counted(ageless, 'visit')} without an age."),
        },
        details={"simulated": simulated, "files_read": cohort.files_read, "coverage": _coverage(cohort)},
    )


def _coverage(cohort: Cohort) -> dict[str, int]:
    """Count the people who have each variable at least once."""
    coverage: dict[str, int] = {}
    for name in ("images", "pet", "scans", "visits", "participants"):
        table = cohort.tables[name]
        having = table.group_by("participant_id").agg(pl.all().is_not_null().any()).drop("participant_id").sum()
        coverage |= {column.name: column.item() for column in having if column.item()}
    return coverage
