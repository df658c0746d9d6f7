"""Coded terms: DICOM's, SNOMED's and IBSI's where they have one, and our own for the rest."""

import hashlib
import re

from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from pellucid.core.classes import folded
from pellucid.core.variables import Variable

RESEARCH = "Research result, not for clinical use"
SCHEME = "99PELLUCID"
_LONGEST_TEXT = 64
# By a measurement's name: the quantity, and how it is derived.
# By a region's name, whether an anatomy gave it or --rois.
_ORGANS = {
    "lungs": codes.SCT.Lung,
    "liver": codes.SCT.Liver,
    "kidney": codes.SCT.Kidney,
    "heart": codes.SCT.Heart,
    "brain": codes.SCT.Brain,
}
_MEASUREMENTS = {
    "volume": (codes.SCT.Volume, None),
    "area": (codes.SCT.Area, None),
    "long_axis": (codes.SCT.LongAxis, None),
    "short_axis": (codes.SCT.ShortAxis, None),
    "mean_diameter": (codes.SCT.Diameter, None),  # OHIF finds a caliper only where it is its number's one child
    "sphericity": (Code("QCFX", "IBSI", "Sphericity"), None),
    "opacity_count": (codes.SCT.NumberOfLesions, None),
}
_IN_HOUNSFIELD = {
    "intensity_mean": (codes.DCM.AttenuationCoefficient, codes.SCT.Mean),
    "intensity_spread": (codes.DCM.AttenuationCoefficient, codes.SCT.StandardDeviation),
}
_WORDS = {
    "present": codes.SCT.Present,
    "absent": codes.SCT.Absent,
    "yes": codes.SCT.Yes,
    "no": codes.SCT.No,
    "not known": codes.SCT.Unknown,
    "benign": codes.SCT.Benign,
    "malignant": codes.SCT.Malignant,
    "ground glass": codes.DCM.GroundGlassOpacity,
}
_UCUM = {
    **{unit: unit for unit in ("mm", "mm2", "mm3", "cm", "cm2", "cm3", "m", "m2", "m3", "g", "kg", "mg", "%")},
    **{"ml": "mL", "\u03bcm": "um", "in": "[in_i]", "lb": "[lb_av]", "mmhg": "mm[Hg]", "kpa": "kPa"},
    **{"years": "a", "months": "mo", "weeks": "wk", "days": "d"},
    **{"hu": "[hnsf'U]", "hu per mm": "[hnsf'U]/mm", "per slice": "/{slice}"},
    **{"mm per 100 mm2": "10*-2/mm", "per 1000 mm2": "10*-3/mm2"},
}


def short(text: str) -> str:
    """At most 64 bytes, without DICOM's separator."""
    plain = " ".join(text.replace("\\", "/").split()).encode()
    return plain.decode() if len(plain) <= _LONGEST_TEXT else plain[: _LONGEST_TEXT - 3].decode(errors="ignore") + "..."


def term(meaning: str, name: str = "") -> Code:
    """A private code is made from `name` where there is one, so that it outlasts a change of wording."""
    private = hashlib.sha256((name or meaning).encode()).hexdigest()[:16].upper()
    return _WORDS.get(folded(meaning)) or Code(private, SCHEME, short(meaning))


def quantity(variable: Variable) -> tuple[Code, Code | None]:
    """With its derivation, if it has one."""
    if variable.source == "covariates" and folded(variable.name) == "age":
        return codes.DCM.SubjectAge, None
    known = _MEASUREMENTS | (_IN_HOUNSFIELD if variable.unit == "HU" else {})
    standard = known.get(variable.name.rpartition(".")[2]) if variable.source == "measurements" else None
    return standard or (term(variable.title, variable.name), None)


def unit_code(unit: str) -> Code:
    """UCUM writes what is only a remark, such as "length to width", in braces and without spaces."""
    if not unit:
        return codes.UCUM.NoUnits
    remark = re.sub(r"[^a-z0-9/]+", "_", folded(unit))
    return Code(_UCUM.get(folded(unit), f"{{{remark}}}"), "UCUM", short(unit))


def region_terms(variable_region: str) -> tuple[Code, Code]:
    """The category and the type of a region."""
    if organ := _ORGANS.get(folded(variable_region)):
        return codes.SCT.AnatomicalStructure, organ
    if variable_region == "lesion":
        return codes.SCT.MorphologicallyAbnormalStructure, codes.SCT.Lesion
    return codes.SCT.AnatomicalStructure, term(variable_region or "region")
