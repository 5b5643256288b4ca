"""Word-list recall as z-scores, with the test and the norms behind each."""

import polars as pl

from cohortex.dictionary import BUILT_IN
from cohortex.harmonise.recall_norms import ExtendedRegression, Measure, RecallNorms
from cohortex.tables.findings import findings
from cohortex.wording import counted

Z_SCORES: dict[Measure, str] = {
    "immediate": "recall_z",
    "short_delay": "recall_short_delay_z",
    "long_delay": "recall_long_delay_z",
}
_CVLT = {
    "immediate": (pl.col("cvlt_immediate_t") - 50) / 10,
    "short_delay": pl.col("cvlt_short_delay_z"),
    "long_delay": pl.col("cvlt_long_delay_z"),
}
_RAVLT = [f"ravlt_{measure}" for measure in Z_SCORES]
_SOURCES = [*_RAVLT, *(name for z in _CVLT.values() for name in z.meta.root_names()), *Z_SCORES.values()]
_LABELS = ("recall_test", "recall_norms")


def with_recall(tables: dict[str, pl.DataFrame], norms: RecallNorms) -> dict[str, pl.DataFrame]:
    """Fill each z-score from the raw RAVLT, or else from the CVLT's own norms. One that was supplied stays."""
    visits = tables["visits"]
    if not set(_SOURCES) & set(visits.columns):
        return tables
    rows = _with_inputs(visits, tables["participants"])
    derived = _derived(rows, norms)
    uncovered = rows.filter(pl.col("ravlt_immediate").is_not_null(), derived["recall_z"].is_null())
    detail = f"{norms.name} has no norm for this age, or the age, sex or education that it needs is missing"
    found = findings(uncovered, "outside the norms", variable="recall_z", value="ravlt_immediate", detail=detail)
    filled = [column for column in derived if column.count()]
    return tables | {"visits": visits.with_columns(filled), "findings": pl.concat([tables["findings"], found])}


def recall_notes(tables: dict[str, pl.DataFrame], norms: RecallNorms) -> list[str]:
    """Say how many visits have z-scores that go beyond the norms as published."""
    regression = norms.regressions.get("immediate")
    if not isinstance(regression, ExtendedRegression) or "recall_norms" not in tables["visits"].columns:
        return []
    rows = _with_inputs(tables["visits"], tables["participants"]).filter(recall_norms=norms.name)
    first, last = regression.ages
    conditions = {
        f"{regression.usual_education} years of education, where that is unknown": pl.col("education_years").is_null(),
        "the mean of women and men, where sex is unknown": pl.col("sex").is_null(),
        f"the nearest age, where it is outside {first} to {last}": ~pl.col("age").floor().is_between(first, last),
    }
    counts = rows.select(**conditions).sum().row(0, named=True)
    return [
        f"Recall z-scores take the Mayo norms for {which} ({counted(count, 'visit')})."
        for which, count in counts.items()
        if count
    ]


def with_other_norms(
    visits: pl.DataFrame, participants: pl.DataFrame, stored: RecallNorms, wanted: RecallNorms
) -> pl.DataFrame:
    """Return harmonised visits as they would have been under the `wanted` norms, in place of the `stored` ones."""
    rows = _with_inputs(visits, participants)
    # A label speaks for only one of a visit's three z-scores, so each is known to be derived by its value.
    was_derived = {
        name: pl.col(name).is_close(_ravlt_z(measure, stored), abs_tol=1e-9).fill_null(False)
        for measure, name in Z_SCORES.items()
    }
    was_derived |= dict.fromkeys(_LABELS, was_derived["recall_z"])
    as_read = rows.with_columns(pl.when(~derived).then(name).alias(name) for name, derived in was_derived.items())
    return visits.with_columns(_derived(as_read, wanted))


def _with_inputs(visits: pl.DataFrame, participants: pl.DataFrame) -> pl.DataFrame:
    """Return the visits with every column that a z-score may need, null where the cohort lacks it."""
    rows = visits.join(participants, on="participant_id", how="left", maintain_order="left")
    absent = [name for name in (*_SOURCES, "sex", "education_years", *_LABELS) if name not in rows.columns]
    return rows.with_columns(pl.lit(None, BUILT_IN[name].dtype).alias(name) for name in absent)


def _ravlt_z(measure: Measure, norms: RecallNorms) -> pl.Expr:
    z = norms.z(measure, pl.col(f"ravlt_{measure}"), pl.col("age"), pl.col("sex"), pl.col("education_years"))
    return pl.when(z.is_between(*BUILT_IN[Z_SCORES[measure]].plausible or ())).then(z)


def _derived(rows: pl.DataFrame, norms: RecallNorms) -> pl.DataFrame:
    """Return the three z-scores, with the test and the norms behind the first of them that each visit has."""
    columns, sources = {}, []
    for measure, name in Z_SCORES.items():
        ravlt = _ravlt_z(measure, norms)
        columns[name] = pl.coalesce(name, ravlt, _CVLT[measure])
        sources += [
            (pl.col(name), ("unstated", "supplied")),
            (ravlt, ("ravlt", norms.name)),
            (_CVLT[measure], ("cvlt", "supplied")),
        ]
    for index, name in enumerate(_LABELS):
        stated = pl.when(pl.col("recall_z").is_not_null()).then(name)
        of_first = [pl.when(z.is_not_null()).then(pl.lit(labels[index])) for z, labels in sources]
        columns[name] = pl.coalesce(stated, *of_first)
    return rows.select(**columns)
