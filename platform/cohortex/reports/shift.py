"""The section on how far each cohort's inputs lie from the training data."""

from collections.abc import Mapping, Sequence

import numpy as np

from cohortex.formatting import fixed
from cohortex.reports.drawing import GREY, colour, name_panel, panels
from cohortex.scoring.spread import Shift
from cohortex.sections import Attachment, DataTable, Picture, Section

_NAMED = 3


def shift_section(shifts: Mapping[str, Sequence[Shift]]) -> Section:
    """`shifts` has the inputs of each cohort's evaluated people, and again after any site correction."""
    shifts = {name: found for name, found in shifts.items() if found}
    if not shifts:
        return Section("Distance from the training data", [])
    figure, plots = panels(len(shifts), 3, height=2.3)
    rows = []
    for axes, (name, found) in zip(plots, shifts.items(), strict=True):
        differences, ratios = np.array([(shift.mean_difference, shift.sd_ratio) for shift in found]).T
        axes.axvline(0, color=GREY, linestyle=":", linewidth=1)
        axes.axhline(1, color=GREY, linestyle=":", linewidth=1)
        axes.plot(differences, ratios, "o", color=colour(0), markersize=2.5, alpha=0.7)
        axes.set(xlabel="Difference in means, SDs", ylabel="Ratio of SDs")
        name_panel(axes, name)
        furthest = sorted(found, key=lambda shift: -abs(shift.mean_difference))[:_NAMED]
        named = "; ".join(f"{shift.variable} {fixed(shift.mean_difference)}" for shift in furthest)
        rows.append([name, named, fixed(float(np.sqrt(np.mean(differences**2))))])
    for axes in plots[1:]:
        axes.sharex(plots[0])
        axes.sharey(plots[0])
    plots[0].autoscale()
    every = [
        f'"{name}",{shift.variable},{shift.mean_difference},{shift.sd_ratio}\n'
        for name, found in shifts.items()
        for shift in found
    ]
    caption = (
        "Differences in means, in the training data's SDs, for the people of each cohort's headline figure. Overall is "
        "their root mean square. They include real differences, as in age and in the share with dementia."
    )
    return Section(
        "Distance from the training data",
        [
            DataTable("distance", ["Cohort", "Furthest inputs", "Overall"], rows, caption, labels=2),
            Picture("distance", figure, "Each point is one input of the model."),
            Attachment(
                "input-shifts.csv", "cohort,variable,mean_difference,sd_ratio\n" + "".join(every), "Every input's shift"
            ),
        ],
    )
