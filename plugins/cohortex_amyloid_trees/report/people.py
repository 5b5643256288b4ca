"""The cohorts by amyloid status: the paper's Table 1."""

import polars as pl

from cohortex import DataTable, Evidence, Heading, Section, Variable, describe_groups, masked
from cohortex_amyloid_trees.scorer import AmyloidTrees

_CHARACTERISTICS = (
    Variable("diagnosis", "Stage", kind="category", categories=("unimpaired", "impaired_not_mci", "mci", "dementia")),
    Variable("scd", "Subjective cognitive decline", kind="boolean"),
    Variable("sex", "Sex", kind="category", categories=("female", "male")),
    Variable("age", "Age", unit="years"),
    Variable("education_years", "Education", unit="years"),
    Variable("apoe4_carrier", "APOE e4 carrier", kind="boolean"),
    Variable("apoe4_homozygous", "APOE e4 homozygous", kind="boolean"),
)
# A cohort that records carrier status alone has counts only for non-carriers, which would read as no homozygotes.
_HOMOZYGOUS = pl.when((pl.col("apoe4_count") > 0).any()).then(pl.col("apoe4_count") == 2)


def people_section(scorer: AmyloidTrees, evidence: Evidence) -> Section:
    variables = {each.name: each for each in _CHARACTERISTICS}
    for each in scorer.trained_predictors:
        variables.setdefault(each.name, Variable(each.name, each.label, kind=each.kind, categories=each.levels))
    stored = [*(name for name in variables if name != "apoe4_homozygous"), "apoe4_count", "recall_test", "recall_norms"]
    blocks: list[Heading | DataTable] = []
    recall = []
    for cohort in evidence.cohorts:
        people = evidence.people(cohort, "primary", [*stored, "amyloid_positive"]).with_columns(
            apoe4_homozygous=_HOMOZYGOUS
        )
        if people["truth"].dtype == pl.Boolean and people["truth"].count():
            is_amyloid = people["truth"].equals(people["amyloid_positive"])
            names = ("Amyloid positive", "Amyloid negative") if is_amyloid else ("Cases", "Controls")
            groups = {name: people.filter(truth=truth) for name, truth in zip(names, (True, False), strict=True)}
            blocks += [Heading(cohort), describe_groups(f"amyloid-status-{cohort}", groups, list(variables.values()))]
        sources = people.group_by(pl.col("recall_test", "recall_norms").fill_null("unstated")).len()
        recall += [[cohort, test, norms, masked(count)] for test, norms, count in sorted(sources.rows())]
    if recall and "recall_z" in scorer.predictors:
        caption = (
            "These are the stored z-scores. Two sets of norms can put one person's over 1 apart, so a model from a "
            "bundle converts raw RAVLT scores with the built-in norms that it was trained under."
        )
        columns = ["Cohort", "Test", "Norms", "People"]
        blocks += [Heading("Where recall z-scores come from"), DataTable("recall-sources", columns, recall, caption, 3)]
    return Section("Cohorts by amyloid status", blocks)
