"""`check` and `simulate`."""

import json

import pytest
from click.testing import CliRunner

from cohortex import SourceError
from cohortex.cli import main
from cohortex.plugins import Registry
from studies import QUICK_MODEL, invented_scans, table_cohort


def command(study, *arguments):
    return CliRunner().invoke(main, [*arguments, "--study", str(study.folder)], catch_exceptions=False)


def test_every_problem_is_listed_at_once_and_nothing_is_written(study):
    study.write("clinic.csv", invented_scans(20, stages={"unimpaired": 1}))
    study.write("typo.csv", "participant_id,Age\na,70\n")
    study.write("survey.csv", "participant_id,age,MoCA2,weight_kg,mmse\na,70,25,170,31\nb,71,25,180,20\n")
    study.configure(
        *(table_cohort(name) for name in ("clinic", "absent", "survey", "typo")),
        'columns.age = "Agee"',
        table_cohort("wrong") + "windw_days = 3",
        QUICK_MODEL,
    )
    before = sorted(study.folder.rglob("*"))
    result = command(study, "check", "--format", "json")
    remarks = [" ".join(remark.values()) for remark in json.loads(result.stdout)]
    for words in (
        "cohortex.toml error setting cohorts.wrong: unknown key 'windw_days'",
        "absent.csv does not exist",
        "typo error reading typo.csv has no column 'Agee' (nearest: Age)",
        "MoCA2 (is it moca?)",
        "weight_kg look like lb, not kg",
        "out of range: 1 (mmse); the first is row 2 of survey.csv",
        "survey note mc_dropout cannot be fed: the cohort lacks sex, etiv, its 155 features",
        "clinic ok mc_dropout can score 20 people",
        "clinic error models.ad The training set from clinic has only one class",
    ):
        assert any(words in remark for remark in remarks), words
    assert result.exit_code == 1
    assert sorted(study.folder.rglob("*")) == before


@pytest.mark.parametrize("adapter", Registry().adapters)
def test_each_simulator_writes_a_download_that_passes_the_check_as_simulated(study, adapter):
    study.configure(command(study, "simulate", adapter, "--people", "40").stdout)
    result = command(study, "check")
    assert result.exit_code == 0, result.output
    assert "participants " in result.stdout
    assert study.load().cohorts[adapter].is_simulated()
    assert "is not empty" in command(study, "simulate", adapter).stderr


@pytest.mark.parametrize(
    ("column", "value", "unit"), [("etiv", 1400, "cm3"), ("cholesterol_mmol_l", 200, "mg/dL"), ("height_cm", 66, "in")]
)
def test_values_that_look_like_another_unit(study, column, value, unit):
    assert f'unit = "{unit}"' in study.read_table(f"participant_id,{column}\na,{value}\n")["notes"][0]


def test_a_withdrawal_list_with_several_columns_is_refused(study):
    study.write("gone.csv", "2020-01-01,a\n")
    with pytest.raises(SourceError, match=r"Line 1 of gone\.csv is not one id"):
        study.read_table("participant_id\na\n", 'withdrawn = "gone.csv"')


def test_every_unread_column_is_listed_on_request(study):
    others = [f"answer {letter}" for letter in "abcdefghijkl"]
    study.write("c.csv", ",".join(["participant_id", *others, "Gender"]) + "\n" + "a," * 13 + "F\n")
    study.configure(table_cohort("c"))
    assert "Gender (is it sex?), answer a" in command(study, "check").stdout
    assert "answer g and 5 more. `check --unread` lists them all" in command(study, "check").stdout
    assert ", ".join(others) in command(study, "check", "--unread").stdout
