"""`cohortex evaluate --horizon` against R's answers and the baselines of NHANES's deaths."""

import gzip
import json

import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

from cohortex.cli import main
from shared import shared

FOLLOW_UP = ("--time", "years", "--event", "status")


def invoke(path, *options):
    return CliRunner().invoke(main, ["evaluate", str(path), *options, "--format", "json"], catch_exceptions=False)


def evaluate(path, *options):
    """Return the rows of `metrics` by metric, horizon and subgroup, and those of `effects` by term."""
    found = json.loads(invoke(path, *FOLLOW_UP, *options).stdout)
    metrics = {(row["metric"], row["horizon"], row["subgroup"]): row for row in found["metrics"]}
    return metrics, {row["term"]: row for row in found["effects"]}


def oracle(name):
    return json.loads(shared(f"oracles/outcomes/{name}").read_text())


def exactly(value):
    return pytest.approx(value, abs=1e-6)


def test_a_risk_in_the_simulated_table():
    expected = oracle("expected.json")["survival"]
    options = ("--score", "marker_a", "--risk-by", "5", "--horizon", "10", "--by", "sex")
    found, _ = evaluate(shared("oracles/outcomes/survival.csv"), *options)
    for place, years in ((1, 5), (2, 10)):
        for subgroup, group in {"all": "all", "sex=F": "F", "sex=M": "M"}.items():
            row, risk = found["cumulative_incidence", years, subgroup], expected["incidence"][group]
            bounded = [risk[name][place] for name in ("dementia", "dementia_lower", "dementia_upper")]
            assert [row["value"], row["lower"], row["upper"]] == exactly(bounded)
        assert found["auc", years, "all"]["value"] == exactly(expected["auc"][str(years)]["marker_a"]["value"])
    assert found["brier", 5, "all"]["value"] == exactly(expected["brier"]["5"]["marker_a"]["value"])
    assert found["ipa", 5, "all"]["value"] == exactly(expected["brier"]["5"]["marker_a"]["ipa"])
    ratio = expected["observed_expected"]["marker_a"]["ratio"][0]
    assert found["observed_over_expected", 5, "all"]["value"] == exactly(ratio)
    concordance = expected["harrell"]["marker_a"]["dead_stay_at_risk"]["value"]
    assert found["c_index", None, "all"]["value"] == exactly(concordance)
    assert ("brier", 10, "all") not in found


def test_digit_symbol_in_paquid():
    expected = oracle("paquid.json")
    options = ("--score", "dsst", "--low-is-worse", "--horizon", "3", "--horizon", "5", "--horizon", "10")
    found, _ = evaluate(shared("oracles/outcomes/paquid.csv"), *options, "--horizon", "15")
    for years, risk in zip((3, 5, 10), expected["incidence"]["dementia"], strict=True):
        assert found["cumulative_incidence", years, "all"]["value"] == exactly(risk)
        assert found["auc", years, "all"]["value"] == exactly(expected["auc"][str(years)]["minus_dsst"]["value"])
    concordance = expected["harrell"]["minus_dsst"]["dead_stay_at_risk"]["value"]
    assert found["c_index", None, "all"]["value"] == exactly(concordance)
    assert found["auc", 15, "all"]["reason"] == "fewer than 10 people were followed for 15 years"


@pytest.fixture(scope="module")
def nhanes():
    """The linked people who have a digit symbol score."""

    def stacked(name, *columns):
        tables = []
        for cycle in "GH":
            with gzip.open(shared(f"data/nhanes_2011_2014/{name}_{cycle}.xpt.gz")) as file:
                tables.append(pd.read_sas(file, format="xport")[["SEQN", *columns]])
        return pd.concat(tables)

    places = {"SEQN": (0, 6), "dead": (15, 16), "cause": (16, 19), "months": (45, 48)}
    layout = {"colspecs": list(places.values()), "names": list(places), "na_values": "."}
    deaths = pd.concat(pd.read_fwf(path, **layout) for path in shared("data/nhanes_mortality").glob("*.dat"))
    people = deaths.merge(stacked("CFQ", "CFDDS")).merge(stacked("DEMO", "RIDAGEYR", "RIAGENDR"))
    return pl.DataFrame(people.dropna(subset=["dead", "CFDDS"]).to_dict("list")).with_columns(
        years=pl.col("months") / 12
    )


def test_any_death_in_nhanes(nhanes, tmp_path):
    nhanes.with_columns(status="dead").write_csv(tmp_path / "t.csv")
    options = ("--score", "CFDDS", "--low-is-worse", "--covariate", "RIDAGEYR", "--covariate", "RIAGENDR")
    found, effects = evaluate(tmp_path / "t.csv", *options)
    risk = found["cumulative_incidence", 5, "all"]
    assert (risk["n"], round(risk["value"], 4)) == (3008, 0.1273)
    per_ten_points = [effects["score_sd"][name] ** (10 / nhanes["CFDDS"].std()) for name in ("mean", "lower", "upper")]
    assert per_ten_points == pytest.approx([1.243, 1.181, 1.307], abs=0.0005)


def test_the_deaths_from_alzheimers_disease_in_nhanes_are_too_few(nhanes, tmp_path):
    status = pl.when(pl.col("cause") == 6).then(1).otherwise(2 * pl.col("dead"))
    nhanes.with_columns(status=status).write_csv(tmp_path / "t.csv")
    found, _ = evaluate(tmp_path / "t.csv", "--score", "CFDDS", "--low-is-worse", "--horizon", "5")
    assert round(found["cumulative_incidence", 5, "all"]["value"], 4) == 0.0020
    for row in (found["auc", 5, "all"], found["c_index", None, "all"]):
        assert row["value"] is None
        assert row["reason"].startswith("too few events")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--horizon", "5"), "need --time and --event"),
        ((*FOLLOW_UP, "--horizon", "0"), "not in the range"),
        ((*FOLLOW_UP, "--risk-by", "5", "--low-is-worse"), "cannot go with --low-is-worse"),
        ((*FOLLOW_UP, "--risk-by", "5"), "leave out --risk-by"),
    ],
)
def test_options_that_cannot_be_met_are_refused(tmp_path, options, message):
    (tmp_path / "t.csv").write_text("percent,years,status\n12,3,0\n40,2,1\n")
    result = invoke(tmp_path / "t.csv", "--score", "percent", *options)
    assert result.exit_code
    assert message in result.stderr


def test_a_probability_with_one_horizon_and_no_truth_is_the_risk_by_then(tmp_path):
    table = pl.DataFrame({"p": 0.2, "years": [1] * 25 + [9] * 75, "status": ["dementia"] * 25 + ["none"] * 75})
    table.with_columns(case=pl.col("years") == 1).write_csv(tmp_path / "t.csv")
    options = ("--score", "p", "--probability", "--horizon", "5")
    found, _ = evaluate(tmp_path / "t.csv", *options)
    assert found["brier", 5, "all"]["value"] == exactly(0.25 * 0.8**2 + 0.75 * 0.2**2)
    assert found["observed_over_expected", 5, "all"]["value"] == exactly(0.25 / 0.2)
    for further in (("--horizon", "3"), ("--truth", "case")):
        result = invoke(tmp_path / "t.csv", *FOLLOW_UP, *options, *further)
        assert "observed_over_expected" not in {
            row["metric"] for row in json.loads(result.stdout)["metrics"] if row["horizon"]
        }
        assert "add --risk-by YEARS" in result.stderr
