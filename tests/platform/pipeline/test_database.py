"""`store.duckdb` as people meet it."""

import json
import threading

import duckdb
import pytest

import cohortex
from studies import table_cohort

FIXED = {
    "participants": "sex education_years apoe4_count apoe4_carrier",
    "visits": "visit_id date age diagnosis cause scd mmse moca cdr_global cdr_sum ravlt_immediate recall_z recall_test "
    "recall_norms trails_b_s fluid_intelligence amyloid_positive systolic_mmhg bmi cholesterol_mmol_l physically_inactive",
    "scans": "visit_id scan_id date gap_days age site pipeline pipeline_version atlas qc selected etiv "
    "thickness_entorhinal_lh volume_accumbens_rh volume_cerebellum_white_matter_lh volume_brainstem",
    "pet": "visit_id date tracer suvr centiloid positive rule",
    "images": "visit_id eye path",
    "findings": "file row variable value reason",
    "scores": "model visit_id scan_id score sd role flags reason",
}


@pytest.fixture
def study(study):
    study.configure(table_cohort("c"))
    rerun(study, 70)
    return study


def rerun(study, age):
    study.write("c.csv", f"participant_id,age\n007,{age}\n")
    study.run()


def test_every_documented_column_is_there_even_if_nobody_measured_it(study):
    for table, columns in FIXED.items():
        names = [row[0] for row in study.sql(f"DESCRIBE {table}")]
        assert names[:2] == ["cohort", "participant_id"]
        assert set(columns.split()) <= set(names)
    assert study.sql("SELECT cohort, participant_id, age, mmse FROM visits") == [("c", "007", 70, None)]


def test_an_open_connection_blocks_no_run_and_a_new_one_sees_the_new_rows(study):
    with cohortex.connect(study.folder) as earlier:
        rerun(study, 71)
        assert (earlier.sql("SELECT age FROM visits").fetchall(), study.sql("SELECT age FROM visits")) == (
            [(70,)],
            [(71,)],
        )
        with pytest.raises(duckdb.Error, match="read-only"):
            earlier.execute("DELETE FROM visits")


def test_older_clients_can_open_it(study):
    assert study.sql("SELECT tags['storage_version'] FROM duckdb_databases() WHERE database_name = 'store'") == [
        ("v1.0.0+",)
    ]


def test_a_users_own_table_is_set_aside_and_not_lost(study):
    path = study.folder / "store/store.duckdb"
    path.chmod(0o644)
    with duckdb.connect(path) as connection:
        connection.execute("CREATE TABLE mine AS SELECT 42")
    rerun(study, 71)
    (kept,) = path.parent.glob("set-aside-*.duckdb")
    with duckdb.connect(kept) as connection:
        assert connection.sql("FROM mine").fetchall() == [(42,)]
    assert study.sql("SELECT age FROM visits") == [(71,)]


def test_a_deleted_database_is_rebuilt_from_the_snapshots(study):
    (study.folder / "store/store.duckdb").unlink()
    assert study.run() == []
    assert study.sql("SELECT age FROM visits") == [(70,)]


def kept_tables(study):
    return list((study.folder / "store/cache/database").iterdir())


def test_the_tables_of_people_are_kept_only_while_they_are_current(study):
    (before,) = kept_tables(study)
    written_at = before.stat().st_mtime_ns
    (study.folder / "store/store.duckdb").unlink()
    study.run()
    assert before.stat().st_mtime_ns == written_at
    rerun(study, 71)
    assert len(kept_tables(study)) == 1
    assert not before.exists()


def test_kept_tables_that_were_edited_do_not_reach_the_database(study):
    with duckdb.connect(kept_tables(study)[0]) as connection:
        connection.execute("UPDATE visits SET age = 99")
    (study.folder / "store/store.duckdb").unlink()
    study.run()
    assert study.sql("SELECT age FROM visits") == [(70,)]


def test_a_store_from_a_newer_release_is_refused(study):
    study.write("store/current.json", json.dumps({"format": 99}))
    with pytest.raises(cohortex.StoreError, match="Upgrade cohortex"):
        study.run()


def test_a_second_run_waits_for_the_first(study):
    store, waiting, entered = study.load().store, threading.Event(), threading.Event()

    def second():
        with store.writing(waiting.set):
            entered.set()

    with store.writing():
        (thread := threading.Thread(target=second)).start()
        assert waiting.wait(30)
        assert not entered.is_set()
    thread.join()
    assert entered.is_set()
