"""EDT-style colour normalisation, reconstructed from the figure in Xiong et al., MICCAI 2020."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from cohortex_fundus_caide.field import Mask, Pixels


def local_colour(pixels: Pixels, inside: Mask, sigma: float) -> NDArray[np.float32]:
    """Average over photographed pixels only, which leaves no bright ring at the rim."""
    weights = inside.astype(np.float32)
    sums = cv2.GaussianBlur(
        np.dstack([pixels, np.ones_like(pixels, shape=inside.shape)]) * weights[..., None], (0, 0), sigma
    )
    return np.asarray(sums[..., :-1] / np.maximum(sums[..., -1:], 1e-3), np.float32)


def normalised(pixels: Pixels, inside: Mask, sigma: float, gain: float, ground: Sequence[float]) -> Pixels:
    """Swap each neighbourhood's colour for the same `ground`, and amplify what is left."""
    detail = pixels - local_colour(pixels, inside, sigma)
    return np.asarray(np.clip(gain * detail + np.array(ground, np.float32), 0, 255).round(), np.uint8)
