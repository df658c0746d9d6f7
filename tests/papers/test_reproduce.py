import pytest

import pellucid
from pellucid.papers.tables.layouts import LAYOUTS, GridScope
from pellucid.papers.tables.runs import ScanRun
from pellucid.synthetic.chests import SPACING, make_chest, save_scan
from tests.public_layouts import write_derm7pt
from tests.recipes import read_rows

QUICK = {"seeds": 1, "epochs": "12,0,1", "baseline_epochs": 0, "backbones": "resnet18.a1_in1k"}


@pytest.fixture(scope="module")
def derm7pt(tmp_path_factory):
    return write_derm7pt(tmp_path_factory.mktemp("derm7pt"), 24)


@pytest.mark.parametrize(
    ("table", "count", "place", "printed"),
    [
        ("concepts-1", 81, ["segmenter", "coherent", "densenet201", "derm7pt"], 85.73),
        ("concepts-2", 27, ["densenet201", "derm7pt", "balanced_accuracy"], 0.773),
        ("concepts-3", 36, ["resnet101", "ph2", "baseline", "l2"], 7.48),
        ("concepts-5", 21, ["A+u", "densenet201", "derm7pt"], 86.25),
        ("contours-1", 210, ["80x150x150", "hc1-logistic", "geometric_mean"], 0.883),
    ],
)
def test_each_grid_is_whole_and_carries_the_papers_figures(table, count, place, printed):
    cells = list(LAYOUTS[table].cells(GridScope(3, (), (), (100, 30, 10), 30, None)))
    assert len(cells) == count
    assert [cell.paper for cell in cells if list(cell.place.values()) == place] == [printed]


def test_every_column_of_the_contour_table_runs_on_mosmeds_layout_and_resumes(tmp_path, monkeypatch):
    for number in range(16):
        grade, finding = (("CT-0", "normal"), ("CT-2", "ground glass"))[number % 2]
        save_scan(
            make_chest(number, finding).voxels, SPACING, tmp_path / f"data/studies/{grade}/study_{number:04}.nii.gz"
        )
    options = {"sizes": "2x32x32", "baseline_epochs": 1}
    part = pellucid.reproduce("contours-1", tmp_path / "data", tmp_path / "out", only={"model": "hc2-tree"}, **options)
    assert [row[-1] for row in part.rows].count("not run") == 13 * 3
    whole = pellucid.reproduce("contours-1", tmp_path / "data", tmp_path / "out", **options)
    assert [row["status"] for row in read_rows(tmp_path / "out/contours-1.csv")] == ["run"] * 14 * 3
    monkeypatch.setattr(ScanRun, "execute", None)
    assert pellucid.reproduce("contours-1", tmp_path / "data", tmp_path / "out", **options) == whole


def test_the_concept_tables_run_and_say_what_did_not(derm7pt, tmp_path):
    def run(table, **options):
        pellucid.reproduce(table, derm7pt, tmp_path, **QUICK | options)
        return read_rows(tmp_path / f"{table}.csv")

    first = run("concepts-1", only={"input": "segmenter,manual"})
    statuses = {(row["input"], row["status"][:34]) for row in first if row["data"] == "derm7pt"}
    assert statuses == {("raw", "not run"), ("segmenter", "run"), ("manual", "not run: Derm7pt has no manual mas")}
    assert {row["status"] for row in first if row["data"] == "ph2"} == {"not run: The data is absent."}
    for table, only, count in (
        ("concepts-2", {}, 3),
        ("concepts-3", {}, 4),
        ("concepts-5", {"losses": "A"}, 3),
        ("concepts-figure-4", {"input": "segmenter"}, 2),
        ("concepts-gamma", {"gamma": "0.9"}, 2),
    ):
        assert sum(bool(row["ours"]) for row in run(table, only=only)) == count
    fourth = run("concepts-4", backbones="resnet18.a1_in1k,mobilenetv3_large_100.ra_in1k")
    assert {row["measure"] for row in fourth if row["ours"] and 0 < float(row["ours"]) <= 1} == {"cosine", "dice"}
