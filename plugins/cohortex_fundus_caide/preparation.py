"""From a file to the picture that the network sees. Training and scoring both come through here."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cohortex_fundus_caide import gate
from cohortex_fundus_caide.colour import normalised
from cohortex_fundus_caide.field import Pixels, find_field
from cohortex_fundus_caide.reading import UnusableError, read_picture

TOO_SMALL = "the field is too small"

# Decoding keeps this many pixels for each that is wanted, so that the resize decides the fine detail and JPEG does not.
_HEADROOM = 2


@dataclass(frozen=True)
class Preparation:
    """The steps that prepare a picture. They are saved with the model's weights.

    Parameters
    ----------
    side : int
        Of the square that the network sees.
    normalise, gated : bool
    share : float
        How much of the field's width is kept.
    blur : float
        The sigma of the local colour, as a share of `side`.
    gain, ground
        See `normalised`.
    """

    side: int
    normalise: bool = True
    gated: bool = True
    share: float = 0.927
    blur: float = 1 / 43
    gain: float = 4.0
    ground: tuple[int, ...] = (163, 156, 152)

    def __call__(self, path: Path, *, reduce: bool = True) -> Pixels:
        """Return the prepared picture, or raise an UnusableError. Without `reduce`, every pixel is decoded."""
        wanted = max(self.side, gate.SIDE)
        picture = read_picture(path, round(_HEADROOM * wanted) if reduce else None)
        field = find_field(picture)
        width = 2 * field.radii.min()
        if reduce and width < wanted < min(picture.size) / _HEADROOM:
            # Wide margins have left too few pixels in the field.
            return self(path, reduce=False)
        if width < self.side / 2:
            raise UnusableError(TOO_SMALL)
        if self.gated:
            gate.require_retina(*field.crop(picture, gate.SIDE, self.share))
        pixels, inside = field.crop(picture, self.side, self.share)
        if self.normalise:
            pixels = normalised(pixels, inside, self.blur * self.side, self.gain, self.ground)
        return np.asarray(pixels * inside[..., None], np.uint8)
