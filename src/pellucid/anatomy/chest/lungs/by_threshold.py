"""The lungs by thresholding and morphology, as the contour models of format 1 know them."""

import cv2
import numpy as np

from pellucid.core.images import Intensity, Volume

_AIR_BELOW_HU = -400
_BONE_ABOVE_HU = 200
_GRID_MM = 2.0
_WALL_RADIUS_MM = 60
_SHALLOWEST_DISEASE_MM = 4
_NARROWEST_CHEST_MM = 160
_LEAST_LUNG_SECTION_MM2 = 3000
_LEAST_PIECE_MM2 = 100
_VESSEL_RADIUS_MM = 6
# The pleura blurs into the lung, and would pass for a rim of ground glass.
_RIM_MM = 2


def find_lungs(volume: Volume) -> np.ndarray | None:
    """The lungs with their vessels and disease, or None where the scan is not a whole chest."""
    if volume.intensity is not Intensity.HOUNSFIELD or volume.spacing is None:
        return None
    extent = np.array(volume.voxels.shape[1:]) * volume.spacing[1:]
    if extent.min() < _NARROWEST_CHEST_MM or extent.max() > 1000:
        return None
    # Drawing a polygon is not symmetric, so every turned or flipped copy is worked on in the same pose.
    turns, flipped = _pose(volume.voxels)
    voxels = _posed(volume.voxels, turns, flipped)
    rows, columns = np.rint((extent[::-1] if turns % 2 else extent) / _GRID_MM).astype(int)
    small = [cv2.resize(pixels.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA) for pixels in voxels]
    bodies = np.stack([_body(pixels) for pixels in small])
    aerated = _largest_parts(np.stack([pixels < _AIR_BELOW_HU for pixels in small]) & bodies)
    if aerated.sum(axis=(1, 2)).max() * _GRID_MM**2 < _LEAST_LUNG_SECTION_MM2:
        return None
    lungs = np.zeros(volume.voxels.shape, bool)
    for target, air, body, pixels in zip(_posed(lungs, turns, flipped), aerated, bodies, small, strict=True):
        section = cv2.erode(_with_disease(air, body, pixels > _BONE_ABOVE_HU), _disc(_RIM_MM)) * np.uint8(255)
        target[:] = cv2.resize(section, target.shape[::-1], interpolation=cv2.INTER_LINEAR) > 127
    return lungs if lungs.any() else None


def _posed(stack: np.ndarray, turns: int, flipped: bool) -> np.ndarray:
    return np.rot90(stack[:, ::-1] if flipped else stack, turns, (1, 2))


def _pose(voxels: np.ndarray) -> tuple[int, bool]:
    shadow = voxels.sum(axis=0, dtype=np.float64)[None]
    poses = [(turns, flipped) for turns in range(4) for flipped in (False, True)]
    return min(poses, key=lambda pose: (_posed(shadow, *pose).shape, _posed(shadow, *pose).tobytes()))


def _disc(radius_mm: float) -> np.ndarray:
    reach = round(radius_mm / _GRID_MM)
    return (np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1]) <= reach + 0.3).astype(np.uint8)


def _outlines(binary: np.ndarray) -> list[np.ndarray]:
    return list(cv2.findContours(binary.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])


def _filled(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.drawContours(np.zeros(shape, np.uint8), [outline], -1, (1,), cv2.FILLED)


def _body(pixels: np.ndarray) -> np.ndarray:
    """The largest solid outline. Opening first parts the patient from the thin shell of the couch."""
    solid = cv2.morphologyEx((pixels >= _AIR_BELOW_HU).view(np.uint8), cv2.MORPH_OPEN, _disc(2))
    outlines = _outlines(solid)
    return _filled(max(outlines, key=cv2.contourArea), pixels.shape) > 0 if outlines else solid > 0


def _largest_parts(air: np.ndarray) -> np.ndarray:
    """Drops gas in the bowel and the folds of the skin."""
    from scipy.ndimage import label

    parts, _ = label(air)
    sizes = np.bincount(parts.ravel(), minlength=2)
    sizes[0] = 0
    return (sizes > 0.15 * sizes.max())[parts]


def _with_disease(air: np.ndarray, body: np.ndarray, bone: np.ndarray) -> np.ndarray:
    """Each lung with its vessels, and with the dents in it that open towards the chest wall."""
    depth = cv2.distanceTransform(np.pad(body, 1).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    section = np.zeros(air.shape, np.uint8)
    for outline in _outlines(air):
        if cv2.contourArea(outline) * _GRID_MM**2 < _LEAST_PIECE_MM2:
            continue
        lung: np.ndarray = cv2.morphologyEx(_filled(outline, air.shape), cv2.MORPH_CLOSE, _disc(_VESSEL_RADIUS_MM))
        hull = _filled(cv2.convexHull(outline), air.shape)
        lid = hull > cv2.erode(hull, _disc(_GRID_MM))
        count, dents = cv2.connectedComponents(cv2.morphologyEx(hull & ~lung, cv2.MORPH_OPEN, _disc(_GRID_MM)))
        section |= lung
        for dent in (dents == number for number in range(1, count)):
            # The heart and the diaphragm dent a lung from within; the mediastinum holds the body's core.
            mouth = depth[dent & lid]
            faces_wall = not len(mouth) or mouth.mean() < depth[dent].mean()
            if faces_wall and depth[dent].max() < 0.75 * depth.max():
                patch = cv2.dilate(dent.view(np.uint8), _disc(_GRID_MM)) & hull
                section |= _domed(patch, dent & lid) & ~bone
    return section


def _domed(patch: np.ndarray, mouth: np.ndarray) -> np.ndarray:
    """The hull closes a dent with a straight line, where the chest wall curves outwards."""
    if not mouth.any():
        return patch
    centre, sides, angle = cv2.minAreaRect(np.argwhere(mouth)[:, ::-1].astype(np.float32))
    length = max(sides) + 2
    if np.count_nonzero(patch) / length * _GRID_MM < _SHALLOWEST_DISEASE_MM:
        return patch
    bulge = min(length**2 * _GRID_MM / (8 * _WALL_RADIUS_MM), length / 6) + 1
    axes = (length, 2 * bulge) if sides[0] > sides[1] else (2 * bulge, length)
    return cv2.ellipse(patch, (centre, axes, angle), (1,), cv2.FILLED)
