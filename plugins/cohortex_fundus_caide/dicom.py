"""Decode the pixels of a DICOM photograph, in any of the usual transfer syntaxes and colour spaces."""

import io
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import get_frame
from pydicom.pixels.processing import apply_color_lut, convert_color_space

PALETTE = "PALETTE COLOR"
_END_OF_IMAGE = b"\xff\xd9"
_UNCOMPRESSED = (*uid.UncompressedTransferSyntaxes, *uid.RLETransferSyntaxes)
SYNTAXES = {*_UNCOMPRESSED, *uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes}


def ordinary_jpeg(dataset: Dataset) -> io.BytesIO | None:
    """Return the pixels as a JPEG file, if they are one that any viewer would show in the right colours."""
    if dataset.file_meta.TransferSyntaxUID != uid.JPEGBaseline8Bit:
        return None
    stream = io.BytesIO(_frame(dataset))
    with Image.open(stream, formats=["JPEG"]) as picture:
        # Some converters leave the tag at RGB. Only YCbCr is ever subsampled, and a marker outranks the tag.
        is_subsampled = len({(across, down) for _, across, down, _ in picture.layer}) > 1  # type: ignore[attr-defined]
        has_marker = "jfif" in picture.info or "adobe_transform" in picture.info
    return stream if is_subsampled or has_marker or _is_ycbcr(dataset) else None


def rgb_pixels(dataset: Dataset) -> NDArray[np.uint8]:
    """Return the picture with eight bits for each of red, green and blue."""
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax in _UNCOMPRESSED:
        dataset.pixel_array_options(raw=True)
        samples = dataset.pixel_array
    else:
        samples = _decompressed(_frame(dataset), syntax)

    if dataset.PhotometricInterpretation == PALETTE:
        colours = apply_color_lut(samples, dataset)[..., :3]
        # Some files declare 16 bits for a palette and fill only the lower eight.
        return _in_eight_bits(colours, 16 if colours.max() > 255 else 8)
    pixels = _in_eight_bits(samples, dataset.BitsStored)
    return np.asarray(convert_color_space(pixels, "YBR_FULL", "RGB")) if _is_ycbcr(dataset) else pixels


def _frame(dataset: Dataset) -> bytes:
    return get_frame(dataset.PixelData, 0, number_of_frames=1)


def _is_ycbcr(dataset: Dataset) -> bool:
    """JPEG 2000's own transforms, YBR_ICT and YBR_RCT, are undone by its decoder."""
    return str(dataset.PhotometricInterpretation).startswith("YBR_FULL")


def _decompressed(frame: bytes, syntax: uid.UID) -> NDArray[Any]:
    # A decoder would fill in the rest of a stream that was cut short. One byte may pad it to an even length.
    if _END_OF_IMAGE not in frame.rstrip(b"\0")[-3:]:
        raise EOFError
    if syntax in uid.JPEGLSTransferSyntaxes:
        return imagecodecs.jpegls_decode(frame)
    if syntax in uid.JPEG2000TransferSyntaxes:
        return imagecodecs.jpeg2k_decode(frame)
    # The same space in and out gives the samples as they were stored, for the tags to interpret.
    return imagecodecs.jpeg8_decode(frame, colorspace="RGB", outcolorspace="RGB")


def _in_eight_bits(samples: NDArray[Any], bits: int) -> NDArray[np.uint8]:
    return np.asarray(samples >> max(bits - 8, 0), dtype=np.uint8)
