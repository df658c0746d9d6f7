import json

import numpy as np

import pellucid
from pellucid.synthetic.chests import save_scan
from pellucid.synthetic.lesions import write_lesions
from tests.recipes import SMALL_NETWORK, SPACING, write_nodules, write_sheet


def test_the_clean_twin_passes_and_each_correction_helps_or_changes_nothing(lesion_model, lesions, tmp_path):
    audit = pellucid.audit(lesion_model, lesions, tmp_path, sample=16)
    assert [audit[name].concern for name in ("leak", "corrections", "inside_lesion", "hiding")] == [False] * 4
    assert 0 < audit["rotation"].figures["15 degrees: median shift"] < 1
    accuracy = audit["corrections"].figures["accuracy"]
    assert (np.diff(accuracy) >= 0).all()
    assert (len(accuracy), accuracy[-1]) == (5, 1)
    assert json.loads((tmp_path / "audit.json").read_text())["findings"]["leak"]["concern"] is False


def test_a_planted_leak_is_found_whether_or_not_the_model_uses_it(tmp_path):
    sheet = write_lesions(tmp_path, 160, leak=True)
    meanings = []
    for weight in (0, 30):
        model = pellucid.train(sheet, **{**SMALL_NETWORK, "losses": {"mapping": 0, "classification": weight}})
        finding = pellucid.audit(model, sheet, sample=1)["leak"]
        assert finding.concern
        meanings.append(finding.meaning)
    assert "cue outside the concepts" in meanings[0]
    assert "leaks through" in meanings[1]


def test_an_audit_of_scans_tells_a_steady_model_from_an_unsteady_one(nodule_model, nodules, tmp_path, cli):
    # These nodules have no blur, so thicker slices take their sharpness far from all that the default model saw.
    assert pellucid.audit(nodule_model, nodules)["thickness"].concern
    pellucid.train(nodules, evidence="contours").save(tmp_path / "model")
    assert cli("audit", tmp_path / "model", nodules, "--out", tmp_path)[0] == 0
    findings = json.loads((tmp_path / "audit.json").read_text())["findings"]
    assert list(findings)[:4] == ["stability", "rotation", "noise", "thickness"]
    assert [findings[name]["concern"] for name in ("rotation", "noise", "thickness")] == [False] * 3
    assert findings["rotation"]["figures"]["45 degrees: decisions unchanged"] == 1
    # Resampling softens the phantoms' hard edges, so scores do move, but not halfway to the threshold.
    margin = np.median(
        [abs(case.score - case.threshold) for case in pellucid.load(tmp_path / "model").predict(nodules)]
    )
    assert 0 < findings["rotation"]["figures"]["45 degrees: median shift"] < margin / 2
    assert all("24" in finding["meaning"] for finding in findings.values())

    rows = [["path", "label"]]
    for number in range(24):  # the classes differ only in how noisy they are
        voxels = np.random.default_rng(number).normal(-500, 4 + 14 * (number % 2), (4, 40, 40))
        save_scan(voxels.astype(np.int16), SPACING, tmp_path / f"{number}.nii")
        rows.append([f"{number}.nii", ("normal", "ill")[number % 2]])
    sheet = write_sheet(tmp_path / "noisy.csv", rows)
    finding = pellucid.audit(pellucid.train(sheet, intensity="hounsfield"), sheet, intensity="hounsfield")["noise"]
    assert (finding.concern, finding.figures["noise: decisions unchanged"]) == (True, 0.5)


def test_stability_is_the_training_cases_whatever_sheet_is_audited(nodule_model, nodules, tmp_path):
    own, other = (
        pellucid.audit(nodule_model, data, sample=1) for data in (nodules, write_nodules(tmp_path, 6, seed=4))
    )
    assert own["stability"] == other["stability"]
    assert "its 24 training cases" in other["stability"].meaning


def test_three_cases_are_too_few_to_tell(lesion_model, lesions):
    audit = pellucid.audit(lesion_model, pellucid.read_data(lesions).take(range(150, 153)))
    for name in ("corrections", "inside_lesion", "hiding", "rotation"):
        assert (audit[name].concern, "too few to tell" in audit[name].meaning) == (None, True)
    assert audit["leak"].concern is None
