"""Whether a probability can be taken at its word, and whether acting on it would do good."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

import cohortex
from cohortex import Analysis, Block, Curve, DataTable, Evaluated, Method, Metric, Picture, Results, Row, Section
from cohortex_analyses.reference import has_both_classes, has_value, subgroup_label
from cohortex_analyses.score_cuts import bin_count, score_cuts

_COLUMNS = {"calibration_intercept": "Intercept", "calibration_slope": "Slope", "brier": "Brier score"}
_RISKS_TO_ACT_ON = [step / 20 for step in range(1, 20)]


class Calibration(Analysis):
    """The calibration curve, intercept and slope, the Brier score and a decision curve."""

    name = "calibration"
    order = 20
    on_recalibrated = True
    implies = ("discrimination",)

    def applies(self, people: Evaluated) -> bool:
        # A risk by a horizon is not the probability of a reference at the visit.
        return people.output.kind == "probability" and has_both_classes(people)

    def run(self, people: Evaluated) -> Iterator[Row]:
        from cohortex import stats

        judged = people.having("truth")
        for part in filter(has_both_classes, (judged, *judged.subgroups())):
            found = stats.calibration(part.truth, _probability(part))
            for name, estimate in zip(_COLUMNS, (found.intercept, found.slope, found.brier), strict=True):
                yield Metric(name, estimate, people=part)
        yield from _calibration_curve(judged, score_cuts(people))
        yield from _decision_curves(judged)
        yield Method(
            "Calibration was assessed by a logistic intercept and slope, the Brier score and a decision curve."
        )

    def findings(self, results: Results) -> Iterator[str]:
        intercept = results.metric("calibration_intercept")
        if not results.is_primary or intercept is None or intercept["lower"] is None:
            return
        if intercept["lower"] > 0:
            yield "The score understated the risk."
        elif intercept["upper"] < 0:
            yield "The score overstated the risk."

    def section(self, results: Sequence[Results]) -> Section:
        blocks: list[Block] = []
        if drawn := [each for each in results if _has_a_line(each, "calibration", "")]:
            blocks.append(_calibration_picture(drawn))
        blocks.append(_table(results))
        if drawn := [each for each in results if _has_a_line(each, "net_benefit", "the score")]:
            blocks.append(_decision_picture(drawn))
        return Section("Calibration", blocks)


def _probability(people: Evaluated) -> pl.Series:
    return people.output.probability_of_case(people.score)


def _calibration_curve(people: Evaluated, cuts: Sequence[float]) -> Iterator[Curve]:
    """Give the share of cases in each bin. A bin counts those on either side of it too, as other figures do."""
    from cohortex import stats

    for wider, narrower in pairwise(_bin_edges(people, cuts)):
        side = people.positive_at(wider).cast(pl.Int8) + people.positive_at(narrower).cast(pl.Int8)
        inside = people.where(side, level=1)
        share = float(inside.truth.to_numpy().mean())
        lower, upper = stats.wilson_interval(share, len(inside))
        mean = float(_probability(inside).to_numpy().mean())
        yield Curve(
            "calibration", [mean], [share], lower=[lower], upper=[upper], people=people, counts=[[side, "truth"]]
        )


def _bin_edges(people: Evaluated, cuts: Sequence[float]) -> list[float]:
    """Return the cuts that come nearest to bins of equal size, from the best end of the score to the worst."""
    score = people.score.to_numpy()
    cut_by_positives = {int(people.output.is_positive(score, cut).sum()): cut for cut in (*cuts, -np.inf, np.inf)}
    positives = np.array(list(cut_by_positives))
    wanted = np.linspace(0, len(score), bin_count(len(score)) + 1)
    nearest = {int(positives[np.abs(positives - each).argmin()]) for each in wanted}
    first, *inner, last = (cut_by_positives[each] for each in sorted(nearest, reverse=True))

    # Cuts may leave no case between them but not a few, so inner bins of one class would be too common to draw.
    kept = inner[:1]
    for cut in inner[1:]:
        inside = people.output.is_positive(people.score, kept[-1]) & ~people.output.is_positive(people.score, cut)
        if people.truth.filter(inside).n_unique() == 2:
            kept.append(cut)
    return [first, *kept, last]


def _decision_curves(people: Evaluated) -> Iterator[Curve]:
    from cohortex import stats

    found = stats.decision_curve(people.truth, _probability(people), _RISKS_TO_ACT_ON)
    probability, risks = people.output.probability_of_case(pl.col("score")), found.threshold.tolist()
    by_action = [["truth", probability >= risk] for risk in risks]
    yield Curve("net_benefit", risks, found.net_benefit.tolist(), series="the score", people=people, counts=by_action)
    by_class = [["truth"]] * len(risks)
    yield Curve("net_benefit", risks, found.treat_all.tolist(), series="everyone", people=people, counts=by_class)


def _has_a_line(results: Results, figure: str, series: str) -> bool:
    points = results.curves(figure).get(series)
    return points is not None and len(points.x) > 1


def _table(results: Sequence[Results]) -> DataTable:
    rows = []
    for each in results:
        subgroups = [name for name in each.subgroups if each.is_primary and has_value(each, "brier", name)]
        for subgroup in (cohortex.EVERYONE, *subgroups):
            intercept, slope, brier = (each.metric(name, subgroup) for name in _COLUMNS)
            figures = [cohortex.interval(intercept), cohortex.interval(slope), cohortex.interval(brier, None)]
            rows.append([each.title, subgroup_label(subgroup), *figures])
    caption = "A calibrated score has intercept 0 and slope 1. A negative intercept means that it overstates the risk."
    return DataTable("calibration", ["", "People", *_COLUMNS.values()], rows, caption, labels=2)


def _calibration_picture(results: Sequence[Results]) -> Picture:
    figure, plots = cohortex.panels(len(results), 3, height=2.7)
    for axes, each in zip(plots, results, strict=True):
        axes.plot([0, 1], [0, 1], color=cohortex.GREY, linestyle=":", linewidth=1)
        cohortex.draw_points(axes, each.curves("calibration")[""], cohortex.colour(0), linestyle="-", linewidth=0.8)
        axes.set(xlabel="Mean predicted risk", ylabel="Share of cases")
        cohortex.name_panel(axes, each.title)
    return Picture("calibration", figure, "The share of cases, with its 95% interval, in groups by score.")


def _decision_picture(results: Sequence[Results]) -> Picture:
    figure, plots = cohortex.panels(len(results), 3, height=2.4)
    for axes, each in zip(plots, results, strict=True):
        curves = each.curves("net_benefit")
        axes.axhline(0, color="black", linewidth=0.8, linestyle=":", label="nobody")
        for index, (label, points) in enumerate(curves.items()):
            style = {"linestyle": cohortex.LINES[index], "marker": "" if index else ".", "label": label}
            cohortex.draw_band(axes, points, cohortex.colour(index), **style)
        # Acting on everyone does harm without limit at high thresholds, which would flatten the rest.
        top = max(0.01, *(points.y.max() for points in curves.values()))
        axes.set(xlabel="Threshold", ylabel="Net benefit", ylim=(-0.15 * top, 1.35 * top))
        cohortex.name_panel(axes, each.title)
    plots[0].legend(fontsize=7, ncols=3, loc="upper center", columnspacing=0.6, handlelength=1.2, handletextpad=0.3)
    caption = "Net benefit of acting on the score, on everyone and on nobody, at this sample's prevalence."
    return Picture("decision-curves", figure, caption)
