"""Read the `[models.NAME]` tables, and order the models so that each comes after those whose scores it uses."""

import graphlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from cohortex.dictionary import Dictionary
from cohortex.dictionary.output import Output
from cohortex.dictionary.schema import RESERVED
from cohortex.errors import ModelError
from cohortex.scoring.bundle import Bundle, read_bundle
from cohortex.scoring.card import Card
from cohortex.scoring.hindsight import OF_LAST_VISITS, known_later
from cohortex.scoring.sample import EXTRA_COLUMNS
from cohortex.scoring.scorer import Scorer, free_settings, output_of, variables_of
from cohortex.study.entries import EvaluationEntry, ModelEntry, ModelSettings
from cohortex.study.validation import Validator
from cohortex.tables.expression import Expression
from cohortex.wording import suggestion


def bundled_cards(folder: Path, tables: Mapping[str, dict[str, Any]]) -> dict[str, Card]:
    """Return the card of each model that comes from a bundle. `read_model` reports those that cannot be read."""
    cards = {}
    for name, table in tables.items():
        if isinstance(table.get("bundle"), str):
            with suppress(ModelError):
                cards[name] = _bundle(folder, table).card
    return cards


def _bundle(folder: Path, table: dict[str, Any]) -> Bundle:
    return read_bundle(folder / Path(table["bundle"]).expanduser())


def read_model(validator: Validator, where: str, table: dict[str, Any], cohorts: Collection[str]) -> ModelEntry | None:
    stated, bundled_output = table, Output()
    if isinstance(table.get("bundle"), str):
        try:
            bundle = _bundle(validator.context["folder"], table)
            table, bundled_output = _with_bundled_settings(table, bundle, validator), bundle.card.output
        except ModelError as error:
            validator.report(where, [str(error)])
            return None
    kind = validator.plugin("scorer", validator.registry.scorers, table, where)
    settings, scorer = validator.validate_both(ModelSettings, kind, table, where) if kind else (None, None)
    if settings is None or scorer is None:
        if "target" not in stated and validator.problems[-1].startswith(f"{where}.target"):
            validator.problems[-1] += " This target comes from the bundle: set one of your own."
        return None

    dictionary = validator.context["dictionary"]
    scored = tuple(dict.fromkeys([*settings.train, *settings.score]))
    problems = [
        f"unknown cohort '{name}'. {suggestion(name, cohorts)}"
        for name in (*scored, *settings.overlaps)
        if name not in cohorts
    ]
    problems += [
        f"the scorer needs '{name}', which is not a variable. {suggestion(name, dictionary)} Or add [variables.{name}]."
        for name in variables_of(scorer)
        if name not in dictionary
    ]
    problems += [
        f"'{name}' is known only after baseline, so it cannot be an input, even through a formula."
        for name in Card.of(scorer, dictionary).known_after_baseline
    ]
    if scorer.learns_from_follow_up and settings.train:
        problems += _follow_up_problems(scorer)
    problems += [
        f"'{name}' is not under `score`."
        for name in (*settings.site_correction, *settings.recalibrate)
        if name not in scored
    ]
    if not set(settings.train).isdisjoint(settings.site_correction):
        problems.append("a training cohort is the reference of site_correction, and cannot itself be corrected.")
    if scorer.folds == "cohort" and len(set(settings.train)) == 1:
        problems.append('folds = "cohort" holds out each training cohort in turn, so list two or more under `train`.')
    if scorer.is_trained() and bool(settings.train) == bool(settings.bundle):
        problems.append(f'{scorer.name} must be trained. Add train = "COHORT" or bundle = "FILE", and not both.')
    elif not scorer.is_trained() and settings.train:
        problems.append(f"{scorer.name} is not trained. Leave out `train`, and list the cohorts under `score`.")
    elif not scored:
        problems.append('add score = ["COHORT"].')
    validator.report(where, problems)
    scorer = scorer.with_recorded_output(bundled_output)
    with validator.reporting(where):
        output_of(scorer).check_threshold(scorer.threshold)
    cached = scorer.with_cache(validator.context["folder"] / "store" / "cache" / scorer.name)
    return None if problems else ModelEntry(cached, tuple(dict.fromkeys(settings.train)), scored, settings)


def _follow_up_problems(scorer: Scorer) -> Iterator[str]:
    if scorer.target:
        yield f"{scorer.name} learns the time to dementia. Leave out `target`."
    if scorer.train_sample.visit == "last":
        yield 'which visit is the last depends on what happened afterwards. Train with `visit = "first"`.'


def _hindsight_in_training(model: str, entries: Mapping[str, ModelEntry], dictionary: Dictionary) -> Iterator[str]:
    entry = entries[model]
    if not (entry.scorer.learns_from_follow_up and entry.train):
        return
    for name in known_later(entry.scorer.train_sample.variables, dictionary, behind_scores(entry.uses, entries)):
        yield (
            f"'{name}' is known only after baseline, so it cannot choose whom to train on, "
            "even through a formula or another model's score."
        )


