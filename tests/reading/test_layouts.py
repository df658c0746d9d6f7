"""Folders and public data sets, as generated files in their makers' layouts."""

from collections import Counter
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from PIL import Image

import pellucid
from pellucid.core.cases import Split
from pellucid.core.errors import InputError, UsageError
from pellucid.reading.data import read_inputs
from pellucid.reading.images import read_volume
from pellucid.runtime.runner import Runner
from pellucid.settings.reading import ReadOptions
from pellucid.settings.training import Training
from pellucid.workflows import training
from tests.public_layouts import write_derm7pt, write_ph2
from tests.reading.dicom_files import make_series, save


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"x")


def labelled(cohort):
    return {case.id: case.label for case in cohort.cases}


def test_class_folders(tmp_path):
    touch(tmp_path, "ill/1.nii.gz", "ill/Thumbs.db", "normal/1.nii.gz", "normal/2.png", ".git/3.png", "notes.txt")
    save(make_series(), tmp_path / "ill" / "patient 7")
    expected = {"ill/1": "ill", "patient 7": "ill", "normal/1": "normal", "2": "normal"}
    assert labelled(pellucid.read_data(tmp_path)) == expected
    touch(tmp_path, "normal/3.psd")
    assert "Passed over 1 file(s) with no image ending" in pellucid.read_data(tmp_path).notes[0]


def test_slices_are_not_taken_for_cases(tmp_path):
    save(make_series(), tmp_path / "ill")
    with pytest.raises(InputError, match="slices, not cases"):
        pellucid.read_data(tmp_path)


def test_an_input_folder_is_one_scan_or_many_images(tmp_path):
    save(make_series(), tmp_path / "1.2.840")
    for name, colour in (("slices", (9, 9, 9)), ("photos", (200, 90, 60))):
        (tmp_path / name).mkdir()
        for number in (1, 2):
            Image.fromarray(np.full((8, 8, 3), colour, np.uint8)).save(tmp_path / name / f"{number}.png")
    cohort = read_inputs([tmp_path / name for name in ("1.2.840", "slices", "photos", "gone.nii.gz")], ReadOptions())
    assert [case.id for case in cohort.cases] == ["1.2.840", "slices", "1", "2", "gone"]


def write_pictures(folder, name, gradual, count=5):
    random = np.random.default_rng(0)
    for number in range(1, count + 1):
        disc = np.hypot(*(np.mgrid[:32, :32] - 16)) < 2 * number
        pixels = disc * 200 if gradual else random.integers(0, 255, disc.shape)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / name.format(number))


@pytest.mark.parametrize(
    ("name", "gradual", "cases"),
    [
        ("patient{}.png", True, 5),
        ("Case_ID-0{}.png", False, 5),
        ("patient7_{}.png", False, 1),
        ("patient_slice{}.png", False, 1),
        ("chest{}.png", True, 1),
    ],
)
def test_numbered_pictures_are_cases_or_slices_by_their_names_or_pixels(tmp_path, name, gradual, cases):
    write_pictures(tmp_path, name, gradual)
    assert len(read_inputs([tmp_path], ReadOptions())) == cases


def test_numbered_pictures_that_may_be_either_get_a_question(tmp_path):
    write_pictures(tmp_path, "chest{}.png", gradual=False)
    with pytest.raises(InputError, match="one scan's slices or 5 cases"):
        read_inputs([tmp_path], ReadOptions())
    assert len(read_inputs([tmp_path], ReadOptions(mask=tmp_path / "mask.nii"))) == 1


@pytest.mark.parametrize("name", ["0.dcm", "IM0"])
def test_a_folder_of_one_slice_takes_a_mask(tmp_path, name):
    save(make_series()[:1], tmp_path / "scan")
    next((tmp_path / "scan").iterdir()).rename(tmp_path / "scan" / name)
    (case,) = read_inputs([tmp_path / "scan"], ReadOptions(mask=tmp_path / "mask.nii")).cases
    assert case.mask == tmp_path / "mask.nii"
    assert read_volume(case.image).voxels.shape[0] == 1


def test_a_folder_of_several_cases_takes_no_mask(tmp_path):
    touch(tmp_path, "a.nii", "b.nii")
    with pytest.raises(UsageError, match="one image"):
        read_inputs([tmp_path], ReadOptions(mask=tmp_path / "mask.nii"))


@pytest.mark.parametrize(
    "names",
    [
        ("imagesTr/1_0000.nii.gz", "labelsTr/1.nii.gz"),
        ("jpeg/train/1.jpg", "train.csv"),
        ("train/ill/1.png", "test/ill/2.png"),
        ("ill/1.png", "well/2.png", "test_images/3.png"),
        ("ill/images/1.png", "ill/masks/1.png"),
        ("ill/1.png", "ill_masks/1.png"),
        ("ill/a (1).png", "ill/a (1)_mask.png", "well/b.png"),
    ],
)
def test_folders_that_are_not_classes_ask_for_a_sheet(tmp_path, names):
    touch(tmp_path, *names)
    with pytest.raises(InputError, match=r"List the cases in labels\.csv"):
        pellucid.read_data(tmp_path)


