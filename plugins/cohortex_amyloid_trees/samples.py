"""Who the paper trains on and evaluates, as far as a cohort's variables can tell."""

from collections.abc import Collection

from cohortex import Eligibility, Evaluation, Reference, Sample
from cohortex_amyloid_trees.algorithm import LABELS, WITH_APOE

THRESHOLDS = (0.4, 0.5, 0.6, 0.7)
MCI, HIGHER_EDUCATION = "diagnosis = 'mci'", "education_years >= 16"
SECONDARY = {"without_dementia": "everyone without dementia", "mild_dementia": "mild dementia"}

_WITHOUT_DEMENTIA = "diagnosis <> 'dementia'"
_MILD = {"cdr_global": "cdr_global <= 1", "mmse": "mmse >= 20"}


def symptomatic(truth: Reference, measured: Collection[str]) -> Eligibility:
    """People with SCD or MCI, and an amyloid result."""
    tested = ", with an amyloid result" if has_results(truth, measured) else ""
    if "scd" in measured:
        stage = f"({MCI} OR (scd AND COALESCE({_WITHOUT_DEMENTIA}, true)))" if "diagnosis" in measured else "scd"
        return Eligibility(_with_a_result(stage, truth, measured), label=f"SCD or MCI{tested}")
    if "diagnosis" in measured:
        note = "The cohort records no SCD, so everyone without dementia stands in for people with SCD or MCI."
        return Eligibility(without_dementia(truth, measured), note, f"no dementia{tested}")
    note = "The cohort records no SCD and no diagnosis, so everyone stands in for people with SCD or MCI."
    return Eligibility(without_dementia(truth, measured), note, f"everyone{tested}")


def without_dementia(truth: Reference, measured: Collection[str]) -> str:
    return _with_a_result(_WITHOUT_DEMENTIA if "diagnosis" in measured else None, truth, measured)


def has_results(truth: Reference, measured: Collection[str]) -> bool:
    return all(name in measured for name in truth.variables)


def evaluations(
    truth: Reference, measured: Collection[str], threshold: float, algorithms: Collection[str]
) -> dict[str, Evaluation]:
    thresholds = tuple(dict.fromkeys((threshold, *THRESHOLDS)))
    subgroups = (MCI, "age", "sex", HIGHER_EDUCATION)
    skip = ("uncertainty", "groups", "piecewise", "association", "progression")
    chosen = {"primary": Evaluation(thresholds=thresholds, skip=skip, subgroups=subgroups)}
    if not has_results(truth, measured):
        return chosen
    for name in algorithms:
        if name != WITH_APOE or "apoe4_carrier" in measured:
            chosen[name] = Evaluation(
                label=f"the algorithm {LABELS[name]}",
                score=f"score_{name}",
                thresholds=thresholds,
                analyses=("discrimination",),
                subgroups=subgroups,
            )
    samples = {}
    if "diagnosis" in measured and "scd" in measured:
        samples["without_dementia"] = without_dementia(truth, measured)
    mild = next((rule for name, rule in _MILD.items() if name in measured), None)
    if "diagnosis" in measured and mild:
        samples["mild_dementia"] = _with_a_result(f"diagnosis = 'dementia' AND {mild}", truth, measured)
    return chosen | {
        name: Evaluation(
            label=SECONDARY[name],
            sample=Sample(where=where, label=f"{SECONDARY[name]}, with an amyloid result"),
            analyses=("discrimination",),
            subgroups=(),
        )
        for name, where in samples.items()
    }


def _with_a_result(stage: str | None, truth: Reference, measured: Collection[str]) -> str:
    """Add to a filter that the reference is known, so that a person's first visit is their first with a result."""
    formula = truth.formula if truth.formula.isidentifier() else f"({truth.formula})"
    result = f"{formula} IS NOT NULL" if has_results(truth, measured) else None
    return " AND ".join(filter(None, (stage, result))) or "true"
