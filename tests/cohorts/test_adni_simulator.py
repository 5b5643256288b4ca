"""Simulated ADNI downloads."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from cohortex_adni.adapter import AdniAdapter
from cohortex_adni.simulator import POPULATION
from studies import StudyFolder

PEOPLE, SEED = 300, 0


@pytest.fixture(scope="module")
def read_as(tmp_path_factory):
    study, tables = StudyFolder(tmp_path_factory.mktemp("adni")), {}
    for dialect in ("2025", "2020", "adnimerge"):
        (study.folder / dialect).mkdir()
        AdniAdapter.simulate(study.folder / dialect, PEOPLE, SEED, dialect)
        tables[dialect] = study.harmonise(f'path = "{dialect}"', adapter="adni")
    return tables


@pytest.mark.parametrize(
    ("table", "not_in_2020"),
    [
        ("participants", []),
        ("visits", ["mpacc_trails_b"]),
        ("scans", ["scan_id", "pipeline_version"]),
        ("pet", ["centiloid", "rule"]),
    ],
)
def test_the_2020_tables_give_the_same_rows(read_as, table, not_in_2020):
    assert_frame_equal(*(read_as[dialect][table].drop(not_in_2020, strict=False) for dialect in ("2025", "2020")))


def test_adnimerge_gives_the_same_visits(read_as):
    merged, raw = read_as["adnimerge"]["visits"], read_as["2025"]["visits"]
    names = [name for name in merged.columns if name not in ("age", "cause", "recall_z")]
    assert_frame_equal(merged.select(names), raw.select(names))
    assert (merged["age"] - raw["age"]).abs().max() < 0.11


def test_the_planted_truth_is_recovered(read_as):
    tables = read_as["2025"]
    truth = POPULATION.draw(PEOPLE, SEED).filter(visit=0)
    truth = truth.select(
        "severity", "atrophy", planted="amyloid_positive", participant_id=pl.format("{}", pl.col("person") + 4001)
    )
    first = tables["visits"].filter(visit_id="bl").join(truth, on="participant_id")
    first = first.join(tables["scans"].filter(visit_id="bl"), on="participant_id")
    assert first.height == PEOPLE
    assert 0.05 < tables["participants"]["death_date"].is_not_null().mean() < 0.2
    assert first.select(pl.corr("ravlt_immediate", "severity")).item() < -0.6
    assert first.select(pl.corr("volume_hippocampus_lh", "atrophy")).item() < -0.5
    usable = first.filter(pl.col("scd") | (pl.col("diagnosis") == "mci")).drop_nulls("amyloid_positive")
    assert usable.height > 0.4 * PEOPLE
    assert usable["amyloid_positive"].equals(usable["planted"])
    assert set(tables["findings"].select("variable", "reason").rows()) == {("systolic_mmhg", "out of range")}
