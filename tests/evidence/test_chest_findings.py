import cv2
import numpy as np
import pytest

from pellucid.anatomy.chest import catalogue, drawing, findings
from pellucid.anatomy.chest.lungs.finding import find_lungs
from pellucid.anatomy.chest.lungs.labels import lungs_from_labels
from pellucid.anatomy.chest.view import ChestView
from pellucid.anatomy.forms import Form, Region, Scale
from pellucid.core.cases import ImageFile
from pellucid.core.geometry import Geometry
from pellucid.core.images import Intensity, Volume
from pellucid.reading.images import read_volume
from pellucid.synthetic.chests import SHAPE, SPACING, make_chest
from tests.evidence.chests import X, Y, Z, dice, exported, five_lobes, painted, scan, turned

HEALTHY = make_chest(5)
# Ground glass high in the right lung's centre, consolidation low at the left lung's wall, and a bulla.
GLASS = HEALTHY.lungs & (np.hypot(X + 65, Y - 10) < 22) & (Z > 35) & (Z < 65)
SOLID = HEALTHY.lungs & (np.hypot(X - 108, Y - 10) < 16) & (Z < -35) & (Z > -65)
BULLA = HEALTHY.lungs & (np.hypot(X - 70, Y - 40) < 18) & (np.abs(Z) < 30)
ILL = painted(painted(painted(HEALTHY.voxels, GLASS, -520), SOLID, 20), BULLA, -990)


def measure(volume, lungs):
    return findings.measure(ChestView.of(volume, lungs))


def notes(volume, lungs):
    return findings.notes(ChestView.of(volume, lungs))


def draw(volume, lungs, name):
    return drawing.draw(ChestView.of(volume, lungs), name)


def quantities(millimetres, several_slices, *traits):
    scale = Scale(Intensity.HOUNSFIELD, millimetres)
    return catalogue.quantities(Form(scale, Region.FOUND, ("lungs",), not several_slices, False, traits=traits))


def percent(part, region=True):
    return 100 * np.count_nonzero(part & region) / np.count_nonzero(HEALTHY.lungs & region)


def measured(volume):
    return measure(volume, find_lungs(volume))


def filled(drawn):
    mask = np.zeros(SHAPE, np.uint8)
    for number, contours in drawn.contours.items():
        cv2.fillPoly(mask[number], [np.rint(contour * 16).astype(np.int32) for contour in contours], 1, shift=4)
    return mask > 0


@pytest.fixture(scope="module")
def ill():
    volume = scan(ILL)
    return volume, find_lungs(volume)


@pytest.mark.parametrize("seed", range(3))
def test_vessels_and_the_pleura_are_not_disease(seed):
    chest = make_chest(seed)
    values = measured(scan(chest.voxels))
    assert values["volume"] == pytest.approx(chest.lungs.sum() * np.prod(SPACING) / 1000, rel=0.04)
    assert values["involvement"] < 0.1
    assert values["emphysema"] < 0.1


def test_shares_have_their_known_values(ill):
    values, opaque = measure(*ill), GLASS | SOLID
    expected = {
        "involvement": percent(opaque),
        "ground_glass": percent(GLASS),
        "consolidation": percent(SOLID),
        "emphysema": percent(BULLA),
        "involvement_right": percent(opaque, X < 0),
        "involvement_left": percent(opaque, X > 0),
        "involvement_upper": percent(opaque, Z > 32),
        "involvement_middle": 0,
        "involvement_lower": percent(opaque, Z < -32),
    }
    assert {name: values[name] for name in expected} == pytest.approx(expected, rel=0.3, abs=0.05)
    assert values["ground_glass"] + values["consolidation"] == pytest.approx(values["involvement"])


def test_opacities_are_counted_across_slices_and_sized(ill):
    values = measure(*ill)
    assert values["opacity_count"] == 2
    assert values["opacity_size_largest"] == pytest.approx(44, abs=5)
    assert values["opacity_size_mean"] == pytest.approx(38, abs=5)


@pytest.mark.parametrize(
    "name, part",
    [
        ("volume", HEALTHY.lungs),
        ("involvement", GLASS | SOLID),
        ("consolidation", SOLID),
        ("emphysema", BULLA),
        ("involvement_right", GLASS),
        ("involvement_left", SOLID),
        ("involvement_upper", GLASS),
        ("involvement_lower", SOLID),
    ],
)
def test_a_drawing_outlines_what_its_words_say(ill, name, part):
    drawn = draw(*ill, name)
    assert dice(filled(drawn), part) > 0.8
    assert part[drawn.slice_shares.argmax()].any()


def test_peripheral_and_central_are_told_apart(ill):
    peripheral, central = (filled(draw(*ill, f"involvement_{place}")) for place in ("peripheral", "central"))
    assert peripheral[SOLID].mean() > 0.5 > 0.1 > peripheral[GLASS].mean()
    assert central[GLASS].mean() > 0.9


