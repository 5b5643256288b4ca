"""Stream photographs through a frozen network."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cohortex_fundus_caide.cache import ArrayCache, Pictures, digest
from cohortex_fundus_caide.field import Pixels
from cohortex_fundus_caide.inference import Extractor, Hardware
from cohortex_fundus_caide.loading import ahead, batches
from cohortex_fundus_caide.network import Network


@dataclass
class Features:
    """A network's features of photographs. They are cached, so that further folds and targets need no forward pass."""

    network: Network
    pictures: Pictures
    hardware: Hardware
    cache: ArrayCache
    workers: int | None

    def __post_init__(self) -> None:
        self._identity = digest(self.network.identity(), self.hardware) if self.cache.folder else None

    def of(self, paths: Iterable[str]) -> Iterator[NDArray[np.float32] | str]:
        """Give each photograph's features, or the reason that it has none."""
        size = self.hardware.batch_size
        for batch in batches(ahead(self.pictures.open, paths, self.workers, 2 * size), size):
            keys = [digest(each.key, self._identity) for each in batch]
            pixels = {key: each.pixels for key, each in zip(keys, batch, strict=True) if each.pixels is not None}
            features = self._cached_or_extracted(pixels)
            yield from (each.reason or features[key] for key, each in zip(keys, batch, strict=True))

    def _cached_or_extracted(self, pixels: Mapping[str, Pixels]) -> dict[str, NDArray[np.float32]]:
        cached = {key: self.cache.get(key) for key in pixels}
        features = {key: array for key, array in cached.items() if array is not None}
        missing = [key for key in pixels if key not in features]
        if missing:
            for key, array in zip(missing, self._extractor([pixels[key] for key in missing]), strict=True):
                features[key] = array
                self.cache.put(key, array)
        return features

    @cached_property
    def _extractor(self) -> Extractor:
        return Extractor(self.network, self.pictures.preparation.side, self.hardware)
