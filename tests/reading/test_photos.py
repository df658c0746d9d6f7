import cv2
import numpy as np
import pytest
from PIL import Image

from pellucid.core.cases import ImageFile
from pellucid.core.errors import InputError
from pellucid.core.images import Photo
from pellucid.reading.images import read_photo
from pellucid.reading.masks import read_regions
from pellucid.synthetic.lesions import make_lesion

LESION = make_lesion(2)
PIXELS, REGION = LESION.pixels[:150], LESION.mask[:150]


def read(path):
    return read_photo(ImageFile(path)).pixels


@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_orientation_is_applied(tmp_path, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(PIXELS, turns)).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(read(tmp_path / "a.png"), PIXELS)


@pytest.mark.parametrize(
    ("name", "mode"), [("a.png", "RGBA"), ("a.tif", "CMYK"), ("a.bmp", "RGB"), ("a.webp", "RGB"), ("a.TIFF", "RGB")]
)
def test_formats_and_modes(tmp_path, name, mode):
    Image.fromarray(PIXELS).convert(mode).save(tmp_path / name, lossless=True)
    assert np.array_equal(read(tmp_path / name), PIXELS)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_sixteen_bits(tmp_path, name):
    cv2.imwrite(str(tmp_path / name), PIXELS[..., ::-1].astype(np.uint16) * 257)
    assert np.array_equal(read(tmp_path / name), PIXELS)


def test_palette(tmp_path):
    Image.fromarray(PIXELS).quantize().save(tmp_path / "a.png")
    assert np.abs(read(tmp_path / "a.png").astype(int) - PIXELS).mean() < 3


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("side", [10_500, 14_000])
def test_past_a_hundred_megapixels_is_refused(tmp_path, side):
    Image.new("1", (side, side)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="100 megapixels"):
        read(tmp_path / "a.png")


def paletted(region):
    image = Image.fromarray(region.astype(np.uint8))
    image.putpalette([0, 0, 0, 128, 0, 0])
    return image


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("ones.png", Image.fromarray(REGION.astype(np.uint8))),
        ("bit.png", Image.fromarray(REGION)),
        ("rgb.bmp", Image.fromarray(REGION).convert("RGB")),
        ("palette.png", paletted(REGION)),
        ("lossy.jpg", Image.fromarray(REGION).convert("L")),
        ("float.tif", Image.fromarray((REGION * 0.99998).astype(np.float32))),
        ("layer.png", Image.fromarray(np.dstack([0 * PIXELS, REGION * np.uint8(255)]))),
    ],
)
def test_masks_give_the_same_region(tmp_path, name, image):
    image.save(tmp_path / name)
    assert np.array_equal(read_regions(tmp_path / name, Photo(PIXELS)).union, REGION)


def test_a_mask_of_another_size_is_refused(tmp_path):
    Image.fromarray(REGION.T).save(tmp_path / "m.png")
    with pytest.raises(InputError, match="upright image's size"):
        read_regions(tmp_path / "m.png", Photo(PIXELS))
