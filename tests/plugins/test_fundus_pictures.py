"""From a file to the prepared picture: the right one, or a reason."""

import struct
import zlib

import cv2
import numpy as np
import pydicom
import pytest
from PIL import Image, ImageDraw, ImageFile

from cohortex_checkup.simulated_retina import draw_retina
from cohortex_fundus_caide.cache import ArrayCache, Pictures
from cohortex_fundus_caide.colour import normalised
from cohortex_fundus_caide.field import find_field
from cohortex_fundus_caide.preparation import Preparation
from cohortex_fundus_caide.reading import UnusableError, read_picture
from shared import shared

PREPARE = Preparation(128)
RETINA = draw_retina(0, "right", np.random.default_rng(0))
PIXELS = np.asarray(RETINA)


def saved(picture, path, **options):
    picture.save(path, **options)
    return path


def reason(path):
    return Pictures(PREPARE, ArrayCache(None)).open(str(path)).reason


def difference(first, second):
    return np.abs(first.astype(float) - second).mean()


def write_dicom(path, pixels, bits=8, **tags):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = pydicom.uid.OphthalmicPhotography16BitImageStorage
    dataset.set_pixel_data(pixels, "RGB" if pixels.ndim > 2 else "MONOCHROME2", bits)
    dataset.update(tags)
    dataset.save_as(path, enforce_file_format=True)


def turned_with_exif(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    RETINA.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif)


def sixteen_bit(path, factor=257):
    cv2.imwrite(str(path), PIXELS[..., ::-1].astype(np.uint16) * factor)


CONTAINERS = {
    "a.tif": RETINA.save,
    "16.png": sixteen_bit,
    "16.tif": sixteen_bit,
    "turned.png": turned_with_exif,
    "turned.tif": turned_with_exif,
    "alpha.png": lambda path: RETINA.convert("RGBA").save(path),
    "misnamed.jpg": lambda path: RETINA.save(path, "PNG"),
    "8.dcm": lambda path: write_dicom(path, PIXELS),
    "12.dcm": lambda path: write_dicom(path, PIXELS.astype(np.uint16) << 4, bits=12),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_every_container_gives_the_same_picture(tmp_path, name):
    CONTAINERS[name](tmp_path / name)
    assert np.array_equal(PREPARE(tmp_path / name), PREPARE(saved(RETINA, tmp_path / "plain.png")))


def truncated(path):
    path.write_bytes(saved(RETINA, path).read_bytes()[:-2000])


def grain_in_a_disc(path):
    grain = np.random.default_rng(0).normal(0, 12, (*PIXELS.shape[:2], 1)) + np.array([170, 90, 40])
    Image.fromarray((grain.clip(0, 255) * PIXELS.any(axis=2, keepdims=True)).astype(np.uint8)).save(path)


def document(path, paper="white"):
    page = Image.new("RGB", (400, 300))
    ImageDraw.Draw(page).rectangle((40, 30, 360, 270) if paper != "white" else (0, 0, 400, 300), paper)
    ImageDraw.Draw(page).text((60, 60), "Fundus report\n" * 8, "black", font_size=20)
    page.save(path)


UNUSABLE = {
    "empty.jpg": (lambda path: path.touch(), "damaged"),
    "text.png": (lambda path: path.write_text("no picture"), "damaged"),
    "cut.jpg": (truncated, "damaged"),
    "cut.png": (truncated, "damaged"),
    "cut.tif": (truncated, "damaged"),
    "cut.dcm": (lambda path: (write_dicom(path, PIXELS), path.write_bytes(path.read_bytes()[:-2000])), "damaged"),
    "absent.jpg": (lambda path: None, "absent"),
    "grey.jpg": (lambda path: RETINA.convert("L").save(path), "not in colour"),
    "grey as colour.jpg": (lambda path: RETINA.convert("L").convert("RGB").save(path), "not in colour"),
    "grey 16.png": (lambda path: Image.fromarray(PIXELS[..., 1].astype(np.uint16) * 257).save(path), "not in colour"),
    "grey.dcm": (lambda path: write_dicom(path, PIXELS[..., 1].copy()), "not in colour"),
    "12 bits in 16.png": (lambda path: sixteen_bit(path, 16), "too dark"),
    "film.dcm": (lambda path: write_dicom(path, np.stack([PIXELS] * 2)), "several"),
    "huge.dcm": (lambda path: write_dicom(path, PIXELS, Rows=11_000, Columns=11_000), "100 megapixels"),
    "sideways.png": (lambda path: RETINA.crop((0, 28, 288, 228)).rotate(90, expand=True).save(path), "on its side"),
    "blue.png": (lambda path: Image.fromarray(PIXELS[..., ::-1]).save(path), "colours"),
    "black.png": (lambda path: Image.new("RGB", (300, 300)).save(path), "no round field"),
    "dot.png": (lambda path: Image.new("RGB", (1, 1), "red").save(path), "no round field"),
    "page.png": (document, "no round field"),
    "slide.png": (lambda path: document(path, "orange"), "no round field"),
    "thumbnail.png": (lambda path: RETINA.reduce(5).save(path), "too small"),
    "grain.png": (grain_in_a_disc, "no vessels"),
    "clouded.jpg": (lambda path: draw_retina(0, "left", np.random.default_rng(0), clouded=True).save(path), "no vessels"),
}  # fmt: skip


@pytest.mark.parametrize("name", UNUSABLE)
def test_an_unusable_file_gets_a_reason(tmp_path, name):
    write, expected = UNUSABLE[name]
    write(tmp_path / name)
    assert expected in (reason(tmp_path / name) or "it was accepted")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [10_001, 30_000])
