"""One patient or one image must never help a model and then test it, and a page must name nobody."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import ExifTags, Image

import pellucid
from pellucid.core.cases import Split
from pellucid.core.errors import InputError
from pellucid.reading.reduced import read_reduced
from pellucid.synthetic import chests
from pellucid.synthetic.lesions import make_lesion
from pellucid.validation.identity import patient_key
from pellucid.validation.likeness import LEAST_SIDE_TO_SHRINK, alike_pairs, texture_bits
from pellucid.validation.roster import Roster
from tests.reading.dicom_files import VOXELS, make_series, save
from tests.recipes import SPACING, make_nodule, with_columns, write_nodules, write_sheet


def dicom_sheet(folder, patients, *more):
    for number, patient in enumerate(patients):
        save(make_series(VOXELS[:3] + number, PatientID=patient), folder / str(number))
    rows = [
        [number, ("normal", "ill")[number % 2], *(column[number + 1] for column in more)]
        for number in range(len(patients))
    ]
    return write_sheet(folder / "labels.csv", [["path", "label", *(column[0] for column in more)], *rows])


def test_series_of_one_patient_id_stay_together_without_a_patient_column(tmp_path):
    people = ["A1", "B2", "A1", "C3", "D4", "E5"]
    assert pellucid.check(dicom_sheet(tmp_path, people)).cohort.groups.tolist() == [0, 1, 0, 2, 3, 4]
    (problem,) = pellucid.check(dicom_sheet(tmp_path, people, ["split", "test", *["train"] * 5])).problems
    assert "PatientID" in problem
    assert "A1" not in problem


def test_an_id_that_an_anonymiser_gave_everyone_joins_nobody(tmp_path):
    assert len(set(pellucid.check(dicom_sheet(tmp_path, ["STUDY"] * 6)).cohort.groups)) == 6


@pytest.mark.parametrize(("one", "other"), [("007", "7"), ("P-01", "P01"), ("p 1", "P_001")])
def test_two_spellings_of_a_patient_are_refused_on_two_sides(nodules, one, other):
    sheet = with_columns(
        nodules,
        "spelt.csv",
        patient=lambda number, row: {0: one, 23: other}.get(number, f"Q{number}"),
        split=lambda number, row: "test" if number > 19 else "train",
    )
    (problem,) = pellucid.check(sheet).problems
    assert "both sides" in problem


def test_ids_that_only_look_alike_are_different_patients():
    assert len(set(map(patient_key, ["1-11", "11-1", "111", "A111", "1110"]))) == 5


def test_a_test_sheet_with_the_training_patients_is_refused(nodule_model, tmp_path):
    strangers = write_nodules(tmp_path, 12, seed=3)
    assert not pellucid.evaluate(nodule_model, strangers).notes
    same = with_columns(strangers, "same.csv", patient=lambda number, row: f"00-{number // 2:03}")
    with pytest.raises(InputError, match=r"6 patient.*--allow-seen"):
        pellucid.evaluate(nodule_model, same)
    assert "too good" in pellucid.evaluate(nodule_model, same, allow_seen=True).notes[0]


def test_a_roster_shows_a_few_shared_patients_and_cannot_be_turned_back_into_ids():
    roster = Roster.of([], (f"known {number}" for number in range(400)))
    strangers = [(f"stranger {number}",) for number in range(100_000)]
    rows, beyond_chance = roster.patient_rows(strangers)
    assert (10 < len(rows) < 50, beyond_chance) == (True, False)
    assert roster.patient_rows([*strangers[:97], *((f"known {at}",) for at in range(3))]) == ([97, 98, 99], True)


def test_flipped_and_turned_scans_are_known_as_training_images(nodule_model, tmp_path):
    rows = [["path", "mask", "label"]]
    for number, pose in enumerate((np.flipud, np.fliplr, lambda array: np.rot90(array, 1, (1, 2)))):
        for name, array in zip(("scan", "mask"), make_nodule(number, number % 2), strict=True):
            chests.save_scan(pose(array).astype(np.int16), SPACING, tmp_path / f"{name}{number}.nii")
        rows.append([f"scan{number}.nii", f"mask{number}.nii", ("benign", "malignant")[number % 2]])
    with pytest.raises(InputError, match="trained on 3 of these 3"):
        pellucid.evaluate(nodule_model, write_sheet(tmp_path / "labels.csv", rows))


def test_a_turned_and_recompressed_photograph_is_the_same_image(lesion_model, lesions, tmp_path):
    cohort = pellucid.read_data(lesions)
    original = cohort.cases[0]
    for path, name in ((original.path, "copy.jpg"), (original.mask, "mask.png")):
        Image.open(path).transpose(Image.Transpose.TRANSVERSE).save(tmp_path / name, quality=70)
    copy = original.changed(
        id="copy", path=tmp_path / "copy.jpg", mask=tmp_path / "mask.png", split=cohort.cases[-1].split
    )
    (problem,) = pellucid.check(replace(cohort, cases=(*cohort.cases, copy))).problems
    assert "same image is on both sides" in problem
    with pytest.raises(InputError, match="trained on 1 of these 1"):
        pellucid.evaluate(lesion_model, replace(cohort, cases=(copy,)))


def test_a_jpeg_that_is_read_reduced_still_meets_its_copies_and_shows_its_damage(tmp_path):
    for seed in range(3):
        picture = Image.fromarray(make_lesion(seed).pixels).resize((1024, 768), Image.Resampling.BICUBIC)
        picture.save(tmp_path / f"{seed}.jpg", quality=90)
    original, sideways = Image.open(tmp_path / "0.jpg"), Image.Exif()
    sideways[ExifTags.Base.Orientation] = 6
    original.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "lossless.png")
    original.save(tmp_path / "sideways.jpg", exif=sideways)
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "1.jpg").read_bytes()[:-900])
    assert read_reduced(tmp_path / "0.jpg", LEAST_SIDE_TO_SHRINK).pixels.shape == (192, 256, 3)

    names = ["0.jpg", "lossless.png", "sideways.jpg", "1.jpg", "2.jpg", "cut.jpg"]
    sheet = write_sheet(tmp_path / "labels.csv", [["path", "label"], *([name, "nevus"] for name in names)])
    checked = pellucid.check(sheet)
    images = checked.identities.images
    assert [images.count(image) for image in images[:5]] == [3, 3, 3, 1, 1]
    assert [checked.seen[row].shape for row in (0, 2)] == [[1, 768, 1024], [1, 1024, 768]]
    assert "cut.jpg" in checked.problems[0]


def test_pictures_that_share_only_an_outline_are_not_alike():
    random, disc = np.random.default_rng(0), np.hypot(*(np.mgrid[:96, :96] - 40)) < 20
    pictures = [(disc * 150 + random.normal(50, 5, disc.shape)).astype(np.uint8) for _ in range(40)]
    pictures += [np.full((96, 96), level, np.uint8) for level in (10, 20)] + [
        make_lesion(at).pixels for at in range(20)
    ]
    bits = [texture_bits(pixels) for pixels in pictures]
    assert {pair for pair in alike_pairs(bits, bits) if pair[0] != pair[1]} == set()


def test_with_no_patients_the_report_says_what_that_risks(nodules, tmp_path):
    pellucid.crossval(nodules, tmp_path, folds=2, reports=0, columns={"patient": ""})
    page = (tmp_path / "report.html").read_text()
    assert ("Patients are unknown" in page, "no case of its patient" in page) == (True, False)


def test_a_page_shows_only_named_columns_in_groups_of_five_and_no_folder(nodule_model, tmp_path):
    sheet = with_columns(
        write_nodules(tmp_path / "private", 12, seed=6),
        "named.csv",
        path=lambda number, row: "gone.nii" if number == 11 else row["path"],
        patient=lambda number, row: f"new {number}",
        surname=lambda number, row: f"Quill{number}",
        ward=lambda number, row: "Rarely" if number == 0 else "Often",
    )
    for by, shown in (((), False), ("ward,surname", True)):
        pellucid.evaluate(nodule_model, sheet, tmp_path / "out", by=by)
        page = (tmp_path / "out/report.html").read_text()
        assert [word in page for word in ("Often", "Rarely", "Quill", "private", "gone.nii")] == [shown, 0, 0, 0, 0]
        assert "its file was not found" in page
    nodule_model.explain_all(sheet, tmp_path / "pages")
    assert "private" not in (tmp_path / "pages/index.html").read_text()


def test_a_subgroup_with_one_positive_gives_its_counts_and_a_wide_interval(nodule_model, tmp_path):
    sheet = with_columns(write_nodules(tmp_path, 24, seed=8), "a.csv", ward=lambda at, row: "AB"[at % 2 and at > 1])
    table = next(table for table in pellucid.evaluate(nodule_model, sheet, by="ward").tables if "AUC" in table.columns)
    row = dict(zip(table.columns, table.rows[0], strict=True))
    assert (row["benign"], row["malignant"], row["AUC"]) == (12, 1, "1.000 (0.136 to 1.000)")
    assert row["Sensitivity"] == "1.000 (0.025 to 1.000)"


def test_masks_for_one_class_and_found_lungs_for_the_other_are_refused(tmp_path):
    sheet = chests.write_chests(tmp_path, 12)

    def masks(wanted):
        def write(number, row):
            chests.save_scan(
                chests.make_chest(number).lungs.astype(np.uint8), chests.SPACING, tmp_path / f"{number}.nii"
            )
            return f"{number}.nii" if wanted(number) else ""

        return with_columns(sheet, "masked.csv", mask=write)

    with pytest.raises(InputError, match="mask goes with the class"):
        pellucid.train(masks(lambda number: number % 2))
    assert pellucid.train(masks(lambda number: number < 2)).classes == ("normal", "pneumonia")


def test_a_training_copy_of_a_validation_image_goes_over_with_its_patient(nodules):
    cohort = pellucid.read_data(nodules)
    cases = [replace(case, split=Split.VALIDATION if at > 19 else Split.TRAIN) for at, case in enumerate(cohort.cases)]
    copy = replace(cases[21], id="copy", patient=cases[0].patient, split=Split.TRAIN)
    checked = pellucid.check(replace(cohort, cases=(*cases, copy)))
    assert not checked.problems
    sides = {case.id: case.split for case in checked.cohort.cases}
    assert (sides["copy"], sides[cases[0].id], sides[cases[5].id]) == (Split.VALIDATION, Split.VALIDATION, Split.TRAIN)
