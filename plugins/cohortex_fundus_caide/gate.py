"""Set aside photographs that show no retina."""

import cv2
import numpy as np

from cohortex_fundus_caide.colour import local_colour
from cohortex_fundus_caide.field import Mask, Pixels
from cohortex_fundus_caide.reading import NOT_IN_COLOUR, UnusableError

SIDE = 256
"""The gate looks at this size whatever the network's, so that every model sets aside the same photographs."""

TOO_DARK = "the picture is too dark"
WRONG_COLOURS = "the picture has not the colours of a retina"
NO_VESSELS = "no vessels can be seen"

_LEAST_RED = 35
_LEAST_CONTRAST = 0.0007
_LEAST_ABOVE_GRAIN = 0.33


def require_retina(pixels: Pixels, inside: Mask) -> None:
    red, green, blue = np.median(pixels[::4, ::4][inside[::4, ::4]], axis=0)
    if max(red, green, blue) < _LEAST_RED:
        raise UnusableError(TOO_DARK)
    if np.ptp(pixels[::4, ::4][inside[::4, ::4]], axis=1).mean() < 3:
        raise UnusableError(NOT_IN_COLOUR)
    if max(green, blue) > 1.3 * red:
        raise UnusableError(WRONG_COLOURS)
    contrast, above_grain = _dark_lines(pixels[..., 1:2], inside)
    if contrast < _LEAST_CONTRAST or above_grain < _LEAST_ABOVE_GRAIN:
        raise UnusableError(NO_VESSELS)


def _dark_lines(green: Pixels, inside: Mask) -> tuple[float, float]:
    """Return how strong the clearest dark lines are: against the local brightness, and against the sensor's grain.

    A vessel curves the brightness in one direction all along its length. Grain curves it every way, and so cancels
    when the curvature is averaged over a neighbourhood.
    """
    around = local_colour(green, inside, sigma=6)
    detail = cv2.GaussianBlur(((green - around) / (around + 10))[..., 0] * inside, (0, 0), 1.3)
    xx, yy, xy = (cv2.Sobel(detail, -1, *order, scale=0.25) for order in ((2, 0), (0, 2), (1, 1)))
    direction = (xx - yy, 2 * xy)
    along = np.hypot(*(cv2.GaussianBlur(part, (0, 0), 3) for part in direction))
    away_from_rim = cv2.erode(inside.astype(np.uint8), np.ones((21, 21), np.uint8), borderValue=0) > 0
    clear, clearest = np.percentile(np.where(xx + yy > 0, along, 0)[away_from_rim], [95, 98])
    return float(clear), float(clearest / max(float(np.median(np.hypot(*direction)[away_from_rim])), 1e-9))
