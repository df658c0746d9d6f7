"""`findings`, on synthetic cases."""

import numpy as np
import pytest
from PIL import Image

import pellucid
from pellucid.synthetic.cells import make_cell
from tests.processes import run_python


def test_a_nodule_has_the_values_that_features_gives_and_the_shipped_concepts(nodules, tmp_path):
    image = nodules.parent / "1.nii.gz"
    mask = nodules.parent / "1-mask.nii.gz"
    (found,) = pellucid.findings(image, mask=mask, out=tmp_path)
    table = pellucid.features(image, mask=mask, evidence="measurements")
    assert [found.values[name] for name in table.columns] == pytest.approx(table.values[0])
    assert 1 <= found.values["spiculation"] <= 5
    page = (tmp_path / "1.html").read_text(encoding="utf-8")
    assert "No decision was made" in page
    assert "malignant" not in page


def test_a_mixture_is_read_case_by_case_and_what_has_no_region_fails(chests, lesions, tmp_path, cli):
    Image.fromarray(make_cell(0, True)).save(tmp_path / "cell.png")
    inputs = (chests.parent / "synthetic-chest-001.nii.gz", lesions.parent / "synthetic-lesion-001.png")
    status, printed = cli("findings", *inputs, tmp_path / "cell.png", "--out", tmp_path / "out")
    assert (status, "nothing to measure" in printed) == (1, True)
    index = (tmp_path / "out/index.html").read_text(encoding="utf-8")
    assert all(f'href="synthetic-{name}-001.html"' in index for name in ("chest", "lesion"))
    chest, lesion = pellucid.findings(*inputs, out=tmp_path / "again")
    assert chest.values["lungs.involvement"] > 0
    assert np.isfinite([lesion.values["lesion.asymmetry"], lesion.values["pigment network"]]).all()


def test_it_needs_no_torch(lesions, tmp_path):
    code = "import sys, pellucid; pellucid.findings(sys.argv[1], out=sys.argv[2]); print('torch' in sys.modules)"
    assert run_python(code, lesions.parent / "synthetic-lesion-001.png", tmp_path).strip() == "False"
