import json

import numpy as np

import pellucid
from pellucid.synthetic.lesions import write_lesions
from tests.recipes import SMALL_NETWORK


def test_the_clean_twin_passes_and_each_correction_helps_or_changes_nothing(lesion_model, lesions, tmp_path):
    audit = pellucid.audit(lesion_model, lesions, tmp_path, sample=8)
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


def test_a_contour_audit(nodule_model, nodules, tmp_path, cli):
    nodule_model.save(tmp_path / "model")
    assert cli("audit", tmp_path / "model", nodules, "--out", tmp_path)[0] == 0
    findings = json.loads((tmp_path / "audit.json").read_text())["findings"]
    assert list(findings) == ["stability", "rotation", "noise", "thickness"]
    assert findings["rotation"]["figures"]["45 degrees: decisions unchanged"] == 1
    # Resampling softens the phantoms' hard edges, so scores do move, but not halfway to the threshold.
    margin = np.median([abs(case.score - case.rule.threshold) for case in nodule_model.predict(nodules)])
    assert 0 < findings["rotation"]["figures"]["45 degrees: median shift"] < margin / 2
    assert findings["thickness"]["figures"]["thicker slices: median shift"] > 0
    assert all(finding["meaning"].endswith(".") for finding in findings.values())
