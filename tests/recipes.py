"""Small data and settings that several test modules share."""

import csv
from dataclasses import replace

import numpy as np

import pellucid
from pellucid.core.decision import DecisionRule
from pellucid.core.explanation import Choice, ConceptReading, Evidence, Explanation
from pellucid.core.variables import Kind, Variable
from pellucid.model.heads import LinearHead
from pellucid.synthetic.chests import save_scan

SMALL_NETWORK = {"backbone": "resnet18.a1_in1k", "masking": "given", "losses": {"mapping": 0}}
SPACING = (2.0, 0.7, 0.7)


def make_nodule(seed, large, radius=None):
    """A synthetic crop in Hounsfield units, and its mask."""
    random = np.random.default_rng(seed)
    z, y, x = np.mgrid[-3:4, -20:20, -22:22]
    radius = radius or (random.uniform(11, 15) if large else random.uniform(4, 7))
    distance = np.sqrt((x / 1.15) ** 2 + y**2 + (2.9 * z) ** 2) + 0.8 * np.sin(5 * np.arctan2(y, x) + seed)
    voxels = np.where(distance < radius, 40, -850) + random.normal(0, 30, distance.shape)
    return np.rint(voxels).astype(np.int16), distance < radius + 1.5


def write_sheet(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_nodules(folder, count=24, seed=0):
    rows = [["path", "mask", "label", "patient", "diameter", "site"]]
    for number in range(count):
        voxels, mask = make_nodule(1000 * seed + number, large=number % 2)
        save_scan(voxels, SPACING, folder / f"{number}.nii.gz")
        save_scan(mask.astype(np.uint8), SPACING, folder / f"{number}-mask.nii.gz")
        label = "malignant" if number % 2 else "benign"
        diameter = mask.any(axis=(0, 1)).sum() * SPACING[2]
        patient, site = f"{seed}-{number // 2}", "AB"[number // 2 % 2]
        rows.append([f"{number}.nii.gz", f"{number}-mask.nii.gz", label, patient, f"{diameter:.1f}", site])
    return write_sheet(folder / "labels.csv", rows)


def write_pairs(folder, count=40, seed=0):
    """Each nodule twice. Half of them grew by a quarter, and the later sizes are alike in both classes."""
    random = np.random.default_rng(seed)
    rows = [["path:first", "mask:first", "path:later", "mask:later", "label"]]
    for number in range(count):
        radius = np.exp(random.uniform(1.6, 2.7))
        rows.append([])
        for name, size in (("first", radius / (1.25 if number % 2 else 1)), ("later", radius)):
            voxels, mask = make_nodule(random.integers(10**6), None, size)
            rows[-1] += [f"{number}-{name}.nii.gz", f"{number}-{name}-mask.nii.gz"]
            save_scan(voxels, SPACING, folder / rows[-1][-2])
            save_scan(mask.astype(np.uint8), SPACING, folder / rows[-1][-1])
        rows[-1].append("growing" if number % 2 else "stable")
    return write_sheet(folder / "labels.csv", rows)


def random_explanation(seed, classes):
    random = np.random.default_rng(seed)
    evidence = []
    for number in range(4):
        value, weights = random.random(), random.normal(0, 2, classes)
        choices = tuple(Choice(mark, float(mark), tuple((mark * weights).tolist())) for mark in (False, True))
        variable = Variable(f"c{number}", "concepts", Kind.YES_NO, rated=True, reliability=0.8)
        reading = ConceptReading(value >= 0.5, value, choices)
        evidence.append(Evidence(variable, value, tuple((value * weights).tolist()), concept=reading))
    priors = tuple(np.log(random.dirichlet(np.ones(classes))).tolist()) if classes > 2 else ()
    rule = DecisionRule(tuple(f"class {at}" for at in range(classes)), random.normal() * (classes == 2), 0.25, priors)
    return Explanation("case", rule, tuple(random.normal(0, 1, classes).tolist()), tuple(evidence))


def with_columns(sheet, name, **columns):
    """A copy of the sheet beside it. Each column is a function of the row's number and cells."""
    rows = read_rows(sheet)
    for number, row in enumerate(rows):
        row |= {column.replace("concept_", "concept:"): make(number, row) for column, make in columns.items()}
    return write_sheet(sheet.with_name(name), [list(rows[0]), *(row.values() for row in rows)])


def model_of(data, *names):
    """A model of measurements whose head reads just these, with the sign that suits a size."""
    model = pellucid.train(data, evidence="measurements")
    columns = np.array([model.classifier.explainer.columns[name].start for name in names])
    count = len(names)
    head = LinearHead(
        columns,
        np.zeros(count, bool),
        np.zeros(count),
        np.ones(count),
        np.tile([0, 0.1], (count, 1)),
        np.array([0, -1.0]),
    )
    return replace(model, classifier=replace(model.classifier, head=head))
