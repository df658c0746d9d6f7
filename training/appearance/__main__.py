"""Rebuilds the network `appearance-1`: `python -m training.appearance DATA`.

DATA holds isic2017, isic-large, blood-cells and breast-ultrasound.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import timm
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

import pellucid
from pellucid.core.cases import Case, Split
from pellucid.networks.backbone import Normalise
from pellucid.reading.images import read_photo
from pellucid.synthetic.lesions import make_lesion
from pellucid.validation.novelty import fit_novelty
from training.appearance import pictures
from training.export import to_onnx

BACKBONE = "mobilenetv3_large_100.ra_in1k"
KINDS = ("dermoscopy", "clinical", "retina", "tissue", "shapes", "blood", "grey")
_BATCH = 20
_LOOSENESS = 0.01
_LOWEST_ACTIVATION = -0.375  # of hard swish


class AppearanceNetwork(nn.Module):
    """ImageNet's features, unchanged, with the log-odds of dermoscopy and the distance from it."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = timm.create_model(BACKBONE, pretrained=True, features_only=True, out_indices=(1, 2, 3, 4))
        self.normalise = Normalise(self.backbone)
        *finer, last = self.backbone.feature_info.channels()
        self.kinds = nn.Linear(2 * sum(finer) + last, len(KINDS))
        self.whitening: list[Tensor] = []  # the fields of a Novelty, which training sets

    def features(self, images: Tensor) -> tuple[Tensor, Tensor]:
        *finer, last = self.backbone(self.normalise(images))
        embedding = nn.functional.normalize((last.mean((2, 3)) - _LOWEST_ACTIVATION).clamp(min=0).sqrt())
        means = [depth.mean((2, 3)) for depth in finer]
        spreads = [(depth.std((2, 3)) + 1e-3).log() for depth in finer]
        return embedding, torch.cat([*means, *spreads, embedding], 1)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        embedding, features = self.features(images)
        scores = self.kinds(features)
        mean, deviation, directions, variances, typical = self.whitening
        standard = (features - mean) / deviation
        along = (standard @ directions.T) ** 2
        rest = (standard**2).sum(1) - along.sum(1)
        distance = ((along / variances[:-1]).sum(1) + rest / variances[-1]).sqrt() / typical
        return embedding, scores[:, 0] - scores[:, 1:].logsumexp(1), distance


def samples(data: Path, rounds: int) -> Iterator[tuple[np.ndarray, int]]:
    """Each picture as bytes, with its place in KINDS."""
    random = np.random.default_rng(0)
    names = ("isic2017", "isic-large", "blood-cells", "breast-ultrasound")
    isic, large, blood, ultrasound = (pellucid.read_data(data / name).where(Split.TRAIN, None).cases for name in names)

    def real(cases: Sequence[Case], least: float = 0.6) -> np.ndarray:
        return pictures.cropped(random, read_photo(cases[random.integers(len(cases))].image).pixels, least)

    def grey(picture: np.ndarray) -> np.ndarray:
        return picture.mean(axis=2, keepdims=True).repeat(3, axis=2)

    makers = [
        (6, "dermoscopy", lambda: real(isic)),
        (3, "dermoscopy", lambda: pictures.with_bubbles(random, real(isic))),
        (1, "dermoscopy", lambda: real(large)),
        (
            1,
            "dermoscopy",
            lambda: pictures.cropped(random, make_lesion(int(random.integers(10**6, 10**7))).pixels, 0.9),
        ),
        (4, "clinical", lambda: pictures.without_dermoscope(random, real(isic, 0.85))),
        (2, "retina", lambda: pictures.retina(random)),
        (1, "tissue", lambda: pictures.stained_tissue(random)),
        (2, "shapes", lambda: pictures.shapes(random)),
        (1, "blood", lambda: real(blood, 0.4)),
        (1, "grey", lambda: real(ultrasound, 0.4)),
        (1, "grey", lambda: grey(pictures.shapes(random))),
    ]
    for _ in range(rounds):
        for count, kind, make in makers:
            for _ in range(count):
                picture = make().astype(np.float32)
                if random.random() < 0.7:
                    picture = pictures.by_another_camera(random, picture)
                yield np.rint(255 * picture.clip(0, 1)).astype(np.uint8), KINDS.index(kind)


@torch.no_grad()
def train(data: Path, rounds: int) -> AppearanceNetwork:
    network = AppearanceNetwork().eval()
    images, kinds = zip(*samples(data, rounds), strict=True)
    batches = torch.tensor(np.stack(images)).permute(0, 3, 1, 2).split(_BATCH)
    features = np.vstack([network.features(batch / 255)[1] for batch in batches])
    scaler = StandardScaler().fit(features)
    fitted = LogisticRegression(alpha=1 / _LOOSENESS, max_iter=1000).fit(scaler.transform(features), kinds)
    weights = fitted.coef_ / scaler.scale_
    network.kinds.weight.copy_(torch.tensor(weights))
    network.kinds.bias.copy_(torch.tensor(fitted.intercept_ - weights @ scaler.mean_))
    dermoscopic = features[np.equal(kinds, 0)]
    novelty = fit_novelty(dermoscopic, list(KFold(2).split(dermoscopic)))
    novelty = replace(novelty, limit=np.median(novelty.distance(dermoscopic)))
    network.whitening = [torch.tensor(part, dtype=torch.float32) for part in vars(novelty).values()]
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="the ONNX file to write")
    parser.add_argument("--rounds", type=int, default=200, help="of 23 pictures each")
    arguments = parser.parse_args()
    example = torch.zeros(1, 3, pictures.SIDE, pictures.SIDE)
    arguments.out.write_bytes(
        to_onnx(train(arguments.data, arguments.rounds), example, ["embedding", "dermoscopy", "distance"])
    )


if __name__ == "__main__":
    main()
