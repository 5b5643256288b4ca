"""Random small studies in which counts under `smallest_count` abound."""

import numpy as np
import polars as pl

SCORERS = """
import cohortex

class First(cohortex.Scorer):
    name = "first"
    requires = ("first_risk",)
    target: str | None = "diagnosis = 'mci'"
    output = cohortex.Output.probability()
    def predict(self, rows): return rows["first_risk"]

class Second(First):
    name = "second"
    requires = ("second_risk",)
    def predict(self, rows): return rows["second_risk"]

@cohortex.hookimpl
def register_scorers(register):
    register(First)
    register(Second)
"""
SETTINGS = """
plugins = "scorers.py"
smallest_count = {smallest}

[variables.first_risk]
meaning = "First risk"
[variables.second_risk]
meaning = "Second risk"

[cohorts.c]
adapter = "table"
path = "c.csv"

[models.first]
scorer = "first"
score = "c"
[models.second]
scorer = "second"
score = "c"

[evaluations.primary]
subgroups = ["site", "sex"]
characteristics = ["sex", "diagnosis", "amyloid_positive"]
outcomes = ["amyloid_positive"]
covariates = []
progression_covariates = []
draws = 1000
[evaluations.primary.sample]
visit = "first"
"""
SITES = ("a", "b", "c")


def invented_people(seed):
    """Return a row a person: two nearly perfect scores that a few lack, a small site, an outcome and follow-up."""
    random = np.random.default_rng(seed)
    size = int(random.integers(60, 260))

    def few_missing(values):
        chosen = random.choice(size, random.integers(0, 5), replace=False)
        return pl.Series(values).scatter(chosen, None)

    is_case = random.random(size) < random.uniform(0.15, 0.5)

    def risk():
        logit = random.uniform(1, 2.6) * (2 * is_case - 1) + random.normal(0, 1.2, size)
        return few_missing(1 / (1 + np.exp(-logit)))

    small_share = random.integers(2, 12) / size
    return pl.DataFrame(
        {
            "participant_id": [f"s{seed}p{number}" for number in range(size)],
            "age": random.uniform(60, 85, size).round(1),
            "diagnosis": few_missing(np.where(is_case, "mci", "unimpaired")),
            "first_risk": risk(),
            "second_risk": risk(),
            "site": random.choice(SITES, size, p=[0.6, 0.4 - small_share, small_share]),
            "sex": random.choice(["female", "male"], size),
            "amyloid_positive": few_missing(random.random(size) < np.where(is_case, random.uniform(0.5, 0.98), 0.1)),
            "onset_year": random.geometric(np.where(is_case, 0.3, 0.02)),
        }
    )


def run_study(study, people, smallest, years=3):
    """Run a study of some people, in which the cases are seen again each year."""
    followed = people.filter(diagnosis="mci")
    later = [
        followed.select(
            "participant_id",
            "sex",
            visit_id=pl.lit(year + 1),
            age=(pl.col("age") + year).round(1),
            diagnosis=pl.when(pl.col("onset_year") <= year).then(pl.lit("dementia")).otherwise(pl.lit("mci")),
        )
        for year in range(1, years + 1)
    ]
    first = people.drop("onset_year").with_columns(visit_id=pl.lit(1))
    study.write("c.csv", pl.concat([first, *later], how="diagonal"))
    study.write("scorers.py", SCORERS)
    study.configure(SETTINGS.format(smallest=smallest))
    study.run()
    assert study.failures == {}
    return study.folder / "reports"
