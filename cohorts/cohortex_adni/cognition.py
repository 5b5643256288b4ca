"""Cognitive tests and questionnaires."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import polars as pl

from cohortex import Column, ColumnSpec, Layout, Records, Table, Variable, column
from cohortex_adni.fields import MISSING, field, timed, with_defaults

CDR_BOXES = ("CDMEMORY", "CDORIENT", "CDJUDGE", "CDCOMMUN", "CDHOME", "CDCARE")
RAVLT_TRIALS = tuple(f"AVTOT{trial}" for trial in range(1, 6))


def _numbered(**counts: int) -> list[str]:
    return [f"{stem}{number}" for stem, count in counts.items() for number in range(1, count + 1)]


def _sum_of(names: Sequence[str], most: int) -> Column:
    return Column(expr=" + ".join(names), missing=MISSING, valid=(0, most))


def _with_forgetting(records: Records, table: Table) -> Records:
    learnt = pl.col("avtot5")
    share = pl.when(learnt > 0).then(100 * (learnt - pl.col("ravlt_long_delay")) / learnt)
    # To ADNIMERGE's precision, so that the two sources agree.
    return records.derive("ravlt_percent_forgetting", share.round_sig_figs(6))


_MOCA_POINTS = [
    *("trails", "cube", "clockcon", "clockno", "clockhan", "lion", "rhino", "camel", "digfor", "digback"),
    *("repeat1", "repeat2", "abstran", "absmeas", "date", "month", "year", "day", "place", "city"),
]
_MOCA_SEVENS, _MOCA_WORDS = _numbered(serial=5), _numbered(delw=5)
_RIGHT = {0: 0, 1: 1, "incorrect": 0, "correct": 1}
# A word recalled after a cue earns no point.
_RECALLED = _RIGHT | {2: 0, 3: 0, "correct with no cue": 1}
_RECALLED |= {"correct with category cue": 0, "correct with mult. choice cue": 0}
_MOCA_ITEMS: dict[Any, ColumnSpec] = {
    **{Variable(f"moca_{name}", ""): field(name, codes=_RIGHT) for name in _MOCA_POINTS + _MOCA_SEVENS},
    **{Variable(f"moca_{name}", ""): field(name, codes=_RECALLED) for name in _MOCA_WORDS},
    Variable("moca_tapping_errors", "", (0, 30)): field("LETTERS"),
    Variable("moca_f_words", "", (0, 99)): field("FFLUENCY"),
}


def _with_moca_from_items(records: Records, table: Table) -> Records:
    def total(names: Sequence[str]) -> pl.Expr:
        return pl.sum_horizontal((f"moca_{name}" for name in names), ignore_nulls=False)

    sevens = total(_MOCA_SEVENS).replace({3: 2, 4: 3, 5: 3})
    tapping, fluency = pl.col("moca_tapping_errors") < 2, pl.col("moca_f_words") >= 11
    points = total(_MOCA_POINTS + _MOCA_WORDS) + sevens + tapping.cast(pl.Int8) + fluency.cast(pl.Int8)
    return records.derive("moca_raw", points, "scored from the items")


_ECOG_ITEMS = _numbered(memory=8, lang=9, visspat=8, plan=5, organ=6, divatt=4)
_DONT_KNOW = 9


def _ratings(items: Sequence[str]) -> dict[Variable, Column]:
    return {Variable(item, "", (1, 4)): column(item, missing=(*MISSING, _DONT_KNOW)) for item in items}


def _mean_if_half_answered(items: Sequence[str], asked: int) -> pl.Expr:
    return pl.when(2 * pl.sum_horizontal(pl.col(items).is_not_null()) >= asked).then(pl.mean_horizontal(items))


def _with_ecog(name: str, records: Records, table: Table) -> Records:
    """Score the items only where ADNI supplies no mean."""
    records = with_defaults(
        records, Variable(name, ""), Variable("adni_phase", "", kind="text"), *_ratings(_ECOG_ITEMS)
    )
    # The form of ADNI GO and 2 had eight visuospatial items, of which the fifth was a duplicate.
    is_duplicate = pl.col("adni_phase").is_in(["ADNIGO", "ADNI2"]).fill_null(False) | pl.col("visspat8").is_not_null()
    records = records.with_columns(visspat5=pl.when(~is_duplicate).then("visspat5"))
    rescored = _mean_if_half_answered(_ECOG_ITEMS, asked=39)
    return records.derive(name, pl.coalesce(name, rescored), "the supplied total, else the mean of the items")


def _ecog(table_name: str, name: str, total: str) -> Layout:
    columns: dict[Any, ColumnSpec] = {name: field(total), **_ratings(_ECOG_ITEMS)}
    return Layout(table_name, "subjective cognitive decline", [total], columns, finish=partial(_with_ecog, name))


def _ecog12(table_name: str, name: str, items: Sequence[str]) -> Layout:
    def with_mean(records: Records, table: Table) -> Records:
        return records.derive(name, _mean_if_half_answered(items, asked=12), "mean of the 12 items")

    return Layout(table_name, "", items, _ratings(items), finish=with_mean)


LAYOUTS = (
    Layout("MMSE", "MMSE", ["MMSCORE"], {"mmse": field("MMSCORE")}),
    Layout(
        "CDR",
        "CDR",
        ["CDGLOBAL"],
        {"cdr_global": field("CDGLOBAL"), "cdr_sum": [field("CDRSB"), _sum_of(CDR_BOXES, 3)]},
    ),
    Layout(
        "NEUROBAT",
        "RAVLT and the rest of the test battery",
        [["AVTOT1", "AVDEL30MIN", "LIMMTOTAL"]],
        {
            "ravlt_immediate": _sum_of(RAVLT_TRIALS, 15),
            Variable("avtot5", "", (0, 15)): field("AVTOT5"),
            "ravlt_short_delay": field("AVTOT6"),
            "ravlt_long_delay": field("AVDEL30MIN"),
            "logical_memory_immediate": field("LIMMTOTAL"),
            "logical_memory_delayed": field("LDELTOTAL"),
            "digit_span_forward": field("DSPANFOR"),
            "digit_span_backward": field("DSPANBAC"),
            "digit_symbol": field("DIGITSCOR"),
            "animal_fluency": field("CATANIMSC"),
            "vegetable_fluency": field("CATVEGESC"),
            "trails_a_s": timed("TRAASCOR", 150),
            "trails_b_s": timed("TRABSCOR", 300),
            "clock_drawing": field("CLOCKSCOR"),
            "boston_naming": field("BNTTOTAL"),
            "mint_naming": field("MINTTOTAL"),
        },
        finish=_with_forgetting,
    ),
    Layout("MOCA", "MoCA", [["MOCA", "DELW1"]], {"moca": field("MOCA"), **_MOCA_ITEMS}, finish=_with_moca_from_items),
    _ecog("ECOGPT", "ecog_self", "EcogPtTotal"),
    _ecog("ECOGSP", "ecog_informant", "EcogSPTotal"),
    _ecog12("ECOG12PT", "ecog12_self", _numbered(ecogpt=12)),
    _ecog12("ECOG12SP", "ecog12_informant", _numbered(ecogsp=12)),
)