def _with_bundled_settings(table: dict[str, Any], bundle: Bundle, validator: Validator) -> dict[str, Any]:
    bundled = {"scorer": bundle.card.scorer, **bundle.settings}
    # The target only says what to judge against, once training is over.
    settable = {*free_settings(validator.registry.scorers.get(bundle.card.scorer, Scorer)), "target"}
    if fixed := [key for key in table if key in bundled and key not in settable and table[key] != bundled[key]]:
        raise ModelError(f"`{fixed[0]}` was fixed when the bundle's model was trained. Leave it out.")
    return bundled | table


def linked(
    validator: Validator, models: Mapping[str, ModelEntry], evaluations: Collection[EvaluationEntry]
) -> dict[str, ModelEntry]:
    """Return the models in an order in which they can be made, each scoring every cohort where another needs it."""
    entries = dict(models)
    for name, entry in models.items():
        scorer = entry.scorer
        samples = (scorer.train_sample, scorer.score_sample, scorer.evaluate_sample)
        names = [
            *(Expression(scorer.target).names if scorer.target else ()),
            *(name for sample in samples if sample for name in sample.variables),
        ]
        own = [each.settings for each in evaluations if any(each.covers(name, cohort) for cohort in entry.cohorts)]
        names += [variable for each in own for variable in each.variables]
        entries[name] = replace(entry, uses=_providers(validator, names, entries, f"models.{name}"))
    # A model that an evaluation is set against is no input of the other, so the two make no cycle.
    against = _providers(
        validator, [name for each in evaluations for name in each.settings.against], entries, "evaluations"
    )
    try:
        graphlib.TopologicalSorter({name: entry.uses.values() for name, entry in entries.items()}).prepare()
    except graphlib.CycleError as error:
        validator.report("models", [f"these use each other's scores: {', '.join(error.args[1][:-1])}."])
        return {}
    for name in models:
        validator.report(f"models.{name}", list(_hindsight_in_training(name, entries, validator.context["dictionary"])))

    order: dict[str, None] = {}

    def place(name: str, cohorts: tuple[str, ...]) -> None:
        entries[name] = replace(entries[name], cohorts=tuple(dict.fromkeys([*entries[name].cohorts, *cohorts])))
        for provider in entries[name].uses.values():
            place(provider, entries[name].cohorts)
        order.setdefault(name)
        for cohort in entries[name].cohorts:
            named = [called for each in evaluations if each.covers(name, cohort) for called in each.settings.against]
            for other in filter(None, map(against.get, named)):
                if cohort not in entries[other].cohorts:
                    place(other, (cohort,))

    for name in models:
        place(name, ())
    return {name: entries[name] for name in order}


def behind_scores(uses: Mapping[str, str], entries: Mapping[str, ModelEntry]) -> dict[str, list[str]]:
    """Return the variables that decide some models' scores, and who has one, by the name that `uses` calls each."""
    found = {}
    for called, model in uses.items():
        entry = entries[model]
        scorer, further = entry.scorer, behind_scores(entry.uses, entries)
        of_sample = [variable for name in scorer.score_sample.variables for variable in further.get(name, [name])]
        of_visit = [OF_LAST_VISITS] if scorer.score_sample.visit == "last" else []
        found[called] = [*variables_of(scorer), *of_sample, *of_visit]
    return found


def models_called(name: str, entries: Mapping[str, ModelEntry]) -> list[str]:
    """Return the model of a name, or else those that have a scorer of that name."""
    return [name] if name in entries else [model for model, entry in entries.items() if entry.scorer.name == name]


def _providers(
    validator: Validator, names: Collection[str], entries: dict[str, ModelEntry], where: str
) -> dict[str, str]:
    """Return the model behind each of the names that is no variable."""
    scores = [each for each in dict.fromkeys(names) if each not in (*validator.context["dictionary"], *EXTRA_COLUMNS)]
    providers = {each: _provider(validator, each, entries, where) for each in scores}
    return {each: provider for each, provider in providers.items() if provider}


def _provider(validator: Validator, name: str, entries: dict[str, ModelEntry], where: str) -> str | None:
    """Return the model that a name stands for: itself, or the one with that scorer, which is added if there is none."""
    if name in RESERVED:
        validator.report(where, [f"the model '{name}' has the name of a column. Rename it to use its score."])
        return None
    having = models_called(name, entries)
    if len(having) == 1:
        return having[0]
    kind = validator.registry.scorers.get(name)
    if not having and kind and not kind.is_trained() and (scorer := validator.validate(kind, {}, where)):
        entries[name] = ModelEntry(scorer, (), ())
        return name
    validator.report(where, [f"'{name}' must name one model. {suggestion(name, having or entries)}"])
    return None
