"""Concepts as yes or no, grades and named levels."""

import pytest

import pellucid
from pellucid.core.concepts import ConceptKind, ConceptScale
from pellucid.core.errors import InputError
from pellucid.reading.data import read_inputs
from pellucid.settings.reading import ReadOptions
from tests.recipes import write_sheet


def sheet_of(path, cells):
    write_sheet(path, [["path", "concept:margin"], *([f"{at}.png", cell] for at, cell in enumerate(cells.split("|")))])
    return path


def grade(low, high):
    return ConceptScale(ConceptKind.GRADE, low, high)


def levels(*names):
    return ConceptScale(ConceptKind.LEVELS, levels=names)


@pytest.mark.parametrize(
    ("cells", "scale", "values"),
    [
        ("1|no|1,000|NA|-", ConceptScale(), [True, False, True, None, None]),
        ("+|-|", ConceptScale(), [True, False, None]),
        ("Positive|negative|#N/A", ConceptScale(), [True, False, None]),
        ("|", ConceptScale(), [None, None]),
        ("1|5|3||-", grade(1, 5), [1.0, 5.0, 3.0, None, None]),
        ("1,25|3,333|4.5", grade(1, 5), [1.25, 3.333, 4.5]),
        ("0|1|2|0", grade(0, 2), [0.0, 1.0, 2.0, 0.0]),
        ("0|0.5|1", grade(0, 1), [0.0, 0.5, 1.0]),
        ("Severe|none|MILD.|?", levels("none", "mild", "severe"), ["severe", "none", "mild", None]),
        ("++|-|+", levels("-", "+", "++"), ["++", "-", "+"]),
        (
            "typical|typical|atypical|none",
            levels("none", "atypical", "typical"),
            ["typical"] * 2 + ["atypical", "none"],
        ),
        ("part solid|Part-Solid|part  solid|solid", levels("part solid", "solid"), ["part solid"] * 3 + ["solid"]),
        ("t10|t2|t2|t1", levels("t1", "t2", "t10"), ["t10", "t2", "t2", "t1"]),
    ],
)
def test_a_columns_kind_is_settled_from_all_its_cells(tmp_path, cells, scale, values):
    cohort = pellucid.read_data(sheet_of(tmp_path / "labels.csv", cells))
    assert cohort.scale("margin") == scale
    assert ("margin" in cohort.scales) == (scale.kind is not ConceptKind.YES_NO)
    assert repr([case.concepts.get("margin") for case in cohort.cases]) == repr(values)  # True is not 1.0


@pytest.mark.parametrize(
    ("stray", "others"),
    [
        ("maybe", "yes|no"),
        ("yse", "no|no"),
        ("presnt", "present|absent"),
        ("l", "1|0"),
        ("11", "1|0|0"),
        ("2", "|".join("01" * 6)),
        ("99", "|".join("12345" * 2)),
        ("high", "2|3"),
        ("yes", "2|3"),
        ("3", "mild|severe"),
        ("moderat", "moderate|moderate|mild"),
        ("x", "|"),
        ("-", "1|1"),
        ("-", "mild|severe"),
    ],
)
def test_a_cell_that_does_not_fit_its_column_is_refused_with_its_row(tmp_path, stray, others):
    with pytest.raises(InputError, match=f"^[^\n]*row 2: 'concept:margin' is '{stray}'[^\n]*$"):
        pellucid.read_data(sheet_of(tmp_path / "labels.csv", f"{stray}|{others}"))


def merged(folder, *columns):
    return read_inputs([sheet_of(folder / f"{at}.csv", cells) for at, cells in enumerate(columns)], ReadOptions())


def test_merged_sheets_keep_scales_that_span_them_all(tmp_path):
    assert merged(tmp_path, "1|3", "2|4.5", "|").scales == {"margin": grade(1, 5)}
    assert merged(tmp_path, "severe", "none|mild").scales == {"margin": levels("none", "mild", "severe")}
    with pytest.raises(InputError, match="rated as grade and as levels"):
        merged(tmp_path, "1|3", "mild")


def test_real_nodule_ratings(real_data):
    cohort = pellucid.read_data(real_data("lung-nodules") / "ratings.csv")
    assert [cohort.scale(name) for name in cohort.concepts] == [*[grade(1, 5)] * 5, ConceptScale()]
