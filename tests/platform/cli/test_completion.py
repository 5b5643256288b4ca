"""Shell completion."""

import os
import subprocess
import sys

import pytest
from click.shell_completion import ShellComplete

from cohortex.cli import main

STUDY = '[cohorts.oasis]\n[cohorts.odir]\n[cohorts.clinic]\n[models.ad]\nscorer = "not yet valid"'


def completed(*words):
    completer = ShellComplete(main, {}, "cohortex", "_COHORTEX_COMPLETE")
    return [item.value for item in completer.get_completions(list(words[:-1]), words[-1])]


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
    line = {"_COHORTEX_COMPLETE": "bash_complete", "COMP_WORDS": "cohortex check --cohort cl", "COMP_CWORD": "3"}
    program = "from cohortex.cli import main; main(prog_name='cohortex')"
    command = [sys.executable, "-X", "importtime", "-c", program]
    result = subprocess.run(command, env=os.environ | line, cwd=study.folder, capture_output=True, text=True)
    assert result.stdout.split() == ["plain,clinic"]
    assert not any(library in result.stderr for library in ("polars", "pydantic", "dagster", "numpy"))
