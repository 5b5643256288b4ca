"""Each rule catches a plugin that breaks it, and every built-in passes them all."""

import itertools
import pickle
from dataclasses import replace

import numpy as np
import pytest

import cohortex
import cohortex.testing
from cohortex.plugins import Registry
from cohortex.testing import ADAPTER_RULES, SCORER_RULES
from cohortex_amyloid_trees.scorer import AmyloidTrees
from cohortex_checkup.adapter import CheckupAdapter
from cohortex_fundus_caide.scorer import FundusCaide
from cohortex_mc_dropout.scorer import McDropout

CALLS = itertools.count()


@cohortex.testing.adapter_checks(list(Registry().adapters.values()))
def test_built_in_adapters(adapter, check):
    check(adapter)


@cohortex.testing.scorer_checks([McDropout(epochs=3, passes=20), AmyloidTrees(trees=5), Registry().scorers["caide"]()])
def test_built_in_scorers(scorer, check):
    check(scorer)


@cohortex.testing.scorer_checks(
    [FundusCaide(target="age", mode="probe", backbone="test_resnet", pretrained=False, size=64)], cohort=CheckupAdapter
)
def test_the_scorer_of_photographs(scorer, check):
    check(scorer)


class Faulty(cohortex.Adapter):
    name = "faulty"
    fault: str = ""

    def files(self):
        return [] if self.fault == "lists_the_files_it_reads" else super().files()

    def read(self, reader):
        mapping = {"participant_id": "id", "visit_id": "visit", "weight_kg": cohortex.column("lb", unit="lb")}
        mapping |= {
            "gives_unique_keys": {"visit_id": cohortex.Column(value="1")},
            "gives_plausible_values_in_the_right_units": {"weight_kg": "lb"},
            "reads_the_same_every_time": {"age": cohortex.Column(value=next(CALLS) % 100)},
        }.get(self.fault, {})
        records = reader.open(self.path, "id").records(mapping)
        if self.fault == "names_nobody_in_its_notes":
            reader.note("PERSON3 looks odd.")
        yield (
            replace(records, frame=records.frame.with_columns(mms=1))
            if self.fault == "gives_variables_of_the_dictionary"
            else records
        )


@pytest.mark.parametrize("rule", ADAPTER_RULES)
def test_a_faulty_adapter_is_caught(tmp_path, rule):
    path = tmp_path / "t.csv"
    path.write_text(
        "id,visit,lb\n" + "".join(f"PERSON{person},{visit},{160 + visit}\n" for person in range(9) for visit in (1, 2))
    )
    ADAPTER_RULES[rule](Faulty(path=path))
    with pytest.raises(AssertionError):
        ADAPTER_RULES[rule](Faulty(path=path, fault=rule))


class Careless(cohortex.Scorer):
    name = "careless"
    requires = ("age",)
    target: str | None = "diagnosis = 'dementia'"
    fault: str = ""
    _mean: float = 0.0

    def optional(self):
        return ["mmse"]

    def fit(self, training):
        self._ages = training.rows["age"].to_numpy()
        self._mean = self._ages.mean() + (next(CALLS) if self.fault == "repeats_when_refitted" else 0)

    def predict(self, rows):
        mmse = rows["mmse"] if self.fault == "gives_reasons_for_missing_inputs" else rows["mmse"].fill_null(28)
        score = rows["age"] - self._mean - mmse
        return {
            "ignores_row_order": score.cum_sum(),
            "ignores_who_else_is_scored": score - score.mean() if score.count() else score,
        }.get(self.fault, score)

    def save(self, folder):
        cohortex.save_arrays(
            folder, {"ages": self._ages if self.fault == "saves_no_participant" else np.zeros(1)}, mean=self._mean
        )
        if self.fault == "saves_no_pickle":
            (folder / "more.bin").write_bytes(pickle.dumps({"mean": self._mean}))

    def load(self, folder):
        if self.fault != "predicts_the_same_once_saved_and_loaded":
            self._mean = cohortex.load_arrays(folder)[1]["mean"]


@pytest.mark.parametrize("rule", SCORER_RULES)
def test_a_careless_scorer_is_caught(rule):
    SCORER_RULES[rule](Careless())
    with pytest.raises(AssertionError):
        SCORER_RULES[rule](Careless(fault=rule))


class Forest(cohortex.SklearnScorer):
    name = "forest"
    requires = ("age", "sex", "apoe4_carrier")
    target: str | None = "mmse"

    def estimator(self):
        from sklearn.ensemble import RandomForestRegressor

        return RandomForestRegressor(5, max_depth=3)


class Neighbours(Forest):
    def estimator(self):
        from sklearn.neighbors import KNeighborsRegressor

        return KNeighborsRegressor(algorithm="brute")


@cohortex.testing.scorer_checks([Forest()])
def test_a_wrapped_estimator(scorer, check):
    check(scorer)


def test_an_estimator_that_keeps_its_training_rows_is_caught():
    with pytest.raises(AssertionError, match="training values of age"):
        SCORER_RULES["saves_no_participant"](Neighbours())
