"""Invented people as FreeSurfer's tables, with a table of who they are."""

from pathlib import Path

import polars as pl

from cohortex import BRAIN_FEATURES, CORTICAL_REGIONS, FREESURFER_NAMES, Population

_POPULATION = Population(age=(70, 9), stages={"unimpaired": 0.6, "mci": 0.15, "dementia": 0.25}, due_to_ad=0.7)


def simulate(folder: Path, people: int, seed: int) -> None:
    name = pl.format("sub-{}", (pl.col("person") + 1).cast(pl.String).str.zfill(4))
    scans = _POPULATION.draw(people, seed).with_columns(participant_id=name)
    # Another scanner than the other simulators': its cortex is 4% thinner, and its volumes are 3% smaller.
    scans = scans.with_columns((pl.col("^thickness_.*$") * 0.96).round(3), (pl.col("^volume_.*$") * 0.97).round(1))
    scans.select("participant_id", "age", "sex", "diagnosis", "cause", "mmse", "moca").write_csv(folder / "people.csv")

    tables = {
        f"{side}.aparc.{measure}": [f"{measure}_{region}_{side}" for region in CORTICAL_REGIONS]
        for side in ("lh", "rh")
        for measure in ("thickness", "volume")
    }
    cortical = {feature for features in tables.values() for feature in features}
    tables["Measure:volume"] = [*(feature for feature in BRAIN_FEATURES if feature not in cortical), "etiv"]
    for first_header, features in tables.items():
        columns = {first_header: "participant_id"} | {FREESURFER_NAMES[feature][0]: feature for feature in features}
        file = first_header.replace("Measure:", "aseg.") + ".tsv"
        scans.select(**columns).write_csv(folder / file, separator="\t")
