import shutil
from dataclasses import replace

import pytest

import pellucid
from pellucid.core.errors import InputError, UsageError
from pellucid.synthetic.chests import save_scan
from pellucid.validation.folds import grouped_folds
from tests.reading.dicom_files import VOXELS, make_series, save
from tests.recipes import SPACING, make_nodule, write_sheet


def test_every_problem_is_listed_at_once_by_check_and_by_train(tmp_path, cli):
    for number in range(5):
        save_scan(make_nodule(number, large=False)[0], SPACING, tmp_path / f"{number}.nii")
    save_scan(make_nodule(0, large=False)[0], SPACING, tmp_path / "copy.nii.gz")
    rows = [
        ["path", "label", "patient", "split", "concept:veil"],
        ["0.nii", "ill", "a", "train", 0],
        ["copy.nii.gz", "ill", "b", "test", 0],
        ["1.nii", "ill", "c", "train", 0],
        ["1.nii", "normal", "c", "train", 0],
        ["2.nii", "normal", "D", "train", 0],
        ["3.nii", "normal", "d", "test", 0],
        ["4.nii", "", "e", "train", 0],
        ["gone.nii", "ill", "f", "train", 0],
    ]
    write_sheet(tmp_path / "labels.csv", rows)
    causes = [
        "gone.nii: no such file",
        "two labels",
        "label is blank",
        "Patient 'd'",
        "same image is on both sides",
        "no positive case",
    ]
    for arguments in (["check"], ["train", "--out", tmp_path / "model"]):
        status, printed = cli(*arguments, tmp_path)
        assert (status, [cause for cause in causes if cause not in printed]) == (2, [])
    assert not (tmp_path / "model").exists()


def test_one_class_is_a_problem(nodules):
    assert "only one class" in pellucid.check(nodules, classes="benign").problems[0]


def test_clean_data_has_counts_and_no_complaint(nodules):
    checked = pellucid.check(nodules)
    assert checked.problems == checked.warnings == ()
    assert checked.tables[0].rows == (("benign", 12, 12), ("malignant", 12, 12))
    assert ("Slice spacing, mm", "2", "2", "2") in checked.tables[1].rows


def test_acquisition_that_predicts_the_label_is_warned_of(tmp_path):
    for number in range(16):
        ill = number % 2
        tags = {"ConvolutionKernel": ("B30", "B70")[ill], "Manufacturer": "AB"[number // 8], "PatientID": f"P{number}"}
        series = make_series(VOXELS[:3, : 20 + ill] + number, [0, 1 + ill, 2 + 2 * ill], **tags)
        save(series, tmp_path / ("normal", "ill")[ill] / str(number))
    warnings = " ".join(pellucid.check(tmp_path).warnings)
    assert [trait in warnings for trait in ("kernel", "image size", "slice spacing", "scanner")] == [
        True,
        True,
        True,
        False,
    ]


def test_folds_keep_copies_of_an_image_together(nodules, tmp_path):
    cohort = pellucid.read_data(nodules)
    copies = [
        case.changed(id=f"copy {case.id}", path=shutil.copy(case.path, tmp_path / case.path.name), patient=None)
        for case in cohort.cases
    ]
    joined = pellucid.check(replace(cohort, cases=(*cohort.cases, *copies))).cohort
    for _, held in grouped_folds(joined, 5, 0):
        assert list(held[held < 24] + 24) == list(held[held >= 24])


def test_scoring_on_training_cases_is_refused_unless_asked_for(nodule_model, nodules, tmp_path):
    renamed = shutil.copytree(nodules.parent, tmp_path / "renamed")
    with pytest.raises(InputError, match="trained on 24 of these 24"):
        pellucid.evaluate(nodule_model, renamed)
    assert "too good" in pellucid.evaluate(nodule_model, renamed, allow_seen=True).notes[0]


def test_test_rows_have_no_part_in_a_model(chest_model, chests):
    cohort = pellucid.read_data(chests)
    without = pellucid.train(cohort.take(range(24)))
    assert without.describe() == chest_model.describe()
    assert without.classifier.rule == chest_model.classifier.rule
    assert len(pellucid.crossval(cohort, folds=2).cases) == 24


def test_a_backbone_for_concepts_without_their_labels_is_refused_with_the_choices(lesions):
    with pytest.raises(InputError, match=r"patterns.*concept:NAME.*--evidence contours"):
        pellucid.train(replace(pellucid.read_data(lesions).take(range(12)), concepts=()), backbone="dermoscopy")


def test_other_class_names_need_mapping(nodule_model, nodules):
    with pytest.raises(UsageError, match="--map-class"):
        pellucid.evaluate(nodule_model, nodules, class_map={"benign": "fine"}, allow_seen=True)


def test_a_mistyped_option_is_refused(nodules):
    with pytest.raises(UsageError, match="sensitivty"):
        pellucid.train(nodules, sensitivty=0.9)
