"""Synthetic images in the layouts of Derm7pt and PH2."""

from PIL import Image

from pellucid.synthetic.lesions import make_lesion
from tests.recipes import write_sheet


def write_derm7pt(folder, count):
    (folder / "images/ABC").mkdir(parents=True)
    (folder / "meta").mkdir()
    rows = [
        [
            "case_num",
            "diagnosis",
            "derm",
            "pigment_network",
            "streaks",
            "dots_and_globules",
            "blue_whitish_veil",
            "regression_structures",
            "pigmentation",
            "vascular_structures",
        ]
    ]
    for number in range(count + 1):
        lesion = make_lesion(number)
        Image.fromarray(lesion.pixels).save(folder / f"images/ABC/Abc{number}.JPG", quality=95)
        diagnosis = (
            "melanosis" if number == count else "clark nevus" if lesion.label == "nevus" else "melanoma (in situ)"
        )
        network, dots, veil, scar = (
            name in lesion.places for name in ("pigment network", "dark dots", "blue veil", "white scar")
        )
        criteria = ["atypical" if network else "typical", ("absent", "regular", "irregular")[number // 4 % 3]]
        criteria += [
            "irregular" if dots else "regular",
            "present" if veil else "absent",
            "white areas" if scar else "absent",
        ]
        criteria += ["diffuse irregular" if dots else "absent", "dotted" if veil else "comma"]
        rows.append([number + 1, diagnosis, f"Abc/abc{number}.jpg", *criteria])
    write_sheet(folder / "meta/meta.csv", rows)
    for name, remainders in (("train", (0, 1)), ("valid", (2,)), ("test", (3,))):
        write_sheet(
            folder / f"meta/{name}_indexes.csv",
            [["indexes"], *([at] for at in range(count + 1) if at % 4 in remainders)],
        )
    return folder


def write_ph2(folder):
    for number, name in enumerate(("IMD002", "IMD003")):
        lesion = make_lesion(number)
        for kind, file, pixels in (
            ("Dermoscopic_Image", name, lesion.pixels),
            ("lesion", f"{name}_lesion", lesion.mask),
        ):
            place = folder / "PH2 Dataset images" / name / f"{name}_{kind}"
            place.mkdir(parents=True)
            Image.fromarray(pixels).save(place / f"{file}.bmp")
    (folder / "PH2_dataset.txt").write_text(
        "|| Name || Histological Diagnosis || Clinical Diagnosis || Pigment Network | Dots/Globules | Streaks | "
        "Regression Areas | Blue-Whitish Veil ||\n"
        "|| IMD002 ||  || 2 || AT | AT | P | A | P ||\n"
        "|| IMD003 ||  || 1 || T | A | A | A | A ||\n\nA legend follows the table.\n"
    )
    return folder
