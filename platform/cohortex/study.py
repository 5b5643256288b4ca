"""The study file, `cohortex.toml`."""

import os
import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from cohortex.dictionary import Dictionary, Outcome, Variable
from cohortex.dictionary.schema import RESERVED
from cohortex.errors import StudyError
from cohortex.harmonise.adapter import Adapter
from cohortex.plugins import Registry
from cohortex.scoring.evaluation import Evaluation
from cohortex.scoring.scorer import Scorer
from cohortex.settings import OneOrMore, Settings
from cohortex.store.snapshots import Store
from cohortex.wording import suggestion

STUDY_FILE = "cohortex.toml"
Validated = TypeVar("Validated", bound=BaseModel)
Other = TypeVar("Other", bound=BaseModel)


class VariableEntry(Settings):
    """A `[variables.NAME]` table: a variable of the study's own."""

    meaning: str | None = None
    """What reports call it."""
    kind: Literal["number", "integer", "boolean", "category", "text", "date"] = "number"
    """Its type."""
    table: Literal["participants", "visits", "scans"] = "visits"
    """What it belongs to."""
    unit: str | None = None
    """Its unit."""
    plausible: tuple[float, float] | None = None
    """The least and greatest value. Others become findings."""
    categories: tuple[str, ...] = ()
    """The values of a category, in order."""
    outcome: Outcome | None = None
    """Adds it to the default group comparisons: `domain`, `worse`, and optionally `family` and `rope`."""


class Wiring(Settings):
    """The keys of a `[models.NAME]` table that are not the scorer's."""

    scorer: str
    """The scorer's name; `cohortex plugins` lists them."""
    train: str | None = None
    """The cohort to train on. It is always scored."""
    score: OneOrMore[str] = ()
    """Further cohorts to score."""


class Coverage(Settings):
    """The keys of an `[evaluations.NAME]` table that say where it applies."""

    model: OneOrMore[str] = ()
    """Left out: every model."""
    cohort: OneOrMore[str] = ()
    """Left out: every cohort that the model scores."""


@dataclass(frozen=True)
class EvaluationEntry:
    coverage: Coverage
    settings: Evaluation

    def covers(self, model: str, cohort: str) -> bool:
        return model in (self.coverage.model or [model]) and cohort in (self.coverage.cohort or [cohort])


class StudyFile(Settings):
    variables: dict[str, VariableEntry] = {}
    cohorts: dict[str, dict[str, Any]] = {}
    models: dict[str, dict[str, Any]] = {}
    evaluations: dict[str, dict[str, Any]] = {}


@dataclass(frozen=True)
class ModelEntry:
    scorer: Scorer
    train: str | None
    cohorts: tuple[str, ...]
    """Every cohort that it scores, the training cohort first."""


@dataclass(frozen=True)
class Study:
    """A folder with a `cohortex.toml`, read and checked."""

    folder: Path
    dictionary: Dictionary
    cohorts: dict[str, Adapter]
    models: dict[str, ModelEntry]
    evaluations: dict[str, EvaluationEntry]

    @classmethod
    def load(cls, folder: str | os.PathLike[str] = ".", registry: Registry | None = None) -> "Study":
        """Read a study file.

        Raises
        ------
        StudyError
            Listing everything that is wrong with it.
        """
        study, problems = read_study(Path(folder), registry or Registry())
        if problems:
            listed = problems[0] if len(problems) == 1 else "".join(f"\n  - {problem}" for problem in problems)
            raise StudyError(f"{STUDY_FILE}: {listed}")
        return study

    @property
    def store(self) -> Store:
        return Store(self.folder / "store")

    @property
    def reports(self) -> Path:
        return self.folder / "reports"

    @property
    def scratch(self) -> Path:
        """Where things that can be deleted at any time are kept: Dagster's run history and cached file hashes."""
        return self.folder / ".cohortex"


def read_study(folder: Path, registry: Registry) -> tuple[Study, list[str]]:
    """Return as much of a study as is right, and what is wrong with the rest."""
    loader = _Loader(folder.expanduser().resolve(), registry)
    return loader.load(), loader.problems


