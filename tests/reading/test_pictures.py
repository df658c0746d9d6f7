"""TIFF's varieties, deep PNGs, and photographs as phones and archives store them."""

import base64
import io

import cv2
import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image, ImageOps

from pellucid.core.cases import Case, ImageFile
from pellucid.core.errors import InputError
from pellucid.core.images import Photo
from pellucid.reading.dicom.choice import holds_series
from pellucid.reading.images import read_image, read_photo
from tests.reading.dicom_files import ORIGIN, VOXELS, make_slice, save
from tests.reading.test_photos import PIXELS
from tests.reading.test_scans import GREY, read

DEEP = (VOXELS + 1000).astype(np.uint16)
# Synthetic skin, 48 wide and 32 high with a brown top left corner, stored on its side. pi-heif cannot write HEIC.
HEIC = base64.b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAchtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAAAAAAAAAAADRpbG9jAAAA"
    "AERAAAIAAQAAAAAB7AABAAAAAAAAAJYAAgAAAAACggABAAAAAAAAACQAAAA4aWluZgAAAAAAAgAAABVpbmZlAgAAAAABAABodmMxAAAAABVpbmZl"
    "AgAAAQACAABFeGlmAAAAAA5waXRtAAAAAAABAAABB2lwcnAAAADmaXBjbwAAAHZodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEAGEABDAH/"
    "/wNwAAADAJAAAAMAAAMAHroCQGEAAQAqQgEBA3AAAAMAkAAAAwAAAwAeoCCBBZbq5Ka5uAhoMCAAAAMDIAAAAwAhYgABAAZEAcFzwIkAAAATY29s"
    "cm5jbHgAAQANAAaAAAAAFGlzcGUAAAAAAAAAQAAAAEAAAAAoY2xhcAAAACAAAAABAAAAMAAAAAH////gAAAAAv////AAAAACAAAAEHBpeGkAAAAA"
    "AwgICAAAAAlpcm90AwAAABlpcG1hAAAAAAAAAAEAAQaBAgMFhIYAAAAaaXJlZgAAAAAAAAAOY2RzYwACAAEAAQAAAMJtZGF0AAAAkigBrwT4cWTT"
    "l/+bD///6cN7L7SaQ7lBobGD/ZybUlc/5xRKwZn0xUeHzfb6V2wZwZIQ99nIgoIqKBHRiEnzOItabr94XXx/AfCrrSHQHcVZAllZ18/eEHPyZ74P"
    "wCuK+VF9gvKch3wB3E1n9wLGY0+sL5zSbdt6VhTCaoQO+WU0qP9f0SXoB/9/wJWbuKyx3UnwAAAABkV4aWYAAE1NACoAAAAIAAEBEgADAAAAAQAG"
    "AAAAAAAA"
)


@pytest.mark.parametrize("dtype", [">i2", ">u2", ">f4"])
@pytest.mark.parametrize(
    "options", [{"compression": "zlib"}, {"imagej": True}, {"imagej": True, "truncate": True}, {"bigtiff": True}]
)
def test_big_endian_and_imagej_stacks(tmp_path, dtype, options):
    tifffile.imwrite(tmp_path / "a.tif", DEEP.astype(dtype), byteorder=">", metadata={"axes": "ZYX"}, **options)
    assert np.array_equal(read(tmp_path / "a.tif").voxels, DEEP)


def test_pages_that_were_appended_one_by_one(tmp_path):
    for page in DEEP:
        tifffile.imwrite(tmp_path / "a.tif", page, append=True)
    assert np.array_equal(read(tmp_path / "a.tif").voxels, DEEP)


@pytest.mark.parametrize("axes", ["ZCYX", "TZYX"])
def test_a_stack_with_channels_or_times_is_refused(tmp_path, axes):
    tifffile.imwrite(tmp_path / "a.tif", DEEP.reshape(4, 2, 32, 40), imagej=True, metadata={"axes": axes})
    with pytest.raises(InputError, match=f"channels or times .{axes}"):
        read(tmp_path / "a.tif")


@pytest.mark.parametrize("options", [{}, {"imagej": True}, {"imagej": True, "truncate": True}, {"compression": "zlib"}])
def test_a_cut_off_stack_is_refused(tmp_path, options):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, DEEP, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    with pytest.raises(InputError, match="cut off"):
        read(path)


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
@pytest.mark.parametrize("stack", [GREY, DEEP])
def test_white_is_zero(tmp_path, stack, compression):
    first, *rest = (Image.fromarray(~page) for page in stack)
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest, compression=compression)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as file:
        for page in file.pages:
            page.tags["PhotometricInterpretation"].overwrite(0)
    assert np.array_equal(read(tmp_path / "a.tif").voxels, stack)


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_grey_tiff_is_turned_upright(tmp_path, orientation, compression):
    stored = Image.fromarray(DEEP[0])
    stored.save(tmp_path / "a.tif", tiffinfo={274: orientation}, compression=compression)
    stored.getexif()[274] = orientation
    assert np.array_equal(read(tmp_path / "a.tif").voxels[0], ImageOps.exif_transpose(stored))


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_twelve_bits_in_forty_eight(tmp_path, name):
    cv2.imwrite(str(tmp_path / name), PIXELS[..., ::-1].astype(np.uint16) * 16 + 7)
    assert np.array_equal(read_image(ImageFile(tmp_path / name)).pixels, PIXELS)
    cv2.imwrite(str(tmp_path / name), np.dstack([DEEP[0]] * 3))
    assert np.array_equal(read_image(ImageFile(tmp_path / name)).voxels, DEEP[:1])


@pytest.mark.parametrize("name", ["IMG_0001.HEIC", "renamed.jpg"])
def test_heic_is_read_upright(tmp_path, name):
    (tmp_path / name).write_bytes(HEIC)
    expected = np.full((32, 48, 3), (215, 175, 160))
    expected[:16, :16] = (95, 60, 45)
    assert np.abs(read_photo(ImageFile(tmp_path / name)).pixels - expected).mean() < 3


def test_jfif_is_jpeg(tmp_path):
    for name in ("a.jpg", "a.jfif"):
        Image.fromarray(PIXELS).save(tmp_path / name, "JPEG")
    assert np.array_equal(*(read_photo(ImageFile(path)).pixels for path in tmp_path.iterdir()))


@pytest.mark.parametrize("compressed", [False, True])
def test_a_dicom_photograph(tmp_path, compressed):
    file = make_slice(VOXELS[0], ORIGIN, SOPClassUID=pydicom.uid.VLPhotographicImageStorage, Modality="XC")
    file.set_pixel_data(np.ascontiguousarray(PIXELS), "RGB", 8)
    expected = PIXELS
    if compressed:  # as ISIC 2020 has them
        Image.fromarray(PIXELS).save(jpeg := io.BytesIO(), "JPEG", subsampling=1)
        file.PixelData, file.PhotometricInterpretation = pydicom.encaps.encapsulate([jpeg.getvalue()]), "YBR_FULL_422"
        file.file_meta.TransferSyntaxUID, expected = pydicom.uid.JPEGBaseline8Bit, np.asarray(Image.open(jpeg))
    save([file, file], tmp_path)
    for reader in (read_image, read_photo):
        photo = reader(Case.of_file("case", tmp_path / "0.dcm"))
        assert isinstance(photo, Photo)
        assert np.abs(photo.pixels.astype(int) - expected).max() <= 2 * compressed
        assert len(photo.patient_key) == 64
    assert not holds_series(tmp_path)
    with pytest.raises(InputError, match="colour picture"):
        read(tmp_path / "0.dcm")
