"""`cohortex evaluate --time --event`."""

import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from statsmodels.duration.hazard_regression import PHReg

from cohortex.cli import main

random = np.random.default_rng(0)
SCORE = random.random(300).round(3)
ONSET, DEATH = random.exponential(8 * np.exp(-1.5 * SCORE)), random.exponential(10, 300)
# Nobody is censored before five years, so the risk by any earlier time is a plain share.
PEOPLE = pl.DataFrame({"risk": SCORE, "years": np.minimum.reduce([ONSET, DEATH, np.full(300, 5)]).round(4)})
PEOPLE = PEOPLE.with_columns(ended=np.where(PEOPLE["years"] == 5, 0, np.where(ONSET < DEATH, 1, 2)))


def evaluate(folder, people, *options):
    people.write_csv(folder / "t.csv")
    arguments = ["--score", "risk", "--time", "years", "--event", "ended", "--format", "json", *options]
    return CliRunner().invoke(main, ["evaluate", str(folder / "t.csv"), *arguments], catch_exceptions=False)


@pytest.mark.parametrize("spellings", [("0", "1", "2"), ("None", "Dementia", "death")])
def test_risks_and_hazard_ratios(tmp_path, spellings):
    people = PEOPLE.with_columns(ended=pl.Series(spellings).gather(PEOPLE["ended"]))
    found = json.loads(evaluate(tmp_path, people, "--report", str(tmp_path / "r.html")).stdout)
    is_onset = (PEOPLE["ended"] == 1).to_numpy()

    by_two_years = is_onset & (PEOPLE["years"] <= 2).to_numpy()
    assert (found["trials"][0]["risk"], found["trials"][0]["n"]) == (pytest.approx(by_two_years.mean()), 300)
    (point,) = (row for row in found["curves"] if row["series"] == "score-positive" and row["x"] == 2)
    assert point["y"] == pytest.approx(by_two_years[SCORE >= 0.5].mean())

    cox = PHReg(PEOPLE["years"].to_numpy(), (SCORE / SCORE.std(ddof=1))[:, None], is_onset, ties="efron").fit()
    (ratio,) = (row["mean"] for row in found["effects"] if row["term"] == "score_sd")
    assert ratio == pytest.approx(np.exp(cox.params[0]), rel=1e-4)
    assert ">Progression and trials</h2>" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"years": pl.when(pl.col("ended") == 1).then("years")}, "ended is given without years"),
        ({"ended": pl.when(pl.col("ended") > 0).then("ended")}, "years is given without ended"),
        ({"years": pl.col("years") * 365}, "not days or months"),
        ({"ended": pl.col("ended") + 1}, "must hold 0 (censored)"),
        ({"ended": (pl.col("ended") == 1) + 1}, "holds 1 and 2 but no 0"),
    ],
)
def test_follow_up_that_would_mislead_is_refused(tmp_path, change, message):
    result = evaluate(tmp_path, PEOPLE.with_columns(**change))
    assert result.exit_code == 1
    assert message in result.stderr


def test_a_column_may_have_a_name_that_analyses_use(tmp_path):
    people = PEOPLE.with_columns(score=random.normal(size=300), truth=pl.col("risk") * 10 + random.normal(size=300))
    found = json.loads(evaluate(tmp_path, people, "--outcome", "truth", "--covariate", "score").stdout)
    (effect,) = (row for row in found["effects"] if row["term"] == "positive")
    assert (effect["outcome"], effect["covariates"]) == ("truth (column)", "score (column)")
    assert effect["mean"] == pytest.approx(5, abs=0.5)
