"""The sections on discrimination, calibration and subgroups."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure

from cohortex.formatting import DASH, brief, interval, masked, p_value
from cohortex.reports.drawing import GREY, LINES, colour, draw_band, draw_points, name_panel, panels
from cohortex.reports.evaluated import Evaluated
from cohortex.sections import Block, DataTable, Heading, Note, Picture, Section

_AT_A_THRESHOLD = {
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "lr_positive": "Positive likelihood ratio",
    "balanced_accuracy": "Balanced accuracy",
}
_CALIBRATION = {"calibration_intercept": "Intercept", "calibration_slope": "Slope", "brier": "Brier score"}
_REGRESSION = {
    "r2": "R\u00b2",
    "r2_linear": "Squared correlation",
    "r2_adjusted": "The same, adjusted",
    "mae": "Mean absolute error",
}
_BY_SUBGROUP = {
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "calibration_slope": "Calibration slope",
}
_ACROSS = 4


def discrimination_section(evaluations: Sequence[Evaluated]) -> Section:
    blocks: list[Block] = []
    by_name: dict[str, list[Evaluated]] = {}
    for each in evaluations:
        for name, label in (("auc", "AUC"), ("r2", _REGRESSION["r2"])):
            if (row := each.metric(name)) and row["reason"]:
                blocks.append(Note(f"{each.title}: {label} not estimated, with {row['reason']}."))
        if _has_any(each, _BY_SUBGROUP):
            by_name.setdefault(each.results.name, []).append(each)
    if drawn := [group for group in by_name.values() if any(each.results.roc for each in group)]:
        caption = "ROC curves, drawn at thresholds that are several people apart."
        blocks.append(Picture("roc", roc_figure(drawn), caption))
    for name, group in by_name.items():
        blocks.append(Heading(_label(group)))
        blocks += [_metrics_table(name, group[start : start + _ACROSS]) for start in range(0, len(group), _ACROSS)]
    blocks += _agreement([each for each in evaluations if each.results.agreement])
    return Section("Discrimination", blocks)


def _has_any(each: Evaluated, metrics: Iterable[str], subgroup: str = "all") -> bool:
    rows = (each.metric(name, subgroup) for name in metrics)
    return any(row and row["value"] is not None for row in rows)


def _label(group: Sequence[Evaluated]) -> str:
    label = " / ".join(dict.fromkeys(each.results.label for each in group))
    return label[:1].upper() + label[1:] if " " in label else label


def roc_figure(groups: Sequence[Sequence[Evaluated]]) -> Figure:
    figure, plots = panels(len(groups), 2, height=3.8)
    for axes, group in zip(plots, groups, strict=True):
        axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
        for index, each in enumerate(group):
            if each.results.roc:
                label = f"{each.cohort}: AUC {interval(each.metric('auc'))}"
                draw_band(axes, each.results.roc, colour(index), linestyle=LINES[index % len(LINES)], label=label)
        name_panel(axes, _label(group), 48)
        axes.set(xlabel="1 \u2212 specificity", ylabel="Sensitivity")
        axes.legend(loc="lower right", fontsize=7.5)
    return figure


def _metrics_table(name: str, group: Sequence[Evaluated]) -> DataTable:
    def youden(each: Evaluated) -> str:
        threshold, sensitivity, specificity = (
            each.metric(f"youden_{part}") for part in ("threshold", "sensitivity", "specificity")
        )
        if not threshold or threshold["value"] is None:
            return DASH
        return f"{brief(threshold['value'])} ({interval(sensitivity)}, {interval(specificity)})"

    rows = [
        ["Cases", *(masked(each.results.cases or 0) for each in group)],
        ["Controls", *(masked(each.results.judged - (each.results.cases or 0)) for each in group)],
        ["AUC", *(interval(each.metric("auc")) for each in group)],
    ]
    if any(each.metric("auc_within_site") for each in group):
        rows.append(["AUC within sites", *(interval(each.metric("auc_within_site")) for each in group)])
    rows.append(["Youden point (sensitivity, specificity)", *map(youden, group)])
    for threshold in sorted({threshold for each in group for threshold in each.results.thresholds}):
        rows += [
            [f"{label} at {threshold:g}", *(interval(each.metric(metric, threshold=threshold)) for each in group)]
            for metric, label in _AT_A_THRESHOLD.items()
        ]
    caption = (
        f"With 95% intervals. A score at the threshold or {group[0].results.output.worse} is positive. The Youden "
        "point is chosen on these same people, so its figures are optimistic."
    )
    return DataTable(f"discrimination-{name}", ["", *(each.cohort for each in group)], rows, caption)


def _agreement(evaluations: Sequence[Evaluated]) -> Iterator[Block]:
    if not evaluations:
        return
    figure, plots = panels(len(evaluations), 3, height=2.7)
    for axes, each in zip(plots, evaluations, strict=True):
        if curve := each.results.agreement:
            axes.axline((curve.x[0], curve.x[0]), slope=1, color=GREY, linestyle=":", linewidth=1)
            draw_points(axes, curve, colour(0))
        name_panel(axes, each.title)
        axes.set(xlabel="Estimated", ylabel=f"Actual ({each.results.label})")
    yield Picture("agreement", figure, "The mean actual value, with its 95% interval, in equal groups by estimate.")
    rows = [
        [each.title, masked(each.results.judged), *(interval(each.metric(name)) for name in _REGRESSION)]
        for each in evaluations
    ]
    yield DataTable(
        "agreement", ["", "n", *_REGRESSION.values()], rows, "With 95% intervals. R\u00b2 is 1 \u2212 SSE/SST."
    )


def calibration_section(evaluations: Sequence[Evaluated]) -> Section:
    calibrated = [each for each in evaluations if each.metric("brier")]
    if not calibrated:
        return Section("Calibration", [])
    curves, curve_plots = panels(len(calibrated), 3, height=2.7)
    decisions, decision_plots = panels(len(calibrated), 3, height=2.4)
    for each, curve_axes, decision_axes in zip(calibrated, curve_plots, decision_plots, strict=True):
        curve_axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
        if each.results.calibration:
            draw_points(curve_axes, each.results.calibration, colour(0), linestyle="-", linewidth=0.8)
        curve_axes.set(xlabel="Mean predicted risk", ylabel="Share of cases")
        decision_axes.axhline(0, color="black", linewidth=0.8, linestyle=":", label="nobody")
        for index, (label, benefit) in enumerate(each.results.net_benefit.items()):
            draw_band(decision_axes, benefit, colour(index), linestyle=LINES[index], label=label)
        prevalence = (each.results.cases or 0) / each.results.judged
        decision_axes.set(xlabel="Threshold", ylabel="Net benefit", ylim=np.array([-0.15, 1.25]) * prevalence)
        for axes in (curve_axes, decision_axes):
            name_panel(axes, each.title)
    decision_plots[0].legend(
        fontsize=7, ncols=3, loc="upper center", columnspacing=0.6, handlelength=1.2, handletextpad=0.3
    )
    rows = [
        [each.title, *(interval(each.metric(name), None if name == "brier" else 2) for name in _CALIBRATION)]
        for each in calibrated
    ]
    meaning = "A calibrated score has intercept 0 and slope 1. A negative intercept means that it overstates the risk."
    return Section(
        "Calibration",
        [
            Picture("calibration", curves, "The share of cases, with its 95% interval, in equal groups by score."),
            DataTable("calibration", ["", *_CALIBRATION.values()], rows, meaning),
            Picture(
                "decision-curves",
                decisions,
                "Net benefit of acting on the score, on everyone and on nobody, at this sample's prevalence.",
            ),
        ],
    )


def subgroup_section(evaluations: Sequence[Evaluated]) -> Section:
    blocks: list[Block] = []
    for each in evaluations:
        shown = _BY_SUBGROUP if each.results.cases is not None else {name: _REGRESSION[name] for name in ("r2", "mae")}
        columns = {name: label for name, label in shown.items() if each.metric(name)}
        if not columns or not each.subgroups or not (each.is_primary or each.metric("brier")):
            continue
        leading = {subgroup: each.metric(next(iter(shown)), subgroup) for subgroup in each.subgroups}
        rows = [
            [
                re.sub(r"(?<=[^<>!= ])=(?! )", ": ", subgroup, count=1),
                masked(row["n"]),
                *(interval(each.metric(name, subgroup)) for name in columns),
                *([p_value((each.metric("auc_difference", subgroup) or {}).get("p"))] if "auc" in columns else []),
            ]
            for subgroup, row in leading.items()
            if row and _has_any(each, columns, subgroup)
        ]
        omitted = len(each.subgroups) - len(rows)
        caption = (
            "P compares the subgroup's AUC with the others' (DeLong), given 25 cases and controls. "
            if "auc" in columns
            else ""
        )
        caption += f"Subgroups too small to estimate: {omitted}. " if omitted else ""
        header = ["Subgroup", "n", *columns.values(), *(["P"] if "auc" in columns else [])]
        if rows:
            blocks += [
                Heading(each.title),
                DataTable(f"subgroups-{each.title}", header, rows, caption + "metrics.csv has every figure."),
            ]
    return Section("Subgroups", blocks)
