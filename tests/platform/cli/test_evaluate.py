"""`cohortex evaluate`, against R where the oracles are present."""

import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from cohortex.cli import main
from shared import shared


def evaluate(*arguments):
    return CliRunner().invoke(main, ["evaluate", *map(str, arguments)], catch_exceptions=False)


def results(*arguments):
    result = evaluate(*arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    found = json.loads(result.stdout)
    effects = {(row["outcome"], row["term"], row["scale"]): row for row in found["effects"]}
    return {(row["metric"], row["subgroup"]): row for row in found["metrics"]}, effects


@pytest.fixture
def table(tmp_path):
    random = np.random.default_rng(0)
    score, age = random.random(200).round(3), random.normal(70, 7, 200).round(1)
    columns = {
        "my score": score,
        "age": age,
        "twice age": 2 * age,
        "case": np.where(random.random(200) < score, "Yes", "No"),
    }
    columns |= {"<b>memory</b>": (20 - 3 * (score >= 0.5) + random.normal(0, 2, 200)).round(1), "constant": [1] * 200}
    columns |= {
        "separated": score >= 0.5,
        "grade": random.choice(["low", "mid", "high"], 200),
        "=site": random.choice(["=A1", "b"], 200),
    }
    pl.DataFrame(columns).write_csv(tmp_path / "t.csv")
    return tmp_path / "t.csv"


def test_the_oracles_table():
    expected = json.loads(shared("oracles/expected.json").read_text())
    families = {
        "y_gauss": "gaussian",
        "y_mmse": "skew_normal",
        "y_binary": "bernoulli",
        "y_ordinal": "adjacent_category",
    }
    outcomes = [part for name, family in families.items() for part in ("--outcome", f"{name}:{family}")]
    metrics, effects = results(
        shared("oracles/table.csv"),
        "--score",
        "score",
        "--truth",
        "truth",
        "--covariate",
        "age",
        "--by",
        "sex",
        *outcomes,
    )

    assert metrics["auc", "all"]["value"] == pytest.approx(expected["roc"]["score"]["auc"], abs=1e-6)
    for outcome, family in families.items():
        scale, name = ("outcome", "group_raw") if family in ("gaussian", "skew_normal") else ("link", "group")
        ours, theirs = effects[outcome, "positive", scale], expected["models"][family]["parameters"][name]
        assert ours["mean"] == pytest.approx(theirs["mean"], abs=0.15 * theirs["sd"])
        assert (ours["lower"], ours["upper"]) == pytest.approx((theirs["q025"], theirs["q975"]), abs=0.3 * theirs["sd"])
    assert effects["y_binary", "positive", "probability"]["rope_upper"] == 0.01


def test_a_score_at_the_threshold_is_positive(tmp_path):
    rows = [(0.5, 1)] * 6 + [(0.2, 1)] * 2 + [(0.5, 0)] * 3 + [(0.1, 0)] * 9
    pl.DataFrame(rows, ["s", "t"], orient="row").write_csv(tmp_path / "t.csv")
    metrics, _ = results(tmp_path / "t.csv", "--score", "s", "--truth", "t")
    expected = {
        "sensitivity": 6 / 8,
        "specificity": 9 / 12,
        "ppv": 6 / 9,
        "npv": 9 / 11,
        "accuracy": 15 / 20,
        "lr_positive": 3,
    }
    assert {name: metrics[name, "all"]["value"] for name in expected} == pytest.approx(expected)


def test_what_cannot_be_estimated_says_why_and_the_rest_is(table):
    outcomes = ["constant:gaussian", "separated:bernoulli", "<b>memory</b>:gaussian", "grade:cumulative_probit"]
    _, effects = results(
        table, "--score", "my score", "--levels", "grade=low,mid,high", *(f"--outcome={each}" for each in outcomes)
    )
    assert (effects["constant", "positive", "outcome"]["mean"], effects["separated", "positive", "link"]["mean"]) == (
        None,
        None,
    )
    assert "constant" in effects["constant", "positive", "outcome"]["reason"]
    assert "separation" in effects["separated", "positive", "link"]["reason"]
    assert effects["<b>memory</b>", "positive", "outcome"]["mean"] == pytest.approx(-3, abs=0.7)
    assert ("grade", "positive[low|mid]", "probability") in effects

    for options in (["--covariate", "age", "--covariate", "twice age"], ["--threshold", "2"]):
        _, effects = results(table, "--score", "my score", "--outcome", "<b>memory</b>:gaussian", *options)
        assert [(row["mean"], bool(row["reason"])) for row in effects.values()] == [(None, True)]


def test_a_numeric_truth_gives_r2(table):
    metrics, _ = results(table, "--score", "age", "--truth", "twice age")
    age = pl.read_csv(table)["age"].to_numpy()
    assert metrics["mae", "all"]["value"] == pytest.approx(age.mean())
    assert metrics["r2", "all"]["value"] == pytest.approx(1 - (age**2).sum() / (4 * age.var() * len(age)))


def test_the_report_keeps_text_as_text_and_shows_nobodys_score(table, tmp_path):
    outcomes = ["--outcome", "<b>memory</b>", "--outcome", "constant", "--piecewise", "--association"]
    result = evaluate(
        table, "--score", "my score", "--truth", "case", "--by", "=site", *outcomes, "--report", tmp_path / "out.html"
    )
    assert result.exit_code == 0
    page = (tmp_path / "out.html").read_text()
    assert "<b>" not in page
    assert all(
        words in page for words in ("&lt;b&gt;memory", "Not estimated", "Breakpoints", "Associations", "TRIPOD+AI")
    )
    assert "'=site: =A1" in (tmp_path / "out_files/tables/subgroups.csv").read_text(encoding="utf-8-sig")
    assert max(svg.read_text().count("<use ") for svg in (tmp_path / "out_files/figures").iterdir()) < 100


def test_a_row_of_totals_is_nobody_and_an_empty_truth_is_refused(tmp_path):
    people = "".join(f"{'average' if n % 3 else 'good'},{n / 40},{n % 2},\n" for n in range(30))
    (tmp_path / "t.csv").write_text(f"health,risk,case,blank\n{people}Total,10.875,15,\n")
    result = evaluate(tmp_path / "t.csv", "--score", "risk", "--truth", "case", "--format", "json")
    assert "1 left out (a row of totals); the first is row 32" in result.stderr
    (auc,) = [row for row in json.loads(result.stdout)["metrics"] if row["metric"] == "auc"]
    assert (auc["n"], auc["value"]) == (30, pytest.approx(120 / 225))
    assert "blank is empty" in evaluate(tmp_path / "t.csv", "--score", "risk", "--truth", "blank").stderr


def test_unreadable_cells_are_counted_and_left_out(table):
    table.write_text(table.read_text() + "n.d.,70,140,No,20,1,true,low,b\n")
    result = evaluate(table, "--score", "my score", "--truth", "case", "--format", "json")
    assert "my score: 1 left out (not a number); the first is row 202." in result.stderr
    assert json.loads(result.stdout)["metrics"][0]["n"] == 200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--truth", "grade"], "Which values of grade are cases?"),
        (["--truth", "cse"], "no column 'cse' (nearest: case"),
        (["--outcome", "age:gausian"], "Did you mean 'gaussian'"),
        (["--outcome", "age:bernoulli"], "age cannot be fitted as bernoulli"),
        (["--outcome", "grade:cumulative_probit"], "--levels grade="),
        (["--prior", "slope=wide"], "priors"),
    ],
)
def test_mistakes(table, options, message):
    result = evaluate(table, "--score", "my score", *options)
    assert result.exit_code != 0
    assert message in result.stderr


