"""Find out whether a trained network can be run in bfloat16. Some lose a fifth of an SD to its rounding."""

from dataclasses import replace

import numpy as np
import torch

from cohortex_fundus_caide.examples import Examples
from cohortex_fundus_caide.inference import Extractor, Hardware
from cohortex_fundus_caide.loading import batches
from cohortex_fundus_caide.network import Network

_PHOTOGRAPHS = 32
# In SDs of the target. It leaves room below 0.05 for the photographs that were not tried.
_MOST_SHIFT = 0.03


def bears_bfloat16(network: Network, examples: Examples, hardware: Hardware) -> bool:
    """Compare the two precisions on some of the fit's photographs. Hardware without bfloat16 cannot vouch for it."""
    if hardware.dtype != torch.bfloat16:
        return False
    chosen = np.random.default_rng(0).permutation(len(examples.paths))[:_PHOTOGRAPHS]
    pictures = [examples.pixels(index) for index in chosen]

    def estimates(on: Hardware) -> np.ndarray:
        extract = Extractor(network, examples.pictures.preparation.side, on)
        features = np.concatenate([extract(batch) for batch in batches(pictures, on.batch_size)])
        return np.asarray(features @ network.head.weight[0].detach().numpy())

    return bool(np.abs(estimates(hardware) - estimates(replace(hardware, dtype=torch.float32))).max() <= _MOST_SHIFT)