def test_classes_with_doubtful_names_can_be_had(tmp_path):
    touch(tmp_path, "a/control/1.png", "a/test/2.png", "b/label_0/1.png", "b/benign images/2.png", "c/images/1.png")
    assert pellucid.read_data(tmp_path / "a", classes="control,test").classes == ("control", "test")
    assert pellucid.read_data(tmp_path / "b").classes == ("benign images", "label_0")
    assert len(read_inputs([tmp_path / "c"], ReadOptions())) == 1
    with pytest.raises(UsageError, match="no sheet for --column"):
        pellucid.read_data(tmp_path / "b", columns={"label": "grade"})


def test_the_paper_preset_keeps_eight_concepts_of_a_path_or_a_cohort(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "plan_model", lambda *given: None)
    cohort = pellucid.read_data(write_derm7pt(tmp_path, 16))
    eight = pellucid.read_data(tmp_path, preset="paper").concepts
    assert (len(cohort.concepts), len(eight)) == (10, 8)
    cohort = replace(cohort, cases=tuple(replace(case, split=None) for case in cohort.cases))
    assert training.plan_training(cohort, Training(preset="paper"), Runner()).cohort.concepts == eight


def test_public_layouts_list_their_tables_and_honour_columns(tmp_path):
    write_derm7pt(tmp_path / "a", 8), write_ph2(tmp_path / "b")
    tables = {*tmp_path.glob("a/meta/*.csv"), tmp_path / "b/PH2_dataset.txt"}
    assert set(pellucid.read_data(tmp_path).sheets) == tables
    cohort = pellucid.read_data(tmp_path / "a", columns={"label": "streaks", "patient": "case_num", "split": ""})
    assert (len(cohort), cohort.classes) == (9, ("absent", "irregular", "regular"))
    assert (cohort.cases[0].patient, cohort.cases[0].split) == ("1", None)
    assert pellucid.read_data(tmp_path / "b", columns={"label": "Clinical Diagnosis"}).classes == ("1", "2")


def test_an_isic_download_takes_its_classes_from_the_column_named(tmp_path):
    touch(tmp_path, "ISIC_1.jpg", "ISIC_2.jpg", "ISIC_3.jpg")
    (tmp_path / "metadata.csv").write_text(
        "isic_id,diagnosis_1,diagnosis_3\nISIC_1,Benign,Nevus\nISIC_2,,BCC\nISIC_3,Benign,"
    )
    cohort = pellucid.read_data(tmp_path, columns={"label": "diagnosis_3"})
    assert labelled(cohort) == {"ISIC_1": "Nevus", "ISIC_2": "BCC"}
    assert cohort.sheets == (tmp_path / "metadata.csv",)
    with pytest.raises(InputError, match="no column 'absent'"):
        pellucid.read_data(tmp_path, columns={"label": "absent"})


def test_ham10000s_test_images_are_test_rows(tmp_path):
    touch(tmp_path, "HAM10000_images_latest/ISIC_1.jpg", "ISIC2018_Task3_Test_Images/ISIC_2.jpg")
    (tmp_path / "HAM10000_metadata.csv").write_text("image_id,dx\nISIC_1,mel")
    (tmp_path / "ISIC2018_Task3_Test_GroundTruth.csv").write_text("image_id,dx\nISIC_2,nv\nISIC_3,nv")
    (tmp_path / "ISIC_2020_Training_Duplicates.csv").write_text("image_name_1,image_name_2\nISIC_8,ISIC_9")
    assert [case.split for case in pellucid.read_data(tmp_path).cases] == [Split.TRAIN, Split.TEST, Split.TEST]


def test_derm7pt_ph2_and_their_union(tmp_path):
    derm7pt, ph2 = pellucid.read_data(write_derm7pt(tmp_path / "a", 8)), pellucid.read_data(write_ph2(tmp_path / "b"))
    assert (len(derm7pt), derm7pt.classes) == (8, ("melanoma", "nevus"))
    assert "left out 1 lesions" in derm7pt.notes[0]
    assert all(case.path.exists() for case in (*derm7pt.cases, *ph2.cases))
    assert "regular streaks" not in ph2.cases[0].concepts  # PH2 says only that it has streaks
    assert ph2.cases[1].concepts["regular streaks"] is False
    assert not ph2.cases[1].concepts["regular dots and globules"]  # absent is neither regular nor irregular
    assert not ph2.cases[1].concepts["irregular dots and globules"]
    union = pellucid.read_data(tmp_path)
    assert len(union) == 10
    assert all(case.split for case in union.cases)


