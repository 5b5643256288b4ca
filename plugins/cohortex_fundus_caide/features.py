"""Stream photographs through a frozen network."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cohortex_fundus_caide.cache import Pictures, Shelf, digest
from cohortex_fundus_caide.inference import Extractor, Hardware
from cohortex_fundus_caide.loading import ahead, batches
from cohortex_fundus_caide.network import Network


@dataclass
class Features:
    """Features are kept on the `shelf`, so that every fold and every target after the first costs no forward pass."""

    network: Network
    pictures: Pictures
    hardware: Hardware
    shelf: Shelf
    workers: int | None

    def __post_init__(self) -> None:
        self._identity = digest(self.network.identity(), self.hardware) if self.shelf.folder else None
        self._extractor: Extractor | None = None

    def of(self, paths: Iterable[str]) -> Iterator[NDArray[np.float32] | str]:
        """Give each photograph's features, or the reason that it has none."""
        size = self.hardware.batch_size
        for batch in batches(ahead(self.pictures.open, paths, self.workers, 2 * size), size):
            keys = [digest(each.key, self._identity) for each in batch]
            known = {key: kept for key in keys if (kept := self.shelf.get(key)) is not None}
            pixels = {key: each.pixels for key, each in zip(keys, batch, strict=True) if each.pixels is not None}
            if wanted := [key for key in pixels if key not in known]:
                self._extractor = self._extractor or Extractor(
                    self.network, self.pictures.preparation.side, self.hardware
                )
                for key, features in zip(wanted, self._extractor([pixels[key] for key in wanted]), strict=True):
                    known[key] = features
                    self.shelf.put(key, features)
            yield from (each.reason or known[key] for key, each in zip(keys, batch, strict=True))
