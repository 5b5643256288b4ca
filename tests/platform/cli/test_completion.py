"""Shell completion."""

import os
import shlex
import subprocess
import sys

import pytest
from click.testing import CliRunner

from cohortex.cli import main

STUDY = '[cohorts.oasis]\n[cohorts.odir]\n[cohorts.clinic]\n[models.ad]\nscorer = "not yet valid"'


def at_tab(*words):
    """Return the environment in which Bash asks for the completions of the last word."""
    line = shlex.join(["cohortex", *words])
    return {"_COHORTEX_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(len(words))}


def completed(*words):
    result = CliRunner().invoke(main, env=at_tab(*words), prog_name="cohortex")
    assert result.exit_code == 0
    return [line.removeprefix("plain,") for line in result.stdout.split()]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["check", "--cohort", "o"], ["oasis", "odir"]),
        (["run", "--cohort", "c"], ["clinic"]),
        (["run", "--model", ""], ["ad"]),
        (["export", "--model", ""], ["ad"]),
        (["prune", "--cohort", "c"], ["clinic"]),
        (["bundle", ""], ["ad"]),
        (["trace", "ad", "cl"], ["clinic"]),
    ],
)
def test_the_names_of_the_study_on_the_line(study, words, expected):
    study.configure(STUDY)
    assert completed(words[0], "--study", str(study.folder), *words[1:]) == expected


@pytest.mark.parametrize("text", [None, "[cohorts", "cohorts = 3"])
def test_a_study_file_that_is_absent_or_broken_completes_nothing(study, text):
    if text:
        study.configure(text)
    assert completed("check", "--study", str(study.folder), "--cohort", "") == []


def test_completion_in_the_current_folder_imports_nothing_heavy(study):
    study.configure(STUDY)
    line = at_tab("check", "--cohort", "cl")
    program = "from cohortex.cli import main; main(prog_name='cohortex')"
    command = [sys.executable, "-X", "importtime", "-c", program]
    result = subprocess.run(command, env=os.environ | line, cwd=study.folder, capture_output=True, text=True)
    assert result.stdout.split() == ["plain,clinic"]
    assert not any(library in result.stderr for library in ("polars", "pydantic", "dagster", "numpy"))
