"""What surrounds synthetic lungs: fat, muscle, bone, the couch and the organs under the diaphragm."""

import cv2
import numpy as np

from training.lungs.canvas import PIXEL_MM, SIDE, Random, X, Y, blank, blur, clouds, distance_to, oval, reach


def draw_trunk(
    random: Random, cage: np.ndarray, width: float, depth: float, height: float
) -> tuple[np.ndarray, np.ndarray]:
    """Hounsfield units, and the body's region."""
    uniform = random.uniform
    away = distance_to(cage)
    shoulders = float(np.interp(height, [0.5, 0.8, 1], [0, 35, 110]))
    fat = uniform(3, 40)
    bulk = reach(0, uniform(0, 14), width + 16 + shoulders, depth + 18 + shoulders * 0.35, power=uniform(2.2, 3.2))
    muscle = (bulk + 0.04 * clouds(random, 9) < 1) | (away < uniform(7, 14))
    body = distance_to(muscle) < fat * (1 + 0.25 * clouds(random, 5)).clip(0.3)
    if random.random() < 0.3:
        size = uniform(25, 55)
        for side in (-1, 1):
            body |= oval(side * width * uniform(0.6, 0.9), -depth * 0.85 - fat * 0.5, size * 1.3, size)
    body = blur(body, 2.5) > 0.5
    hounsfield = blank(-1000)
    _add_couch(random, hounsfield, float(Y[body].max()))
    if random.random() < 0.25:
        for side in (-1, 1):
            arm = oval(side * (float(X[body].max()) + uniform(20, 50)), uniform(-30, 50), 40, uniform(35, 55))
            hounsfield[arm] = 20
            body = body | arm
    hounsfield[body] = uniform(-125, -80)
    planes = np.abs(np.sin(away / uniform(4, 9) + 1.2 * clouds(random, 9))) < uniform(0.1, 0.6)
    hounsfield[muscle & (~planes | (away < 5))] = uniform(15, 60)
    pockets = (clouds(random, uniform(10, 36)) > uniform(0.2, 1.8)) & (away > uniform(4, 14))
    hounsfield[muscle & pockets] = uniform(-130, -70)
    hounsfield[body & (distance_to(~body) < 2.5)] = uniform(-60, 20)
    return hounsfield, body


def _add_couch(random: Random, hounsfield: np.ndarray, back: float) -> None:
    curve = Y + random.uniform(0, 0.0016) * X**2 - back
    level = random.uniform(-2, 14)
    for _ in range(random.integers(0, 5)):
        thickness = random.uniform(1.5, 5)
        gap = random.uniform(6, 35)
        hounsfield[(curve > level) & (curve < level + gap)] = random.uniform(-1000, -880)
        hounsfield[np.abs(curve - level) < thickness / 2] = random.uniform(-500, 400)
        level += gap
    if random.random() < 0.4:  # clothes and blankets
        hounsfield[(np.abs(clouds(random, 12)) < 0.05) & (clouds(random, 4) > 0.3)] = random.uniform(-850, -500)


def add_bones(
    random: Random, hounsfield: np.ndarray, cage: np.ndarray, spine: float, depth: float, height: float
) -> None:
    uniform = random.uniform
    away = distance_to(cage)
    angle = np.arctan2(np.abs(X), Y)
    ribs = np.sin(angle * uniform(7, 15) + uniform(0, 6.3) + np.sign(X) * uniform(-0.7, 0.7)) > uniform(-0.4, 0.5)
    gap = uniform(0.5, 3)
    bone = ribs & (away > gap) & (away < gap + uniform(5, 10)) & (angle < uniform(2.1, 2.8))
    size = uniform(15, 20) - 3 * height
    bone |= oval(0, spine, size * 1.1, size) | oval(0, spine + 26, 15, 15) | oval(0, spine + 44, 4, uniform(5, 18))
    bone |= oval(0, spine + 33, uniform(12, 36), 5) & ((away > 2) | (np.abs(X) < 16))
    if height > 0.2:
        front = float(Y[:, SIDE // 2][cage[:, SIDE // 2]].min())
        bone |= oval(0, front - 7, uniform(10, 17) + 14 * (height > 0.75), uniform(4, 8))
    if height > 0.45:
        blade = np.abs(away - uniform(18, 32) - 3 * clouds(random, 8)) < uniform(1.5, 4)
        bone |= blade & (np.abs(angle - uniform(0.8, 1.1)) < uniform(0.15, 0.4))
    if height > 0.85:
        for side in (-1, 1):
            bone |= oval(side * uniform(30, 60), -depth - 14, uniform(10, 40), 7, side * uniform(0.2, 0.8)) & ~cage
    bone = (blur(bone, 0.9) > 0.5) & (hounsfield > -500)
    hounsfield[bone] = uniform(200, 900)
    marrow = cv2.erode(bone.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    hounsfield[marrow] = (uniform(70, 350) + 40 * clouds(random, 70))[marrow]
    hounsfield[oval(0, spine + 25, 8, 7.5)] = 20


def add_organs(
    random: Random, hounsfield: np.ndarray, below: np.ndarray, width: float, depth: float, bowel: bool
) -> np.ndarray:
    """Paints fat between the organs of the abdomen, and gives the share of gas in the stomach and bowel."""
    uniform = random.uniform
    fat = below & (clouds(random, uniform(10, 26)) + np.clip(X / 50, -2.5, 0.3) > uniform(-0.8, 1.2))
    hounsfield[fat] = (uniform(-125, -60) + 90 * (clouds(random, 90) > 1.6))[fat]
    gas = blank() > 0
    if not bowel:
        return blank()
    if random.random() < 0.7:
        x = width * uniform(0.1, 0.6)
        y = -depth * uniform(0.1, 0.65)
        size = uniform(10, 46)
        stomach = reach(x, y, size * uniform(1, 1.5), size, uniform(-0.7, 0.7)) + 0.08 * clouds(random, 25) < 1
        hounsfield[stomach & below] = uniform(-20, 30)
        gas |= stomach & ((y + size * uniform(-0.6, 1.3) > Y) | (clouds(random, 90) > uniform(1, 4)))
    gas = gas.astype(np.float32)
    for _ in range(random.integers(0, 8)):
        # The colon runs just inside the wall, across the front and down the left side.
        turn = uniform(-0.9, 2.1)
        out = uniform(0.3, 1) ** 0.4 * 0.85
        size = uniform(4, 25)
        x = width * out * np.sin(turn)
        y = -depth * out * np.cos(turn)
        away = reach(x, y, size * uniform(1, 1.7), size, uniform(0, 3)) + uniform(0.03, 0.22) * clouds(random, 36)
        hounsfield[(away < 1.15) & below] = uniform(-20, 40)
        folds = np.abs(clouds(random, uniform(14, 70))) < uniform(-0.08, 0.25)
        stool = np.clip(uniform(0.4, 2.2) + 0.4 * clouds(random, 100), 0, 1)
        gas = np.where(away < 1.12, (away < 1) * stool * (1 - uniform(0.4, 1) * folds), gas)
    return blur(gas * (distance_to(~below) > uniform(0.5, 3) * PIXEL_MM), uniform(0.5, 1.5))
