"""The section on the model's own uncertainty."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from cohortex.evaluation.results import Uncertainty
from cohortex.formatting import interval, p_value
from cohortex.reports.drawing import colour, draw_band, panels
from cohortex.reports.evaluated import Evaluated
from cohortex.sections import Block, DataTable, Heading, Picture, Section


def uncertainty_section(evaluations: Sequence[Evaluated], score_title: str) -> Section:
    blocks: list[Block] = []
    for each in evaluations:
        if found := each.results.uncertainty:
            caption = "The model's SD along the score (median and quartiles)"
            if test := each.metric("sd_kruskal_wallis"):
                caption += (
                    f"; among true and false positives and negatives (Kruskal-Wallis P {p_value(test['p'])}); and "
                    "accuracy, with its 95% interval, as the least certain are set aside"
                )
            blocks += [
                Heading(each.title),
                Picture(f"uncertainty-{each.title}", _figure(found, score_title), caption + "."),
            ]
    rows = [
        [
            each.title,
            *(interval(each.metric(name), 3).partition(" (")[0] for name in ("auc", "single_pass_auc")),
            interval(gain, 4),
            p_value(gain["p"]),
            *(interval(each.metric(name), 3).partition(" (")[0] for name in ("brier", "single_pass_brier")),
        ]
        for each in evaluations
        if (gain := each.metric("auc_gain_over_single_pass"))
    ]
    if rows:
        columns = ["", "AUC, many", "AUC, single", "Difference", "P", "Brier, many", "Brier, single"]
        table = DataTable(
            "single-pass", columns, rows, "The single pass has dropout off. P is from DeLong's paired test."
        )
        blocks += [Heading("Many passes against a single one"), table]
    return Section("Uncertainty", blocks)


def _figure(found: Uncertainty, score_title: str) -> Figure:
    figure, plots = panels(3 if found.accuracy else 1, 3, height=2.3)
    draw_band(plots[0], found.by_score, colour(0))
    plots[0].set(xlabel=score_title, ylabel="SD", ylim=(0, None))
    if found.accuracy:
        for position, (result, (lower, median, upper)) in enumerate(found.by_result.items()):
            plots[1].bar(position, upper - lower, 0.6, lower, color=colour(int(result.startswith("F"))), alpha=0.55)
            plots[1].hlines(median, position - 0.3, position + 0.3, color="black")
        plots[1].use_sticky_edges = False
        plots[1].set_xticks(range(len(found.by_result)), found.by_result)
        plots[1].set(ylabel="SD", ylim=(0, None))
        draw_band(plots[2], found.accuracy, colour(0))
        plots[2].set(xlabel="Share of people kept", ylabel="Accuracy", xlim=(1.02, 0))
    return figure