def test_over_100_megapixels_is_refused_before_decoding(tmp_path, monkeypatch, side):
    small = saved(RETINA, tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    (tmp_path / "a.png").write_bytes(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda self: pytest.fail("it was decoded"))
    with pytest.raises(UnusableError, match="100 megapixels"):
        read_picture(tmp_path / "a.png")


@pytest.mark.parametrize(("size", "across"), [((900, 500), 300), ((900, 700), 300), ((600, 500), 220)])
def test_the_field_is_found_though_cut_notched_labelled_or_squeezed(size, across):
    picture, (x, y) = Image.new("RGB", size, (6, 6, 6)), (size[0] // 2 + 20, size[1] // 2)
    pen = ImageDraw.Draw(picture)
    pen.ellipse((x - across, y - 300, x + across, y + 300), (150, 70, 30))
    pen.rectangle((x + 0.7 * across, y - 190, x + 0.95 * across, y - 140), (150, 70, 30))
    pen.text((2, 2), "OD 45", "white", font_size=24)
    field = find_field(picture)
    assert [*field.centre, *field.radii] == pytest.approx([x, y, across, 300], abs=3)


def test_normalisation_swaps_any_ground_for_one_and_amplifies_detail_with_no_ring():
    y, x = np.ogrid[-64:64, -64:64]
    inside = np.hypot(x, y) < 60
    for ground in ([120, 60, 30], [200, 130, 90]):
        pixels = (inside[..., None] * np.array(ground)).astype(np.uint8)
        pixels[64, 64] -= 10
        result = normalised(pixels, inside, 3, 4, (163, 156, 152))
        assert np.unique(result[inside & (np.hypot(x, y) > 12)], axis=0).tolist() == [[163, 156, 152]]
        # The dot is itself 1 / (2 pi sigma^2) of its neighbourhood.
        assert result[64, 64, 0] == round(163 - 40 * (1 - 1 / (2 * np.pi * 9)))


def test_the_cache_follows_a_files_contents_and_survives_damage(tmp_path, monkeypatch):
    pictures, path = Pictures(PREPARE, ArrayCache(tmp_path / "cache")), saved(RETINA, tmp_path / "a.tif")
    first = pictures.open(str(path)).pixels
    with monkeypatch.context() as patch:
        patch.setattr(Preparation, "__call__", lambda *_: pytest.fail("it was prepared again"))
        assert np.array_equal(pictures.open(str(path)).pixels, first)
    next((tmp_path / "cache").glob("*/*")).write_bytes(b"\x93NUMPY")
    assert np.array_equal(pictures.open(str(path)).pixels, first)
    saved(RETINA.transpose(Image.Transpose.FLIP_LEFT_RIGHT), path)
    assert difference(pictures.open(str(path)).pixels, first[:, ::-1]) < 2 < difference(first, first[:, ::-1])


def test_every_camera_is_cropped_inside_its_field_however_it_is_decoded():
    cameras = shared("data/fundus_cameras")
    files = [*(cameras / "originals").iterdir(), *(cameras / "constructed").iterdir()]
    prepared = {path.name: Preparation(299)(path) for path in files}
    radii = np.hypot(*np.ogrid[-63.5:64, -63.5:64]) * 1.1 / 64
    for path in files:
        picture = read_picture(path, 448)
        pixels, photographed = find_field(picture).crop(picture, 128, share=1.1)
        lit = pixels.max(axis=2) > 12
        assert lit[radii > 1.04].mean() < 0.02, path.name
        assert lit[photographed & (radii < 0.96)].mean() > 0.97, path.name
    assert difference(prepared["HRF_04_g.jpg"], Preparation(299)(cameras / "originals/HRF_04_g.jpg", reduce=False)) < 2
    assert np.array_equal(prepared["HRF_07_dr.dcm"], prepared["HRF_07_dr.jpg"])
    assert difference(prepared["Image_01L.tif"], prepared["Image_01L.jpg"]) < 3


def test_the_gate_rejects_ungradable_photographs():
    reasons = [reason(path) for path in shared("data/fundus_cameras/ungradable").iterdir()]
    assert len(reasons) == 8
    assert reasons.count(None) <= 2
