from dataclasses import replace

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pellucid
from pellucid.core.errors import InputError, PellucidError
from pellucid.reading import cells

CLEAN = (
    "id,path,label,patient,split,concept:veil\n007,a.png,NA,1,train,1\n008,b.png,None,2,test,0\n009,c.png,NA,2,test,\n"
)


def read(folder, text, name="labels.csv", **options):
    (folder / name).write_bytes(text.encode())
    return replace(pellucid.read_data(folder / name, **options), sheets=())


def test_text_stays_text_and_blank_is_unknown(tmp_path):
    cohort = read(tmp_path, CLEAN)
    assert [case.id for case in cohort.cases] == ["007", "008", "009"]
    assert cohort.classes == ("NA", "None")
    assert [case.concepts for case in cohort.cases] == [{"veil": True}, {"veil": False}, {}]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Study of lesions, 2024\n\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
        CLEAN.replace(",", " , ").replace("path", "Path").replace("concept:veil", "Concept: VEIL"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN + CLEAN.splitlines()[0],
        CLEAN.replace("train,1", "Training,1.0").replace("test,0", "TEST,0.0").replace(",2,", ",2.0,", 1),
        *(
            CLEAN.replace(",1\n", f",{yes}\n").replace(",0\n", f",{no}\n")
            for yes, no in [("yes", "No"), ("TRUE", "false"), ("present", "absent")]
        ),
    ],
)
def test_sheets_as_people_save_them_equal_the_clean_one(tmp_path, text):
    assert read(tmp_path, text) == read(tmp_path, CLEAN)


def test_a_workbook_with_a_title_numbers_and_merged_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    rows = [["Title"], [], CLEAN.splitlines()[0].split(","), ["007", "a.png", "NA", 1, "train", True]]
    for row in [*rows, ["008", "b.png", "None", 2.0, "test", 0], ["009", "c.png", "NA", None, "test", None]]:
        sheet.append(row)
    sheet.merge_cells("D5:D6")
    book.save(tmp_path / "labels.xlsx")
    assert pellucid.read_data(tmp_path).cases == read(tmp_path, CLEAN, "clean.csv").cases


def test_labels_that_differ_in_case_or_spacing_are_one_class(tmp_path):
    assert read(tmp_path, "path,label\na,nevus\nb, Nevus\nc,nevus \nd,in  situ\ne,in situ").classes == (
        "in situ",
        "nevus",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("train,1", "train,maybe"), "row 2: 'concept:veil' is 'maybe'"),
        (CLEAN.replace("train", "holdout"), "row 2: the split is 'holdout'"),
        (CLEAN.replace("b.png", "b,1.png"), "row 3: it has more cells"),
        (CLEAN.replace("b.png", '"b.png'), "stray quote"),
        (CLEAN.replace("None", "#REF!"), "spreadsheet error"),
        (CLEAN.replace("patient", "Label"), "two columns"),
        (CLEAN.replace("path", "file"), "--column path=NAME"),
        ("path,label\n", "no cases"),
    ],
)
def test_an_ambiguous_sheet_gets_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_another_encoding_is_refused(tmp_path):
    (tmp_path / "labels.csv").write_bytes("path,label\né.png,a".encode("cp1252"))
    with pytest.raises(InputError, match="UTF-8"):
        pellucid.read_data(tmp_path)


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "MOST_ROWS", 2)
    with pytest.raises(InputError, match="limit of 2 rows"):
        read(tmp_path, CLEAN)


def test_columns_and_classes_can_be_renamed(tmp_path):
    theirs = CLEAN.replace("path", "File Name").replace("concept:veil", "BWV").replace("None", "x")
    options = {"columns": {"path": "file name", "concept:veil": "BWV"}, "class_map": {"X": "None"}}
    assert read(tmp_path, theirs, **options) == read(tmp_path, CLEAN)


def test_paths_are_found_as_typed_where_one_file_matches(tmp_path):
    (tmp_path / "My Scans").mkdir()
    for name in ("cafe\u0301.png", "病例.PNG", "twin.png", "TWIN.png"):
        (tmp_path / "My Scans" / name).touch()
    cohort = read(tmp_path, "path\nmy scans\\caf\u00e9.png\nMy Scans/病例.png\nMy Scans/Twin.png")
    assert [case.path.exists() for case in cohort.cases] == [True, True, False]


pieces = st.sampled_from(
    [
        "path",
        "label",
        "split",
        "spacing",
        "concept:",
        ",",
        ";",
        "\t",
        '"',
        "\n",
        "\r",
        "\0",
        "1",
        "/",
        "..",
        "é",
        "x" * 300,
    ]
)


@settings(max_examples=300)
@given(st.sampled_from(["", "path,label\n", CLEAN]), st.lists(pieces | st.text(max_size=3), max_size=20))
def test_any_text_gives_a_cohort_or_our_own_error(tmp_path, start, rest):
    try:
        assert read(tmp_path, start + "".join(rest)).cases
    except PellucidError as error:
        assert "labels.csv" in str(error)
