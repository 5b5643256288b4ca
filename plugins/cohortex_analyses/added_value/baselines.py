"""What a score is set against: age and sex, whatever `against` names, and for MRI the hippocampal W-score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from cohortex import BRAIN_FEATURES, Evaluated, listed, stats
from cohortex_analyses.added_value.names import AGE_AND_SEX, OF_W_SCORE
from cohortex_analyses.reference import is_condition

_HIPPOCAMPI = ("volume_hippocampus_lh", "volume_hippocampus_rh")
_W_SCORE = "hippocampal W-score"
# Sex is left out of the usual baseline unless this share of those with an age have it.
_USUAL_SHARE = 0.8


@dataclass(frozen=True)
class Baseline:
    """The predictors of one baseline."""

    people: Evaluated
    """Everyone evaluated. The predictors are among their columns."""
    columns: Sequence[str]
    words: str
    """What a report calls it."""
    suffix: str = ""
    """What the names of its metrics end in."""
    is_score: bool = False
    """Whether it is one score whose higher end is worse, which needs no fitting to have an AUC."""
    reason: str | None = None
    """Why nothing can be set against it."""
    hindsight: str | None = None
    """How it depends on what happened later, if it does."""
    method: str = ""

    def predictors(self, people: Evaluated) -> dict[str, pl.Series]:
        """Return the predictors of some of the people, as `cohortex.stats` takes them."""
        return {values.name: _as_predictor(values) for values in people.select(*self.columns)}


def baselines(people: Evaluated) -> Iterator[Baseline]:
    """Give the evaluation's own baseline, and then any that its kind of model also has."""
    yield _stated(people) if people.against else _age_and_sex(people)
    is_of_mri = not set(BRAIN_FEATURES).isdisjoint(people.inputs)
    if is_of_mri and {*_HIPPOCAMPI, "etiv"} <= people.variables.keys():
        yield _hippocampi(people)


def _age_and_sex(people: Evaluated) -> Baseline:
    aged = people.having("age")
    if not len(aged):
        return Baseline(people, (), AGE_AND_SEX, reason="age is not known")
    if aged["sex"].count() < _USUAL_SHARE * len(aged):
        return Baseline(people, ("age",), "age", method=" Sex was known for too few people to be used.")
    return Baseline(people, ("age", "sex"), AGE_AND_SEX)


def _stated(people: Evaluated) -> Baseline:
    scores = {name: score for name in people.against if (score := people.source.other_score(name)) is not None}
    # No variable can have such a name.
    columns = {name: f"score of {name}" if name in scores else name for name in people.against}
    people = people.with_columns(**{columns[name]: score for name, score in scores.items()})
    unknown = [f"`{name}`" for name, column in columns.items() if not people[column].count()]
    return Baseline(
        people,
        list(columns.values()),
        AGE_AND_SEX if set(columns) == {"age", "sex"} else listed(f"`{name}`" for name in columns),
        is_score=len(scores) == len(columns) == 1,
        reason=f"nobody here has a usable value of {listed(unknown)}" if unknown else None,
        hindsight=people.source.hindsight_in(people.against),
        method=" Anyone whom another model may have seen in training was left out." if scores else "",
    )


def _hippocampi(people: Evaluated) -> Baseline:
    is_reference, who = people["diagnosis"].cast(pl.String) == "unimpaired", "unimpaired people"
    if not is_reference.any() and is_condition(people):
        is_reference, who = ~people.truth, "controls"
    left, right, etiv, age, sex = people.select(*_HIPPOCAMPI, "etiv", "age", "sex")
    w_score = stats.w_score(left + right, is_reference, {"etiv": etiv, "age": age, "sex": _as_predictor(sex)})
    atrophy = -pl.Series(w_score, nan_to_null=True)
    method = (
        f"The {_W_SCORE} is the volume of both hippocampi less its prediction from head size, age and sex, in "
        f"residual SDs. The prediction was fitted to the evaluated {who}, each of whom was predicted from the others."
    )
    baseline = Baseline(people, (), f"the {_W_SCORE}", OF_W_SCORE, is_score=True, method=f" {method}")
    if not atrophy.count():
        return replace(baseline, reason=f"too few {who} have the hippocampi, head size, age and sex")
    return replace(baseline, people=people.with_columns(**{_W_SCORE: atrophy}), columns=(_W_SCORE,))


def _as_predictor(values: pl.Series) -> pl.Series:
    """Keep numbers, and give categories as text. Two categories become false and true, which are far quicker to fit."""
    if values.dtype.is_numeric() and values.name != "sex":
        return values
    levels = set(values.unique().to_list()) - {None}
    return values == max(levels) if len(levels) in (1, 2) else values.cast(pl.String)
