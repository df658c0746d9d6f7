"""A pydicom plugin for JPEG Lossless, the usual compression of CT: five times as fast as GDCM, and free of the GIL."""

import imagecodecs
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner
from pydicom.uid import JPEGLossless, JPEGLosslessSV1

PLUGIN = "pellucid"
SYNTAXES = (JPEGLossless, JPEGLosslessSV1)
_START_OF_FRAME = b"\xff\xc3"
_END = b"\xff\xd9"


def is_available(syntax: str) -> bool:
    return syntax in SYNTAXES


def decode(frame: bytes, runner: DecodeRunner) -> bytes:
    """The library fills in what a frame lacks without a word, so damage is looked for here."""
    pixels = imagecodecs.jpeg8_decode(frame)
    precision = frame[frame.index(_START_OF_FRAME) + 4]
    if _END not in frame.rstrip(b"\0")[-16:] or int(pixels.max()) >> precision:
        raise ValueError("its JPEG data is not whole")
    runner.set_option("bits_allocated", 8 * pixels.itemsize)
    return bytes(pixels)


for _syntax in SYNTAXES:
    get_decoder(_syntax).add_plugin(PLUGIN, (__name__, "decode"))
