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
    colour,
    fixed,
    name_panel,
    panels,
)

_FIGURE = "input_shifts"
_TITLE = "Distance from the training data"
_NAMED = 3


class InputShifts(Analysis):
    """Each input's mean and SD against the training data's, and again after any site correction."""

    name = "input_shifts"
    order = 38
    always = True
    tripod = ("16",)

    def applies(self, people: Evaluated) -> bool:
        return people.evaluation == "primary"

    def run(self, people: Evaluated) -> Iterator[Curve]:
        numbered = people.with_columns(person=pl.int_range(pl.len()))
        of_headline = numbered.having("truth") if people.truth.count() else numbered
        for series, inputs in people.source.standardised_inputs().items():
            values = inputs.filter(pl.col("person").is_in(of_headline["person"].implode())).drop("person").collect()
            measured = [column for column in values if column.count() >= FEWEST_PEOPLE]
            yield Curve(
                _FIGURE,
                [float(np.nanmean(column)) for column in measured],
                [float(np.nanstd(column, ddof=1)) for column in measured],
                labels=[column.name for column in measured],
                series=series,
                people=of_headline,
            )

    def section(self, results: Sequence[Results]) -> Section:
        shifts = {
            each.cohort if series == "measured" else f"{each.cohort}, {series}": points
            for each in results
            for series, points in each.curves(_FIGURE).items()
        }
        return Section(_TITLE, [_table(shifts), _picture(shifts), _attachment(shifts)] if shifts else [])


def _table(shifts: Mapping[str, Points]) -> DataTable:
    rows = []
    for name, points in shifts.items():
        furthest = np.argsort(-np.abs(points.x), kind="stable")[:_NAMED]
        named = "; ".join(f"{points.labels[index]} {fixed(points.x[index])}" for index in furthest)
        rows.append([name, named, fixed(float(np.sqrt(np.mean(points.x**2))))])
    caption = (
        "Differences in means, in the training data's SDs, for the people of each cohort's headline figure. Overall is "
        "their root mean square. They include real differences, as in age and in the share with dementia."
    )
    return DataTable("distance", ["Cohort", "Furthest inputs", "Overall"], rows, caption, labels=2)


def _picture(shifts: Mapping[str, Points]) -> Picture:
    figure, plots = panels(len(shifts), 3, height=2.3)
    for axes, (name, points) in zip(plots, shifts.items(), strict=True):
        axes.axvline(0, color=GREY, linestyle=":", linewidth=1)
        axes.axhline(1, color=GREY, linestyle=":", linewidth=1)
        axes.plot(points.x.round(3), points.y.round(3), "o", color=colour(0), markersize=2.5, alpha=0.7)
        axes.set(xlabel="Difference in means, SDs", ylabel="Ratio of SDs")
        name_panel(axes, name)
    for axes in plots[1:]:
        axes.sharex(plots[0])
        axes.sharey(plots[0])
    plots[0].autoscale()
    return Picture("distance", figure, "Each point is one input of the model.")


def _attachment(shifts: Mapping[str, Points]) -> Attachment:
    rows = pl.concat(
        pl.DataFrame({"cohort": name, "variable": points.labels, "mean_difference": points.x, "sd_ratio": points.y})
        for name, points in shifts.items()
    )
    return Attachment("input-shifts.csv", rows.write_csv(float_precision=3), "Every input's shift")
