"""The cohorts that the checks run on. Each is made once a process."""

import tempfile
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from cohortex.dictionary import Dictionary
from cohortex.harmonise.adapter import Adapter
from cohortex.plugins import Registry
from cohortex.simulation import Population
from cohortex.tables.reader import Reader
from cohortex.tables.records import Records

_SCRATCH = tempfile.TemporaryDirectory(prefix="cohortex-testing-")
_SIMULATED_PEOPLE = 80
_RISK_FACTORS = (
    *("diabetes", "stroke", "tia", "hypertension", "high_cholesterol", "coronary_heart_disease", "kidney_disease"),
    *("depression", "depressive_symptoms", "parental_dementia", "lives_alone", "needs_help_money_or_medication"),
    *("high_cognitive_activity", "healthy_diet", "low_or_moderate_alcohol"),
)


class Everything(Adapter):
    """Simulated people with every variable that a population has, the inputs of risk scores and a time to dementia."""

    name = "everything"

    def read(self, reader: Reader) -> Iterator[Records]:
        people = Population(stages={"unimpaired": 0.45, "mci": 0.3, "dementia": 0.25}).draw(240, seed=0)
        people = people.with_columns(participant_id=pl.format("SIMULATED{}", pl.col("person") + 1000))
        people = people.hstack(_follow_up(people["severity"]))
        people = people.hstack(_risk_factors(people.height).drop(people.columns, strict=False))
        yield Records(people.select(name for name in people.columns if name in reader.dictionary))


def _follow_up(severity: pl.Series) -> pl.DataFrame:
    """Follow people for up to 15 years, or to death, or to dementia, which comes sooner the greater the severity."""
    random, people = np.random.default_rng(0), len(severity)
    times = {
        "none": random.uniform(5, 15, people),
        "dementia": random.exponential(25 * np.exp(-severity.to_numpy())),
        "death": random.exponential(25, people),
    }
    years = np.array(list(times.values()))
    return pl.DataFrame({"years_to_event": years.min(axis=0), "event": np.array(list(times))[years.argmin(axis=0)]})


def _risk_factors(people: int) -> pl.DataFrame:
    """Draw conditions and deprivation that have nothing to do with anything else."""
    random = np.random.default_rng(1)
    conditions = {name: random.random(people) < 0.2 for name in _RISK_FACTORS}
    return pl.DataFrame({**conditions, "townsend_index": random.uniform(-6, 4, people)})


def scratch_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=_SCRATCH.name))


@cache
def dictionary() -> Dictionary:
    return Registry().variables


def configured(adapter: Adapter | type[Adapter] | None) -> Adapter:
    """Return an adapter with files to read."""
    return adapter if isinstance(adapter, Adapter) else _simulated(adapter or Everything)


@cache
def _simulated(kind: type[Adapter]) -> Adapter:
    folder = scratch_folder()
    if kind is not Everything:
        kind.write_simulated(folder, _SIMULATED_PEOPLE)
    settings = tomllib.loads(kind.simulated_entry("sample", folder.name))["cohorts"]["sample"]
    del settings["adapter"]
    return kind.model_validate(settings, context={"folder": folder.parent, "dictionary": dictionary()})
