"""Two people with one person's measurements are pointed out."""

import polars as pl

from studies import invented_scans


def test_a_scan_under_two_ids_is_pointed_out_but_not_one_persons_repeat(study):
    scans = invented_scans(40)
    for changed, notes in (({"visit_id": 2}, 0), ({"participant_id": pl.lit("OTHER1")}, 1)):
        again = scans.head(1).with_columns(**changed)
        tables = study.read_table(pl.concat([scans, again], how="vertical_relaxed"))
        assert sum("have the very same" in note for note in tables["notes"]) == notes
