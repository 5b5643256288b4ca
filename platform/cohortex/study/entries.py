"""The tables of a study file, other than the adapters' and scorers' own settings."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt, field_validator

from cohortex.dictionary import Outcome
from cohortex.disclosure.control import SMALLEST_COUNT
from cohortex.harmonise.recall_norms import DEFAULT_NORMS
from cohortex.scoring.evaluation import Evaluation
from cohortex.scoring.sample import Sample
from cohortex.scoring.scorer import Scorer
from cohortex.settings import OneOrMore, Settings, StudyPath


class VariableEntry(Settings):
    """A `[variables.NAME]` table: a variable of the study's own."""

    meaning: str | None = None
    """What reports call it."""
    kind: Literal["number", "integer", "boolean", "category", "text", "date"] | None = None
    """Its type. Left out: that of its formula's result, or else `number`."""
    table: str = "visits"
    """What it belongs to: `participants`, `visits`, or a kind of record such as `scans` or `fluids`."""
    panel: str | None = None
    """In `fluids`, a name for the analytes that a visit must take from one sample, such as a ratio's two parts."""
    formula: str | None = None
    """SQL over other variables, from which it is derived at each visit."""
    unit: str | None = None
    """Its unit."""
    plausible: tuple[float, float] | None = None
    """The least and greatest value. Others become findings."""
    categories: tuple[str, ...] = ()
    """The values of a category, in order."""
    outcome: Outcome | None = None
    """Adds it to the default group comparisons: `domain`, `worse`, and optionally `family` and `rope`."""


class ModelSettings(Settings):
    """The keys of a `[models.NAME]` table that are not the scorer's."""

    scorer: str | None = None
    """The scorer's name; `cohortex plugins` lists them. A bundle knows its own."""
    train: OneOrMore[str] = ()
    """The cohort to train on, or several to train on together. They are always scored."""
    bundle: StudyPath | None = None
    """A file from `cohortex bundle`, instead of `train`."""
    score: OneOrMore[str] = ()
    """Further cohorts to score."""
    overlaps: dict[str, bool] = {}
    """Whether a cohort may hold people that the model was trained on, where you know better than the default."""
    site_correction: dict[str, Sample] = {}
    """Cohorts whose brain features are corrected to the training data: a list, or each with its reference people."""
    recalibrate: OneOrMore[str] = ()
    """Cohorts in which the score is also recalibrated on their own labels."""
    importance: bool = True
    """Whether to measure which inputs matter, for which a scorer is given up to about 60,000 more rows a cohort."""

    @field_validator("site_correction", mode="before")
    @classmethod
    def _from_names(cls, given: object) -> object:
        if not isinstance(given, str | list):
            return given
        return dict.fromkeys([given] if isinstance(given, str) else given, Sample(where="diagnosis = 'unimpaired'"))


class Coverage(Settings):
    """The keys of an `[evaluations.NAME]` table that say where it applies."""

    model: OneOrMore[str] = ()
    """Left out: every model."""
    cohort: OneOrMore[str] = ()
    """Left out: every cohort that the model scores."""


class Compute(Settings):
    """The `[compute]` table. It changes no result."""

    workers: PositiveInt | None = None
    """Processes to start on this machine; 1 starts none. Left out: one a core, if the study is large enough to gain."""
    scheduler: Annotated[str, Field(pattern=r"^(tcp|tls)://\S+:\d+$")] | None = None
    """The address of a Dask scheduler, `tcp://HOST:PORT`. Left out: this machine does the work."""
    wait_for_workers: PositiveFloat = 60
    """The seconds for which a cluster may be without a worker."""
    shard_rows: PositiveInt | None = None
    """Visits in a shard. Left out: 8,192, or 128 for a scorer of photographs."""


class TopLevel(Settings):
    """The keys at the top of a study file."""

    plugins: OneOrMore[StudyPath] = ()
    """Python files to load as plugins. They are run, so list only files that you trust."""
    recall_norms: str = DEFAULT_NORMS
    """The RAVLT norms behind `recall_z`: `mayo_extended`, `mayo`, `age_bands`, or a table of your own."""
    smallest_count: PositiveInt = SMALLEST_COUNT
    """No smaller count of people can be worked out from anything under `reports/`. 1 turns that control off."""
    compute: Compute = Compute()
    """Where the work is done."""
    variables: dict[str, VariableEntry] = {}
    """A table for each variable of your own."""
    cohorts: dict[str, dict[str, Any]] = {}
    """A table for each cohort."""
    models: dict[str, dict[str, Any]] = {}
    """A table for each model."""
    evaluations: dict[str, list[dict[str, Any]]] = {}
    """A table for each evaluation that you change or add, or several as `[[evaluations.NAME]]`."""

    @field_validator("evaluations", mode="before")
    @classmethod
    def _one_table_or_more(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        return {name: tables if isinstance(tables, list) else [tables] for name, tables in given.items()}


@dataclass(frozen=True)
class EvaluationEntry:
    name: str
    coverage: Coverage
    settings: Evaluation

    def covers(self, model: str, cohort: str) -> bool:
        return model in (self.coverage.model or [model]) and cohort in (self.coverage.cohort or [cohort])


@dataclass(frozen=True)
class ModelEntry:
    scorer: Scorer
    train: tuple[str, ...]
    cohorts: tuple[str, ...]
    """Every cohort that it scores, the training cohorts first."""
    settings: ModelSettings = field(default_factory=ModelSettings)
    uses: dict[str, str] = field(default_factory=dict)
    """The models whose scores it uses as variables, by the name that it calls each."""
