"""How much faster than R are the estimators of risk over time and of decline, and in how much memory?

python benchmarks/outcomes_speed.py [PEOPLE ...]

R is timed where `Rscript` is on the PATH with riskRegression, survival and lme4. Both sides get the same table and one
thread, in a process of their own, and are charged the CPU seconds of the calls alone.
"""

import os

# One thread on each side, so that CPU time counts work and not waiting. These are read at import.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}

import multiprocessing
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

import cohortex.stats as stats
from targets import at_least, at_most, finish

SIZES = (5_000, 500_000)
HORIZONS = (5, 10)
R_PACKAGES = ("riskRegression", "survival", "lme4")


def follow_up(rng, people):
    """Return people with two risk scores, followed to dementia, death or censoring, to the nearest 0.01 year."""
    age, is_male, liability = rng.uniform(60, 90, people), rng.random(people) < 0.45, rng.normal(size=people)
    dementia = rng.exponential(45 * np.exp(-0.08 * (age - 75) - 0.7 * liability))
    death = rng.exponential(28 * np.exp(-0.09 * (age - 75) - 0.4 * is_male))
    ends = np.array([rng.uniform(2, 15, people), dementia, death])
    columns = {
        "years": np.ceil(100 * ends.min(axis=0)) / 100,
        "event": ends.argmin(axis=0),
        "first": expit(-2 + 0.7 * liability + 0.05 * (age - 75)).round(5),
        "second": expit(-2 + 0.4 * liability + rng.normal(0, 0.5, people)).round(5),
        "age": age.round(1),
        "sex": np.where(is_male, "M", "F"),
    }
    return pl.DataFrame(columns)


def visits(rng, people):
    """Return one to six visits a person, in no order, at which a test result falls faster with a higher score."""
    person, number = np.nonzero(np.arange(6) < rng.integers(1, 7, (people, 1)))
    score, age, is_male = rng.random(people)[person], rng.normal(73, 6, people)[person], person % 2 == 0
    level, change = rng.multivariate_normal([50, -0.2], [[25, 1], [1, 0.4]], people)[person].T
    years = 1.5 * number + (number > 0) * rng.normal(0, 0.15, len(person))
    outcome = level - 4 * score - 0.25 * (age - 73) + (change - score) * years + rng.normal(0, 2.5, len(person))
    columns = {
        "person": person,
        "years": years.round(2),
        "outcome": outcome.round(1),
        "score": score.round(3),
        "age": age.round(1),
        "sex": np.where(is_male, "M", "F"),
    }
    return pl.DataFrame(columns)[rng.permutation(len(person))]


def judge_scores(rows):
    """Give the AUCs and Brier scores of two risks at two horizons, with their errors and contrasts."""
    columns = rows.select("years", "event", "first", "second").get_columns()
    for horizon in HORIZONS:
        stats.brier_contrast(*columns, horizon)
    areas = [stats.auc_contrast(*columns, horizon) for horizon in HORIZONS]
    return areas[0].first.value


def fit_and_predict(rows):
    predictors = rows.select("first", "second", "age", "sex").to_dict()
    fit = stats.cause_specific_cox(rows["years"], rows["event"], predictors, HORIZONS)
    return fit.model.predict(predictors)[:, 0].mean()


def fit_decline(rows):
    columns = rows.select("outcome", "years", "person", "score").get_columns()
    return stats.mixed_model(*columns, rows.select("age", "sex").to_dict()).coefficients["score_x_years"].value


# For each job in the R script: its table, and the same work in cohortex, which returns the same figure.
JOBS = {"Score": (follow_up, judge_scores), "CSC": (follow_up, fit_and_predict), "lmer": (visits, fit_decline)}


def time_cohortex(job, table, rounds):
    """Return the least CPU seconds, the figure, and the process's peak memory in GB."""
    rows, seconds = pl.read_csv(table), []
    for _ in range(rounds):
        start = time.process_time()
        figure = JOBS[job][1](rows)
        seconds.append(time.process_time() - start)
    unit = 1 if sys.platform == "darwin" else 1024
    return min(seconds), figure, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def time_r(job, table, rounds):
    """Return the least CPU seconds, and the figure."""
    command = ["Rscript", Path(__file__).with_suffix(".R"), job, table, str(rounds)]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return map(float, printed.split()[-2:])


def has_r():
    if not shutil.which("Rscript"):
        return False
    loading = "; ".join(f"library({package})" for package in R_PACKAGES)
    return subprocess.run(["Rscript", "-e", loading], check=False, capture_output=True).returncode == 0


def measure(job, people, table, *, with_r):
    label, rounds = f"{job}, {people:,} people", 5 if people < 50_000 else 1
    JOBS[job][0](np.random.default_rng(0), people).write_csv(table)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        seconds, figure, gigabytes = pool.apply(time_cohortex, (job, table, rounds))
    print(f"{label}: cohortex took {seconds:.3f} CPU seconds", flush=True)
    at_most(f"{label}, peak GB", gigabytes, 2)
    if with_r:
        r_seconds, r_figure = time_r(job, table, rounds)
        print(f"{label}: R took {r_seconds:.3f} CPU seconds")
        at_least(f"{label}, times as fast as R", r_seconds / seconds, 3)
        at_most(f"{label}, difference from R's answer, in millionths", 1e6 * abs(figure - r_figure), 10)


def main():
    with_r = has_r()
    if not with_r:
        print(f"R could not be timed, so no speed is checked: that needs Rscript with {', '.join(R_PACKAGES)}.")
    with tempfile.TemporaryDirectory() as folder:
        for people in [int(each) for each in sys.argv[1:]] or SIZES:
            for job in JOBS:
                measure(job, people, Path(folder) / "rows.csv", with_r=with_r)
    finish()


if __name__ == "__main__":
    main()
