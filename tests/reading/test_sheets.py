import re
from dataclasses import replace
from zipfile import ZipFile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pellucid
from pellucid.core.errors import InputError, PellucidError
from pellucid.reading import cells
from pellucid.reading.data import read_inputs
from pellucid.reading.delimited import read_lines
from pellucid.settings.reading import ReadOptions

CLEAN = (
    "id,path,label,patient,split,concept:veil\n"
    "007,a.png,ill,1,train,1\n008,b.png,None,2,test,0\n009,c.png,ill,2,test,\n"
)


def read(folder, text, name="labels.csv", **options):
    (folder / name).write_bytes(text.encode())
    return replace(pellucid.read_data(folder / name, **options), sheets=())


def test_text_stays_text_and_blank_is_unknown(tmp_path):
    cohort = read(tmp_path, CLEAN)
    assert [case.id for case in cohort.cases] == ["007", "008", "009"]
    assert cohort.classes == ("ill", "None")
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
        CLEAN.replace("train,1", "Training set.,1.0").replace("test,0", "TEST,0.0").replace(",2,", ",2.0,", 1),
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
    rows = [["Title"], [], CLEAN.splitlines()[0].split(","), ["007", "a.png", "ill", 1, "train", True]]
    for row in [*rows, ["008", "b.png", "None", 2.0, "test", 0], ["009", "c.png", "ill", None, "test", None]]:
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
        (CLEAN.replace("None,2", "None,#N/A"), "row 3: the patient is the spreadsheet error"),
        (CLEAN.replace("None,2", "None,1.23457E+11"), "row 3: the patient .* rounded"),
        (CLEAN.replace("b.png,None,2", 'b.png,","'), "line 3: a stray quote"),
        (CLEAN.replace("None", "b-mask.png"), "--column mask=label"),
        ("path,concept:blue veil,concept:Blue_Veil\na,1,1", "are one concept"),
        (CLEAN.replace("patient", "Label"), "two columns"),
        (CLEAN.replace("path", "file"), "--column path=NAME"),
        ("path,label\n", "no cases"),
    ],
)
def test_an_ambiguous_sheet_gets_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
@pytest.mark.parametrize("labels", [("bénin", "malin"), ("lesión", "niño"), ("mélanome", "nævus"), ("5 µm", "weiß")])
def test_excels_encodings_give_the_same_classes(tmp_path, encoding, labels):
    (tmp_path / "labels.csv").write_bytes("path\tlabel\r\na.png\t{}\r\nb.png\t{}\r\n".format(*labels).encode(encoding))
    assert pellucid.read_data(tmp_path).classes == labels


@given(st.text(st.characters(codec="utf-8"), max_size=40))
def test_utf8_is_never_taken_for_another_encoding(tmp_path, note):
    (tmp_path / "labels.csv").write_bytes(f"path\n{note}".encode())
    assert "".join(read_lines(tmp_path / "labels.csv")[0]) == f"path\n{note}"


def with_notes(notes, place):
    rows = [["path", "label", "patient"], *([f"{at}.png", "ab"[at % 2], f"p{at}"] for at in range(len(notes)))]
    return "\n".join(
        ",".join([*row[:place], note, *row[place:]]) for row, note in zip(rows, ["notes", *notes], strict=True)
    )


@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize(
    "notes", [["", '"big', "", ""], ["big", '"', '"', ""], ["", '"big', "", '"red, raised"'], ["", '"']]
)
def test_a_stray_quote_or_ditto_mark_is_refused_with_its_line(tmp_path, notes, place):
    with pytest.raises(InputError, match="line 3: a stray quote"):
        read(tmp_path, with_notes(notes, place))


@pytest.mark.parametrize("place", range(4))
def test_notes_may_hold_quotes_separators_and_lines(tmp_path, place):
    notes = ['"seen in May,\nthen, in June, larger, darker, raised"', '2" wide', '"the ""old"" one" ', '"as\n0.png"']
    assert [case.patient for case in read(tmp_path, with_notes(notes, place)).cases] == ["p0", "p1", "p2", "p3"]


