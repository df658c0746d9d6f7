"""DataFrames in and out."""

import numpy as np
import pandas as pd
import pytest

import pellucid


def test_a_frame_gives_its_sheets_model(rated_nodules, rated_model, monkeypatch):
    monkeypatch.chdir(rated_nodules.parent)
    frame = pd.read_csv(rated_nodules).convert_dtypes().set_index("path")
    assert pellucid.train(frame, evidence="concepts", covariates="age").describe() == rated_model.describe()
    frame.loc["0.nii.gz", "age"] = pd.NA
    predictions = rated_model.predict(frame).to_frame()
    assert list(predictions.columns) == ["id", "prediction", "p_benign", "p_malignant", "review", "note"]
    assert (predictions.review.dtype, "age is blank" in predictions.note[0]) == (np.dtype(bool), True)
    corrections = pd.DataFrame({"id": [4], "concept:bulk": [4]})
    taught = pellucid.train(frame, evidence="concepts", corrections=corrections)
    assert taught.describe() != pellucid.train(frame, evidence="concepts").describe()
    with pytest.raises(pellucid.PellucidError, match=r"The DataFrame: its columns are mask.*--column path"):
        pellucid.check(frame.reset_index(drop=True))


def test_every_result_is_a_frame(nodule_model, nodules, tmp_path):
    few = pellucid.read_data(nodules).take(range(4))
    report = nodule_model.explain(few.cases[0])
    assert report.to_frame().contribution.sum() + report.baseline == pytest.approx(report.score)
    for result in (
        pellucid.features(few, evidence="measurements"),
        pellucid.findings(few, out=tmp_path / "findings"),
        nodule_model.explain_all(few, tmp_path / "pages"),
    ):
        assert list(result.to_frame().id) == ["0", "1", "2", "3"]
    assert "stability" in set(pellucid.audit(nodule_model, few, sample=2).to_frame().name)
    assert list(pellucid.check(nodules).to_frame().columns) == ["kind", "text"]
    assert "Evidence" in nodule_model.describe().to_frame()
