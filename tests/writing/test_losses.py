"""A run that fails loses nothing, and a page names no file."""

import itertools
import shutil
import warnings
from pathlib import Path

import pytest

import pellucid
from pellucid.core.tables import Table
from pellucid.report.data import to_csv
from pellucid.writing.ownership import LEDGER, Outputs
from tests.processes import start_python
from tests.reading.dicom_files import VOXELS, make_series, save
from tests.recipes import write_nodules, write_sheet


def visible(folder):
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path.as_posix(): (folder / path).read_bytes() for path in files if not str(path).startswith(".")}


@pytest.fixture
def place(nodule_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_nodules(tmp_path / "drive", 8, seed=5)
    nodule_model.save("model")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "explain model drive --out out",
        "evaluate model drive --out out",
        "predict model drive --out out/table.csv",
        "features drive --out out/table.csv",
    ],
)
def test_an_unmounted_drive_loses_nothing(place, cli, command):
    assert cli(*command.split())[0] == 0
    before = visible(place / "out")
    for path in place.glob("drive/*.gz"):
        path.unlink()
    assert cli(*command.split())[0] > 0
    assert visible(place / "out") == before


def test_a_case_that_fails_keeps_its_earlier_page(place, nodule_model):
    nodule_model.explain_all("drive", "out")
    before = (place / "out/3.html").read_bytes()
    (place / "drive/3.nii.gz").unlink()
    nodule_model.explain_all("drive", "out")
    assert (place / "out/3.html").read_bytes() == before
    assert 'href="3.html"' in (place / "out/index.html").read_text().partition("From earlier runs")[2]


def test_a_second_export_keeps_the_first_and_drops_only_its_own_cases_old_maps(place, nodule_model, nodules):
    def export(model, number):
        model.explain_all(f"drive/{number}.nii.gz", "out", "nifti", mask=f"drive/{number}-mask.nii.gz")
        return {name for name in visible(place / "out") if name != "index.html"}

    first = export(nodule_model, 1)
    assert export(nodule_model, 2) > first
    after = export(pellucid.train(nodules, evidence="contours"), 2)
    assert after > first
    assert not any(name.startswith("2/lesion.") for name in after)


def test_a_killed_evaluation_leaves_the_earlier_one_whole(place, nodules):
    pellucid.evaluate(pellucid.train(nodules, evidence="contours"), "drive", "out")
    before = visible(place / "out")
    code = """
import os, pellucid
from pellucid.workflows import evaluating
evaluating.write_study = lambda *_, **__: os._exit(9)
pellucid.evaluate(pellucid.load("model"), "drive", "out")
"""
    assert start_python(code).wait() == 9
    assert visible(place / "out") == before


def run_into(folder, content, names):
    with Outputs(folder, "test") as outputs:
        for name in names:
            outputs.write(name, content)
        outputs.remove(outputs.earlier_files())


@pytest.mark.parametrize("step", range(6))
def test_a_folder_is_never_a_mix_wherever_its_change_is_stopped(tmp_path, monkeypatch, step):
    folder, killed = tmp_path / "out", tmp_path / "killed"
    run_into(folder, "old", ["report.html", "cases/a.html", "cases/b.html"])
    before, moves, move = visible(folder), itertools.count(), Path.replace

    def failing(path, target):
        if next(moves) == step:
            shutil.copytree(folder, killed)
            raise KeyboardInterrupt
        return move(path, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(KeyboardInterrupt):
        run_into(folder, "new", ["report.html", "cases/a.html", "cases/c.html"])
    assert visible(folder) == before
    assert {path.name for path in folder.glob(".*")} == {LEDGER}
    assert len(set(visible(killed).values())) <= 1
    Outputs(killed, "test")
    assert visible(killed) in (before, dict.fromkeys(["report.html", "cases/a.html", "cases/c.html"], b"new"))


def test_a_model_of_format_1_needs_overwrite(place, cli, nodules):
    shutil.copy(Path(__file__).parents[1] / "storage/format-1/contours-default.pellucid", "old")
    status, printed = cli("train", nodules, "--out", "old")
    assert (status, "--overwrite" in printed) == (2, True)
    assert cli("train", nodules, "--out", "old", "--overwrite")[0] == 0


@pytest.mark.parametrize("ids", [True, False])
def test_a_page_gets_the_kind_of_failure_and_no_path_or_tag(place, nodule_model, ids):
    for number in (2, 3):
        files = make_series(VOXELS, SeriesInstanceUID=f"1.{number}", SeriesNumber=number, SeriesDescription="Mrs Roe")
        save(files, place / f"drive/ROE_JANE/{number} of JANE")
    rows = [[f"{number}.nii.gz", f"{number}-mask.nii.gz", ("benign", "malignant")[number % 2]] for number in range(8)]
    rows = [["path", "mask", "label"], *rows, ["ROE_JANE", "1-mask.nii.gz", "benign"]]
    write_sheet(
        place / "drive/labels.csv", [[*row, f"c{at}" if at else "id"][: 3 + ids] for at, row in enumerate(rows)]
    )
    nodule_model.explain_all("drive", "out/pages")
    pellucid.evaluate(nodule_model, "drive", "out/evaluation", reports=0)
    pellucid.audit(nodule_model, "drive", "out/audit", sample=1)
    for page in ("pages/index.html", "evaluation/report.html", "audit/report.html"):
        text = (place / "out" / page).read_text()
        assert f"{'The case c9' if ids else 'A case'} failed: its image could not be read." in text
        assert not any(word in text for word in ("JANE", "Mrs Roe"))


def test_an_index_of_many_failures_looks_at_the_cohorts_files_a_fixed_number_of_times(place, nodule_model, monkeypatch):
    """Once for each failure took quadratic time."""
    cohort = pellucid.read_data(
        write_sheet(place / "gone.csv", [["path", "label"], *([f"{at}.nii", at % 2] for at in range(200))])
    )
    looks, files = [], type(cohort).files
    monkeypatch.setattr(type(cohort), "files", property(lambda own: looks.append(1) or files.fget(own)))
    nodule_model.explain_all(cohort, "out")
    assert len(looks) < 5
    assert "200 cases each failed: its file was not found." in (place / "out/index.html").read_text()


def test_the_command_line_silences_only_named_warnings(cli, monkeypatch):
    monkeypatch.setattr(
        pellucid, "check", lambda *_, **__: warnings.warn("overflow", RuntimeWarning, 1) or 1 / 0, raising=False
    )
    with pytest.warns(RuntimeWarning, match="overflow"), pytest.raises(ZeroDivisionError):
        cli("check", "data")


def test_a_table_keeps_negative_figures_and_disarms_formulas():
    figures = ("-0.010", "-0.010 (-0.052 to 0.031)", "-850 to -700 HU")
    formulas = ("-1+cmd|x!A0", "-2-SUM(A1)", "=1", "-1 (A1)")
    lines = to_csv(Table("", ("a",), tuple((cell,) for cell in figures + formulas))).splitlines()
    assert lines[1:] == [*figures, *(f"'{cell}" for cell in formulas)]


def test_a_note_that_many_cases_share_is_quoted(tmp_path):
    rows = []
    for number in range(4):
        save(make_series(VOXELS + number, [0, 1, 2, 3, 5, 7, 9, 11]), tmp_path / str(number))
        rows.append([number, number % 2])
    warned = pellucid.check(write_sheet(tmp_path / "labels.csv", [["path", "label"], *rows])).warnings
    assert warned[0].startswith('4 of the 4 cases have this note: "Slices')
