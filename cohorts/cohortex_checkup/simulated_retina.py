"""Draw a fundus-like picture. With more burden, its vessels are narrower and more tortuous, and it has more drusen."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

_HEIGHT, _WIDTH, _RADIUS = 256, 288, 122
# OpenCV takes fractions of a pixel as integers with this many binary places.
_PLACES = 4


def draw_retina(burden: float, eye: str, random: np.random.Generator, *, clouded: bool = False) -> Image.Image:
    """`burden` is in SDs. Colour and exposure vary by chance, as they do between cameras, and carry no signal."""
    y, x = np.ogrid[:_HEIGHT, :_WIDTH]
    outwards = np.hypot(x - _WIDTH / 2, y - _HEIGHT / 2).astype(np.float32) / _RADIUS
    light = 1 - 0.35 * outwards**2
    if not clouded:
        # Drawn as a right eye, whose disc lies to the right.
        disc = np.array([_WIDTH / 2 + 0.58 * _RADIUS, _HEIGHT / 2]) + random.normal(0, 4, 2)
        light *= 1 - 0.3 * np.exp(-((outwards / 0.16) ** 2))
        light *= (1 + 0.5 * _spots(disc, burden, random)) * (1 - 0.4 * _vessels(disc, burden, random))
    colour = np.array([185, 90, 45]) * random.uniform(0.75, 1.1) * random.uniform(0.9, 1.1, 3)
    light = (light + 0.008 * random.standard_normal(light.shape, np.float32)) * (outwards < 1)
    pixels = (light[..., None] * colour.astype(np.float32)).clip(0, 255).astype(np.uint8)
    return Image.fromarray(pixels if eye == "right" else pixels[:, ::-1])


def _vessels(disc: NDArray[np.float64], burden: float, random: np.random.Generator) -> NDArray[np.float32]:
    layer = np.zeros((_HEIGHT, _WIDTH), np.uint8)
    along = np.linspace(0, 1, 40)
    for heading, bend, length in ((1.7, 1.7, 200), (2.2, 1.2, 150), (1.3, 1.2, 130), (0.6, 0.2, 70)):
        for side in (1, -1):
            wiggle = np.exp(0.5 * burden - 1.4) * np.sin(random.uniform(25, 40) * along + random.uniform(0, 6))
            angle = side * (heading + random.normal(0, 0.12) + bend * along**0.7) + wiggle
            path = disc + np.cumsum(np.c_[np.cos(angle), np.sin(angle)], axis=0) * length / len(along)
            width = int(np.clip(round(3 - 0.8 * burden + random.normal(0, 0.4)), 1, 6))
            cv2.polylines(layer, [(path * 2**_PLACES).astype(np.int32)], False, 255, width, cv2.LINE_AA, _PLACES)
    return _softened(layer)


def _spots(disc: NDArray[np.float64], burden: float, random: np.random.Generator) -> NDArray[np.float32]:
    layer = np.zeros((_HEIGHT, _WIDTH), np.uint8)
    cv2.circle(layer, disc.astype(int).tolist(), 15, 255, cv2.FILLED, cv2.LINE_AA)
    for place in random.normal((_WIDTH / 2, _HEIGHT / 2), 42, (random.poisson(max(30 + 15 * burden, 0)), 2)):
        cv2.circle(layer, place.astype(int).tolist(), 3, 150, cv2.FILLED, cv2.LINE_AA)
    return _softened(layer)


def _softened(layer: NDArray[np.uint8]) -> NDArray[np.float32]:
    return np.asarray(cv2.GaussianBlur(layer, (0, 0), 0.9), np.float32) / np.float32(255)
