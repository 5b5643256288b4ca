"""Harmonise a cohort."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from cohortex.dictionary import BUILT_IN, Dictionary
from cohortex.disclosure.groups import Tally
from cohortex.evaluation.profile import Profile, profile
from cohortex.harmonise.cohort import Cohort, harmonise, reader_for
from cohortex.harmonise.recall_norms import DEFAULT_NORMS, FIRST_DEFAULT_NORMS, RecallNorms
from cohortex.harmonise.withdrawal_list import withdrawal_lists
from cohortex.harmonise.withdrawn import other_readings
from cohortex.pipeline.code import Code, code_of
from cohortex.pipeline.compute import needs_whole_machine
from cohortex.pipeline.step import Check, Step, StepContext, Summary, summary_of
from cohortex.scoring.rows import CohortRows
from cohortex.store.files import digest
from cohortex.store.snapshots import Snapshot
from cohortex.study import StudyFile
from cohortex.study.models import behind_scores
from cohortex.tables.labels import annotation_files
from cohortex.tables.names import matching_key
from cohortex.tables.reader import Reader
from cohortex.wording import counted

PROFILE = "profile.json"
_HEADERS = "headers.json"


def cohort_key(cohort: str) -> str:
    return f"cohorts/{cohort}"


def scores_key(model: str, cohort: str) -> str:
    return f"scores/{model}/{cohort}"


def harmonise_cohort(study: StudyFile, cohort: str, reader: Reader | None = None) -> Cohort:
    """Harmonise one of a study's cohorts, with the study's norms and every withdrawal list that concerns it."""
    readings = other_readings(study.cohorts, cohort).values()
    return harmonise(study.cohorts[cohort], study.folder, study.dictionary, reader, study.recall_norms, readings)


def cohort_rows(
    study: StudyFile, cohort: str, upstream: Mapping[str, Snapshot], uses: Mapping[str, str] = {}
) -> CohortRows:
    """Return a cohort's rows, with the scores of those models in `uses` that are among the snapshots."""
    snapshot, adapter = upstream[cohort_key(cohort)], study.cohorts[cohort]
    scores = {name: scores_key(model, cohort) for name, model in uses.items()}
    tables = [table for table in study.dictionary.tables if table in snapshot.table_files()]
    return CohortRows(
        cohort,
        {table: snapshot.scan(table) for table in tables},
        study.dictionary,
        study.folder,
        simulated=summary_of(snapshot).details["simulated"],
        source=adapter.name if adapter.names_a_cohort else None,
        scores={name: upstream[key].scan("scores") for name, key in scores.items() if key in upstream},
        records_end=adapter.records_end,
        behind_scores=behind_scores(uses, study.models),
        filled={table: partial(snapshot.filled_columns, table) for table in tables},
    )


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
        added = [self.study.dictionary.definition(name) for name in self.study.dictionary if name not in BUILT_IN]
        of_the_study = {"added_variables": added, "recall_norms": _described(self.study.recall_norms)}
        return {"adapter": adapter.name, **self._dumped(adapter, exclude_defaults=True), **of_the_study}

    def changed_settings(self, snapshot: Snapshot) -> list[str]:
        """The study's norms and variables count only if this cohort has a use for them."""
        uses = {"recall_norms": self._uses_changed_norms, "added_variables": self._uses_changed_variables}
        return [name for name in super().changed_settings(snapshot) if name not in uses or uses[name](snapshot)]

    @cached_property
    def used_code(self) -> Code:
        adapter, simulating = self.study.cohorts[self.cohort], ("simulate", "write_simulated")
        return code_of([self, adapter], uncalled=simulating, download=adapter.paths(), memory=self._memory("code"))

    def download_version(self) -> str | None:
        """Return a digest of the download's contents, or None if it is offline."""
        inputs = self.reachable_inputs({})
        return None if inputs is None else digest(inputs)[:20]

    def reachable_inputs(self, upstream: Mapping[str, Snapshot]) -> dict[str, str] | None:
        return None if self._is_offline() else super().reachable_inputs(upstream)

    def require_inputs(self, upstream: Mapping[str, Snapshot]) -> None:
        self.seen_inputs(upstream)
        if self._is_offline():
            # The adapter says best what it looked for.
            harmonise_cohort(self.study, self.cohort)

    def inputs(self) -> dict[str, str]:
        adapter = self.study.cohorts[self.cohort]
        files = adapter.files()
        named = self._digests([*files, *annotation_files(files), *self._withdrawal_lists()])
        # A listed file is not opened, but its size shows that a download has a photograph replaced.
        folder = adapter.paths()[0]
        unread = [adapter.is_simulated(), [[name, _size(f"{folder}/{name}")] for name in adapter.listing()]]
        return named | ({"(not opened)": digest(unread)} if any(unread) else {})

    @property
    def is_one_task(self) -> bool:
        return not needs_whole_machine(self.study, self.cohort)

    def make(self, context: StepContext) -> Summary:
        adapter = self.study.cohorts[self.cohort]
        reader = reader_for(adapter, self.study.folder, self.study.dictionary)
        cohort = harmonise_cohort(self.study, self.cohort, reader)
        for name, table in cohort.tables.items():
            # Every later step reads these, which takes three times as long from Zstandard.
            table.write_parquet(context.folder / f"{name}.parquet", compression="lz4")
        origins = [(name, origin) for name, listed in cohort.origins.items() for origin in listed]
        pl.DataFrame(origins, {"variable": pl.String, "origin": pl.String}, orient="row").write_parquet(
            context.folder / "origins.parquet"
        )
        tally = Tally(self.cohort)
        described = profile(cohort.tables, self.study.dictionary, tally)
        tally.save(context.folder)
        (context.folder / PROFILE).write_text(described.model_dump_json(), encoding="utf-8")
        headers = {_header_digest(name) for table in reader.opened for name in table.columns}
        (context.folder / _HEADERS).write_text(json.dumps(sorted(headers)), encoding="utf-8")
        return _summary(
            cohort, self.study.dictionary, described, adapter.is_simulated(), self._other_files(reader, cohort)
        )

    def _is_offline(self) -> bool:
        """Tell whether a place that the study file names is gone or, as an unmounted drive is, an empty folder."""
        places = [path for path in self.study.cohorts[self.cohort].paths() if "*" not in str(path)]
        return not all(os.path.isfile(path) or any(path.glob("*")) for path in places)  # noqa: PTH113

    def _uses_changed_norms(self, snapshot: Snapshot) -> bool:
        """A cohort of release 0.1.0 is stale anyway, and can be read under the default norms that it was given."""
        first_default = _described(RecallNorms.named(FIRST_DEFAULT_NORMS))
        had_first_default = (
            not snapshot.manifest.code_parts and snapshot.manifest.settings["recall_norms"] == first_default
        )
        if had_first_default and self.study.recall_norms.name == DEFAULT_NORMS:
            return False
        return any(name.startswith("ravlt_") for name in _variables_in(snapshot))

    def _uses_changed_variables(self, snapshot: Snapshot) -> bool:
        """A plugin's variable is used if the cohort has it, or has a column of its name. The study's own always are."""
        if not snapshot.manifest.code_parts:
            return False
        changed = set(snapshot.manifest.settings["added_variables"]) ^ set(self.settings()["added_variables"])
        names = {name for variable in changed for name in re.findall(r"\(name='(\w+)'", variable)}
        own = self.study.dictionary.keys() - self.study.registry.variables.keys()
        if snapshot.damaged_files or names & (own | _variables_in(snapshot)):
            return True
        headers = json.loads((snapshot.folder / _HEADERS).read_bytes())
        return any(_header_digest(name) in headers for name in names)

    def _withdrawal_lists(self) -> list[Path]:
        readings = [self.study.cohorts[self.cohort], *other_readings(self.study.cohorts, self.cohort).values()]
        return [path for reading in readings for path in withdrawal_lists(reading)]

    def _other_files(self, reader: Reader, cohort: Cohort) -> list[str]:
        """Name the files that gave no variable but that a note may mention, so that reports can leave them out."""
        paths = [*self.study.cohorts[self.cohort].paths(), *self._withdrawal_lists()]
        names = {*(table.file for table in reader.opened), *reader.inventory.unrecognised, *map(reader.name, paths)}
        return sorted(names - set(cohort.files_read))


