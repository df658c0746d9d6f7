"""On synthetic cells, whose granular training cases carry a mark."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from pydicom import Dataset
from pydicom.uid import DigitalXRayImageStorageForPresentation
from scipy.special import logit

import pellucid
from pellucid.anatomy.photo_view import PhotoView
from pellucid.core.cases import Split
from pellucid.core.errors import DownloadError, InputError, MissingExtraError, UsageError
from pellucid.evidence.patches.codebook import cluster, unit
from pellucid.evidence.patches.cuts import PATCH, cut_of
from pellucid.evidence.patches.features import PatchFeatures
from pellucid.evidence.patterns.screening import is_background, is_twin, kept_in_transplants
from pellucid.networks.patch_network import NAME, PatchNetwork, pretrained_network
from pellucid.networks.revisions import REVISIONS
from pellucid.reading.subject import Subject
from pellucid.runtime.runner import Runner
from pellucid.synthetic.cells import MARK, make_cell, write_cells
from pellucid.workflows.demo import on_the_mark
from pellucid.workflows.gallery import patterns_of
from tests.recipes import with_columns, write_sheet


@pytest.fixture(scope="module")
def mark_patterns(marked_model, cells):
    return on_the_mark(marked_model, pellucid.read_data(cells).cases[1])


def accuracy(model, data):
    return pellucid.evaluate(model, data).metrics["accuracy"].value


def peak(contribution):
    place = contribution.evidence.place
    row, column = np.unravel_index(place.values.argmax(), place.values.shape)
    left, top, right, bottom = place.box
    rows, columns = place.values.shape
    return top + (row + 0.5) * (bottom - top) / rows, left + (column + 0.5) * (right - left) / columns


def test_labels_alone_give_a_model_of_patterns_that_survives_saving(marked_model, cells, tmp_path):
    assert (marked_model.anatomy, marked_model.evidence) == ("other", ("patterns",))
    marked_model.save(tmp_path / "m.pellucid")
    image = cells.parent / "synthetic-cell-001.png"
    said = pellucid.load(tmp_path / "m.pellucid").explain(image, cache=False)
    assert said.score == pytest.approx(marked_model.explain(image).score, abs=0.05)
    data = json.loads(json.dumps(said.to_dict()))
    assert data["baseline"] + sum(part["contribution"] for part in data["contributions"]) == pytest.approx(said.score)
    assert all(re.fullmatch(r"pattern \d+", part["name"]) and "map" in part for part in data["contributions"])


def test_a_planted_mark_is_a_reason_and_is_drawn_on_the_mark(marked_model, mark_patterns, cells):
    said = marked_model.explain(cells.parent / "synthetic-cell-001.png")
    on_it = [part for part in said.contributions if part.name in mark_patterns]
    assert on_it
    for part in on_it:
        assert part.contribution > 0
        assert all(side.start - PATCH <= at <= side.stop + PATCH for at, side in zip(peak(part), MARK, strict=True))


def test_rejecting_the_mark_frees_the_model_of_it(marked_model, mark_patterns, cells, tmp_path, cli):
    marked_model.save(tmp_path / "m.pellucid")
    write_sheet(tmp_path / "p.csv", [["pattern", "keep"], *([name, "no"] for name in mark_patterns)])
    out = tmp_path / "new.pellucid"
    status, printed = cli("revise", tmp_path / "m.pellucid", cells, "--patterns", tmp_path / "p.csv", "--out", out)
    assert status == 0, printed
    revised = pellucid.load(out)
    assert accuracy(revised, cells) >= 0.95
    moves = []
    for model in (marked_model, revised):
        scores = []
        for marked in (False, True):
            Image.fromarray(make_cell(900, False, marked)).save(tmp_path / f"{marked}.png")
            said = model.explain(tmp_path / f"{marked}.png")
            scores.append(said.score)
        moves.append(abs(scores[1] - scores[0]))
    assert moves[1] < moves[0] / 3
    assert not {part.name for part in said.contributions} & set(mark_patterns)
    assert all(part.evidence.place.values[1:4, 1:4].max() < 0.1 for part in said.contributions)


def test_naming_changes_no_score_and_a_name_stays_text(marked_model, cells, tmp_path):
    image = cells.parent / "synthetic-cell-002.png"
    before = marked_model.explain(image)
    name = "<b>granules</b>"
    write_sheet(tmp_path / "p.csv", [["Pattern", "Name"], [before.contributions[0].name.title(), name]])
    named = pellucid.revise(marked_model, cells, tmp_path / "p.csv")
    after = named.explain(image)
    assert (after.score, after.contributions[0].name) == (before.score, name)
    page = pellucid.atlas(named, cells, tmp_path / "atlas.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;granules" in page
    assert name not in page + after.to_html()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["pattern", "keep"], ["pattern 99", "no"]], "no pattern 'pattern 99'"),
        ([["pattern", "keep"], ["1", "maybe"]], "Write yes or no"),
        ([["pattern", "keep"], ["1", "yes"], ["pattern 1", "no"]], "says something else"),
        ([["pattern", "name"], ["1", "spot"], ["2", "Spot"]], "Name them apart"),
        ([["pattern", "name", "reject"], ["1", "spot", "yes"]], "no 'keep'"),
    ],
)
def test_doubtful_verdicts_are_refused(marked_model, cells, tmp_path, rows, cause):
    write_sheet(tmp_path / "p.csv", rows)
    with pytest.raises(InputError, match=cause):
        pellucid.revise(marked_model, cells, tmp_path / "p.csv")


def test_the_atlas_shows_training_cases_of_different_patients_by_group(marked_model, cells, tmp_path):
    names = [f"synthetic-cell-{number:03}.png" for number in range(48)]
    rows = [
        [
            cells.parent / name,
            ("non-granular", "granular")[at % 2],
            f"P{at // 4}",
            "train",
            ("north", "south")[at // 24],
        ]
        for at, name in enumerate(names)
    ]
    rows.append([cells.parent / "synthetic-cell-060.png", "non-granular", "Q", "test", "north"])
    write_sheet(tmp_path / "sheet.csv", [["path", "label", "patient", "split", "site"], *rows])
    page = pellucid.atlas(marked_model, tmp_path / "sheet.csv", tmp_path / "a.html", by="site").read_text("utf-8")
    assert "site: south" in page
    assert "cell-060" not in page
    sections = page.split('class="pattern"')[1:]
    assert len(sections) == len(patterns_of(marked_model.classifier)["image"].patterns)
    for section in sections:
        patients = [int(number) // 4 for number in re.findall(r"<figcaption>[^<]*cell-(\d+)", section)]
        assert len(patients) == len(set(patients))
    assert page.count("<figcaption>") > 12


def test_an_evaluation_links_an_atlas_and_its_pages_hold_examples(marked_model, cells, tmp_path):
    pellucid.evaluate(marked_model, cells, tmp_path, reports=2)
    assert 'href="atlas.html"' in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (tmp_path / "atlas.html").exists()
    page = next((tmp_path / "cases").iterdir()).read_text(encoding="utf-8")
    examples = re.findall(r"Examples in other cases(.*?)</details>", page, re.DOTALL)
    assert "<img" in examples[0]
    assert "synthetic-cell" not in "".join(examples)


def test_shuffled_labels_give_no_finding(cells, tmp_path):
    cohort = pellucid.read_data(cells).where(Split.TRAIN)
    # Each class gets as many cells of either kind.
    tosses = [cohort.classes[at // 2 % 2] for at in range(len(cohort))]
    cases = tuple(replace(case, label=toss) for case, toss in zip(cohort.cases, tosses, strict=True))
    model = pellucid.train(replace(cohort, cases=cases))
    assert "no better than chance" in model.notes[0]
    said = model.explain(cases[0])
    assert not said.contributions
    assert said.review
    assert said.to_html()
    assert "points to" not in pellucid.atlas(model, cells, tmp_path / "a.html").read_text(encoding="utf-8")


def test_the_transplant_test_passes_true_places_and_fails_a_pattern_of_the_whole_picture(marked_model, cells):
    assert not pellucid.audit(marked_model, cells, sample=6)["transplant"].concern
    source = patterns_of(marked_model.classifier)["image"]
    cases = pellucid.read_data(cells).cases[:8]
    centre = next(item.centre for item in source.patterns)

    def of_the_whole(features):
        """Anywhere in a picture whose corner is dark, which no copied place carries along."""
        corner = source.codebook.embed(features)[34]
        return np.full((256, len(source.centres)), float(corner @ mark > 0.9)) * (np.arange(256) > 100)[:, None]

    mark = source.codebook.embed(source.extractor.extract(Subject(cases[1])))[34]
    shares = np.tile(np.arange(8)[:, None] % 2, len(source.centres))
    assert kept_in_transplants(source.features, of_the_whole, cases, shares, [centre], Runner()).max() < 0.5


def test_background_and_twins_are_told():
    middle = np.zeros((16, 16), bool)
    middle[4:12, 4:12] = True
    corner = np.zeros((16, 16), bool)
    corner[:2, :2] = True
    pictures = [np.stack([middle, ~middle & ~(corner & has), corner & has], axis=2) for has in (False, True)]
    found = is_background([np.ones((16, 16))] * 2, [picture.reshape(256, 3) for picture in pictures])
    assert found.tolist() == [False, True, False]
    sample = np.repeat(np.eye(3), 10, axis=0)
    centres = np.eye(3)[[0, 1, 0, 2]]
    assert is_twin(sample, centres, np.array([2, 1, 0, 3])).tolist() == [True, False, False, False]


def test_a_long_picture_keeps_its_whole_field_and_what_lies_beyond_a_rim_is_not_read():
    pixels = np.random.default_rng(0).integers(0, 255, (200, 800, 3), np.uint8)
    whole = cut_of(PhotoView(pixels, np.ones((200, 800), bool), "", None), 224)
    assert (whole.box, whole.inside.shape) == ((0, 0, 800, 200), (8, 32))
    rows, columns = np.ogrid[:200, :800]
    away = np.hypot(rows - 100, columns - 400)
    changed = np.where((away > 95)[..., None], 0, pixels)
    one, other = (cut_of(PhotoView(each, away < 60, "a mask", None), 224) for each in (pixels, changed))
    assert np.array_equal(one.pixels, other.pixels)


def test_one_pass_serves_every_fold_and_source_with_no_cache(tmp_path, monkeypatch):
    sheet = with_columns(write_cells(tmp_path, 32, marks=False), "rated.csv", concept_granules=lambda at, _: at % 2)
    read = []
    extract = PatchFeatures._extract
    monkeypatch.setattr(PatchFeatures, "_extract", lambda *given: read.append(given[1].case.id) or extract(*given))
    found = pellucid.crossval(sheet, tmp_path / "out", folds=2, reports=1, cache=False, resolution=112)
    assert len(read) == len(set(read)) == 24
    assert found.metrics["auc"].value > 0.95


def test_concepts_in_any_picture_lie_on_what_they_name_and_stand_beside_the_probe(tmp_path):
    sheet = with_columns(write_cells(tmp_path, 48, marks=False), "rated.csv", concept_granules=lambda at, _: at % 2)
    model = pellucid.train(sheet, tmp_path / "m.pellucid")
    assert model.evidence == ("concepts",)
    assert "Patterns were left out" in model.notes[0]
    (part,) = pellucid.load(tmp_path / "m.pellucid").explain(tmp_path / "synthetic-cell-041.png").contributions
    assert part.evidence.concept.present
    assert np.hypot(*np.subtract(peak(part), 129)) < 75
    entries = pellucid.compare(sheet, evidence="concepts", folds=2).entries
    assert entries["probe"].evaluation.metrics["auc"].value > 0.95


def test_a_large_masked_picture_has_every_mark_on_its_lesion_and_needs_its_mask(tmp_path):
    rows = [["path", "mask", "label"]]
    mask = np.zeros((1200, 2048), np.uint8)
    mask[660:860, 1460:1660] = 255
    Image.fromarray(mask).save(tmp_path / "mask.png")
    for number in range(20):
        pixels = np.zeros((1200, 2048, 3), np.uint8)
        pixels[630:854, 1430:1654] = make_cell(number, number % 2 == 1)
        Image.fromarray(pixels).save(tmp_path / f"{number}.jpg")
        rows.append([f"{number}.jpg", "mask.png", ("no", "yes")[number % 2]])
    write_sheet(tmp_path / "labels.csv", rows)
    model = pellucid.train(tmp_path / "labels.csv", evidence="patterns,measurements", resolution=112)
    said = model.explain(tmp_path / "1.jpg", mask=tmp_path / "mask.png")
    assert said.picture.frames[0].shape == (600, 1024, 3)
    assert {item.variable.source for item in said.evidence} == {"patterns", "measurements"}
    for item in said.evidence:
        is_map = item.variable.source == "patterns"
        points = np.reshape(item.place.box, (2, 2)) if is_map else next(item.place.marks())[1]
        assert np.abs(points - (780, 380)).max() < 70
    assert isinstance(model.predict(tmp_path / "1.jpg")[0], pellucid.Failure)


def test_a_skin_lesion_s_patterns_lie_on_the_lesion_that_is_found(lesions):
    cohort = pellucid.read_data(lesions, columns={"mask": ""}).take(range(24))
    source = patterns_of(pellucid.train(cohort, evidence="patterns", resolution=126).classifier)["image"]
    features = source.extractor.extract(Subject(cohort.cases[0]))
    assert features.arrays["patches"].shape[1] > 2 * 384  # the general backbone's two layers
    assert 0.5 < features.arrays["inside"].mean() < 1


def test_a_sixteen_bit_radiograph_is_a_picture(marked_model, tmp_path):
    grey = make_cell(1, True)[..., 1]
    dataset = Dataset()
    dataset.Modality = "DX"
    dataset.SOPClassUID = DigitalXRayImageStorageForPresentation
    dataset.set_pixel_data(grey.astype(np.uint16) * 16, "MONOCHROME2", 12)
    dataset.save_as(tmp_path / "x.dcm", enforce_file_format=True)
    shown = marked_model.explain(tmp_path / "x.dcm").picture.frames[0][..., 0]
    assert np.corrcoef(shown.ravel(), grey.ravel())[0, 1] > 0.99


def test_a_folder_stands_in_for_the_hub(tmp_path, monkeypatch):
    from huggingface_hub import hf_hub_download

    expected = pretrained_network().checksum
    weights = hf_hub_download(f"timm/{NAME}", "model.safetensors", revision=REVISIONS[f"timm/{NAME}"])
    monkeypatch.setenv("PELLUCID_WEIGHTS", str(tmp_path))
    with pytest.raises(DownloadError, match="PELLUCID_WEIGHTS"):
        PatchNetwork()
    (tmp_path / NAME).mkdir()
    shutil.copy(weights, tmp_path / NAME / "model.safetensors")
    assert PatchNetwork().checksum == expected


def test_refusals_say_what_to_do(cells, nodules, chest_model, tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="2D pictures"):
        pellucid.train(nodules, evidence="patterns")
    with pytest.raises(UsageError, match="reads no patterns"):
        pellucid.atlas(chest_model, cells, tmp_path / "a.html")
    monkeypatch.setattr("pellucid.core.extras.has_extra", lambda _: False)
    with pytest.raises(MissingExtraError, match="pip install"):
        pellucid.train(cells)


def test_a_rare_and_distinct_kind_of_patch_gets_a_centre_of_its_own():
    random = np.random.default_rng(0)
    mark = np.eye(32)[0]
    common = random.normal(0, 1, (6000, 32)) * (np.arange(32) > 0)
    sample = unit(np.vstack([common, mark + random.normal(0, 0.03, (25, 32))]))
    assert (cluster(sample, 0) @ mark).max() > 0.95


def test_concepts_leave_rejected_places_out_and_corrections_are_not_dropped(cells, tmp_path):
    sheet = with_columns(cells, "rated.csv", concept_granules=lambda at, _: at % 2)
    marks = write_sheet(tmp_path / "c.csv", [["id", "concept:granules"], ["synthetic-cell-001", "present"]])
    model = pellucid.train(sheet, evidence="concepts,patterns", corrections=marks)
    names = on_the_mark(model, pellucid.read_data(cells).cases[1])
    verdicts = write_sheet(tmp_path / "p.csv", [["pattern", "keep"], *([name, "no"] for name in names)])
    with pytest.raises(UsageError, match="--corrections"):
        pellucid.revise(model, sheet, verdicts)
    pellucid.revise(model, sheet, verdicts, tmp_path / "new.pellucid", corrections=marks)
    for marked in (False, True):
        Image.fromarray(make_cell(900, False, marked)).save(tmp_path / f"{marked}.png")
    moves = []
    for each in (model, pellucid.load(tmp_path / "new.pellucid")):
        said = each.predict(tmp_path / "False.png", tmp_path / "True.png")
        moves.append(np.ptp([logit(one.evidence[0].value) for one in said]))
    assert moves[1] < moves[0] / 2


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_patterns_found_on_a_gpu_are_read_alike_on_a_cpu(cells):
    model = pellucid.train(cells, device="cuda")
    cases = pellucid.read_data(cells).cases[:8]
    on_gpu, on_cpu = (
        [said.score for said in model.predict(cases, device=device, cache=False)] for device in ("cuda", "cpu")
    )
    assert np.ptp(on_gpu) > 1
    assert on_gpu == pytest.approx(on_cpu, abs=0.1)
