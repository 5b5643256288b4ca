"""What a report says of a model that cohortex trained or applied itself."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from cohortex.disclosure.control import Disclosure
from cohortex.presentation.formatting import listed
from cohortex.presentation.labels import Labels
from cohortex.reports.evaluation_report import ScoreDescription
from cohortex.reports.flow import flow_table
from cohortex.reports.privacy import public_settings
from cohortex.reports.provenance import snapshot_blocks
from cohortex.scoring.card import Card
from cohortex.scoring.flow import Flow
from cohortex.scoring.scorer import Scorer, output_of
from cohortex.scoring.train import trained_counts
from cohortex.store.snapshots import Manifest
from cohortex.wording import counted


def describe_model(
    scorer: Scorer,
    card: Card,
    flows: Mapping[str, Flow],
    cohorts: Sequence[str],
    manifests: Sequence[Manifest],
    paths: Collection[str],
    disclosure: Disclosure,
    labels: Labels,
) -> ScoreDescription:
    """Describe a model that was evaluated in `cohorts`. `paths` are those in the settings, which it leaves out."""
    training = []
    for cohort, flow in flows.items():
        name = f"flow-training-{cohort}" if len(flows) > 1 else "flow-training"
        table = flow_table(name, flow, "Trained on", disclosure, labels)
        training.append(replace(table, title=f"Who was trained on in {cohort}"))
    methods = [scorer.describe(), f"{output_of(scorer).describe()} {_inputs(card, labels)}"]
    if flows:
        methods.append(_training(scorer, card, labels))
    external = "external cohort" if card.trained_on else ""
    is_only_internal = bool(cohorts) and all(cohort in flows for cohort in cohorts) and scorer.folds != "cohort"
    return ScoreDescription(
        scorer.title,
        opening=_opening(scorer, card, flows, disclosure, labels),
        doubts=["It has not been tested in an external cohort."] if is_only_internal else [],
        roles={cohort: _internal_role(scorer) if cohort in flows else external for cohort in cohorts},
        training=training,
        methods=[*methods, *_adaptations(manifests)],
        glossary=scorer.glossary,
        provenance=snapshot_blocks(manifests),
        settings={
            manifest.key: public_settings(manifest.settings, paths)
            for manifest in manifests
            if not manifest.key.startswith("scores/")
        },
    )


def _opening(scorer: Scorer, card: Card, flows: Mapping[str, Flow], disclosure: Disclosure, labels: Labels) -> str:
    if not card.trained_on:
        return "The score is a fixed rule, which was not trained in this study."
    people, cases = trained_counts(card, flows.values(), disclosure)
    classes = "" if cases is None else f", {cases} of them cases"
    whom = f"{people} people" if card.people else "people"
    target = labels.noun(card.reference or "its target")
    trained = f"The model was trained on {whom} of {card.trained_on}{classes}, to predict {target}."
    if flows and isinstance(scorer.folds, str):
        return f"{trained} Each {scorer.folds} was held out in turn, and scored by a model trained on the others."
    return trained


def _internal_role(scorer: Scorer) -> str:
    """Say how the figures of a cohort that was trained on came about."""
    if scorer.folds == "cohort":
        return "held out in its turn"
    if scorer.folds == "site":
        return "training, sites held out"
    return "training, out-of-fold" if scorer.folds else "training, held-out part"


def _adaptations(manifests: Sequence[Manifest]) -> Iterator[str]:
    for entry in manifests:
        cohort = entry.key.rpartition("/")[2]
        if reference := entry.settings.get("site_correction"):
            yield (
                f"In {cohort}, each site's brain features were corrected to the training data by ComBat, preserving "
                f"age, sex and eTIV. Site effects were estimated on reference people (`{reference['where']}`), "
                "in five folds, so that nobody was corrected by an estimate that they had a part in."
            )
        if entry.settings.get("recalibrate"):
            yield f"In {cohort}, the score's intercept and slope were also refitted on local labels, in five folds."


def _inputs(card: Card, labels: Labels) -> str:
    """Optional variables are not called inputs: a scorer may use them only to stratify, or for a baseline."""
    further = list(map(labels.of, card.imputable))
    if len(further) >= 10:
        further = [counted(len(further), "further feature")]
    gaps = f", of which up to {card.most_imputed:.0%} could be missing" if card.most_imputed < 1 else ""
    needed = list(map(labels.of, card.required))
    required = f"A score required {listed(needed)}." if needed else "No variable was required."
    return required + (f" It also used {listed(further)}{gaps}." if further else "")


def _training(scorer: Scorer, card: Card, labels: Labels) -> str:
    sample = scorer.train_sample
    where = f" within the sample ({labels.of(card.sample)})" if card.sample else ""
    together = " Anyone found in two of the cohorts was taken from the first." if len(card.training_cohorts) > 1 else ""
    return (
        f"Training used each person's {sample.visit or 'first'} usable visit{where}, with seed {scorer.seed}."
        f"{together} The platform did not reweight or resample the classes. {_validation(scorer, card, labels)}"
    )


def _validation(scorer: Scorer, card: Card, labels: Labels) -> str:
    if not scorer.folds:
        return "People who were trained on count in no figure."
    if isinstance(scorer.folds, str):
        folds = f"one fold for each {scorer.folds}"
    else:
        cohort = ["the cohort"] if len(card.training_cohorts) > 1 else []
        balanced = listed([*cohort, "the target", *map(labels.of, scorer.balance_on)])
        folds = f"{scorer.folds} folds of people balanced on {balanced}"
    return (
        f"Figures for {card.trained_on} are out-of-fold, from {folds}, each with a model and preprocessing of its own."
    )
