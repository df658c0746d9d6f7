"""An LSTM over a scan's slice features."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pellucid.core.cases import Cohort
from pellucid.networks.devices import seeded
from pellucid.networks.epochs import batches

_HIDDEN = 64
_EPOCHS = 15
_BATCH = 32


class _SliceReader(nn.Module):
    def __init__(self, described: np.ndarray, classes: int) -> None:
        super().__init__()
        self.mean = described.mean(axis=(0, 1), dtype=np.float32)
        deviation = described.std(axis=(0, 1), dtype=np.float32)
        self.deviation = np.maximum(deviation, deviation.mean() / 2 + 1e-6)
        self.recurrent = nn.LSTM(described.shape[2], _HIDDEN, batch_first=True)
        self.layer = nn.Linear(_HIDDEN, classes)

    def scores(self, described: np.ndarray) -> Tensor:
        slices = functional.dropout(torch.tensor((described - self.mean) / self.deviation), 0.5, self.training)
        # The mean state, since the last alone has forgotten the middle of a long scan.
        scores: Tensor = self.layer(self.recurrent(slices)[0].mean(1))
        return scores

    @torch.no_grad()
    def forward(self, described: np.ndarray) -> np.ndarray:
        return self.scores(described).double().numpy()


def lstm(described: np.ndarray, cohort: Cohort, seed: int) -> _SliceReader:
    targets = torch.tensor(cohort.targets)
    with seeded(seed):
        reader = _SliceReader(described, len(cohort.classes))
        optimiser = torch.optim.Adam(reader.parameters(), 1e-3, weight_decay=1e-3)
        for _ in range(_EPOCHS):
            for rows in batches(np.arange(len(cohort)), _BATCH, shuffled=True):
                optimiser.zero_grad()
                functional.cross_entropy(reader.scores(described[rows]), targets[rows]).backward()
                optimiser.step()
    return reader.eval()