class _Loader:
    def __init__(self, folder: Path, registry: Registry) -> None:
        self.folder = folder
        self.registry = registry
        self.dictionary = dict(registry.variables)
        self.problems: list[str] = []

    def load(self) -> Study:
        file = self._validate(StudyFile, _parse(self.folder / STUDY_FILE), "") or StudyFile()
        for name, entry in file.variables.items():
            self._add_variable(name, entry)
        self._check_names("cohorts", file.cohorts)
        self._check_names("models", file.models)
        cohorts = {name: self._cohort(f"cohorts.{name}", table) for name, table in file.cohorts.items()}
        models = {name: self._model(f"models.{name}", table, cohorts) for name, table in file.models.items()}
        self._check_names("evaluations", file.evaluations)
        evaluations = {
            name: self._evaluation(f"evaluations.{name}", table, models) for name, table in file.evaluations.items()
        }
        if not cohorts and not self.problems:
            self.problems.append("there is no cohort yet. Add a [cohorts.NAME] table with an adapter and a path.")
        return Study(self.folder, self.dictionary, _present(cohorts), _present(models), _present(evaluations))

    def _add_variable(self, name: str, entry: VariableEntry) -> None:
        if name in self.dictionary or name in RESERVED:
            self.problems.append(f"variables.{name}: the name is taken. Choose another.")
        elif (entry.kind == "category") != bool(entry.categories):
            self.problems.append(f'variables.{name}: `categories` and kind = "category" go together.')
        else:
            try:
                self.dictionary[name] = Variable(
                    name, entry.meaning or name, **{key: value for key, value in entry if key != "meaning"}
                )
            except ValueError as error:
                self.problems.append(f"variables.{name}: {error}.")

    def _check_names(self, section: str, names: Collection[str]) -> None:
        """Names become folders and Dagster keys."""
        for name in names:
            if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
                self.problems.append(
                    f"{section}.{name}: a name takes up to 64 letters, digits, hyphens and underscores."
                )
        if len({name.lower().replace("-", "_") for name in names}) < len(names):
            self.problems.append(f"{section}: two names differ only in letter case or in - and _. Rename one.")

    def _cohort(self, where: str, table: dict[str, Any]) -> Adapter | None:
        kind = self._plugin("adapter", self.registry.adapters, table, where)
        settings = {key: value for key, value in table.items() if key != "adapter"}
        return None if kind is None else self._validate(kind, settings, where)

    def _model(self, where: str, table: dict[str, Any], cohorts: Collection[str]) -> ModelEntry | None:
        kind = self._plugin("scorer", self.registry.scorers, table, where)
        if kind is None:
            return None
        wiring, scorer = self._validate_both(Wiring, kind, table, where)
        if wiring is None or scorer is None:
            return None

        scored = tuple(dict.fromkeys([*([wiring.train] if wiring.train else []), *wiring.score]))
        problems = [f"unknown cohort '{name}'. {suggestion(name, cohorts)}" for name in scored if name not in cohorts]
        problems += [
            f"the scorer needs '{name}', which is not a variable. {suggestion(name, self.dictionary)}"
            for name in (*scorer.required(), *scorer.imputable())
            if name not in self.dictionary
        ]
        if kind.is_trained() and not wiring.train:
            problems.append(f'{kind.name} must be trained. Add train = "COHORT".')
        if not kind.is_trained() and (wiring.train or not scored):
            problems.append(f"{kind.name} is not trained. Leave out `train`, and list the cohorts under `score`.")
        self.problems += [f"{where}: {problem}" for problem in problems]
        return None if problems else ModelEntry(scorer, wiring.train, scored)

    def _evaluation(
        self, where: str, table: dict[str, Any], models: Mapping[str, ModelEntry | None]
    ) -> EvaluationEntry | None:
        coverage, settings = self._validate_both(Coverage, Evaluation, table, where)
        if coverage is None or settings is None:
            return None
        chosen = [entry for name, entry in _present(models).items() if name in (coverage.model or models)]
        scored = [cohort for entry in chosen for cohort in entry.cohorts]
        problems = [
            f"unknown model '{name}'. {suggestion(name, models)}" for name in coverage.model if name not in models
        ]
        problems += [
            f"'{name}' is not scored by the model. {suggestion(name, scored)}"
            for name in coverage.cohort
            if chosen and name not in scored
        ]
        self.problems += [f"{where}: {problem}" for problem in problems]
        return EvaluationEntry(coverage, settings)

    def _validate_both(
        self, first: type[Validated], second: type[Other], table: dict[str, Any], where: str
    ) -> tuple[Validated | None, Other | None]:
        """Validate a table whose keys belong to two kinds of settings."""
        known = [*first.model_fields, *second.model_fields]
        self.problems += [
            f"{where}: unknown key '{key}'. {suggestion(key, known)}" for key in table if key not in known
        ]
        parts = [{key: table[key] for key in kind.model_fields if key in table} for kind in (first, second)]
        return self._validate(first, parts[0], where), self._validate(second, parts[1], where)

    def _plugin(
        self, kind: str, known: dict[str, type[Validated]], table: dict[str, Any], where: str
    ) -> type[Validated] | None:
        name = table.get(kind)
        if isinstance(name, str) and name in known:
            return known[name]
        misspelt = [key for key in table if name is None and suggestion(key, [kind]).startswith("Did")]
        if misspelt:
            self.problems.append(f"{where}: unknown key '{misspelt[0]}'. Did you mean '{kind}'?")
        elif name is None:
            self.problems.append(f'{where}: add {kind} = "NAME". {suggestion("", known)}')
        else:
            self.problems.append(f"{where}: {self.registry.unknown(kind, str(name), known)}")
        return None

    def _validate(self, kind: type[Validated], table: Mapping[str, Any], where: str) -> Validated | None:
        try:
            return kind.model_validate(table, context={"folder": self.folder, "dictionary": self.dictionary})
        except ValidationError as error:
            for problem in error.errors():
                place = ".".join(
                    part for part in (where, *problem["loc"]) if part and isinstance(part, str) and "[" not in part
                )
                message = (
                    "is required" if problem["type"] == "missing" else problem["msg"].removeprefix("Value error, ")
                )
                self.problems.append(f"{place}: {message}" if place else message)
            return None


def _parse(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        raise StudyError(f"There is no {STUDY_FILE} in {path.parent}. Use --study DIR, or `cohortex init`.") from None
    except UnicodeDecodeError:
        raise StudyError(f"{path} is not UTF-8 text. Save it again with that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        hints = {
            "scape": " Put a Windows path or a pattern in single quotes.",
            "hex": " Put a Windows path in single quotes.",
            "overwrite": ' A key may stand only once, and a code with a point needs quotes: "0.5".',
            "immutable": ' A code with a point needs quotes: "0.5".',
        }
        hint = next((hint for word, hint in hints.items() if word in str(error)), "")
        raise StudyError(f"{path} is not valid TOML: {error}.{hint}") from None


def _present(entries: Mapping[str, Any]) -> dict[str, Any]:
    return {name: entry for name, entry in entries.items() if entry is not None}
