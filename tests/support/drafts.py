"""Draft a study as a user would, and read the result back."""

import tomllib

from click.testing import CliRunner

from cohortex.cli import main
from cohortex.harmonise.cohort import harmonise


def init_from(study, source, *options):
    return CliRunner().invoke(main, ["init", str(study.folder), "--from", str(study.folder / source), *options])


def drafted(study, source, *options):
    """Return the text of the drafted study file, its cohort's settings, and the tables that the cohort gives."""
    result = init_from(study, source, *options)
    assert result.exit_code == 0, (result.output, result.exception)
    text = (study.folder / "cohortex.toml").read_text(encoding="utf-8")
    ((name, settings),) = tomllib.loads(text)["cohorts"].items()
    loaded = study.load()
    return text, settings, harmonise(loaded.cohorts[name], loaded.folder, loaded.dictionary).tables
