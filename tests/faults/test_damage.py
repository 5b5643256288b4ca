"""A snapshot whose files are not what was written is made again or refused."""

import shutil
from pathlib import Path

import polars as pl
import pytest

from cohortex import CohortexError, StoreError
from cohortex.pipeline.run import running
from two_cohorts import BOTH, CLINIC, OTHER, PLUGIN, command, folders, people, results, states


def lose_rows(path):
    pl.read_parquet(path.read_bytes()).head(5).write_parquet(path)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:100])


def visits_of(study, cohort):
    return folders(study, f"cohorts/{cohort}")[0] / "visits.parquet"


def withdraw(study, person):
    study.write("withdrawn.csv", person)
    study.configure(PLUGIN, CLINIC, OTHER, 'withdrawn = "withdrawn.csv"', BOTH)


@pytest.mark.parametrize("damage", [lose_rows, cut_short, Path.unlink])
def test_it_alone_is_made_again(small, caplog, damage):
    before = results(small)
    damage(visits_of(small, "clinic"))
    (small.folder / "store/store.duckdb").unlink()
    assert small.run() == ["cohorts/clinic"]
    assert "is damaged, so it is made again" in caplog.text
    assert results(small) == before


def test_a_model_that_comes_out_differently_the_second_time_gives_new_scores(small, monkeypatch):
    query = "SELECT avg(score) FROM scores WHERE cohort = 'other'"
    ((before,),) = small.sql(query)
    next(folders(small, "models/m")[0].rglob("centre")).write_text("0")
    with pytest.raises(StoreError, match=r"models/m of .* is damaged"):
        small.load().model("m")
    monkeypatch.setenv("JITTER", "8")
    small.run()
    assert small.sql(query) == [(pytest.approx(before + 8 / 64),)]


@pytest.mark.parametrize("damage", [lose_rows, lambda path: shutil.rmtree(path.parent)])
def test_the_database_keeps_the_only_good_copy(small, damage):
    before = results(small)
    damage(visits_of(small, "other"))
    (small.folder / "other.csv").unlink()
    small.write("clinic.csv", people(42, "CLINIC"))
    with pytest.raises(CohortexError, match=r"cohorts/other (of .* is damaged: visits|is gone)"):
        small.load().run(cohorts=["clinic"])
    assert results(small) == before


def test_a_lost_list_of_the_current_snapshots_loses_no_result(small):
    before = results(small)
    for name in ("store/current.json", "other.csv"):
        (small.folder / name).unlink()
    assert small.run() == []
    assert results(small) == before


def test_nothing_is_read_from_it(small):
    lose_rows(visits_of(small, "other"))
    with pytest.raises(StoreError, match="damaged"):
        small.load().people("other", ["age"])
    small.configure(PLUGIN, CLINIC, OTHER, BOTH, "threshold = 0.4")
    with pytest.raises(StoreError, match="damaged"), running(small.load()) as run:
        run.execute("evaluations/m/other")
    assert "damaged" in run.failures["evaluations/m/other"]

    small.write("other.csv", people(32, "OTHER"))
    small.load().run(cohorts=["other"])
    assert "damaged" in command(small, "diff").stderr


def test_a_stray_file_in_a_snapshot_is_not_published(small):
    before, visits = results(small), visits_of(small, "other")
    visits.with_name("visits (copy).parquet").write_bytes(visits.read_bytes())
    (small.folder / "store/store.duckdb").unlink()
    assert small.run() == []
    assert results(small) == before


def damaged(study):
    return {each.manifest.key: each.damaged_files for each in study.load().store.all_snapshots() if each.damaged_files}


def holders(study, person):
    tables = (study.folder / "store/snapshots").rglob("*.parquet")
    return [path for path in tables if person in str(pl.read_parquet(path.read_bytes()).rows())]


@pytest.mark.parametrize("renames", range(1, 7))
def test_a_withdrawal_keeps_checksums_right_wherever_it_is_killed(small, monkeypatch, renames):
    replace, allowed = Path.replace, iter(range(renames))

    def replace_until_killed(path, target):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return replace(path, target)

    withdraw(small, "OTHER001")
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patched.setattr(Path, "replace", replace_until_killed)
        small.run()
    assert damaged(small) == {}
    with running(small.load()):
        pass
    assert damaged(small) == {}
    assert holders(small, "OTHER001") == []
    assert small.sql("FROM visits WHERE participant_id = 'OTHER001'") == []


@pytest.mark.parametrize("damage", [lose_rows, cut_short])
def test_damage_neither_stops_a_withdrawal_nor_is_hidden_by_it(small, damage):
    damage(visits_of(small, "other"))
    lose_rows(visits_of(small, "clinic"))
    withdraw(small, "OTHER001")
    with running(small.load()):
        pass
    assert damaged(small) == {"cohorts/clinic": ["visits.parquet"], "cohorts/other": ["visits.parquet"]}
    assert holders(small, "OTHER001") == []
    assert small.sql("FROM visits") == []
    assert states(small)["cohorts/clinic"] == "stale"
