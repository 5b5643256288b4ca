"""Find the people who are in several cohorts. Cohorts reuse each other's ids, so an id alone is no proof."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from cohortex.dictionary.brain import BRAIN_FEATURES
from cohortex.scoring.card import Card
from cohortex.scoring.rows import CohortRows

_ID = "participant_id"
MEMBER = ("cohort", _ID)
"""The columns that name someone among several cohorts."""
PERSON = "the same person"
"""The column that has one number for each person, in whichever cohort. No variable can have this name."""
_MEMBERS = pl.Schema(dict.fromkeys(MEMBER, pl.String()))
# So many equal measurements identify a scan, whatever it is called.
_IDENTIFYING_MEASURES = 10
_FEWEST_SHARED_IDS = 10
# Chance reaches this z once in 30,000 pairs of cohorts. A weaker correlation can come from the order of enrolment.
_BEYOND_CHANCE, _CORRELATED = 4, 0.3
_TRAITS = ("sex", "age", "etiv")


def shared_people(
    card: Card, training: Sequence[CohortRows], others: Sequence[CohortRows], overlaps: Mapping[str, bool]
) -> pl.DataFrame:
    """Return the `MEMBER` and `PERSON` of everyone who is in more than one of a model's training and other cohorts.

    `overlaps` says of a cohort whether its ids mean the same people as those of the training cohorts.
    """
    trained_on = {cohort.name for cohort in training}
    links = []
    for first, second in combinations([*training, *others], 2):
        stated = [
            overlaps.get(each.name) for each, other in ((first, second), (second, first)) if other.name in trained_on
        ]
        known = [value for value in stated if value is not None]
        pairs = _same_people(card, first, second, do_ids_agree=all(known) if known else None)
        links.append(pairs.with_columns(cohort=pl.lit(first.name), other_cohort=pl.lit(second.name)))
    if not any(each.height for each in links):
        return _MEMBERS.to_frame().with_columns(pl.lit(None, pl.Int32).alias(PERSON))
    return _connected(pl.concat(links))


def _connected(links: pl.DataFrame) -> pl.DataFrame:
    """Give one number to all the members whom a chain of links joins."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = pl.concat([links.select(MEMBER), links.select(cohort="other_cohort", participant_id="other_id")])
    members = ends.unique().sort(MEMBER)
    places = ends.join(members.with_row_index("place"), on=MEMBER, maintain_order="left")["place"].to_numpy()
    graph = coo_array((np.ones(links.height), tuple(places.reshape(2, -1))), shape=(members.height, members.height))
    _, person = connected_components(graph, directed=False)
    return members.with_columns(pl.Series(PERSON, person, pl.Int32))


def _same_people(card: Card, first: CohortRows, second: CohortRows, *, do_ids_agree: bool | None) -> pl.DataFrame:
    """Return each `participant_id` of one cohort that is an `other_id` of another. With None, the data decide."""
    in_both = first.measured & second.measured
    inputs = [name for name in (*card.required, *card.imputable) if name in in_both]
    measures = _identifying(first.of_scans(inputs), in_both)

    found = [pl.DataFrame(schema={_ID: pl.String, "other_id": pl.String})]
    if len(measures) >= _IDENTIFYING_MEASURES and _may_share_a_scan(first, second, measures):
        ours, theirs = (_digests(each.select(measures), measures, _IDENTIFYING_MEASURES) for each in (first, second))
        found.append(ours.join(theirs.rename({_ID: "other_id"}), on="digest").drop("digest"))

    ids = first.tables["participants"].select(_ID).join(second.tables["participants"], on=_ID, how="semi").collect()
    if ids.height and do_ids_agree is not False:
        if not (do_ids_agree or _ids_agree(first, second)):
            ids = _with_equal_inputs(card, inputs, first, second, ids.height) if inputs else ids.clear()
        found.append(ids.with_columns(other_id=_ID))
    return pl.concat(found).unique()


def _may_share_a_scan(first: CohortRows, second: CohortRows, measures: Sequence[str]) -> bool:
    """Compare a few of the measures, which rules out most pairs of cohorts without reading the rest."""
    few = measures[:: len(measures) // _IDENTIFYING_MEASURES]
    ours, theirs = (_digests(each.select([*few, "scan_id"]).drop_nulls("scan_id"), few, 0) for each in (first, second))
    return not ours.join(theirs, on="digest", how="semi").is_empty()


def _identifying(of_model: Sequence[str], measured: Collection[str]) -> list[str]:
    """Return a model's measures of a scan, with other brain features where its own are too few to identify one."""
    if not 0 < len(of_model) < _IDENTIFYING_MEASURES:
        return list(of_model)
    others = [name for name in BRAIN_FEATURES if name in measured and name not in of_model]
    return [*of_model, *others][: 2 * _IDENTIFYING_MEASURES]


def _digests(visits: pl.LazyFrame, names: Sequence[str], fewest: int) -> pl.DataFrame:
    """Return each person's id with a digest of some variables, for each visit that has enough of them."""
    complete = visits.filter(pl.sum_horizontal(pl.col(names).is_not_null()) >= fewest)
    return complete.select(_ID, digest=pl.struct(names).hash()).unique().collect()


def _with_equal_inputs(
    card: Card, inputs: Sequence[str], first: CohortRows, second: CohortRows, shared_ids: int
) -> pl.DataFrame:
    """Return the ids that have the same inputs in both cohorts, unless strangers would match about as often."""
    ours, theirs = (_digests(card.visits(each), inputs, 1) for each in (first, second))
    matched = ours.join(theirs, on=[_ID, "digest"])
    ids = matched.select(_ID).unique()
    # Where every shared id matches, nothing suggests strangers, however few the ids are.
    if ids.height in (0, shared_ids):
        return ids
    counts = ours["digest"].value_counts().join(theirs["digest"].value_counts(), on="digest")
    strangers = (counts["count"].cast(pl.Float64) * counts["count_right"]).sum() - matched.height
    by_chance = shared_ids * float(strangers) / (ours[_ID].n_unique() * theirs[_ID].n_unique())
    return ids if ids.height > by_chance + _BEYOND_CHANCE * math.sqrt(by_chance) else ids.clear()


def _ids_agree(first: CohortRows, second: CohortRows) -> bool:
    """Tell whether an id means the same person in both: sex, age and eTIV then agree far beyond chance."""
    if first.source and first.source == second.source:
        return True
    pairs = _traits(first).join(_traits(second), on=_ID).collect()
    known = (pairs.select(name, f"{name}_right").drop_nulls() for name in _TRAITS)
    found = [
        (each.select(pl.corr(pl.nth(0), pl.nth(1))).item(), each.height)
        for each in known
        if each.height >= _FEWEST_SHARED_IDS
    ]
    found = [(correlation, people) for correlation, people in found if math.isfinite(correlation)]
    if not any(correlation > _CORRELATED for correlation, _ in found):
        return False
    return bool(
        sum(correlation * math.sqrt(people) for correlation, people in found) / math.sqrt(len(found)) > _BEYOND_CHANCE
    )


def _traits(cohort: CohortRows) -> pl.LazyFrame:
    visits = cohort.select(_TRAITS).with_columns((pl.col("sex") == "male").cast(pl.Float64)).sort("visit_number")
    return visits.group_by(_ID).agg(pl.col(_TRAITS).first(ignore_nulls=True))
