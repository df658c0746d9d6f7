"""One pixel of an outline, and the reader that ships for nodules."""

import numpy as np
import pytest
from scipy.ndimage import binary_dilation, binary_erosion, generate_binary_structure

import pellucid
from pellucid.synthetic.chests import save_scan
from tests.recipes import SPACING, write_sheet

CROSS = generate_binary_structure(2, 1)[None]


@pytest.fixture(scope="module")
def discs(tmp_path_factory):
    """Scans with no edge to be seen, so that size can come from the outline alone."""
    folder, rows = tmp_path_factory.mktemp("discs"), [["path", "mask", "label"]]
    for number, radius in enumerate(np.linspace(7, 13, 30)):
        inside = np.stack([np.hypot(*np.mgrid[-20:20, -20:20]) < radius] * 3)
        save_scan(np.random.default_rng(number).normal(500, 20, inside.shape), SPACING, folder / f"{number}.nii")
        for name, mask in (
            ("", inside),
            ("in", binary_erosion(inside, CROSS)),
            ("out", binary_dilation(inside, CROSS)),
        ):
            save_scan(mask.astype(np.uint8), SPACING, folder / f"{number}-mask{name}.nii")
        rows.append([f"{number}.nii", f"{number}-mask.nii", "malignant" if radius > 10 else "benign"])
    return pellucid.read_data(write_sheet(folder / "labels.csv", rows))


def test_a_case_is_sent_for_review_just_where_a_pixel_would_change_it(discs):
    model = pellucid.train(discs, evidence="measurements")
    drawn = model.predict(discs)
    changed = np.zeros(len(discs), bool)
    for name in ("in", "out"):
        moved = [case.changed(mask=case.mask.with_name(f"{case.mask.stem}{name}.nii")) for case in discs.cases]
        changed |= [one.prediction != other.prediction for one, other in zip(drawn, model.predict(moved), strict=True)]
    assert 2 <= changed.sum() <= 12
    assert [bool(said.unsteady) for said in drawn] == changed.tolist()
    said = drawn[changed.argmax()]
    assert "one pixel further out, the decision would be malignant" in " ".join(said.review_reasons)
    audit = pellucid.audit(model, discs)
    assert audit["border"].figures["decisions changed"] == pytest.approx(changed.mean())
    assert (audit["border"].figures["changed and unflagged"], audit["border"].concern) == (0, True)
    assert audit["border_agreement"].figures.keys() == {item.name for item in said.evidence}


def test_nodules_with_a_visible_edge_do_not_hang_on_it(nodule_model, nodules):
    audit = pellucid.audit(nodule_model, nodules)
    assert (audit["border"].figures["decisions changed"], audit["border"].concern) == (0, False)


def test_the_shipped_reader_gives_radiologists_grades_from_diagnoses_alone(nodules, tmp_path):
    pellucid.train(nodules, tmp_path / "model", concepts_from="lung-nodules")
    report = pellucid.load(tmp_path / "model").explain(nodules, "1")
    concepts = {item.name: item for item in report.evidence if item.concept}
    assert set(concepts) == {"spiculation", "lobulation", "margin sharpness", "solidity", "roundness", "calcification"}
    assert concepts["solidity"].value > 4
    assert concepts["calcification"].concept.mark is False
    assert all(item.place.caption for item in concepts.values())


def test_the_shipped_reader_knows_the_nodules_that_it_was_trained_on(real_data):
    cohort = pellucid.read_data(real_data("lung-nodules") / "labels.csv").take(range(60))
    with pytest.raises(pellucid.PellucidError, match="trained on 60 of these 60"):
        pellucid.crossval(cohort, concepts_from="lung-nodules")
