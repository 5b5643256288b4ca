"""The usable photographs of the people in one fit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cohortex import ModelError, Training
from cohortex_fundus_caide.cache import Pictures, digest
from cohortex_fundus_caide.eyes import WEIGHT, photographs_of
from cohortex_fundus_caide.field import Pixels
from cohortex_fundus_caide.loading import ahead


@dataclass(frozen=True)
class Examples:
    """Each array has a value for each photograph. `weight` is its share in its person's score."""

    pictures: Pictures
    workers: int | None
    paths: list[str]
    keys: list[str]
    person: NDArray[np.int64]
    weight: NDArray[np.float64]
    target: NDArray[np.float64]
    is_tuning: NDArray[np.bool_]

    @classmethod
    def of(cls, training: Training, target: NDArray[np.float64], pictures: Pictures, workers: int | None) -> Self:
        usable = inspect_photographs(training.rows, pictures, workers).filter(pl.col("reason").is_null())
        person = usable["row"].cast(pl.Int64).to_numpy()
        is_tuning = training.is_tuning[person]
        if not is_tuning.any() or (~is_tuning).sum() < 2:
            raise ModelError("Too few people have a usable photograph to train on some and tune on others.")
        paths, keys, weight = usable["image_path"].to_list(), usable["key"].to_list(), usable.select(WEIGHT).to_series()
        return cls(pictures, workers, paths, keys, person, weight.to_numpy(), target[person], is_tuning)

    @property
    def identity(self) -> str:
        return digest(self.keys, self.target.tolist(), self.is_tuning.tolist())

    def pixels(self, index: int) -> Pixels:
        photograph = self.pictures.open(self.paths[index], self.keys[index])
        if photograph.pixels is None:
            raise ModelError("A photograph was changed or removed during training. Run again.")
        return photograph.pixels


def inspect_photographs(rows: pl.DataFrame, pictures: Pictures, workers: int | None) -> pl.DataFrame:
    """Return a row for each photograph, with its `key` and any `reason` that it cannot be used."""
    photographs = photographs_of(rows)
    found = [(each.key, each.reason) for each in ahead(pictures.open, photographs["image_path"], workers)]
    return photographs.hstack(pl.DataFrame(found, {"key": pl.String, "reason": pl.String}, orient="row"))
