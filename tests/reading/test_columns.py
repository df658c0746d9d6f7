"""Columns that could be the split, the patient or the mask."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pellucid
from pellucid.core.classes import find_concept
from pellucid.core.errors import InputError
from pellucid.reading.data import read_inputs
from pellucid.settings.reading import ReadOptions
from tests.recipes import write_sheet

VALUES = {
    "split": ["train", "train", "validation", "test"],
    "patient": ["p1", "p1", "p2", "p3"],
    "mask": [f"drawn/{at}.png" for at in range(4)],
}
PLAIN = {
    "split": ["split", "set", "subset", "data set", "partition", "train test", "fold", "data split"],
    "patient": ["patient", "patient id", "subject", "subject no", "mrn", "participant code", "id patient", "pat id"],
    "mask": ["mask", "mask path", "mask file name", "segmentation", "seg path", "lesion mask", "path to mask"],
}
DOUBTFUL = {
    "split": ["spilt", "old split", "use", "ensemble"],
    "patient": ["case id", "lesion id", "patinet", "paciente", "anon patient id", "patient name", "pid", "study id"],
    "mask": ["lung mask", "annotation", "gt", "roi file", "label path", "contour"],
}


def read(folder, spare, **options):
    columns = {"path": [f"{at}.png" for at in range(4)], "label": "abab", **spare}
    write_sheet(folder / "labels.csv", [list(columns), *zip(*columns.values(), strict=True)])
    return pellucid.read_data(folder, **options)


def values_of(cohort, role):
    return [getattr(case, role) for case in cohort.cases]


@st.composite
def spellings(draw, names):
    role = draw(st.sampled_from(list(names)))
    words = map(draw(st.sampled_from([str.lower, str.upper, str.title])), draw(st.sampled_from(names[role])).split())
    name = draw(st.sampled_from([" ", "_", "-", ".", "", "\u00a0", "\n"])).join(words)
    return role, draw(st.sampled_from(["{}", " {} ", "{}:", "{} #", "_{}", "{}*"])).format(name)


@settings(max_examples=200)
@given(spellings(PLAIN))
def test_a_plain_column_is_taken_however_it_is_spelt(tmp_path, spelling):
    role, name = spelling
    expected = values_of(read(tmp_path, {role: VALUES[role]}), role)
    assert all(expected)
    assert values_of(read(tmp_path, {name: VALUES[role]}), role) == expected


@settings(max_examples=200)
@given(spellings(DOUBTFUL))
def test_a_doubtful_column_is_refused_until_the_user_says_what_it_is(tmp_path, spelling):
    role, name = spelling
    spare = {name: VALUES[role]}
    with pytest.raises(InputError, match=f"could be the {role}"):
        read(tmp_path, spare)
    assert all(values_of(read(tmp_path, spare, columns={role: name}), role))
    assert not any(values_of(read(tmp_path, spare, columns={role: ""}), role))


@pytest.mark.parametrize(
    "spare",
    [
        {"set": "1122"},
        {"is_test": "0001"},
        {"remark": ["", "", "", "test"]},
        {"arm": ["dev", "dev", "holdout", "holdout"]},
        {"": VALUES["split"]},
        {"set": VALUES["split"], "fold": VALUES["split"][::-1]},
        {"subject": "1123", "mrn": "7899"},
        {"split": ["", "", "", ""], "used for": VALUES["split"]},
        {"second": [f"{at}_seg.nii.gz" for at in range(4)]},
    ],
)
def test_other_doubts_are_refused(tmp_path, spare):
    with pytest.raises(InputError, match="could be the"):
        read(tmp_path, spare)


@pytest.mark.parametrize(
    "spare",
    [
        {"fold": "1231"},
        {"patient_age": ["61", "61", "70", "48"]},
        {"inpatient": "abab", "pT": "1123"},
        {"test": ["positive", "negative", "negative", "positive"]},
        {"case_id": "1234"},
        {"has_mask": "0101", "segment": ["S1", "S2", "S2", "S4"]},
        {"set": ["validation"] * 4},
    ],
)
def test_ordinary_columns_stay_ordinary(tmp_path, spare):
    cohort = read(tmp_path, spare)
    assert not any(any(values_of(cohort, role)) for role in VALUES)
    assert list(cohort.cases[0].columns) == [name.lower() for name in spare]


def test_a_column_of_the_roles_own_name_ends_the_search(tmp_path):
    cohort = read(tmp_path, {"subject": "7899", "patient": VALUES["patient"], "case id": "1122"})
    assert values_of(cohort, "patient") == VALUES["patient"]


def test_two_numberings_of_the_same_patients_agree(tmp_path):
    cohort = read(tmp_path, {"subject": "1123", "mrn": "7789"})
    assert values_of(cohort, "patient") == list("1123")
    assert cohort.notes == ("Read the column 'subject' as the patient.",)


def test_one_column_may_have_two_roles(tmp_path):
    cohort = read(tmp_path, {"code": "wxyz"}, columns={"id": "code", "patient": "code"})
    assert values_of(cohort, "id") == values_of(cohort, "patient") == list("wxyz")


def test_predicting_needs_the_mask_settled_but_not_the_split_or_patient(tmp_path):
    read(
        tmp_path, {"set": "1122", "case id": "1123", "mask_path": VALUES["mask"]}, columns={"split": "", "patient": ""}
    )
    assert all(values_of(read_inputs([tmp_path], ReadOptions()), "mask"))


def test_concepts_match_across_separators_and_case():
    names = ["blue whitish veil", "milia-like cysts", "ER-"]
    assert find_concept("Blue_Whitish-veil", names) == find_concept("BlueWhitishVeil", names) == names[0]
    assert find_concept("milia like  cysts", names) == names[1]
    assert find_concept("ER", names) is find_concept("blue veil", names) is None


def test_an_outline_is_not_taken_for_the_mask(tmp_path):
    cohort = read(tmp_path, {"outline:streaks": [f"{at}_mask.png" for at in range(4)]})
    assert [(case.mask, list(case.image.outlines)) for case in cohort.cases] == [(None, ["streaks"])] * 4