def test_a_person_may_have_only_one_scored_row(tmp_path):
    people = "cohort,Participant ID,risk,case\n" + "".join(
        f"{'ab'[n % 2]},{n // 2},{n / 40},{n % 2}\n" for n in range(30)
    )
    options = tmp_path / "t.csv", "--score", "risk", "--truth", "case"
    (tmp_path / "t.csv").write_text(people + "a,3,,1\n")
    assert results(*options)[0]["auc", "all"]["n"] == 30
    (tmp_path / "t.csv").write_text(people + "a,3,0.5,1\n")
    assert "2 scored rows share their participant_id with another; the first is row 8" in evaluate(*options).stderr


def test_a_missing_code_does_not_turn_the_truth_into_a_number(tmp_path):
    (tmp_path / "t.csv").write_text("risk,case\n" + "".join(f"{n / 40},{(0, 1, 9, -4)[n % 4]}\n" for n in range(40)))
    assert (
        "case holds -4 and 9 beside 0 and 1"
        in evaluate(tmp_path / "t.csv", "--score", "risk", "--truth", "case").stderr
    )


@pytest.mark.parametrize(
    ("cells", "sizes"),
    [
        (["F", "F", "f", "M"], {"F": 60, "M": 20}),
        (["yes", "no", "no", "former"], {"yes": 20, "no": 40, "former": 20}),
        (["1", "2", "2", "3A"], {"1": 20, "2": 40, "3A": 20}),
        (["None", "Mild", "+", "-"], {"None": 20, "Mild": 20, "+": 20, "-": 20}),
        (["AA", "Aa", "aa", "aa"], {"AA": 20, "Aa": 20, "aa": 40}),
        (["Y", "no", "0", "true"], {"yes": 40, "no": 40}),
    ],
)
def test_categories_that_look_like_answers_or_numbers_lose_nobody(tmp_path, cells, sizes):
    rows = "".join(f"{n / 80},{n // 4 % 2},{n * 7 % 11},{cells[n % 4]}\n" for n in range(80))
    (tmp_path / "t.csv").write_text("risk,case,y,kind\n" + rows)
    metrics, effects = results(
        tmp_path / "t.csv",
        *["--score", "risk", "--truth", "case", "--outcome", "y", "--covariate", "kind", "--by", "kind"],
    )
    assert {group: row["n"] for (metric, group), row in metrics.items() if metric == "auc"} == {"all": 80} | {
        f"kind={label}": n for label, n in sizes.items()
    }
    assert effects["y", "positive", "outcome"]["n"] == 80