def test_every_finding_has_a_drawing_and_calipers_are_as_long_as_the_value(ill):
    values = measure(*ill)
    drawings = {name: draw(*ill, name) for name in values}
    for name, drawn in drawings.items():
        assert drawn.slice_shares.shape == SHAPE[:1]
        assert drawn.slice_shares.sum() == pytest.approx(1)
        assert bool(drawn.contours) == (values[name] > 0) == (not drawn.caption.startswith("There is no")), name
    for name in ("opacity_size_largest", "opacity_size_mean"):
        lengths = [
            np.linalg.norm(np.diff(ends, axis=0)) for pairs in drawings[name].calipers.values() for ends in pairs
        ]
        assert np.mean(lengths) * SPACING[2] == pytest.approx(values[name])
    assert sum(map(len, drawings["opacity_count"].contours.values())) == values["opacity_count"]
    with pytest.raises(ValueError, match="Expected one of"):
        draw(*ill, "involvement_left_lower_lobe")


def test_given_lobes_are_measured_too():
    lobes = five_lobes(HEALTHY.lungs, (12, 13, 14, 10, 11))
    values = measure(scan(ILL), lungs_from_labels(scan(ILL), lobes))
    assert list(values) == [quantity.name for quantity in quantities(True, True, catalogue.UPRIGHT, catalogue.LOBES)]
    assert "involvement_upper" in values
    assert [name for name, value in values.items() if name.endswith("lobe") and value] == [
        "involvement_right_upper_lobe",
        "involvement_left_lower_lobe",
    ]
    assert values["involvement_right_upper_lobe"] == pytest.approx(percent(GLASS, lobes == 12), rel=0.25)


def test_the_found_lungs_given_back_as_a_mask_change_nothing(ill):
    volume, lungs = ill
    assert measure(volume, lungs_from_labels(volume, lungs.labels)) == measure(volume, lungs)


@pytest.mark.parametrize("window", ["lung", "narrow lung", "wide"])
def test_an_export_gives_the_scans_findings_and_says_how(ill, window):
    volume = exported(ILL, window)
    lungs = find_lungs(volume)
    values, expected = measure(volume, lungs), measure(*ill)
    assert list(values) == [quantity.name for quantity in quantities(False, True, catalogue.UNSIDED)]
    assert not {"volume", "involvement_upper"} & set(values)
    for name in ("involvement", "ground_glass", "consolidation"):
        assert values[name] == pytest.approx(expected[name], rel=0.2)
    assert f"mapped to tissue along a straight line: {lungs.window.air:.0f} " in notes(volume, lungs)[0]
    assert not any("mapped" in note for note in notes(*ill))


@pytest.mark.parametrize(
    "volume", [exported(ILL, "soft tissue"), exported(ILL, (-700, 1300)), scan(ILL.clip(-160, 240))]
)
def test_a_window_that_has_lost_the_lung_gives_no_finding_within_it(volume):
    lungs = find_lungs(volume)
    values = measure(volume, lungs)
    assert [name for name, value in values.items() if not np.isnan(value)] == (["volume"] if volume.spacing else [])
    assert "lung window" in notes(volume, lungs)[0]
    assert not draw(volume, lungs, "involvement").contours


def test_white_soft_tissue_and_a_missing_lung_are_noted():
    volume = exported(ILL, (-1200, -200))
    assert any("soft tissue as white" in note for note in notes(volume, find_lungs(volume)))
    left = lungs_from_labels(scan(ILL), HEALTHY.lungs & (X > 0))
    assert any("No right lung" in note for note in notes(scan(ILL), left))
    assert draw(scan(ILL), left, "involvement_right").caption == "The scan shows nothing of the right lung."


@pytest.mark.parametrize("degrees", [15, 45, 90, 200])
def test_a_turned_slice_gives_the_same_findings(degrees):
    upright, other = (
        measured(Volume(turned(ILL[8:9], angle, -1000), Intensity.HOUNSFIELD, Geometry.from_spacing(SPACING)))
        for angle in (0, degrees)
    )
    assert list(upright) == [quantity.name for quantity in quantities(True, False, catalogue.UNSIDED)]
    assert not {"volume", "involvement_upper"} & set(upright)
    assert upright["involvement_worse_lung"] > 5
    assert other == pytest.approx(upright, rel=0.1, abs=0.5)


def test_the_real_healthy_chest_is_the_least_involved(real_data):
    folders = real_data("covid-chests").glob("*/*")
    shares = {folder.name: measured(read_volume(ImageFile(folder)))["involvement"] for folder in folders}
    assert min(shares, key=shares.get) == "normal002"
