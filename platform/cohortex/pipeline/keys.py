"""The keys of steps, such as `scores/ad/clinic`."""

DATABASE = "store/duckdb"
"""Stands for the database and the reports, which a run builds after its steps."""

_NAMED_BY_KIND = {
    "cohorts": ("cohort",),
    "models": ("model",),
    "scores": ("model", "cohort"),
    "evaluations": ("model", "cohort"),
    "pooled": ("model",),
    "reports": ("model",),
}


def names_in(key: str) -> dict[str, str]:
    """Return the model and the cohort that a step's key names. Its tables gain them as columns in the database."""
    kind, *names = key.split("/")
    return dict(zip(_NAMED_BY_KIND.get(kind, ()), names, strict=False))


def holds_people(key: str) -> bool:
    """Tell whether a step's tables have rows of single people, and not only figures about them."""
    return key.startswith(("cohorts/", "models/", "scores/"))
