from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import pellucid
from pellucid.contours.selection import forward_selection
from pellucid.core.cases import Failure
from pellucid.synthetic import chests
from tests.recipes import SPACING, make_nodule


def test_selection_finds_the_signal_and_drops_its_copy():
    random = np.random.default_rng(0)
    features = random.standard_normal((300, 40))
    features[:, 8] = features[:, 7] + 0.01 * features[:, 8]
    chosen = forward_selection(features, (features[:, 7] - features[:, 20] > 0).astype(int), 10, 20, np.ones(40))
    assert len(chosen) == 20
    assert set(chosen[:2]) in ({7, 20}, {8, 20})
    assert not {7, 8} <= set(chosen)
    for plainer in (7, 8):
        plainness = np.where(np.arange(40) == plainer, 1, 0.7)
        assert forward_selection(features, (features[:, 7] > 0).astype(int), 10, 1, plainness) == [plainer]


def test_shuffled_labels_cannot_be_learnt_in_cross_validation(nodules):
    cohort = pellucid.read_data(nodules)
    labels = ["benign", "benign", "malignant", "malignant"] * 6  # unrelated to size, which alternates
    cases = tuple(replace(case, label=label) for case, label in zip(cohort.cases, labels, strict=True))
    assert pellucid.crossval(replace(cohort, cases=cases)).metrics["auc"].value < 0.75


def test_slices_share_each_contribution_and_contours_lie_on_the_disease(chest_model, tmp_path):
    chest = chests.make_chest(777, "consolidation")
    chests.save_scan(chest.voxels, chests.SPACING, tmp_path / "new.nii")
    report = chest_model.explain(tmp_path / "new.nii")
    assert report.prediction == "pneumonia"
    assert 1 <= len(report.evidence) <= 20
    for part in report.to_dict()["contributions"]:
        assert sum(share["contribution"] for share in part["slices"]) == pytest.approx(part["contribution"])
        assert set(part["usual"]) == {"normal", "pneumonia"}

    features = chest_model.classifier.extraction.features
    column = [feature.name for feature in chest_model.classifier.catalogue].index("solid.largest_area_max")
    volume, lungs, _ = chest_model.classifier.extraction.load(pellucid.read_data(tmp_path).cases[0])
    picture, places = features.locate(volume, lungs, [column], 1, 1)
    deciding = places[column].slice_shares.argmax()
    (contour,) = places[column].contours[deciding]
    x, y = np.rint(contour.mean(axis=0)).astype(int)
    assert chest.disease[deciding].sum() > 0.5 * chest.disease.sum(axis=(1, 2)).max()
    assert picture.frames[deciding][y, x] > 160  # soft tissue, where lung is below 60


def test_a_tree_gives_its_path(nodules):
    model = pellucid.train(nodules, head="tree")
    report = model.explain(nodules, case="1")
    assert all(item.condition.startswith(("above", "at most")) for item in report.evidence)
    assert "The tree's path" in report.text
    assert {row[1] for row in model.describe().rows} == {"benign", "malignant"}


def test_three_classes(tmp_path):
    sheet = chests.write_chests(tmp_path, 36, three_classes=True)
    model = pellucid.train(sheet)
    evaluation = pellucid.evaluate(model, sheet)
    assert evaluation.metrics["accuracy"].value > 0.85
    first, second = sorted(evaluation.explanations[0].class_scores, reverse=True)[:2]
    assert evaluation.explanations[0].score == pytest.approx(first - second)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda hu: hu + 1024,
        lambda hu: (hu + 1024) / 3000,
        lambda hu: np.pad(hu + 1024, 2, constant_values=-2000)[2:-2, 2:-2, 2:-2],
    ],
)
def test_other_units_are_refused_by_a_model_trained_on_hounsfield_units(nodule_model, tmp_path, spoil):
    voxels, mask = make_nodule(50, large=True)
    chests.save_scan(spoil(voxels), SPACING, tmp_path / "scan.nii")
    chests.save_scan(mask.astype(np.uint8), SPACING, tmp_path / "mask.nii")
    (outcome,) = nodule_model.predict(tmp_path / "scan.nii", mask=tmp_path / "mask.nii")
    assert isinstance(outcome, Failure)
    assert "Hounsfield" in outcome.reason


def test_a_missing_mask_or_spacing_is_refused(nodule_model, tmp_path):
    for name, array in zip(("scan", "mask"), make_nodule(51, large=True), strict=True):
        np.save(tmp_path / name, array)
    scan, mask = tmp_path / "scan.npy", tmp_path / "mask.npy"
    assert "mask is needed" in nodule_model.predict(scan, spacing=SPACING)[0].reason
    assert "--spacing" in nodule_model.predict(scan, mask=mask)[0].reason
    assert nodule_model.predict(scan, mask=mask, spacing=SPACING)[0].prediction == "malignant"


def test_a_scan_unlike_any_in_training_is_sent_for_review(nodule_model, tmp_path):
    voxels, mask = make_nodule(52, large=True)
    np.save(
        tmp_path / "scan", np.where(voxels > -400, np.random.default_rng(0).integers(-900, 1500, voxels.shape), voxels)
    )
    np.save(tmp_path / "mask", mask)
    (outcome,) = nodule_model.predict(tmp_path / "scan.npy", mask=tmp_path / "mask.npy", spacing=SPACING)
    assert outcome.review
    assert "unlike the training data" in outcome.unfamiliar


def test_the_transformer_works_in_a_grid_search():
    samples, labels = [make_nodule(seed, large=seed % 2) for seed in range(12)], np.arange(12) % 2
    steps = [
        ("contours", pellucid.ContourFeatures(spacing=SPACING)),
        ("scale", StandardScaler()),
        ("model", LogisticRegression()),
    ]
    search = GridSearchCV(Pipeline(steps), {"contours__preset": ["default", "paper"]}, cv=2, error_score="raise")
    assert search.fit(samples, labels).cv_results_["mean_test_score"].min() > 0.9
    assert "calcium.area_total" in search.best_estimator_[0].get_feature_names_out()


def test_the_transformer_on_paths_equals_the_feature_table(nodules):
    cases = pellucid.read_data(nodules).cases[:3]
    found = pellucid.ContourFeatures().fit_transform([(case.path, case.mask) for case in cases])
    assert np.array_equal(found, pellucid.features(*cases).values)
