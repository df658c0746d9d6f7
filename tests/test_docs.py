"""The docs' examples run, and their tables agree with the code."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pellucid
from pellucid.cli.main import app
from pellucid.evidence.contours.paper import catalogue as paper
from pellucid.evidence.contours.tissue import catalogue as tissue
from pellucid.synthetic.cells import write_cells
from pellucid.synthetic.chests import SPACING as CHEST_SPACING
from pellucid.synthetic.chests import make_chest, save_scan, write_chests
from pellucid.synthetic.lesions import make_lesion, write_lesions
from tests.outcomes.cohorts import with_outcomes
from tests.processes import run_python
from tests.recipes import SPACING, make_nodule, read_rows, with_columns, write_nodules, write_pairs, write_sheet

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def users_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    rows = read_rows(write_nodules(folder / "nodules"))
    split = [[*row.values(), "train" if number < 18 else "test"] for number, row in enumerate(rows)]
    write_sheet(folder / "nodules/labels.csv", [[*rows[0], "split"], *split])
    with_columns(
        folder / "nodules/labels.csv",
        "rated.csv",
        age=lambda number, row: 50 + number * 7 % 23,
        concept_spiculation=lambda number, row: min(5, round(float(row["diameter"]) / 6)),
    )
    with_outcomes(folder / "nodules/labels.csv", lambda row: float(row["diameter"]) / 20 - 0.3).rename(
        folder / "nodules/followed.csv"
    )
    write_nodules(folder / "clinic", 20, seed=2)
    write_pairs(folder / "pairs", 16)
    write_lesions(folder / "lesions", 16)
    write_chests(folder / "chests", 12)
    write_cells(folder / "cells", 40)
    write_sheet(folder / "patterns.csv", [["pattern", "name", "keep"], ["pattern 1", "", "no"]])
    save_scan(make_chest(500, "ground glass").voxels, CHEST_SPACING, folder / "new/chest.nii.gz")
    voxels, mask = make_nodule(500, large=True)
    save_scan(voxels, SPACING, folder / "new/scan.nii.gz")
    save_scan(mask.astype(np.uint8), SPACING, folder / "new/scan-mask.nii.gz")
    Image.fromarray(make_lesion(500).pixels).save(folder / "new/lesion.png")
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples_run(page, users_folder, monkeypatch, cli):
    monkeypatch.chdir(users_folder)
    for language, code in blocks(page):
        if language == "python":
            exec(code, {})
        for program, *arguments in map(shlex.split, code.splitlines() if language == "sh" else ()):
            status, printed = cli(*arguments)
            assert (program, status) == ("pellucid", 0), printed


def test_the_demo_runs_scans_and_photographs_without_torch_and_says_that_it_is_synthetic(tmp_path):
    code = (
        "import sys, pellucid, pellucid.core.extras as extras; extras.has_extra = lambda _: False; "
        "pellucid.demo(sys.argv[1]); print('torch' in sys.modules)"
    )
    assert run_python(code, tmp_path).strip() == "False"
    index = (tmp_path / "index.html").read_text(encoding="utf-8")
    links = re.findall(r'<a href="(.*?)"', index)
    assert {link.split("/")[0] for link in links} == {"nodules", "chests", "lesions"}
    assert all("synthetic" in (tmp_path / link).read_text(encoding="utf-8") for link in ("index.html", *links))


def test_the_demo_rejects_a_planted_shortcut(tmp_path, monkeypatch):
    monkeypatch.setattr("pellucid.workflows.demo._DEMOS", {})
    assert "cells-atlas.html" in pellucid.demo(tmp_path).read_text(encoding="utf-8")
    assert "the mark" in (tmp_path / "cells-patterns.csv").read_text(encoding="utf-8")
    assert json.loads((tmp_path / "cells-revised/metrics.json").read_text())["accuracy"]["value"] >= 0.95


def test_the_catalogue_lists_every_filter_and_quantity():
    text = (ROOT / "docs/features.md").read_text(encoding="utf-8")
    for entry in (*paper.FILTERS, *tissue.TISSUE_FILTERS, *tissue.GREY_FILTERS):
        assert f"| `{entry.name}` | {entry.meaning} |" in text
    for statistic in paper.STATISTICS:
        assert f"| `{statistic.name}` | {statistic.symbol} |" in text
    for quantity in tissue.QUANTITIES:
        assert f"| `{quantity.name}` | {quantity.unit.replace('{}', 'mm')} |" in text


def test_the_reference_lists_every_command_and_option():
    text = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    documented, offered = set(re.findall(r"--[a-z][a-z-]*", text)), {"--help"}
    for name in app.list_commands(None):
        assert f"| `{name} " in text
        for parameter in app.get_command(None, name).params:
            offered |= {flag for flag in parameter.secondary_opts or parameter.opts if flag.startswith("--")}
    assert documented == offered


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize("name", ["nodules.md", "skin.md"])
def test_a_tutorial_uses_only_columns_of_the_sheet_that_it_shows(name):
    text = (ROOT / "docs" / name).read_text(encoding="utf-8")
    columns = re.search(r"^path,.*", text, re.MULTILINE)[0].replace("concept:", "").split(",")
    used = re.findall(r'(?:--by |--baselines forest,|--correct ")([a-z][a-z ]*?)(?:=|$)', text, re.MULTILINE)
    assert used
    assert set(used) <= set(columns)
