"""One picture, stored in each of DICOM's usual ways."""

import io

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate

from cohortex_checkup.simulated_retina import draw_retina
from cohortex_fundus_caide.reading import UnusableError, read_picture

RETINA = draw_retina(0, "right", np.random.default_rng(0))
RGB = np.asarray(RETINA)
YCBCR = np.asarray(RETINA.convert("YCbCr"))
WIDE = RGB.astype(np.uint16)
AS_STORED = {"colorspace": "RGB", "outcolorspace": "RGB"}


def plain(pixels=RGB, space="RGB", bits=8):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = uid.OphthalmicPhotography8BitImageStorage
    dataset.set_pixel_data(pixels, space, bits)
    return dataset


def compressed(stream, syntax, space="RGB", bits=8):
    dataset = plain(WIDE if bits > 8 else RGB, bits=bits)
    dataset.update({"PixelData": encapsulate([bytes(stream)]), "PhotometricInterpretation": space})
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def jpeg_without_its_marker(**options):
    """Remove the JFIF or Adobe segment that follows the start of the image, and says how the colours are stored."""
    file = io.BytesIO()
    RETINA.save(file, "JPEG", quality=95, **options)
    stream = file.getvalue()
    return stream[:2] + stream[4 + int.from_bytes(stream[4:6]) :]


def planar():
    dataset = plain()
    dataset.update({"PlanarConfiguration": 1, "PixelData": RGB.transpose(2, 0, 1).tobytes()})
    return dataset


def run_lengths():
    dataset = plain()
    dataset.compress(uid.RLELossless)
    return dataset


def palette():
    indexed = RETINA.quantize(256)
    dataset = plain(np.asarray(indexed), "PALETTE COLOR")
    colours = np.array(indexed.getpalette(), "<u2").reshape(-1, 3) * 257
    for name, entries in zip(("Red", "Green", "Blue"), colours.T, strict=True):
        dataset.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [len(entries), 0, 16])
        dataset.add_new(f"{name}PaletteColorLookupTableData", "OW", entries.tobytes())
    return dataset


def lossless(pixels, bits=8):
    return imagecodecs.jpeg8_encode(pixels, lossless=True, predictor=1, bitspersample=bits, **AS_STORED)


def jpeg_2000(pixels):
    return imagecodecs.jpeg2k_encode(pixels, codecformat="j2k", reversible=True, mct=True)


EXACT = {
    "planar": planar,
    "RLE": run_lengths,
    "16 bits": lambda: plain(WIDE * 257, bits=16),
    "JPEG Lossless": lambda: compressed(lossless(RGB), uid.JPEGLosslessSV1),
    "JPEG Lossless, 16 bits": lambda: compressed(lossless(WIDE * 257, 16), uid.JPEGLossless, bits=16),
    "JPEG-LS": lambda: compressed(imagecodecs.jpegls_encode(RGB), uid.JPEGLSLossless),
    "JPEG 2000": lambda: compressed(jpeg_2000(RGB), uid.JPEG2000Lossless, "YBR_RCT"),
    "JPEG 2000, 16 bits": lambda: compressed(jpeg_2000(WIDE * 257), uid.JPEG2000Lossless, "YBR_RCT", 16),
}
CLOSE = {
    "palette": palette,
    "uncompressed YCbCr": lambda: plain(YCBCR, "YBR_FULL"),
    "lossless YCbCr": lambda: compressed(lossless(YCBCR), uid.JPEGLosslessSV1, "YBR_FULL"),
    "YCbCr tagged as RGB": lambda: compressed(jpeg_without_its_marker(subsampling=1), uid.JPEGBaseline8Bit),
    "RGB in a JPEG": lambda: compressed(jpeg_without_its_marker(keep_rgb=True), uid.JPEGBaseline8Bit),
    "JPEG, 12 bits": lambda: compressed(
        imagecodecs.jpeg8_encode(WIDE << 4, level=95, bitspersample=12), uid.JPEGExtended12Bit, "YBR_FULL_422", 12
    ),
}


def decoded(dataset, folder):
    dataset.save_as(folder / "a.dcm", enforce_file_format=True)
    return np.asarray(read_picture(folder / "a.dcm"))


@pytest.mark.parametrize("name", EXACT)
def test_a_lossless_encoding_gives_the_same_pixels(tmp_path, name):
    assert np.array_equal(decoded(EXACT[name](), tmp_path), RGB)


@pytest.mark.parametrize("name", CLOSE)
def test_a_lossy_encoding_gives_the_same_colours(tmp_path, name):
    assert np.abs(decoded(CLOSE[name](), tmp_path).astype(float) - RGB).mean() < 3


def test_half_a_stream_and_a_film_encoding_get_reasons(tmp_path):
    stream = lossless(RGB)
    with pytest.raises(UnusableError, match="damaged"):
        decoded(compressed(stream[: len(stream) // 2], uid.JPEGLosslessSV1), tmp_path)
    with pytest.raises(UnusableError, match="not uncompressed"):
        decoded(compressed(stream, uid.MPEG2MPML), tmp_path)