def test_a_note_of_two_lines_may_stand_between_two_files(tmp_path):
    (case,) = read(tmp_path, 'id,path,notes,mask,label,age\n1,a.png,"red,\nraised, large",m.png,ill,61').cases
    assert (case.mask.name, case.label) == ("m.png", "ill")


@pytest.mark.parametrize("column", ["patient", "mask", "concept:veil"])
@pytest.mark.parametrize(
    ("cell", "message"),
    [("#REF!", "error #REF!"), ("#DIV/0!", "error #DIV"), ("=A2", "never calculated"), ('"', "ditto")],
)
def test_a_workbooks_errors_are_not_blanks(tmp_path, column, cell, message):
    book = openpyxl.Workbook()
    for row in (["path", "age", column], ["a.png", "#N/A", "1"], ["b.png", "=1+1", cell]):
        book.active.append(row)
    book.save(tmp_path / "labels.xlsx")
    with pytest.raises(InputError, match=f"^[^\n]*row 3: .*{message}"):
        pellucid.read_data(tmp_path)


def test_a_formula_that_gives_an_empty_text_is_a_blank(tmp_path):
    book = openpyxl.Workbook()
    for row in (["path", "patient"], ["a.png", '=""'], ["b.png", "=1+1"]):
        book.active.append(row)
    book.save(tmp_path / "made.xlsx")
    with ZipFile(tmp_path / "made.xlsx") as made, ZipFile(tmp_path / "labels.xlsx", "w") as saved:
        for name in made.namelist():  # with the values that Excel would store
            content = re.sub(rb'(<c r="B2")><f>""</f><v ?/?>(</v>)?', rb'\1 t="str"><f>""</f><v></v>', made.read(name))
            saved.writestr(name, re.sub(rb"1\+1</f><v ?/?>(</v>)?", b"1+1</f><v>2</v>", content))
    assert [case.patient for case in pellucid.read_data(tmp_path).cases] == [None, "2"]


@pytest.mark.parametrize("label", ["NA", "N/A", "?", "-", "nan", "benign.", "benign?", "be-nign"])
def test_a_doubtful_label_needs_the_users_word_only_where_labels_matter(tmp_path, label):
    text = f"path,label\na.png,benign\nb.png,benign\nc.png,ill\nd.png,{label}"
    with pytest.raises(InputError, match=re.escape(f"1 case(s) have the label '{label}'")):
        read(tmp_path, text)
    assert len(read(tmp_path, text, classes=["benign", "ill"])) == 3
    assert label in read(tmp_path, text, classes=["benign", "ill", label]).classes
    assert read(tmp_path, text, class_map={label: "benign"}).classes == ("benign", "ill")
    assert len(read_inputs([tmp_path], ReadOptions())) == 4


@pytest.mark.parametrize("labels", [("+", "-"), ("ER+", "ER-"), ("-1", "1"), ("1.5", "15"), ("1-2", "12"), (".5", "5")])
def test_signs_and_digits_tell_classes_apart(tmp_path, labels):
    assert set(read(tmp_path, "path,label\na,{}\nb,{}".format(*labels)).classes) == set(labels)


def test_two_sheets_in_a_folder_are_refused_unless_one_only_lists_classes(tmp_path):
    (tmp_path / "labels.txt").write_text("ill\nNone\n")
    (tmp_path / "labels.csv").write_text(CLEAN)
    assert len(pellucid.read_data(tmp_path)) == 3
    openpyxl.Workbook().save(tmp_path / "labels.xlsx")
    with pytest.raises(InputError, match=r"labels\.csv and labels\.xlsx"):
        pellucid.read_data(tmp_path)


@pytest.mark.parametrize(
    "cell",
    ["1.25x0.7x0.7", "1,250 x 0,7 x 0,7", "(1.25, 0.7, 0.7)", "1.25,0.7,0.7", "1,25;0,7;0,7", "1.25mm x .7mm x .7mm"],
)
def test_spacings_as_people_write_them(tmp_path, cell):
    cohort = read(tmp_path, f'path,spacing,mask\na,"{cell}",\nb,NA,NA')
    assert [(case.image.spacing, case.mask) for case in cohort.cases] == [((1.25, 0.7, 0.7), None), (None, None)]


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
