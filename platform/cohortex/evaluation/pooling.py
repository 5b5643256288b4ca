"""Pool the figures that a model has in several cohorts, where they answer the same question."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from cohortex.analysis.evaluated import EVERYONE
from cohortex.analysis.pooling import Pooling
from cohortex.analysis.results import Results, StoredRow
from cohortex.analysis.rows import EFFECTS, METRICS, ResultTable
from cohortex.evaluation.published import PublishedEvaluation
from cohortex.presentation.formatting import listed
from cohortex.scoring.cohort_texts import merged_notes

POOLED = "(pooled)"
"""Stands for the cohort in a pooled row. No cohort can have this name."""
HETEROGENEITY = ("prediction_lower", "prediction_upper", "tau2", "i2", "heterogeneity_p")
POOLED_COLUMNS = pl.Schema({"cohorts": pl.String(), **dict.fromkeys(HETEROGENEITY, pl.Float64())})
"""What only the pooled rows of `metrics` and `effects` have."""


class PooledTable(NamedTuple):
    """A table that has pooled rows."""

    table: ResultTable
    value: str
    name: str
    """The column by which an analysis says how to pool a row."""
    labels: tuple[str, ...]
    """With the evaluation and the analysis, these make rows of different cohorts the same figure."""

    def identity(self, row: Mapping[str, Any]) -> tuple[Any, ...]:
        return tuple(row[name] for name in ("evaluation", "analysis", "subgroup", self.name, *self.labels))


POOLED_TABLES = (
    PooledTable(METRICS, "value", "metric", ("threshold", "horizon")),
    PooledTable(EFFECTS, "mean", "term", ("outcome", "family", "scale")),
)


@dataclass(frozen=True)
class Part:
    """One cohort's row for a figure that may be pooled."""

    evaluation: PublishedEvaluation
    results: Results
    """Those of the row's analysis."""
    row: StoredRow
    pooling: Pooling

    @property
    def cohort(self) -> str:
        return self.evaluation.cohort


def parts_by_figure(of: PooledTable, evaluations: Sequence[PublishedEvaluation]) -> dict[tuple[Any, ...], list[Part]]:
    """Gather the rows that their analyses allow to be pooled. Subgroups, such as sites, are each cohort's own."""
    figures: dict[tuple[Any, ...], list[Part]] = {}
    for each in evaluations:
        for analysis, results in each.by_analysis:
            for row in results.rows(of.table.name, subgroup=EVERYONE):
                if pooling := analysis.pooled_figures.get(row[of.name]):
                    figures.setdefault(of.identity(row), []).append(Part(each, results, row, pooling))
    return figures


@dataclass
class Pooler:
    """Makes the pooled rows of one model, and notes the cohorts that it leaves out."""

    evaluations: Sequence[PublishedEvaluation]
    """With their exact figures."""
    references: Mapping[tuple[str, str], str | None]
    """The formula of the reference, by cohort and evaluation."""
    share_people: Callable[[str, str, str], bool]
    """Tells whether anyone is in an evaluation in both of two cohorts, which are given first."""
    notes: list[str] = field(default_factory=list)

    def rows(self, of: PooledTable) -> pl.DataFrame:
        """Return a row for each figure that two comparable cohorts or more have."""
        pooled = []
        for parts in parts_by_figure(of, self.evaluations).values():
            estimated = [part for part in parts if _has_interval(part.row)]
            if len(estimated) > 1 and len(chosen := self._unshared(self._alike(estimated))) > 1:
                pooled.append(_pooled(of, chosen))
        return pl.DataFrame(pooled, {"cohort": pl.String(), **of.table.schema, **POOLED_COLUMNS})

    def _alike(self, parts: Sequence[Part]) -> list[Part]:
        """Keep the most cohorts that agree on all that a figure depends on, or failing that the most people."""
        groups: dict[tuple[Any, ...], list[Part]] = {}
        for part in parts:
            groups.setdefault(tuple(self._basis(part).values()), []).append(part)
        kept = max(groups.values(), key=lambda group: (len(group), sum(map(_people, group))))
        usual = self._basis(kept[0])
        for part in parts:
            if differences := [what for what, own in self._basis(part).items() if own != usual[what]]:
                self._note(part, f"differs from {listed(each.cohort for each in kept)} in {listed(differences)}")
        return kept

    def _basis(self, part: Part) -> dict[str, Any]:
        """Return what cohorts must agree on for a figure to be pooled, each under the words for it."""
        row, scope = part.row, part.results.scope
        has_reference = part.pooling.by_reference and row.get("horizon") is None
        return {
            "whether its people are simulated": scope.simulated,
            "the score that is evaluated": part.evaluation.record.settings.get("score", "score"),
            "its reference": self.references[part.cohort, scope.name] if has_reference else None,
            "its covariates": frozenset((row.get("covariates") or "").split(", ")),
            **{what: read(part.results) for what, read in part.pooling.same.items()},
        }

    def _unshared(self, parts: Sequence[Part]) -> list[Part]:
        """Of cohorts that have anyone in common, keep the one with the most people."""
        kept: list[str] = []
        for part in sorted(parts, key=_people, reverse=True):
            if sharing := [other for other in kept if self.share_people(other, part.cohort, part.row["evaluation"])]:
                self._note(part, f"has people in common with {listed(sharing)}")
            else:
                kept.append(part.cohort)
        return [part for part in parts if part.cohort in kept]

    def _note(self, part: Part, why: str) -> None:
        note = f"{part.results.title} is left out of pooled figures where it {why}."
        if note not in self.notes:
            self.notes.append(note)


def _has_interval(row: StoredRow) -> bool:
    return row["lower"] is not None and row["upper"] is not None and row["lower"] < row["upper"]


def _people(part: Part) -> int:
    return int(part.row["n"].people)


def _pooled(of: PooledTable, parts: Sequence[Part]) -> dict[str, Any]:
    from cohortex import stats

    first, scale = parts[0].row, parts[0].pooling.scale
    values, lower, upper = ([part.row[name] for part in parts] for name in (of.value, "lower", "upper"))
    found = stats.meta_analysis(values, lower, upper, scale)
    roles = {part.row["role"] for part in parts}
    row = {name: first[name] for name in ("evaluation", "analysis", "subgroup", of.name, *of.labels)}
    row |= {name: getattr(found, name) for name in ("lower", "upper", *HETEROGENEITY)}
    row |= {
        "cohort": POOLED,
        "cohorts": ", ".join(part.cohort for part in parts),
        "role": roles.pop() if len(roles) == 1 else None,
        "n": sum(map(_people, parts)),
        of.value: found.value,
    }
    if of.table == EFFECTS:
        notes = merged_notes({part.cohort: filter(None, [part.row["note"]]) for part in parts})
        row |= {"covariates": first["covariates"], "p": found.p, "note": " ".join(notes) or None}
    return row
