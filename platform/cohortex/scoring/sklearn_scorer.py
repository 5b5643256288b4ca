"""Make a scorer of any scikit-learn estimator."""

import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cohortex.dictionary.output import Output
from cohortex.errors import ModelError
from cohortex.scoring.scorer import Scorer, Training

# Plain data that skops does not trust by itself.
_TREES = ("sklearn.tree._tree.Tree", "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor", "numpy.dtype")


class SklearnScorer(Scorer):
    """A scorer that needs only `name`, `requires` and `estimator`.

    A classifier's score is its probability of the positive class, and a regressor's is its prediction. Unless
    `output` says otherwise, they are declared as such, with higher worse. Conditions become 0 and 1, and categories
    become indicator columns. It is saved with skops, which runs no code on loading.
    """

    trusted_types: ClassVar[Sequence[str]] = ()
    """Further types that the saved estimator may hold, by their full names."""

    _estimator: Any
    _categories: dict[str, list[str]]

    @abstractmethod
    def estimator(self) -> Any:
        """Return a new, unfitted estimator or pipeline."""

    def outputs(self) -> Mapping[str, Output]:
        from sklearn.base import is_classifier

        if self.output.kind:
            return {"score": self.output}
        estimator = self.estimator()
        if not is_classifier(estimator):
            return {"score": Output.estimate(self.target)}
        return {"score": Output.probability() if hasattr(estimator, "predict_proba") else self.output}

    def fit(self, training: Training) -> None:
        self._categories = {
            column.name: sorted(column.drop_nulls().unique()) for column in training.rows.select(pl.col(pl.String))
        }
        self._estimator = self.estimator()
        unseeded = [
            name
            for name, value in self._estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        self._estimator.set_params(**dict.fromkeys(unseeded, training.seed))
        if self._is_classifier and not np.isin(training.target, (0, 1)).all():
            raise ModelError(f"{self.name} is a classifier, so its `target` must be a condition.")
        self._estimator.fit(self._matrix(training.rows), training.target)

    def predict(self, rows: pl.DataFrame) -> pl.DataFrame:
        estimator, matrix = self._estimator, self._matrix(rows)
        if not self._is_classifier:
            score = estimator.predict(matrix)
        else:
            score = (
                estimator.predict_proba(matrix)[:, 1]
                if hasattr(estimator, "predict_proba")
                else estimator.decision_function(matrix)
            )
        unseen = [
            pl.when(~pl.col(name).is_in(known)).then(pl.lit(f"a value of {name} that was not trained on"))
            for name, known in self._categories.items()
        ]
        return rows.with_columns(score=pl.Series(score), reason=pl.coalesce(*unseen, pl.lit(None, pl.String))).select(
            "score", "reason"
        )

    def save(self, folder: Path) -> None:
        import skops.io

        skops.io.dump(self._estimator, folder / "estimator.skops")
        (folder / "categories.json").write_text(json.dumps(self._categories), encoding="utf-8")
        self._require_trusted(folder / "estimator.skops")

    def load(self, folder: Path) -> None:
        import skops.io

        self._estimator = skops.io.load(folder / "estimator.skops", self._require_trusted(folder / "estimator.skops"))
        self._categories = json.loads((folder / "categories.json").read_bytes())

    @property
    def _is_classifier(self) -> bool:
        from sklearn.base import is_classifier

        return bool(is_classifier(self._estimator))

    def _matrix(self, rows: pl.DataFrame) -> NDArray[np.float64]:
        indicators = [
            (pl.col(name) == value).alias(f"{name}={value}")
            for name, known in self._categories.items()
            for value in known[1:]
        ]
        return rows.select(pl.exclude(list(self._categories)), *indicators).cast(pl.Float64).to_numpy(writable=True)

    def _require_trusted(self, file: Path) -> list[str]:
        import skops.io

        held: list[str] = skops.io.get_untrusted_types(file=file)
        if unknown := [name for name in held if name not in (*_TREES, *self.trusted_types)]:
            raise ModelError(
                f"The estimator of {self.name} holds {', '.join(unknown)}. If it should, add that to `trusted_types`."
            )
        return held
