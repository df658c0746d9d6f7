"""DICOM series: finding their frames, ordering them in space, and decoding them."""

import sys
import warnings

# pydicom loads GDCM, which imports Python 2's module `dl`, and crashes on any folder of that name in the path.
sys.modules.setdefault("dl", None)  # type: ignore[arg-type]
try:
    import pydicom  # noqa: F401
finally:
    if sys.modules["dl"] is None:
        del sys.modules["dl"]

# Quirks that change nothing that we read. The first two would also print the tag, which may name the patient.
for _quirk in (
    "Invalid value for VR",
    r"The (value|PN component) length \(",
    "Expected (explicit|implicit) VR, but found",
    "The pixel data is .* excess padding",
    r"The \(0028,0004\) 'Photometric Interpretation' value is",
    "Unknown encoding",
):
    warnings.filterwarnings("ignore", _quirk, UserWarning, "pydicom")
