"""The section on who was trained on and evaluated, and how they scored."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from cohortex.evaluation.results import Histogram
from cohortex.formatting import SMALLEST_COUNT, count_and_share
from cohortex.reports.drawing import GREY, colour, name_panel, panels
from cohortex.reports.evaluated import Evaluated
from cohortex.reports.people import description_table, flow_table
from cohortex.sections import Block, Heading, Note, Picture, Section


def participant_section(evaluations: Sequence[Evaluated], score_title: str, training: Sequence[Block] = ()) -> Section:
    blocks = list(training)
    flows = []
    for each in evaluations:
        results = each.results
        # An evaluation that differs only in its reference has the same people.
        if (each.cohort, results.flow, results.visit) in flows:
            continue
        flows.append((each.cohort, results.flow, results.visit))
        further = {}
        if results.flow.included:
            further[f"Of these, scoring {results.output.positive_range(results.thresholds[0])}"] = count_and_share(
                results.positives, results.flow.included
            )
        if results.judged:
            further[f"Of these, with a reference ({results.label})"] = count_and_share(
                results.judged, results.flow.included
            )
        further |= {
            f"Of these, flagged {flag}": count_and_share(count, results.flow.included)
            for flag, count in results.flags.items()
        }
        blocks += [Heading(f"Evaluated in {each.title}"), *map(Note, [*each.notes, *results.notes])]
        included = f"Included, each at their {results.visit} such visit" if results.visit else "Included"
        blocks.append(flow_table(f"flow-{each.title}", results.flow, included, further))
        if each.is_primary and results.description and results.description.rows:
            blocks.append(description_table(f"characteristics-{each.title}", results.description))
        if each.is_primary and results.histogram:
            figure = _histogram_figure(results.histogram, results.thresholds[0], score_title)
            blocks.append(
                Picture(
                    f"scores-{each.title}",
                    figure,
                    "The dashed line is the threshold. A hatched bar stands for 1 to 4 people.",
                )
            )
    return Section("Participants", blocks)


def _histogram_figure(histogram: Histogram, threshold: float, score_title: str) -> Figure:
    figure, plots = panels(len(histogram.counts), 3 if len(histogram.counts) > 1 else 2, height=2.1)
    left, width = np.array(histogram.edges[:-1]), np.diff(histogram.edges)
    for axes, (group, listed) in zip(plots, histogram.counts.items(), strict=True):
        counts = np.array(listed)
        small = (counts > 0) & (counts < SMALLEST_COUNT)
        shade = {"cases": colour(1), "controls": colour(0)}.get(group, GREY)
        axes.bar(
            left[~small], counts[~small], width[~small], align="edge", color=shade, edgecolor="white", linewidth=0.5
        )
        axes.bar(
            left[small],
            SMALLEST_COUNT - 1,
            width[small],
            align="edge",
            fill=False,
            edgecolor=shade,
            hatch="////",
            linewidth=0.5,
        )
        axes.axvline(threshold, color="black", linestyle="--", linewidth=1)
        axes.set_xlabel(score_title)
        name_panel(axes, {"others": "Without a reference"}.get(group, group.capitalize()))
    plots[0].set_ylabel("People")
    return figure