def test_a_measurement_with_a_stray_word_stays_a_number_and_the_report_says_so(table, tmp_path):
    table.write_text(table.read_text() + "0.3,old,140,No,20,1,true,low,b\n")
    options = "--outcome", "<b>memory</b>", "--covariate", "age", "--report", tmp_path / "r.html"
    assert results(table, "--score", "my score", *options)[1]["<b>memory</b>", "positive", "outcome"]["n"] == 200
    assert "age: &lt;5 left out (not a number)." in (tmp_path / "r.html").read_text()


def test_rows_of_averages_do_not_turn_the_truth_into_a_number(tmp_path):
    people = "name,risk,case\n" + "".join(f"p{n},{n / 40},{n % 2}\n" for n in range(30))
    options = tmp_path / "t.csv", "--score", "risk", "--truth", "case"
    (tmp_path / "t.csv").write_text(people + "Mean,0.36,0.5\nSD,0.2,0.51\n")
    assert results(*options)[0]["auc", "all"]["n"] == 30
    (tmp_path / "t.csv").write_text(people + ",0.36,0.5\n")
    assert "case holds 0.5 beside 0 and 1" in evaluate(*options).stderr


def test_a_dash_among_words_is_a_blank(table):
    table.write_text(table.read_text() + "0.3,70,140,No,20,1,true,-,b\n")
    options = "--outcome", "grade:cumulative_probit", "--levels", "grade=low,mid,high"
    assert results(table, "--score", "my score", *options)[1]["grade", "positive", "link"]["n"] == 200


@pytest.fixture
def clinic(tmp_path):
    """Of the 36 pairs of a case and a control, the case has the lower MMSE in 32 and ties in 2."""
    mmse = [18, 20, 22, 24, 25, 26, 24, 26, 27, 28, 29, 30]
    columns = {"RID": [*range(11), 3], "mmse": mmse, "share": np.divide(mmse, 30), "case": [1] * 6 + [0] * 6}
    pl.DataFrame(columns).write_csv(tmp_path / "clinic.csv")
    return tmp_path / "clinic.csv"


def test_low_is_worse_turns_the_auc_and_the_threshold(clinic):
    metrics, _ = results(clinic, "--score", "mmse", "--truth", "case", "--low-is-worse", "--threshold", 24)
    found = [metrics[name, "all"]["value"] for name in ("auc", "sensitivity", "specificity")]
    assert found == pytest.approx([33 / 36, 4 / 6, 5 / 6])


def test_calibration_is_only_for_a_declared_probability(table):
    arguments = [table, "--score", "my score", "--truth", "case"]
    assert ("brier", "all") not in results(*arguments)[0]
    assert "--probability" in evaluate(*arguments).stderr
    people = pl.read_csv(table)
    brier = ((people["my score"] - (people["case"] == "Yes")) ** 2).mean()
    assert results(*arguments, "--probability")[0]["brier", "all"]["value"] == pytest.approx(brier)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--score=-mmse"], "--score mmse --low-is-worse"),
        (["--score", "mmse", "--probability"], "outside 0 to 1"),
        (["--score", "share", "--probability", "--threshold", "50"], "from 0 to 1"),
        (["--score", "mmse", "--id", "rid"], "2 scored rows share their rid"),
        (["--score", "mmse", "--id", "patient"], "no column 'patient'"),
    ],
)
def test_a_score_that_is_not_as_declared_is_refused(clinic, arguments, message):
    result = evaluate(clinic, "--truth", "case", *arguments)
    assert result.exit_code != 0
    assert message in " ".join(result.output.split())


@pytest.mark.parametrize("typed", ["mâle.", "MÂLE", "ma\u0302le", "\uff4dâle"])
def test_another_way_of_typing_a_category_is_the_same_category(table, typed):
    found = []
    for first in ("mâle", typed):
        pl.read_csv(table).with_columns(sex=pl.Series([first, *["femelle", "mâle"] * 100][:200])).write_csv(table)
        found.append(results(table, "--score", "my score", "--truth", "case", "--by", "sex")[0])
    assert found[0] == found[1]
    assert found[1]["auc", "sex=mâle"]["n"] == 100


@pytest.mark.parametrize("workers", ["1", "2"])
def test_an_age_that_the_baseline_cannot_use_is_named(table, monkeypatch, workers):
    monkeypatch.setenv("COHORTEX_WORKERS", workers)
    rows = pl.read_csv(table)
    rows.with_columns(rows["age"].cast(pl.String).scatter([3, 9], ["7O", "999"])).write_csv(table)
    printed = evaluate(table, "--score", "my score", "--truth", "case").stderr
    assert "age: 1 left out (not a number); the first is row 5." in printed
    assert "age: 1 left out (not an age); the first is row 11." in printed