def _variables_in(snapshot: Snapshot) -> set[str]:
    """Return the variables that a cohort was read for, even if every value of one was set aside."""
    return set(summary_of(snapshot).details.get("variables") or BUILT_IN)


def _size(path: str) -> int | None:
    return os.path.getsize(path) if os.path.isfile(path) else None  # noqa: PTH113, PTH202


def _header_digest(name: str) -> str:
    """It is too short to give away a header that is someone's id."""
    return digest(matching_key(name))[:6]


def _described(norms: RecallNorms) -> str:
    return f"{norms.name} ({digest(repr(norms))[:8]})"


def _summary(
    cohort: Cohort, dictionary: Dictionary, described: Profile, simulated: bool, other_files: list[str]
) -> Summary:
    counts = {name: table.height for name, table in cohort.tables.items()}
    commonest_first = sorted(described.findings, key=lambda finding: -finding.count.people)
    nouns = {"visits": "visit", **{name: kind.noun for name, kind in dictionary.kinds.items()}, "findings": "finding"}
    found = [f"{finding.reason}: {finding.count.people:,}" for finding in commonest_first]
    ageless = cohort.tables["visits"]["age"].null_count()
    people = counted(
        counts["participants"],
        "simulated person" if simulated else "person",
        "simulated people" if simulated else "people",
    )
    return Summary(
        headline=", ".join([people, *(counted(counts[name], noun) for name, noun in nouns.items() if counts[name])]),
        notes=cohort.notes,
        counts=dict(counts),
        checks={
            "values_accepted": Check(passed=not found, detail="; ".join(found) or "No findings."),
            "ages_known": Check(passed=not ageless, detail=f"{counted(ageless, 'visit')} without an age."),
        },
        details={
            "simulated": simulated,
            "files_read": cohort.files_read,
            "other_files": other_files,
            "row_keys": dictionary.row_keys,
            "coverage": {name: count.people for name, count in described.coverage.items()},
            "audited_counts": described.sizes,
            "variables": sorted(
                {*cohort.origins, *(name for table in cohort.tables.values() for name in table.columns)}
            ),
        },
    )
