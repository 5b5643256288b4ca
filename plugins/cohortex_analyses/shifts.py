"""How far the inputs of the people who are evaluated lie from those that the model was trained on."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from cohortex import (
    FEWEST_PEOPLE,
    GREY,
    Analysis,
    Attachment,
    Curve,
    DataTable,
    Evaluated,
    Picture,
    Points,
    Results,
    Section,
    fixed,
    panels,
)
from cohortex_analyses.cohort_panels import cohort_style
from cohortex_analyses.wording import by_place

_FIGURE = "input_shifts"
_TITLE = "Distance from the training data"
_NAMED = 3
# Joining every input of a large cohort at once would take gigabytes.
_INPUTS_AT_ONCE = 40


class InputShifts(Analysis):
    """Each input's mean and SD against the training data's, and again after any site correction."""

    name = "input_shifts"
    order = 38
    always = True
    uses_threshold = False
    tripod = ("16",)

    def applies(self, people: Evaluated) -> bool:
        return people.evaluation == "primary"

    def run(self, people: Evaluated) -> Iterator[Curve]:
        numbered = people.with_columns(person=pl.int_range(pl.len()))
        of_headline = numbered.having("truth") if people.truth.count() else numbered
        for series, inputs in people.source.standardised_inputs().items():
            found = list(_moments(inputs.filter(pl.col("person").is_in(of_headline["person"].implode()))))
            names, means, sds = zip(*found, strict=True) if found else ((), (), ())
            yield Curve(_FIGURE, means, sds, labels=names, series=series, people=of_headline)

    def section(self, results: Sequence[Results]) -> Section:
        shifts = {
            each.cohort if series == "measured" else f"{each.cohort} ({series})": points
            for each in results
            for series, points in each.curves(_FIGURE).items()
        }
        if not shifts:
            return Section(_TITLE, [])
        distances = by_place((name, f"{fixed(_overall(points))} SD") for name, points in shifts.items())
        answer = f"Overall, the inputs differed from the training data by {distances}."
        return Section(_TITLE, [answer, _table(shifts), _picture(shifts), _attachment(shifts)], is_appendix=True)


def _moments(inputs: pl.LazyFrame) -> Iterator[tuple[str, float, float]]:
    """Give the name, mean and SD of each input that enough people have."""
    names = inputs.drop("person").collect_schema().names()
    for start in range(0, len(names), _INPUTS_AT_ONCE):
        for column in inputs.select(names[start : start + _INPUTS_AT_ONCE]).collect():
            if column.count() >= FEWEST_PEOPLE:
                values = column.to_numpy()
                yield column.name, float(np.nanmean(values)), float(np.nanstd(values, ddof=1))


def _overall(points: Points) -> float:
    return float(np.sqrt(np.mean(points.x**2)))


def _table(shifts: Mapping[str, Points]) -> DataTable:
    rows = []
    for name, points in shifts.items():
        furthest = np.argsort(-np.abs(points.x), kind="stable")[:_NAMED]
        named = ", ".join(f"`{points.labels[index]}` ({fixed(points.x[index])})" for index in furthest)
        rows.append([name, named, fixed(_overall(points))])
    caption = (
        "Differences in means, in the training data's SDs, for the people of each cohort's headline figure. Overall is "
        "their root mean square. They include real differences, as in age and in the share with dementia."
    )
    columns = ["Cohort", "Furthest inputs", "Overall"]
    return DataTable("distance", columns, rows, caption, 2, "The inputs that differ most from the training data")


def _picture(shifts: Mapping[str, Points]) -> Picture:
    figure, (axes,) = panels(1, 2, height=3)
    axes.axvline(0, color=GREY, linestyle=":", linewidth=1)
    axes.axhline(1, color=GREY, linestyle=":", linewidth=1)
    for index, (name, points) in enumerate(shifts.items()):
        style = cohort_style(index)
        style.update(linestyle="none", markeredgewidth=0)
        axes.plot(points.x.round(3), points.y.round(3), alpha=0.7, label=name, **style)
    axes.set(xlabel="Difference in means, in the training data's SDs", ylabel="Ratio of SDs")
    axes.legend(fontsize=7, ncols=2, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0, labelspacing=0.2)
    caption = (
        "Each point is one input of the model. One that matches the training data lies where the dotted lines cross."
    )
    return Picture("distance", figure, caption, "Each input's mean and spread against the training data")


def _attachment(shifts: Mapping[str, Points]) -> Attachment:
    rows = pl.concat(
        pl.DataFrame({"cohort": name, "variable": points.labels, "mean_difference": points.x, "sd_ratio": points.y})
        for name, points in shifts.items()
    )
    return Attachment("input-shifts.csv", rows.write_csv(float_precision=3), "Every input's shift")