def test_ham10000(tmp_path):
    touch(
        tmp_path,
        "HAM10000_images_part_1/ISIC_1.jpg",
        "HAM10000_images_part_2/ISIC_2.jpg",
        "HAM10000_segmentations_lesion_tschandl/ISIC_1_segmentation.png",
    )
    (tmp_path / "HAM10000_metadata").write_text(
        "lesion_id,image_id,dx,sex\nHAM_1,ISIC_1,mel,male\nHAM_1,ISIC_2,nv,male\n"
    )
    first, second = pellucid.read_data(tmp_path).cases
    assert (first.label, second.label, first.patient, second.patient) == ("melanoma", "nevus", "HAM_1", "HAM_1")
    assert (first.mask.name, second.mask) == ("ISIC_1_segmentation.png", None)


def test_isic_2017(tmp_path):
    touch(
        tmp_path,
        "ISIC-2017_Training_Data/ISIC_1.jpg",
        "ISIC-2017_Training_Data/ISIC_1_superpixels.png",
        "ISIC-2017_Test_v2_Data/ISIC_2.jpg",
    )
    for part, row in (("Training", "ISIC_1,0.0,0.0"), ("Test_v2", "ISIC_2,1.0,0.0")):
        (tmp_path / f"ISIC-2017_{part}_Part3_GroundTruth.csv").write_text(
            f"image_id,melanoma,seborrheic_keratosis\n{row}\n"
        )
    assert [(case.label, case.split) for case in pellucid.read_data(tmp_path).cases] == [
        ("nevus", Split.TRAIN),
        ("melanoma", Split.TEST),
    ]


@pytest.mark.parametrize(
    ("name", "table", "label"),
    [
        ("ISIC_2019_Training_GroundTruth.csv", "image,MEL,NV,BCC\nISIC_1,0.0,0.0,1.0", "basal cell carcinoma"),
        (
            "ISIC_2020_Training_GroundTruth.csv",
            "image_name,patient_id,benign_malignant,target\nISIC_1,IP_1,benign,0",
            "benign",
        ),
        ("metadata.csv", "isic_id,diagnosis_1\nISIC_1,Malignant", "malignant"),
    ],
)
def test_later_isic_tables(tmp_path, name, table, label):
    touch(tmp_path, "ISIC_1.jpg")
    (tmp_path / name).write_text(table)
    assert labelled(pellucid.read_data(tmp_path)) == {"ISIC_1": label}


def test_an_isic_table_that_a_spreadsheet_saved_again(tmp_path):
    touch(tmp_path, "ISIC_1.jpg")
    table = tmp_path / "ISIC-2017_Training_Part3_GroundTruth.csv"
    table.write_text("Image ID;Melanoma;Seborrheic Keratosis;Lesion Id\nISIC_1;1,0;0,0;L1")
    assert [(case.label, case.patient) for case in pellucid.read_data(tmp_path).cases] == [("melanoma", "L1")]
    table.write_text("image_id,melanoma,seborrheic_keratosis\nISIC_1,#REF!,0")
    with pytest.raises(InputError, match="row 2: 'melanoma' is '#REF!'"):
        pellucid.read_data(tmp_path)


@pytest.mark.parametrize("with_registry", [False, True])
def test_mosmed(tmp_path, with_registry):
    names = [f"studies/CT-{grade}/study_000{grade}.nii.gz" for grade in range(5)]
    touch(tmp_path, *names)
    if with_registry:
        book = openpyxl.Workbook()
        for row in [
            ["study_id", "category", "study_file"],
            *([at, f"CT-{at}", f"/{name}"] for at, name in enumerate(names)),
        ]:
            book.active.append(row)
        book.save(tmp_path / "dataset_registry.xlsx")
    cohort = pellucid.read_data(tmp_path)
    assert list(labelled(cohort).values()) == ["CT-0", "CT-2+3", "CT-2+3"]
    assert "leaves out 2 of 5" in cohort.notes[0]
    assert all(case.path.exists() for case in cohort.cases)
    assert len(pellucid.read_data(tmp_path, classes="all").classes) == 5


def test_real_derm7pt(real_data):
    cohort = pellucid.read_data(real_data("derm7pt"))
    assert Counter(case.split for case in cohort.cases) == {"train": 346, "validation": 161, "test": 320}


def test_real_ph2_from_either_table(real_data, tmp_path):
    folder = real_data("ph2")
    for name in ("PH2 Dataset images", "PH2_dataset.xlsx"):
        (tmp_path / name).symlink_to(folder.absolute() / name)
    text, workbook = (pellucid.read_data(place, paper_split=True).cases for place in (folder, tmp_path))
    assert {case.id: (case.label, case.concepts) for case in text} == {
        case.id: (case.label, case.concepts) for case in workbook
    }
    assert Counter(case.label for case in text if case.split is Split.TEST) == {"nevus": 20, "melanoma": 5}


def test_real_mosmed_registry(real_data):
    assert Counter(labelled(pellucid.read_data(real_data("mosmed-registry"))).values()) == {"CT-0": 254, "CT-2+3": 170}
