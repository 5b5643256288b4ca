"""`cohortex evaluate` follows the value labels of a file."""

import json

import polars as pl
import pyreadstat
import pytest
from click.testing import CliRunner

from cohortex.cli import main


def evaluate(folder, truth_labels, *options):
    """The twelve people with the lower code have the twelve highest scores but for one pair: an AUC of 143/144."""
    lower, higher = sorted(truth_labels)[:2]
    truth = [higher] * 11 + [lower, higher] + [lower] * 11 + [9, lower]
    frame = pl.DataFrame({"risk": [*range(24), 50, 999], "dx": truth, "centre": [1, 2] * 13}).cast(float)
    labels = {"dx": truth_labels | {9: "Unknown"}, "risk": {999: "Not done"}, "centre": {1: "North", 2: "South"}}
    pyreadstat.write_sav(frame, folder / "t.sav", variable_value_labels=labels)
    arguments = ["evaluate", str(folder / "t.sav"), "--score", "risk", "--truth", "dx", "--format", "json", *options]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    ("labels", "pairs"),
    [
        ({0: "Yes", 1: "No"}, 143),
        ({1: "Yes", 2: "No"}, 143),
        ({0: "Dementia", 1: "No dementia"}, 143),
        ({0: "Not normal", 1: "Normal"}, 143),
        ({0: "Control", 1: "AD"}, 1),
    ],
)
def test_labels_say_who_the_cases_are(tmp_path, labels, pairs):
    metrics = json.loads(evaluate(tmp_path, labels, "--by", "centre").stdout)["metrics"]
    auc = next(row for row in metrics if row["metric"] == "auc" and row["subgroup"] == "all")
    assert (auc["value"], auc["n"]) == (pytest.approx(pairs / 144), 24)
    assert any("North" in row["subgroup"] for row in metrics)


def test_labels_that_do_not_say_are_refused(tmp_path):
    result = evaluate(tmp_path, {0: "Group A", 1: "Group B"})
    assert result.exit_code == 1
    assert "Which values of dx are cases? Its labels are Group A and Group B" in result.stderr
