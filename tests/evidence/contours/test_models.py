from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import pellucid
from pellucid.anatomy.chest.anatomy import Chest
from pellucid.core.cases import Case, Failure
from pellucid.evidence.contours.feature_set import Contours
from pellucid.reading.subject import Subject
from pellucid.synthetic import chests
from tests.recipes import SPACING, make_nodule


def test_shuffled_labels_cannot_be_learnt_in_cross_validation(nodules):
    cohort = pellucid.read_data(nodules)
    labels = ["benign", "benign", "malignant", "malignant"] * 6  # unrelated to size, which alternates
    cases = tuple(replace(case, label=label) for case, label in zip(cohort.cases, labels, strict=True))
    assert pellucid.crossval(replace(cohort, cases=cases)).metrics["auc"].value < 0.75


def test_slices_share_each_contribution_and_contours_lie_on_the_disease(tmp_path):
    chest_model = pellucid.train(chests.write_chests(tmp_path / "data", 24), evidence="contours")
    chest = chests.make_chest(777, "consolidation")
    chests.save_scan(chest.voxels, chests.SPACING, tmp_path / "new.nii")
    report = chest_model.explain(tmp_path / "new.nii")
    assert report.prediction == "pneumonia"
    assert 1 <= len(report.evidence) <= 10
    for part in report.to_dict()["contributions"]:
        assert sum(share["contribution"] for share in part["slices"]) == pytest.approx(part["contribution"])
        assert set(part["usual"]) == {"normal", "pneumonia"}

    view, name = Contours(Chest()).view(Subject(Case.of_file("new", tmp_path / "new.nii"))), "solid.largest_area_max"
    drawing = Contours(Chest()).locate(view, [name], 1, False)[name]
    deciding = drawing.slice_shares.argmax()
    (contour,) = drawing.contours[deciding]
    x, y = np.rint(contour.mean(axis=0)).astype(int)
    assert chest.disease[deciding].sum() > 0.5 * chest.disease.sum(axis=(1, 2)).max()
    assert chest.voxels[deciding, y, x] > -100
    assert '"window":"Lung"' in report.to_html().replace(" ", "")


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
    first, second = sorted(evaluation.explanations[0].class_scores, reverse=True)[:2]  # the classes are equally common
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
    (result,) = nodule_model.predict(tmp_path / "scan.nii", mask=tmp_path / "mask.nii")
    assert isinstance(result, Failure)
    assert "Hounsfield" in result.reason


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
    (result,) = nodule_model.predict(tmp_path / "scan.npy", mask=tmp_path / "mask.npy", spacing=SPACING)
    assert result.review
    assert "unlike the training data" in result.unfamiliar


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
    assert np.array_equal(found, pellucid.features(*cases).values[:, : found.shape[1]])


def test_the_transformer_takes_samples_in_any_usual_form_and_never_drops_a_mask(nodules):
    cases = pellucid.read_data(nodules).cases[:2]
    expected, pairs = pellucid.ContourFeatures().fit_transform(cases), [[case.path, case.mask] for case in cases]
    frame = type("Frame", (), {"itertuples": lambda self, index: map(tuple, pairs)})()  # as a DataFrame gives rows
    unmasked = [(case.changed(mask=None), case.mask) for case in cases]
    arrays = [(case.path, make_nodule(number, number % 2)[1]) for number, case in enumerate(cases)]
    for samples in (pairs, np.array(pairs), iter(pairs), frame, unmasked, arrays):
        assert np.array_equal(pellucid.ContourFeatures().fit_transform(samples), expected)
    for samples in ([], "a.nii", [[*pairs[0], 1]], [None], iter(pairs)):
        with pytest.raises(pellucid.PellucidError):
            pellucid.ContourFeatures().fit(samples)
