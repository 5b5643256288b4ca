"""`sql`, `export`, `init` and `plugins`."""

import datetime as dt
import json
import zipfile

import polars as pl
import pytest
from click.testing import CliRunner

from cohortex.cli import main
from cohortex.presentation.output import write
from studies import table_cohort


@pytest.fixture
def cohortex(study):
    study.write("c.csv", "participant_id,date,site,centiloid\n007,2020-01-02,=1+1,-4\n")
    study.configure(table_cohort("c"))
    study.run()
    return lambda *arguments: CliRunner().invoke(main, [*map(str, arguments), "--study", str(study.folder)])


def test_sql_formats(cohortex):
    query = "SELECT participant_id, visits.date, site, centiloid, mmse, 1.5 AS exact, ['a', 'b'] AS list FROM visits JOIN pet USING (participant_id)"
    assert json.loads(cohortex("sql", query, "--format", "json").stdout) == [
        {
            "participant_id": "007",
            "date": "2020-01-02",
            "site": "=1+1",
            "centiloid": -4,
            "mmse": None,
            "exact": 1.5,
            "list": ["a", "b"],
        }
    ]
    assert cohortex("sql", query, "--format", "csv").stdout.splitlines()[1] == "007,2020-01-02,'=1+1,-4.0,,1.5,a;b"
    assert cohortex("sql", query).stdout.splitlines()[2].split() == ["007", "2020-01-02", "=1+1", "-4", "1.5", "a;b"]


@pytest.mark.parametrize(
    "query",
    [
        "SHOW TABLES",
        "DESCRIBE visits",
        "FROM visits, pet",
        "SELECT sum(visit_number), max(date) - min(date), now() FROM visits",
    ],
)
@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_any_query_can_be_shown(cohortex, query, form):
    result = cohortex("sql", query, "--format", form)
    assert (result.exit_code, bool(result.stdout)) == (0, True)


def test_a_wrong_query_gets_duckdbs_hint(cohortex):
    result = cohortex("sql", "FROM vists")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "visits" in result.stderr


def test_a_workbook_holds_each_value_in_its_own_row_and_type(tmp_path):
    columns = {
        "id": ["007", None, "{=1+1}"],
        "visit": [None, 123456789012, 3],
        "score": [0.1, -2.5, None],
        "date": [dt.date(2015, 1, 31), None, dt.date(1999, 12, 1)],
        "is_case": [True, None, False],
    }
    write(pl.DataFrame(columns | {"flags": [["a", "b"], None, None]}), tmp_path / "t.xlsx", {})
    assert pl.read_excel(tmp_path / "t.xlsx").to_dict(as_series=False) == columns | {"flags": ["a;b", None, None]}


def test_export_keeps_text_as_text_and_overwrites_nothing(cohortex, tmp_path):
    for name in ("v.xlsx", "v.parquet"):
        assert cohortex("export", "visits", tmp_path / name, "--cohort", "c").exit_code == 0
    assert pl.read_parquet(tmp_path / "v.parquet").select("participant_id", "site").row(0) == ("007", "=1+1")
    with zipfile.ZipFile(tmp_path / "v.xlsx") as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")
        assert b"=1+1" in book.read("xl/sharedStrings.xml")
    assert "--force" in cohortex("export", "pet", tmp_path / "v.xlsx").stderr
    assert "no rows of the cohort 'cc'" in cohortex("export", "visits", tmp_path / "w.csv", "--cohort", "cc").stderr


def test_init_starts_a_study_that_runs_and_never_replaces_one(study):
    arguments = ["init", str(study.folder)]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    study.write("raw/clinic.csv", "participant_id,age\na,70\n")
    assert study.run() == ["cohorts/clinic", "harmonisation/report"]
    assert CliRunner().invoke(main, arguments).exit_code == 1


def test_plugins_lists_the_built_ins(cohortex):
    listed = {(row["kind"], row["name"]) for row in json.loads(cohortex("plugins", "--format", "json").stdout)}
    assert {("adapter", "table"), ("adapter", "freesurfer"), ("scorer", "mc_dropout"), ("command", "run")} <= listed
