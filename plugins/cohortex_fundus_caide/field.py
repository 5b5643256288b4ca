"""Find the camera's round field of view, and crop to it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cohortex_fundus_caide.reading import UnusableError

NO_FIELD = "the picture has no round field on a dark ground"
ON_ITS_SIDE = "the picture lies on its side"

_WORKING_SIDE = 256
_TRIALS = 64
# A point this near the rim, in radii, lies on it.
_NEAR = 0.02
_BRIGHTEST_GROUND = 60
_MOST_ELONGATED = 3
_MOST_STRETCHED = 1.6

Pixels = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Field:
    """Where the field lies, as (x, y) in the picture's pixels.

    Its two radii differ where an archive has squeezed the picture into a square. `start` and `end` are the corners of
    what was photographed, since sensors often cut the circle.
    """

    centre: Floats
    radii: Floats
    start: Floats
    end: Floats

    def crop(self, picture: Image.Image, side: int, share: float) -> tuple[Pixels, Mask]:
        """Return the central `share` of the field's width as a square, and which of its pixels were photographed."""
        near, far = self.centre - share * self.radii, self.centre + share * self.radii
        corner = np.floor(near)
        padded = picture.crop(tuple(np.r_[corner, np.ceil(far)]))
        # Fractions of a pixel are kept, so that the crop is the same however far decoding reduced the picture.
        square = padded.resize((side, side), Image.Resampling.BILINEAR, tuple(np.r_[near - corner, far - corner]))

        steps = (np.arange(side)[:, None] + 0.5) * 2 / side - 1
        places, margin = self.centre + steps * share * self.radii, _NEAR * self.radii
        columns, rows = ((places > self.start + margin) & (places < self.end - margin)).T
        return np.asarray(square), (steps**2 + steps.T**2 <= 1) & columns & rows[:, None]


def find_field(picture: Image.Image) -> Field:
    if max(picture.size) > _MOST_ELONGATED * min(picture.size):
        raise UnusableError(NO_FIELD)
    width, height = (round(side * _WORKING_SIDE / min(picture.size)) for side in picture.size)
    small = picture.resize((width, height), Image.Resampling.BOX)
    outline = _lit_outline(np.maximum.reduce([np.asarray(band) for band in small.split()]))
    points = outline[:, 0].astype(np.float64) + 0.5
    start, end = points.min(axis=0) - 0.5, points.max(axis=0) + 0.5
    # Where the light runs to the picture's edge, the outline is not the field's rim.
    centre, radii = _rim(points[((points > 1) & (points < (width - 1, height - 1))).all(axis=1)])
    if not 0.5 < cv2.contourArea(outline) / (math.pi * radii.prod()) < 1.15:
        raise UnusableError(NO_FIELD)
    # Sensors are wider than they are tall, so a field that is cut at both sides and not above has been turned.
    across, down = np.maximum(centre - start, end - centre) / radii
    if across < 0.92 and down > 0.96:
        raise UnusableError(ON_ITS_SIDE)
    scale = np.divide(picture.size, (width, height))
    return Field(centre * scale, radii * scale, start * scale, end * scale)


def _lit_outline(brightness: Pixels) -> NDArray[np.int32]:
    """Outline the largest lit region. The threshold follows the exposure, since some fields are nearly black."""
    corners = [brightness[rows, columns] for rows in (np.s_[:6], np.s_[-6:]) for columns in (np.s_[:6], np.s_[-6:])]
    # Cameras write in a corner or two.
    ground = sorted(float(np.median(corner)) for corner in corners)[1]
    if ground > _BRIGHTEST_GROUND:
        raise UnusableError(NO_FIELD)
    threshold = ground + max(3, 0.08 * (float(np.percentile(brightness[::2, ::2], 90)) - ground))
    lit = cv2.morphologyEx((brightness > threshold).astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    outlines, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not outlines:
        raise UnusableError(NO_FIELD)
    return np.asarray(max(outlines, key=cv2.contourArea), np.int32)


def _rim(points: Floats) -> tuple[Floats, Floats]:
    """Return the centre and radii of a circle, or of an upright ellipse where that fits much more of the outline."""
    if len(points) < _WORKING_SIDE // 4:
        raise UnusableError(NO_FIELD)
    fitted, centre, radii = _consensus(points, stretched=False)
    if fitted < 0.8 * len(points):
        on_ellipse, *ellipse = _consensus(points, stretched=True)
        if on_ellipse > 1.25 * fitted:
            fitted, (centre, radii) = on_ellipse, ellipse
    # A quarter of a digital circle has sqrt(2) pixels for each unit of its radius.
    if not fitted > max(len(points) / 3, math.sqrt(2) * radii.mean()):
        raise UnusableError(NO_FIELD)
    return centre, radii


def _consensus(points: Floats, *, stretched: bool) -> tuple[int, Floats, Floats]:
    """Fit the rim that most points lie on, so that notches, straight cuts and shadows do not move it."""
    x, y = points.T
    # x^2 + k y^2 = 2ax + 2by + c is linear in a, b, c and k, and k is 1 for a circle.
    terms = np.column_stack([2 * x, 2 * y, np.ones_like(x), *([-(y**2)] if stretched else [])])
    squares = x**2 if stretched else x**2 + y**2

    def judged(solutions: Floats) -> tuple[Mask, Floats, Floats]:
        a, b, c, *rest = solutions.T[..., None]
        k = rest[0] if stretched else np.ones_like(a)
        with np.errstate(invalid="ignore", divide="ignore"):
            radius = np.sqrt(c + a**2 + b**2 / k)
            is_near = np.abs(np.sqrt((x - a) ** 2 + k * (y - b / k) ** 2) - radius) < _NEAR * radius
            is_plausible = (radius < _WORKING_SIDE) & (np.abs(np.log(k)) < 2 * math.log(_MOST_STRETCHED))
            return is_near & is_plausible, np.c_[a, b / k], np.c_[radius, radius / np.sqrt(k)]

    samples = (np.random.default_rng(0).random((_TRIALS, terms.shape[1])) * len(points)).astype(int)
    rims, centres, radii = judged((np.linalg.pinv(terms[samples]) @ squares[samples][..., None])[..., 0])
    for _ in range(4):
        rim = rims[rims.sum(axis=1).argmax()]
        rims, centres, radii = judged(np.linalg.lstsq(terms[rim], squares[rim])[0][None])
    return int(rims.sum()), centres[0], radii[0]
