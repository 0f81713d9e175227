"""Pictures of every depth and kind show their content, to a model and in a gallery."""

import io
import sys

import numpy as np
import pytest
from PIL import Image

import pytreerae as rae
from pytreerae.formats.pictures import open_pictures

RAMP = np.tile(np.arange(256), (16, 1))
SQUARE = np.zeros((32, 32), bool)
SQUARE[8:24, 8:24] = True


@pytest.fixture
def shown(tmp_path):
    """Saves a picture, and gives its grey values as they are read back."""

    def save_and_read(image, name, **options):
        image.save(tmp_path / name, **options)
        with open_pictures(tmp_path) as pictures:
            read = pictures.image(0)
            thumbnail = Image.open(io.BytesIO(pictures.thumbnail(0)))
        assert read.mode == "RGB"
        assert np.abs(np.asarray(thumbnail, int) - np.asarray(read, int)).mean() < 2
        return np.asarray(read.convert("L"), int)

    return save_and_read


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("8-bit.png", RAMP.astype(np.uint8)),
        ("16-bit.png", (RAMP * 257).astype(np.uint16)),
        ("big-endian.tif", (RAMP * 257).astype(">u2")),
        ("12-bit.tif", (RAMP * 16).astype(np.uint16)),
        ("narrow-band.png", (RAMP + 30_000).astype(np.uint16)),
        ("signed.tif", (RAMP * 8 - 1000).astype(np.int32)),
        ("32-bit.tif", (RAMP << 22).astype(np.int32)),
        ("unit.tif", (RAMP / 255).astype(np.float32)),
        ("overshoot.tif", (RAMP / 250).astype(np.float32)),
        ("around-zero.tif", (RAMP / 128 - 1).astype(np.float32)),
        ("tiny.tif", (RAMP * 1e-9).astype(np.float32)),
    ],
)
def test_a_ramp_goes_from_black_to_white_at_any_depth(shown, name, values):
    np.testing.assert_array_equal(shown(Image.fromarray(values), name), RAMP)


@pytest.mark.parametrize("grey", [RAMP // 2 + 40, np.full((8, 8), 100)], ids=["dull", "plain"])
@pytest.mark.parametrize(
    ("factor", "kind"), [(257, np.uint16), (1, np.int32), (1 / 255, np.float32), (1, np.float32)]
)
def test_a_deep_copy_of_a_picture_keeps_its_brightness(shown, grey, factor, kind):
    np.testing.assert_array_equal(shown(Image.fromarray(kind(grey * factor)), "a.tif"), grey)


def test_missing_and_infinite_values_do_not_blank_the_rest(shown):
    values = np.float32(RAMP / 255)
    values[0, 1:4] = np.nan, np.inf, -np.inf
    grey = shown(Image.fromarray(values), "a.tif")
    assert list(grey[0, 1:4]) == [0, 255, 0]
    np.testing.assert_array_equal(grey[1:], RAMP[1:])
    assert not shown(Image.fromarray(values * np.nan), "a.tif").any()


@pytest.mark.parametrize("ink", [0, 255])
@pytest.mark.parametrize(("mode", "name"), [("RGBA", "a.png"), ("LA", "a.png"), ("RGBA", "a.tif")])
def test_black_or_white_art_stands_out_from_a_clear_ground(shown, ink, mode, name):
    image = Image.new("L", SQUARE.shape, ink)
    image.putalpha(Image.fromarray(SQUARE))
    grey = shown(image.convert(mode), name)
    np.testing.assert_array_equal(grey, np.where(SQUARE, ink, 255 - ink))


@pytest.mark.parametrize("name", ["a.gif", "a.png"])
def test_a_palettes_clear_colour_is_ground(shown, name):
    image = Image.fromarray(np.uint8(SQUARE))
    image.putpalette([0, 0, 0, 9, 9, 9])
    np.testing.assert_array_equal(shown(image, name, transparency=0), np.where(SQUARE, 9, 255))


def test_a_deep_pictures_clear_value_is_ground(shown):
    grey = shown(Image.fromarray(np.uint16(SQUARE * 9 * 257)), "a.png", transparency=0)
    np.testing.assert_array_equal(grey, np.where(SQUARE, 9, 255))


@pytest.mark.parametrize("name", ["IMG_1.HEIC", "exported.jpg"])
def test_a_phones_picture_is_read(tmp_path, name):
    pillow_heif = pytest.importorskip("pillow_heif")
    pillow_heif.from_pillow(Image.new("RGB", (64, 48), (200, 30, 30))).save(tmp_path / name)
    with open_pictures(tmp_path) as pictures:
        for image in (pictures.image(0), Image.open(io.BytesIO(pictures.thumbnail(0)))):
            assert image.size == (64, 48)
            np.testing.assert_allclose(image.getpixel((9, 9)), (200, 30, 30), atol=5)


def test_heic_without_its_library_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    Image.new("RGB", (4, 4)).save(tmp_path / "a.png")
    (tmp_path / "b.heic").touch()
    with open_pictures(tmp_path) as pictures:
        assert pictures.image(0).size == (4, 4)
        with pytest.raises(rae.Error, match=r"pillow-heif is not installed.*\[images\]"):
            pictures.image(1)
