"""Decode a JPEG, PNG, TIFF or DICOM file into an upright 8-bit colour picture."""

import io
import warnings
from pathlib import Path

from PIL import Image, ImageOps

MOST_PIXELS = 100_000_000
TOO_LARGE = "the picture has over 100 megapixels"
NOT_IN_COLOUR = "the picture is not in colour"
DAMAGED = "the file is damaged, or is no picture"
SEVERAL_PICTURES = "the file holds several pictures"
OTHER_ENCODING = "the DICOM file is not uncompressed, RLE, JPEG, JPEG-LS or JPEG 2000"


class UnusableError(Exception):
    """A photograph cannot be scored. The message is a fixed phrase, which never names the file."""


def read_picture(path: Path, least_side: int | None = None) -> Image.Image:
    """Decode a file, whatever its suffix says. A JPEG is reduced while decoding, as far as `least_side` allows."""
    try:
        with path.open("rb") as file:
            is_dicom = file.read(132)[128:] == b"DICM"
        if not is_dicom:
            return _decode(path, least_side)
        # pydicom's warnings quote the values of tags.
        with warnings.catch_warnings(action="ignore"):
            return _read_dicom(path, least_side)
    except (UnusableError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise UnusableError(TOO_LARGE) from None
    except Exception:
        # Decoders answer damage with exceptions of every kind.
        raise UnusableError(DAMAGED) from None


def _decode(source: Path | io.BytesIO, least_side: int | None) -> Image.Image:
    with Image.open(source, formats=("JPEG", "PNG", "TIFF")) as picture:
        if picture.width * picture.height > MOST_PIXELS:
            raise UnusableError(TOO_LARGE)
        if Image.getmodebase(picture.mode) == "L":
            raise UnusableError(NOT_IN_COLOUR)
        if least_side:
            picture.draft("RGB", (least_side, least_side))
        picture.load()
        ImageOps.exif_transpose(picture, in_place=True)
        if picture.has_transparency_data:
            return Image.alpha_composite(Image.new("RGBA", picture.size, "black"), picture.convert("RGBA")).convert(
                "RGB"
            )
        return picture.convert("RGB")


def _read_dicom(path: Path, least_side: int | None) -> Image.Image:
    import pydicom

    from cohortex_fundus_caide import dicom

    header = pydicom.dcmread(path, stop_before_pixels=True)
    if header.Rows * header.Columns > MOST_PIXELS:
        raise UnusableError(TOO_LARGE)
    if int(header.get("NumberOfFrames") or 1) > 1:
        raise UnusableError(SEVERAL_PICTURES)
    if header.SamplesPerPixel != 3 and header.PhotometricInterpretation != dicom.PALETTE:
        raise UnusableError(NOT_IN_COLOUR)
    if header.file_meta.TransferSyntaxUID not in dicom.SYNTAXES:
        raise UnusableError(OTHER_ENCODING)
    dataset = pydicom.dcmread(path)
    if jpeg := dicom.ordinary_jpeg(dataset):
        return _decode(jpeg, least_side)
    return Image.fromarray(dicom.rgb_pixels(dataset))
