"""Word-list recall as z-scores, with the test and the norms behind each."""

import polars as pl

from cohortex.dictionary import BUILT_IN
from cohortex.harmonise.recall_norms import Measure, RecallNorms
from cohortex.tables.findings import findings

_Z_SCORES: dict[Measure, str] = {
    "immediate": "recall_z",
    "short_delay": "recall_short_delay_z",
    "long_delay": "recall_long_delay_z",
}
_CVLT = {
    "immediate": (pl.col("cvlt_immediate_t") - 50) / 10,
    "short_delay": pl.col("cvlt_short_delay_z"),
    "long_delay": pl.col("cvlt_long_delay_z"),
}
_RAVLT = [f"ravlt_{measure}" for measure in _Z_SCORES]
_SOURCES = [*_RAVLT, *(name for z in _CVLT.values() for name in z.meta.root_names()), *_Z_SCORES.values()]


def with_recall(tables: dict[str, pl.DataFrame], norms: RecallNorms) -> dict[str, pl.DataFrame]:
    """Fill each z-score from the raw RAVLT, or else from the CVLT's own norms. One that was supplied stays."""
    visits = tables["visits"]
    if not set(_SOURCES) & set(visits.columns):
        return tables
    rows = visits.join(tables["participants"], on="participant_id", how="left", maintain_order="left")
    needed = [*_SOURCES, "sex", "education_years", "recall_test", "recall_norms"]
    rows = rows.with_columns(
        pl.lit(None, BUILT_IN[name].dtype).alias(name) for name in needed if name not in rows.columns
    )

    derived, sources, found = {}, [], []
    for measure, name in _Z_SCORES.items():
        ravlt = norms.z(measure, pl.col(f"ravlt_{measure}"), pl.col("age"), pl.col("sex"), pl.col("education_years"))
        ravlt = pl.when(ravlt.is_between(*BUILT_IN[name].plausible or ())).then(ravlt)
        derived[name] = pl.coalesce(name, ravlt, _CVLT[measure])
        sources += [
            (pl.col(name), None, "supplied"),
            (ravlt, "ravlt", norms.name),
            (_CVLT[measure], "cvlt", "supplied"),
        ]
        if name == "recall_z":
            uncovered = rows.filter(pl.col("ravlt_immediate").is_not_null(), derived[name].is_null())
            detail = f"{norms.name} has no norm for this age, or the age, sex or education that it needs is missing"
            found.append(
                findings(uncovered, "outside the norms", variable=name, value="ravlt_immediate", detail=detail)
            )

    for index, name in ((1, "recall_test"), (2, "recall_norms")):
        stated = pl.when(pl.col("recall_z").is_not_null()).then(name)
        of_first = pl.coalesce(
            pl.when(source[0].is_not_null()).then(pl.lit(source[index] or "unstated")) for source in sources
        )
        derived[name] = pl.coalesce(stated, of_first)
    filled = [column for column in rows.select(**derived) if column.count()]
    return tables | {"visits": visits.with_columns(filled), "findings": pl.concat([tables["findings"], *found])}
