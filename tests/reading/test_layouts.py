"""Folders and public data sets, as generated files in their makers' layouts."""

from collections import Counter

import numpy as np
import openpyxl
import pytest
from PIL import Image

import pellucid
from pellucid.core.cases import Split
from pellucid.core.errors import InputError
from pellucid.reading.data import read_inputs
from pellucid.reading.options import ReadOptions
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
    touch(tmp_path, "normal/3.heic")
    assert "Passed over 1 file(s) with no image ending, such as 3.heic" in pellucid.read_data(tmp_path).notes[0]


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
